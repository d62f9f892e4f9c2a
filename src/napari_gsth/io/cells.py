"""Cells that were drawn elsewhere, as a label image."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np

from napari_gsth.errors import InputError
from napari_gsth.io.formats.catalogue import open_stack
from napari_gsth.io.outlines import on_planes, paint_regions, polygon_region
from napari_gsth.io.refusals import existing, reading


def read_labels(path: str | PathLike[str], shape: tuple[int, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The cells in a file, as a label image of one frame's `shape`, and notes for the log."""
    path = existing(path)
    with reading(path):
        array = open_stack(path).array
        return check_labels(array[(slice(None),) * len(array.shape)], shape, str(path)), ()


def check_labels(array: Any, shape: tuple[int, ...], source: str = "The label image") -> np.ndarray:
    """The array as int32 labels with their numbers kept, if it is a label image of this shape."""
    check_shape(np.shape(array), shape, source)
    labels = np.asarray(array).reshape(shape)
    whole = labels.dtype.kind in "bui" or (
        labels.dtype.kind == "f" and np.array_equal(labels, np.rint(labels))
    )
    if not whole or labels.min() < 0 or labels.max() > np.iinfo(np.int32).max:
        raise InputError(
            f"{source} does not hold labels. Give an image with 0 for the background, and for each cell "
            "a whole number from 1 to 2,147,483,647."
        )
    if not labels.any():
        raise InputError(f"{source} holds no cells: all of it is background. Draw or choose some cells.")
    return labels.astype(np.int32)


def check_shape(found: Sequence[int], shape: Sequence[int], source: str) -> None:
    if [size for size in found if size != 1] != [size for size in shape if size != 1]:
        raise InputError(
            f"{source} has the shape {tuple(map(int, found))}, but a frame of the movie has {tuple(shape)}. "
            "Give cells that were drawn on this movie, at its full size."
        )


def labels_from_polygons(
    polygons: Sequence[np.ndarray], shape: tuple[int, ...]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """A label image, and notes, from outlines whose vertices are rows of (..., y, x) in pixels.

    Polygon k gets the label k + 1. In a volume it lies on the plane of its z, or with none on every plane.
    """
    regions = []
    for number, polygon in enumerate(polygons, 1):
        vertices = np.asarray(polygon, float)
        plane = round(vertices[0, -3]) if vertices.shape[1] > 2 else None
        regions.append(on_planes(polygon_region(str(number), [vertices[:, -2:]], shape), plane, shape))
    labels, notes = paint_regions(regions, shape)
    return check_labels(labels, shape, "The layer of shapes"), notes
