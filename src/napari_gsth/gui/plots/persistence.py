"""The barcode and the persistence diagram. A click on a bar or a point chooses what it stands for."""

import numpy as np
import pandas as pd
import pyqtgraph as pg
from qtpy.QtCore import Signal

from ..colourings.colours import Legend, distinct_colour, rgba_of
from ..controls import tip
from .legend import qcolour
from .style import ClickableView, Dots, Graph

# The barcode shows this many of the longest bars of each dimension, and every loop.
BARS = {0: 5, 1: 12, 2: 4}
REACH_PX = 10
_KINDS = ("Piece (H0)", "Loop (H1)", "Void (H2)", "Significant loop")


def _kind_of(table: pd.DataFrame) -> np.ndarray:
    return np.where(table["finding"], 3, table["dimension"]).astype(int)


class _Bars(Graph):
    picked = Signal(int)
    """The row of the table that was clicked."""

    def __init__(self, height: int, tooltip: str) -> None:
        super().__init__()
        self.view = ClickableView()
        self.pane = self.add_pane(self.view)
        self.pane.getAxis("left").setWidth(44)
        self.view.setMouseEnabled(False, False)
        self.view.clicked.connect(self._pick)
        self.setFixedHeight(height)
        self.setToolTip(tip(tooltip))
        self.table = pd.DataFrame(columns=["dimension", "birth", "death", "finding", "chosen", "named"])

    def show_bars(self, table: pd.DataFrame) -> None:
        """Beside a diagram's columns, `finding`, `chosen` and `named` (it is a loop or a state) are flags."""
        finite = table["death"][np.isfinite(table["death"])]
        self.top = 1.05 * float(finite.max()) if len(finite) and finite.max() > 0 else 1.0
        self.table = table.assign(death=table["death"].clip(upper=self.top))
        self.recolour()

    def brushes(self, table: pd.DataFrame) -> list:
        palette = [pg.mkBrush(qcolour(colour)) for colour in self._palette()]
        return [palette[index] for index in _kind_of(table)]

    def pens(self, table: pd.DataFrame) -> list:
        palette = [pg.mkPen(None), pg.mkPen(self.ink.text, width=1.5)]
        return [palette[int(chosen)] for chosen in table["chosen"]]

    def legends(self) -> list[Legend]:
        shown = dict(zip(_KINDS, self._palette(), strict=True))
        kinds = [_KINDS[index] for index in np.unique(_kind_of(self.table))]
        return [Legend("swatches", "Bars", np.array([shown[kind] for kind in kinds]), tuple(kinds))]

    def _palette(self) -> list[np.ndarray]:
        """Only findings are in the accent colour; other bars of H1 are grey."""
        return [distinct_colour(1), rgba_of(self.ink.faint), distinct_colour(2), rgba_of(self.ink.accent)]

    def _pick(self, x: float, y: float) -> None:
        raise NotImplementedError


class Barcode(_Bars):
    def __init__(self) -> None:
        super().__init__(
            130, "Each bar spans the distances at which a piece (H0) or a loop (H1) exists. Click one."
        )
        self.bars = pg.BarGraphItem(x0=[], x1=[], y=[], height=0.75)
        self.pane.addItem(self.bars)
        self.pane.invertY()
        self.pane.setLabel("bottom", "Distance (no unit)")
        self.pane.getAxis("left").setStyle(tickLength=0)
        self.shown = self.table

    def recolour(self) -> None:
        table = self.table.assign(length=self.table["death"] - self.table["birth"])
        table = table.sort_values(["dimension", "length"], ascending=[True, False])
        longest = table.groupby("dimension").cumcount() < table["dimension"].map(BARS)
        self.shown = shown = table[longest | table["named"].astype(bool)]
        rows = np.arange(len(shown))
        spans = {"x0": shown["birth"].to_numpy(float), "x1": shown["death"].to_numpy(float), "y": rows}
        self.bars.setOpts(**spans, brushes=self.brushes(shown) or None, pens=self.pens(shown) or None)
        dimensions = shown["dimension"].to_numpy(int)
        ticks = [(rows[dimensions == one].mean(), f"H{one}") for one in np.unique(dimensions)]
        self.pane.getAxis("left").setTicks([ticks])
        if len(shown):
            self.pane.setRange(xRange=(0, self.top), yRange=(-0.5, max(len(shown), 6) - 0.5), padding=0.01)

    def _pick(self, x: float, y: float) -> None:
        if 0 <= round(y) < len(self.shown):
            self.picked.emit(int(self.shown.index[round(y)]))


class Diagram(_Bars):
    def __init__(self) -> None:
        super().__init__(
            190, "Each point is a bar: orange for H0, grey for H1, blue for a significant loop. Click one."
        )
        self.diagonal = pg.InfiniteLine((0, 0), angle=45)
        self.points = Dots()
        for item in (self.diagonal, self.points):
            self.pane.addItem(item)
        self.pane.setLabels(bottom="Birth (no unit)", left="Death (no unit)")

    def recolour(self) -> None:
        table = self.table.sort_values("named")
        self.diagonal.setPen(self.ink.pen(self.ink.faint))
        places = table["birth"].to_numpy(float), table["death"].to_numpy(float)
        sizes = np.where(table["named"], 9, 4)
        self.points.setData(*places, size=sizes, brush=self.brushes(table), pen=self.pens(table))
        if len(table):
            self.pane.setRange(xRange=(0, self.top), yRange=(0, self.top), padding=0.04)

    def _pick(self, x: float, y: float) -> None:
        offsets = (self.table[["birth", "death"]].to_numpy(float) - (x, y)) / self.view.viewPixelSize()
        distances = np.linalg.norm(offsets, axis=1)
        if len(distances) and distances.min() <= REACH_PX:
            self.picked.emit(int(self.table.index[distances.argmin()]))
