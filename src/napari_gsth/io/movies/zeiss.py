"""Zeiss CZI files."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import imagecodecs
import numpy as np

from ...errors import InputError, import_extra
from ..timing import from_first
from ..units import micrometres, rate_from_interval
from .stack import MISSING, Planes, Stack, axis_letters, on_grid

_ZSTD, _ZSTD_WITH_HEADER = 5, 6


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    czifile = import_extra("czifile", "czi", f"Reading {path.name}")
    with czifile.CziFile(str(path)) as file:
        if max(file.header.directory_position, file.header.metadata_position) >= path.stat().st_size:
            raise EOFError("its directory lies beyond its end")
        directory = file.subblock_directory
        blocks = [block for block in directory if block.stored_shape == block.shape]
        attached = file.attachment_directory if file.header.attachment_directory_position else []
        stamps = [item.data_segment().data() for item in attached if item.name == "TimeStamps"]
        metadata = ElementTree.fromstring(file.metadata() or "<none/>")
    first = blocks[0]
    names = first.axes[: first.axes.index("Y")]
    if "T" in names:
        _check_times(directory, blocks, names.index("T"))
    others = [axis for axis, name in enumerate(names) if name not in "SB"]
    # Scenes and the tiles of a mosaic are both stage positions. 'B' counts blocks of the acquisition.
    stages = [axis for axis, name in enumerate(names) if name == "S"]
    places = [
        (
            (*(block.start[axis] for axis in stages), block.mosaic_index or 0),
            *(block.start[axis] for axis in others),
        )
        for block in blocks
    ]
    numbers, shape = on_grid(places), first.shape[len(names) :]
    if (numbers != MISSING).sum() < len(blocks) or any(
        block.shape != (1,) * len(names) + shape for block in blocks
    ):
        raise InputError(f"{path} is not stored as frames of one size. Export it from ZEN as OME-TIFF.")
    axes = "P" + axis_letters(names[axis] for axis in others) + "YXS"
    offsets = [block.file_position for block in blocks]

    def fill(wanted: list[int], out: np.ndarray) -> None:
        with czifile.CziFile(str(path)) as file:
            for number, plane in zip(wanted, out, strict=True):
                plane[...] = _pixels(czifile.czifile.Segment(file._fh, offsets[number]).data(), plane)

    return Stack(
        Planes(numbers, shape, np.dtype(first.dtype).base, fill),
        axes,
        rate_from_interval(metadata.findtext(".//Dimensions/T/Positions/Interval/Increment")),
        micrometres(metadata.findtext(".//Scaling/Items/Distance[@Id='X']/Value"), "m"),
        micrometres(metadata.findtext(".//Scaling/Items/Distance[@Id='Z']/Value"), "m"),
        times=from_first(stamps[0]) if stamps else None,
    )


def _check_times(directory: Any, full_size: list[Any], axis: int) -> None:
    """The other blocks are smaller copies, so each time point from the first to the last has a full one."""
    listed = [block.start[axis] for block in directory]
    if len({block.start[axis] for block in full_size}) <= max(listed) - min(listed):
        raise ValueError("its directory lacks some time points")


def _pixels(block: Any, like: np.ndarray) -> np.ndarray:
    """A block's pixels. czifile lacks Zstandard, which ZEN 3 writes, with the low and high bytes apart."""
    compression = block.directory_entry.compression
    if compression not in (_ZSTD, _ZSTD_WITH_HEADER):
        return block.data(resize=False).reshape(like.shape)
    packed = block.data(raw=True)
    header = packed[: packed[0]] if compression == _ZSTD_WITH_HEADER else b""
    stored = np.frombuffer(imagecodecs.zstd_decode(packed[len(header) :]), np.uint8)
    if header == b"\x03\x01\x01":
        stored = stored.reshape(2, -1).T.ravel()
    return stored.view(like.dtype).reshape(like.shape)[..., 2::-1]  # colours are stored blue first
