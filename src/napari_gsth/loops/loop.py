"""What a search for loops hands on, and the untested search of the published recipe."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..topology.diagrams import diagram_rows
from ..topology.rips.cycles import Loops, find_loops
from .laps import Laps, Stretches, count_laps
from .tuning import CellTuning

# A bar is listed if it is at least this share of the longest.
PROMINENT = 0.5

Kind = Literal["rhythm", "sequence", "ring"]
"""A rhythm keeps time. A sequence runs one way, at irregular times. A ring has no one direction."""


@dataclass(frozen=True, eq=False)
class Loop:
    birth: float
    death: float
    cycle: np.ndarray
    """The frames of the representative cycle, in the order in which the phase grows."""
    phase: np.ndarray
    """Each frame's phase in [0, 2 pi), growing with time; NaN while the loop does not run."""
    laps: Laps
    window_frames: int
    p_value: float | None
    kind: Kind = "rhythm"
    tuning: CellTuning | None = None
    """The cells' tuning to the phase, where the search has measured it."""
    covariate: str | None = None
    """The covariate whose mean responses make this ring. None for a loop that the activity itself travels."""

    @property
    def interval_frames(self) -> float | None:
        """From the start of one pass to the start of the next. The pauses of a rhythm are not counted."""
        return {"rhythm": self.laps.period_frames, "sequence": self.laps.interval_frames}.get(self.kind)

    def passes(self, alpha: float) -> bool:
        return self.p_value is not None and self.p_value <= alpha


@dataclass(frozen=True, eq=False)
class LoopSearch:
    loops: list[Loop]
    diagram: np.ndarray
    """Rows of dimension, birth, death, and the bar's place among `loops` counted from 1, or 0."""
    window_frames: int
    periods: tuple[float, float] | None
    """The shortest and longest periods, in frames, that the test could find. None without a test."""
    filter_frames: float | None = None
    """The period beyond which a sharp filter has left nothing, if the signals have been through one."""


def numbered_diagram(bars: Loops, loops: list[Loop]) -> np.ndarray:
    """The diagram with each loop's number on its bar. A loop found in another space adds its bar."""
    rows = np.pad(diagram_rows(bars), ((0, 0), (0, 1)))
    for number, loop in enumerate(loops, 1):
        same = np.flatnonzero((rows == (1, loop.birth, loop.death, 0)).all(1))
        rows = np.vstack([np.delete(rows, same[:1], 0), (1, loop.birth, loop.death, number)])
    return rows[np.lexsort((rows[:, 1] - rows[:, 2], rows[:, 0]))]


def prominent_loops(points: np.ndarray, stretches: Stretches, max_loops: int) -> LoopSearch:
    """The longest bars of a trajectory, each with its cycle and phase."""
    bars = find_loops(points)
    lengths = np.diff(bars.diagram, axis=1).ravel()[:max_loops]
    loops = []
    for index in np.flatnonzero(lengths >= PROMINENT * lengths.max(initial=0)).tolist():
        bar, phase = bars[index], bars.phase(index)
        path = bar.path
        if np.sin(np.diff(phase)).sum() < 0:
            phase, path = -phase % (2 * np.pi), path[::-1]
        loops.append(Loop(bar.birth, bar.death, path, phase, count_laps(phase, stretches), 1, None))
    return LoopSearch(loops, numbered_diagram(bars, loops), 1, None)
