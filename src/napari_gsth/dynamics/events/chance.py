"""Clusters of coincident transients, and the test of their mass against cells that are shifted in time.

A transient is a core where more of its neighbours fire with it than their rates explain, and cores that
coincide are one cluster, as in DBSCAN. Its mass is the sum of its cores' surprise. This is a cluster-mass
permutation test (Maris and Oostenveld 2007), with the false discovery rate in place of the largest mass.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from ...compiled import entry
from ...progress import parallel_map
from .pool import Pool, time_order

Array = np.ndarray
Clustering = Callable[[Array, Array], tuple[Array, Array]]
"""From the cells and times of transients, in order of time, to each one's cluster (or -1) and surprise."""

# A core has this many standard deviations more coincident neighbours than expected.
CORE = 2.0
# Cells are shifted within blocks of so many windows. Slower changes that all cells share, such as a waking
# animal's or a bleaching indicator's, are then part of chance.
BLOCK_WINDOWS = 24
# Surrogates hold at most so many transients in all, within these limits on their number.
SHIFTED_TRANSIENTS, SURROGATES = 500_000, (2, 199)
# Small surrogates are laid end to end and clustered at once: up to so many transients, and so many copies.
BATCH = 30_000, 25
TAIL = 20


def in_graph(neighbours: Array, chance: Array, window: int) -> Clustering:
    """Clusters among neighbours. `chance` is each cell's probability of a transient within a window."""
    around = np.append(chance, 0).astype(np.float32)[neighbours]
    expected, spread = around.sum(1), np.sqrt((around * (1 - around)).sum(1) + 0.25)

    def clusters(cell: Array, time: Array) -> tuple[Array, Array]:
        count = coincident(cell, time, np.ones(len(cell), bool), neighbours, window)
        surprise = (count - expected.take(cell)) / spread.take(cell)
        cores, label = np.flatnonzero(surprise >= CORE), np.full(len(cell), -1, np.int32)
        label[cores] = connected(cell[cores], time[cores], neighbours, window)
        return label, surprise

    return clusters


def in_population(chance: Array, window: int) -> Clustering:
    """Clusters among all cells: the runs of time in which many of them fire."""
    expected, spread = chance.sum(), np.sqrt((chance * (1 - chance)).sum() + 0.25)

    def clusters(cell: Array, time: Array) -> tuple[Array, Array]:
        total = np.cumsum(np.bincount(time + window + 1, minlength=time[-1] + 2 * window + 2))
        surprise = ((total[2 * window + 1 :] - total[: -2 * window - 1] - 1 - expected) / spread).take(time)
        core, label = surprise >= CORE, np.full(len(cell), -1)
        label[core] = np.cumsum(np.diff(time[core], prepend=time[0]) > window)
        return label, surprise

    return clusters


def masses(label: Array, surprise: Array) -> Array:
    return np.bincount(label[label >= 0], surprise[label >= 0], minlength=1)


def least_mass(
    pool: Pool, cell: Array, time: Array, clusters: Clustering, observed: Array, rate: float, seed: int
) -> float:
    """The smallest mass above which chance explains at most `rate` of the `observed` clusters.

    Surrogates are added until two standard errors of their counts would change no cluster's fate.
    """
    observed = np.sort(observed[observed > 0])
    if not len(observed):
        return np.inf
    tried = np.union1d(observed, np.geomspace(CORE, observed[-1], 200))
    reached = len(observed) - np.searchsorted(observed, tried)
    null = np.empty(0)
    for count, more in _shifted_masses(pool, cell, time, clusters, seed):
        null = np.sort(np.append(null, more))
        exceeding = _exceeding(null, tried)
        error = 2 * np.sqrt(exceeding)
        passes = np.array([exceeding, exceeding - error, exceeding + error]) <= rate * count * reached
        _, lenient, strict = (reached * passes).max(1)
        if lenient == strict:
            break
    return float(tried[passes[0]][0]) if passes[0].any() else np.inf


