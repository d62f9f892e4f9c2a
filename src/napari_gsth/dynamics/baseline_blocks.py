"""Traces whose baseline was taken block by block, which leaves a step in every cell at regular times.

Beside bleaching or drift, the steps look like a rhythm. But a baseline is exact where no rhythm is: in every
block of every cell, the mean is the same, or the same number of frames lies at or below the baseline.
"""

import numpy as np

from ..loops.longest_bar import evenly_spread

SAMPLED_FRAMES, SAMPLED_CELLS, FEWEST_CELLS = 20_000, 16, 4
SHORTEST_BLOCK, FEWEST_BLOCKS = 20, 4

# Values that tie with the baseline put the odd block out, so only this share need be exact.
EXACT = 0.97

# As shares of a cell's standard deviation: what rounding in a table may leave of a block's sum, and how
# much a noisy trace differs between blocks and between frames, and comes near its baseline.
ROUNDING, NOISE = 0.05, 0.2


def baseline_block_frames(traces: np.ndarray) -> int | None:
    """The length of the blocks of frames x cells, if each had its own mean or percentile for a baseline."""
    cells = traces[:SAMPLED_FRAMES, evenly_spread(traces.shape[1], SAMPLED_CELLS)].astype(float)
    cells = cells[:, np.ptp(cells, axis=0) > 0]
    if cells.shape[1] < FEWEST_CELLS or len(cells) < FEWEST_BLOCKS * SHORTEST_BLOCK:
        return None
    lengths = np.arange(SHORTEST_BLOCK, len(cells) // FEWEST_BLOCKS + 1)
    for baseline in (0, 1):  # of dF/F, and of F/F0
        above = (cells - baseline) / cells.std(0)
        totals = np.pad(np.cumsum([above, above <= 0], axis=1), ((0, 0), (1, 0), (0, 0)))
        likely = lengths[_exact_share(totals, lengths, FEWEST_BLOCKS) >= EXACT].tolist()
        shares = {
            length: _exact_share(totals, np.array([length]), len(cells) // length)[0] for length in likely
        }
        if found := [length for length in likely if shares[length] >= EXACT and _is_noisy(above, length)]:
            return max((length for length in found if length < 1.5 * found[0]), key=shares.__getitem__)
    return None


def _exact_share(totals: np.ndarray, lengths: np.ndarray, count: int) -> np.ndarray:
    """For each length, the share of so many blocks that sum to 0, or that have the usual number of lows."""
    sums, lows = np.diff(totals[:, lengths[:, None] * np.arange(count + 1)], axis=2)
    usual = np.median(lows, axis=(1, 2), keepdims=True)
    same_rank = (lows == usual) & (usual > 0) & (usual < lengths[:, None, None])
    return np.maximum(same_rank.mean((1, 2)), (np.abs(sums) < ROUNDING).mean((1, 2)))


def _is_noisy(above: np.ndarray, length: int) -> bool:
    """A rhythm with little noise is as exact, but it is smooth, repeats, or leaps or rests at 0."""
    blocks = above[: FEWEST_BLOCKS * length].reshape(FEWEST_BLOCKS, length, -1)
    roughness = min(blocks.std(0).mean(), np.diff(blocks, 2, axis=1).std())
    rests = (blocks == 0).sum(1).mean() > 2
    return bool(not rests and roughness > NOISE > np.median(np.abs(blocks).min(1)))
