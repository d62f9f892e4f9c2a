"""The segmenters, and the way in to them."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np

from ...errors import InputError
from ...settings import Settings
from ...settings.imaging import CellSettings
from ..frames import Frames
from ..labels import Segmentation
from ..motion import estimate_motion
from ..summary import Summary, summarize
from .automatic import cells_or_regions
from .cellpose import cellpose_cells
from .detection import built_in_cells
from .regions import tile_tissue

SEGMENTERS: dict[str, Callable[[Summary, CellSettings], Segmentation]] = {
    "auto": cells_or_regions,
    "cells": built_in_cells,
    "regions": tile_tissue,
    "cellpose": cellpose_cells,
}
"""One for each choice of `CellSettings.method`."""


def segment_cells(
    movie: Frames, *, diameter_px: float | None = None, model: str | PathLike[str] | None = None
) -> np.ndarray:
    """Find the cell bodies in a movie, by their shape and their activity.

    Parameters
    ----------
    movie
        A T[Z]YX array of any length, in memory or not. Give a single image as `image[None]`.
    diameter_px
        The cells' typical width. It is estimated where not given.
    model
        A file that `learn_cells` wrote, in place of the built-in weights.

    Returns
    -------
    numpy.ndarray
        A label image of the shape of one frame: 0 is background, and the cells are 1, 2, ...

    Examples
    --------
    >>> from napari_gsth.simulation.movies import simulate_movie
    >>> truth = simulate_movie("spikes", frames=30, shape=(48, 64), coverage=0.2)
    >>> int(segment_cells(truth.data).max()), len(truth.positions)
    (10, 10)
    """
    summary = summarize(movie, estimate_motion(movie))
    return find_nodes(summary, method="cells", diameter_px=diameter_px, model=model).labels


def find_nodes(summary: Summary, **options: Any) -> Segmentation:
    """Cells or regions, from a movie's summary images.

    Parameters
    ----------
    summary
        From `summarize`.
    **options
        The settings under `cells`: `method`, `diameter_px`, `min_confidence` and so on.
        The default method, "auto", takes regions where cells are not resolved.

    Returns
    -------
    Segmentation
        The label image, whether it holds cells or regions, their typical width and each cell's confidence.

    Examples
    --------
    >>> movie = np.random.default_rng(0).poisson(50, (10, 16, 24))
    >>> nodes = find_nodes(summarize(movie), method="regions", region_px=8)
    >>> nodes.kind, int(nodes.labels.max())
    ('regions', 6)
    """
    if not isinstance(summary, Summary):
        raise InputError("find_nodes takes a movie's summary images. Give it summarize(movie).")
    settings = Settings().updated({"cells": options}).cells
    for name, width in (("diameter_px", settings.diameter_px), ("region_px", settings.region_px)):
        if width is not None and width > max(summary.mean.shape[-2:]):
            raise InputError(
                f"{name} is {width:g}, but the frames have the shape {summary.mean.shape}. "
                "Give a width in pixels that fits in a frame, or leave it out to have it estimated."
            )
    return SEGMENTERS[settings.method](summary, settings)
