"""Where a TIFF's planes lie, and how to read them without holding the file open."""

import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import count, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tifffile

from ...errors import InputError
from ...progress import checkpoint
from ..refusals import cut_short, reading
from .stack import Planes

_quiet: ContextVar[bool] = ContextVar("quiet", default=False)
tifffile.logger().addFilter(lambda record: not _quiet.get())
# Writers may pad a file to a disk's block. A frame's length beyond that, ending in so many zeros, is lost.
_PADDING_BYTES, _BLANK_BYTES = 4096, 1024


# The pages of a file share one path, since making one takes longer than finding a page.
_path = lru_cache(maxsize=16)(Path)


class Page(NamedTuple):
    """`offset` is that of the pixels themselves if they are `raw`, and otherwise that of their directory."""

    path: Path
    offset: int
    raw: bool
    strips: tuple[Any, Any] | None = None
    """The offsets and sizes of compressed data, where the directory's are wrong, as in LSM files."""


@contextmanager
def opened(path: Path, **kinds: Any) -> Iterator[Any]:
    """A TiffFile whose complaints stay out of the log: damage is refused here, with one message."""
    token = _quiet.set(True)
    try:
        # tifffile's short cut for old ScanImage files extrapolates their pages, and can lose the last one.
        with reading(path), tifffile.TiffFile(path, is_scanimage=False, **kinds) as tiff:
            yield tiff
    finally:
        _quiet.reset(token)


def locate(page: Any) -> Page | None:
    """Where a TiffPage or TiffFrame lies, or None if the file does not hold all of it."""
    checkpoint()
    file = page.parent.filehandle
    starts, counts = page.dataoffsets, page.databytecounts
    if not any(starts) or max(map(sum, zip(starts, counts, strict=True))) > file.size:
        return None
    raw = page.keyframe.is_final and starts[-1] + counts[-1] - starts[0] == page.keyframe.nbytes
    if not raw and len(starts) < math.prod(page.keyframe.chunked):  # tifffile would fill the rest with zeros
        return None
    strips = (starts, counts) if page.parent.is_lsm and not raw else None
    return Page(_path(file.path), starts[0] if raw else page.offset, raw, strips)


