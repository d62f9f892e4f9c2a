"""Components as a forest, in which each point has a parent and a root is its own."""

import numpy as np

from ..compiled import inner


@inner
def root(parents: np.ndarray, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point
