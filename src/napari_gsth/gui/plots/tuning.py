"""The tuning curve and the trials of the chosen cells."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from qtpy.QtCore import Qt

from ... import drawing
from ...annotations import CellGroup
from ...errors import InputError
from ...result import Result
from ..colourings.colours import number_text
from ..controls import Choice, tip
from ..workbench import Workbench
from .figures import analysed
from .sketch import Sketch

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Tuning(Sketch):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setToolTip(
            tip("Click a cell, a group or an ensemble to see its tuning. Figures has its trial averages.")
        )
        self.controls = Choice(
            "The stimulus or behaviour.", lambda: bench.selection.choose_covariate(self.controls.key)
        )
        self.controls.setMinimumContentsLength(10)
        bench.changed.connect(self.refresh)

    def refresh(self) -> None:
        result, selection = self._bench.session.shown_result, self._bench.selection
        names = list(result.covariates) if result and self.isVisible() else []
        self.controls.offer({name: name for name in names})
        self.controls.key = name = selection.covariate
        cells, current = selection.cells, self._bench.session.is_current
        make = partial(_figure, result, name, cells, current) if result and name in names else None
        self.show_figure(make, result, name, cells and (cells.name, cells.labels), current)


def _figure(
    result: Result, name: str, cells: CellGroup | None, current: bool, width: float, height: float
) -> "Figure":
    figure, covariate = drawing.new_figure(height, width), result.covariates[name]
    if not np.isfinite(covariate.values).any():
        raise InputError(f"With this clock offset, {name} has no value during the recording.")
    left, foot, head = 0.62, 0.8 if covariate.kind == "category" else 0.42, 0.24
    box = (left, foot, width - left - 0.1, height - foot - head)
    if cells is None:
        result.plot.tuning(name, ax=drawing.panel(figure, box, title="Click a cell for its own"))
        return figure
    labels = analysed(result, cells.labels)
    if covariate.trials is not None:
        each = (height - foot - head - 0.45) / 2
        box = (left, height - head - each, box[2], each)
        trials = result.plot.trials(name, labels, ax=drawing.panel(figure, (left, 0.42, box[2] - 0.2, each)))
        trials.set(ylabel=drawing.literal(name, 14), title="")
    title = cells.name + (_verdict(result, name, labels) if current else " (out of date)")
    result.plot.tuning(name, labels, ax=drawing.panel(figure, box, title=title)).set_ylabel("ΔF/F ± SEM")
    return figure


def _verdict(result: Result, name: str, labels: list[int]) -> str:
    tuning = result.covariates.tuning(name)
    rows = tuning[tuning["label"].isin(labels)]
    tuned = rows.loc[rows["significant"].astype(bool), "preferred"].tolist()
    if len(labels) > 1:
        return f": {len(tuned)} of {len(rows)} tuned"
    if not tuned:
        return ": not tuned"
    return f": tuned to {tuned[0] if isinstance(tuned[0], str) else number_text(tuned[0])}"