def contiguous(path: Path, first: Any, most: int) -> list[Page]:
    """At `most` so many raw planes that follow each other from the first page: as many as the file holds."""
    start = first.dataoffsets[0]
    held = min(most, (first.parent.filehandle.size - start) // first.nbytes)
    return [Page(path, start + number * first.nbytes, True) for number in range(held)]


def chained(tiff: Any) -> tuple[list[Page], bool]:
    """The whole pages that are like the first, and whether the file's chain of pages ends as it should."""
    first = tiff.pages.first
    tiff.pages.cache = False
    tiff.pages.useframes = True
    tiff.pages.set_keyframe(0)
    pages: list[Page] = []
    seen, end = set(), 0
    for index in count():
        try:
            frame = _frame(tiff, index)
        except IndexError:
            break
        except (ValueError, struct.error):
            return pages, False
        if frame.offset in seen or (page := locate(frame)) is None:
            return pages, False
        seen.add(frame.offset)
        end = max(end, frame.offset, frame.dataoffsets[-1] + frame.databytecounts[-1])
        if (frame.shape, frame.dtype) == (first.shape, first.dtype):
            pages.append(page)
        elif not _is_thumbnail_or_overview(frame, first):
            return pages, False
    # ScanImage links each page to the next before it knows that there will be none.
    open_ended = is_scanimage(first) and 0 <= tiff.filehandle.size - pages[-1].offset - first.nbytes < 8
    return pages, open_ended or _ends_chain(tiff, end)


def _ends_chain(tiff: Any, end: int) -> bool:
    """Whether the last link is zero as it was written, and not because a stopped copy left the rest blank."""
    file, layout = tiff.filehandle, tiff.tiff
    file.seek(tiff.pages.next_page_offset - layout.tagsize)
    last_tag, link = file.read(layout.tagsize), file.read(layout.offsetsize)
    file.seek(max(file.size - _BLANK_BYTES, 0))
    blank_frame = file.size - end > tiff.pages.first.nbytes + _PADDING_BYTES and not any(
        file.read(_BLANK_BYTES)
    )
    return link == bytes(layout.offsetsize) and any(last_tag[2:]) and not blank_frame


def _is_thumbnail_or_overview(page: Any, first: Any) -> bool:
    """One that shares a side with the frames is a frame with a damaged directory."""
    sides = (page.imagelength == first.imagelength, page.imagewidth == first.imagewidth)
    return page.is_reduced or not any(sides)


def _frame(tiff: Any, index: int) -> Any:
    """A page with only its offsets parsed, or in full where it is not stored like the first."""
    try:
        return tiff.pages[index]
    except RuntimeError:
        return tiff.pages.get(index, aspage=True)


def is_scanimage(page: Any) -> bool:
    return bool(page.is_scanimage) or "scanimage.SI" in page.description


def as_planes(pages: Sequence[Page], numbers: np.ndarray, shape: tuple[int, ...], dtype: np.dtype) -> Planes:
    def fill(wanted: list[int], out: np.ndarray) -> None:
        slots = zip((pages[number] for number in wanted), out, strict=True)
        for (path, raw), group in groupby(slots, lambda slot: (slot[0].path, slot[0].raw)):
            (_read_raw if raw else _decode)(path, group)

    return Planes(numbers, shape, dtype, fill)


def _read_raw(path: Path, slots: Iterator[tuple[Page, np.ndarray]]) -> None:
    with path.open("rb") as file:
        for page, plane in slots:
            file.seek(page.offset)
            if file.readinto(plane.view(np.uint8).data) != plane.nbytes:
                raise EOFError("it has shrunk since it was opened")


def _decode(path: Path, slots: Iterator[tuple[Page, np.ndarray]]) -> None:
    with opened(path, is_lsm=False) as tiff:
        for page, plane in slots:
            if page.strips:
                stored = tiff.pages.first
                stored.dataoffsets, stored.databytecounts = page.strips
            else:
                tiff.filehandle.seek(page.offset)
                stored = tifffile.TiffPage(tiff, index=0)
            plane[...] = pixels_like(stored, plane)


def pixels_like(page: Any, plane: np.ndarray) -> np.ndarray:
    if (page.size, np.dtype(page.dtype).name) != (plane.size, plane.dtype.name):
        raise ValueError("its images differ in size or type")
    return page.asarray(maxworkers=1).reshape(plane.shape)


def stored_dtype(page: Any) -> np.dtype:
    return np.dtype(page.dtype).newbyteorder(page.parent.byteorder)


def refuse_cut(first: Any, pages: list[Page], planes_a_frame: int, stated: int | None = None) -> InputError:
    """The refusal of a cut file. Some writers put every directory but the first after all the pixels."""
    file = first.parent.filehandle
    if len(pages) == 1 and first.is_final:
        pages = contiguous(Path(file.path), first, file.size)
    frames = stated // planes_a_frame if stated and stated > len(pages) else None
    return cut_short(Path(file.path), len(pages) // planes_a_frame, frames)


def recounted(path: Path, stated: int, held: int, planes_a_frame: int) -> tuple[str, ...]:
    """A note that the file's pages overrule its header, if they make whole frames."""
    if held > 1 and held % planes_a_frame:
        raise InputError(
            f"{path} holds {held} images, which do not make whole frames of {planes_a_frame} channels and "
            f"planes: only {held // planes_a_frame} frames are readable. Copy or export it again."
        )
    return (f"The header counts {stated} images, but the file holds {held}. All were read.",) * (stated > 1)


def leading_axes(shape: tuple[int, ...], page_size: int) -> int:
    """How many of the axes run across pages."""
    return max(lead for lead in range(len(shape) - 1) if math.prod(shape[lead:]) == page_size)
