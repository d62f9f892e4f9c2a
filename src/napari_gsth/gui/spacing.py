"""How large to draw a cell, from how far apart the cells lie."""

import numpy as np

# A disc is this share of the distance between neighbours wide.
DISC_SHARE = 0.8


def neighbour_distance(positions: np.ndarray) -> float:
    """The usual distance from a cell to the nearest other, as seen from above."""
    from scipy.spatial import KDTree

    places = np.unique(positions[:, -2:], axis=0)
    return float(np.median(KDTree(places).query(places, 2)[0][:, 1])) if len(places) > 1 else 10.0


def disc_width(positions: np.ndarray) -> float:
    """Wide enough to see even where cells lie in tight clumps."""
    return max(
        DISC_SHARE * neighbour_distance(positions), float(np.ptp(positions[:, -2:], axis=0).max()) / 70
    )
