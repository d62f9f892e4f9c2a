"""Nikon ND2 files."""

from pathlib import Path

import numpy as np

from ...errors import import_extra
from .stack import MISSING, Planes, Stack, axis_letters, in_order


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    nd2 = import_extra("nd2", "nd2", f"Reading {path.name}")

    def fill(wanted: list[int], out: np.ndarray) -> None:
        with nd2.ND2File(path) as file:  # nd2 maps the whole file, so it is closed after each read
            for number, plane in zip(wanted, out, strict=True):
                plane[...] = file.read_frame(number).reshape(plane.shape)

    with nd2.ND2File(path) as file:
        axes = axis_letters(file.sizes, "P")
        lead = sum(axis not in "CYXS" for axis in axes)
        numbers = in_order(file.shape[:lead])
        numbers[numbers >= file.attributes.sequenceCount] = MISSING
        planes = Planes(numbers, file.shape[lead:], file.dtype, fill)
        if file.is_legacy:
            return Stack(planes, axes)
        firsts = np.ravel(numbers[tuple(slice(None) if axis == "T" else 0 for axis in axes[:lead])])
        stamps = {event.get("Index"): event["Time [s]"] for event in file.events()}
        volume = file.metadata.channels[0].volume
    x, _, z = (
        size if known else None
        for size, known in zip(volume.axesCalibration, volume.axesCalibrated, strict=True)
    )
    return Stack(planes, axes, None, x, z, times=np.array([stamps.get(first, np.nan) for first in firsts]))
