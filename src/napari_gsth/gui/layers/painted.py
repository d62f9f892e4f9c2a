"""Movies drawn from the cells' values, a frame at a time."""

import math
from typing import Any

import numpy as np

from ...imaging.labels import rows_of
from ..spacing import disc_width

# Cells without outlines are drawn as discs on an image whose longer side is this many pixels.
DISC_IMAGE_SIDE = 480


class PaintedMovie:
    """A lazy movie that shows column k of `values` wherever `columns` is k, and 0 where it is -1."""

    dtype = np.dtype(np.float32)

    def __init__(self, values: np.ndarray, columns: np.ndarray) -> None:
        self._values, self._columns = values, columns
        self.shape = (len(values), *columns.shape)
        self.ndim, self.size = len(self.shape), math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> np.ndarray:
        when, *where = key if isinstance(key, tuple) else (key,)
        values = np.asarray(self._values[when], np.float32)
        background = np.zeros((*values.shape[:-1], 1), np.float32)
        return np.concatenate([values, background], axis=-1)[..., self._columns[tuple(where)]]


def column_image(labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """For each pixel, where its cell stands among `numbers`, or -1."""
    return rows_of(numbers, labels).astype(np.int32)


def disc_image(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """A column image of discs at the positions, the place of its first pixel, and a pixel's width."""
    from scipy.spatial import KDTree

    places, width = positions[:, -2:], disc_width(positions)
    origin, extent = places.min(axis=0) - width, np.ptp(places, axis=0) + 2 * width
    step = float(extent.max()) / DISC_IMAGE_SIDE
    grid = np.moveaxis(np.indices(np.ceil(extent / step).astype(int)), 0, -1) * step + origin
    distance, nearest = KDTree(places).query(grid, distance_upper_bound=width / 2)
    return np.where(np.isfinite(distance), nearest, -1).astype(np.int32), origin, step


def display_range(values: np.ndarray) -> tuple[float, float]:
    """Contrast limits that a few hot pixels do not set."""
    sample = np.ravel(values)[:: max(np.size(values) // 200_000, 1) | 1].astype(float)
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, [0.5, 99.8]) if sample.size else (0.0, 1.0)
    return float(low), float(high if high > low else low + 1)
