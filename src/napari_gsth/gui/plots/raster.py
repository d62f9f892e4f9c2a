"""Every cell's trace as a row of an image, binned to about the pixels that the screen has."""

import numpy as np
import pyqtgraph as pg

from ..colourings.colours import Legend, colour_table

MAX_COLUMNS = 1024
MAX_ROWS = 512
# Of more cells than this, an even sample is shown. Each row is still the mean of many.
MAX_CELLS = 8192
# Black and yellow, in standard deviations of each cell's own trace about its mean.
LEVELS = (-0.8, 2.8)
LEGEND = Legend("bar", "Raster: dF/F (SD)", colour_table("inferno"), tuple(map(str, LEVELS)))


class Raster:
    def __init__(self, pane: pg.PlotItem) -> None:
        self._pane = pane
        self.image = pg.ImageItem(axisOrder="row-major", autoDownsample=True)
        self.image.setLookupTable((255 * colour_table("inferno")).astype(np.uint8))
        pane.addItem(self.image, ignoreBounds=True)
        pane.invertY()
        self.order = np.empty(0, int)
        """The column of the traces that each row shows."""
        self.show_traces(None)

    def show_traces(self, traces: np.ndarray | None) -> None:
        self._traces, self._span = traces, (0, 0, 0)
        self.image.setVisible(traces is not None)
        if traces is None:
            self.order = np.empty(0, int)
            return
        self._stride = -(-traces.shape[1] // MAX_CELLS)
        self._traces = traces[:, :: self._stride]
        overview = _binned(self._traces, -(-len(traces) // MAX_COLUMNS))
        self._mean, self._spread = overview.mean(axis=0), np.maximum(overview.std(axis=0), 1e-12)
        self.order = np.arange(traces.shape[1])
        self._pane.setYRange(0, traces.shape[1], padding=0)
        self.rebin()

    def rebin(self) -> None:
        """Follow a zoom. A short recording is shown whole at every zoom."""
        if self._traces is None:
            return
        frames = len(self._traces)
        left, right = self._pane.viewRange()[0] if frames > MAX_COLUMNS else (0, frames)
        start, stop = int(np.clip(left, 0, frames - 1)), int(np.clip(right + 2, 1, frames))
        span = start, stop, -(-(stop - start) // MAX_COLUMNS)
        if span != self._span:
            self._span = span
            self._rows = ((_binned(self._traces[start:stop], span[2]) - self._mean) / self._spread).T.copy()
            self.sort(self.order)

    def sort(self, order: np.ndarray) -> None:
        self.order, (start, _, step) = order, self._span
        sample = order[order % self._stride == 0] // self._stride
        together = -(-len(sample) // MAX_ROWS)
        rows = _binned(self._rows[sample], together)
        area = start - 0.5, 0, rows.shape[1] * step, len(rows) * together * self._stride
        self.image.setImage(rows, levels=LEVELS, rect=area)


def _binned(values: np.ndarray, step: int) -> np.ndarray:
    """Means of `step` rows at a time. The last may be of fewer."""
    if step == 1:
        return values
    whole = len(values) // step * step
    means = values[:whole].reshape(-1, step, values.shape[1]).mean(axis=1)
    return means if whole == len(values) else np.vstack([means, values[whole:].mean(axis=0)])
