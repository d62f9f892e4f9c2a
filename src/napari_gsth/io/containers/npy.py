"""NumPy's .npy files."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from ...errors import InputError
from ..refusals import cut_short, reading

# How much of a file is mapped at once, which matters where time is not its outer axis.
_MAPPED_BYTES = 2**25


@dataclass(frozen=True)
class RawArray:
    """An uncompressed array in a file, which is refused if the file is shorter.

    Whole rows are read at once. Any other read maps the file anew, so that its pages do not stay resident.
    """

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype
    fortran_order: bool = False

    def __post_init__(self) -> None:
        stored = max(self.path.stat().st_size - self.offset, 0)
        if stored < self.nbytes:
            frames = self.shape[-1 if self.fortran_order else 0]
            raise cut_short(self.path, frames * stored // self.nbytes, frames)

    def __getitem__(self, key: tuple[int | slice, ...]) -> np.ndarray:
        if self.fortran_order:
            return self.transposed[key[::-1]].T
        first, *inner = key
        if not isinstance(first, slice):
            return self[slice(first, first + 1), *inner][0]
        rows, shape = range(self.shape[0])[first], np.broadcast_to(0, self.shape)[key].shape
        if rows.step == 1 and shape[1:] == self.shape[1:]:
            start = self.offset + rows.start * (self.nbytes // self.shape[0])
            return np.fromfile(self.path, self.dtype, math.prod(shape), offset=start).reshape(shape)
        out = np.empty(shape, self.dtype)
        step = max(_MAPPED_BYTES * self.shape[0] // self.nbytes, 1)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            mapped = np.memmap(self.path, self.dtype, "r", self.offset, self.shape)
            out[start : start + step] = mapped[part.start : part.stop : part.step, *inner]
        return out

    @property
    def transposed(self) -> "RawArray":
        return replace(self, shape=self.shape[::-1], fortran_order=not self.fortran_order)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


def read_header(file: BinaryIO) -> tuple[tuple[int, ...], bool, np.dtype]:
    """The shape, whether the order is Fortran's, and the dtype."""
    return (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)


def open_array(path: Path) -> RawArray:
    """The array of numbers in a file, unread."""
    with reading(path), path.open("rb") as file:
        shape, fortran_order, dtype = read_header(file)
        if dtype.kind not in "buif" or not shape or 0 in shape:
            raise InputError(f"{path} holds no array of numbers. Save a plain array with numpy.save.")
        return RawArray(path, file.tell(), shape, dtype, fortran_order)


def read_array(path: Path) -> np.ndarray:
    array = open_array(path)
    return array[(slice(None),) * len(array.shape)]
