"""The settings of the stages from pixels to traces."""

from pathlib import Path
from typing import Literal

from .section import Section, setting


class MotionSettings(Section):
    correct: bool = setting(True, "Correct motion", "Shift each frame back to where the tissue usually is.")
    max_shift_px: float | None = setting(
        None, "Largest shift (px)", "The furthest that a frame is expected to move.", advanced=True, gt=0
    )


class CellSettings(Section):
    method: Literal["auto", "cells", "regions", "cellpose"] = setting(
        "auto", "Method", "Auto finds cells, and divides the tissue into regions where none are resolved."
    )
    diameter_px: float | None = setting(
        None, "Cell diameter (px)", "Typical width of a cell. Estimated where not given.", ge=2
    )
    min_confidence: float = setting(
        0.7, "Least confidence", "Lower it to find more cells, and more that are none.", ge=0.1, lt=1
    )
    labels: Path | None = setting(
        None,
        "Cells from a file",
        "Use these cells instead: a label image or atlas, ImageJ ROIs, or suite2p, CaImAn or NWB results.",
        advanced=True,
    )
    region_px: float | None = setting(
        None, "Region width (px)", "Typical width of a region of tissue.", advanced=True, ge=2
    )
    cellpose_model: str = setting(
        "cpsam", "Cellpose model", "A Cellpose model's name, or the path of your own.", advanced=True
    )
    gpu: bool = setting(False, "Cellpose on the GPU", "Run Cellpose on a GPU.", advanced=True)


class TraceSettings(Section):
    neuropil: float = setting(
        0.7, "Neuropil share", "How much of the light round each cell is taken off its trace.", ge=0, le=1
    )
    baseline_frames: int | None = setting(
        None, "Baseline (frames)", "Length of the running baseline of dF/F.", advanced=True, ge=3
    )
