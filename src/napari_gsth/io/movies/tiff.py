"""TIFF files, each sent to the reader for the program that wrote it."""

import re
from contextlib import suppress
from pathlib import Path

from ...errors import InputError
from ..refusals import cut_short
from . import bruker, scanimage
from .stack import Stack
from .tiff_pages import chained, is_scanimage, opened
from .tiff_series import open_counted, open_indexed


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    if (xml := bruker.description_of(path)) is not None:
        return bruker.open_stack(xml)
    with opened(path) as tiff:
        if not tiff.pages:
            raise cut_short(path, 0)
        if is_scanimage(tiff.pages.first):
            return scanimage.open_files([path])
        # One file of a multi-file OME-TIFF may describe the whole, and the others only point to it.
        master = re.search(r'<BinaryOnly[^>]*MetadataFile="([^"/\\]+\.tiff?)"', tiff.pages.first.description)
        if master and master[1] != path.name and path.with_name(master[1]).is_file():
            return open_stack(path.with_name(master[1]), dataset)
        # MetaMorph puts its tags into plain stacks of pages too.
        is_stk = tiff.is_stk and not tiff.pages.is_multipage
        if tiff.is_ome or tiff.is_micromanager or tiff.is_lsm or is_stk or tiff.is_fluoview:
            return open_indexed(tiff, path, dataset)
        return open_counted(tiff, path)


def is_still(path: Path) -> bool:
    """Whether a file is whole and holds one image. Only its first page is looked at."""
    with suppress(InputError), opened(path) as tiff:
        first = tiff.pages.first
        stated = re.search(r'images=|"shape": \[\d+, \d+, \d+|SizeT="(?!1")', first.description)
        has_more = tiff.pages.is_multipage or (stated and tiff.filehandle.size > 1.5 * first.nbytes + 4096)
        return not has_more and chained(tiff)[1]
    return False
