"""The transients among which events are sought."""

import numpy as np

from ...loops.laps import Stretches
from ..transients import Transients
from .neighbourhood import coincidence_window

Array = np.ndarray


class Pool:
    """One transient of each train, `kept` from all, in order of time.

    `time` is on a clock whose pauses are longer than the window, so that nothing is linked across one.
    """

    def __init__(
        self,
        transients: Transients,
        stretches: Stretches,
        neighbours: Array,
        places: Array | None,
        window: int | None,
    ) -> None:
        self.neighbours, self.places, self.frames = neighbours, places, stretches[-1][1]
        order = time_order(transients.row, self.frames)
        cell, row = transients.cell[order], transients.row[order]
        self.window = window or coincidence_window(cell, row, neighbours, transients.scale, self.frames)
        clock = np.concatenate(
            [np.arange(*rows) + n * (self.window + 1) for n, rows in enumerate(stretches)], dtype=np.int32
        )
        self.stretches = [(int(clock[start]), int(clock[stop - 1]) + 1) for start, stop in stretches]
        is_first = _first_of_each_train(
            transients.cell, clock[transients.row], transients.height, self.window
        )
        kept = is_first[order]
        self.kept, self.cell, self.row = order.astype(np.int32)[kept], cell[kept], row[kept]
        self.height, self.offset = transients.height.take(self.kept), transients.offset.take(self.kept)
        self.time = clock.take(self.row)

    def instants(self, which: Array) -> Array:
        """The rows with their fractions."""
        return self.row[which] + self.offset[which]

    def places_of(self, which: Array) -> Array:
        """Cells with no position are all in one place."""
        return (
            np.zeros((len(which), 1)) if self.places is None else self.places.take(self.cell[which], axis=0)
        )

    def by_cell(self, cells: Array, values: Array | int, empty: int) -> Array:
        """A table to look up by cell, or by the padding of `neighbours`."""
        table = np.full(len(self.neighbours) + 1, empty, np.int32)
        table[cells] = values
        return table


def time_order(time: Array, stop: int) -> Array:
    """The stable order of times below `stop`. numpy sorts 16-bit numbers in linear time."""
    return np.argsort(time.astype(np.min_scalar_type(stop)), kind="stable")


def one_a_cell(cell: Array, cost: Array) -> Array:
    """The index of each cell's least cost, in ascending order."""
    least = np.empty(cell.max(initial=0) + 1)
    least[cell] = np.inf
    np.minimum.at(least, cell, cost.astype(float, copy=False))
    tied = np.flatnonzero(cost == least.take(cell))
    least[cell[tied]] = tied
    return tied[least.take(cell[tied]) == tied]


def _first_of_each_train(cell: Array, time: Array, height: Array, window: int) -> Array:
    """Of a cell's transients within one window, the first counts, unless the next is twice as high."""
    kept = np.ones(len(cell), bool)
    kept[:-1] = (np.diff(cell) > 0) | (np.diff(time) > window) | (height[1:] <= 2 * height[:-1])
    kept[kept] = np.append(True, (np.diff(cell[kept]) > 0) | (np.diff(time[kept]) > window))
    return kept
