"""Reading a movie of any length a few frames at a time."""

import math
from typing import Any, Protocol

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..errors import InputError

# 32 frames of 512 x 512: few enough calls to the reader, and little memory for each thread.
CHUNK_PIXELS = 2**23
# Small frames are still cut into chunks, so that threads share them and Cancel is heard.
MAX_CHUNK_FRAMES = 128
# A sample is short runs of frames spread over the movie; runs spare a video's decoder.
SAMPLE_RUNS = 24
RUN_FRAMES = 3
SAMPLE_PIXELS = 2**26
# 64 planes of 2048 x 2048. The summary images take about 100 bytes for each pixel of one frame.
MAX_FRAME_PIXELS = 2**28
# Tissue is taken to move by no more than this share of a frame's side.
MAX_SHIFT_SHARE = 0.2
# Zeros round a picture are a border only if this share of the picture itself is not zero.
MIN_LIT_SHARE = 0.5
# The wedges that a rotation leaves are recognised where this share of the picture's middle is not zero.
MIN_SOLID_SHARE = 0.99
# Fewer black pixels at the edge are dead or dark ones.
MIN_BORDER_PIXELS = 8
# A frame with less than this share of the contrast of the quieter frames is blank.
BLANK_CONTRAST = 0.1


class Frames(Protocol):
    """Any T[Z]YX array, in memory or not, that can be sliced along time from several threads."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: Any, /) -> Any: ...


def check_movie(movie: Frames) -> None:
    """Refuse an array that is not T[Z]YX, or whose frames are too large."""
    if not hasattr(movie, "shape"):
        raise InputError(
            f"The movie must be an array, not a {type(movie).__name__}. Use open_movie(path).data."
        )
    if len(movie.shape) not in (3, 4) or 0 in movie.shape:
        raise InputError(
            f"The movie has the shape {tuple(movie.shape)}, but it must be frames x rows x columns or "
            "frames x planes x rows x columns. Pick one channel, and give a single image as image[None]."
        )
    if math.prod(movie.shape[1:]) > MAX_FRAME_PIXELS:
        raise InputError(
            f"One frame of the movie has the shape {tuple(movie.shape[1:])}, and the limit is "
            f"{MAX_FRAME_PIXELS:,} pixels. Crop or bin the movie."
        )


def chunks(movie: Frames, start: int = 0, stop: int | None = None) -> list[slice]:
    """Slices that cover the frames from `start` to `stop`, each small enough to hold in memory."""
    stop = movie.shape[0] if stop is None else stop
    step = min(max(CHUNK_PIXELS // math.prod(movie.shape[1:]), 1), MAX_CHUNK_FRAMES)
    return [slice(first, min(first + step, stop)) for first in range(start, stop, step)]


def sample_runs(movie: Frames) -> list[slice]:
    """Slices that stand for the whole movie, and together are small enough to hold in memory."""
    frames = movie.shape[0]
    runs = int(np.clip(SAMPLE_PIXELS // (RUN_FRAMES * math.prod(movie.shape[1:])), 3, SAMPLE_RUNS))
    starts = np.unique(np.linspace(0, frames - 1, runs).astype(int) // RUN_FRAMES * RUN_FRAMES)
    return [slice(start, min(start + RUN_FRAMES, frames)) for start in starts.tolist()]


def volume_shape(movie: Frames) -> tuple[int, int, int]:
    """Planes, rows and columns. A flat movie has one plane."""
    return math.prod(movie.shape[1:-2]), movie.shape[-2], movie.shape[-1]


def blank_frames(spread: np.ndarray) -> np.ndarray:
    """A mask of the black, saturated or missing frames, from each frame's standard deviation."""
    lit = spread > 0
    if not lit.any():
        return np.isnan(spread)
    return ~(spread > BLANK_CONTRAST * np.quantile(spread[lit], 0.25))


def read_volumes(movie: Frames, frames: slice) -> np.ndarray:
    """These frames as TZYX, of uint16 or float32.

    The black borders that another program's registration leaves are NaN, as they hold no measurement.
    A border always takes a corner.
    """
    values = np.asarray(movie[frames])
    dtype = np.uint16 if values.dtype.kind == "u" and values.itemsize <= 2 else np.float32
    volumes = np.ascontiguousarray(values, dtype).reshape(-1, *volume_shape(movie))
    black_corner = (volumes[..., [0, -1], :][..., [0, -1]] == 0).any(axis=(2, 3))
    fields = {
        (t, z): field
        for t, z in np.argwhere(black_corner)
        if (field := _within_borders(volumes[t, z])) is not None
    }
    if not fields:
        return volumes
    marked = volumes.astype(np.float32)
    for plane, field in fields.items():
        marked[plane][~field] = np.nan
    return marked


def _within_borders(image: np.ndarray) -> np.ndarray | None:
    """A mask of what lies within a border of zeros. None where zero is only the dark of the picture."""
    lit = image != 0
    margins = [int(MAX_SHIFT_SHARE * side) for side in lit.shape]
    middle = lit[margins[0] : -margins[0] or None, margins[1] : -margins[1] or None]
    if np.count_nonzero(middle) < MIN_SOLID_SHARE * middle.size:
        # Among so many dark pixels, only whole lines can be told for a border.
        rows, columns = lit.any(axis=1), lit.any(axis=0)
        widths = [max(lines.argmax(), lines[::-1].argmax()) for lines in (rows, columns)]
        share = np.count_nonzero(lit) / max(rows.sum() * columns.sum(), 1)
        if not any(widths) or np.greater(widths, margins).any() or share <= MIN_LIT_SHARE:
            return None
        lit = rows[:, None] & columns
    rows = lit.any(axis=1)
    rows[rows.argmax() : len(rows) - rows[::-1].argmax()] = True
    before, after, width = lit.argmax(axis=1), lit[:, ::-1].argmax(axis=1), lit.shape[1]
    if rows.all() and np.sum(before + after) < MIN_BORDER_PIXELS:
        return None
    # The pixels beside a border were interpolated with it.
    before, after = (
        maximum_filter1d(np.where(rows, dark + (dark > 0), width), 3)[:, None] for dark in (before, after)
    )
    return (before <= np.arange(width)) & (np.arange(width) < width - after)
