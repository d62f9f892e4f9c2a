"""Movies in HDF5 files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..containers.arrays import opened_contents
from ..containers.hdf5 import is_written, text
from ..refusals import pick_dataset
from ..units import positive
from .stack import Proxy, Stack, axis_letters


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    with opened_contents(path) as contents:
        images = [] if contents.footprints else sorted(contents.matrices, key=lambda image: -image.data.size)
        names = [array.name for array in contents.movies or images if isinstance(array.data, h5py.Dataset)]
        name, notes = pick_dataset(path, names, dataset, "movie")
        movie, said = contents.arrays[name].data, list(notes)
        axes = _axes(movie)
        rate, times, ticks = contents.timing(contents.arrays[name], movie.shape[max(axes.find("T"), 0)], said)
        stated = {**movie.file.attrs, **movie.parent.attrs, **movie.attrs}
        voxel = [None, None, None, *np.ravel(stated.get("element_size_um", ()))]  # Fiji's, as z, y, x
        stack = stack_of(path, movie, axes, rate, positive(voxel[-1]), positive(voxel[-3]), tuple(said))
    return replace(stack, times=times, ticks=ticks)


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
