"""The default segmenter: cells where they are resolved, otherwise regions of the tissue."""

from dataclasses import replace

import numpy as np

from ...settings.imaging import CellSettings
from ..labels import Segmentation
from ..summary import Summary
from .detection import built_in_cells
from .regions import tile_tissue

# Lumps of blurred tissue pass for cells here and there, but seldom with this confidence. Where cells are
# resolved, more than this share of the likely ones have it.
SURE, SURE_SHARE, LIKELY = 0.9, 0.25, 0.7
# So few and so wide "cells" are an embryo, an islet or a cell in close-up: any pattern lies within them.
FEW_CELLS, WIDE_PX = 3, 20


def cells_or_regions(summary: Summary, settings: CellSettings) -> Segmentation:
    cells = built_in_cells(summary, settings)
    assert cells.confidence is not None
    whole = len(cells.confidence) <= FEW_CELLS and (cells.diameter_px or 0) > WIDE_PX
    likely = cells.confidence[cells.confidence > LIKELY]
    resolved = np.sum(likely > SURE) > SURE_SHARE * len(likely) and not whole
    if resolved or settings.model or not summary.changes:
        return cells
    regions = tile_tissue(summary, settings)
    note = (
        f"Single cells are not resolved in this movie, so {regions.labels.max()} regions of the tissue, "
        f"{regions.diameter_px:g} pixels wide, serve as nodes."
    )
    return replace(regions, notes=(note,))
