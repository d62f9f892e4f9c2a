"""A file's pixels and calibration, in the file's own order of axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from napari_gsth.errors import InputError
from napari_gsth.io.refusals import cut_short, some

# Well above a light-sheet camera's 2304 x 2304, or a stitched mosaic; a header that claims more is damaged.
MAX_PLANE_PIXELS = 16384**2


@dataclass(frozen=True)
class Stack:
    """`array` has a shape and a dtype, and takes a tuple with an integer or a slice for each axis.

    `axes` has a letter for each: T, Z, Y, X, C (channel), S (colour), P (position), or Q (not named).
    """

    array: Any
    axes: str
    frame_rate: float | None = None
    pixel_size_um: float | None = None
    z_step_um: float | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Planes:
    """An array that is stored a plane at a time.

    `numbers` says which plane lies at each place on the leading axes, and `fill(numbers, out)` reads planes.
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
        out = np.empty((wanted.size, *self.plane_shape), self.dtype)
        self.fill(wanted.ravel().tolist(), out)
        return out.reshape(wanted.shape + self.plane_shape)[
            (slice(None),) * wanted.ndim + key[self.numbers.ndim :]
        ]


def in_order(shape: Sequence[int]) -> np.ndarray:
    """Plane numbers for a file that stores its planes with the last axis running fastest."""
    return np.arange(math.prod(shape)).reshape(shape)


@dataclass(frozen=True)
class RawArray:
    """An uncompressed array in a file. Each read maps it anew, so that its pages do not stay resident."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype
    fortran_order: bool = False

    def __getitem__(self, key: tuple[int | slice, ...]) -> np.ndarray:
        order: Any = "F" if self.fortran_order else "C"
        return np.array(np.memmap(self.path, self.dtype, "r", self.offset, self.shape, order)[key])

    def check_whole(self, time_axis: int = 0) -> None:
        """Refuse a file that is shorter than the array."""
        stored = max(self.path.stat().st_size - self.offset, 0)
        needed = math.prod(self.shape) * self.dtype.itemsize
        if stored < needed:
            frames = self.shape[time_axis]
            raise cut_short(self.path, frames * stored // needed, frames)


def pick_dataset(
    path: Path, names: Sequence[str], dataset: str | None, what: str
) -> tuple[str, tuple[str, ...]]:
    """The one of a file's `names` that the user asked for, or else the first; and a note on the others."""
    if not names:
        raise InputError(f"{path} holds no {what}. Check that it is the right file.")
    if dataset is None:
        note = f"The file holds {some(names)}. '{names[0]}' was used; pick another with --dataset."
        return names[0], (note,) if len(names) > 1 else ()
    for name in names:
        if f"/{name}".endswith(f"/{dataset.strip('/')}"):
            return name, ()
    raise InputError(f"{path} holds no {what} named '{dataset}'. Give --dataset one of: {some(names, 20)}.")
