"""The strip above the raster: when the chosen loop runs, and a lane for each name of an interval."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import Qt, Signal

from ...annotations import Interval, runs
from ...drawing.phase import phase_colours
from ..colourings.colours import distinct_colour
from ..workbench import Workbench
from .legend import qcolour
from .style import ClickableView, Dots, Ink
from .time_axis import LANE_PX, name_lanes

# A drag that starts this near to an interval's end, in screen pixels, moves that end.
GRIP_PX = 5
# More lanes than this are made narrower.
MOST_LANES = 5


class MarkingView(ClickableView):
    """A left drag along the time axis marks frames. In the lanes, so does a drag anywhere."""

    dragged = Signal(float, float, float, bool)
    """The frame and height at which the drag began, the frame where it is now, and whether it has ended."""

    def __init__(self, anywhere: bool = False) -> None:
        super().__init__()
        self._anywhere = anywhere

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.MouseButton.LeftButton or not (self._anywhere or axis == 0):
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        start, now = self.mapSceneToView(event.buttonDownScenePos()), self.mapSceneToView(event.scenePos())
        self.dragged.emit(start.x(), start.y() if self._anywhere else np.nan, now.x(), event.isFinish())


class Lanes:
    def __init__(self, bench: Workbench, pane: pg.PlotItem) -> None:
        self._bench, self._pane = bench, pane
        self._printing = False
        self.names: list[str] = []
        self.phase = pg.ImageItem(axisOrder="row-major")
        self.cycle = Dots(symbol="t", size=6, pen=None)
        self.bars = pg.BarGraphItem(x0=[], x1=[], y0=[], height=0.8, pen=pg.mkPen(None))
        self.chosen = pg.BarGraphItem(x0=[], x1=[], y0=0.1, height=0.8, pen=pg.mkPen(None))
        self.pending = pg.LinearRegionItem(movable=False)
        self.pending.hide()
        for item in (self.phase, self.chosen, self.cycle, self.bars, self.pending):
            pane.addItem(item, ignoreBounds=True)
        pane.invertY()

    def recolour(self, ink: Ink) -> None:
        self.cycle.setBrush(ink.text)
        self.chosen.setOpts(brush=ink.accent, pen=pg.mkPen(ink.accent))
        self._printing = ink.printed
        self._name_lanes()

    def show_selection(self) -> None:
        """The first lane: the chosen frames, or else the loop's phase with its cycle's frames above."""
        result, selection = self._bench.session.result, self._bench.selection
        stretches = np.reshape([] if selection.frames is None else runs(selection.frames), (-1, 2)) - 0.5
        self.chosen.setOpts(x0=stretches[:, 0], x1=stretches[:, 1])
        loop = selection.loop if selection.frames is None else None
        self.phase.setVisible(loop is not None)
        self.cycle.setVisible(loop is not None)
        if result is not None and loop is not None:
            phase = result.frames[loop.phase_column].to_numpy(float)
            rgba = phase_colours(phase)
            self.phase.setImage(
                (255 * rgba[None]).astype(np.uint8), levels=None, rect=(-0.5, 0.4, len(phase), 0.55)
            )
            self.cycle.setData(result.cycle(loop), np.full(len(result.cycle(loop)), 0.2))
        self._name_lanes()

    def show_intervals(self) -> None:
        annotations = self._bench.session.annotations
        self.names = annotations.interval_names
        brushes = [pg.mkBrush(qcolour(distinct_colour(lane))) for lane in range(len(self.names))]
        lanes = [self.names.index(interval.name) for interval in annotations.intervals]
        self.bars.setOpts(
            x0=np.array([interval.start - 0.5 for interval in annotations.intervals]),
            x1=np.array([interval.stop - 0.5 for interval in annotations.intervals]),
            y0=np.array(lanes) + 1.1,
            brushes=[brushes[lane] for lane in lanes] or None,
            pen=pg.mkPen(0, 0, 0, 120),
        )
        self._name_lanes()

    @property
    def labels(self) -> list[str]:
        selection = self._bench.selection
        first = selection.title or (selection.loop.title if selection.loop else "")
        # The empty lane is there to be dragged in, which a saved picture need not say.
        return [first, *(self.names or ["" if self._printing else "Intervals"])]

    def _name_lanes(self) -> None:
        name_lanes(self._pane, self.labels)
        self._pane.setFixedHeight(LANE_PX * min(len(self.labels), MOST_LANES))

    def drag(self, start: float, height: float, now: float, finished: bool) -> None:
        """Mark a new interval, in the lane's name or else the one typed; or move an end of one."""
        session, name = self._bench.session, self._bench.interval_name
        intervals = list(session.annotations.intervals)
        if 1 <= height < len(self.names) + 1:
            name = self.names[int(height) - 1]
            index, start = self._gripped(name, start)
        else:
            index = None
        ends = np.round(np.sort([start, now]) + 0.5).clip(0, session.outputs.n_frames)
        first, stop = ends.astype(int).tolist()
        self.pending.setRegion((first - 0.5, stop - 0.5))
        self.pending.setVisible(not finished)
        if finished and stop > first:
            place = slice(len(intervals), None) if index is None else slice(index, index + 1)
            intervals[place] = [Interval(name=name, start=first, stop=stop)]
            session.annotate(intervals=tuple(intervals))

    def _gripped(self, name: str, frame: float) -> tuple[int | None, float]:
        """The interval whose end is under the mouse, with its other end; or None, with the frame."""
        ends = [
            (abs(end - 0.5 - frame), index, other - 0.5)
            for index, interval in enumerate(self._bench.session.annotations.intervals)
            if interval.name == name
            for end, other in ((interval.start, interval.stop), (interval.stop, interval.start))
        ]
        distance, index, other = min(ends)
        return (index, other) if distance <= GRIP_PX * self._pane.vb.viewPixelSize()[0] else (None, frame)
