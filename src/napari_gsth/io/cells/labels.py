"""Cells that were drawn elsewhere, as a label image."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..containers.arrays import holds_arrays
from ..containers.pickles import read_records
from ..movies.catalogue import MOVIE_FORMATS, open_stack, suffix_of
from ..refusals import existing, reading
from . import imagej_rois, named_arrays
from .outlines import Drawing, on_planes, paint_regions, polygon_region
from .programs import program_of


def read_labels(path: str | PathLike[str], shape: tuple[int, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The cells in a file, as a label image of one frame's `shape`, and notes for the log.

    The file is a label image (TIFF, PNG, .npy, NIfTI, Cellpose's _seg.npy), ImageJ's ROIs (.roi, .zip),
    the results of suite2p, CaImAn or Minian, or an NWB, MATLAB, HDF5 or Zarr file with footprints.
    """
    path, shape = existing(path), tuple(shape)
    with reading(path):
        drawing = _read_drawing(path, shape)
        if drawing is None:
            return _read_image(path, shape)
        check_shape(drawing.shape or shape, shape, str(path))
        labels, notes = paint_regions(drawing.regions, shape)
    if not labels.any():
        raise InputError(
            f"{path} has no ROI that encloses a pixel of the movie's frames, of shape {shape}. "
            "Give outlines, not points or lines, that were drawn on this movie."
        )
    if drawing.numbers is not None:
        labels = check_labels(np.array([0, *map(int, drawing.numbers)])[labels], shape, str(path))
    return labels, drawing.notes + notes


def _read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing | None:
    for results in (path, path / "suite2p"):
        if program := program_of(results):
            return program.read_drawing(results, shape)
    if path.suffix.lower() in (".roi", ".zip"):
        return imagej_rois.read_drawing(path, shape)
    if holds_arrays(path) and (drawing := named_arrays.read_drawing(path, shape)):
        return drawing
    if path.is_file() and suffix_of(path) not in (*MOVIE_FORMATS, ".png", ".bmp"):
        raise InputError(
            f"{path} is not a kind of file that holds cells. Give a label image (TIFF, PNG, .npy, NIfTI), "
            "ImageJ's ROIs, the results of suite2p, CaImAn or Minian, or a file with footprints."
        )
    return None


def _read_image(path: Path, shape: tuple[int, ...]) -> tuple[np.ndarray, tuple[str, ...]]:
    if path.name.endswith("_seg.npy"):
        return check_labels(read_records(path)[0]["masks"], shape, str(path)), ()
    stack = open_stack(path)
    stored = stack.array.shape
    coloured = stack.axes.endswith("S") and stored[-1] > 1
    check_shape(stored[: -1 if coloured else None], shape, str(path))
    image = stack.array[(slice(None),) * len(stored)]
    labels = check_labels(_colours_as_labels(image) if coloured else image, shape, str(path))
    if np.any((labels != 0) & (labels != labels.max())):
        return labels, ("Each colour of the image was taken for a cell.",) if coloured else ()
    from scipy.ndimage import label

    pieces, count = label(labels)
    if count == 1:
        return labels, ()
    return pieces, (f"The image is a mask. Each of its {count} pieces is a cell.",)


def _colours_as_labels(image: np.ndarray) -> np.ndarray:
    """Grey keeps its numbers. Other colours are numbered, with black as the background."""
    colours = image[..., : 3 if image.shape[-1] > 2 else 1].astype(np.int64)
    if np.all(colours == colours[..., :1]):
        return colours[..., 0]
    codes, labels = np.unique(colours @ [2**32, 2**16, 1], return_inverse=True)
    return labels + (codes[0] != 0)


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
