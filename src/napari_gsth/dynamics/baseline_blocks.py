"""Traces whose baseline was taken block by block, which leaves a step in every cell at regular times.

Beside bleaching or drift, the steps look like a rhythm. But a baseline is exact where no rhythm is: in every
block of every cell, the mean is the same, or the same number of frames lies at or below the baseline.
"""

import numpy as np

from ..loops.longest_bar import evenly_spread

SAMPLED_CELLS, FEWEST_CELLS = 16, 4
SHORTEST_BLOCK, FEWEST_BLOCKS = 20, 4

# As shares of a cell's standard deviation: what rounding in a table may leave of a block's sum, and how
# much a noisy trace differs from block to block and comes near its baseline.
ROUNDING, NOISE = 0.05, 0.2


def baseline_block_frames(traces: np.ndarray) -> int | None:
    """The length of the blocks of frames x cells, if each had its own mean or percentile for a baseline."""
    cells = traces[:, evenly_spread(traces.shape[1], SAMPLED_CELLS)].astype(float)
    cells = cells[:, np.ptp(cells, axis=0) > 0]
    if cells.shape[1] < FEWEST_CELLS:
        return None
    lengths = np.arange(SHORTEST_BLOCK, len(cells) // FEWEST_BLOCKS + 1)
    edges = lengths[:, None] * np.arange(FEWEST_BLOCKS + 1)
    for baseline in (0, 1):  # of dF/F, and of F/F0
        above = (cells - baseline) / cells.std(0)
        sums, counts = (
            np.diff(np.pad(values.cumsum(0), ((1, 0), (0, 0)))[edges], axis=1)
            for values in (above, above <= 0)
        )
        by_mean = (np.abs(sums) < ROUNDING).all((1, 2))
        by_rank = (np.ptp(counts, axis=(1, 2)) == 0) & (counts[:, 0, 0] % lengths > 0)
        for length in lengths[by_mean | by_rank][:1].tolist():
            # A rhythm with little noise is as exact, but its blocks are alike or leap over the baseline.
            blocks = above[: FEWEST_BLOCKS * length].reshape(FEWEST_BLOCKS, length, -1)
            if blocks.std(0).mean() > NOISE > np.median(np.abs(blocks).min(1)):
                return length
    return None
