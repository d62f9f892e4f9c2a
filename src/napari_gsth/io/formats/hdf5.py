"""Movies in HDF5 files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..units import positive
from .stack import Stack, axis_letters, pick_dataset

_RATE_NAMES = ("fr", "frame_rate", "framerate", "imaging_rate")


@dataclass(frozen=True)
class StoredDataset:
    """A dataset whose file is open only during a read, so that other programs may use it."""

    path: Path
    name: str
    shape: tuple[int, ...]
    dtype: np.dtype

    @classmethod
    def of(cls, path: Path, dataset: Any) -> "StoredDataset":
        return cls(path, dataset.name, dataset.shape, dataset.dtype)

    def __getitem__(self, key: tuple[int | slice, ...]) -> np.ndarray:
        with h5py.File(self.path) as file:
            return file[self.name][key]


def members(file: Any) -> dict[str, Any]:
    """Every group and dataset of a file, by its path."""
    found: dict[str, Any] = {}
    file.visititems(found.__setitem__)
    return found


def text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    with h5py.File(path) as file:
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
        return Stack(
            StoredDataset.of(path, movie), _axes(movie), rate, positive(voxel[-1]), positive(voxel[-3]), notes
        )


def _axes(movie: Any) -> str:
    stated = movie.attrs.get("axes", [axis.label for axis in movie.dims])
    names = list(text(stated) if isinstance(stated, str | bytes) else map(text, stated))
    return axis_letters(names) if len(names) == movie.ndim else "Q" * movie.ndim
