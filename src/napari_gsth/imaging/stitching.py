"""Joining the sections of cells in neighbouring planes of a volume."""

import numpy as np

# Two sections are of one cell if this share of the larger one lies over the other.
MIN_OVERLAP = 0.35
# Where fewer sections than this share go on in the next plane, the planes are too far apart to cut one cell twice.
MIN_CONTINUED = 0.35
# A cell is cut in two where it narrows to this share of its area on both sides.
WAIST = 0.7


def stitch_planes(sections: np.ndarray) -> np.ndarray:
    """A label volume of cells, from one in which each section of a cell has a number of its own."""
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
    present = (areas > 0) | (np.arange(len(areas)) == 0)
    numbers = np.searchsorted(np.unique(cell[present]), cell)
    return numbers.astype(np.int32)[sections]


def _sections_above(sections: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """For each section, the one in the plane before that it continues, or 0. Pairs are one to one."""
    both = (sections[:-1] > 0) & (sections[1:] > 0)
    pairs, overlaps = np.unique(
        sections[:-1][both].astype(np.int64) * len(areas) + sections[1:][both], return_counts=True
    )
    upper, lower = np.divmod(pairs, len(areas))
    shares = overlaps / np.maximum(areas[upper], areas[lower])
    above, continued = np.zeros(len(areas), int), np.zeros(len(areas), bool)
    for pair in np.argsort(-shares)[: np.count_nonzero(shares >= MIN_OVERLAP)]:
        if not (above[lower[pair]] or continued[upper[pair]]):
            above[lower[pair]], continued[upper[pair]] = upper[pair], True
    return above
