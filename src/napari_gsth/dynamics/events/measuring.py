"""An event's kind, origin, speed and direction."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..transients import evenly
from .fronts import Front, fit_front, local_slowness, spread, travels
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
# In cells, and in windows.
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


def measure(pool: Pool, members: Array, still: Kind) -> Event:
    """The event of these transients, in order of time. It is of the kind `still` unless it travels."""
    cells, rows, onsets = pool.cell[members], pool.row[members], pool.instant[members]
    if pool.places is None:
        return Event("burst", pool.kept[members], cells, rows)
    where = pool.places[cells]
    front = fit_front(where, onsets)
    if bent := _bent(pool, members, where, front):
        return bent
    if not (travels(front, where, onsets) and _holds_nearby(pool, front, members, pool.places)):
        return Event(still, pool.kept[members], cells, rows, where.mean(0))
    return Event(
        "wave",
        pool.kept[members],
        cells,
        rows,
        front.origin(where),
        front.speed,
        _one_way(front.heading(where)),
    )


def without_chains(events: list[Event], pool: Pool) -> list[Event]:
    """Where waves are rare, a small, brief wave is likelier to be a few of them side by side."""
    if pool.places is None or sum(event.kind == "wave" for event in events) >= len(events) / 4:
        return events
    return [
        Event("patch", one.transients, one.cells, one.rows, pool.places[one.cells].mean(0))
        if one.kind == "wave" and len(one.cells) < SMALL and np.ptp(one.rows) <= BRIEF * pool.window
        else one
        for one in events
    ]


def _holds_nearby(pool: Pool, front: Front, members: Array, places: Array) -> bool:
    """Whether a broad front also holds for all transients in and beside its cells while it passes.

    In dense firing, a connected piece drifts through space by chance, but what it left out does not.
    """
    cells, time = pool.cell[members], pool.time[members]
    if front.onsets(places[cells]).std() > NARROW * front.scatter:
        return True
    first, stop = np.searchsorted(pool.time, [time.min(), time.max() + 1], sorter=pool.by_time)
    during = pool.by_time[first:stop]
    near = during[np.isin(pool.cell[during], np.append(cells, pool.onsets.neighbours[cells]))]
    return travels(front, places[pool.cell[near]], pool.instant[near])


def _bent(pool: Pool, members: Array, where: Array, front: Front) -> Event | None:
    """A wave that no plane or circle fits, as a spiral's turn, measured by its onsets' gradients."""
    cells, onsets = pool.cell[members], pool.instant[members]
    if len(members) < SMALL or front.scatter < NARROW:
        return None
    around = pool.onsets.neighbours[cells[evenly(len(cells), GRADIENTS)]]
    order = np.argsort(cells)
    index = order[np.searchsorted(cells, around, sorter=order).clip(max=len(cells) - 1)]
    index[cells[index] != around] = -1
    # Most of a wave's neighbourhoods are full. Those of a chance piece of dense firing are not.
    full = (index >= 0).sum(1) >= np.maximum(0.6 * (around >= 0).sum(1), 2 * (where.shape[1] + 1))
    if full.mean() < 0.5:
        return None
    gradients, scatter = local_slowness(where, onsets, index[full])
    if front.scatter < NARROW * scatter or spread(onsets - np.median(onsets)) < 2 * NARROW * scatter:
        return None
    slowness = np.linalg.norm(gradients, axis=1).clip(1e-12)
    origin = np.median(where[: max(len(cells) // 50, 3)], axis=0)
    heading = _one_way((gradients / slowness[:, None]).mean(0))
    return Event(
        "wave", pool.kept[members], cells, pool.row[members], origin, 1 / np.median(slowness), heading
    )


def _one_way(mean: Array) -> Array | None:
    """The direction of a mean of unit vectors, if they have one."""
    return mean / length if (length := np.linalg.norm(mean)) >= DIRECTED else None
