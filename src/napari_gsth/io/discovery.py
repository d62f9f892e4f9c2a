"""Find the recordings among files and folders.

A damaged file counts as a recording, so that a batch reports it instead of passing over it.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path

from ..errors import InputError
from ..progress import track
from .cells import suite2p
from .containers.npy import read_header
from .movies import bruker
from .movies.catalogue import MOVIE_FORMATS, PICTURE_FORMATS, is_zarr, open_stack, suffix_of
from .movies.file_names import FileSeries, series_in
from .refusals import existing, reading
from .tables.layout import SAMPLE_ROWS, find_layout, has_text, split_rows
from .tables.sheets import read_sheet
from .tables.spelling import is_number, plain_name
from .tables.table import TABLE_SUFFIXES

SUFFIXES = (*MOVIE_FORMATS, *TABLE_SUFFIXES)
POSITIONS_SUFFIX = ".positions.csv"

_COMPANION = re.compile(
    r"(.*[._ -])?(positions|labels|masks|seg|edges|adjacency|annotations|timestamps)\.[\w.]+", re.IGNORECASE
)
_SHEET_COLUMNS = (
    {"x", "y"},
    {"source", "target"},
    {"group"},
    {"start_frame"},
    {"start_s"},
    {"start", "stop"},
)
_BROWSER_FILES = (".DS_Store", "Thumbs.db")
# Fewer numbered images than this, beside other recordings, are figures or snapshots.
_FEWEST_FRAMES = 30


def find_recordings(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    """The recordings that the paths are or hold, each once. Folders are searched to any depth."""
    found: dict[Path, Path] = {}
    visited: set[Path] = set()
    for path in track([Path(path) for path in paths], "Finding recordings"):
        path = path if path.is_file() else existing(path)
        with reading(path):
            recordings = _in_folder(path, visited) if path.is_dir() else [path] * (not _is_companion(path))
        for recording in recordings:
            found.setdefault(recording.resolve(), recording)
    return _one_of_each_movie(list(found.values()))


def files_of(path: Path) -> list[Path]:
    """The files that may change what is read from a path. Results saved among them are left out."""
    if not path.is_dir():
        return [file for plane in suite2p.plane_folders(path) for file in sorted(plane.glob("*.npy"))] or [
            path
        ]
    files = []
    for folder, folders, names in os.walk(path):
        kept = (
            name for name in folders if name[0] != "." and not Path(folder, name, "summary.json").exists()
        )
        folders[:] = sorted(kept)
        files += [Path(folder, name) for name in sorted(names) if name not in _BROWSER_FILES]
    return files


def _in_folder(folder: Path, visited: set[Path]) -> list[Path]:
    from natsort import natsorted

    if folder.resolve() in visited or (folder / "summary.json").is_file():
        return []
    visited.add(folder.resolve())
    if is_zarr(folder) or suite2p.plane_folders(folder) or bruker.description_of(folder):
        return [folder]
    series = list(series_in(folder).items())
    if series and _is_split_movie(*series[0], alone=len(series) == 1):
        return [folder]
    stills = [each for _, each in series if len(each.files) > 1 and _is_frame_a_file(each)]
    framed = {file for each in stills for file in each.files}
    found = []
    for path in track(natsorted(folder.iterdir(), key=lambda path: path.name), None):
        if path.name.startswith((".", "~$", "__MACOSX")) or path in framed:
            continue
        found += _in_folder(path, visited) if path.is_dir() else [path] * _is_recording(path)
    if stills and stills[0] is series[0][1] and (len(stills[0].files) >= _FEWEST_FRAMES or not found):
        return [folder, *(path for path in found if suffix_of(path) not in TABLE_SUFFIXES)]
    return found


def _is_split_movie(name: str, series: FileSeries, alone: bool) -> bool:
    """Whether the files are numbered as a Miniscope or ScanImage numbers the parts of one movie."""
    if name == "msCam#.avi" or (name == "#.avi" and series.files[0].stem == "0"):
        return True
    acquisitions = {re.sub(r"(?<=_\d{5})_\d{5}$", "", file.stem) for file in series.files}
    return alone and len(acquisitions) == 1 < len(series.files)


def _is_frame_a_file(series: FileSeries) -> bool:
    first = series.files[0]
    if _COMPANION.fullmatch(first.name):
        return False
    is_long = "T" in series.roles and len(series.files) >= _FEWEST_FRAMES
    return _is_still(first) or (is_long and not _names_time(first))


def _names_time(path: Path) -> bool:
    try:
        return "T" in open_stack(path).axes
    except InputError:
        return True


def _is_still(path: Path) -> bool:
    if MOVIE_FORMATS.get(suffix_of(path)) != "tiff":
        return suffix_of(path) in PICTURE_FORMATS
    from .movies.tiff import is_still

    return is_still(path)


def _is_recording(path: Path) -> bool:
    suffix = suffix_of(path)
    if suffix not in SUFFIXES or not path.is_file() or _is_companion(path) or _is_still(path):
        return False
    try:
        with reading(path):
            if suffix == ".npy":
                with path.open("rb") as file:
                    return len(read_header(file)[0]) > 1
            return suffix not in TABLE_SUFFIXES or not _is_other_text(path)
    except InputError:
        return True


def _is_companion(path: Path) -> bool:
    """Whether a file describes recordings: positions, labels, a graph, intervals or a sheet of groups."""
    if _COMPANION.fullmatch(path.name):
        return True
    try:
        rows = _first_rows(path) if suffix_of(path) in TABLE_SUFFIXES else []
    except InputError:
        return False
    header = {plain_name(name) for name in (rows and find_layout(rows).header) or ()}
    return any(columns <= header for columns in _SHEET_COLUMNS)


def _is_other_text(path: Path) -> bool:
    """Whether a table is plainly something else: prose, columns of text, or a single column of numbers."""
    rows = _first_rows(path)
    if rows and find_layout(rows).numeric:
        return False
    return suffix_of(path) == ".txt" or (
        len(rows) > 2 and (len(rows[-1]) > 1 or is_number(rows[-1][0].strip()))
    )


def _first_rows(path: Path) -> list[list[str]]:
    with reading(path):
        lines, separator, _ = read_sheet(path, top_only=True)
        return list(filter(has_text, split_rows(lines[:SAMPLE_ROWS], separator)))


def _one_of_each_movie(paths: list[Path]) -> list[Path]:
    """The paths without the further files of a movie that spans several, as an OME-TIFF may."""
    kept, covered = [], set[Path]()
    for path in track(paths, "Finding recordings"):
        if path.resolve() in covered:
            continue
        kept.append(path)
        if re.search(r"(\.ome|NDTiffStack.*)\.tiff?$", path.name, re.IGNORECASE):
            with suppress(InputError):
                covered |= {file.resolve() for file in open_stack(path).files}
    return kept
