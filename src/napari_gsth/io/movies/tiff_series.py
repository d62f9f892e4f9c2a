"""A TIFF's pages on their axes. Where a header miscounts the pages of a whole file, the pages are right."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..refusals import cut_short, pick_dataset, some
from .gaps import whole_frames
from .stack import MISSING, Stack, axis_letters, check_plane_count, in_order
from .tiff_calibration import MICRO_MANAGER_TAG, calibrated
from .tiff_headers import stated_axes
from .tiff_pages import as_planes, chained, contiguous, is_whole, tag_values

# More than a page's tags take, apart from its description.
_DIRECTORY_BYTES = 400


def open_counted(tiff: Any, path: Path) -> Stack:
    """A file whose header, if it has one, only counts planes: plain, ImageJ's and tifffile's."""
    first = tiff.pages.first
    shape, axes = stated_axes(tiff)
    lead = _leading_axes(shape, first) if shape else 0
    sizes, stated = shape[:lead], math.prod(shape[:lead])
    pages, intact = _all_pages(tiff, stated)
    if not intact or _has_lost_pages(tiff, len(pages), stated):
        raise _refuse_cut(path, first, pages, math.prod(sizes[1:]), stated)
    notes: tuple[str, ...] = ()
    if len(pages) != stated or not shape:
        if lead == 0 or len(pages) == 1:
            sizes, axes, shape, lead = (), axis_letters(first.axes), first.shape, 0
        sizes, axes, notes = _recounted(path, sizes, axes, stated, len(pages))
        if (others := len(tiff.pages) - len(pages)) > 0:
            notes += (f"{others} images of another size or type than the first were left out.",)
    return calibrated(
        Stack(as_planes(pages, in_order(sizes), shape[lead:], first.dtype), axes, notes=notes), tiff
    )


def open_indexed(tiff: Any, path: Path, dataset: str | None) -> Stack:
    """A file whose own index says where each plane belongs: OME, Micro-Manager, LSM, STK and FluoView."""
    # Walking an LSM file's pages would undo tifffile's repair of their offsets, which wrap round at 4 GB.
    linked, intact = ([], False) if tiff.is_lsm else chained(tiff)
    if not intact and not tiff.is_micromanager and not tiff.is_lsm:
        raise _refuse_cut(path, tiff.pages.first, linked, _stated_planes(tiff, "CZ"))
    # tifffile lists every plane that a header or an index claims.
    check_plane_count([_stated_planes(tiff, "CZT")])
    if len(index := (tiff.micromanager_metadata or {}).get("IndexMap", ())):
        check_plane_count([int(places.max()) + 1 for places in index.T[:4]])
    positions, notes = _chosen_series(tiff, path, dataset)
    series = positions[0]
    lead = _leading_axes(series.shape, series.keyframe)
    axes, sizes = axis_letters(series.axes, "RMP"), series.shape[:lead]
    pages = [page for each in positions for page in _series_pages(each, path, math.prod(sizes))]
    if series.kind == "imagej" and "T" not in axes:
        axes = axes.replace("Z", "Q")
    if len(positions) > 1:
        axes, sizes = "P" + axes, (len(positions), *sizes)
    elif len(tiff.series) == 1 and len(linked) > len(pages):
        if "T" in axes[1:] or series.kind not in ("ome", "imagej"):
            raise ValueError(f"its index counts {len(pages)} images of the {len(linked)} that it holds")
        sizes, axes, recount = _recounted(path, sizes, axes, len(pages), len(linked))
        pages, notes = linked, notes + recount
    numbers = np.array([MISSING if page is None else n for n, page in enumerate(pages)]).reshape(sizes)
    if not (whole := whole_frames(numbers, axes.replace("Q", "T"))).all():
        _refuse_lost_planes(tiff, path, intact, int(whole.sum()))
    files = frozenset(Path(file.filehandle.path) for file in {page.parent for page in pages if page})
    if len(files) > 1:
        notes += (f"The movie spans {len(files)} files.",)
    planes = as_planes(pages, numbers, series.shape[lead:], series.dtype)
    stack = calibrated(Stack(planes, axes, notes=notes, files=files), tiff, series.name)
    if tiff.is_micromanager and stack.times is None and "T" in axes:
        firsts = np.moveaxis(numbers, axes.index("T"), 0).reshape(len(whole), -1)[:, 0]
        stack = replace(stack, times=_elapsed(pages, firsts))
    return stack


def _elapsed(pages: list[Any], numbers: np.ndarray) -> np.ndarray:
    """The seconds in Micro-Manager's own tag of these pages."""
    stamps, held = np.full(len(numbers), np.nan), numbers != MISSING
    tags = tag_values([pages[number] for number in numbers[held]], MICRO_MANAGER_TAG)
    stamps[held] = [float((tag or {}).get("ElapsedTime-ms", "nan")) / 1000 for tag in tags]
    return stamps


