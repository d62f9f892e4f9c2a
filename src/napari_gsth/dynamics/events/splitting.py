"""Tells apart the waves of one cluster: those that collide, cross or follow each other closely.

Fronts are peeled off in the order of their birth. Each grows from its earliest transients, as far as one
plane or circle explains the onsets. A real wave bends, and so comes off in pieces. These are put together
again by the elder rule: a piece with no birth of its own carries on the one that reached it.
"""

import numpy as np

from ...progress import checkpoint
from .fronts import Front, fit_front, spread
from .neighbourhood import Onsets

Array = np.ndarray

SEED = 12
# A front holds the onsets within so many of their standard deviations.
TOLERANCE = 3.5
# Pieces that share more than this of the smaller's cells are two passes over them.
SHARED = 0.3
MISFIT = 0.15


def split(onsets: Onsets, members: Array, time: Array, places: Array | None, window: int) -> list[Array]:
    """The events among the transients `members`, which are sorted. None has a cell twice."""
    cell = onsets.cell[members]
    found = onsets.nearest(members, window)
    links = np.searchsorted(members, found).clip(max=len(members) - 1)
    links[members[links] != found] = -1
    cluster = _Cluster(
        cell, time, np.zeros((len(cell), 1)) if places is None else places[cell], links, window
    )
    return [members[event] for event in cluster.events()]


class _Cluster:
    def __init__(self, cell: Array, time: Array, places: Array, links: Array, window: int) -> None:
        self.cell, self.time, self.places, self.links, self.window = cell, time, places, links, window
        # The last entry stands for the padding of `links`.
        self.free = np.append(np.ones(len(cell), bool), False)

    def events(self) -> list[Array]:
        everyone = np.arange(len(self.cell))
        if len(np.unique(self.cell)) >= (1 - SHARED / 2) * len(everyone):
            front = fit_front(self.places, self.time)
            errors = self._errors(front, everyone)
            if len(everyone) < 2 * SEED or self._alike(errors, front.scatter) < MISFIT:
                return [self._one_a_cell(everyone, errors)]
        pieces = []
        for first in np.argsort(self.time, kind="stable"):
            if self.free[first]:
                checkpoint()
                pieces.append(self._grow(first))
        return self._put_together(pieces)

    def _errors(self, front: Front, which: Array) -> Array:
        return self.time[which] - front.onsets(self.places[which])

    def _alike(self, errors: Array, scatter: float) -> float:
        """How alike neighbours' errors are (Moran's I): 0 where the front leaves only noise."""
        errors = np.clip(errors / scatter, -3, 3)
        return float(
            (errors[:, None] * errors[self.links])[self.links >= 0].mean()
            / max(errors @ errors / len(errors), 1)
        )

    def _tolerance(self, front: Front, which: Array) -> float:
        """From how neighbours' errors differ, which a front that misses the whole shape hardly changes."""
        which = which[:: len(which) // 200 + 1]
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
        self.free[first] = False
        near = self._around(np.array([first]))
        piece = np.append(first, near[np.argsort(self.time[near], kind="stable")[: SEED - 1]])
        self.free[piece] = False
        if len(piece) < SEED // 2:
            return piece
        for _ in range(len(self.cell)):
            front, size = fit_front(self.places[piece], self.time[piece]), len(piece)
            tolerance = self._tolerance(front, piece)
            near = np.append(piece, self._around(piece))
            errors = self._errors(front, near)
            held = abs(errors) <= tolerance
            grown = self._one_a_cell(near[held], errors[held])
            if len(grown) <= size:
                break
            self.free[piece], piece = True, grown
            self.free[piece] = False
        self.free[first] = False
        return piece

    def _put_together(self, pieces: list[Array]) -> list[Array]:
        owner = np.full(len(self.cell) + 1, -1)
        events: dict[int, Array] = {}
        for number, piece in sorted(enumerate(pieces), key=lambda entry: -len(entry[1])):
            events[number], owner[piece] = piece, number
            while True:
                near = owner[self.links[events[number]]]
                others, counts = np.unique(near[(near >= 0) & (near != number)], return_counts=True)
                for other in others[np.argsort(-counts, kind="stable")]:
                    if self._are_one(events[number], events[other], owner):
                        break
                else:
                    break
                small, large = sorted((number, other), key=lambda key: len(events[key]))
                joining = events.pop(small)
                owner[joining] = -1
                joining = joining[~np.isin(self.cell[joining], self.cell[events[large]])]
                events[large], owner[joining], number = np.append(events[large], joining), large, large
                if len(joining) < SEED:
                    break
        return list(events.values())

    def _are_one(self, one: Array, other: Array, owner: Array) -> bool:
        small, large = sorted((one, other), key=len)
        if len(small) < SEED // 2:
            return True
        if np.isin(self.cell[small], self.cell[large]).mean() > SHARED:
            return False
        return not (self._is_born_apart(one, other, owner) and self._is_born_apart(other, one, owner))

    def _is_born_apart(self, piece: Array, other: Array, owner: Array) -> bool:
        """Whether the piece's H0 bar is long: it is well under way before it meets the other."""
        touching = (owner[self.links[piece]] == owner[other[0]]).sum(1) >= 2
        if not touching.any():
            return True
        birth = np.argsort(self.time[piece], kind="stable")[: max(len(piece) // 10, 3)]
        persistence = np.median(self.time[piece[touching]]) - np.median(self.time[piece[birth]])
        return bool(
            touching[birth].mean() < 0.5
            and persistence > TOLERANCE * fit_front(self.places[piece], self.time[piece]).scatter
        )
