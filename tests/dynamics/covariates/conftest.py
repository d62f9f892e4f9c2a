import numpy as np
import pytest

from napari_gsth.clock import Clock
from napari_gsth.dynamics.covariates.alignment import align
from napari_gsth.dynamics.covariates.covariate import Frames, condensed
from napari_gsth.dynamics.covariates.design import make_design
from napari_gsth.dynamics.grid import Grid
from napari_gsth.dynamics.normalisation import normalise
from napari_gsth.io.tables.covariates import read_covariates


@pytest.fixture(scope="session")
def aligned():
    def make(table, count=None, rate=4.0, times=None, offset_s=0.0):
        count = count or len(table if times is None else times)
        frames = Frames(Clock.of(times, rate, count), np.arange(count))
        return align(condensed(read_covariates(table, frames)[0][0], frames), frames, offset_s)

    return make


@pytest.fixture(scope="session")
def designed(aligned):
    def make(traces, table):
        grid = Grid.of(np.arange(len(traces)), None)
        signals = normalise(traces, grid.places)[0]
        return make_design(aligned(table, len(traces)), grid, signals, None), signals

    return make
