"""Cells that the user drew in layers of their own."""

import numpy as np
from napari.layers import Image, Labels, Shapes

from ...errors import InputError
from ...io.cells.labels import check_labels, labels_from_polygons
from ..sources import layer_pixels

_CIRCLE = np.linspace(0, 2 * np.pi, 64, endpoint=False)


def cells_in(layer: Labels | Shapes, movie: Image) -> tuple[np.ndarray, tuple[str, ...]]:
    """The layer as a label image of one of the movie's frames, and notes on what did not fit."""
    shape = tuple(layer_pixels(movie).shape)
    if isinstance(layer, Labels):
        pixels = layer_pixels(layer)
        # napari gives a new Labels layer the movie's time axis, and each cell is painted in some frame.
        flat = np.max(pixels, axis=0) if tuple(pixels.shape) == shape else pixels
        return check_labels(np.asarray(flat), shape[1:], f"The layer {layer.name}"), ()
    polygons = [
        np.array([movie.world_to_data(layer.data_to_world(vertex)) for vertex in outline])[:, -layer.ndim :]
        for outline in _outlines(layer)
    ]
    return labels_from_polygons(polygons, shape[1:])


def _outlines(layer: Shapes) -> list[np.ndarray]:
    """Each shape's outline as a polygon."""
    if "line" in layer.shape_type:
        raise InputError(f"The layer {layer.name} holds a line, which encloses no cell. Delete it first.")
    return [
        _ellipse(vertices) if kind == "ellipse" else vertices
        for vertices, kind in zip(layer.data, layer.shape_type, strict=True)
    ]


def _ellipse(corners: np.ndarray) -> np.ndarray:
    """napari keeps an ellipse as the corners of the rectangle round it."""
    first, second = (corners[1] - corners[0]) / 2, (corners[3] - corners[0]) / 2
    return corners.mean(axis=0) + np.outer(np.cos(_CIRCLE), first) + np.outer(np.sin(_CIRCLE), second)
