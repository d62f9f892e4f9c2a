"""The settings of the stages from pixels to traces."""

from pathlib import Path
from typing import Literal

from .section import Section, setting


class MotionSettings(Section):
    correct: bool = setting(True, "Correct motion", "Shift each frame back to where the tissue usually is.")
    method: Literal["nonrigid", "rigid"] = setting(
        "nonrigid", "Method", "Nonrigid also undoes bending, where it can be measured.", advanced=True
    )
    channel: int | None = setting(
        None, "Measure in channel", "A structural channel to measure the motion in.", advanced=True, ge=0
    )
    scan_offset_px: float | None = setting(
        None,
        "Scan offset (px)",
        "How far the odd lines of a bidirectional scan lie to the right. Measured where not given.",
        advanced=True,
    )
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
    model: Path | None = setting(
        None, "Model of my cells", "A file from Learn from my cells, to find cells with.", advanced=True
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
    neuropil: float | None = setting(
        None,
        "Neuropil share",
        "How much of the light round each cell is taken off its trace: 0.9 in a movie, and 0.7 of the "
        "neuropil traces that come with a table.",
        ge=0,
        le=1,
    )
    unmix: bool = setting(
        True, "Unmix neighbours", "Take the light of overlapping cells out of each trace.", advanced=True
    )
    camera_offset: float | None = setting(
        None,
        "Camera offset",
        "What a pixel reads in the dark. Taken from the file, or else from the noise.",
        advanced=True,
    )
    ratio_channel: int | None = setting(
        None, "Divide by channel", "A structural channel to divide the signal by.", advanced=True, ge=0
    )
    signal: Literal["fluorescence", "spikes"] = setting(
        "fluorescence", "Signal", "Analyse the fluorescence, or the spikes inferred from it.", advanced=True
    )
    baseline_frames: int | None = setting(
        None, "Baseline (frames)", "Length of the running baseline of dF/F.", advanced=True, ge=3
    )
