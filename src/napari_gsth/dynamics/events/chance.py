"""Clusters of coincident transients, and the test of their mass against cells that are shifted in time.

A transient is a core where more of its neighbours fire with it than their rates explain, and cores that
coincide are one cluster, as in DBSCAN. Its mass is the sum of its cores' surprise. This is a cluster-mass
permutation test (Maris and Oostenveld 2007), with the false discovery rate in place of the largest mass.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ...compiled import entry
from ...loops.laps import Stretches
from ...progress import parallel_map

Array = np.ndarray
Clustering = Callable[[Array, Array], tuple[Array, Array]]
"""From the cells and times of transients, in order of time, to each one's cluster (or -1) and surprise."""

# A core has this many standard deviations more coincident neighbours than expected.
CORE = 2.0
# Cells are shifted within blocks of so many windows. Slower changes that all cells share, such as a waking
# animal's or a bleaching indicator's, are then part of chance.
BLOCK_WINDOWS = 24
# Surrogates hold so many transients in all, within these limits on their number.
SHIFTED_TRANSIENTS, SURROGATES = 500_000, (5, 199)
TAIL = 20


def in_graph(neighbours: Array, chance: Array, window: int) -> Clustering:
    """Clusters among neighbours. `chance` is each cell's probability of a transient within a window."""
    around = np.append(chance, 0)[neighbours]
    expected, spread = around.sum(1), np.sqrt((around * (1 - around)).sum(1) + 0.25)

    def clusters(cell: Array, time: Array) -> tuple[Array, Array]:
        count = coincident(cell, time, np.zeros_like(cell), neighbours, window)[0]
        surprise = (count - expected[cell]) / spread[cell]
        return _join(cell, time, surprise >= CORE, neighbours, window), surprise

    return clusters


def in_population(chance: Array, window: int) -> Clustering:
    """Clusters among all cells: the runs of time in which many of them fire."""
    expected, spread = chance.sum(), np.sqrt((chance * (1 - chance)).sum() + 0.25)

    def clusters(cell: Array, time: Array) -> tuple[Array, Array]:
        total = np.cumsum(np.bincount(time + window + 1, minlength=time[-1] + 2 * window + 2))
        surprise = (total[time + 2 * window + 1] - total[time] - 1 - expected) / spread
        core, label = surprise >= CORE, np.full(len(cell), -1)
        label[core] = np.cumsum(np.diff(time[core], prepend=time[0]) > window)
        return label, surprise

    return clusters


def masses(label: Array, surprise: Array) -> Array:
    return np.bincount(label[label >= 0], surprise[label >= 0], minlength=1)


def least_mass(
    cell: Array,
    time: Array,
    stretches: Stretches,
    window: int,
    clusters: Clustering,
    observed: Array,
    rate: float,
    seed: int,
) -> float:
    """The smallest mass above which chance explains at most `rate` of the `observed` clusters."""
    observed = np.sort(observed[observed > 0])
    if not len(observed):
        return np.inf
    length = BLOCK_WINDOWS * (2 * window + 1)
    cuts = [np.linspace(a, b, max((b - a) // length, 1) + 1).astype(int) for a, b in stretches]
    starts, stops = np.array([block for edges in cuts for block in pairwise(edges)]).T
    block = np.searchsorted(starts, time, "right") - 1
    start, size = starts[block], (stops - starts)[block]
    keys, moved_with = np.unique(block * (cell.max() + 1) + cell, return_inverse=True)
    small = np.min_scalar_type(stops[-1])  # numpy sorts 16-bit numbers in linear time

    def surrogate(number: int) -> Array:
        shift = np.random.default_rng([seed, number]).random(len(keys))[moved_with] * size
        shifted = start + (time - start + shift.astype(int)) % size
        order = np.argsort(shifted.astype(small), kind="stable")
        mass = masses(*clusters(cell[order], shifted[order]))
        return mass[mass > 0]

    count = int(np.clip(SHIFTED_TRANSIENTS // len(cell), *SURROGATES))
    null = np.sort(np.concatenate(list(parallel_map(surrogate, range(count), "Testing events"))))
    tried = np.union1d(observed, np.geomspace(CORE, observed[-1], 200))
    passes = _exceeding(null, tried) / count <= rate * (len(observed) - np.searchsorted(observed, tried))
    return float(tried[passes][0]) if passes.any() else np.inf


def _exceeding(null: Array, mass: Array) -> Array:
    """How many sorted null masses reach each mass, plus one. Beyond them, a Pareto tail lowers the one."""
    count = len(null) - np.searchsorted(null, mass * (1 - 1e-9))
    if len(null) <= TAIL:
        return count + 1.0
    index = max(np.log(null[-TAIL:] / null[-TAIL - 1]).mean(), 0.15)  # Hill's estimator
    return count + np.minimum(TAIL * (null[-TAIL - 1] / mass) ** (1 / index), 1)


@entry
def coincident(cell: Array, time: Array, label: Array, neighbours: Array, window: int) -> tuple[Array, Array]:
    """How many neighbours have a labelled transient within `window` of each transient, and one's label."""
    count, met, latest = np.zeros(len(cell)), np.full(len(cell), -1), np.full(len(neighbours), -1)
    for index in range(len(cell)):
        for other in neighbours[cell[index]]:
            if other < 0:
                break
            earlier = latest[other]
            if earlier >= 0 and time[index] - time[earlier] <= window:
                for one, two in ((index, earlier), (earlier, index)):
                    if label[two] >= 0:
                        count[one] += 1
                        met[one] = label[two]
        latest[cell[index]] = index
    return count, met


@entry
def _join(cell: Array, time: Array, core: Array, neighbours: Array, window: int) -> Array:
    """Union-find over coincident cores. Each is labelled by the first of its cluster, and others by -1."""
    parent, latest = np.full(len(cell), -1), np.full(len(neighbours), -1)
    for index in range(len(cell)):
        if not core[index]:
            continue
        parent[index] = root = index
        for other in neighbours[cell[index]]:
            if other < 0:
                break
            top = latest[other]
            if top >= 0 and time[index] - time[top] <= window:
                while parent[top] != top:
                    parent[top] = parent[parent[top]]
                    top = parent[top]
                parent[max(top, root)] = root = min(top, root)
        latest[cell[index]] = index
    for index in range(len(cell)):
        if core[index]:
            parent[index] = parent[parent[index]]
    return parent
