"""Tells apart the waves of one cluster: those that collide, cross or follow each other closely.

Fronts are peeled off in the order of their birth. Each grows from its earliest transients, as far as one
plane or circle explains the onsets. A real wave bends, and so comes off in pieces. These are put together
again by the elder rule: a piece with no birth of its own carries on the one that reached it.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from ...progress import checkpoint
from .fronts import Front, fit_front, spread
from .neighbourhood import Onsets

Array = np.ndarray

# A front is first fitted to so many transients, and again whenever it has grown by this factor.
SEED, REFIT = 12, 2.0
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


def split(
    onsets: Onsets,
    members: Array,
    time: Array,
    places: Array | None,
    window: int,
    is_significant: Callable[[Array], bool],
) -> list[Array]:
    """The events among the sorted transients `members`, which start at `time`. None has a cell twice."""
    cell = onsets.cell[members]
    where = np.zeros((len(cell), 1)) if places is None else places[cell]
    front = fit_front(where, time)
    errors = (time - front.onsets(where)) / front.scatter
    if places is not None and (steps := _steps(where, time, errors * front.scatter)):
        return [members[step[np.unique(cell[step], return_index=True)[1]]] for step in steps]
    cells, earliest = np.unique(cell, return_index=True)
    rate = len(cell) / len(cells) / (np.ptp(time) + 1)
    whole = _one_a_cell(cell, errors) if _is_sharp(front, rate) else earliest
    if len(members) < 2 * SEED or (
        len(members) <= (1 + SHARED) * len(cells) and _alike(cells, errors[whole], onsets.neighbours) < MISFIT
    ):
        return [members[whole]]
    links = Onsets(cell, onsets.time[members], onsets.neighbours).nearest(np.arange(len(cell)), window)
    cluster = _Cluster(cell, time, where, links)
    events = [event for event in cluster.peel(rate) if is_significant(members[event])]
    if sum(map(len, events)) < len(members) / 2:
        return [members[whole]]
    return [members[event] for event in cluster.with_strays(cluster.rejoined(events))]


def _steps(places: Array, time: Array, errors: Array) -> list[Array]:
    """Patches that touch and start one after another, if the onsets are a few such steps and no slope."""
    # Whole frames alone leave a mean error of a quarter.
    if len(time) > SETTLED or np.mean(abs(errors).clip(max=2)) < 1 / 3:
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


def _one_a_cell(cell: Array, errors: Array) -> Array:
    """The index of each cell's smallest error, in the order of the cells."""
    ranked = np.argsort(abs(errors), kind="stable")
    return ranked[np.unique(cell[ranked], return_index=True)[1]]


