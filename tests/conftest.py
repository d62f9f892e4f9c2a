from pathlib import Path

import matplotlib
import pytest
from hypothesis import settings

from napari_gsth.simulation.movies import simulate_movie

matplotlib.use("agg")  # examples that call pyplot need no window
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="module")
def waves():
    return simulate_movie("waves")


@pytest.fixture(scope="session")
def shared_data():
    """Real recordings kept beside the checkout. Their licences keep them out of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no real recordings beside the checkout")
    return folder


@pytest.fixture(scope="session")
def analyze_into():
    """What `gsth run` does: analyse, keep the edits of the result in the folder, and save."""
    from napari_gsth import save_result
    from napari_gsth.pipeline.edits import analyze_keeping_edits

    def run(folder, *arguments):
        result = analyze_keeping_edits(folder, *arguments)
        save_result(result, folder)
        return result

    return run
