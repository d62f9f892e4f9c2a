"""The settings of the stages from traces to loops."""

from pathlib import Path
from typing import Literal

from .section import Section, setting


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
    method: Literal["phate", "pca", "umap", "tsne", "autoencoder"] = setting(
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
    map: Path | None = setting(
        None,
        "Saved map",
        "For the autoencoder: a result of the same cells, whose map is applied in place of training one.",
        advanced=True,
    )
