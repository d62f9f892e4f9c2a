"""The axes in ImageJ's and tifffile's headers.

tifffile's own series forget the channels where the header's count of images is wrong, and so mix them.
"""

import json
import math
from typing import Any

from .stack import axis_letters

# ImageJ composes at most this many. tifffile calls any stack 'channels' if it is given no axes.
_MOST_CHANNELS = 7


def stated_axes(tiff: Any) -> tuple[tuple[int, ...], str]:
    """The shape and axes in an ImageJ or tifffile header, or none."""
    first = tiff.pages.first
    if tiff.is_imagej:
        return _imagej_axes(tiff.imagej_metadata, first)
    if not (first.shaped_description or "").startswith("{"):
        return (), ""
    header = json.loads(first.shaped_description)
    sizes = tuple(header["shape"])
    if math.prod(sizes) % first.size:
        return (), ""
    if len(header.get("axes", "")) == len(sizes):
        return sizes, axis_letters(header["axes"], "RMP")
    # Written from a bare array, whose last two axes became the page whatever they meant.
    coloured = first.axes.endswith("S") and sizes[-1] in (3, 4)
    return sizes, "Q" * (len(sizes) - 3) + "YXS" if coloured else "Q" * len(sizes)


def _imagej_axes(header: dict[str, Any], first: Any) -> tuple[tuple[int, ...], str]:
    counts = {
        axis: max(int(header.get(key, 1)), 1)
        for axis, key in zip("TZC", ("frames", "slices", "channels"), strict=True)
    }
    if first.samplesperpixel == counts["C"] and header.get("images") == counts["T"] * counts["Z"]:
        counts["C"] = 1
    if counts["T"] == counts["Z"] == 1 and counts["C"] > _MOST_CHANNELS:
        counts["Z"], counts["C"] = counts["C"], 1
    order = str(header.get("order", "")).upper()[::-1]
    sizes = {
        axis: counts[axis]
        for axis in (order if sorted(order) == sorted(counts) else counts)
        if counts[axis] > 1
    }
    if "T" not in sizes:
        # ImageJ calls every plain stack 'slices', so they name nothing unless there are frames too.
        sizes = {"Q" if axis == "Z" else axis: size for axis, size in sizes.items()}
        sizes = sizes if "Q" in sizes else {"Q": max(int(header.get("images", 1)) // counts["C"], 1), **sizes}
    return (*sizes.values(), *first.shape), "".join(sizes) + axis_letters(first.axes)
