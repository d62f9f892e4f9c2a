"""Whether an array that another reader made of a file still holds that file's pixels."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..refusals import reading
from .catalogue import MOVIE_FORMATS, open_stack, suffix_of

_MOST_COLOURS = 4


def holds_pixels_of(path: Path, array: Any) -> bool:
    """Their sizes and first images are compared. A TIFF's pages may lie on other axes in the array."""
    try:
        with reading(path):
            if MOVIE_FORMATS.get(suffix_of(path)) == "tiff":
                from .tiff_pages import opened

                with opened(path) as tiff:
                    shape, first = tiff.series[0].shape, _first_image(tiff.series[0].keyframe.asarray())
            else:
                stored = open_stack(path).array
                shape, first = stored.shape, _first_image(stored)
    except InputError:
        return False
    return math.prod(shape) == math.prod(array.shape) and np.array_equal(
        first, _first_image(array), equal_nan=True
    )


def _first_image(array: Any) -> np.ndarray:
    """That of the last two axes that are longer than a pixel's colours."""
    long = [axis for axis, size in enumerate(array.shape) if size > _MOST_COLOURS][-2:]
    return np.asarray(array[tuple(slice(None) if axis in long else 0 for axis in range(len(array.shape)))])
