"""The covariates of one run, ready to be compared with its cells and loops."""

from dataclasses import dataclass

import numpy as np

from ...lazy_table import Table
from ..grid import Grid
from .alignment import Aligned
from .covariate import Covariate
from .design import Design, make_design, time_design


@dataclass(frozen=True, eq=False)
class Responses:
    logs: tuple[Covariate, ...]
    designs: tuple[Design, ...]
    """One for each log."""
    timings: tuple[Design | None, ...]
    """For trials with rest between them, the trials against that rest. Trials that coincide share one."""
    signals: Table
    """Each cell's trace without its trend, at unit variance."""
    grid: Grid
    notes: tuple[str, ...]


def responses_to(
    logs: tuple[Covariate, ...],
    aligned: tuple[Aligned, ...],
    grid: Grid,
    signals: Table,
    delay_s: float | None,
    notes: tuple[str, ...],
) -> Responses:
    designs = tuple(make_design(one, grid, signals, delay_s) for one in aligned)
    shared: dict[bytes, Design] = {}

    def timing(covariate: Aligned) -> Design | None:
        trials = covariate.trials
        if not (trials and covariate.by_trial and np.median(trials.start[1:] - trials.stop[:-1]) > 0):
            return None
        if (key := trials.start.tobytes()) not in shared:
            shared[key] = time_design(covariate.timing(), grid)
        return shared[key]

    notes += tuple(
        f"{design.covariate.name} has too few trials or values among the analysed frames to be tested."
        for design in designs
        if not design.testable
    )
    notes += tuple(
        f"In {one.name}, {one.rest[0]} comes between all other values, so it was taken for the rest."
        for one in aligned
        if one.rest
    )
    return Responses(logs, designs, tuple(map(timing, aligned)), signals, grid, notes)
