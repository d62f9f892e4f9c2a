"""TIFF files: plain, BigTIFF, ImageJ, OME, Micro-Manager and ScanImage."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..refusals import cut_short, some
from . import bruker, scanimage
from .stack import MISSING, Stack, axis_letters, in_order, pick_dataset, whole_frames
from .tiff_calibration import calibrated
from .tiff_pages import (
    Page,
    as_planes,
    chained,
    contiguous,
    is_scanimage,
    locate,
    opened,
    stored_dtype,
)

# ImageJ composes at most this many. tifffile calls any stack 'channels' if it is given no axes.
_MOST_CHANNELS = 7


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    if (xml := bruker.description_of(path)) is not None:
        return bruker.open_stack(xml)
    with opened(path) as tiff:
        if not tiff.pages:
            raise cut_short(path, 0)
        if is_scanimage(tiff.pages.first):
            return scanimage.open_files([path])
        if (master := _ome_master(tiff, path)) is None:
            return _open(tiff, path, dataset)
    with opened(master) as tiff:
        return _open(tiff, master, dataset)


def _open(tiff: Any, path: Path, dataset: str | None) -> Stack:
    if tiff.is_ome or tiff.is_micromanager or tiff.is_lsm or tiff.is_stk or tiff.is_fluoview:
        return _from_series(tiff, path, dataset)
    return calibrated(_from_pages(tiff, path), tiff)


def _ome_master(tiff: Any, path: Path) -> Path | None:
    """The file that describes the whole of a multi-file OME-TIFF, where this one only points to it."""
    match = re.search(r'<BinaryOnly[^>]*MetadataFile="([^"/\\]+\.tiff?)"', tiff.pages.first.description)
    return path.with_name(match[1]) if match and path.with_name(match[1]).is_file() else None


def _from_pages(tiff: Any, path: Path) -> Stack:
    """A file whose header, if it has one, only counts planes. Where the two disagree, the pages are right."""
    first = tiff.pages.first
    sizes, axes = _stated_axes(tiff)
    lead = _leading_axes(sizes, first.size) if sizes else 0
    stated, inner = math.prod(sizes[:lead]), math.prod(sizes[1:lead])
    pages, intact = chained(tiff)
    in_one_block = first.is_final and (len(pages) < 2 or pages[1].offset == pages[0].offset + first.nbytes)
    if len(pages) < stated and in_one_block and (len(pages) == 1 or not intact):
        pages = contiguous(path, first, stated)  # ImageJ gives a file over 4 GB one directory
        # A frame saved out of a stack may keep the stack's header. It ends where its pixels or directory do.
        alone = first.offset > first.dataoffsets[0] or tiff.filehandle.size - first.dataoffsets[
            0
        ] - first.nbytes in range(16)
        intact = len(pages) == stated or (intact and len(pages) == 1 and alone)
    if not intact:
        raise cut_short(
            path, _readable(first, path, pages) // inner, stated // inner if stated > len(pages) else None
        )
    notes = []
    if len(pages) != stated:
        if stated > 1:
            notes.append(
                f"The header counts {stated} images, but the file holds {len(pages)}. All were read."
            )
        if lead == 0 or len(pages) % inner or len(pages) == 1:
            _refuse_uneven(path, len(pages), inner)
            sizes, axes, lead = (len(pages), *first.shape), "Q" + axis_letters(first.axes), 1
        elif axes[0] in "TQ":
            sizes = (len(pages) // inner, *sizes[1:])
        else:  # the header describes one time point of many
            _refuse_uneven(path, len(pages), stated)
            sizes, axes, lead = (len(pages) // stated, *sizes), "Q" + axes, lead + 1
    return Stack(
        as_planes(pages, in_order(sizes[:lead]), sizes[lead:], stored_dtype(first)), axes, notes=tuple(notes)
    )


def _readable(first: Any, path: Path, pages: list[Page]) -> int:
    """How many planes a cut file holds. Some writers put every directory but the first after all the pixels."""
    return len(
        contiguous(path, first, first.parent.filehandle.size) if len(pages) == 1 and first.is_final else pages
    )


def _refuse_uneven(path: Path, count: int, inner: int) -> None:
    if count > 1 and count % inner:
        raise InputError(
            f"{path} holds {count} images, which do not make whole frames of {inner} channels and planes: "
            f"only {count // inner} frames are readable. Copy or export it again."
        )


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


def _leading_axes(shape: tuple[int, ...], page_size: int) -> int:
    """How many of the axes run across pages."""
    return max(
        lead
        for lead in range(len(shape) + 1)
        if math.prod(shape[lead:]) == page_size and lead <= len(shape) - 2
    )


def _from_series(tiff: Any, path: Path, dataset: str | None) -> Stack:
    """A file whose own index says where each plane belongs. Series of one shape are stage positions."""
    linked, intact = chained(tiff)
    if not intact and not tiff.is_micromanager and not tiff.is_lsm:
        raise cut_short(path, _readable(tiff.pages.first, path, linked) // _planes_a_frame(tiff))
    kinds: dict[str, list[Any]] = {}
    for series in sorted(tiff.series, key=lambda series: "T" not in series.axes):
        alike = (
            group
            for group in kinds.values()
            if (group[0].shape, group[0].dtype) == (series.shape, series.dtype)
        )
        if dataset is not None or (group := next(alike, None)) is None:
            group = kinds.setdefault(
                series.name if series.name not in ("", *kinds) else f"series {len(kinds)}", []
            )
        group.append(series)
    name, notes = pick_dataset(path, list(kinds)[:1] if tiff.is_lsm else list(kinds), dataset, "image series")
    series = kinds[name][0]
    lead = _leading_axes(series.shape, series.keyframe.size)
    axes = "P" * (len(kinds[name]) > 1) + axis_letters(series.axes, "RMP")
    found = [
        page for each in kinds[name] for page in _series_pages(each, path, math.prod(series.shape[:lead]))
    ]
    sizes = (len(kinds[name]),) * (len(kinds[name]) > 1) + series.shape[:lead]
    if tiff.is_stk or series.kind in ("generic", "imagej"):
        axes = axes if "T" in axes else axes.replace("Z", "Q")
    if len(tiff.series) == 1 and series.kind == "ome" and axes[0] == "T" and len(linked) > len(found):
        notes += (f"The header counts {len(found)} images, but the file holds {len(linked)}. All were read.",)
        _refuse_uneven(path, len(linked), math.prod(sizes[1:]))
        found, sizes = list(linked), (-1, *sizes[1:])
    numbers = np.array([MISSING if page is None else n for n, page in enumerate(found)]).reshape(sizes)
    numbers, gaps = whole_frames(numbers, axes, path) if "T" in axes or None in found else (numbers, ())
    if gaps:
        _refuse_lost_planes(tiff, path, intact, numbers.shape[axes.replace("Q", "T").index("T")])
    files = frozenset(page.path for page in found if page is not None)
    pages: Any = found
    planes = as_planes(pages, numbers, series.shape[lead:], stored_dtype(series.keyframe))
    notes += (f"The movie spans {len(files)} files.",) * (len(files) > 1)
    return calibrated(Stack(planes, axes, notes=notes + gaps, files=files), tiff, series.name)


def _planes_a_frame(tiff: Any) -> int:
    sizes = dict(re.findall(r'Size([CZ])="(\d+)"', tiff.pages.first.description))
    return max(math.prod(map(int, sizes.values())), 1)


def _series_pages(series: Any, path: Path, count: int) -> list[Page | None]:
    if series.is_truncated:
        pages: list[Page | None] = [*contiguous(path, series.keyframe, count)]
    else:
        pages = [None if page is None else locate(page) for page in series]
    held = sum(page is not None for page in pages)
    if held < (count if series.is_truncated else sum(page is not None for page in series)):
        frames = series.sizes.get("T", count)
        raise cut_short(path, held * frames // count, frames)
    return pages[:count] + [None] * (count - len(pages))


def _refuse_lost_planes(tiff: Any, path: Path, intact: bool, readable: int) -> None:
    """An acquisition that was stopped early leaves whole files. Anything else has lost frames since."""
    listed = set(re.findall(r'FileName="([^"/\\]+)"', tiff.pages.first.description))
    if len(listed) > 1 and (lost := sorted(name for name in listed if not path.with_name(name).exists())):
        raise InputError(
            f"{path} is part of a movie whose other files are missing: {some(lost)}. Only {readable} frames "
            "are readable. Put all its files in one folder, under their original names."
        )
    if not intact or (len(listed) > 1 and not tiff.is_micromanager):
        raise cut_short(path, readable)
