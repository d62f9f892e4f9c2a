"""Learn from my cells, as the window and the command do it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..annotations import Annotations
from ..errors import InputError
from .extraction import Cells
from .sources import Outlines
from .stages import Pipeline

Box = tuple[int, int, int, int]
"""Top, left, bottom and right, in pixels."""

USE_MODEL = {"method": "auto", "labels": None}
"""The settings of the cells without which `model` would go unused."""


def learn_from_cells(pipeline: Pipeline, path: Path, box: Box | None = None) -> None:
    """Save a model of the pipeline's cells, with their edits and without the rejected ones.

    `box` is the part that was corrected. By default all of it was.
    """
    from ..imaging.segmentation.teaching import learn_cells

    images, cells = pipeline.run("images"), pipeline.run("cells")
    if images is None or cells.kind != "cells":
        raise InputError("Learning needs a movie with outlined cells, and the movie's file where it was.")
    kept = np.where(np.isin(cells.labels, pipeline.annotations.rejected), 0, cells.labels)
    learn_cells(images, kept, path, area=_area(kept.shape, box), seed=pipeline.settings.seed)


def found_with(pipeline: Pipeline, model: Path) -> Cells:
    """The cells that the model finds in the whole field."""
    settings = pipeline.settings.updated({"cells": USE_MODEL | {"model": model}})
    return replace(pipeline, settings=settings, outlines=None).run("cells")


def with_rest_from(found: Cells, mine: Outlines, annotations: Annotations, box: Box) -> Outlines:
    """The user's cells in the corrected box, and the found ones in the rest of the field.

    A cell keeps its outline and its number if it reaches into the box, or was painted, rejected or grouped.
    A found cell is added under an unused number, unless most of it lies in the box or on such cells.
    """
    assert found.labels is not None
    area, numbers = _area(mine.labels.shape, box), np.unique(mine.labels)
    named = [*annotations.rejected, *(label for group in annotations.groups for label in group.labels)]
    sure = pd.Series(dtype=float) if mine.confidence is None else mine.confidence.dropna()
    painted = [] if mine.confidence is None else np.setdiff1d(numbers, sure.index).tolist()
    keep = np.union1d(mine.labels[area], [*named, *painted])
    kept = np.where(np.isin(mine.labels, keep), mine.labels, 0)

    sizes = np.bincount(found.labels.ravel())
    taken = np.bincount(found.labels[area | (kept > 0)], minlength=len(sizes))
    is_new = (2 * taken < sizes)[found.numbers]
    # The number of an erased cell may live on in a group or a rejection.
    fresh = max([numbers[-1], *named]) + 1 + np.arange(is_new.sum())
    renumbered = np.zeros(len(sizes), np.int32)
    renumbered[found.numbers[is_new]] = fresh

    assert found.confidence is not None
    sure = pd.concat([sure[sure.index.isin(keep)], pd.Series(found.confidence[is_new], fresh)])
    labels = np.where(kept > 0, kept, renumbered[found.labels]).astype(np.int32)
    return Outlines(labels, found.kind, found.segmenter, found.diameter_px, edited=True, confidence=sure)


def _area(shape: tuple[int, ...], box: Box | None) -> np.ndarray:
    top, left, bottom, right = np.maximum(box, 0) if box else (0, 0, None, None)
    area = np.zeros(shape, bool)
    area[..., top:bottom, left:right] = True
    return area
