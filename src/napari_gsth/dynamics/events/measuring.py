"""An event's kind, origin, speed and direction."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..transients import evenly
from .fronts import Front, fit_front, local_slowness, median, spread, thinned, travels
from .neighbourhood import MOST_NEIGHBOURS
from .pool import Pool

Array = np.ndarray
Kind = Literal["wave", "patch", "burst"]

# A front has one direction where the mean of its unit vectors is this long. Half a circle gives 0.64.
DIRECTED = 0.6
# A front is narrow where the onsets that it explains vary this much more than those that it does not.
NARROW = 2.0
# A bent wave is measured about so many of its cells.
GRADIENTS = 40
# An event is small below so many cells, and brief within so many windows.
SMALL, BRIEF = 2 * MOST_NEIGHBOURS, 5


@dataclass(frozen=True, eq=False)
class Event:
    kind: Kind
    """A wave travels. The cells of a patch are neighbours that start together, and a burst's lie anywhere."""
    transients: Array
    """Indices of its transients, in the order of their onsets."""
    cells: Array
    rows: Array
    """Each cell's onset."""
    origin: Array | None = None
    """Where a wave starts, or the middle of the cells."""
    speed: float = np.nan
    heading: Array | None = None
    """The unit vector along which a wave moves. None where it spreads all round."""

    @property
    def middle(self) -> int:
        """The median row of its onsets."""
        return int(self.rows[len(self.rows) // 2])


Found = tuple[Array, Event]
"""The indices of an event's transients in the pool, and the event."""


def measure(pool: Pool, members: Array, still: Kind, front: Front | None = None) -> Event:
    """The event of these sorted transients, of the kind `still` unless it travels. `front` saves a fit."""
    who = pool.kept[members], pool.cell[members], pool.row[members]
    if pool.places is None:
        return Event("burst", *who)
    where, onsets = pool.places_of(members), pool.instants(members)
    front = front or fit_front(where, onsets)
    if (gradients := _gradients_if_bent(pool, members, where, onsets, front)) is not None:
        slowness = np.linalg.norm(gradients, axis=1).clip(1e-12)
        origin, heading = median(where[: max(len(where) // 50, 3)]), (gradients / slowness[:, None]).mean(0)
        return Event("wave", *who, origin, 1 / float(median(slowness)), _one_way(heading))
    if travels(front, where, onsets) and _holds_nearby(pool, members, where, front):
        return Event("wave", *who, front.origin(where), front.speed, _one_way(front.heading(where)))
    return Event(still, *who, where.mean(0))


def without_chains(events: list[Event], pool: Pool) -> list[Event]:
    """Where waves are rare, a small, brief one is likelier to be a few patches side by side."""
    if pool.places is None or sum(event.kind == "wave" for event in events) >= len(events) / 4:
        return events
    return [
        Event("patch", one.transients, one.cells, one.rows, pool.places[one.cells].mean(0))
        if one.kind == "wave" and len(one.cells) < SMALL and np.ptp(one.rows) <= BRIEF * pool.window
        else one
        for one in events
    ]


def _holds_nearby(pool: Pool, members: Array, where: Array, front: Front) -> bool:
    """Whether a broad front also holds for all transients in and beside its cells while it passes.

    In dense firing, a connected piece drifts through space by chance, but what it left out does not.
    """
    if front.onsets(thinned(where)).std() > NARROW * front.scatter:
        return True
    is_near = pool.by_cell(pool.cell[members], 1, 0)
    is_near[pool.neighbours.take(pool.cell[members], axis=0).astype(int)] = 1
    first, stop = np.searchsorted(pool.time, pool.time[members[[0, -1]]] + np.array([0, 1], np.int32))
    near = first + np.flatnonzero(is_near.take(pool.cell[first:stop]))
    some = thinned(near)
    return travels(front, pool.places_of(some), pool.instants(some), len(members) / len(near))


def _gradients_if_bent(pool: Pool, members: Array, where: Array, onsets: Array, front: Front) -> Array | None:
    """The local gradients of the onsets of a wave that no plane or circle fits, such as a spiral's turn."""
    if len(members) < SMALL or front.scatter < NARROW:
        return None
    cells = pool.cell[members]
    around = pool.neighbours[cells[evenly(len(cells), GRADIENTS)]]
    index = pool.by_cell(cells, np.arange(len(cells)), -1).take(around)
    # Most of a wave's neighbourhoods are full. Those of a chance piece of dense firing are not.
    full = (index >= 0).sum(1) >= np.maximum(0.6 * (around >= 0).sum(1), 2 * (where.shape[1] + 1))
    if 2 * full.sum() < len(full):
        return None
    gradients, scatter = local_slowness(where, onsets, index[full])
    if front.scatter < NARROW * scatter or spread(onsets - median(onsets)) < 2 * NARROW * scatter:
        return None
    return gradients


def _one_way(mean: Array) -> Array | None:
    """The direction of a mean of unit vectors, if they have one."""
    return mean / length if (length := np.linalg.norm(mean)) >= DIRECTED else None
