import numpy as np
import pytest


@pytest.mark.parametrize("cells", [700, 30_000])
def test_a_wave_sorted_by_phase_is_a_diagonal_however_many_cells_there_are(_display, qapp, cells):
    import pyqtgraph as pg

    from napari_gsth.gui.plots.raster import Raster

    peaks = np.random.default_rng(0).uniform(0, 99, cells)
    pane = pg.PlotItem()
    raster = Raster(pane)
    raster.show_traces(np.exp(-((np.arange(100)[:, None] - peaks) ** 2) / 8).astype(np.float32))
    raster.sort(np.argsort(peaks))
    picture = raster.image.image
    assert picture.argmax(axis=1) == pytest.approx(np.linspace(0, 99, len(picture)), abs=5)
    assert raster.image.mapRectToParent(raster.image.boundingRect()).height() == pytest.approx(
        cells, rel=0.01
    )
