"""The built-in segmenter."""

import numpy as np
from scipy import ndimage

from napari_gsth.imaging.summary import Summary


def detect_cells(summary: Summary, diameter_px: float | None = None) -> tuple[np.ndarray, bool]:
    """Labels of the cells, and whether the cells are resolved."""
    radius = (diameter_px or 10) / 2
    blobs = -ndimage.gaussian_laplace(summary.mean, radius * 0.7, axes=(-2, -1)) * radius**2 / 2
    noise = np.median(np.abs(np.diff(summary.mean, axis=-1)))
    seeds, _ = ndimage.label((blobs == ndimage.maximum_filter(blobs, round(1.5 * radius))) & (blobs > noise))
    distance, nearest = ndimage.distance_transform_edt(seeds == 0, return_indices=True)
    return np.where(distance <= radius, seeds[tuple(nearest)], 0).astype(np.int32), bool(seeds.any())
