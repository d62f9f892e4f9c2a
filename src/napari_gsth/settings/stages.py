"""The settings of each stage of a run."""

from pathlib import Path
from typing import Literal

from .section import Section, setting


class InputSettings(Section):
    frame_rate: float | None = setting(
        None, "Frame rate (Hz)", "Frames, or volumes, a second. Overrides the file's own.", gt=0
    )
    pixel_size_um: float | None = setting(
        None, "Pixel size (µm)", "Width of one pixel. Overrides the file's own.", gt=0
    )
    channel: int = setting(0, "Channel", "The channel with the calcium signal, counted from 0.", ge=0)
    axes: str | None = setting(
        None, "Axes", "The order of the axes, such as TZCYX, where the file does not say.", advanced=True
    )
    z_step_um: float | None = setting(
        None, "Plane spacing (µm)", "Distance between planes. Overrides the file's own.", advanced=True, gt=0
    )
    position: int = setting(
        0, "Stage position", "The stage position or tile, counted from 0.", advanced=True, ge=0
    )
    dataset: str | None = setting(
        None, "Data set", "Which array or series to read from a file that holds several.", advanced=True
    )
    start_frame: int = setting(
        0, "Start at frame", "The first frame read. It becomes frame 0 of the result.", advanced=True, ge=0
    )
    stop_frame: int | None = setting(
        None, "Stop before frame", "The first frame that is not read.", advanced=True, gt=0
    )
    positions: Path | None = setting(
        None, "Cell positions", "For a table of traces: a table with the columns x,y or x,y,z.", advanced=True
    )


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


class SelectionSettings(Section):
    intervals: tuple[str, ...] = setting(
        (), "Only these intervals", "Names of annotated intervals to analyse. Empty means every frame."
    )
    groups: tuple[str, ...] = setting(
        (), "Only these cells", "Names of annotated groups of cells to analyse. Empty means every cell."
    )


class GraphSettings(Section):
    method: Literal["delaunay", "touching", "nearest", "radius"] = setting(
        "delaunay",
        "Neighbours",
        "Delaunay triangles without overlong edges, cells that touch, the nearest few, or all in a radius.",
    )
    neighbours: int = setting(
        6, "Nearest cells", "How many cells each is linked to by 'nearest'.", advanced=True, ge=1, le=100
    )
    radius: float | None = setting(
        None, "Radius", "Reach of 'radius', in µm where the pixel size is known.", advanced=True, gt=0
    )
    edges: Path | None = setting(
        None, "Graph from a file", "Use your own edge list or adjacency matrix instead.", advanced=True
    )


Normalisation = Literal["z-score", "compressed", "across cells"]
Features = Literal["signed", "published", "traces"]


class ScatteringSettings(Section):
    normalisation: Literal["auto", Normalisation] = setting(
        "auto",
        "Normalisation",
        "Z-score scales each cell over time; compressed also tames rare, large transients; auto chooses "
        "between the two. Across cells is the published recipe, which erases activity that all cells share.",
        advanced=True,
    )
    features: Features = setting(
        "signed",
        "Features",
        "Signed adds fine detail to the 16 published scattering coefficients. Traces skips scattering.",
        advanced=True,
    )


class LoopSettings(Section):
    alpha: float = setting(
        0.05, "Significance level", "The accepted chance of reporting a loop in noise.", ge=0.001, le=0.2
    )
    window_frames: int | None = setting(
        None,
        "Delay window (frames)",
        "Search at this one window, about a lap long. Choosing it by eye makes the p-value too small.",
        advanced=True,
        ge=8,
    )
    surrogates: int = setting(
        199,
        "Surrogates",
        "Copies of the recording drawn to confirm a loop. The smallest p-value is 2 / (this + 1).",
        advanced=True,
        ge=79,
        le=99_999,
    )
    max_loops: int = setting(4, "Most loops", "The search stops at this many.", advanced=True, ge=1, le=6)
    test: bool = setting(
        True,
        "Test the loops",
        "Off lists the trajectory's longest bars, untested, as the published recipe does.",
        advanced=True,
    )


class TrajectorySettings(Section):
    method: Literal["phate", "pca", "umap", "tsne"] = setting(
        "phate", "Embedding", "How the frames are laid out in three dimensions. The test does not use it."
    )
    neighbours: int = setting(
        20, "Neighbours", "How many similar frames each frame is tied to.", advanced=True, ge=2, le=200
    )
    quick: bool = setting(
        True,
        "Quick PHATE",
        "Embed a few hundred landmark frames and place the rest among them. Off uses PHATE's own defaults.",
        advanced=True,
    )
