"""Spots, the places that may be cells, and how the likely ones are told from chance.

The negative of an image has the same noise and texture but no cells. The spots found there are decoys:
as in a target-decoy search, they show how many real spots of each score are chance.
"""

import numpy as np
from numba import njit

SPOT = np.dtype(
    [
        ("plane", "i4"),
        ("y", "f4"),
        ("x", "f4"),
        ("radius", "f4"),
        ("score", "f4"),
        ("contrast", "f4"),
        ("noise", "f4"),
        ("view", "u1"),
        ("ring", "?"),
        ("decoy", "?"),
    ],
    align=True,
)
"""`score` runs up to 1. `contrast` and `noise`, the contrast that noise alone reaches, are in the units
 of the image that showed the spot, number `view`."""

ANATOMY = 0

# Two spots are one cell if their centres are nearer than this share of the sum of their radii.
SAME_CELL = 0.72
# Gaps in neuropil and between cells look a little like nuclei, so a ring needs this score.
MIN_RING_SCORE = 0.5
# A spot this good is a cell even where there are too few for the decoys to tell. By view: steady
# texture is round by chance more often than activity is.
SURE_SCORES = np.array([0.7, 0.5])
# The threshold goes where a further spot is as likely chance as a cell: two spots for each decoy.
SPOTS_PER_DECOY = 2


def distinct(spots: np.ndarray) -> np.ndarray:
    """Non-maximum suppression: the spots from best to worst, without those that a better one covers."""
    spots = spots[np.argsort(-spots["score"], kind="stable")]
    return spots[uncovered(spots)]


def uncovered(spots: np.ndarray) -> np.ndarray:
    """A mask of the spots that are not the same cell as an earlier one that is kept."""
    if not len(spots):
        return np.zeros(0, bool)
    return _uncovered(*(spots[name].astype(float) for name in ("plane", "y", "x", "radius")))


@njit(cache=True, nogil=True)
def _uncovered(plane: np.ndarray, y: np.ndarray, x: np.ndarray, radius: np.ndarray) -> np.ndarray:
    # Kept spots are chained in the squares of a grid, so each spot meets only its neighbours.
    side = 2 * radius.max()
    latest = np.full((int(plane.max()) + 1, int(y.max() / side) + 3, int(x.max() / side) + 3), -1)
    earlier, kept = np.full(len(y), -1), np.ones(len(y), np.bool_)
    for spot in range(len(y)):
        z, row, column = int(plane[spot]), int(y[spot] / side), int(x[spot] / side)
        for square in range(9):
            other = latest[z, row + square // 3, column + square % 3]
            while other >= 0 and kept[spot]:
                apart = np.hypot(y[spot] - y[other], x[spot] - x[other])
                kept[spot] = apart >= SAME_CELL * (radius[spot] + radius[other])
                other = earlier[other]
        if kept[spot]:
            earlier[spot], latest[z, row + 1, column + 1] = latest[z, row + 1, column + 1], spot
    return kept


def credible(spots: np.ndarray) -> np.ndarray:
    """The spots that outnumber their decoys. Discs and rings, and each view, are judged apart."""
    spots = spots[~spots["ring"] | (spots["score"] >= MIN_RING_SCORE)]
    kinds = 2 * spots["view"] + spots["ring"]
    return np.concatenate([spots[:0], *(_above_decoys(spots[kinds == kind]) for kind in np.unique(kinds))])


def _above_decoys(spots: np.ndarray) -> np.ndarray:
    real, decoys = distinct(spots[~spots["decoy"]]), distinct(spots[spots["decoy"]])
    if not len(real):
        return real
    chance = np.searchsorted(-decoys["score"], -real["score"])
    count = int((np.arange(len(real)) - SPOTS_PER_DECOY * chance).argmax()) + 1
    # Without cells, the two counts would differ by about the root of their sum.
    if count - chance[count - 1] <= 2 * np.sqrt(count + chance[count - 1]):
        count = 0
    return real[: max(count, np.sum(real["score"] > SURE_SCORES[real["view"]]))]
