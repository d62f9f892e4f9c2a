"""Cells as star-convex outlines: a centre, and the distance to the edge along each of a few rays."""

import numpy as np

from .network import RAYS

OUTLINE = np.dtype([("plane", "i4"), ("centre", "f8", 2), ("rays", "f8", RAYS), ("confidence", "f8")])
"""In pixels of the movie. Ray 0 points along x, and the others follow towards y."""

_ANGLES = np.linspace(0, 2 * np.pi, RAYS + 1)


def paint(shape: tuple[int, ...], cells: np.ndarray) -> np.ndarray:
    """ZYX labels 1, 2, ... A pixel inside two outlines goes to the one it is deeper in."""
    labels, depths = np.zeros(shape, np.int32), np.ones(shape, np.float32)
    for number, (plane, centre, rays, _) in enumerate(cells.tolist(), 1):
        reach = rays.max() + 1
        box = plane, *(slice(max(int(at - reach), 0), int(at + reach) + 1) for at in centre)
        y, x = (
            np.arange(*part.indices(side)) - at
            for part, side, at in zip(box[1:], shape[1:], centre, strict=True)
        )
        edge = np.interp(np.arctan2(y[:, None], x) % _ANGLES[-1], _ANGLES, np.append(rays, rays[0]))
        depth = np.hypot(y[:, None], x) / edge
        labels[box][depth < depths[box]] = number
        np.minimum(depths[box], depth, out=depths[box])
    return labels
