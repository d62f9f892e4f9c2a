"""Movies in HDF5 files."""

import mmap
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..refusals import pick_dataset
from ..units import positive
from .gaps import check_stored, chunk_count
from .stack import Stack, axis_letters

_RATE_NAMES = ("fr", "frame_rate", "framerate", "imaging_rate")
_HEAP = b"GCOL\x01\0\0\0"
# Writers put their text at the two ends of a file. To search all of it would be to read the movie.
_SEARCHED_BYTES = 2**23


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


def open_hdf5(path: Path) -> Any:
    """The file, unless a heap of its text is damaged: the HDF5 library would walk that heap for ever."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as stored:
        for start in {0, max(len(stored) - _SEARCHED_BYTES, 0)}:
            end = start + _SEARCHED_BYTES
            while (start := stored.find(_HEAP, start + 1, end)) >= 0:
                _check_heap(stored, start)
    return h5py.File(path)


def _check_heap(stored: mmap.mmap, start: int) -> None:
    """Entries have a header of 16 bytes and fill the heap. Only entry 0, the free space, counts its own."""
    place, end = start + 16, start + struct.unpack_from("<Q", stored, start + 8)[0]
    while place + 16 <= end:
        index, size = struct.unpack_from("<H6xQ", stored, place)
        step = 16 + -(-size // 8) * 8 if index else size
        if not 16 <= step <= end - place:
            raise ValueError("a heap of its text is broken")
        place += step


def members(file: Any) -> dict[str, Any]:
    """Every group and dataset of a file, by its path."""
    found: dict[str, Any] = {}
    file.visititems(found.__setitem__)
    return found


def text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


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
        return Stack(StoredDataset.of(path, movie), _axes(movie), rate, *sizes, notes, blank=blank_of(movie))


def blank_of(dataset: Any) -> float | None:
    """What the unwritten parts of a dataset read as, if it may have any."""
    return dataset.fillvalue if dataset.is_virtual or _stored_share(dataset) < 1 else None


def read_whole(dataset: Any) -> np.ndarray:
    """A dataset of traces, which unlike a movie is never left unwritten on purpose."""
    if not dataset.is_virtual and dataset.size and _stored_share(dataset) < 1:
        raise EOFError(f"part of {dataset.name} was never written")
    return dataset.astype(np.float32)[()]


def _stored_share(dataset: Any) -> float:
    if dataset.chunks:
        share = dataset.id.get_num_chunks() / max(chunk_count(dataset.shape, dataset.chunks), 1)
    else:
        share = float(dataset.id.get_storage_size() > 0)
    check_stored(dataset.shape, share)
    return share


def _axes(movie: Any) -> str:
    stated = movie.attrs.get("axes", [axis.label for axis in movie.dims])
    names = list(text(stated) if isinstance(stated, str | bytes) else map(text, stated))
    return axis_letters(names) if len(names) == movie.ndim else "Q" * movie.ndim
