"""The time axis: intervals, the raster of all traces, and one trace."""

import numpy as np
import pyqtgraph as pg

from ...drawing.phase import phase_order
from ...imaging.labels import rows_of
from ...result import TRAJECTORY_COLUMNS
from ..colourings import loop_title
from ..controls import Choice, delayed, row, tip
from ..workbench import Workbench
from .lanes import Lanes, MarkingView
from .raster import Raster
from .style import ClickableView
from .time_axis import TimePlot, thinned_curve

REBIN_AFTER_MS = 120
_SHOWN_ELSEWHERE = {"frame", "bad", "shift_x", "shift_y", "shift_z", *TRAJECTORY_COLUMNS}


class Timeline(TimePlot):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        lanes, raster, trace = MarkingView(anywhere=True), ClickableView(), MarkingView()
        self.lanes = Lanes(bench, self.add_time_pane(lanes))
        self.raster = Raster(self.add_time_pane(raster))
        self.curve = thinned_curve(self.add_time_pane(trace))
        self.ci.layout.setRowStretchFactor(1, 5)
        self.ci.layout.setRowStretchFactor(2, 4)
        for pane in self.panes[1:]:
            pane.getAxis("left").setStyle(hideOverlappingLabels=True, maxTickLevel=0)
        self.setToolTip(
            tip(
                "Click to go to a frame, or in the raster to pick a cell. Scroll to zoom. Drag along the top "
                "strip or the time axis to mark an interval. Triangles mark the frames of the loop's cycle."
            )
        )
        self.caution = pg.TextItem("", "black", fill="#f0b060")
        self.caution.setParentItem(raster)
        self.sorting = Choice("The order of the raster's rows.", self.refresh, narrow=True)
        self.series = Choice("What the lowest plot shows.", self.refresh, narrow=True)
        self.controls = row(self.sorting, self.series)
        for view in (lanes, trace):
            view.dragged.connect(self.lanes.drag)
        raster.clicked.connect(self._pick_row)
        raster.sigXRangeChanged.connect(delayed(self, REBIN_AFTER_MS, self.raster.rebin))
        bench.changed.connect(self.refresh)

    def recolour(self) -> None:
        self.lanes.recolour(self.ink)
        self.curve.setPen(self.ink.text)

    def refresh(self) -> None:
        session, selection = self.bench.session, self.bench.selection
        traces, result = session.outputs.traces, session.result
        self.refresh_axis()
        self._offer_choices()
        self._show_caution()
        if self.seen.changed("selection", result, selection.loop, selection.frames):
            self.lanes.show_selection()
        if self.seen.changed("intervals", session.annotations.intervals):
            self.lanes.show_intervals()
        if self.seen.changed("traces", traces):
            self.raster.show_traces(traces)
            self.panes[1].setLabel(
                "left", session.outputs.cells.kind.title() if session.outputs.cells else "Cells"
            )
            self.controls.setEnabled(traces is not None)
            for pane in self.panes[1:]:
                pane.getAxis("left").setTicks([] if traces is None else None)
            self._mean = None if traces is None else traces.mean(axis=1)
        if (
            self.seen.changed("order", traces, result, selection.loop, self.sorting.key)
            and traces is not None
        ):
            self.raster.sort(self._order())
        if self.seen.changed("curve", traces, result, selection.cell, self.series.key):
            self._show_curve()

    def _show_caution(self) -> None:
        """Sorted by any phase, even noise looks like a wave."""
        session, loop = self.bench.session, self.bench.selection.loop
        text = "Out of date" * (session.outputs.traces is not None and session.status("traces") == "stale")
        if loop is not None and (session.is_stale or not loop.significant):
            text = loop_title(session, loop)
        self.caution.setText(text)
        self.caution.setVisible(bool(text))

    def _offer_choices(self) -> None:
        result, selection = self.bench.session.result, self.bench.selection
        columns = [] if result is None else list(result.cells)
        sortings = {"phase": "by phase"} if selection.loop else {}
        sortings |= {"label": "by number"} | {
            name: f"by {name}" for name in ("ensemble", "quality") if name in columns
        }
        self.sorting.offer(sortings)
        if self.seen.changed("had loop", selection.loop is not None) and selection.loop:
            self.sorting.key = "phase"
        measures = [] if result is None else [name for name in result.frames if name not in _SHOWN_ELSEWHERE]
        series = {"": "Mean trace" if selection.cell is None else f"Cell {selection.cell}"}
        self.series.offer(
            series | {name: name.replace("_", " ") for name in measures if not name.endswith("_phase")}
        )
        if self.seen.changed("cell", selection.cell):
            self.series.key = ""

    def _order(self) -> np.ndarray:
        session, loop, by = self.bench.session, self.bench.selection.loop, self.sorting.key
        numbers = session.outputs.trace_numbers
        assert numbers is not None
        if session.result is None or by == "label":
            return np.arange(len(numbers))
        cells = session.result.cells.set_index("label").reindex(numbers)
        if by == "phase" and loop is not None:
            return phase_order(
                cells[loop.phase_column].to_numpy(float), cells[loop.member_column].to_numpy() == 1
            )
        values = cells[by].to_numpy(float)
        return np.argsort(-values if by == "quality" else np.where(values < 0, np.inf, values), kind="stable")

    def _show_curve(self) -> None:
        session, cell = self.bench.session, self.bench.selection.cell
        traces, numbers = session.outputs.traces, session.outputs.trace_numbers
        values, label = self._mean, "dF/F"
        if self.series.key and session.result is not None:
            values, label = session.result.frames[self.series.key].to_numpy(float), "Value"
        elif cell is not None and traces is not None and numbers is not None:
            column = int(rows_of(numbers, cell))
            values = None if column < 0 else np.ascontiguousarray(traces[:, column])
        self.curve.setData([] if values is None else values)
        self.panes[2].setLabel("left", label)

    def _pick_row(self, frame: float, height: float) -> None:
        numbers = self.bench.session.outputs.trace_numbers
        if numbers is not None and 0 <= height < len(self.raster.order):
            self.bench.selection.choose_cell(int(numbers[self.raster.order[int(height)]]))
