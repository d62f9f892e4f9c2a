"""Leica LIF files."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import import_extra
from ..refusals import cut_short, pick_dataset
from ..units import micrometres, rate_from_interval
from .stack import Planes, Stack, axis_letters, in_order


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    liffile = import_extra("liffile", "lif", f"Reading {path.name}")
    with liffile.LifFile(path) as file:
        images = {image.path: (index, image) for index, image in enumerate(file.images) if not image.is_flim}
        names = sorted(images, key=lambda name: "T" not in images[name][1].sizes)
        name, notes = pick_dataset(path, names, dataset, "image")
        index, image = images[name]
        dims, shape, dtype = image.dims, image.shape, image.dtype
        block = image.memory_block
        if (stored := min(path.stat().st_size - block.offset, block.size)) < image.nbytes:
            frames = image.sizes.get("T", 1)
            raise cut_short(path, frames * stored // image.nbytes, frames)
        steps = {axis: _step(image, axis) for axis in "TXZ"}
        stamps = image.timestamps
    lead = len(dims) - 2 - ("S" in dims)
    axes = axis_letters(dims, "M")
    if "Y" not in axes and "Z" in axes[lead:]:
        axes = axes.replace("Z", "Y")
        notes += ("The scan is vertical: the rows of each frame run in depth.",)

    def fill(wanted: list[int], out: np.ndarray) -> None:
        with liffile.LifFile(path) as file:
            image = file.images[index]
            for number, plane in zip(wanted, out, strict=True):
                place = map(int, np.unravel_index(number, shape[:lead]))
                plane[...] = image.frame(**dict(zip(dims, place, strict=False)))

    times = None
    if "T" in axes and stamps is not None and stamps.size == math.prod(shape[:lead]):  # one an image
        firsts = stamps.reshape(shape[:lead])[tuple(slice(None) if a == "T" else 0 for a in axes[:lead])]
        times = (firsts - firsts[0]) / np.timedelta64(1, "s")
    planes = Planes(in_order(shape[:lead]), shape[lead:], dtype, fill)
    return Stack(
        planes,
        axes,
        rate_from_interval(steps["T"]),
        micrometres(steps["X"], "m"),
        micrometres(steps["Z"], "m"),
        notes,
        times=times,
    )


def _step(image: Any, axis: str) -> float | None:
    places = image.coords.get(axis, ())
    return abs(places[1] - places[0]) if len(places) > 1 else None
