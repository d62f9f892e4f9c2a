from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from napari_gsth import Settings, analyze
from napari_gsth.io.results.folder import write_result
from napari_gsth.simulation.traces import simulate_traces


@pytest.fixture(scope="session")
def quick():
    return Settings(trajectory={"method": "pca"}, loops={"max_loops": 1})


@pytest.fixture(scope="session")
def write_recording():
    def write(path, seed=0, kind="wave", frames=160):
        path.parent.mkdir(parents=True, exist_ok=True)
        made = simulate_traces(kind, seed=seed, frames=frames, cells=20, period_frames=16, strength=2)
        pd.DataFrame(made.traces).add_prefix("cell").to_csv(path, index=False)
        places = pd.DataFrame(made.positions, columns=["x", "y"])
        places.to_csv(path.with_suffix(".positions.csv"), index=False)
        return path

    return write


@pytest.fixture(scope="session")
def planted_diagram():
    def diagram(rng, loop=0.0):
        """Some short bars, and one of length `loop`."""
        births = rng.uniform(0.1, 0.5, 5)
        pieces = [(0, 0, death) for death in (*rng.uniform(0.05, 0.3, 5), np.inf)]
        noise = np.column_stack([np.ones(5), births, births + rng.exponential(0.03, 5)])
        return np.vstack([pieces, noise, [1, 0.3, 0.3 + loop + rng.uniform(0, 0.05)]])

    return diagram


@pytest.fixture(scope="session")
def write_planted(quick, planted_diagram):
    """Writes a real result whose diagram and scores are replaced by planted ones."""
    made = simulate_traces("camera noise", frames=60, cells=12)
    model, rng = analyze(made.traces, quick, positions=made.positions), np.random.default_rng(0)

    def write(folder, loop=0.0, settings=quick, **scores):
        diagram = pd.DataFrame(planted_diagram(rng, loop), columns=["dimension", "birth", "death"])
        diagram = diagram.reindex(columns=model.trajectory_diagram.columns, fill_value=-1)
        summary = model.summary.model_copy(update={"scores": scores})
        write_result(
            replace(model, trajectory_diagram=diagram, summary=summary, settings=settings), folder, ""
        )
        return folder

    return write
