"""Two fast waves that meet soon after their births.

Their onsets differ too little for either front to be followed alone, so both are fitted at once.
"""

import numpy as np

from .fronts import SHORTEST_TRAVEL, earliest, fit_front, median, spread, thinned, travels

Array = np.ndarray

# The onset at a place is the median of so many cells around it.
AROUND = 7
# Two fronts must leave at most this share of the scatter that one does.
LEFT = 0.8
# The onsets must show this share of the time that the fronts take to meet.
BARRIER = 2 / 3


def collision(places: Array, onsets: Array, scatter: float) -> Array | None:
    """Which onsets belong to the second of two circular fronts, if there are two. One leaves `scatter`."""
    where, time = thinned(places), thinned(onsets)
    births = where[earliest(time, max(len(time) // 5, 2))]
    middle = births.mean(0)
    second = (where - middle) @ np.linalg.svd(births - middle, full_matrices=False)[2][0] > 0
    for _ in range(2):
        if not 2 * AROUND <= second.sum() <= len(second) - 2 * AROUND:
            return None
        one, other = (fit_front(where[side], time[side]) for side in (~second, second))
        if not (one.radial and other.radial):
            return None
        second = other.onsets(where) < one.onsets(where)
    fitted = np.minimum(one.onsets(where), other.onsets(where))
    if spread(time - fitted) > LEFT * scatter:
        return None
    # Two circles side by side also fit one oval wave, but that is no later between their centres.
    landmarks = one.centre, other.centre, (one.centre + other.centre) / 2
    near = np.column_stack([earliest(np.square(where - place).sum(1), AROUND) for place in landmarks])
    seen, foreseen = (at[2] - at[:2].max() for at in (median(time[near]), median(fitted[near])))
    if seen < max(SHORTEST_TRAVEL / 2, foreseen * BARRIER):
        return None
    if not (travels(one, where[~second], time[~second]) and travels(other, where[second], time[second])):
        return None
    return other.onsets(places) < one.onsets(places)
