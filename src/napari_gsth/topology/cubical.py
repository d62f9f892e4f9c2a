"""Cubical persistence of an image or a volume. Pixels are closed squares, so they touch at their corners."""

from dataclasses import dataclass

import numpy as np
from gudhi.sklearn.cubical_persistence import CubicalPersistence
from numpy.typing import ArrayLike

from ..errors import InputError
from .arguments import real_array
from .diagrams import stacked
from .voxels import rank_pairs

# The bits of a float64 that a float32 leaves empty.
PLACE_BITS = np.int64(2**29 - 1)
# By dimensions. A volume takes about 400 bytes a voxel, and an image about 30 a pixel.
MOST_PIXELS = {2: 2**28, 3: 2**24}
OUTSIDE = np.finfo(np.float32).max


@dataclass(frozen=True, eq=False)
class PlacedBars:
    """Finite bars in no order. Pixels are indices into the flattened image."""

    dimensions: np.ndarray
    pixels: np.ndarray
    """Where each bar is born, and where it dies."""
    lengths: np.ndarray


def cubical_diagram(image: ArrayLike) -> np.ndarray:
    """The persistence diagram (mod 2) of the sublevel sets of an image or a volume.

    Parameters
    ----------
    image : 2-D or 3-D array
        Dark features are born first: negate the image to follow bright ones. A pixel of infinity never
        enters, which masks it.

    Returns
    -------
    (bars, 3) array
        Rows of dimension, birth, death: by dimension, then longest first. One component never dies.

    Examples
    --------
    A dark rim round a bright pixel is a loop, until that pixel fills it.

    >>> cubical_diagram([[1, 1, 1], [1, 5, 1], [1, 1, 1]]).tolist()
    [[0.0, 1.0, inf], [1.0, 1.0, 5.0]]
    """
    values = real_array(image, "image").astype(np.float64, order="C")
    _check_shape(values.shape)
    if np.isnan(values).any():
        raise InputError("The image holds NaN. Fill those pixels in, or set them to infinity to mask them.")
    return stacked(_bars(values))


def placed_bars(image: np.ndarray) -> PlacedBars:
    """The bars of an image in single precision, with their pixels. Pixels that are not finite are left out.

    A component that never merges ends at the highest pixel. Holes round what is left out are not listed.
    """
    _check_shape(image.shape)
    values = np.asarray(image, np.float32).ravel()
    inside = np.isfinite(values)
    # gudhi's fast method gives values without their pixels, so each value carries its pixel in its last bits.
    keys = np.where(inside, values, OUTSIDE).astype(np.float64).view(np.int64) | np.arange(values.size)
    by_dimension = _bars(keys.view(np.float64).reshape(image.shape))
    bars = np.concatenate(by_dimension)
    dimensions = np.repeat(np.arange(image.ndim), [len(part) for part in by_dimension])
    pixels = bars.view(np.int64) & PLACE_BITS
    endless = bars[:, 1] >= OUTSIDE
    pixels[endless, 1] = np.where(inside, values, -OUTSIDE).argmax()
    ends = np.where(inside, values, 0).take(pixels)
    lengths = ends[:, 1] - ends[:, 0]
    kept = np.flatnonzero((lengths > 0) & (bars[:, 0] < OUTSIDE) & ~(endless & (dimensions > 0)))
    return PlacedBars(dimensions[kept], pixels.take(kept, axis=0), lengths[kept])


def critical_pixels(image: np.ndarray) -> list[np.ndarray]:
    """For each dimension, the pixels of birth and death of the finite bars, in the flattened image."""
    _check_shape(image.shape)
    values = image.ravel()
    order = np.argsort(values)
    if image.ndim == 3:
        pairs = rank_pairs(order, image.shape)
    else:
        ranks = np.empty(values.size)
        ranks[order] = np.arange(values.size)
        pairs = [bars[np.isfinite(bars[:, 1])].astype(int) for bars in _bars(ranks.reshape(image.shape))]
    return [pixels[values[pixels[:, 1]] > values[pixels[:, 0]]] for pixels in map(order.take, pairs)]


def _bars(values: np.ndarray) -> list[np.ndarray]:
    if values.ndim == 3:
        bars = [values.ravel()[pixels] for pixels in critical_pixels(values)]
        return [np.vstack([(values.min(), np.inf), bars[0]]), *bars[1:]]
    persistence = CubicalPersistence(list(range(values.ndim)), homology_coeff_field=2)
    return [np.reshape(bars, (-1, 2)) for bars in persistence.fit([]).transform([values])[0]]


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) not in MOST_PIXELS or 0 in shape:
        raise InputError(f"The image has shape {shape}. Give rows x columns, or planes x rows x columns.")
    if np.prod(shape) > MOST_PIXELS[len(shape)]:
        raise InputError(
            f"The image has shape {shape}; the limit is {MOST_PIXELS[len(shape)]:,} pixels. Crop or bin it."
        )
