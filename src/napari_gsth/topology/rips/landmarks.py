"""Distances between points, and greedy landmarks that stand for a cloud too large to take whole.

Kernels read points as `columns`: C-ordered float64, with a row for each axis, so that loops are vectorised.
"""

import numpy as np

from ...compiled import as_int, entry, inner, inner_entry
from ...progress import track

# Coordinates read between two checkpoints: a few hundredths of a second.
COORDINATES_PER_SLICE = 50_000_000


def distances_between(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Euclidean distances, with a row for each of `points` and a column for each of `others`."""
    distances = np.empty((len(points), len(others)))
    fill_distances(points, np.ascontiguousarray(others.T), distances)
    return distances


def choose_landmarks(cloud: np.ndarray, count: int, *, distances: bool = False) -> tuple[np.ndarray, float]:
    """Greedy landmarks among points or in a distance matrix, and the radius within which they cover the rest.

    The first is point 0, and each is the farthest from those before it. There are fewer than `count` if there
    are fewer distinct points.
    """
    chosen, to_nearest, taken = np.empty(min(count, len(cloud)), np.int64), np.full(len(cloud), np.inf), 0
    columns = np.empty((0, 0)) if distances else np.ascontiguousarray(cloud.T)
    stride = max(1, COORDINATES_PER_SLICE // (1 + len(cloud) + columns.size))
    for _ in track(range(0, len(chosen), stride), "Choosing landmarks"):
        taken += add_landmarks(cloud, columns, to_nearest, chosen[taken : taken + stride])
    farthest = to_nearest.max(initial=0)
    return chosen[:taken], float(farthest if distances else np.sqrt(farthest))


@inner_entry
def fill_distances(points: np.ndarray, columns: np.ndarray, distances: np.ndarray) -> None:
    for i in range(len(points)):
        row = distances[i]
        squared_distances(points[i], columns, row)
        for j in range(len(row)):
            row[j] = np.sqrt(row[j])


@entry
def add_landmarks(cloud: np.ndarray, columns: np.ndarray, to_nearest: np.ndarray, chosen: np.ndarray) -> int:
    """Fill `chosen` with further landmarks, and give their number. No `columns`: `cloud` holds distances.

    `to_nearest` is kept as each point's distance to the nearest landmark, squared unless `cloud` holds them.
    """
    squares = np.empty(len(cloud))
    for place in range(len(chosen)):
        point = _farthest(to_nearest)
        if to_nearest[point] == 0:
            return place
        chosen[place], reach = point, cloud[point]
        if len(columns):
            squared_distances(reach, columns, squares)
            reach = squares
        for i in range(len(to_nearest)):
            to_nearest[i] = min(to_nearest[i], reach[i])
    return len(chosen)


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


@inner
def squared_distances(point: np.ndarray, columns: np.ndarray, squares: np.ndarray) -> None:
    for i in range(len(squares)):
        squares[i] = 0.0
    for axis in range(len(columns)):
        centre = point[axis]
        for i in range(len(squares)):
            offset = columns[axis, i] - centre
            squares[i] += offset * offset
