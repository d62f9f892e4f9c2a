"""The built-in segmenter: cells from the anatomy and activity in a movie's summary images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...settings.imaging import CellSettings
from ..labels import Segmentation
from ..summary import Summary
from .cell_size import RADIUS_STEP, estimate_radius
from .outlines import Outlined, outline, paint, without_gaps
from .spots import ANATOMY, MIN_RING_SCORE, credible, distinct, uncovered
from .stitching import stitch_planes
from .views import View, search, views_of

# Cells from 0.6 to 1.7 times the typical size are sought. One of another size loses this much
# score, times the squared logarithm of the ratio.
SIZES = RADIUS_STEP ** np.arange(-3, 4)
ODD_SIZE_COST = 1.0
# Anything smaller has too few pixels to have a shape.
MIN_RADIUS = 1.8
# Texture is round here and there too, but has less than this share of the typical cell's contrast.
MIN_CONTRAST = 0.15
# Cells that are found are taken out of the image this far past their outline, to uncover their neighbours.
ERASED_SIZE = 1.15
# What that uncovers needs this share of a cell's contrast. Plain texture looks round between the pits
# that are left, so it also needs this many times the contrast of the usual decoy.
MIN_UNCOVERED_CONTRAST = 0.3
MIN_OVER_DECOYS = 1.5
# Faint rings are only sought where this share of the clear cells are rings, as with a cytosolic indicator.
MIN_RING_SHARE = 0.08


@dataclass(frozen=True)
class Detection:
    """A label image, and how much its cells look like cells: their mean score, weighted by their light."""

    labels: np.ndarray
    clarity: float
    outlines: Outlined | None = None


def built_in_cells(summary: Summary, settings: CellSettings) -> Segmentation:
    return Segmentation.of_cells(detect_cells(summary, settings.diameter_px).labels)


def detect_cells(summary: Summary, diameter_px: float | None = None) -> Detection:
    """Find and outline cells, plane by plane, and join the planes of a volume."""
    views = views_of(summary)
    radius = max(diameter_px / 2, MIN_RADIUS) if diameter_px else estimate_radius(views)
    if radius is None:
        return Detection(np.zeros(summary.mean.shape, np.int32), 0.0)
    shape = views[ANATOMY].image.shape
    radii = np.unique(np.maximum(radius * SIZES, MIN_RADIUS))
    spots = search(views, radii.tolist(), "Finding cells")
    spots["score"] -= ODD_SIZE_COST * np.log(spots["radius"] / radius) ** 2
    likely, contrasts = _likely_cells(views, spots)
    cells = without_gaps(shape, outline(views, likely))
    cells = cells + _hidden_neighbours(views, cells, radius, contrasts)
    sections = paint(shape, cells)
    labels = stitch_planes(sections).reshape(summary.mean.shape)
    return Detection(labels, _clarity(views, cells.spots), cells)


def _likely_cells(views: Sequence[View], spots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The spots taken for cells, and a typical cell's contrast in each view (infinite if it has none)."""
    likely = credible(spots)
    contrasts = _median_contrasts(likely, len(views), np.inf)
    rings = np.count_nonzero(likely["ring"] & (likely["view"] == ANATOMY))
    if rings > MIN_RING_SHARE * len(distinct(likely)):
        # Rings need not outnumber their decoys, which are bright specks: neuropil is full of those.
        faint = spots["ring"] & ~spots["decoy"] & (spots["view"] == ANATOMY)
        likely = np.concatenate([likely, spots[faint & (spots["score"] >= MIN_RING_SCORE)]])
    return distinct(likely[likely["contrast"] > MIN_CONTRAST * contrasts[likely["view"]]]), contrasts


def _median_contrasts(spots: np.ndarray, views: int, missing: float) -> np.ndarray:
    by_view = (spots["contrast"][spots["view"] == view] for view in range(views))
    return np.array([np.median(contrast) if contrast.size else missing for contrast in by_view])


def _hidden_neighbours(
    views: Sequence[View], cells: Outlined, radius: float, contrasts: np.ndarray
) -> Outlined:
    """Cells that touch a brighter one. They only look round once it has been taken out of the image."""
    if not len(cells.spots):
        return cells
    erased = paint(views[0].image.shape, cells, ERASED_SIZE)
    rest = [
        View(np.where(erased > 0, np.minimum(view.image, floor[erased - 1]), view.image), view.noise)
        for view, floor in zip(views, cells.surroundings.T, strict=True)
    ]
    spots = search(rest, [radius / RADIUS_STEP, radius], "Splitting touching cells")
    spots = spots[erased[spots["plane"], spots["y"].astype(int), spots["x"].astype(int)] == 0]
    texture = _median_contrasts(spots[spots["decoy"]], len(views), 0)
    spots = distinct(credible(spots[spots["contrast"] > MIN_UNCOVERED_CONTRAST * contrasts[spots["view"]]]))
    spots = spots[spots["contrast"] > MIN_OVER_DECOYS * texture[spots["view"]]]
    return outline(rest, spots[uncovered(np.concatenate([cells.spots, spots]))[len(cells.spots) :]])


def _clarity(views: Sequence[View], spots: np.ndarray) -> float:
    spreads = np.array([view.image.std() or np.inf for view in views])
    weights = np.square(spots["radius"] * spots["contrast"] / spreads[spots["view"]])
    # Noise lowers a score without making the shape any less that of a cell.
    scores = np.minimum(spots["score"] * np.hypot(1, spots["noise"] / spots["contrast"]), 1)
    return float(weights @ scores / (weights.sum() or 1))
