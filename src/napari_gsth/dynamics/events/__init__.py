"""Events: connected pieces of activity in the cell graph crossed with time, larger than chance gives."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...loops.laps import Stretches
from ...progress import track
from ..transients import CLEAR, Transients, evenly
from . import chance
from .measuring import Event, measure, without_chains
from .neighbourhood import MOST_NEIGHBOURS, Onsets, coincidence_window, neighbour_table
from .pool import Pool
from .splitting import split

__all__ = ["Event", "Events", "find_events"]

Array = np.ndarray

FEWEST_CELLS = 3
# Heights of transients, and a number of clusters: see `_least_height`.
STRONG, MANY = 5.0, 5
# Where there is a graph, this share of the false discovery rate is spent on bursts.
BURSTS_SHARE = 0.25
# A burst is reported unless waves and patches hold the first share of its transients beyond chance. Patches
# count only if its cells huddle by the second: scattered cells have neighbours among them too.
EXPLAINED, HUDDLED = 0.7, 0.2


class Events(NamedTuple):
    events: list[Event]
    """In the order of their start."""
    window: int
    """The frames within which transients count as coincident."""
    faint: int
    """How many clusters were larger than chance gives, but too faint to be firing."""


Found = tuple[Array, Event]
"""An event, after its members: the indices of its transients in the pool."""


def find_events(
    transients: Transients,
    stretches: Stretches,
    adjacency: sparse.csr_array,
    places: Array | None,
    *,
    window: int | None = None,
    rate: float = 0.02,
    seed: int = 0,
) -> Events:
    """`rate` is the false discovery rate. Origins and speeds are in the unit of `places`."""
    cells = adjacency.shape[0]
    if not len(transients.cell):
        return Events([], window or transients.scale, 0)
    if adjacency.nnz:
        neighbours = neighbour_table(adjacency, places)
    else:
        neighbours = (np.arange(cells)[:, None] + 1 + evenly(max(cells - 1, 1), MOST_NEIGHBOURS)) % cells
    onsets = Onsets(transients.cell, transients.row, neighbours)
    window = window or coincidence_window(onsets, transients.scale, stretches[-1][1])
    pool = Pool(transients, stretches, neighbours, places, window)
    found = _in_graph(pool, seed, rate * (1 - BURSTS_SHARE)) if adjacency.nnz else []
    found = _with_bursts(pool, seed, found, rate * BURSTS_SHARE if adjacency.nnz else rate)
    middles = np.array([np.median(event.rows) for _, event in found], int)
    sizes = np.array([len(members) for members, _ in found])
    found = list(compress(found, ~transients.are_jolts(middles, sizes, 1)))
    heights = np.array([np.median(pool.height[members]) for members, _ in found])
    least = _least_height(heights, transients)
    events = [event for (_, event), height in zip(found, heights, strict=True) if height >= least]
    events = without_chains(events, pool)
    return Events(sorted(events, key=lambda event: event.rows[0]), window, len(found) - len(events))


def _least_height(heights: Array, transients: Transients) -> float:
    """The median height that an event's transients need, given those of all the clusters that passed.

    Noise and neuropil that neighbours share also make clusters, of transients that are barely there. So
    faint clusters are believed only beside strong ones, or if they are many and the cells have nothing
    stronger to show.
    """
    usual = np.quantile(heights, 0.75) if len(heights) else 0
    clear = transients.height[transients.height >= CLEAR]
    doubtful = len(heights) < MANY or usual < CLEAR or transients.lit
    doubtful = doubtful or np.quantile(clear, 0.95) > 2 * usual
    return STRONG if usual < STRONG and doubtful else min(CLEAR, 0.8 * usual)


def _in_graph(pool: Pool, seed: int, rate: float) -> list[Found]:
    everyone = pool.by_time
    clusters = chance.in_graph(pool.onsets.neighbours, _odds(pool, everyone), pool.window)
    label, least = _significant(pool, seed, everyone, clusters, rate)
    # A transient that coincides with two cores is on their cluster's border.
    count, met = chance.coincident(
        pool.cell[everyone], pool.time[everyone], label, pool.onsets.neighbours, pool.window
    )
    label = np.where((label < 0) & (count >= 2), met, label)

    def is_significant(part: Array) -> bool:
        part = pool.in_order(part)
        return bool(chance.masses(*clusters(pool.cell[part], pool.time[part])).max() >= least)

    parts = [
        pool.in_order(part)
        for members in track(_grouped(everyone, label), "Following events")
        for part in split(
            pool.onsets, members, pool.instant[members], pool.places, pool.window, is_significant
        )
    ]
    return [(part, measure(pool, part, "patch")) for part in parts if len(part) >= FEWEST_CELLS]


def _with_bursts(pool: Pool, seed: int, found: list[Found], rate: float) -> list[Found]:
    """Adds the bursts. Neighbours that a burst happens to hold are part of it, and no patch."""
    owner = np.full(len(pool.cell), -1)
    for number, (members, _) in enumerate(found):
        owner[members] = number
    in_wave = np.array([event.kind == "wave" for _, event in found] + [False])[owner]
    rest = pool.by_time[~in_wave[pool.by_time]]
    if not len(rest):
        return found
    odds = _odds(pool, rest)
    in_waves = np.cumsum(np.bincount(pool.row[in_wave] + 1, minlength=pool.frames + 1))
    label = _significant(pool, seed, rest, chance.in_population(odds, pool.window), rate)[0]
    kept: dict[int, Found] = dict(enumerate(found))
    for members in _grouped(rest, label):
        first, stop = pool.row[members].min(), pool.row[members].max() + 1
        excess = len(members) - odds.sum() * (stop - first) / (2 * pool.window + 1)
        patches = owner[members][owner[members] >= 0]
        local = len(patches) if _huddle(pool, members) * len(members) > HUDDLED * excess else 0
        if local + in_waves[stop] - in_waves[first] >= EXPLAINED * excess:
            continue
        held = [number for number in set(patches.tolist()) if number in kept]
        members = np.concatenate([members, *(kept[number][0] for number in held)])
        members = members[np.argsort(-pool.height[members], kind="stable")]
        members = pool.in_order(members[np.unique(pool.cell[members], return_index=True)[1]])
        if len(members) < FEWEST_CELLS:
            continue
        # Patches give way neither to a faint burst, nor to a wave that is only their order.
        event = measure(pool, members, "burst")
        if not held or (event.kind == "burst" and np.median(pool.height[members]) >= CLEAR):
            for number in held:
                del kept[number]
            kept[-1 - first] = members, event
    return list(kept.values())


def _huddle(pool: Pool, members: Array) -> float:
    """1 where all the neighbours of these transients' cells are among them, and 0 for cells anywhere."""
    cells = np.unique(pool.cell[members])
    around = pool.onsets.neighbours[cells]
    share = len(cells) / len(pool.onsets.neighbours)
    if share > 0.5:  # most of the tissue is no patch of it
        return 0.0
    return (np.isin(around, cells).sum() / max((around >= 0).sum(), 1) - share) / (1 - share)


def _odds(pool: Pool, which: Array) -> Array:
    """Each cell's chance of one of these transients within a window."""
    counts = np.bincount(pool.cell[which], minlength=len(pool.onsets.neighbours))
    return np.minimum(counts * (2 * pool.window + 1) / pool.frames, 1)


def _significant(
    pool: Pool, seed: int, which: Array, clusters: chance.Clustering, rate: float
) -> tuple[Array, float]:
    """Each of these transients' cluster, if it passes the test, and the mass that the test asks for."""
    cell, time = pool.cell[which], pool.time[which]
    label, surprise = clusters(cell, time)
    mass = chance.masses(label, surprise)
    least = chance.least_mass(cell, time, pool.stretches, pool.window, clusters, mass, rate, seed)
    return np.where(mass[label] >= least, label, -1), least


def _grouped(which: Array, label: Array) -> list[Array]:
    which, label = which[label >= 0], label[label >= 0]
    order = np.lexsort((which, label))
    return np.split(which[order], np.flatnonzero(np.diff(label[order])) + 1) if len(which) else []
