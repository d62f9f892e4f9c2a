"""The lowest plot against time: the trace of the chosen cells, a loop's phase, or a measure of each frame."""

import numpy as np
import pyqtgraph as pg

from ...result import TRAJECTORY_COLUMNS
from ..controls import Choice
from ..seen import Seen
from ..workbench import Workbench
from .style import Ink
from .time_axis import thinned_curve

_SHOWN_ELSEWHERE = {"frame", "time_s", "bad", "shift_x", "shift_y", "shift_z", *TRAJECTORY_COLUMNS}


class Series:
    def __init__(self, bench: Workbench, pane: pg.PlotItem) -> None:
        self._bench, self._pane, self._seen = bench, pane, Seen()
        self.curve = thinned_curve(pane)
        self.choice = Choice("What the lowest plot shows.", self.refresh, narrow=True)

    def recolour(self, ink: Ink) -> None:
        self.curve.setPen(ink.pen(ink.text))

    def refresh(self) -> None:
        session, selection = self._bench.session, self._bench.selection
        result, loop, cells = session.result, selection.loop, selection.cells
        offered = {"": "Mean" if cells is None else cells.name} | ({"phase": "Phase"} if loop else {})
        measures = [] if result is None else [name for name in result.frames if name not in _SHOWN_ELSEWHERE]
        self.choice.offer(
            offered | {name: name.replace("_", " ") for name in measures if not name.endswith("_phase")}
        )
        # A ring leaves no mark on the mean trace.
        ring = loop is not None and loop.kind == "ring" and loop.covariate is None
        if self._seen.changed("subject", ring, labels := cells and cells.labels):
            self.choice.key = "phase" if ring and cells is None else ""
        if self._seen.changed("curve", session.outputs.traces, result, loop, labels, self.choice.key):
            values, label = self._values()
            self.curve.setData(np.ascontiguousarray(values))
            self._pane.setLabel("left", label)
            self._pane.invertY(self.choice.key == "phase")  # as among the rows of the raster

    def _values(self) -> tuple[np.ndarray, str]:
        session, selection, key = self._bench.session, self._bench.selection, self.choice.key
        traces, numbers = session.outputs.traces, session.outputs.trace_numbers
        if key and session.result is not None:
            if key == "phase" and selection.loop is not None:
                turns = session.result.frames[selection.loop.phase_column].to_numpy(float) / (2 * np.pi) % 1
                # No line is drawn across the plot where the phase comes full circle.
                return np.where(np.abs(np.diff(turns, append=turns[-1])) > 0.5, np.nan, turns), "Turns"
            return session.result.frames[key].to_numpy(float), "Value"
        if traces is None or numbers is None:
            return np.empty(0), "dF/F"
        if selection.cells is None:
            if self._seen.changed("mean", traces):
                self._mean = traces.mean(axis=1)
            return self._mean, "dF/F"
        chosen = np.isin(numbers, selection.cells.labels)
        return traces[:, chosen].mean(axis=1) if chosen.any() else np.empty(0), "dF/F"
