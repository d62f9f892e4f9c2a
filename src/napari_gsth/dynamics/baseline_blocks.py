"""Traces whose baseline was taken block by block, which leaves a step in every cell at regular times.

Beside bleaching or drift, the steps look like a rhythm. But a baseline is exact where no rhythm is: in every
block of every cell, the mean is the same, or the same number of frames lies at or below the baseline.
"""

import numpy as np

from ..loops.longest_bar import evenly_spread

SAMPLED_CELLS, FEWEST_CELLS = 16, 4
SHORTEST_BLOCK, FEWEST_BLOCKS = 20, 4

# As shares of a cell's standard deviation: what rounding in a table may leave of a block's sum, and how
# much a noisy trace differs between blocks and between frames, and comes near its baseline.
ROUNDING, NOISE = 0.05, 0.2


def baseline_block_frames(traces: np.ndarray) -> int | None:
    """The length of the blocks of frames x cells, if each had its own mean or percentile for a baseline."""
    cells = traces[:, evenly_spread(traces.shape[1], SAMPLED_CELLS)].astype(float)
    cells = cells[:, np.ptp(cells, axis=0) > 0]
    if cells.shape[1] < FEWEST_CELLS:
        return None
    lengths = np.arange(SHORTEST_BLOCK, len(cells) // FEWEST_BLOCKS + 1)
    for baseline in (0, 1):  # of dF/F, and of F/F0
        above = (cells - baseline) / cells.std(0)
        totals = np.pad(np.cumsum([above, above <= 0], axis=1), ((0, 0), (1, 0), (0, 0)))
        for length in lengths[_are_exact(totals, lengths, FEWEST_BLOCKS)].tolist():
            count = len(cells) // length
            blocks = above[: count * length].reshape(count, length, -1)
            # A rhythm with little noise is as exact, but it is smooth, repeats, or leaps the baseline.
            roughness = min(blocks.std(0).mean(), np.diff(above, 2, axis=0).std())
            noisy = roughness > NOISE > np.median(np.abs(blocks).min(1))
            if noisy and _are_exact(totals, np.array([length]), count).item():
                return length
    return None


def _are_exact(totals: np.ndarray, lengths: np.ndarray, count: int) -> np.ndarray:
    """For each length, whether so many blocks all sum to 0, or all have as many frames up to the baseline."""
    sums, low = np.diff(totals[:, lengths[:, None] * np.arange(count + 1)], axis=2)
    same_rank = (np.ptp(low, axis=(1, 2)) == 0) & (low[:, 0, 0] % lengths > 0)
    return same_rank | (np.abs(sums) < ROUNDING).all((1, 2))
