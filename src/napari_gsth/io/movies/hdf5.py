"""Movies in HDF5 files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..containers.hdf5 import is_written, members, open_hdf5, text
from ..refusals import pick_dataset
from ..units import positive
from .stack import Proxy, Stack, axis_letters

_RATE_NAMES = ("fr", "frame_rate", "framerate", "imaging_rate")


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    with open_hdf5(path) as file:
        arrays = {
            name: node
            for name, node in members(file).items()
            if isinstance(node, h5py.Dataset) and node.ndim >= 2 and node.dtype.kind in "buif"
        }
        names = [name for name in arrays if arrays[name].ndim > 2] or list(arrays)
        name, notes = pick_dataset(path, sorted(names, key=lambda name: -arrays[name].size), dataset, "movie")
        movie = arrays[name]
        stated = {**file.attrs, **movie.parent.attrs, **movie.attrs}
        rate = next((positive(np.ravel(stated[key])[0]) for key in _RATE_NAMES if key in stated), None)
        voxel = [None, None, None, *np.ravel(stated.get("element_size_um", ()))]  # Fiji's, as z, y, x
        sizes = positive(voxel[-1]), positive(voxel[-3])
        return stack_of(path, movie, _axes(movie), rate, *sizes, notes)


def stack_of(path: Path, dataset: Any, *facts: Any) -> Stack:
    """The file is open only during a read, so that other programs may use it."""
    name = dataset.name

    def read(key: Any) -> np.ndarray:
        with h5py.File(path) as file:
            return file[name][key]

    blank = dataset.fillvalue if dataset.is_virtual or not is_written(dataset) else None
    return replace(Stack(Proxy(dataset.shape, dataset.dtype, read), *facts), blank=blank)


def _axes(movie: Any) -> str:
    stated = movie.attrs.get("axes", [axis.label for axis in movie.dims])
    names = list(text(stated) if isinstance(stated, str | bytes) else map(text, stated))
    return axis_letters(names) if len(names) == movie.ndim else "Q" * movie.ndim
