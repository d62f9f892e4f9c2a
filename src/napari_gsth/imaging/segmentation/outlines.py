"""Cells as star-convex outlines: a centre, and the distance to the edge along each of a few rays."""

import numpy as np
from numba import njit

from .network import RAYS

OUTLINE = np.dtype([("plane", "i4"), ("centre", "f8", 2), ("rays", "f8", RAYS), ("confidence", "f8")])
"""In pixels of the movie. Ray 0 points along x, and the others follow towards y."""


def paint(shape: tuple[int, ...], cells: np.ndarray) -> np.ndarray:
    """ZYX labels 1, 2, ... A pixel inside two outlines goes to the one it is deeper in."""
    labels = np.zeros(shape, np.int32)
    _paint(labels, np.column_stack([cells["plane"], cells["centre"]]), cells["rays"].copy())
    return labels


@njit(cache=True, nogil=True)
def _paint(labels: np.ndarray, centres: np.ndarray, rays: np.ndarray) -> None:
    depth = np.ones(labels.shape, np.float32)
    for cell, (plane, cy, cx) in enumerate(centres):
        z, reach = int(plane), rays[cell].max() + 1
        for y in range(max(int(cy - reach), 0), min(int(cy + reach) + 1, labels.shape[1])):
            for x in range(max(int(cx - reach), 0), min(int(cx + reach) + 1, labels.shape[2])):
                ray, part = divmod(np.arctan2(y - cy, x - cx) / (2 * np.pi) * RAYS + RAYS, 1.0)
                edge = (1 - part) * rays[cell, int(ray) % RAYS] + part * rays[cell, int(ray + 1) % RAYS]
                share = np.hypot(y - cy, x - cx) / edge
                if share < depth[z, y, x]:
                    labels[z, y, x], depth[z, y, x] = cell + 1, share
