"""The longest bar among an embedding's windows, and the phase that its cocycle gives to each of them."""

from typing import NamedTuple

import numpy as np

from ..compiled import as_int, fastmath_entry, fastmath_step
from ..topology.rips.circular import blend_phase, longest_bar_phase
from ..topology.rips.landmarks import distances_between, greedy_landmarks
from .delay_embedding import Windows, quantile

# A window under this share of the size of the loud ones is rest: on the sphere it would be pure noise.
QUIET, LOUD = 0.35, 0.85

# Of so many windows, the fifth that recur least are set aside, since one stray point can fill a hole.
SAMPLED, RECURRING = 128, 0.8
LANDMARKS = 40
FEWEST_WINDOWS = 12

# The distances from so many windows to the landmarks stay in the processor's cache.
CACHED_WINDOWS = 256

GOLDEN = (np.sqrt(5) - 1) / 2


class CircularCoordinate(NamedTuple):
    landmarks: np.ndarray
    """The windows whose Rips complex has the bar. None of them, if there is no bar."""
    phase: np.ndarray
    """Of every window, in either direction."""
    active: np.ndarray
    """The windows that are not rest."""


def circular_coordinate(windows: Windows) -> CircularCoordinate | None:
    circle = CircularCoordinate(*_circular_coordinate(windows.points, windows.sizes, windows.overlap))
    return circle if len(circle.landmarks) else None


@fastmath_entry
def _circular_coordinate(
    points: np.ndarray, sizes: np.ndarray, overlap: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    active = sizes > QUIET * quantile(sizes, LOUD)
    sample = np.nonzero(active)[0]
    if len(sample) < FEWEST_WINDOWS:
        return sample[:0], sizes, active
    sample = sample[evenly_spread(len(sample), SAMPLED)]
    sampled = points[sample]
    isolation = _isolation(distances_between(sampled, sampled), sample, overlap // 4)
    sample = sample[np.nonzero(isolation <= quantile(isolation, RECURRING))[0]]
    landmarks = sample[greedy_landmarks(points[sample], as_int(LANDMARKS))[0]]
    marked, phase = points[landmarks], np.empty(len(points))
    _, _, known, found = longest_bar_phase(distances_between(marked, marked))
    for start in range(0, len(points), CACHED_WINDOWS):
        blended = blend_phase(distances_between(marked, points[start : start + CACHED_WINDOWS]), known)
        for i in range(len(blended)):
            phase[start + i] = blended[i]
    return landmarks if found else landmarks[:0], phase, active


@fastmath_step
def evenly_spread(total: int, count: int) -> np.ndarray:
    """At most `count` distinct indices below `total`, spread evenly but not in step with any rhythm."""
    indices = np.empty(min(total, count), np.int64)
    for i in range(len(indices)):
        start, stop = i * total // len(indices), (i + 1) * total // len(indices)
        indices[i] = start + int(i * GOLDEN % 1 * (stop - start))
    return indices


@fastmath_step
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
