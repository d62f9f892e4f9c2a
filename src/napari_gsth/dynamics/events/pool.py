"""The transients among which events are sought."""

import numpy as np

from ...loops.laps import Stretches
from ..transients import Transients
from .neighbourhood import Onsets

Array = np.ndarray


class Pool:
    """One transient of each train, `kept` from all, in the order of cells and then of time.

    `time` is on a clock whose pauses are longer than the window, so that nothing is linked across one.
    `instant` is the row with its fraction.
    """

    def __init__(
        self,
        transients: Transients,
        stretches: Stretches,
        neighbours: Array,
        places: Array | None,
        window: int,
    ) -> None:
        self.places, self.window, self.frames = places, window, stretches[-1][1]
        clock = np.concatenate([np.arange(*rows) + n * (window + 1) for n, rows in enumerate(stretches)])
        self.stretches = [(int(clock[start]), int(clock[stop - 1]) + 1) for start, stop in stretches]
        kept = _first_of_each_train(transients.cell, clock[transients.row], transients.height, window)
        self.kept, self.cell, self.row = kept, transients.cell[kept], transients.row[kept]
        self.height = transients.height[kept]
        self.time, self.instant = clock[self.row], self.row + transients.offset[kept]
        self.by_time = np.argsort(self.time, kind="stable")
        self.onsets = Onsets(self.cell, self.time, neighbours)

    def in_order(self, which: Array) -> Array:
        return which[np.argsort(self.time[which], kind="stable")]


def _first_of_each_train(cell: Array, time: Array, height: Array, window: int) -> Array:
    """Of a cell's transients within one window, the first counts, unless the next is twice as high."""
    kept = np.arange(len(cell))
    for later_goes in (False, True):
        close = (np.diff(cell[kept]) == 0) & (np.diff(time[kept]) <= window)
        dwarfed = close & (height[kept[1:]] > 2 * height[kept[:-1]])
        kept = kept[~(np.append(False, close) if later_goes else np.append(dwarfed, False))]
    return kept
