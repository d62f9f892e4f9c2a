"""Which of the clusters that beat chance are high enough to be firing.

Noise and neuropil that neighbours share also make clusters, of transients that are barely there.
"""

import numpy as np

from ..transients import CLEAR, Transients
from .fronts import median
from .measuring import Event, Found
from .pool import Pool

Array = np.ndarray

# A cluster whose transients are this high is believed on its own.
STRONG = 5.0
# Fainter ones are believed only beside strong ones, or if there are so many.
MANY = 5
# The height that is asked for, over that of the usual faint cluster: if they are believed, and if not.
BELIEVED, DOUBTED = 0.8, 1.1


def without_faint(found: list[Found], pool: Pool, transients: Transients) -> list[Event]:
    events, heights = [event for _, event in found], _heights(pool, found)
    usual = np.quantile(heights, 0.75) if found else 0
    if usual >= STRONG:
        least = CLEAR
    elif len(found) < MANY:
        least = STRONG
    elif _are_firing(events, usual, transients):
        least = BELIEVED * usual
    else:  # the highest of many alike clusters must not pass for a few rare events
        least = max(STRONG, DOUBTED * usual)
    return [event for event, height in zip(events, heights, strict=True) if height >= least]


def _are_firing(events: list[Event], height: float, transients: Transients) -> bool:
    """Many faint clusters are if they travel, if the traces hold a loop, or if nothing is much higher."""
    if height < CLEAR or transients.lit:
        return False
    return bool(
        sum(event.kind == "wave" for event in events) > len(events) / 2
        or transients.recurs
        or np.quantile(transients.height[transients.height >= CLEAR], 0.95) <= 2 * height
    )


def _heights(pool: Pool, found: list[Found]) -> Array:
    """The median height of each event's transients.

    A burst also holds all the cells that happen to fire alone meanwhile. Its median is of the transients
    beyond those, so that they cannot vouch for a flurry of noise.
    """
    alone, quiet = np.ones(len(pool.cell), bool), np.ones(pool.frames, bool)
    for members, event in found:
        alone[members] = False
        quiet[event.rows[0] : event.rows[-1] + 1] &= event.kind != "burst"
    alone &= quiet.take(pool.row)
    usual, rates = np.sort(pool.height[alone]), np.bincount(pool.cell[alone]) / max(quiet.sum(), 1)

    def height(members: Array, event: Event) -> float:
        if event.kind != "burst" or not len(usual):
            return float(median(pool.height[members]))
        own = np.sort(pool.height[members])[::-1]
        expected = -np.expm1(-rates * (event.rows[-1] - event.rows[0] + 1)).sum()
        beyond = np.arange(len(own)) + 1 - expected * (1 - np.searchsorted(usual, own) / len(usual))
        return float(own[np.argmax(beyond >= beyond.max() / 2)])

    return np.array([height(*one) for one in found])
