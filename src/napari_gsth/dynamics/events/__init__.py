"""Events: connected pieces of activity in the cell graph crossed with time, larger than chance gives."""

from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...loops.laps import Stretches
from ...progress import parallel_map, track
from ..transients import CLEAR, Transients
from . import chance
from .faintness import without_faint
from .fronts import median
from .measuring import Event, Found, measure, without_chains
from .neighbourhood import nearest_transients, neighbour_table
from .pool import Pool, one_a_cell
from .splitting import split

__all__ = ["Event", "Events", "find_events"]

Array = np.ndarray

FEWEST_CELLS = 3
# A cluster of more transients than this is large.
LARGE = 1500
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
    if not len(transients.cell):
        return Events([], window or transients.scale, 0)
    places = None if places is None else np.ascontiguousarray(places, float)
    pool = Pool(transients, stretches, neighbour_table(adjacency, places), places, window)
    found = _in_graph(pool, seed, rate * (1 - BURSTS_SHARE)) if adjacency.nnz else []
    found = _with_bursts(pool, seed, found, rate * BURSTS_SHARE if adjacency.nnz else rate)
    middles = np.array([event.middle for _, event in found], int)
    sizes = np.array([len(members) for members, _ in found])
    found = list(compress(found, ~transients.are_jolts(middles, sizes, 1)))
    events = without_chains(without_faint(found, pool, transients), pool)
    return Events(sorted(events, key=lambda event: event.rows[0]), pool.window, len(found) - len(events))


def _in_graph(pool: Pool, seed: int, rate: float) -> list[Found]:
    clusters = chance.in_graph(pool.neighbours, _odds(pool, pool.cell), pool.window)
    label, least = _significant(pool, seed, pool.cell, pool.time, clusters, rate)
    # A transient that coincides with two cores is on their cluster's border.
    cores = chance.coincident(pool.cell, pool.time, label >= 0, pool.neighbours, pool.window)
    border = np.flatnonzero((label < 0) & (cores >= 2))
    near = nearest_transients(pool.cell, pool.time, border, pool.neighbours, pool.window)
    label[border] = np.where(near >= 0, label.take(near), -1).max(1)

    def is_significant(part: Array) -> bool:
        # More transients only add to a mass, so the start of a large part mostly settles it.
        return any(
            chance.masses(*clusters(pool.cell[some], pool.time[some])).max() >= least
            for some in ((part[:LARGE], part) if len(part) > LARGE else (part,))
        )

    def follow(members: Array) -> list[Found]:
        parts = [
            (part, front) for part, front in split(pool, members, is_significant) if len(part) >= FEWEST_CELLS
        ]
        return [(part, measure(pool, part, "patch", front)) for part, front in parts]

    # On small clusters, threads would only wait for each other to leave the interpreter.
    groups = _grouped(label)
    small = map(follow, track([one for one in groups if len(one) <= LARGE], "Following events"))
    large = parallel_map(follow, [one for one in groups if len(one) > LARGE], "Following events")
    return list(chain(*small, *large))


def _with_bursts(pool: Pool, seed: int, found: list[Found], rate: float) -> list[Found]:
    """Adds the bursts. Neighbours that a burst happens to hold are part of it, and no patch."""
    owner = np.full(len(pool.cell), -1, np.int32)
    for number, (members, _) in enumerate(found):
        owner[members] = number
    in_wave = np.array([event.kind == "wave" for _, event in found] + [False]).take(owner)
    rest = np.flatnonzero(~in_wave)
    if not len(rest):
        return found
    odds = _odds(pool, pool.cell[rest])
    in_waves = np.cumsum(np.bincount(pool.row[in_wave] + 1, minlength=pool.frames + 1))
    clusters = chance.in_population(odds, pool.window)
    label = _significant(pool, seed, pool.cell[rest], pool.time[rest], clusters, rate)[0]
    kept: dict[int, Found] = dict(enumerate(found))
    for members in map(rest.take, _grouped(label)):
        first, stop = int(pool.row[members[0]]), int(pool.row[members[-1]]) + 1
        excess = len(members) - odds.sum() * (stop - first) / (2 * pool.window + 1)
        patches = owner[members][owner[members] >= 0]
        local = len(patches) if _huddle(pool, members) * len(members) > HUDDLED * excess else 0
        if local + in_waves[stop] - in_waves[first] >= EXPLAINED * excess:
            continue
        held = [number for number in set(patches.tolist()) if number in kept]
        members = np.unique(np.concatenate([members, *(kept[number][0] for number in held)]))
        members = members[one_a_cell(pool.cell[members], -pool.height[members])]
        if len(members) < FEWEST_CELLS:
            continue
        # Patches give way neither to a faint burst, nor to a wave that is only their order.
        event = measure(pool, members, "burst")
        if not held or (event.kind == "burst" and median(pool.height[members]) >= CLEAR):
            for number in held:
                del kept[number]
            kept[-1 - first] = members, event
    return list(kept.values())


def _huddle(pool: Pool, members: Array) -> float:
    """1 where all the neighbours of these transients' cells are among them, and 0 for cells anywhere."""
    among = pool.by_cell(pool.cell[members], 1, 0)
    around = pool.neighbours[among[:-1] > 0]
    share = len(around) / len(pool.neighbours)
    if share > 0.5:  # most of the tissue is no patch of it
        return 0.0
    return (among.take(around).sum() / max((around >= 0).sum(), 1) - share) / (1 - share)


def _odds(pool: Pool, cell: Array) -> Array:
    """Each cell's chance of one of these transients within a window."""
    counts = np.bincount(cell, minlength=len(pool.neighbours))
    return np.minimum(counts * (2 * pool.window + 1) / pool.frames, 1)


def _significant(
    pool: Pool, seed: int, cell: Array, time: Array, clusters: chance.Clustering, rate: float
) -> tuple[Array, float]:
    """Each of these transients' cluster, if it passes the test, and the mass that the test asks for."""
    label, surprise = clusters(cell, time)
    mass = chance.masses(label, surprise)
    least = chance.least_mass(pool, cell, time, clusters, mass, rate, seed)
    return np.where((mass >= least).take(label), label, -1), least


def _grouped(label: Array) -> list[Array]:
    """The indices that have each label, other than -1."""
    which = np.flatnonzero(label >= 0)
    which = which[np.argsort(label[which], kind="stable")]
    return np.split(which, np.flatnonzero(np.diff(label[which])) + 1) if len(which) else []
