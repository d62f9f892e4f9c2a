"""The longest bar among a view's windows, and the phase that its cocycle gives to each of them."""

from typing import NamedTuple

import numpy as np

from .circular import blend_phase, longest_bar_phase
from .landmarks import distances_between, greedy_landmarks
from .windows import Windows, compiled, quantile

# A window under this share of the size of the loud ones is rest: on the sphere it would be pure noise.
QUIET, LOUD = 0.35, 0.85

# Of so many windows, the fifth that recur least are set aside, since one stray point can fill a ring.
SAMPLED, RECURRING = 128, 0.8
LANDMARKS = 40
FEWEST_WINDOWS = 12

GOLDEN = (np.sqrt(5) - 1) / 2


class Ring(NamedTuple):
    birth: float
    death: float
    landmarks: np.ndarray
    """The windows whose Rips complex has the bar."""
    phase: np.ndarray
    """Of every window, in either direction."""
    active: np.ndarray
    """The windows that are not rest."""


def find_ring(windows: Windows) -> Ring | None:
    active = windows.sizes > QUIET * quantile(windows.sizes, LOUD)
    landmarks = choose_landmarks(windows, active)
    if len(landmarks) < 4:
        return None
    distances = distances_between(windows.points, windows.points[landmarks])
    birth, death, phase, found = longest_bar_phase(distances[landmarks])
    return Ring(birth, death, landmarks, blend_phase(distances, phase), active) if found else None


def choose_landmarks(windows: Windows, active: np.ndarray) -> np.ndarray:
    sample = np.flatnonzero(active)
    if len(sample) < FEWEST_WINDOWS:
        return sample[:0]
    sample = sample[evenly_spread(len(sample), SAMPLED)]
    points = windows.points[sample]
    isolation = _isolation(distances_between(points, points), sample, windows.overlap // 4)
    recurring = isolation <= quantile(isolation, RECURRING)
    return sample[recurring][greedy_landmarks(points[recurring], LANDMARKS)[0]]


def evenly_spread(total: int, count: int) -> np.ndarray:
    """At most `count` distinct indices below `total`, spread evenly but not in step with any rhythm."""
    if total <= count:
        return np.arange(total)
    edges = np.arange(count + 1) * total // count
    return edges[:-1] + (np.arange(count) * GOLDEN % 1 * (edges[1:] - edges[:-1])).astype(np.int64)


@compiled
def _isolation(distances: np.ndarray, times: np.ndarray, near: int) -> np.ndarray:
    """Each window's distance to the third nearest of those that are not `near` it in time."""
    third = np.empty(len(times))
    for i in range(len(times)):
        a = b = c = 2.0
        for j in range(len(times)):
            distance = distances[i, j] if abs(times[i] - times[j]) > near else 2.0
            c = min(c, max(b, distance))
            b = min(b, max(a, distance))
            a = min(a, distance)
        third[i] = c
    return third
