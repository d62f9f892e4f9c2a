"""Figures as the report has them: of the chosen loop, of the chosen covariate, and of each analysis."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from qtpy.QtCore import Qt

from ... import drawing
from ...result import LoopSummary, Result
from ..controls import Choice
from ..workbench import Workbench
from .sketch import Maker, Sketch

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Entry = tuple[str, str, Maker]
"""A figure's key, its title, and what makes it."""


class Figures(Sketch):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.controls = Choice("The figure to show. Export saves it.", self.refresh)
        self.controls.setMinimumContentsLength(36)
        bench.changed.connect(self.refresh)

    def choose(self, key: str) -> None:
        self.refresh()
        self.controls.key = key
        self.refresh()

    def refresh(self) -> None:
        if not self.isVisible():
            return
        session = self._bench.session
        result = session.shown_result
        entries = list(self._of_loop(result)) if result else []
        # The toolbox has no bearing on the loops.
        current = set() if session.is_stale else {key for key, _, _ in entries}
        entries += [*self._of_covariate(result), *self._of_toolbox(result)] if result else []
        self.controls.offer(
            {
                key: title if session.is_current or key in current else f"{title} (out of date)"
                for key, title, _ in entries
            }
        )
        title, make = next((entry[1:] for entry in entries if entry[0] == self.controls.key), ("", None))
        self.show_figure(make, result, title)

    def _of_loop(self, result: Result) -> Iterator[Entry]:
        if (loop := self._bench.selection.loop) is not None:
            for key, name, words in (
                ("loops", "loop_map", "on the cells"),
                ("raster", "raster_figure", "against time"),
            ):
                yield key, f"{loop.title} {words}", partial(_of_report, name, result, loop)

    def _of_covariate(self, result: Result) -> Iterator[Entry]:
        selection = self._bench.selection
        if (name := selection.covariate) is None or name not in result.covariates:
            return
        cells, loop = selection.cells, selection.loop
        whose, labels = ("All cells", None) if cells is None else (cells.name, analysed(result, cells.labels))
        plots: dict[str, tuple[str, tuple[Any, ...]]] = {}
        if result.covariates[name].trials is not None:
            plots["trial_averages"] = f"{whose}: trial averages by {name}", (labels,)
            plots["trials"] = f"{whose}: every trial of {name}", (labels,)
        plots["tuning"] = f"{'Tuned cells' if cells is None else whose}: tuning to {name}", (labels,)
        plots["preferences"] = f"Preferred {name}", ()
        plots["mean_responses"] = f"Mean responses to {name}", ()
        plots["condition_paths"] = f"The trajectory by {name}", ()
        if loop is not None:
            plots["relation"] = f"{self._bench.session.loop_title(loop)} against {name}", (loop,)
        if result.covariates.confusion(name) is not None:
            plots["confusion"] = f"Decoding of {name}", ()
        for plot, (title, more) in plots.items():
            yield plot, title, partial(_of_plot, result, plot, title, (name, *more))

    def _of_toolbox(self, result: Result) -> Iterator[Entry]:
        for name, part in self._bench.session.parts.items():
            if part.figure is not None:
                yield name, part.title, partial(_whole_page, part.figure, result)


def analysed(result: Result, labels: tuple[int, ...]) -> list[int]:
    """Those of a group that were not left out. If all were, the plot is left to say so."""
    return sorted({*labels} & {*result.cells["label"]}) or list(labels)


def _whole_page(make: Callable[[Result], "Figure"], result: Result, width: float, height: float) -> "Figure":
    return make(result)


def _of_report(name: str, result: Result, loop: LoopSummary, width: float, height: float) -> "Figure":
    from ...report import figures

    figure = getattr(figures, name)(result, loop)
    if not loop.significant:
        figure.text(0, 1, f" {loop.title}: {loop.verdict}", va="top", color=drawing.ACCENT, weight="bold")
    return figure


def _of_plot(
    result: Result, plot: str, title: str, arguments: tuple[Any, ...], width: float, height: float
) -> "Figure":
    """One of `result.plot`. Trials take the whole width, and the others stay about square."""
    figure, room = drawing.new_figure(height, width), width - 1.2
    across = room if plot in ("trial_averages", "trials") else min(room, 1.5 * height)
    foot = 0.8 if result.covariates[arguments[0]].kind == "category" else 0.5
    box = (0.95 + (room - across) / 2, foot, across, height - foot - 0.3)
    getattr(result.plot, plot)(*arguments, ax=drawing.panel(figure, box, title=title))
    return figure
