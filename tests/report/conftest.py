import numpy as np
import pytest

from napari_gsth import Settings, analyze


@pytest.fixture(scope="session")
def wave():
    """A wave that travels towards greater x, with a period of 25 frames."""
    rng = np.random.default_rng(0)
    positions = rng.uniform(0, 100, (60, 2))
    phase = 2 * np.pi * (np.arange(400)[:, None] / 25 - positions[:, 0] / 120)
    traces = np.cos(phase) + 0.2 * rng.normal(size=phase.shape)
    return analyze(traces, Settings(trajectory={"method": "pca"}), positions=positions)
