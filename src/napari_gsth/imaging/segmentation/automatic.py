"""The default segmenter: cells where they are resolved, otherwise regions of the tissue."""

from dataclasses import replace

import numpy as np

from ...settings.imaging import CellSettings
from ..labels import Segmentation, typical_diameter
from ..summary import Summary
from .borders import border_strength
from .detection import Detection, detect_cells
from .regions import tile_tissue

# Cells are told from lumps of blurred tissue by their clarity, plus this much of the logarithm of their
# borders' strength. Two-photon and one-photon movies then score 0.8 to 1.1, and a blurred brain 0.4 to 0.7.
BORDER_WEIGHT = 0.1
MIN_EVIDENCE = 0.68
# A few lumps can look like cells by luck, so the bar rises by this much over root n.
EVIDENCE_BY_LUCK = 0.2
# So few and so wide "cells" are an embryo, an islet or a cell in close-up: any pattern lies within them.
FEW_CELLS = 3
WIDE_PX = 30


def cells_or_regions(summary: Summary, settings: CellSettings) -> Segmentation:
    found = detect_cells(summary, settings.diameter_px)
    if not summary.changes or _resolved(found, summary):
        return Segmentation.of_cells(found.labels)
    regions = tile_tissue(summary, settings)
    note = (
        f"Single cells are not resolved in this movie, so {regions.labels.max()} regions of the tissue, "
        f"{regions.diameter_px:g} pixels wide, serve as nodes."
    )
    return replace(regions, notes=(note,))


def _resolved(found: Detection, summary: Summary) -> bool:
    count = found.labels.max()
    if count == 0 or (count <= FEW_CELLS and (typical_diameter(found.labels) or 0) > WIDE_PX):
        return False
    assert found.outlines is not None
    lacking = MIN_EVIDENCE + EVIDENCE_BY_LUCK / np.sqrt(count) - found.clarity
    # Clear cells need no activity of their own, which spares reading the movie again.
    if lacking <= 0:
        return True
    return bool(BORDER_WEIGHT * np.log(border_strength(summary.blocks, found.outlines)) >= lacking)
