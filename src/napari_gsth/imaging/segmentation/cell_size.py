"""The size of the cells in a movie: the radius at which spots account for most of the picture."""

from collections.abc import Sequence

import numpy as np

from ...progress import parallel_map
from ..pixels import box_mean
from .roundness import MIN_SCORE
from .spots import credible, distinct
from .views import View, search

RADIUS_STEP = 1.19
# Cells from 4 to 120 pixels across.
RADII = 2.2 * RADIUS_STEP ** np.arange(20)
# Each radius is tried on a window this many radii wide, and on this many planes.
WINDOW_RADII = 64
MAX_PLANES = 3
# A few large spots turn up by chance in any image; this many are worth half as much as they seem.
FEW_SPOTS = 4
# Between sizes that explain the image equally well (somata and boutons, or cells and clusters),
# the one nearer to what people record at wins. The spread is a factor of e to the given power.
USUAL_RADIUS = 6.0
USUAL_SPREAD = 1.2


def estimate_radius(views: Sequence[View]) -> float | None:
    """The cells' typical radius in pixels, or None where nothing looks like a cell."""
    radii = RADII[min(views[0].image.shape[1:]) / 3 > RADII]
    structure = sum(_structure(view) for view in views)
    planes = np.argsort(-np.sum(structure, axis=(1, 2)))[:MAX_PLANES]
    views = [View(view.image[planes], view.noise[planes]) for view in views]
    structure = np.asarray(structure)[planes].sum(axis=0)
    spreads = np.array([view.image.std() or 1 for view in views])

    def evidence(radius: float) -> float:
        window = _busiest_window(structure, round(WINDOW_RADII * radius))
        parts = [View(view.image[:, *window], view.noise[:, *window]) for view in views]
        spots = _whole(credible(search(parts, [radius], None)), structure[window].shape)
        light = (spots["score"] - MIN_SCORE) * spots["contrast"] / spreads[spots["view"]] * radius**2
        count = len(distinct(spots))
        return light.sum() * count / (count + FEW_SPOTS) / (structure[window].sum() or 1)

    found = np.array(list(parallel_map(evidence, radii.tolist(), "Measuring cell size")))
    found *= np.exp(-0.5 * (np.log(radii / USUAL_RADIUS) / USUAL_SPREAD) ** 2)
    if not (found > 0).any():
        return None
    # Real cells show at neighbouring radii too, which chance does not.
    best = (found + 0.5 * np.convolve(found, [1, 0, 1])[1:-1]).argmax()
    near = slice(max(best - 1, 0), best + 2)
    return float(np.exp(np.average(np.log(radii[near]), weights=found[near].clip(0))))


def _structure(view: View) -> np.ndarray:
    """Where an image has detail of about a cell's size, as shares that add up to one."""
    detail = np.square(box_mean(view.image, 1) - box_mean(view.image, round(2 * USUAL_RADIUS)))
    return detail / (detail.sum() or 1)


def _busiest_window(structure: np.ndarray, side: int) -> tuple[slice, ...]:
    profiles = (structure.sum(axis=1), structure.sum(axis=0))
    sums = (np.convolve(profile, np.ones(min(side, len(profile))), "valid") for profile in profiles)
    return tuple(slice(start, start + side) for start in (int(along.argmax()) for along in sums))


def _whole(spots: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Without the spots on the image's edge, where the mirror image makes anything look round."""
    centres = np.c_[spots["y"], spots["x"]]
    return spots[np.minimum(centres, np.array(shape) - 1 - centres).min(axis=1) > spots["radius"] / 2]