def _alike(cell: Array, errors: Array, neighbours: Array) -> float:
    """How alike the standard errors of neighbours are (Moran's I): 0 where a front leaves only noise."""
    errors, some = np.clip(errors, -3, 3), slice(None, None, len(cell) // 500 + 1)
    others = np.searchsorted(cell, neighbours[cell[some]]).clip(max=len(cell) - 1)
    products = (errors[some, None] * errors[others])[cell[others] == neighbours[cell[some]]]
    return float(products.sum() / max(len(products), 1) / max(np.mean(errors**2), 1))


class _Cluster:
    """`links` has each transient's coincident neighbours as a row, padded with -1."""

    def __init__(self, cell: Array, time: Array, places: Array, links: Array) -> None:
        self.cell, self.time, self.places, self.links = cell, time, places, links
        # The last entry stands for the padding of `links`.
        self.free = np.append(np.ones(len(cell), bool), False)

    def peel(self, rate: float) -> list[Array]:
        pieces, enough = [], np.maximum((self.links >= 0).sum(1) / 2, SEED // 3)
        for first in np.argsort(self.time, kind="stable"):
            # A transient that few of its neighbours follow starts no front.
            if self.free[first] and self.free[self.links[first]].sum() >= enough[first]:
                checkpoint()
                piece, front = self._grow(first)
                if len(piece) >= SEED // 2 and _is_sharp(front, rate):
                    pieces.append(piece)
        return self._put_together(pieces)

    def _errors(self, front: Front, which: Array) -> Array:
        return self.time[which] - front.onsets(self.places[which])

    def _tolerance(self, front: Front, which: Array) -> float:
        """From how neighbours' errors differ, which a front that misses the whole shape hardly changes."""
        which = which[:: len(which) // 50 + 1]
        row, column = np.nonzero(self.links[which] >= 0)
        steps = self._errors(front, which)[row] - self._errors(front, self.links[which[row], column])
        local = spread(steps / np.sqrt(2)) if len(steps) else front.scatter
        return TOLERANCE * min(local, front.scatter)

    def _around(self, which: Array) -> Array:
        near = self.links[which].ravel()
        return np.unique(near[self.free[near]])

    def _grow(self, first: int) -> tuple[Array, Front]:
        near = self._around(np.array([first]))
        piece = np.append(first, near[np.argsort(self.time[near], kind="stable")[: SEED - 1]])
        self.free[piece] = False
        while True:
            front, size = fit_front(self.places[piece], self.time[piece]), len(piece)
            tolerance, layers = self._tolerance(front, piece), [piece]
            while len(layers[-1]) and (size >= SETTLED or sum(map(len, layers)) < REFIT * size):
                near = self._around(layers[-1])
                layers.append(near[abs(self._errors(front, near)) <= tolerance])
                self.free[layers[-1]] = False
            reached = np.concatenate(layers)
            errors = self._errors(front, reached)
            best = _one_a_cell(self.cell[reached], errors)
            piece = reached[best[abs(errors[best]) <= tolerance]]
            self.free[reached] = True
            self.free[piece] = self.free[first] = False
            if len(piece) <= (1.2 if size >= SETTLED else 1) * size:
                return piece, front

    def _put_together(self, pieces: list[Array]) -> list[Array]:
        owner = np.full(len(self.cell) + 1, -1)
        events: dict[int, Array] = {}
        for number, piece in sorted(enumerate(pieces), key=lambda entry: -len(entry[1])):
            events[number], owner[piece] = piece, number
            near = owner[self.links[piece]]
            others, counts = np.unique(near[(near >= 0) & (near != number)], return_counts=True)
            for other in others[np.argsort(-counts, kind="stable")].tolist():
                small, large = sorted((number, other), key=lambda key: len(events[key]))
                twice = np.isin(self.cell[events[small]], self.cell[events[large]])
                if twice.mean() <= SHARED and not (
                    self._is_born_apart(events[small], owner, large)
                    and self._is_born_apart(events[large], owner, small)
                ):
                    joining = events.pop(small)
                    owner[joining] = np.where(twice, -1, large)
                    events[large], number = np.append(events[large], joining[~twice]), large
        return list(events.values())

    def _is_born_apart(self, piece: Array, owner: Array, other: int) -> bool:
        """Whether the piece's H0 bar is long: it is well under way before it meets the other."""
        touching = (owner[self.links[piece]] == other).sum(1) >= 2
        if not touching.any():
            return True
        time = self.time[piece]
        birth = np.argsort(time, kind="stable")[: max(len(piece) // 10, 3)]
        if touching[birth].mean() >= 0.5:
            return False
        persistence = np.median(time[touching]) - np.median(time[birth])
        return bool(persistence > TOLERANCE * fit_front(self.places[piece], time).scatter)

    def rejoined(self, events: list[Array]) -> list[Array]:
        """The events, with those on one front made one: a wave that crosses another cuts it in two."""
        events = sorted(events, key=len, reverse=True)
        first, last = np.array([np.quantile(self.time[event], [0, 1]) for event in events]).T
        for number, event in enumerate(events):
            during = np.flatnonzero((first <= last[number]) & (last >= first[number]))
            if len(event) and during[-1] > number:
                front = fit_front(self.places[event], self.time[event])
                for other in during[during > number]:
                    rest = events[other]
                    if len(rest) and spread(self._errors(front, rest)) <= 2 * front.scatter:
                        twice = np.isin(self.cell[rest], self.cell[events[number]])
                        events[number], events[other] = np.append(events[number], rest[~twice]), rest[:0]
        return [event for event in events if len(event)]

    def with_strays(self, events: list[Array]) -> list[Array]:
        """Each event, with the transients of no event that coincide with two of its own, in other cells."""
        self.free[:-1] = True
        self.free[np.concatenate(events)] = False
        for number in np.argsort([-len(event) for event in events], kind="stable"):
            near = self.links[events[number]].ravel()
            near, counts = np.unique(near[self.free[near]], return_counts=True)
            new = (counts >= 2) & ~np.isin(self.cell[near], self.cell[events[number]])
            strays = near[new][_one_a_cell(self.cell[near[new]], 1 / counts[new])]
            events[number], self.free[strays] = np.append(events[number], strays), False
        return events
