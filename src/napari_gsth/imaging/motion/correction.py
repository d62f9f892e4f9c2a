"""A movie's motion, and undoing it as frames are read."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ..frames import Frames, check_movie, read_volumes
from ..pixels import move_back


@dataclass(frozen=True)
class Motion:
    """`shifts` (frames x 2 or 3) says how far the tissue has moved in pixels, in array order.

    `bad_frames` marks frames that are blank or match nothing. Without `landmarks`, no shift can be measured.
    """

    shifts: np.ndarray
    bad_frames: np.ndarray
    landmarks: bool = True

    @classmethod
    def none(cls, movie: Frames) -> "Motion":
        """No correction. The movie is not read: `extract_traces` flags its blank frames."""
        frames = movie.shape[0]
        return cls(np.zeros((frames, len(movie.shape) - 1), np.float32), np.zeros(frames, bool))

    @property
    def is_still(self) -> bool:
        return not self.shifts.any()


def check_motion(movie: Frames, motion: Motion | None) -> None:
    """Refuse anything but a movie, and a motion that is not this movie's."""
    check_movie(movie)
    shape = (movie.shape[0], len(movie.shape) - 1)
    if motion is not None and not (isinstance(motion, Motion) and motion.shifts.shape == shape):
        raise InputError(f"The motion must have {shape[0]} shifts. Use estimate_motion on this same movie.")


def read_steady(movie: Frames, motion: Motion | None, frames: slice) -> np.ndarray:
    """These frames as TZYX with their motion undone. What lay outside the field is NaN."""
    volumes = read_volumes(movie, frames)
    if motion is None or not motion.shifts[frames].any():
        return volumes
    shifts = np.pad(motion.shifts[frames].astype(float), ((0, 0), (4 - len(movie.shape), 0)))
    moved = np.empty(volumes.shape, np.float32)
    for volume, shift, out in zip(volumes, shifts, moved, strict=True):
        move_back(volume, shift, out)
    return moved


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
