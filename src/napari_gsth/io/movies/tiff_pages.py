"""A TIFF's pages, as tifffile finds and decodes them, and whether any are lost.

tifffile only logs a broken chain of pages: it reads a cut ImageJ movie as one frame, and a plain one in part.
"""

import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from copy import copy
from itertools import count, groupby
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from ...progress import checkpoint
from ..refusals import reading
from .stack import Planes

_quiet: ContextVar[bool] = ContextVar("quiet", default=False)
tifffile.logger().addFilter(lambda record: not _quiet.get())
# Writers may pad a file to a disk's block. A frame's length beyond that, ending in so many zeros, is lost.
_PADDING_BYTES, _BLANK_BYTES = 4096, 1024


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


def is_whole(page: Any) -> bool:
    """Whether the file holds all of a page. tifffile would fill missing strips with zeros."""
    checkpoint()
    starts, counts = page.dataoffsets, page.databytecounts
    if not any(starts) or max(map(sum, zip(starts, counts, strict=True))) > page.parent.filehandle.size:
        return False
    return page.keyframe.is_contiguous or len(starts) >= math.prod(page.keyframe.chunked)


def contiguous(first: Any, most: int) -> list[Any]:
    """At `most` so many raw planes that follow each other from the first page: as many as the file holds."""
    size, tiff = first.nbytes, first.parent
    starts = range(first.dataoffsets[0], tiff.filehandle.size - size + 1, size)[:most]
    return [
        tifffile.TiffFrame(tiff, 0, keyframe=first, dataoffsets=(n,), databytecounts=(size,)) for n in starts
    ]


def chained(tiff: Any) -> tuple[list[Any], bool]:
    """The whole pages that are like the first, and whether the file's chain of pages ends as it should."""
    first = tiff.pages.first
    tiff.pages.useframes = True
    tiff.pages.set_keyframe(0)
    pages: list[Any] = []
    seen, end = set(), 0
    for index in count():
        try:
            try:
                page = tiff.pages[index]
            except RuntimeError:  # it is not stored like the first
                page = tiff.pages.get(index, aspage=True)
        except IndexError:
            break
        except (ValueError, struct.error):
            return pages, False
        if page.offset in seen or not is_whole(page):
            return pages, False
        seen.add(page.offset)
        end = max(end, page.offset, page.dataoffsets[-1] + page.databytecounts[-1])
        if (page.shape, page.dtype) == (first.shape, first.dtype):
            pages.append(page)
        elif not page.is_reduced and (
            page.imagelength == first.imagelength or page.imagewidth == first.imagewidth
        ):
            return pages, False  # no thumbnail or overview, but a frame with a damaged directory
    # ScanImage links each page to the next before it knows that there will be none.
    open_ended = is_scanimage(first) and tiff.filehandle.size - end < 8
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


def is_scanimage(page: Any) -> bool:
    return bool(page.is_scanimage) or "scanimage.SI" in page.description


def as_planes(pages: Sequence[Any], numbers: np.ndarray, shape: tuple[int, ...], dtype: np.dtype) -> Planes:
    """Each read opens the files anew, so that threads share no handle and other programs may use them."""

    def fill(wanted: list[int], out: np.ndarray) -> None:
        slots = zip((copy(pages[number]) for number in wanted), out, strict=True)
        for closed, group in groupby(slots, lambda slot: slot[0].parent):
            with opened(closed.filehandle.path, is_lsm=False) as tiff:
                for page, plane in group:
                    page.parent = tiff
                    read_page(page, plane)

    return Planes(numbers, shape, dtype, fill)


def read_page(page: Any, plane: np.ndarray) -> None:
    if (page.size, page.dtype) != (plane.size, plane.dtype):
        raise ValueError("its images differ in size or type")
    page.asarray(out=plane.view(), maxworkers=1)


def tag_values(pages: Sequence[Any], code: int) -> Iterator[Any]:
    """Each page's own value of a tag, or None. Of most pages tifffile keeps only the offsets."""
    for closed, group in groupby(pages, lambda page: page.parent):
        with opened(closed.filehandle.path) as tiff:
            for page in group:
                checkpoint()
                tiff.filehandle.seek(page.offset)
                yield tifffile.TiffPage(tiff, index=0).tags.valueof(code) if page.offset else None
