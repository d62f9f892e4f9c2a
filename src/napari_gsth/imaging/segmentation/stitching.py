"""Joining the sections of cells in neighbouring planes of a volume."""

import numpy as np

# Two sections are of one cell if what they share is this much of the geometric mean of their areas.
MIN_OVERLAP = 0.45
# Where fewer sections than this share go on in the next plane, the planes are too far apart to cut
# one cell twice, and overlaps are chance.
MIN_CONTINUED = 0.35
# A cell is cut in two where it narrows to this share of its area on both sides.
WAIST = 0.7
# Where the typical cell spans this many planes, a lone section is a sliver of a neighbour.
DEEP_CELL_PLANES = 3


def stitch_planes(sections: np.ndarray) -> np.ndarray:
    """Labels 1, 2, ... of cells, from ZYX labels in which each section has a number of its own."""
    areas = np.bincount(sections.ravel())
    above = _sections_above(sections, areas)
    if np.count_nonzero(above) < MIN_CONTINUED * np.count_nonzero(np.unique(sections[1:])):
        above[:] = 0
    cell, widest = np.arange(len(areas)), areas.copy()
    for plane in sections[1:]:
        here = np.unique(plane)
        here = here[above[here] > 0]
        over = above[here]
        joined = areas[over] > WAIST * np.minimum(widest[over], areas[here])
        here, over = here[joined], over[joined]
        cell[here], widest[here] = cell[over], np.maximum(widest[over], areas[here])
    cell[areas == 0] = 0
    depth = np.bincount(cell)[cell]
    if cell.any() and np.median(depth[cell > 0]) >= DEEP_CELL_PLANES:
        cell[(depth == 1) & ~np.isin(cell, cell[sections[[0, -1]]])] = 0
    return np.unique(cell, return_inverse=True)[1].astype(np.int32)[sections]


def _sections_above(sections: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """For each section, the one in the plane before that it continues, or 0. Pairs are one to one."""
    both = (sections[:-1] > 0) & (sections[1:] > 0)
    codes = sections[:-1][both].astype(np.int64) * len(areas) + sections[1:][both]
    pairs, overlaps = np.unique(codes, return_counts=True)
    upper, lower = np.divmod(pairs, len(areas))
    shares = overlaps / np.sqrt(areas[upper] * areas[lower])
    above, continued = np.zeros(len(areas), int), np.zeros(len(areas), bool)
    for pair in np.argsort(-shares)[: np.count_nonzero(shares >= MIN_OVERLAP)]:
        if not (above[lower[pair]] or continued[upper[pair]]):
            above[lower[pair]], continued[upper[pair]] = upper[pair], True
    return above