def _shifted_masses(
    pool: Pool, cell: Array, time: Array, clusters: Clustering, seed: int
) -> Iterator[tuple[int, Array]]:
    """The number of surrogates so far, and the masses of the new ones' clusters. Each round doubles them."""
    most = int(np.clip(SHIFTED_TRANSIENTS // len(cell), *SURROGATES))
    batch, rolling = int(np.clip(BATCH[0] // len(cell), 1, BATCH[1])), _Rolling(pool, cell, time)

    def surrogates(first: int) -> Array:
        mass = masses(
            *clusters(*rolling.copies(min(batch, most - first), np.random.default_rng([seed, first])))
        )
        return mass[mass > 0]

    done = 0
    while done < most:
        firsts = range(done, min(max(2 * done, batch), most), batch)
        done = min(firsts[-1] + batch, most)
        yield done, np.concatenate(list(parallel_map(surrogates, firsts, "Testing events")))


class _Rolling:
    """Surrogates of some transients, in which each cell is rolled within each block of time."""

    def __init__(self, pool: Pool, cell: Array, time: Array) -> None:
        self.cell, self.time, self.end = cell, time, pool.stretches[-1][1] + pool.window
        length, cells = BLOCK_WINDOWS * (2 * pool.window + 1), len(pool.neighbours)
        cuts = [np.linspace(a, b, max((b - a) // length, 1) + 1).astype(np.int32) for a, b in pool.stretches]
        starts, stops = np.array([block for edges in cuts for block in pairwise(edges)]).T
        in_block = np.diff(np.searchsorted(time, stops), prepend=0)
        self.stop, self.length = stops.repeat(in_block), (stops - starts).repeat(in_block)
        # The transients of one cell in one block all take the shift that is drawn for one of them.
        keys, leaders = (
            np.arange(len(stops)).repeat(in_block) * cells + cell,
            np.empty(len(stops) * cells, np.int32),
        )
        leaders[keys] = np.arange(len(cell))
        self.leader = leaders[keys]

    def copies(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """The cells and times of so many surrogates, one after another."""
        shares = rng.random((count, len(self.cell)), np.float32).take(self.leader, axis=1)
        time = self.time + np.multiply(shares, self.length, dtype=np.float32).astype(np.int32)
        time -= self.length * (time >= self.stop)
        order = time_order(time, self.end)
        cell, copy = self.cell.take(order), np.arange(count, dtype=np.int32)[:, None]
        order += copy * len(self.cell)
        return cell.ravel(), (time.take(order) + copy * self.end).ravel()


def _exceeding(null: Array, mass: Array) -> Array:
    """How many sorted null masses reach each mass, plus one. Beyond them, a Pareto tail lowers the one."""
    count = len(null) - np.searchsorted(null, mass * (1 - 1e-9))
    if len(null) <= TAIL:
        return count + 1.0
    index = max(np.log(null[-TAIL:] / null[-TAIL - 1]).mean(), 0.15)  # Hill's estimator
    return count + np.minimum(TAIL * (null[-TAIL - 1] / mass) ** (1 / index), 1)


def coincident(cell: Array, time: Array, counted: Array, neighbours: Array, window: int) -> Array:
    """How many of the `counted` transients each one's neighbours have within `window` of it."""
    count = np.empty(len(cell), np.uint8)
    _coincident(cell, time, counted, neighbours, window, np.zeros(len(neighbours) + 1, np.uint8), count)
    return count


@entry
def _coincident(
    cell: Array, time: Array, counted: Array, neighbours: Array, window: int, inside: Array, count: Array
) -> None:
    """The window slides along, and `inside` counts each cell's transients in it."""
    first = stop = 0
    for index in range(len(cell)):
        while stop < len(cell) and time[stop] <= time[index] + window:
            inside[cell[stop]] += counted[stop]
            stop += 1
        while time[first] < time[index] - window:
            inside[cell[first]] -= counted[first]
            first += 1
        own, total = cell[index], 0
        for column in range(neighbours.shape[1]):
            total += inside[neighbours[own, column]]
        count[index] = total


def connected(cell: Array, time: Array, neighbours: Array, window: int) -> Array:
    """For each transient, the first of those to which coincident neighbours connect it."""
    parent = np.empty_like(cell)
    _union_find(cell, time, neighbours, window, np.full(len(neighbours) + 1, -1, np.int32), parent)
    return parent


@entry
def _union_find(
    cell: Array, time: Array, neighbours: Array, window: int, recent: Array, parent: Array
) -> None:
    """`recent` has, for each cell that fired within the window, an ancestor of its transient."""
    first = 0
    for index in range(len(cell)):
        while time[first] < time[index] - window:
            recent[cell[first]] = -1
            first += 1
        own = cell[index]
        parent[index] = root = index
        for column in range(neighbours.shape[1]):
            top = recent[neighbours[own, column]]
            if (top >= 0) & (top != root):
                while parent[top] != top:
                    parent[top] = top = parent[parent[top]]
                low, high = (top, root) if top < root else (root, top)
                recent[neighbours[own, column]] = parent[high] = root = low
        recent[own] = root
    for index in range(len(cell)):
        parent[index] = parent[parent[index]]
