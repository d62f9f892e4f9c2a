"""The evenly spaced rows on which the analysis runs, whatever the frames' own times."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..clock import Clock
from ..lazy_table import EVERY, Index, LazyTable, Table, held, part_of
from ..loops.laps import Stretches

# A few bad or dropped frames are bridged by interpolation, as a window would hardly notice them.
# A longer run of them is a gap, which no window may span.
LONGEST_BRIDGE = 3


@dataclass(frozen=True, eq=False)
class Grid:
    """Within each stretch, rows are one typical frame apart."""

    analysed: np.ndarray
    """The frames that are analysed."""
    rows: np.ndarray
    """The nearest row to each of them."""
    places: np.ndarray
    """Each row's place among all frames: a fraction where the camera dropped its frame."""
    stretches: Stretches

    @classmethod
    def of(cls, analysed: np.ndarray, clock: Clock | None, block_frames: int | None = None) -> "Grid":
        """A stretch ends at a pause, at frames that are left out, and after each of the blocks, if any."""
        ticks = analysed if clock is None else (clock.times[analysed] - clock.times[0]) * clock.frame_rate
        gaps = (np.diff(analysed) > 1) | (np.diff(ticks) > LONGEST_BRIDGE + 1.5)
        if block_frames:
            gaps |= np.diff(analysed // block_frames) > 0
        unbroken = np.split(ticks, np.flatnonzero(gaps) + 1)
        parts = [np.linspace(run[0], run[-1], round(np.ptp(run)) + 1) for run in unbroken]
        even = np.concatenate(parts)
        places = np.interp(even, ticks, analysed)
        # A frame within half a step is taken as it is, so that jitter in the timestamps smooths nothing.
        filmed = np.abs(np.interp(places.round(), analysed, ticks) - even) <= 0.5
        rows = np.interp(ticks, even, np.arange(len(even))).round().astype(int)
        edges = np.cumsum([0, *map(len, parts)]).tolist()
        return cls(analysed, rows, np.where(filmed, places.round(), places), list(pairwise(edges)))

    @property
    def frames(self) -> np.ndarray:
        """The nearest frame to each row."""
        return self.places.round().astype(int)

    def resample(self, values: Table, columns: Index = EVERY) -> Table:
        """All frames x cells, as rows x these ascending columns. What needs no change is not copied."""
        cells = np.arange(values.shape[1])[columns]
        if len(cells) == values.shape[1] and np.array_equal(self.places, np.arange(len(values))):
            return values

        def part(rows: Index, some: Index) -> np.ndarray:
            before, shares = self.places[rows].astype(int), self.places[rows] % 1
            block, dropped = part_of(values, before, cells[some]), np.flatnonzero(shares)
            after = part_of(values, before[dropped] + 1, cells[some])
            block[dropped] += shares[dropped, None].astype(block.dtype) * (after - block[dropped])
            return block

        return held(LazyTable((len(self.places), len(cells)), part))
