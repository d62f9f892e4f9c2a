"""Distances between points, and greedy landmarks that stand for a cloud too large to take whole.

Compiled functions take C-ordered float64 arrays with one row a point.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import as_int, entry, inner, step
from ...progress import track

# Coordinates read between two checkpoints: a few hundredths of a second.
COORDINATES_PER_SLICE = 50_000_000


class _Cover(NamedTuple):
    """Landmarks being chosen. Each is the point that was farthest from those before it."""

    chosen: np.ndarray
    nearest: np.ndarray  # for each point, a place in `chosen`
    to_nearest: np.ndarray  # for each point, how far that landmark is (squared, for coordinates)


@entry
def distances_between(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Euclidean distances, with a row for each of `points` and a column for each of `others`."""
    columns, distances = _transposed(others), np.empty((len(points), len(others)))
    for i in range(len(points)):
        _squared_distances(points, i, columns, distances[i])
        for j in range(len(others)):
            distances[i, j] = np.sqrt(distances[i, j])
    return distances


@entry
def greedy_landmarks(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Choose `count` landmarks, starting at point 0; fewer if there are fewer distinct points.

    Gives their indices, each point's nearest landmark (as a place among them) and the covering radius.
    """
    cover = _new_cover(len(points), count)
    taken = _extend(cover, points, _transposed(points), as_int(0), count)
    radius = np.sqrt(cover.to_nearest[_farthest(cover.to_nearest)]) if taken else 0.0
    return cover.chosen[:taken], cover.nearest, radius


def choose_landmarks(cloud: np.ndarray, count: int, *, distances: bool) -> tuple[np.ndarray, float]:
    """The greedy landmarks and covering radius of many points or a distance matrix. Can be cancelled."""
    cover, taken = _new_cover(len(cloud), count), 0
    columns = np.empty((0, 0)) if distances else np.ascontiguousarray(cloud.T)
    stride = max(1, COORDINATES_PER_SLICE // (len(cloud) + columns.size))
    for start in track(range(0, count, stride), "Choosing landmarks"):
        taken = _extend(cover, cloud, columns, taken, min(start + stride, count))
    farthest = cover.to_nearest.max()
    return cover.chosen[:taken], float(farthest if distances else np.sqrt(farthest))


@step
def _new_cover(n_points: int, count: int) -> _Cover:
    return _Cover(np.empty(count, np.int64), np.empty(n_points, np.int64), np.full(n_points, np.inf))


@entry
def _extend(cover: _Cover, cloud: np.ndarray, columns: np.ndarray, start: int, stop: int) -> int:
    """Choose landmarks `start` to `stop`, and give their number. No `columns`: `cloud` holds distances."""
    chosen, nearest, to_nearest = cover
    squares = np.empty(len(cloud))
    for place in range(start, min(stop, len(cloud))):
        point = _farthest(to_nearest)
        if to_nearest[point] == 0:
            return place
        chosen[place] = point
        if len(columns):
            _squared_distances(cloud, point, columns, squares)
        reach = squares if len(columns) else cloud[point]
        for i in range(len(to_nearest)):
            nearest[i] = place if reach[i] < to_nearest[i] else nearest[i]
            to_nearest[i] = min(to_nearest[i], reach[i])
    return min(stop, len(cloud))


@inner
def _farthest(to_nearest: np.ndarray) -> int:
    # Non-negative floats are ordered as their bits are, and only a maximum of integers is vectorised.
    largest = as_int(0)
    for i in range(len(to_nearest)):
        largest = max(largest, as_int(np.float64(to_nearest[i]).view(np.int64)))
    for i in range(len(to_nearest)):
        if np.float64(to_nearest[i]).view(np.int64) == largest:
            return i
    return 0


@step
def _transposed(points: np.ndarray) -> np.ndarray:
    columns = np.empty((points.shape[1], len(points)))
    for i in range(len(points)):
        for axis in range(points.shape[1]):
            columns[axis, i] = points[i, axis]
    return columns


@inner
def _squared_distances(points: np.ndarray, point: int, columns: np.ndarray, squares: np.ndarray) -> None:
    for i in range(len(squares)):
        squares[i] = 0.0
    for axis in range(len(columns)):
        centre = points[point, axis]
        for i in range(len(squares)):
            offset = columns[axis, i] - centre
            squares[i] += offset * offset
