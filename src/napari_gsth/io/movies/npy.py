"""NumPy's .npy files."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from ...errors import InputError
from ..refusals import reading
from .stack import RawArray, Stack


def read_header(file: BinaryIO) -> tuple[tuple[int, ...], bool, np.dtype]:
    """The shape, whether the order is Fortran's, and the dtype."""
    return (npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0)(file)


def open_array(path: Path) -> RawArray:
    """The array of numbers in a file, unread."""
    with reading(path), path.open("rb") as file:
        shape, fortran_order, dtype = read_header(file)
        array = RawArray(path, file.tell(), shape, dtype, fortran_order)
    if dtype.kind not in "buif" or not shape or 0 in shape:
        raise InputError(f"{path} holds no array of numbers. Save a plain array with numpy.save.")
    array.check_whole()
    return array


def read_array(path: Path) -> np.ndarray:
    array = open_array(path)
    return array[(slice(None),) * len(array.shape)]


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    array = open_array(path)
    return Stack(array, "Q" * len(array.shape))
