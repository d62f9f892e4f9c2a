"""OME-Zarr images, and plain Zarr arrays."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from ..containers.arrays import opened_contents
from ..containers.chunks import stored_share
from ..refusals import pick_dataset
from ..units import micrometres, rate_from_interval
from .stack import Stack, axis_letters

# Counting the stored chunks lists them all, which takes seconds beyond this many.
_COUNTED_CHUNKS = 200_000


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    images = dict(_images(zarr.open(path, mode="r"), path.name))
    if all(isinstance(node, zarr.Array) for node in images.values()):
        with opened_contents(path) as contents:
            footprints = [stack.data.path for stack in contents.footprints]
        images = {name: node for name, node in images.items() if node.path not in footprints}
    name, notes = pick_dataset(path, list(images), dataset, "image")
    node = images[name]
    stack = _plain(node) if isinstance(node, zarr.Array) else _finest_level(node)
    array = stack.array
    stored = _stored_chunks(path / array.path)
    share = (
        1 if stored == _COUNTED_CHUNKS else stored_share(array.shape, array.shards or array.chunks, stored)
    )
    if share < 1:
        notes += (
            f"{1 - share:.1%} of the chunks are not stored, and read as blank. "
            "Unless the movie is blank there, its copy is incomplete.",
        )
    is_whole = share >= 1 and stored < _COUNTED_CHUNKS
    return replace(stack, notes=notes, blank=None if is_whole else array.fill_value or 0)


def _stored_chunks(folder: Path) -> int:
    """Counted here, since zarr's own count visits each chunk that the shape claims."""
    names = (name for _, _, files in os.walk(folder) for name in files)
    return sum(1 for _ in islice((name for name in names if name[-1].isdecimal()), _COUNTED_CHUNKS))


def _pyramids(group: Any) -> list[dict[str, Any]]:
    return group.attrs.get("ome", group.attrs).get("multiscales", [])


def _images(node: Any, name: str) -> Iterator[tuple[str, Any]]:
    if isinstance(node, zarr.Array):
        if node.ndim >= 3:
            yield node.path or name, node
    elif _pyramids(node):
        yield node.path or name, node
    else:
        for _, member in sorted(node.members(), key=lambda item: (len(item[0]), item[0])):
            yield from _images(member, name)


def _plain(array: Any) -> Stack:
    names = getattr(array.metadata, "dimension_names", None) or array.attrs.get("_ARRAY_DIMENSIONS")
    return Stack(array, axis_letters(names or "Q" * array.ndim))


def _finest_level(group: Any) -> Stack:
    pyramid = _pyramids(group)[0]
    level = pyramid["datasets"][0]
    transforms = level.get("coordinateTransformations", [])
    if systems := pyramid.get("coordinateSystems"):
        # From version 0.6 on, a level names the system that it maps to. Further maps lead to others.
        output = transforms[0].get("output")
        name = output.get("name") if isinstance(output, dict) else output
        stated = next((system for system in systems if system["name"] == name), systems[0])["axes"]
    else:  # before version 0.4 axes were bare names, and before 0.3 always these five
        stated = pyramid.get("axes", "tczyx")
        transforms = [*transforms, *pyramid.get("coordinateTransformations", ())]
    axes = [axis if isinstance(axis, dict) else {"name": axis} for axis in stated]
    letters = axis_letters(
        axis["type"] if axis.get("type") in ("time", "channel") else axis["name"] for axis in axes
    )
    scale = np.ones(len(axes))
    for transform in transforms:
        for step in transform.get("transformations", [transform]):
            scale = scale * step.get("scale", 1)
    steps = {
        letter: (size, axis.get("unit")) for letter, size, axis in zip(letters, scale, axes, strict=True)
    }
    time, x, z = (steps.get(letter, (None, None)) for letter in "TXZ")
    return Stack(group[level["path"]], letters, rate_from_interval(*time), micrometres(*x), micrometres(*z))
