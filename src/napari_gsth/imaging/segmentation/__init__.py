"""The nodes of the analysis: cells where they can be seen, otherwise regions of the tissue."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...errors import InputError
from ..frames import Frames
from ..labels import typical_diameter
from ..motion import estimate_motion
from ..summary import Summary, summarize
from .borders import border_strength
from .cellpose import DEFAULT_MODEL, cellpose_labels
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


@dataclass(frozen=True)
class Segmentation:
    """A label image, what its labels are, their typical width (None without any), and notes for the user."""

    labels: np.ndarray
    kind: Literal["cells", "regions"]
    diameter_px: float | None
    notes: tuple[str, ...] = ()


def segment_cells(movie: Frames, *, diameter_px: float | None = None) -> np.ndarray:
    """A label image of the cells in a T[Z]YX movie of any length, one frame included.

    The cells' size is estimated unless `diameter_px` gives it.
    """
    summary = summarize(movie, estimate_motion(movie))
    return find_nodes(summary, method="cells", diameter_px=diameter_px).labels


def find_nodes(
    summary: Summary,
    *,
    method: Literal["auto", "cells", "regions", "cellpose"] = "auto",
    diameter_px: float | None = None,
    region_px: float | None = None,
    cellpose_model: str = DEFAULT_MODEL,
    gpu: bool = False,
) -> Segmentation:
    """Cells or regions from a movie's summary images. "auto" takes regions where cells are not resolved."""
    for name, width in (("diameter_px", diameter_px), ("region_px", region_px)):
        if width is not None and not 0 < width <= max(summary.mean.shape[-2:]):
            raise InputError(
                f"{name} is {width:g}, but the frames have the shape {summary.mean.shape}. "
                "Give a width in pixels that fits in a frame, or leave it out to have it estimated."
            )
    if method == "cellpose":
        labels, notes = cellpose_labels(summary.mean, model=cellpose_model, diameter_px=diameter_px, gpu=gpu)
        return Segmentation(labels, "cells", typical_diameter(labels), notes)
    if method == "regions":
        labels, side = tile_tissue(summary, region_px)
        return Segmentation(labels, "regions", side)
    found = detect_cells(summary, diameter_px)
    if method == "cells" or not summary.changes or _resolved(found, summary):
        return Segmentation(found.labels, "cells", typical_diameter(found.labels))
    labels, side = tile_tissue(summary, region_px)
    note = (
        f"Single cells are not resolved in this movie, so {labels.max()} regions of the tissue, "
        f"{side:g} pixels wide, serve as nodes."
    )
    return Segmentation(labels, "regions", side, (note,))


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
