"""Plots against time. Their x is the frame, and their axis reads in seconds where the rate is known."""

from html import escape

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import Qt
from qtpy.QtGui import QFontMetrics

from ...clock import Clock
from ..seen import Seen
from ..workbench import Workbench
from .style import Axis, ClickableView, Graph

LANE_PX = 15
# By this much may the label of an axis be longer than its pane is high.
OVERHANG_PX = 8
LEFT_AXIS_PX = 78, 120
"""Its usual width, and the most that it takes for the names of lanes."""


class ClockAxis(Axis):
    """Ticks at round seconds of the recording's own clock, on the frames that were filmed then."""

    clock: Clock | None = None

    def tickValues(self, first: float, last: float, size: float) -> list[tuple[float, list[float]]]:
        if (clock := self.clock) is None:
            return super().tickValues(first, last, size)
        levels = []
        for spacing, seconds in super().tickValues(*clock.seconds([first, last]), size):
            filmed = (clock.frames_within(second, second) for second in seconds)
            levels.append((spacing, sorted({float(frames[0]) for frames in filmed if frames})))
        return levels

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.clock is not None:
            values = list(np.round(self.clock.seconds(values) / spacing) * spacing)
        return super().tickStrings(values, scale, spacing)


class TimePlot(Graph):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench, self.seen = bench, Seen()
        bench.selection.frame_changed.connect(self._move_markers)

    def add_time_pane(self, view: ClickableView) -> pg.PlotItem:
        """A pane below the others, which zooms with them. A click goes to its frame."""
        for above in self.panes:
            above.hideAxis("bottom")
        pane = self.add_pane(view, bottom=ClockAxis)
        pane.getAxis("left").setWidth(LEFT_AXIS_PX[0])
        view.setMouseEnabled(y=False)
        if len(self.panes) > 1:
            view.setXLink(self.panes[0])
        view.clicked.connect(lambda frame, _: self.bench.selection.go_to(frame))
        self.markers.append(pg.InfiniteLine(0))
        self.markers[-1].setZValue(10)
        pane.addItem(self.markers[-1], ignoreBounds=True)
        return pane

    def refresh_axis(self) -> None:
        outputs = self.bench.session.outputs
        if self.seen.changed("axis", outputs.recording):
            axis, frames = self.panes[-1].getAxis("bottom"), max(outputs.n_frames, 8)
            axis.clock = self.bench.session.clock
            axis.setLabel("Time (s)" if outputs.frame_rate else "Frame")
            for pane in self.panes:
                pane.setLimits(xMin=-0.5, xMax=frames - 0.5, minXRange=4)
            self.panes[0].setXRange(-0.5, frames - 0.5, padding=0)
            self._move_markers(self.bench.selection.frame)

    def make_room_for(self, names: list[str]) -> None:
        """Widen the left axes for these names of lanes."""
        wanted = max(map(QFontMetrics(self.panes[0].font()).horizontalAdvance, names)) + 6
        for pane in self.panes:
            pane.getAxis("left").setWidth(int(np.clip(wanted, *LEFT_AXIS_PX)))

    def _move_markers(self, frame: int) -> None:
        for marker in self.markers:
            marker.setValue(frame)


def name_lanes(pane: pg.PlotItem, names: list[str]) -> None:
    """Give the pane a lane of height 1 for each name."""
    axis, labels = pane.getAxis("left"), [_elided(pane, name, LEFT_AXIS_PX[1] - 6) for name in names]
    axis.setStyle(tickLength=0, hideOverlappingLabels=False)
    axis.setTicks([[(lane + 0.5, label) for lane, label in enumerate(labels)]])
    pane.setYRange(0, len(labels) or 1, padding=0)


class AxisLabel:
    """The label of a pane's left axis, cut short where it would run into those of the next panes."""

    def __init__(self, pane: pg.PlotItem) -> None:
        self._pane, self._lines = pane, tuple[str, ...]()
        pane.vb.sigResized.connect(self._write)

    def say(self, *lines: str) -> None:
        """The lines may be users' text."""
        if lines != self._lines:
            self._lines = lines
            self._write()

    def _write(self) -> None:
        room = round(self._pane.vb.height()) + OVERHANG_PX
        text = "<br>".join(escape(_elided(self._pane, line, room)) for line in self._lines if line)
        self._pane.getAxis("left").label.setTextWidth(room + 10)
        self._pane.setLabel("left", f"<center>{text}</center>")


def _elided(pane: pg.PlotItem, text: str, width_px: int) -> str:
    return QFontMetrics(pane.font()).elidedText(text, Qt.TextElideMode.ElideRight, width_px)


def thinned_curve(pane: pg.PlotItem) -> pg.PlotDataItem:
    """A curve that draws only about as many points as the screen shows, and keeps the peaks."""
    curve = pane.plot(connect="finite")
    curve.setDownsampling(auto=True, method="peak")
    curve.setClipToView(True)
    return curve
