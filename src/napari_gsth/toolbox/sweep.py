"""Line-sweep features of every frame, and of every cell's outline."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.ndimage import find_objects

from .. import drawing
from ..imaging.labels import rows_of
from ..progress import parallel_map, track
from ..result import Result
from ..settings.toolbox import SweepSettings
from ..topology.sweep import SweepFeatures, line_counts
from .coordinates import coordinates
from .findings import Findings, Material, Part
from .pictures import Pictures, movie_of, preparation, prepare, shapes_figure

# Thresholds lie between these percentiles of the pixels: above the background, and below stray hot pixels.
LEVEL_RANGE = (50, 99.95)
LEVEL_FRAMES = 64
LEVEL_PIXELS = 100_000
FRAME_BANDS = 16
OUTLINE_PIXELS = 24


def run(material: Material, settings: SweepSettings) -> Findings:
    frames, rows = np.unique(material.frames, return_inverse=True)
    pictures = prepare(movie_of(material, "The line sweep"), frames, settings)
    levels = _levels(pictures, settings.thresholds)
    sweep = SweepFeatures(levels, FRAME_BANDS).fit(_flat(pictures.background[None]))
    described = np.vstack(
        list(pictures.map(lambda _, images: sweep.transform(_flat(images)), "Sweeping lines"))
    )[rows]
    counts = described.reshape(len(described), len(levels), 3, -1)[:, :, 0]
    pieces = counts.mean(axis=(1, 2))
    outlines = _outline_columns(material)
    return Findings(
        frame_columns={"sweep_pieces": pieces} | coordinates(described, "sweep", 3),
        cell_columns=outlines,
        tables={"sweep_levels": pd.DataFrame({"level": levels, "pieces": counts.mean(axis=(0, 2))})},
        scores={
            "sweep_pieces_mean": float(pieces.mean()),
            "outline_pieces_mean": float(outlines["outline_pieces"].mean()),
        },
        features={"sweep": described},
    )


def _flat(pictures: np.ndarray) -> np.ndarray:
    """A stack of images as it is, or a stack of volumes as their brightest values along z."""
    return pictures if pictures.ndim == 3 else np.fmax.reduce(pictures, axis=1)


def _levels(pictures: Pictures, count: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    sampled = rng.permutation(pictures.frames)[:LEVEL_FRAMES, None]
    images = parallel_map(lambda frame: _flat(pictures.read(frame)).ravel(), sampled, None)
    values = np.concatenate([rng.choice(image, min(image.size, LEVEL_PIXELS)) for image in images])
    low, high = np.nanpercentile(values, LEVEL_RANGE)
    return np.linspace(low, high, count + 2)[1:-1]


def _outline_columns(material: Material) -> dict[str, np.ndarray]:
    """`outline_pieces` is 1 for a convex cell, and more for a branched or hollow one."""
    assert material.labels is not None
    labels, numbers = material.labels, material.graph.labels
    # Labels may be far larger than their count, so they are renumbered before their boxes are listed.
    rows = rows_of(numbers, labels) + 1
    masks = [_flat((rows[box] == row)[None])[0] for row, box in enumerate(find_objects(rows), 1)]
    crossed = [np.concatenate(line_counts(mask[None]), axis=1) for mask in track(masks, "Sweeping outlines")]
    outlines = np.array([_in_square(mask) for mask in masks])
    described = SweepFeatures([0.5]).fit_transform(outlines)
    pieces = np.array([counts[counts > 0].mean() for counts in crossed])
    return {"outline_pieces": pieces} | coordinates(described, "outline", 2)


def _in_square(mask: np.ndarray) -> np.ndarray:
    """The outline centred in a square that it just fills, so that its shape counts and its size does not."""
    side = max(mask.shape)
    square = np.pad(mask, [((side - length) // 2, (side - length + 1) // 2) for length in mask.shape])
    lines = ((np.arange(OUTLINE_PIXELS) + 0.5) * side / OUTLINE_PIXELS).astype(int)
    return square[np.ix_(lines, lines)]


def describe(result: Result) -> Part:
    settings = result.settings.toolbox.sweep
    return Part(
        "Line sweep",
        "A line across a frame crosses more pieces when more separate spots are bright. A line across a "
        "convex cell crosses one piece, and more where the cell is branched or hollow.",
        _figure,
        f"Runs of pixels were counted along each row and column, at {settings.thresholds} thresholds, "
        f"for {preparation(settings)}.",
    )


def _figure(result: Result) -> drawing.Figure:
    """The cells by their outlines, the trajectory of the frames' features, and their pieces over time."""
    figure, axes = shapes_figure(result, "sweep", {"sweep_pieces": "Pieces a line"})
    if result.summary.nodes == "cells":
        colours = drawing.colour_by(
            axes, result.cells["outline_pieces"], "Outline: pieces a line", "coolwarm"
        )
        drawing.draw_tissue(axes, result, colours)
    else:
        axes.plot("level", "pieces", "o-", data=result.toolbox["sweep_levels"], color=drawing.group_colour(0))
        axes.set(xlabel="Threshold (intensity)", ylabel="Mean pieces a line")
    return figure
