"""Regions of the tissue, which serve as nodes where cells are not resolved."""

import numpy as np
from scipy import ndimage

from ...settings.imaging import CellSettings
from ..labels import Segmentation
from ..summary import Summary

# Enough regions to show a wave's path, and few enough that each averages its noise away.
WANTED_REGIONS = 300
MIN_REGION_PX = 3
# Background is dark: its mean is below this share of the way from the darkest pixels to the tissue's level.
BACKGROUND_LEVEL = 0.35


def tissue_mask(mean: np.ndarray) -> np.ndarray:
    """Where the tissue is: the bright part of the mean image, or all of it where nothing is dark."""
    from skimage.filters import threshold_otsu

    smooth = ndimage.gaussian_filter(mean, 1.0, axes=(-2, -1))
    threshold = threshold_otsu(smooth.ravel())
    bright = smooth > threshold
    if not bright.any():
        return ~bright
    darkest, level = np.percentile(smooth, 1), np.median(smooth[bright])
    if np.median(smooth[~bright]) - darkest > BACKGROUND_LEVEL * (level - darkest):
        return np.ones(mean.shape, bool)
    return smooth > (darkest + threshold) / 2


def tile_tissue(summary: Summary, settings: CellSettings) -> Segmentation:
    """Square tiles within the tissue, plane by plane."""
    tissue = tissue_mask(summary.mean) & summary.seen
    side = round(settings.region_px) if settings.region_px else _automatic_side(tissue)
    where = np.nonzero(tissue)
    tiles = np.ravel_multi_index((*where[:-2], where[-2] // side, where[-1] // side), tissue.shape)
    _, tile, sizes = np.unique(tiles, return_inverse=True, return_counts=True)
    # Slivers at the tissue's edge would be much noisier than the other regions.
    kept = sizes >= sizes.max(initial=0) / 3
    labels = np.zeros(tissue.shape, np.int32)
    labels[where] = (np.cumsum(kept) * kept)[tile]
    return Segmentation(labels, "regions", float(side))


def _automatic_side(tissue: np.ndarray) -> int:
    planes = tissue.size / (tissue.shape[-2] * tissue.shape[-1])
    return max(round(np.sqrt(tissue.sum() / (WANTED_REGIONS * np.sqrt(planes)))), MIN_REGION_PX)
