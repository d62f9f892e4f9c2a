"""TIFF files, each sent to the reader for the program that wrote it."""

import glob
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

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
            return scanimage.open_files(scanimage.files_of_acquisition(path))
        if (master := _ome_master(tiff, path)) != path:
            return open_stack(master, dataset)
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


def parts_of(path: Path) -> list[Path]:
    """The other files of the movie that a TIFF belongs to, found without walking its pages."""
    if (xml := bruker.description_of(path)) is not None:
        return [xml, *path.parent.glob(f"{glob.escape(xml.stem)}_Cycle*")]
    with opened(path) as tiff:
        if is_scanimage(tiff.pages.first):
            return scanimage.files_of_acquisition(path)
        if (master := _ome_master(tiff, path)) != path:
            return [master, *parts_of(master)]
        names = set(re.findall(r'FileName="([^"/\\]+)"', tiff.pages.first.description))
    if stack := re.match(r".*(MMStack|NDTiffStack)", path.name):
        names |= {"NDTiff.index", *(file.name for file in path.parent.glob(f"{glob.escape(stack[0])}*.tif"))}
    return [path.with_name(name) for name in names]


def _ome_master(tiff: Any, path: Path) -> Path:
    """One file of a multi-file OME-TIFF may describe the whole, and the others only point to it."""
    match = re.search(r'<BinaryOnly[^>]*MetadataFile="([^"/\\]+\.tiff?)"', tiff.pages.first.description)
    return path.with_name(match[1]) if match and path.with_name(match[1]).is_file() else path
