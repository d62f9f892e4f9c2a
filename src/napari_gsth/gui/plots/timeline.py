"""The time axis: intervals, the raster of all traces, lanes of events and covariates, and one trace."""

import numpy as np
import pyqtgraph as pg

from ...imaging.labels import rows_of
from ..colourings.colours import Legend, wheel
from ..controls import Choice, delayed, row, tip
from ..workbench import Workbench
from .lanes import Lanes, MarkingView
from .raster import LEGEND, LEVELS, Raster
from .series import Series
from .sortings import sortings
from .style import ClickableView
from .time_axis import AxisLabel, TimePlot
from .tracks import Tracks

REBIN_AFTER_MS = 120


class Timeline(TimePlot):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        lanes, raster, trace = MarkingView(anywhere=True), ClickableView(), MarkingView()
        self.lanes = Lanes(bench, self.add_time_pane(lanes))
        self.raster = Raster(self.add_time_pane(raster))
        self._raster_label = AxisLabel(self.panes[1])
        self.tracks = Tracks(bench, self.add_time_pane(ClickableView()), self.ink)
        self.series = Series(bench, self.add_time_pane(trace))
        self.on_screen_only += self.tracks.readouts
        self.ci.layout.setRowStretchFactor(1, 5)
        self.ci.layout.setRowStretchFactor(3, 5)
        for pane in self.panes[1::2]:
            pane.getAxis("left").setStyle(hideOverlappingLabels=True, maxTickLevel=0)
        self.setToolTip(
            tip(
                "Click to go to a frame, or to pick a cell or an event. Scroll to zoom. Drag along the top "
                "strip or the time axis to mark an interval. Triangles mark the frames of the loop's cycle. "
                f"The raster runs from black at {LEVELS[0]} to yellow at {LEVELS[1]} SD of each cell's trace."
            )
        )
        self.caution = pg.TextItem("", "black", fill="#f0b060")
        self.caution.setParentItem(raster)
        self.sorting = Choice("The order of the raster's rows.", self.refresh, as_wide_as="by ensemble")
        self.controls = row(self.sorting, self.series.choice)
        for view in (lanes, trace):
            view.dragged.connect(self.lanes.drag)
        raster.clicked.connect(self._pick_row)
        raster.sigXRangeChanged.connect(delayed(self, REBIN_AFTER_MS, self.raster.rebin))
        bench.changed.connect(self.refresh)

    def recolour(self) -> None:
        for part in (self.lanes, self.tracks, self.series):
            part.recolour(self.ink)

    def legends(self) -> list[Legend]:
        legends = [wheel()] if self.lanes.phase.isVisible() else []
        if self.raster.image.isVisible():
            legends.append(LEGEND)
        legends += [track.legend for track in self.tracks.tracks if track.legend]
        return legends + self.series.legends(self.ink)

    def refresh(self) -> None:
        session, selection = self.bench.session, self.bench.selection
        traces, result = session.outputs.traces, session.result
        self.refresh_axis()
        self._show_caution()
        if self.seen.changed("selection", result, selection.loop, selection.frames):
            self.lanes.show_selection()
        if self.seen.changed("intervals", session.annotations.intervals):
            self.lanes.show_intervals()
        if self.seen.changed(
            "tracks", result, session.covariates, self.tracks.covariates, self.tracks.has_ensembles
        ):
            self.tracks.refresh()
        if self.seen.changed("traces", traces):
            self.raster.show_traces(traces)
            self.controls.setEnabled(traces is not None)
            for pane in self.panes[1::2]:
                pane.getAxis("left").setTicks([] if traces is None else None)
        self._sort()
        self.series.refresh()
        self.make_room_for([*self.lanes.labels, *(track.name for track in self.tracks.tracks)])

    def _show_caution(self) -> None:
        """Sorted by any phase, even noise looks like a wave."""
        session, loop = self.bench.session, self.bench.selection.loop
        stale = session.outputs.traces is not None and session.status("traces") == "stale"
        text = "Out of date" if stale else ""
        if loop is not None and (session.is_stale or not loop.significant):
            text = session.loop_title(loop)
        self.caution.setText(text)
        self.caution.setVisible(bool(text))

    def _sort(self) -> None:
        session, selection = self.bench.session, self.bench.selection
        result, numbers, cells = session.result, session.outputs.trace_numbers, session.outputs.cells
        ways = sortings(result, selection)
        self.sorting.offer({key: f"by {name}" for key, (name, _) in ways.items()})
        if self.seen.changed("best order", session.opened, next(iter(ways))):
            self.sorting.key = next(iter(ways))
        # The order follows the colours, unless they are those of a mere measure.
        follows = selection.colour_by in ways and selection.colour_by != "quality"
        if self.seen.changed("colours", selection.colour_by) and follows:
            self.sorting.key = selection.colour_by
        kind = cells.kind.title() if cells else "Cells"
        self._raster_label.say(*((kind,) if result is None else (f"{kind} by", ways[self.sorting.key][0])))
        inputs = session.outputs.traces, result, selection.loop, selection.event_id, self.sorting.key
        if self.seen.changed("order", *inputs) and numbers is not None:
            ranks, order = ways[self.sorting.key][1], np.arange(len(numbers))
            if ranks is not None and result is not None:
                known = np.append(np.asarray(ranks(), float), np.nan)
                order = np.argsort(known[rows_of(result.cells["label"].to_numpy(), numbers)], kind="stable")
            self.raster.sort(order)

    def _pick_row(self, frame: float, height: float) -> None:
        numbers = self.bench.session.outputs.trace_numbers
        if numbers is not None and 0 <= height < len(self.raster.order):
            self.bench.selection.choose_cell(int(numbers[self.raster.order[int(height)]]))
