"""Line-sweep features: how many pieces of an image each row and each column crosses."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError
from .arguments import real_array


class SweepFeatures(TransformerMixin, BaseEstimator):
    """Describes images by sweeping a line down the rows, and another across the columns.

    At each threshold, a line's *count* is the number of runs of pixels above it. Its *births* are how
    far the count rose since the line before, and its *deaths* how far it falls at the line after.

    Parameters
    ----------
    thresholds : int or sequence of float
        The levels, or how many to spread evenly between the least and greatest value in `fit`.
    bands : int
        Lines are averaged into at most this many bands along each axis.

    Attributes
    ----------
    levels_ : array
        The thresholds in use.

    Examples
    --------
    The middle row of this image crosses two pieces.

    >>> images = np.array([[[0, 0, 0], [1, 0, 1], [0, 0, 0]]])
    >>> SweepFeatures(thresholds=[0.5]).fit_transform(images)[0, :3].tolist()
    [0.0, 2.0, 0.0]
    """

    def __init__(self, thresholds: int | ArrayLike = 8, bands: int = 32) -> None:
        self.thresholds = thresholds
        self.bands = bands

    def fit(self, X: ArrayLike, y: Any = None) -> "SweepFeatures":
        """Choose the thresholds from images, given as for `transform`."""
        images, thresholds = _images(X), real_array(self.thresholds, "thresholds")
        counted = isinstance(self.thresholds, int | np.integer)
        if not isinstance(self.bands, int | np.integer) or self.bands < 1:
            raise InputError(f"bands is {self.bands!r}. A sweep needs at least one band: give a count.")
        if not thresholds.size or (counted and thresholds < 1):
            raise InputError(f"thresholds is {self.thresholds!r}. Give 1 or more, or a list of levels.")
        if counted:
            low, high = float(np.nanmin(images)), float(np.nanmax(images))
            self.levels_ = np.linspace(low, high, thresholds.item() + 2)[1:-1]
        else:
            self.levels_ = thresholds.ravel().astype(float)
        self.image_shape_ = images.shape[1:]
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Describe images of the fitted shape.

        Parameters
        ----------
        X : (n, rows, columns) array
            Square images may also come as (n, pixels).

        Returns
        -------
        (n, features) array
            Ordered by threshold; then count, births, deaths; then the bands of rows and those of columns.
        """
        check_is_fitted(self)
        images = _images(X)
        if images.shape[1:] != self.image_shape_:
            raise InputError(
                f"These images are {images.shape[1:]}, but those fitted were {self.image_shape_}. "
                "Crop or resize them to match."
            )
        features = []
        for counts in map(
            np.stack, zip(*(line_counts(images > level) for level in self.levels_), strict=True)
        ):
            births, deaths = np.diff(counts, prepend=0).clip(0), (-np.diff(counts, append=0)).clip(0)
            features.append(_banded(np.stack([counts, births, deaths], axis=1), self.bands))
        return np.moveaxis(np.concatenate(features, axis=-1), 2, 0).reshape(len(images), -1)


def line_counts(shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (n, rows, columns) booleans, the runs of true values in each row, and in each column."""
    in_rows = shapes[:, :, 0] + (shapes[:, :, 1:] > shapes[:, :, :-1]).sum(2, np.int32)
    in_columns = shapes[:, 0] + (shapes[:, 1:] > shapes[:, :-1]).sum(1, np.int32)
    return in_rows, in_columns


def _banded(lines: np.ndarray, bands: int) -> np.ndarray:
    count = lines.shape[-1]
    starts = np.linspace(0, count, min(bands, count), endpoint=False).astype(int)
    return (np.add.reduceat(lines, starts, axis=-1) / np.diff(starts, append=count)).astype(np.float32)


def _images(values: ArrayLike) -> np.ndarray:
    images = real_array(values, "images")
    if images.ndim == 2 and (side := math.isqrt(images.shape[1])) ** 2 == images.shape[1]:
        images = images.reshape(len(images), side, side)
    if images.ndim != 3 or not images.size:
        raise InputError(
            f"The images have shape {images.shape}. "
            "Give numbers as images x rows x columns; a single image as image[None]."
        )
    return images
