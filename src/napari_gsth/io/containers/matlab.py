"""MATLAB's files, of any version."""

import warnings
from pathlib import Path
from typing import Any

import h5py
from pymatreader import read_mat, whosmat

from ...errors import InputError
from .hdf5 import open_hdf5

# The file is read whole, and is usually compressed.
MAX_MATLAB_BYTES = 4 * 10**9


def read_variables(path: Path) -> dict[str, Any]:
    """Structs are dictionaries, and arrays have MATLAB's order of axes, without those of length 1."""
    if path.stat().st_size > MAX_MATLAB_BYTES:
        raise InputError(
            f"{path} is over {MAX_MATLAB_BYTES // 10**9} GB, which is the limit for a MATLAB file. "
            "Save the traces in a file without the movie."
        )
    _refuse_damage(path)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of objects that it passes over
        return read_mat(path)


def variable_names(path: Path) -> set[str]:
    _refuse_damage(path)
    return {name for name, _, _ in whosmat(path)}


def _refuse_damage(path: Path) -> None:
    """That on which the HDF5 library would hang."""
    if h5py.is_hdf5(path):
        open_hdf5(path).close()
