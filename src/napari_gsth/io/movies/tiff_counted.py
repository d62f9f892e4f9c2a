"""TIFFs whose header, if they have one, only counts planes: plain, ImageJ's and tifffile's.

tifffile's own series trust the header. Here the pages are right where the two disagree.
"""

import json
import math
from pathlib import Path
from typing import Any

from .stack import Stack, axis_letters, in_order
from .tiff_calibration import calibrated
from .tiff_pages import (
    Page,
    as_planes,
    chained,
    contiguous,
    leading_axes,
    recounted,
    refuse_cut,
    stored_dtype,
)

# ImageJ composes at most this many. tifffile calls any stack 'channels' if it is given no axes.
_MOST_CHANNELS = 7
# More than a page's tags take, apart from its description.
_DIRECTORY_BYTES = 400


def open_counted(tiff: Any, path: Path) -> Stack:
    first = tiff.pages.first
    sizes, axes = _stated_axes(tiff)
    lead = leading_axes(sizes, first.size) if sizes else 0
    stated, inner = math.prod(sizes[:lead]), math.prod(sizes[1:lead])
    pages, intact = _all_pages(tiff, path, stated)
    if not intact or _has_lost_pages(tiff, len(pages), stated):
        raise refuse_cut(first, pages, inner, stated)
    notes: tuple[str, ...] = ()
    if len(pages) != stated or not sizes:
        if lead == 0 or len(pages) == 1:
            sizes, axes, lead = (1, *first.shape), "Q" + axis_letters(first.axes), 1
        elif axes[0] not in "TQ":  # the header describes one time point of many
            sizes, axes, lead = (1, *sizes), "Q" + axes, lead + 1
        inner = math.prod(sizes[1:lead])
        notes = recounted(path, stated, len(pages), inner)
        sizes = (len(pages) // inner, *sizes[1:])
        if (others := len(tiff.pages) - len(pages)) > 0:
            notes += (f"{others} images of another size or type than the first were left out.",)
    planes = as_planes(pages, in_order(sizes[:lead]), sizes[lead:], stored_dtype(first))
    return calibrated(Stack(planes, axes, notes=notes), tiff)


def _has_lost_pages(tiff: Any, linked: int, stated: int) -> bool:
    """Whether the file has the room or the directories for all that its header counts, but fewer pages."""
    if linked >= stated:
        return False
    first = tiff.pages.first
    room = tiff.filehandle.size - linked * (len(first.description) + _DIRECTORY_BYTES)
    if linked > 1:  # ImageJ and tifffile put all the pixels before the second directory
        room = max(room, tiff.pages[1].offset - first.dataoffsets[0] - _DIRECTORY_BYTES)
    return room > (stated - 0.5) * sum(first.databytecounts) or len(tiff.pages) >= stated


def _all_pages(tiff: Any, path: Path, stated: int) -> tuple[list[Page], bool]:
    """The pages, also those with no directory, as in ImageJ's files over 4 GB; and whether none is lost."""
    first = tiff.pages.first
    pages, intact = chained(tiff)
    in_one_block = first.is_final and (len(pages) < 2 or pages[1].offset == pages[0].offset + first.nbytes)
    if len(pages) >= stated or not in_one_block or (intact and len(pages) > 1):
        return pages, intact
    pages = contiguous(path, first, stated)
    # A frame saved out of a stack may keep the stack's header. It ends with its directory or pixels.
    spare = tiff.filehandle.size - first.dataoffsets[0] - first.nbytes
    alone = first.offset > first.dataoffsets[0] or 0 <= spare < 16
    return pages, len(pages) == stated or (intact and len(pages) == 1 and alone)


def _stated_axes(tiff: Any) -> tuple[tuple[int, ...], str]:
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
