"""HDF5 files, and so NWB's and MATLAB's too."""

import mmap
import struct
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from .chunks import stored_share

_HEAP = b"GCOL\x01\0\0\0"
# Writers put their text at the two ends of a file. To search all of it would be to read the movie.
_SEARCHED_BYTES = 2**23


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


def read_whole(dataset: Any) -> np.ndarray:
    """A dataset of traces, which unlike a movie is never left unwritten on purpose."""
    if not dataset.is_virtual and dataset.size and not is_written(dataset):
        raise EOFError(f"part of {dataset.name} was never written")
    return dataset.astype(np.float32)[()]


def is_written(dataset: Any) -> bool:
    stored = dataset.id.get_num_chunks() if dataset.chunks else dataset.id.get_storage_size() > 0
    return stored_share(dataset.shape, dataset.chunks or dataset.shape, stored) >= 1
