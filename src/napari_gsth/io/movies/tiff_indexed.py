"""TIFFs whose own index says where each plane belongs: OME, Micro-Manager, LSM, STK and FluoView."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..refusals import cut_short, pick_dataset, some
from .gaps import whole_frames
from .stack import MISSING, Stack, axis_letters, check_plane_count
from .tiff_calibration import calibrated
from .tiff_pages import (
    Page,
    as_planes,
    chained,
    contiguous,
    leading_axes,
    locate,
    recounted,
    refuse_cut,
    stored_dtype,
)


def open_indexed(tiff: Any, path: Path, dataset: str | None) -> Stack:
    # Walking an LSM file's pages would undo tifffile's repair of their offsets, which wrap round at 4 GB.
    linked, intact = ([], False) if tiff.is_lsm else chained(tiff)
    if not intact and not tiff.is_micromanager and not tiff.is_lsm:
        raise refuse_cut(tiff.pages.first, linked, _stated_planes(tiff, "CZ"))
    # tifffile lists every plane that a header or an index claims.
    check_plane_count([_stated_planes(tiff, "CZT")])
    if len(index := (tiff.micromanager_metadata or {}).get("IndexMap", ())):
        check_plane_count([int(places.max()) + 1 for places in index.T[:4]])
    positions, notes = _chosen_series(tiff, path, dataset)
    series = positions[0]
    lead = leading_axes(series.shape, series.keyframe.size)
    pages: list[Any] = [
        page for each in positions for page in _series_pages(each, path, math.prod(series.shape[:lead]))
    ]
    axes, sizes = axis_letters(series.axes, "RMP"), series.shape[:lead]
    if series.kind == "imagej" and "T" not in axes:
        axes = axes.replace("Z", "Q")
    if len(positions) > 1:
        axes, sizes = "P" + axes, (len(positions), *sizes)
    elif len(tiff.series) == 1 and len(linked) > len(pages):
        if "T" not in axes:  # the header describes one time point of many
            axes, sizes = "Q" + axes, (1, *sizes)
        if axes[0] not in "TQ" or series.kind not in ("ome", "imagej"):
            raise ValueError(f"its index counts {len(pages)} images of the {len(linked)} that it holds")
        notes += recounted(path, len(pages), len(linked), math.prod(sizes[1:]))
        pages, sizes = linked, (-1, *sizes[1:])
    numbers = np.array([MISSING if page is None else n for n, page in enumerate(pages)]).reshape(sizes)
    if not (whole := whole_frames(numbers, axes.replace("Q", "T"))).all():
        _refuse_lost_planes(tiff, path, intact, int(whole.sum()))
    files = frozenset(page.path for page in pages if page is not None)
    if len(files) > 1:
        notes += (f"The movie spans {len(files)} files.",)
    planes = as_planes(pages, numbers, series.shape[lead:], stored_dtype(series.keyframe))
    return calibrated(Stack(planes, axes, notes=notes, files=files), tiff, series.name)


def _chosen_series(tiff: Any, path: Path, dataset: str | None) -> tuple[list[Any], tuple[str, ...]]:
    """The series that the user named; or the first time-lapse, with its like as other stage positions."""
    named: dict[str, Any] = {}
    for index, series in enumerate(tiff.series[:1] if tiff.is_lsm else tiff.series):  # LSM adds thumbnails
        named[f"series {index}" if series.name in ("", *named) else series.name] = series
    names = sorted(named, key=lambda name: "T" not in named[name].axes)
    name, notes = pick_dataset(path, names, dataset, "image series")
    chosen = named[name]
    alike = [each for each in named.values() if (each.shape, each.dtype) == (chosen.shape, chosen.dtype)]
    return [chosen] if dataset else alike, notes if len(alike) < len(named) else ()


def _stated_planes(tiff: Any, axes: str) -> int:
    """The planes along these axes, by an OME header."""
    sizes = dict(re.findall(rf'Size([{axes}])="(\d+)"', tiff.pages.first.description))
    return max(math.prod(map(int, sizes.values())), 1)


def _series_pages(series: Any, path: Path, count: int) -> list[Page | None]:
    check_plane_count([count])
    if len(series) > count or (series.is_truncated and not series.keyframe.is_final):
        raise ValueError("its header does not fit its images")
    if series.is_truncated:
        pages: list[Page | None] = [*contiguous(path, series.keyframe, count)]
    else:
        pages = [None if page is None else locate(page) for page in series]
    held = sum(page is not None for page in pages)
    if held < (count if series.is_truncated else sum(page is not None for page in series)):
        frames = series.sizes.get("T", count)
        raise cut_short(path, held * frames // count, frames)
    return pages + [None] * (count - len(pages))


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
