"""Which transients may belong together: those of nearby cells, at nearly the same time.

Transients are given here as two int32 arrays, `cell` and `time`, in order of time.
"""

import numpy as np
from scipy import sparse

from ...compiled import entry
from ..transients import evenly

# Where cells have fewer neighbours than this, the neighbours' neighbours count too. One cell that fails to
# fire, or a gap between cells, then does not cut an event in two.
FEW_NEIGHBOURS = 10
MOST_NEIGHBOURS = 24
SAMPLED_TRANSIENTS = 5_000
# The longest lag that is sought between neighbours, in units of the transients' scale and at least in frames.
LONGEST_LAG, LONGEST_LAG_FRAMES = 8, 60
# The window holds this share of the neighbours' coincidences beyond chance.
HELD = 0.97
NEVER = 2**30

Array = np.ndarray


def neighbour_table(adjacency: sparse.csr_array, places: Array | None) -> Array:
    """Each cell's neighbours as a row, padded with -1. Of too many, the nearest are kept.

    In a graph with no edges, cells from anywhere stand in for neighbours.
    """
    cells = adjacency.shape[0]
    if not adjacency.nnz:
        others = np.arange(cells)[:, None] + 1 + evenly(max(cells - 1, 1), MOST_NEIGHBOURS)
        return (others % cells).astype(np.int32)
    links = _nearest(adjacency, places)
    if links.nnz < FEW_NEIGHBOURS * cells:
        links = _nearest(links + links @ links, places)
    counts = np.diff(links.indptr)
    table = np.full((cells, max(counts.max(), 1)), -1, np.int32)
    table[np.arange(table.shape[1]) < counts[:, None]] = links.indices
    return table


def _nearest(adjacency: sparse.csr_array, places: Array | None) -> sparse.csr_array:
    """The links that are among the nearest of both their cells."""
    counts = np.diff(adjacency.indptr)
    cell, other = np.repeat(np.arange(len(counts)), counts), adjacency.indices
    kept = cell != other
    crowded = np.flatnonzero(kept & (counts > MOST_NEIGHBOURS)[cell])
    one, two = cell[crowded], other[crowded]
    distance = abs(one - two) if places is None else np.linalg.norm(places[one] - places[two], axis=1)
    rank = np.arange(len(one)) - np.searchsorted(one, one)
    kept[crowded[np.lexsort((distance, one))]] = rank < MOST_NEIGHBOURS
    links = sparse.csr_array((kept, other, adjacency.indptr), adjacency.shape)
    return links.multiply(links.T).tocsr()


def nearest_transients(cell: Array, time: Array, asked: Array, neighbours: Array, reach: int) -> Array:
    """For each of the sorted indices `asked`, each neighbour's nearest transient within `reach`, or -1."""
    found = np.empty((len(asked), neighbours.shape[1]), np.int32)
    either_side = np.tile(np.array([-1, -NEVER, -1, NEVER], np.int32), (len(neighbours) + 1, 1))
    _nearest_transients(cell, time, asked, neighbours, reach, either_side, np.empty_like(cell), found)
    return found


@entry
def _nearest_transients(
    cell: Array,
    time: Array,
    asked: Array,
    neighbours: Array,
    reach: int,
    either_side: Array,
    following: Array,
    found: Array,
) -> None:
    """As time passes, `either_side` has the index and time of each cell's last transient, and of its next."""
    for index in range(len(cell) - 1, -1, -1):
        following[index] = either_side[cell[index], 2]
        either_side[cell[index], 2], either_side[cell[index], 3] = index, time[index]
    passed = 0
    for row in range(len(asked)):
        while passed < asked[row]:
            own, ahead = cell[passed], following[passed]
            either_side[own, 0], either_side[own, 1] = passed, time[passed]
            either_side[own, 2], either_side[own, 3] = ahead, time[ahead] if ahead >= 0 else NEVER
            passed += 1
        own, now = cell[passed], time[passed]
        for column in range(neighbours.shape[1]):
            other = neighbours[own, column]
            since, until = now - either_side[other, 1], either_side[other, 3] - now
            nearer = either_side[other, 2 * (until < since)]
            found[row, column] = (nearer + 1) * ((since <= reach) | (until <= reach)) - 1


def coincidence_window(cell: Array, time: Array, neighbours: Array, scale: int, frames: int) -> int:
    """The lag, in frames, within which neighbours follow each other more often than chance gives."""
    longest = max(min(max(LONGEST_LAG * scale, LONGEST_LAG_FRAMES), frames // 12), 2)
    asked = evenly(len(cell), SAMPLED_TRANSIENTS)
    found = nearest_transients(cell, time, asked, neighbours, longest)
    lags = abs(time.take(found) - time[asked, None])[found >= 0]
    counts = np.bincount(cell, minlength=len(neighbours) + 1)  # the last, for the padding, is 0
    expected = counts.take(neighbours[cell[asked]]).sum() / frames * np.where(np.arange(longest + 1), 2, 1)
    excess = np.cumsum(np.bincount(lags, minlength=longest + 1) - expected)
    shortest = max(3 * scale // 4, min(scale, 2))
    if excess.max() <= 5 * np.sqrt(expected[: excess.argmax() + 1].sum() + 1):
        return max(scale, 2)
    return max(int(np.argmax(excess >= HELD * excess.max())), shortest)
