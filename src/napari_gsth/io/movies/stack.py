"""A file's pixels and calibration, in the file's own order of axes."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError

# A volume of 2048 x 2048 x 250, well above a light-sheet's time-lapse. A header that claims more is damaged.
MAX_FRAME_PIXELS = 2**30
# Each plane has an entry in an index. A day of 30 planes a second is 2.6 million.
MAX_PLANES = 20_000_000
MISSING = -1
_AXIS_WORDS = {
    **dict.fromkeys(["time", "frame", "frames"], "T"),
    **dict.fromkeys(["plane", "planes", "depth"], "Z"),
    **dict.fromkeys(["row", "rows", "height"], "Y"),
    **dict.fromkeys(["column", "columns", "width"], "X"),
    **dict.fromkeys(["channel", "channels"], "C"),
}


@dataclass(frozen=True)
class Stack:
    """`array` has a shape and a dtype, and takes a tuple with an integer or a slice for each axis.

    `axes` has a letter for each: T, Z, Y, X, C (channel), S (colour), P (position), or Q (not named).
    `files` are those that it spans.
    `times` and `ticks` are the `stamps` and `counts` of `timing_of`, one for each time point.
    `blank` is the value that unwritten parts read as, where the file may have some.
    `camera_offsets` are what a dark pixel reads, in each channel or in all, where the file states it.
    `join` opens several such files as one movie, where the format has its own rule for that.
    """

    array: Any
    axes: str
    frame_rate: float | None = None
    pixel_size_um: float | None = None
    z_step_um: float | None = None
    notes: tuple[str, ...] = ()
    files: frozenset[Path] = frozenset()
    blank: float | None = None
    times: np.ndarray | None = None
    ticks: np.ndarray | None = None
    join: Callable[[Sequence[Path]], "Stack"] | None = None
    camera_offsets: tuple[float | None, ...] = (None,)

    @property
    def frame_axes(self) -> str:
        """The letters, with the last two unnamed axes as the image."""
        return self.axes[:-2] + "YX" if self.axes.endswith("QQ") else self.axes


@dataclass(frozen=True)
class Proxy:
    """An array that `read(key)` fetches."""

    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[Any], np.ndarray]

    def __getitem__(self, key: tuple[int | slice, ...]) -> np.ndarray:
        return self.read(key)


@dataclass(frozen=True)
class Planes:
    """An array that is stored a plane at a time.

    `numbers` says which plane lies at each place on the leading axes, or is MISSING there.
    `fill(numbers, out)` reads planes.
    """

    numbers: np.ndarray
    plane_shape: tuple[int, ...]
    dtype: np.dtype
    fill: Callable[[list[int], np.ndarray], None]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.numbers.shape + self.plane_shape

    def __getitem__(self, key: tuple[int | slice, ...]) -> np.ndarray:
        wanted = np.asarray(self.numbers[key[: self.numbers.ndim]])
        if (wanted == MISSING).any():
            raise EOFError("some of its images are missing")
        out = np.empty((wanted.size, *self.plane_shape), self.dtype)
        self.fill(wanted.ravel().tolist(), out)
        return out.reshape(wanted.shape + self.plane_shape)[
            (slice(None),) * wanted.ndim + key[self.numbers.ndim :]
        ]


def check_frame_size(shape: Sequence[int], source: Path | str) -> None:
    if math.prod(map(int, shape)) > MAX_FRAME_PIXELS:
        raise InputError(
            f"{source} states frames of shape {tuple(shape)}, and the limit is {MAX_FRAME_PIXELS:,} pixels. "
            "If it is not damaged, bin or crop it."
        )


def check_plane_count(shape: Sequence[int]) -> None:
    """Raises within `reading`, which names the file."""
    if (count := math.prod(map(int, shape))) > MAX_PLANES:
        raise ValueError(f"it states {count:,} images, and the limit is {MAX_PLANES:,}")


def in_order(shape: Sequence[int]) -> np.ndarray:
    """Plane numbers for a file that stores its planes with the last axis running fastest."""
    check_plane_count(shape)
    return np.arange(math.prod(shape)).reshape(shape)


def on_grid(places: Sequence[tuple[Any, ...]]) -> np.ndarray:
    """Plane numbers from each plane's place on the leading axes, and MISSING where no plane lies."""
    ranks = [
        {value: rank for rank, value in enumerate(sorted(set(axis)))} for axis in zip(*places, strict=True)
    ]
    check_plane_count([len(rank) for rank in ranks])
    numbers = np.full([len(rank) for rank in ranks], MISSING)
    for number, place in enumerate(places):
        numbers[tuple(rank[value] for rank, value in zip(ranks, place, strict=True))] = number
    return numbers


def axis_letters(names: Iterable[str | None], positions: str = "") -> str:
    """A library's names of axes as our letters. `positions` are its own letters for stages and tiles."""
    letters = (_AXIS_WORDS.get(str(name).lower(), str(name).upper()) for name in names)
    return "".join("P" if a in {*positions} else a if a in {*"TZYXCS"} else "Q" for a in letters)
