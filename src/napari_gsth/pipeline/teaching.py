"""Learn from my cells, as the window and the command do it."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from .stages import Pipeline


def learn_from_cells(pipeline: Pipeline, path: Path, box: tuple[int, int, int, int] | None = None) -> None:
    """Save a model of the pipeline's cells, with their edits and without the rejected ones.

    `box` is the top, left, bottom and right of the part that was corrected. By default all of it was.
    """
    from ..imaging.segmentation.teaching import learn_cells

    images, cells = pipeline.run("images"), pipeline.run("cells")
    if images is None or cells.kind != "cells":
        raise InputError("Learning needs a movie with outlined cells, and the movie's file where it was.")
    top, left, bottom, right = np.maximum(box, 0) if box else (0, 0, None, None)
    area = np.zeros(cells.labels.shape, bool)
    area[..., top:bottom, left:right] = True
    kept = np.where(np.isin(cells.labels, pipeline.annotations.rejected), 0, cells.labels)
    learn_cells(images, kept, path, area=area, seed=pipeline.settings.seed)
