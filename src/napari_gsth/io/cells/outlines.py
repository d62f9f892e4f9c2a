"""Paint regions of interest, which may overlap or leave the image, into one label image."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from ...progress import track
from ..refusals import some

# CaImAn outlines its cells at this share of their peak weight.
_BODY_SHARE = 0.2
_BLOCK_PIXELS = 2**24
_LEFT_OUT = "are left out, because they enclose no pixel of their own in the image"


@dataclass(frozen=True, eq=False)
class Region:
    """`pixels` is n x (z,) y, x, and may lie outside the image. `clipped` says that some are gone."""

    name: str
    pixels: np.ndarray
    clipped: bool = False


@dataclass(frozen=True, eq=False)
class Drawing:
    """A file's regions, and the shape of the image that they were drawn on, where the file states it."""

    regions: list[Region]
    shape: tuple[int, ...] | None = None
    notes: tuple[str, ...] = ()
    numbers: Sequence[int] | None = None
    """Each region's label, where the file gives its cells numbers from 1. Regions may share one."""

    @property
    def canvas(self) -> tuple[int, ...]:
        """The stated shape, or else the smallest that holds the regions."""
        corner = np.vstack([region.pixels for region in self.regions]).max(axis=0, initial=0)
        return self.shape or tuple(int(last) + 1 for last in corner)


def footprint(weights: np.ndarray) -> np.ndarray:
    """Which of a cell's weighted pixels are its body. Weights fade far into the neighbours."""
    return (weights > 0) & (weights >= _BODY_SHARE * np.nanmax(weights, initial=0))


def images_at(stack: Any, places: Sequence[int], axis: int = 0) -> Iterator[np.ndarray]:
    """Images of a stored stack, read a block at a time: one compressed chunk usually holds many."""
    step = max(_BLOCK_PIXELS * stack.shape[axis] // math.prod(stack.shape), 1)
    for start, group in groupby(track(places, "Reading cells"), lambda place: place // step * step):
        block = np.asarray(stack[(slice(None),) * axis + (slice(start, start + step),)])
        yield from (np.moveaxis(block, axis, 0)[place - start] for place in group)


def polygon_region(name: str, rings: Sequence[np.ndarray], shape: tuple[int, ...]) -> Region:
    """The pixels of an image whose centres lie in an odd number of the rings, given as (y, x) vertices."""
    from skimage.draw import polygon

    height, width = shape[-2:]
    inside = np.empty(0, np.intp)
    for ring in rings:
        # The nudge gives a centre on the outline to one of two neighbours, so that a square keeps its area.
        rows, columns = polygon(ring[:, 0] - 1e-6, ring[:, 1] - 2e-6, (height, width))
        inside = np.setxor1d(inside, rows * width + columns)
    clipped = any((ring < -1).any() or (ring > (height, width)).any() for ring in rings)
    return Region(name, np.column_stack(np.divmod(inside, width)), clipped)


def on_planes(region: Region, plane: int | None, shape: tuple[int, ...]) -> Region:
    """A flat region placed in a volume: on one plane, or through all of them."""
    if len(shape) == 2:
        return region
    planes = np.arange(shape[0]) if plane is None else np.array([plane])
    pixels = np.column_stack([planes.repeat(len(region.pixels)), np.tile(region.pixels, (len(planes), 1))])
    return Region(region.name, pixels, region.clipped)


def paint_regions(
    regions: Sequence[Region], shape: tuple[int, ...], fate: str = _LEFT_OUT
) -> tuple[np.ndarray, tuple[str, ...]]:
    """A label image in which region k has the label k + 1, and notes on all that did not fit.

    A shared pixel goes to the region whose centre is nearest, and of equally near ones to the smallest.
    `fate` says what becomes of regions that are left with none.
    """
    labels = np.zeros(shape, np.int32)
    nearest = np.zeros(shape, np.float32)
    clipped, overlapping = [], set()
    places = {}
    by_size = sorted(range(len(regions)), key=lambda index: len(regions[index].pixels))
    for index in track(by_size, None):
        pixels = np.asarray(regions[index].pixels, np.intp).reshape(-1, len(shape))
        inside = pixels[((pixels >= 0) & (pixels < shape)).all(axis=1)]
        if not len(inside):
            continue
        if regions[index].clipped or len(inside) < len(pixels):
            clipped.append(index)
        places[index] = place = tuple(inside.T)
        if labels[place].any():
            overlapping |= {index, *(np.unique(labels[place][labels[place] > 0]) - 1)}
        distance = np.linalg.norm(inside - inside.mean(axis=0), axis=1).astype(np.float32)
        won = (distance < nearest[place]) | (labels[place] == 0)
        labels[tuple(inside[won].T)] = index + 1
        nearest[tuple(inside[won].T)] = distance[won]
    lost = [
        index
        for index in range(len(regions))
        if index not in places or index + 1 not in labels[places[index]]
    ]
    remarks: dict[str, list[int]] = {
        "These ROIs leave the image, and were clipped": sorted(clipped),
        "These ROIs overlap, and each shared pixel went to the nearest centre": sorted(overlapping),
        f"These ROIs {fate}": lost,
    }
    return labels, tuple(
        f"{remark}: {some(regions[index].name for index in indices)}."
        for remark, indices in remarks.items()
        if indices
    )
