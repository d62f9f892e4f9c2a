"""Which transients may belong together: those of nearby cells, at nearly the same time."""

import numpy as np
from scipy import sparse

# Where cells have fewer neighbours than this, the neighbours' neighbours count too. One cell that fails to
# fire, or a gap between cells, then does not cut an event in two.
FEW_NEIGHBOURS = 10
MOST_NEIGHBOURS = 24
SAMPLED_TRANSIENTS = 5_000
# The longest lag that is sought between neighbours, in units of the transients' scale and at least in frames.
LONGEST_LAG, LONGEST_LAG_FRAMES = 8, 60
# The window holds this share of the neighbours' coincidences beyond chance.
HELD = 0.97

Array = np.ndarray


def neighbour_table(adjacency: sparse.csr_array, places: Array | None) -> Array:
    """Each cell's neighbours as a row, padded with -1. Of too many, the nearest are kept."""
    links = _nearest(adjacency, places)
    if links.nnz < FEW_NEIGHBOURS * links.shape[0]:
        links = _nearest(links + links @ links, places)
    counts = np.diff(links.indptr)
    table = np.full((len(counts), max(counts.max(), 1)), -1)
    table[np.arange(table.shape[1]) < counts[:, None]] = links.indices
    return table


def _nearest(adjacency: sparse.csr_array, places: Array | None) -> sparse.csr_array:
    """The links that are among the nearest of both their cells."""
    cell, other = adjacency.nonzero()
    cell, other = cell[cell != other], other[cell != other]
    distance = abs(cell - other) if places is None else np.linalg.norm(places[cell] - places[other], axis=1)
    order = np.lexsort((distance, cell))
    cell, other = cell[order], other[order]
    kept = np.arange(len(cell)) - np.searchsorted(cell, cell) < MOST_NEIGHBOURS
    links = sparse.csr_array((np.ones(kept.sum()), (cell[kept], other[kept])), adjacency.shape)
    return links.minimum(links.T)


class Onsets:
    """Transients, in the order of cells and then of time, with a search for those of neighbouring cells."""

    def __init__(self, cell: Array, time: Array, neighbours: Array) -> None:
        self.cell, self.time, self.neighbours = cell, time, neighbours
        self._keys = np.concatenate([[-(2**62)], (cell << 32) + time, [2**62]])

    def nearest(self, which: Array, reach: int) -> Array:
        """For each of these transients and each neighbour, its nearest transient within `reach`, or -1."""
        wanted = (self.neighbours[self.cell[which]] << 32) + self.time[which, None]
        after = np.searchsorted(self._keys, wanted)
        best = after - (wanted - self._keys[after - 1] <= self._keys[after] - wanted)
        return np.where(abs(self._keys[best] - wanted) <= reach, best - 1, -1)


def coincidence_window(onsets: Onsets, scale: int, frames: int) -> int:
    """The lag, in frames, within which neighbours follow each other more often than chance gives."""
    longest = max(min(max(LONGEST_LAG * scale, LONGEST_LAG_FRAMES), frames // 12), 2)
    which = np.arange(0, len(onsets.cell), len(onsets.cell) // SAMPLED_TRANSIENTS + 1)
    found = onsets.nearest(which, longest)
    lags = abs(onsets.time[found] - onsets.time[which, None])[found >= 0]
    asked = onsets.neighbours[onsets.cell[which]]
    asked = asked[asked >= 0]
    rate = (
        np.bincount(onsets.cell, minlength=len(onsets.neighbours))[asked].sum() / max(len(asked), 1) / frames
    )
    expected = len(asked) * rate * np.where(np.arange(longest + 1) > 0, 2, 1)
    excess = np.cumsum(np.bincount(lags, minlength=longest + 1) - expected)
    shortest = max(3 * scale // 4, min(scale, 2))
    if excess.max() <= 5 * np.sqrt(expected[: excess.argmax() + 1].sum() + 1):
        return max(scale, 2)
    return max(int(np.argmax(excess >= HELD * excess.max())), shortest)
