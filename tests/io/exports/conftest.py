import pytest

from napari_gsth.annotations import Annotations, CellGroup, Interval
from napari_gsth.pipeline import analyze
from napari_gsth.settings import Settings
from napari_gsth.simulation.movies import simulate_movie


@pytest.fixture(scope="session")
def result():
    """Waves at 4 Hz, on their true cells, with annotations."""
    movie = simulate_movie("waves", frames=160, shape=(48, 64), period_frames=16)
    annotations = Annotations(
        intervals=(Interval(name="swim", start=80, stop=100), Interval(name="drug", start=4, stop=40)),
        groups=(CellGroup(name="<left>", labels=(2, 3)),),
        rejected=(1,),
    )
    settings = Settings(input={"frame_rate": 4, "pixel_size_um": 2}, trajectory={"method": "pca"})
    return analyze(movie.data, settings, labels=movie.labels, annotations=annotations)
