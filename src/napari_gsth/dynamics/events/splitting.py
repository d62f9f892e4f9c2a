"""Tells apart the waves of one cluster: those that collide, cross or follow each other closely.

Fronts are peeled off in the order of their birth. Each grows from its earliest transients, as far as one
plane or circle explains the onsets. A real wave bends, and so comes off in pieces. These are put together
again by the elder rule: a piece with no birth of its own carries on the one that reached it.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from ...compiled import entry
from ...progress import checkpoint
from .collisions import collision
from .fronts import Front, earliest, fit_front, median, spread, thinned
from .neighbourhood import nearest_transients
from .pool import Pool, one_a_cell

Array = np.ndarray

# A front is first fitted to so many transients, and again whenever it has grown by this factor.
SEED, REFIT = 12, 2
# A front of so many is known well enough to be followed to its end.
SETTLED = 150
# A front holds the onsets within so many of their standard deviations.
TOLERANCE = 3.5
# Pieces that share more than this of the smaller's cells are two passes over them.
SHARED = 0.3
# One front has missed something where neighbours' errors are this alike.
MISFIT = 0.15
# By chance, at most this share of the cells would fire within a front's width.
SHARP = 0.35
# Patches that touch are told apart if they are few, and nearest cells are in the same one (Cohen's kappa).
MOST_STEPS, TOGETHER = 8, 0.4
# Transients are looked through for births so many at a time.
SCANNED = 1000


def split(
    pool: Pool, members: Array, is_significant: Callable[[Array], bool]
) -> list[tuple[Array, Front | None]]:
    """The events among these sorted transients, each with its front if known. None has a cell twice."""
    cell, time, where = pool.cell[members], pool.instants(members), pool.places_of(members)
    front = fit_front(where, time)
    errors = time - front.onsets(where)
    if pool.places is not None and (steps := _steps(where, time, errors)):
        return [(members[step[one_a_cell(cell[step], time[step])]], None) for step in steps]
    whole = one_a_cell(cell, abs(errors))
    rate = len(cell) / len(whole) / (time.max() - time.min() + 1)
    if len(whole) < len(cell) and not _is_sharp(front, rate):
        whole = one_a_cell(cell, time)
    # A few second transients do not move a robust fit.
    as_one = [(members[whole], front if len(whole) >= 0.9 * len(cell) else None)]
    if len(cell) < 2 * SEED or (
        len(cell) <= (1 + SHARED) * len(whole)
        and _alike(pool, cell[whole], errors[whole] / front.scatter) < MISFIT
    ):
        return as_one
    links = nearest_transients(cell, pool.time[members], np.arange(len(cell)), pool.neighbours, pool.window)
    cluster = _Cluster(cell, time, where, links)
    events = [event for event in cluster.peel(rate) if is_significant(members[np.sort(event)])]
    followed = sum(map(len, events)) >= len(members) / 2
    events = cluster.with_strays(cluster.rejoined(events)) if followed else []
    if len(events) < 2 and (second := collision(where[whole], time[whole], front.scatter)) is not None:
        events = [whole[~second], whole[second]]
    return [(members[np.sort(event)], None) for event in events] or as_one


def _steps(places: Array, time: Array, errors: Array) -> list[Array]:
    """Patches that touch and start one after another, if the onsets are a few such steps and no slope."""
    # Whole frames alone leave a mean error of a quarter.
    if len(time) > SETTLED or np.minimum(abs(errors), 2).sum() < len(time) / 3:
        return []
    order, time = np.argsort(time), np.rint(time)
    for gap in (0.5, 1.5):
        step = np.empty(len(time), int)
        step[order] = np.cumsum(np.diff(time[order], prepend=time[order[0]]) > gap)
        sizes = np.bincount(step)
        steps = [
            np.flatnonzero(step == number) for number in np.flatnonzero(sizes >= SEED // 3)[: MOST_STEPS + 1]
        ]
        if 2 <= len(steps) <= MOST_STEPS and all(time[one].std() < gap / 2 for one in steps):
            nearest = KDTree(places).query(places, 5)[1][:, 1:]
            chance = np.square(sizes / len(time)).sum()
            if (np.mean(step[nearest] == step[:, None]) - chance) / (1 - chance) > TOGETHER:
                return steps
    return []


def _is_sharp(front: Front, rate: float) -> bool:
    """Whether the front is a ridge among transients that come at this rate in each cell.

    Where cells fire all the time, some onsets lie on any front, and picking those would make up a wave.
    """
    return bool(np.sqrt(12) * front.scatter * rate < SHARP)


def _alike(pool: Pool, cell: Array, errors: Array) -> float:
    """How alike the standard errors of neighbours are (Moran's I): 0 where a front leaves only noise."""
    errors = np.minimum(np.maximum(errors, -3), 3)
    index = pool.by_cell(cell, np.arange(len(cell)), -1).take(pool.neighbours.take(thinned(cell), axis=0))
    products = (thinned(errors) @ np.append(errors, 0).take(index)).sum()
    return float(products / max(np.count_nonzero(index >= 0), 1) / max(errors @ errors / len(errors), 1))


class _Cluster:
    """`links` has each transient's coincident neighbours as a row, padded with -1.

    Arrays that are indexed by `links` have one entry more than there are transients, for that padding.
    """

    def __init__(self, cell: Array, time: Array, places: Array, links: Array) -> None:
        self.cell, self.time, self.places, self.links = cell, time, places, links
        self.free = np.append(np.ones(len(cell), bool), False)
        self.cells = cell.max() + 1
        self.fewest = max((thinned(links) >= 0).sum(1).mean() / 2, SEED // 3)

    def peel(self, rate: float) -> list[Array]:
        pieces, order = [], np.argsort(self.time)
        for start in range(0, len(order), SCANNED):
            some = order[start : start + SCANNED]
            while len(some := self._births(some)):
                checkpoint()
                (piece, front), some = self._grow(some[0]), some[1:]
                if len(piece) >= SEED // 2 and _is_sharp(front, rate):
                    pieces.append(piece)
        return self._put_together(pieces)

    def _births(self, which: Array) -> Array:
        """Those that may start a front: they are free, and so are most of their coincident neighbours."""
        which = which[self.free[which]]
        links = self.links[which]
        return which[self.free.take(links).sum(1) >= np.maximum((links >= 0).sum(1) / 2, self.fewest)]

    def _fit(self, which: Array) -> Front:
        which = thinned(which)
        return fit_front(self.places.take(which, axis=0), self.time[which])

    def _errors(self, front: Front, which: Array) -> Array:
        return self.time[which] - front.onsets(self.places.take(which, axis=0))

    def _are_twice(self, which: Array, others: Array) -> Array:
        """Which of these transients are of cells that the others have."""
        taken = np.zeros(self.cells, bool)
        taken[self.cell[others]] = True
        return taken.take(self.cell[which])

    def _tolerance(self, front: Front, which: Array) -> float:
        """From how neighbours' errors differ, which a front that misses the whole shape hardly changes."""
        which = which[:: len(which) // 50 + 1]
        links = self.links[which]
        steps = self._errors(front, which).repeat((links >= 0).sum(1)) - self._errors(
            front, links[links >= 0]
        )
        local = spread(steps / 2**0.5) if len(steps) else front.scatter
        return TOLERANCE * min(local, front.scatter)

    def _grow(self, first: int) -> tuple[Array, Front]:
        near = self.links[first][self.free[self.links[first]]]
        piece = np.append(first, near[np.argsort(self.time[near], kind="stable")[: SEED - 1]])
        self.free[piece] = False
        queue = np.empty(len(self.cell), np.int64)
        while True:
            front, size = self._fit(piece), len(piece)
            tolerance, most = self._tolerance(front, piece), len(queue) if size >= SETTLED else REFIT * size
            queue[:size] = piece
            shape = front.start, front.slowness, front.radial, front.centre
            reached = queue[
                : _flood(self.links, self.time, self.places, *shape, tolerance, self.free, queue, size, most)
            ]
            errors = abs(self._errors(front, reached))
            best = one_a_cell(self.cell[reached], errors)
            piece = reached[best[errors[best] <= tolerance]]
            self.free[reached] = True
            self.free[piece] = self.free[first] = False
            if len(piece) <= (1.2 if size >= SETTLED else 1) * size:
                return piece, front

    def _owners(self, pieces: list[Array]) -> Array:
        owner = np.full(len(self.cell) + 1, -1, np.int32)
        for number, piece in enumerate(pieces):
            owner[piece] = number
        return owner

    def _put_together(self, pieces: list[Array]) -> list[Array]:
        if len(pieces) < 2:
            return pieces
        owner, on_border = self._owners(pieces), np.zeros(len(self.cell), bool)
        for number, piece in enumerate(pieces):
            near = owner.take(self.links.take(piece, axis=0))
            on_border[piece[np.flatnonzero((near >= 0) & (near != number)) // near.shape[1]]] = True

        def is_born_apart(piece: Array, other: int) -> bool:
            touching = on_border[piece]
            touching[touching] = (owner.take(self.links[piece[touching]]) == other).sum(1) >= 2
            return self._persists(piece, touching)

        owner[:] = -1
        events: dict[int, Array] = {}
        for number, piece in sorted(enumerate(pieces), key=lambda entry: -len(entry[1])):
            events[number], owner[piece] = piece, number
            near = owner.take(self.links[piece[on_border[piece]]])
            others, counts = np.unique(near[(near >= 0) & (near != number)], return_counts=True)
            for other in others[np.argsort(-counts, kind="stable")].tolist():
                small, large = sorted((number, other), key=lambda key: len(events[key]))
                twice = self._are_twice(events[small], events[large])
                if twice.mean() <= SHARED and not (
                    is_born_apart(events[small], large) and is_born_apart(events[large], small)
                ):
                    joining = events.pop(small)
                    owner[joining] = np.where(twice, -1, large)
                    events[large], number = np.append(events[large], joining[~twice]), large
        return list(events.values())

    def _persists(self, piece: Array, touching: Array) -> bool:
        """Whether the piece's H0 bar is long: it is well under way where it is `touching` another."""
        if not touching.any():
            return True
        time = self.time[piece]
        birth = earliest(time, max(len(piece) // 10, 3))
        if touching[birth].mean() >= 0.5:
            return False
        return bool(median(time[touching]) - median(time[birth]) > TOLERANCE * self._fit(piece).scatter)

    def rejoined(self, events: list[Array]) -> list[Array]:
        """The events, with those on one front made one: a wave that crosses another cuts it in two."""
        events = sorted(events, key=len, reverse=True)
        first, last = np.array([(time.min(), time.max()) for time in map(self.time.take, events)]).T
        for number, event in enumerate(events):
            during = np.flatnonzero((first <= last[number]) & (last >= first[number]))
            if len(event) and during[-1] > number:
                front = self._fit(event)
                for other in during[during > number]:
                    rest = events[other]
                    if len(rest) and spread(self._errors(front, thinned(rest))) <= 2 * front.scatter:
                        twice = self._are_twice(rest, events[number])
                        events[number], events[other] = np.append(events[number], rest[~twice]), rest[:0]
        return [event for event in events if len(event)]

    def with_strays(self, events: list[Array]) -> list[Array]:
        """Each event, with the transients of no event that coincide with two of its own, in other cells."""
        owner = self._owners(events)
        strays = np.flatnonzero(owner[:-1] < 0)
        near = owner.take(self.links[strays])
        row, column = np.nonzero(near >= 0)
        meetings, counts = np.unique(
            near[row, column] * np.int64(len(owner)) + strays[row], return_counts=True
        )
        met, stray = np.divmod(meetings[counts >= 2], len(owner))
        counts, bounds = counts[counts >= 2], np.searchsorted(met, np.arange(len(events) + 1))
        for number in np.argsort([-len(event) for event in events], kind="stable"):
            own = np.arange(bounds[number], bounds[number + 1])
            own = own[(owner[stray[own]] < 0) & ~self._are_twice(stray[own], events[number])]
            joining = stray[own[one_a_cell(self.cell[stray[own]], -counts[own])]]
            events[number], owner[joining] = np.append(events[number], joining), number
        return events


@entry
def _flood(
    links: Array,
    time: Array,
    places: Array,
    start: float,
    slowness: Array,
    radial: float,
    centre: Array,
    tolerance: float,
    free: Array,
    queue: Array,
    size: int,
    most: int,
) -> int:
    """A breadth-first search from the first `size` of `queue`, through free transients on a `Front`.

    It ends with the layer in which the queue reaches `most`, and returns the queue's length.
    """
    done = 0
    while done < size < most:
        layer, done = range(done, size), size
        for position in layer:
            for column in range(links.shape[1]):
                other = links[queue[position], column]
                if free[other]:
                    onset, distance = start, 0.0
                    for axis in range(len(centre)):
                        offset = places[other, axis] - centre[axis]
                        onset += slowness[axis] * places[other, axis]
                        distance += offset * offset
                    if abs(time[other] - onset - radial * np.sqrt(distance)) <= tolerance:
                        free[other], queue[size] = False, other
                        size += 1
    return size
