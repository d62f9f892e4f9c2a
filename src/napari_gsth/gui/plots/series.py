"""The lowest plot against time: the trace of the chosen cells, a loop's phase, or a measure of each frame."""

import numpy as np
import pyqtgraph as pg

from ...result import TRAJECTORY_COLUMNS
from ..colourings.colours import Legend, rgba_of
from ..controls import Choice
from ..seen import Seen
from ..workbench import Workbench
from .style import Ink
from .time_axis import AxisLabel, thinned_curve

_SHOWN_ELSEWHERE = {"frame", "time_s", "bad", "bend_px", "shift_x", "shift_y", "shift_z", *TRAJECTORY_COLUMNS}
# The name and the axis of each signal that the cells have.
_SIGNALS = {"": ("", "dF/F"), "raw": ("Raw", "Counts"), "spikes": ("Spikes", "Spikes")}


class Series:
    def __init__(self, bench: Workbench, pane: pg.PlotItem) -> None:
        self._bench, self._pane, self._seen = bench, pane, Seen()
        self._label = AxisLabel(pane)
        self.neuropil, self.curve = thinned_curve(pane), thinned_curve(pane)
        self.choice = Choice(
            "What the lowest plot shows. Raw has the neuropil in blue.", self.refresh, as_wide_as="Cell 1234"
        )

    def recolour(self, ink: Ink) -> None:
        self.curve.setPen(ink.pen(ink.text))
        self.neuropil.setPen(ink.pen(ink.accent))

    def legends(self, ink: Ink) -> list[Legend]:
        colours = np.array([rgba_of(ink.text), rgba_of(ink.accent)])
        return [Legend("swatches", "Raw", colours, ("Cell", "Neuropil"))] if self.choice.key == "raw" else []

    def choose(self, key: str) -> None:
        self.choice.key = key
        self.refresh()

    def refresh(self) -> None:
        session, selection = self._bench.session, self._bench.selection
        result, loop, cells = session.result, selection.loop, selection.cells
        offered = {"": "Mean" if cells is None else cells.name} | ({"phase": "Phase"} if loop else {})
        offered |= {
            key: name
            for key, (name, _) in _SIGNALS.items()
            if key and getattr(session.outputs, key) is not None
        }
        measures = [] if result is None else [name for name in result.frames if name not in _SHOWN_ELSEWHERE]
        self.choice.offer(
            offered | {name: name.replace("_", " ") for name in measures if not name.endswith("_phase")}
        )
        # A ring leaves no mark on the mean trace.
        ring = loop is not None and loop.kind == "ring" and loop.covariate is None
        labels = cells and cells.labels
        if self._seen.changed("subject", ring, labels) and self.choice.key not in ("raw", "spikes"):
            self.choice.key = "phase" if ring and cells is None else ""
        if self._seen.changed("curve", session.outputs.traces, result, loop, labels, self.choice.key):
            values, *label = self._values()
            self.curve.setData(np.ascontiguousarray(values))
            around = session.outputs.neuropil if self.choice.key == "raw" else None
            self.neuropil.setData(self._of_cells(around))
            self._label.say(*label)
            self._pane.invertY(self.choice.key == "phase")  # as among the rows of the raster

    def _values(self) -> tuple[np.ndarray, str, str]:
        """The values, what they are of, and their unit."""
        session, selection, key = self._bench.session, self._bench.selection, self.choice.key
        if key in _SIGNALS or session.result is None:
            whose = "Mean" if selection.cells is None else selection.cells.name
            return self._of_cells(getattr(session.outputs, key or "traces")), whose, _SIGNALS[key][1]
        if key != "phase" or selection.loop is None:
            first, _, rest = self.choice.currentText().partition(" ")
            return session.result.frames[key].to_numpy(float), first, rest
        turns = session.result.frames[selection.loop.phase_column].to_numpy(float) / (2 * np.pi) % 1
        # No line is drawn across the plot where the phase comes full circle.
        return np.where(np.abs(np.diff(turns, append=turns[-1])) > 0.5, np.nan, turns), "Phase", "(turns)"

    def _of_cells(self, signal: np.ndarray | None) -> np.ndarray:
        """The mean of the chosen cells, or of all."""
        numbers, cells = self._bench.session.outputs.trace_numbers, self._bench.selection.cells
        if signal is None or numbers is None:
            return np.empty(0)
        if cells is None:
            if self._seen.changed("mean", signal):
                self._mean = signal.mean(axis=1)
            return self._mean
        chosen = np.isin(numbers, cells.labels)
        return signal[:, chosen].mean(axis=1) if chosen.any() else np.empty(0)
