"""Open a microscope's file, or an array, as a lazy T[Z]YX movie."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..refusals import existing, reading
from ..timing import kept_frames, timing_of
from . import thorimage
from .axes import settle_axes
from .catalogue import open_stack
from .gaps import check_written, without_gaps
from .lazy import LazyFrames
from .sidecars import with_sidecars
from .stack import Planes, Stack, check_frame_size, check_plane_count


@dataclass(frozen=True, eq=False)
class Movie:
    """`data` is lazy, T[Z]YX, with the stored values. `notes` say, for the log, how the file was read.

    `times` holds each frame's seconds on the file's own clock, where it has timestamps, and
    `frame_rate` is one over their typical interval. Where a file shows gaps but no seconds, `ticks` holds
    each frame's place instead, in typical intervals. `camera_offset` is what a dark pixel reads, where the
    file states it.
    """

    data: Any
    frame_rate: float | None = None
    pixel_size_um: float | None = None
    z_step_um: float | None = None
    notes: tuple[str, ...] = ()
    times: np.ndarray | None = None
    ticks: np.ndarray | None = None
    camera_offset: float | None = None


def open_movie(
    path: str | PathLike[str],
    axes: str | None = None,
    channel: int = 0,
    *,
    position: int = 0,
    dataset: str | None = None,
    frames: slice | None = None,
) -> Movie:
    """Open a movie file, or a folder of frames, without reading its pixels.

    Parameters
    ----------
    path
        A movie in any of the formats that the manual's page on inputs lists.
    axes
        The file's axes in order, such as "TZCYX", where it names them wrongly or not at all.
    channel, position
        Which channel and which stage position to read, counted from 0.
    dataset
        The name of the movie, in a file or folder that holds several.
    frames
        The frames to keep. A step divides the frame rate.

    Returns
    -------
    Movie
        Its `data` is frames x (planes x) rows x columns, and reads from the file only what is indexed.
        `frame_rate`, `times`, `pixel_size_um` and `z_step_um` are None where the file does not state them.

    Raises
    ------
    InputError
        Where the file is damaged, is no time-lapse, or does not say what its axes are.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import numpy as np
    >>> import tifffile
    >>> path = pathlib.Path(tempfile.mkdtemp()) / "two_channels.tif"
    >>> header = {"axes": "TCYX", "finterval": 0.25}
    >>> tifffile.imwrite(path, np.ones((20, 2, 32, 48), np.uint16), imagej=True, metadata=header)
    >>> movie = open_movie(path, channel=1, frames=slice(10))
    >>> movie.data.shape, movie.frame_rate
    ((10, 32, 48), 4.0)
    >>> movie.data[3].shape
    (32, 48)
    """
    path = existing(path)
    with reading(path):
        stack = with_sidecars(open_stack(_whole_of(path), dataset, axes))
        movie = _as_movie(stack, str(path), axes, channel, position, frames)
    movie.data[-1]  # damage is likeliest at the end, and better found now than after a long run
    return movie


def movie_from_array(
    array: Any, axes: str | None = None, channel: int = 0, *, position: int = 0, frames: slice | None = None
) -> Movie:
    """A numpy, dask or zarr array as a movie, without a copy. The options are those of `open_movie`."""
    if isinstance(array, LazyFrames):
        stack = Stack(array, "TZYX" if array.ndim == 4 else "TYX")
    else:
        array = array if hasattr(array, "shape") else np.asarray(array)
        stack = Stack(array, "Q" * len(array.shape))
    return _as_movie(stack, "The image", axes, channel, position, frames)


def _whole_of(path: Path) -> Path:
    """ThorImage's description, or any one of its frames, stands for its folder."""
    is_part = path.name.startswith(("Chan", thorimage.DESCRIPTION)) and path.is_file()
    return path.parent if is_part and thorimage.description_of(path) else path


def _as_movie(
    stack: Stack, source: str, axes: str | None, channel: int, position: int, frames: slice | None
) -> Movie:
    shape, dtype = tuple(stack.array.shape), np.dtype(stack.array.dtype)
    if dtype.kind not in "buif" or 0 in shape:
        raise InputError(f"{source} holds no pixel values: it is {dtype} of shape {shape}. Choose a movie.")
    if isinstance(stack.array, Planes):
        check_frame_size(stack.array.plane_shape, source)
    roles, axis_notes = settle_axes(stack, source, axes, channel, position)
    stack = without_gaps(stack, roles, source)
    count = stack.array.shape[roles.index("T")]
    kept, frame_notes = kept_frames(count, frames, source)
    data = LazyFrames(stack.array, roles, kept, source)
    check_frame_size(data.shape[1:], source)
    with reading(source):
        check_plane_count(data.shape[:-2])
    if stack.blank is not None:
        check_written(data, stack.blank, source)
    rate, times, ticks = timing_of(count, stack.frame_rate, stack.times, stack.ticks).of_frames(kept)
    z_step = stack.z_step_um if data.ndim == 4 else None
    notes = (*stack.notes, *axis_notes, *frame_notes)
    offset = stack.camera_offsets[channel % len(stack.camera_offsets)]
    return Movie(data, rate, stack.pixel_size_um, z_step, notes, times, ticks, offset)
