"""The longest bar among an embedding's windows, and the phase that its cocycle gives to each of them."""

from typing import NamedTuple

import numpy as np

from ..compiled import as_int, fastmath_step
from ..topology.rips.circular import blend_phase, longest_bar_phase
from ..topology.rips.landmarks import add_landmarks, fill_distances, squared_distances
from .delay_embedding import DIMENSIONS, quantile

# A window under this share of the size of the loud ones is rest: on the sphere it would be pure noise.
QUIET, LOUD = 0.35, 0.85

# Of so many windows, the fifth that recur least are set aside, since one stray point can fill a hole.
SAMPLED, RECURRING = 128, 0.8
LANDMARKS = 40
FEWEST_WINDOWS = 12

# The distances from so many windows to the landmarks stay in the processor's cache.
CACHED_WINDOWS = 256

# The squared distance between opposite points of the sphere.
ANTIPODAL = 4.0

GOLDEN = (np.sqrt(5) - 1) / 2


class CircularCoordinate(NamedTuple):
    landmarks: np.ndarray
    """The windows whose Rips complex has the bar. None of them, if there is no bar."""
    phase: np.ndarray
    """Of every window, in either direction."""
    active: np.ndarray
    """The windows that are not rest."""


@fastmath_step
def circular_coordinate(points: np.ndarray, sizes: np.ndarray, overlap: int) -> CircularCoordinate:
    """Of the windows with these points, sizes and overlap."""
    active, phase = np.empty(len(sizes), np.bool_), np.empty(len(sizes))
    landmarks, distances = _greedy(points, _recurring(points, _sample(sizes, active), overlap >> 2))
    known = longest_bar_phase(distances)
    if len(known):
        _blend(points, landmarks, known, phase)
    return CircularCoordinate(landmarks[: len(known)], phase, active)


@fastmath_step
def _sample(sizes: np.ndarray, active: np.ndarray) -> np.ndarray:
    """Mark the `active` windows, and give some of them."""
    quiet, listed, count = QUIET * quantile(sizes, LOUD), np.empty(len(sizes), np.int64), 0
    for i in range(len(sizes)):
        active[i], listed[count] = sizes[i] > quiet, i
        count += active[i]
    sample = evenly_spread(as_int(count), as_int(SAMPLED if count >= FEWEST_WINDOWS else 0))
    for i in range(len(sample)):
        sample[i] = listed[sample[i]]
    return sample


@fastmath_step
def _recurring(points: np.ndarray, sample: np.ndarray, near: int) -> np.ndarray:
    """The windows that are closest to their third nearest, of those that are not `near` them in time."""
    count, columns = len(sample), _gathered(points, sample)[1]
    squares, first, second, third = np.empty(count), np.empty(count), np.empty(count), np.empty(count)
    for i in range(count):
        first[i] = second[i] = third[i] = ANTIPODAL
    for other in sample:
        squared_distances(points[other], columns, squares)
        for i in range(count):
            square, a, b = squares[i] if abs(sample[i] - other) > near else ANTIPODAL, first[i], second[i]
            first[i], second[i], third[i] = (
                min(a, square),
                min(b, max(a, square)),
                min(third[i], max(b, square)),
            )
    limit, kept = quantile(third, RECURRING), 0
    for i in range(count):
        sample[kept] = sample[i]
        kept += third[i] <= limit
    return sample[:kept]


@fastmath_step
def _greedy(points: np.ndarray, sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = _gathered(points, sample)
    landmarks, to_nearest = np.empty(min(LANDMARKS, len(sample)), np.int64), np.empty(len(sample))
    for i in range(len(sample)):
        to_nearest[i] = 2 * ANTIPODAL
    landmarks = landmarks[: add_landmarks(rows, columns, to_nearest, landmarks)]
    for i in range(len(landmarks)):
        landmarks[i] = sample[landmarks[i]]
    rows, columns = _gathered(points, landmarks)
    distances = np.empty((len(landmarks), len(landmarks)))
    fill_distances(rows, columns, distances)
    return landmarks, distances


@fastmath_step
def _blend(points: np.ndarray, landmarks: np.ndarray, known: np.ndarray, phase: np.ndarray) -> None:
    for start in range(0, len(points), CACHED_WINDOWS):
        part = phase[start : start + CACHED_WINDOWS]
        columns = np.empty((DIMENSIONS, len(part)), np.float32)
        for i in range(len(part)):
            for axis in range(DIMENSIONS):
                columns[axis, i] = points[start + i, axis]
        distances = np.empty((len(landmarks), len(part)), np.float32)
        for place in range(len(landmarks)):
            landmark = points[landmarks[place]]
            for i in range(len(part)):
                square = np.float32(0)
                for axis in range(DIMENSIONS):
                    offset = columns[axis, i] - np.float32(landmark[axis])
                    square += offset * offset
                distances[place, i] = np.sqrt(square)
        blend_phase(distances, known, part)


@fastmath_step
def _gathered(points: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`points[indices]` and its transpose, both C-ordered."""
    rows, columns = np.empty((len(indices), points.shape[1])), np.empty((points.shape[1], len(indices)))
    for i in range(len(indices)):
        for axis in range(points.shape[1]):
            rows[i, axis] = columns[axis, i] = points[indices[i], axis]
    return rows, columns


@fastmath_step
def evenly_spread(total: int, count: int) -> np.ndarray:
    """At most `count` distinct indices below `total`, spread evenly but not in step with any rhythm."""
    indices = np.empty(min(total, count), np.int64)
    for i in range(len(indices)):
        start, stop = i * total // len(indices), (i + 1) * total // len(indices)
        indices[i] = start + int(i * GOLDEN % 1 * (stop - start))
    return indices
