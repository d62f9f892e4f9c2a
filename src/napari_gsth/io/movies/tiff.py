"""TIFF files, each sent to the reader for the program that wrote it."""

import re
from pathlib import Path
from typing import Any

from ..refusals import cut_short
from . import bruker, scanimage
from .stack import Stack
from .tiff_counted import open_counted
from .tiff_indexed import open_indexed
from .tiff_pages import is_scanimage, opened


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
    # MetaMorph puts its tags into plain stacks of pages too.
    is_stk = tiff.is_stk and not tiff.pages.is_multipage
    if tiff.is_ome or tiff.is_micromanager or tiff.is_lsm or is_stk or tiff.is_fluoview:
        return open_indexed(tiff, path, dataset)
    return open_counted(tiff, path)


def _ome_master(tiff: Any, path: Path) -> Path | None:
    """The file that describes the whole of a multi-file OME-TIFF, where this one only points to it."""
    match = re.search(r'<BinaryOnly[^>]*MetadataFile="([^"/\\]+\.tiff?)"', tiff.pages.first.description)
    return path.with_name(match[1]) if match and path.with_name(match[1]).is_file() else None
