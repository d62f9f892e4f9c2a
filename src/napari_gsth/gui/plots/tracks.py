"""The strip below the raster: a lane for the events, one for the ensembles, and one for each covariate."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import Qt

from ... import drawing
from ...dynamics.covariates.alignment import Aligned
from ...result import Result
from ..colourings.colours import Legend
from ..colourings.covariates import by_value, value_text
from ..colourings.events import ensemble_legend, kind_colours, kind_legend
from ..workbench import Workbench
from .legend import qcolour
from .style import Ink
from .time_axis import LANE_PX, name_lanes

# More would leave the raster no room. The chosen covariate is always among them.
MOST_COVARIATES = 4
# A click this near to a mark, in screen pixels, chooses it.
REACH_PX = 6


class Track(NamedTuple):
    name: str
    items: list[Any]
    """They span the heights 0 to 1."""
    legend: Legend | None
    click: Callable[[float], object]
    """Is given the frame."""
    value: Callable[[int], str] = lambda frame: ""
    """What the lane says of a frame."""


class Tracks:
    def __init__(self, bench: Workbench, pane: pg.PlotItem, ink: Ink) -> None:
        self._bench, self._pane, self._ink = bench, pane, ink
        self.tracks: list[Track] = []
        self.readouts = [pg.TextItem(anchor=(0, 0.5)) for _ in range(MOST_COVARIATES + 2)]
        """The value of each lane in the present frame."""
        for readout in self.readouts:
            readout.textItem.document().setDocumentMargin(0)
            readout.setZValue(20)
            pane.addItem(readout, ignoreBounds=True)
        pane.invertY()
        pane.vb.clicked.connect(self._click)
        bench.selection.frame_changed.connect(self._read_out)

    def recolour(self, ink: Ink) -> None:
        self._ink = ink
        self.refresh()

    def refresh(self) -> None:
        for item in (item for track in self.tracks for item in track.items):
            self._pane.removeItem(item)
        result = self._bench.session.result
        self.tracks = [
            *(self._of_findings(result) if result else ()),
            *map(self._of_covariate, self.covariates),
        ]
        for lane, track in enumerate(self.tracks):
            for item in track.items:
                item.setY(lane)
                self._pane.addItem(item, ignoreBounds=True)
        name_lanes(self._pane, [track.name for track in self.tracks])
        self._pane.setFixedHeight(LANE_PX * len(self.tracks))
        self._pane.setVisible(bool(self.tracks))
        self._read_out(self._bench.selection.frame)

    @property
    def covariates(self) -> tuple[str, ...]:
        names, chosen = list(self._bench.session.covariates), self._bench.selection.covariate
        shown = sorted(names, key=lambda name: name != chosen)[:MOST_COVARIATES]
        return tuple(name for name in names if name in shown)

    @property
    def has_ensembles(self) -> bool:
        """Ensembles that only cut a loop or a wave into stripes get a lane when they are looked at."""
        result, colour_by = self._bench.session.result, self._bench.selection.colour_by
        stated = result is not None and "ensembles" in dict(result.summary.statements)
        return stated or colour_by in ("ensemble", "members")

    def _of_findings(self, result: Result) -> Iterator[Track]:
        selection = self._bench.selection
        if len(events := result.toolbox.get("events", ())):
            spans = events[["start_frame", "stop_frame"]].to_numpy(float) - 0.5
            click = partial(self._choose, spans, events["event"].to_numpy(), selection.choose_event)
            yield Track("Events", _bars(spans, kind_colours(events)), kind_legend(events), click)
        if self.has_ensembles and len(times := result.toolbox.get("ensemble_times", ())):
            spans = times[["frame"]].to_numpy() + np.array([-0.5, 0.5])
            numbers = times["ensemble"].to_numpy(int)
            bars, legend = _bars(spans, drawing.group_colours(numbers)), ensemble_legend(np.unique(numbers))
            click = partial(self._choose, spans, numbers, selection.choose_ensemble)
            yield Track("Ensembles", bars, legend, click)

    def _of_covariate(self, name: str) -> Track:
        covariate, selection = self._bench.session.covariates[name], self._bench.selection
        item, legend = (
            self._line(covariate)
            if covariate.edges is not None and not covariate.period
            else _band(covariate)
        )
        return Track(
            name, [item], legend, lambda _: selection.choose_covariate(name), partial(value_text, covariate)
        )

    def _line(self, covariate: Aligned) -> tuple[pg.PlotDataItem, None]:
        assert covariate.edges is not None
        low, high = covariate.edges[[0, -1]]
        heights = 0.92 - 0.84 * ((covariate.values - low) / (high - low or 1)).clip(0, 1)
        line = pg.PlotDataItem(heights, pen=self._ink.pen(self._ink.text), connect="finite")
        line.setDownsampling(auto=True, method="peak")
        return line, None

    def _choose(
        self, spans: np.ndarray, numbers: np.ndarray, choose: Callable[[int], None], frame: float
    ) -> None:
        outside = np.maximum(spans[:, 0] - frame, frame - spans[:, 1])
        if outside.min() <= REACH_PX * self._pane.vb.viewPixelSize()[0]:
            choose(int(numbers[outside.argmin()]))

    def _click(self, frame: float, height: float) -> None:
        if 0 <= height < len(self.tracks):
            self.tracks[int(height)].click(frame)

    def _read_out(self, frame: int) -> None:
        late = frame > np.mean(self._pane.viewRange()[0])
        for lane, readout in enumerate(self.readouts):
            text = self.tracks[lane].value(frame) if lane < len(self.tracks) else ""
            readout.fill = pg.mkBrush(self._ink.paper) if text else pg.mkBrush(None)
            readout.setText(f" {text} " if text else "", self._ink.text)
            readout.setAnchor((float(late), 0.5))
            readout.setPos(frame, lane + 0.5)


def _bars(spans: np.ndarray, colours: np.ndarray) -> list[pg.BarGraphItem]:
    """An item for each colour, which draws quickly. Its outline keeps a brief span from vanishing."""
    palette, which = np.unique(colours, axis=0, return_inverse=True)
    items = []
    for number, colour in enumerate(map(qcolour, palette)):
        starts, stops = spans[which == number].T
        pen = pg.mkPen(colour)
        pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
        items.append(pg.BarGraphItem(x0=starts, x1=stops, y0=0.15, height=0.7, pen=pen, brush=colour))
    return items


def _band(covariate: Aligned) -> tuple[pg.ImageItem, Legend]:
    colouring = by_value(covariate)
    rgba = np.where(np.isnan(covariate.values)[:, None], 0, 255 * colouring.rgba).astype(np.uint8)
    area = (-0.5, 0.1, len(rgba), 0.8)
    return pg.ImageItem(rgba[None], axisOrder="row-major", levels=None, rect=area), colouring.legend
