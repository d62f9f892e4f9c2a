"""A movie's frames made ready for the analyses that need no cells, a few at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.ndimage import find_objects, gaussian_filter

from .. import drawing
from ..errors import InputError
from ..imaging.frames import Frames, check_movie
from ..progress import parallel_map
from ..result import Result
from ..settings.toolbox import FrameSettings
from .findings import Material

Value = TypeVar("Value")

# Chunks are small, so that every core has work until the end.
CHUNK_PIXELS = 2**20
MOST_CHUNK_FRAMES = 64


@dataclass(frozen=True, eq=False)
class Pictures:
    """Chosen frames, cropped to the mask, less the mean image, and smoothed. NaN lies outside the mask."""

    movie: Frames
    frames: np.ndarray
    box: tuple[slice, ...]
    background: np.ndarray
    smoothing_px: float

    def read(self, frames: np.ndarray) -> np.ndarray:
        """These frames, which must be consecutive."""
        values = _cropped(self.movie, frames, self.box) - self.background
        inside = np.isfinite(values)
        if inside.all():
            return self._smoothed(values)
        # Dividing by the smoothed mask keeps what lies outside it from leaking in.
        weights = np.where(inside, self._smoothed(inside.astype(np.float32)), np.nan)
        return self._smoothed(np.where(inside, values, 0)) / weights

    def map(self, function: Callable[[np.ndarray, np.ndarray], Value], doing: str) -> Iterator[Value]:
        """`function(frames, pictures)` for a few frames at a time, in order, on every core."""
        chunks = frame_chunks(self.movie, self.frames)
        return parallel_map(lambda frames: function(frames, self.read(frames)), chunks, doing)

    def _smoothed(self, values: np.ndarray) -> np.ndarray:
        return gaussian_filter(values, self.smoothing_px, axes=(-2, -1), truncate=3)


def prepare(movie: Frames, frames: np.ndarray | None, settings: FrameSettings) -> Pictures:
    check_movie(movie)
    every = np.arange(movie.shape[0])
    chosen = every if frames is None else np.intersect1d(every, frames).astype(int)
    if frames is not None and not (len(chosen) and np.array_equal(chosen, frames)):
        raise InputError(f"The frames must be rising numbers from 0 to {every[-1]}.")
    mask = np.ones(movie.shape[1:], bool)
    if settings.mask is not None:
        from ..io.cells.labels import read_labels

        mask = read_labels(settings.mask, mask.shape)[0] > 0
        if not mask.any():
            raise InputError(f"{settings.mask} marks no pixel. Give a mask that is above 0 in the tissue.")
    box = find_objects(mask.view(np.uint8))[0]
    background = np.where(mask[box], 0, np.nan)
    if settings.image == "change":
        background += _mean_image(movie, chosen, box)
    return Pictures(movie, chosen, box, background.astype(np.float32), settings.smoothing_px)


def movie_of(material: Material, analysis: str) -> Frames:
    if material.movie is None:
        raise InputError(f"{analysis} needs a movie, and these are traces. Give the movie, or switch it off.")
    return material.movie


def preparation(settings: FrameSettings) -> str:
    """What `prepare` does, for the methods paragraph."""
    steps = [
        "less the mean image" if settings.image == "change" else "",
        f"smoothed by a Gaussian of sigma {settings.smoothing_px:g} px" if settings.smoothing_px else "",
        "within a mask" if settings.mask else "",
    ]
    return ", ".join(["each frame", *filter(None, steps)])


def shapes_figure(result: Result, name: str, series: dict[str, str]) -> tuple[drawing.Figure, drawing.Axes]:
    """These labelled columns of the frames against time, the trajectory `name`, and a free panel."""
    bands, height = drawing.interval_bands(result), 1.3
    figure, boxes = drawing.upper_row(height * len(series) + drawing.BAND_HEIGHT * len(bands), 2)
    for row, (column, label) in enumerate(series.items()):
        axes = drawing.time_panel(figure, result, height - 0.12, label, raised=row * height)
        drawing.draw_series(axes, result, {column: result.frames[column].to_numpy(float)})
    drawing.draw_bands(axes, result, bands)
    axes = drawing.panel(figure, boxes[1], title=f"Trajectory of the {name} features")
    colours = drawing.colour_by(axes, drawing.time_of(result), drawing.time_label(result))
    drawing.draw_dots(axes, result.frames[[f"{name}_1", f"{name}_2"]].to_numpy(float), colours)
    return figure, drawing.panel(figure, boxes[0])


def frame_chunks(movie: Frames, frames: np.ndarray) -> list[np.ndarray]:
    """The frames in short consecutive runs."""
    step = min(max(CHUNK_PIXELS // math.prod(movie.shape[1:]), 1), MOST_CHUNK_FRAMES)
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    return [run[start : start + step] for run in runs for start in range(0, len(run), step)]


def _cropped(movie: Frames, frames: np.ndarray, box: tuple[slice, ...]) -> np.ndarray:
    return np.asarray(movie[int(frames[0]) : int(frames[-1]) + 1])[:, *box].astype(np.float32)


def _mean_image(movie: Frames, frames: np.ndarray, box: tuple[slice, ...]) -> np.ndarray:
    def totals(chunk: np.ndarray) -> np.ndarray:
        values = _cropped(movie, chunk, box)
        known = np.isfinite(values)
        return np.stack([np.where(known, values, 0).sum(0, float), known.sum(0)])

    total, count = np.asarray(sum(parallel_map(totals, frame_chunks(movie, frames), "Averaging the frames")))
    return total / count.clip(1)