def _leading_axes(shape: tuple[int, ...], page: Any) -> int:
    """How many of the axes run across pages."""
    return max(lead for lead in range(len(shape) - 1) if math.prod(shape[lead:]) == page.size)


def _recounted(
    path: Path, sizes: tuple[int, ...], axes: str, stated: int, held: int
) -> tuple[tuple[int, ...], str, tuple[str, ...]]:
    """The leading sizes, the axes and a note, where the pages overrule the header."""
    if axes[0] not in "TQ":  # the header describes one time point of many
        sizes, axes = (1, *sizes), "Q" + axes
    frames, rest = divmod(held, inner := math.prod(sizes[1:]))
    if rest:
        raise InputError(
            f"{path} holds {held} images, which do not make whole frames of {inner} channels and "
            f"planes: only {frames} frames are readable. Copy or export it again."
        )
    note = f"The header counts {stated} images, but the file holds {held}. All were read."
    return (frames, *sizes[1:]), axes, (note,) if stated > 1 else ()


def _all_pages(tiff: Any, stated: int) -> tuple[list[Any], bool]:
    """The pages, also those with no directory, as in ImageJ's files over 4 GB; and whether none is lost."""
    first = tiff.pages.first
    start = first.dataoffsets[0]
    pages, intact = chained(tiff)
    in_one_block = first.is_final and (len(pages) < 2 or pages[1].dataoffsets[0] == start + first.nbytes)
    if len(pages) >= stated or not in_one_block or (intact and len(pages) > 1):
        return pages, intact
    pages = contiguous(first, stated)
    # A frame saved out of a stack may keep the stack's header. It ends with its directory or pixels.
    alone = first.offset > start or 0 <= tiff.filehandle.size - start - first.nbytes < 16
    return pages, len(pages) == stated or (intact and len(pages) == 1 and alone)


def _has_lost_pages(tiff: Any, linked: int, stated: int) -> bool:
    """Whether the file has the room or the directories for all that its header counts, but fewer pages."""
    if linked >= stated:
        return False
    first = tiff.pages.first
    room = tiff.filehandle.size - linked * (len(first.description) + _DIRECTORY_BYTES)
    if linked > 1:  # ImageJ and tifffile put all the pixels before the second directory
        room = max(room, tiff.pages[1].offset - first.dataoffsets[0] - _DIRECTORY_BYTES)
    return room > (stated - 0.5) * sum(first.databytecounts) or len(tiff.pages) >= stated


def _series_pages(series: Any, path: Path, count: int) -> list[Any]:
    """None stands for a page that the index lacks."""
    check_plane_count([count])
    if len(series) > count or (series.is_truncated and not series.keyframe.is_final):
        raise ValueError("its header does not fit its images")
    pages = contiguous(series.keyframe, count) if series.is_truncated else list(series)
    held = sum(is_whole(page) for page in pages if page is not None)
    if held < (count if series.is_truncated else len(pages) - pages.count(None)):
        frames = series.sizes.get("T", count)
        raise cut_short(path, held * frames // count, frames)
    return pages + [None] * (count - len(pages))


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


def _refuse_cut(path: Path, first: Any, pages: list[Any], planes_a_frame: int, stated: int = 0) -> InputError:
    """Some writers put every directory but the first after all the pixels."""
    if len(pages) == 1 and first.is_final:
        pages = contiguous(first, first.parent.filehandle.size)
    return cut_short(
        path, len(pages) // planes_a_frame, stated // planes_a_frame if stated > len(pages) else None
    )
