"""A movie's motion, and undoing it as frames are read."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ..frames import Frames, check_movie, read_volumes
from ..pixels import move_back, warp_back


@dataclass(frozen=True)
class Motion:
    """`shifts` (frames x 2 or 3) says how far the tissue has moved in pixels, in array order.

    `bad_frames` marks frames that are blank or match nothing. Without `landmarks`, no shift can be measured.
    Where the tissue bends, `warps` (frames x planes x (y, x) x rows x columns) adds a shift at each node of
    a grid from corner to corner. `scan_offset_px` is how far the odd rows lie to the right of the even ones.
    """

    shifts: np.ndarray
    bad_frames: np.ndarray
    landmarks: bool = True
    warps: np.ndarray | None = None
    scan_offset_px: float = 0.0

    @classmethod
    def none(cls, movie: Frames) -> "Motion":
        """No correction. The movie is not read: `extract_traces` flags its blank frames."""
        frames = movie.shape[0]
        return cls(np.zeros((frames, len(movie.shape) - 1), np.float32), np.zeros(frames, bool))

    @property
    def bend_px(self) -> np.ndarray:
        """For each frame, the root mean square length of its warp."""
        if self.warps is None:
            return np.zeros(len(self.shifts), np.float32)
        return np.sqrt(np.square(self.warps).sum(axis=2).mean(axis=(1, 2, 3)))

    @property
    def is_still(self) -> bool:
        return not self.shifts.any() and self.warps is None and not self.scan_offset_px


def check_motion(movie: Frames, motion: Motion | None) -> None:
    """Refuse anything but a movie, and a motion that is not this movie's."""
    check_movie(movie)
    shape = (movie.shape[0], len(movie.shape) - 1)
    if motion is not None and not (isinstance(motion, Motion) and motion.shifts.shape == shape):
        raise InputError(f"The motion must have {shape[0]} shifts. Use estimate_motion on this same movie.")


def read_steady(movie: Frames, motion: Motion | None, frames: slice) -> np.ndarray:
    """These frames as TZYX with their motion undone. What lay outside the field is NaN."""
    volumes = read_volumes(movie, frames)
    if motion is None:
        return volumes
    if motion.scan_offset_px:
        volumes = _lines_aligned(volumes, motion.scan_offset_px)
    if motion.warps is None and not motion.shifts[frames].any():
        return volumes
    shifts = np.pad(motion.shifts[frames].astype(float), ((0, 0), (4 - len(movie.shape), 0)))
    moved = np.empty(volumes.shape, np.float32)
    for index, (volume, shift, out) in enumerate(zip(volumes, shifts, moved, strict=True)):
        if motion.warps is None:
            move_back(volume, shift, out)
        else:
            warp_back(volume, motion.warps[frames][index] + shift[1:, None, None], out)
    return moved


def _lines_aligned(volumes: np.ndarray, offset_px: float) -> np.ndarray:
    """With the odd rows moved back. Where one then ends early, the row above goes on for it."""
    aligned = volumes.astype(np.float32)
    for volume, out in zip(volumes, aligned, strict=True):
        odd = np.empty(volume[:, 1::2].shape, np.float32)
        move_back(volume[:, 1::2], np.array([0, 0, offset_px]), odd)
        out[:, 1::2] = np.where(np.isnan(odd), volume[:, :-1:2], odd)
    return aligned


class SteadyMovie:
    """A float32 movie whose frames are corrected as they are indexed. napari takes it as layer data."""

    dtype = np.dtype(np.float32)

    def __init__(self, movie: Frames, motion: Motion) -> None:
        self._movie, self._motion = movie, motion
        self.shape = tuple(movie.shape)
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> np.ndarray:
        when, *where = (key or (...,)) if isinstance(key, tuple) else (key,)
        if when is ...:
            return self[:][key]
        frames = np.arange(len(self))[when]
        if isinstance(when, slice) and when.step is None and frames.size:
            values = read_steady(self._movie, self._motion, slice(int(frames[0]), int(frames[-1]) + 1))
            return values.astype(np.float32, copy=False).reshape(-1, *self.shape[1:])[:, *where]
        values = np.empty((frames.size, *self.shape[1:]), np.float32)
        for out, frame in zip(values, frames.ravel().tolist(), strict=True):
            out[:] = read_steady(self._movie, self._motion, slice(frame, frame + 1)).reshape(out.shape)
        return values[(slice(None) if frames.ndim else 0, *where)]


def steady(movie: Frames, motion: Motion) -> Frames:
    """The movie with its motion undone, computed as it is read.

    Parameters
    ----------
    movie
        A T[Z]YX array, in memory or not.
    motion
        From `estimate_motion`.

    Returns
    -------
    Frames
        Float32, and NaN where the tissue had left the field. A still movie is returned as it is.

    Examples
    --------
    >>> movie = np.array([[[0, 7, 0]], [[0, 0, 7]]])
    >>> steady(movie, Motion(np.array([[0, 0], [0, 1]]), np.zeros(2, bool)))[1]
    array([[ 0.,  7., nan]], dtype=float32)
    """
    check_motion(movie, motion)
    return movie if motion.is_still else SteadyMovie(movie, motion)
