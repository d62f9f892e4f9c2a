"""Tells apart the waves of one cluster: those that collide, cross or follow each other closely.

Fronts are peeled off in the order of their birth. Each grows from its earliest transients, as far as one
plane or circle explains the onsets. A real wave bends, and so comes off in pieces. These are put together
again by the elder rule: a piece with no birth of its own carries on the one that reached it.
"""

from collections.abc import Callable

import numpy as np

from ...progress import checkpoint
from .fronts import Front, fit_front, spread
from .neighbourhood import Onsets

Array = np.ndarray

# A front is first fitted to so many transients, and again whenever it has grown by this factor.
SEED, REFIT = 12, 2.0
# A front holds the onsets within so many of their standard deviations.
TOLERANCE = 3.5
# Pieces that share more than this of the smaller's cells are two passes over them.
SHARED = 0.3
# One front has missed something where neighbours' errors are this alike.
MISFIT = 0.15


def split(
    onsets: Onsets,
    members: Array,
    time: Array,
    places: Array | None,
    window: int,
    is_significant: Callable[[Array], bool],
) -> list[Array]:
    """The events among the sorted transients `members`, which start at `time`. None has a cell twice."""
    cell, found = onsets.cell[members], onsets.nearest(members, window)
    links = np.searchsorted(members, found).clip(max=len(members) - 1)
    links[members[links] != found] = -1
    where = np.zeros((len(cell), 1)) if places is None else places[cell]
    cluster = _Cluster(cell, time, where, links, lambda part: is_significant(members[part]))
    return [members[event] for event in cluster.events()]


class _Cluster:
    """`links` has each transient's coincident neighbours as a row, padded with -1."""

    def __init__(
        self, cell: Array, time: Array, places: Array, links: Array, is_significant: Callable[[Array], bool]
    ) -> None:
        self.cell = np.unique(cell, return_inverse=True)[1]
        self.time, self.places, self.links, self.is_significant = time, places, links, is_significant
        # The last entry stands for the padding of `links`.
        self.free = np.append(np.ones(len(cell), bool), False)

    def events(self) -> list[Array]:
        everyone = np.arange(len(self.cell))
        front = fit_front(self.places, self.time)
        errors = self._errors(front, everyone)
        chosen = self._one_a_cell(everyone, errors)
        again = np.setdiff1d(everyone, chosen, assume_unique=True)
        if len(everyone) < 2 * SEED or (
            self._alike(errors / front.scatter) < MISFIT
            and not (len(again) > SHARED * len(chosen) and self.is_significant(again))
        ):
            return [chosen]
        pieces = []
        for first in np.argsort(self.time, kind="stable"):
            # A transient that few of its neighbours follow starts no front.
            if self.free[first] and self.free[self.links[first]].sum() >= SEED // 3:
                checkpoint()
                pieces.append(self._grow(first))
        events = self._put_together([piece for piece in pieces if len(piece) >= SEED // 2])
        events = [event for event in events if self.is_significant(event)]
        return self._with_strays(events) if events else [chosen]

    def _errors(self, front: Front, which: Array) -> Array:
        return self.time[which] - front.onsets(self.places[which])

    def _alike(self, errors: Array) -> float:
        """How alike neighbours' errors are (Moran's I): 0 where the front leaves only noise."""
        errors = np.clip(errors, -3, 3)
        products = (errors[:, None] * errors[self.links])[self.links >= 0]
        return float(products.sum() / max(len(products), 1) / max(np.mean(errors**2), 1))

    def _tolerance(self, front: Front, which: Array) -> float:
        """From how neighbours' errors differ, which a front that misses the whole shape hardly changes."""
        which = which[:: len(which) // 50 + 1]
        row, column = np.nonzero(self.links[which] >= 0)
        steps = self._errors(front, which)[row] - self._errors(front, self.links[which[row], column])
        local = spread(steps / np.sqrt(2)) if len(steps) else front.scatter
        return TOLERANCE * min(local, front.scatter)

    def _one_a_cell(self, which: Array, errors: Array) -> Array:
        ranked = which[np.argsort(abs(errors), kind="stable")]
        return ranked[np.unique(self.cell[ranked], return_index=True)[1]]

    def _around(self, which: Array) -> Array:
        near = self.links[which].ravel()
        return np.unique(near[self.free[near]])

    def _grow(self, first: int) -> Array:
        near = self._around(np.array([first]))
        piece = np.append(first, near[np.argsort(self.time[near], kind="stable")[: SEED - 1]])
        self.free[piece] = False
        while True:
            front, size = fit_front(self.places[piece], self.time[piece]), len(piece)
            tolerance, layers = self._tolerance(front, piece), [piece]
            while len(layers[-1]) and sum(map(len, layers)) < REFIT * size:
                near = self._around(layers[-1])
                layers.append(near[abs(self._errors(front, near)) <= tolerance])
                self.free[layers[-1]] = False
            reached = np.concatenate(layers)
            errors = self._errors(front, reached)
            piece = self._one_a_cell(reached[abs(errors) <= tolerance], errors[abs(errors) <= tolerance])
            self.free[reached] = True
            self.free[piece] = self.free[first] = False
            if len(piece) <= 1.02 * size:
                return piece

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

    def _with_strays(self, events: list[Array]) -> list[Array]:
        """Each event, with the transients of no event that coincide with two of its own, in other cells."""
        self.free[:-1] = True
        self.free[np.concatenate(events)] = False
        for number in np.argsort([-len(event) for event in events], kind="stable"):
            near = self.links[events[number]].ravel()
            near, counts = np.unique(near[self.free[near]], return_counts=True)
            new = (counts >= 2) & ~np.isin(self.cell[near], self.cell[events[number]])
            strays = self._one_a_cell(near[new], 1 / counts[new])
            events[number], self.free[strays] = np.append(events[number], strays), False
        return events
