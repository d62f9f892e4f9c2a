"""Find the recordings among files and folders, and say why the others are none.

A damaged file counts as a recording, so that a batch reports it instead of passing over it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from ..errors import InputError
from ..progress import track
from .cells import minian, named_arrays, suite2p_planes
from .cells.programs import program_of
from .containers.arrays import MATLAB_SUFFIX, holds_arrays, is_zarr
from .containers.npy import read_header
from .movies import bruker, thorimage
from .movies.catalogue import MOVIE_FORMATS, PICTURE_FORMATS, open_stack, suffix_of
from .movies.file_names import FileSeries, series_in
from .movies.sidecars import is_behaviour, miniscopes_in
from .recording_files import files_of
from .refusals import existing, reading
from .tables.kinds import other_kind
from .tables.positions import positions_beside
from .tables.table import TABLE_SUFFIXES

SUFFIXES = (*MOVIE_FORMATS, MATLAB_SUFFIX, *TABLE_SUFFIXES)

_LABELS = re.compile(r"(.*[._ -])?(labels|masks|seg)\.[\w.]+", re.IGNORECASE)
_COMPANION = re.compile(r"(.*[._ -])?(positions|edges|adjacency|annotations|timestamps)\.\w+", re.IGNORECASE)
# Fewer numbered images than this, beside other recordings, are figures or snapshots.
_FEWEST_FRAMES = 30


@dataclass
class Found:
    """`left_out` says of each other movie or table what it is, in a few words."""

    recordings: list[Path] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)


def survey(paths: Iterable[str | PathLike[str]]) -> Found:
    """The recordings that the paths are or hold, each once. Folders are searched to any depth."""
    found = Found()
    visited: set[Path] = set()
    for path in track([Path(path) for path in paths], "Finding recordings"):
        path = path if path.is_file() else existing(path)
        with reading(path):
            if path.is_dir():
                _search(path, found, visited)
            elif suffix_of(path) in SUFFIXES:
                _take(path, found)
            else:
                found.recordings.append(path)
    found.recordings = _each_once(found.recordings)
    positions = set(map(positions_beside, found.recordings))
    found.left_out = {path: kind for path, kind in found.left_out.items() if path not in positions}
    return found


def find_recordings(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    return survey(paths).recordings


def is_one_recording(folder: Path) -> bool:
    """Whether a microscope or an analysis program wrote this folder, with one recording in it."""
    return bool(
        suite2p_planes.plane_folders(folder)
        or minian.folder_of(folder)
        or bruker.description_of(folder)
        or thorimage.description_of(folder)
        or len(miniscopes_in(folder)) == 1
        or ((folder / "0.avi").is_file() and not is_behaviour(folder / "0.avi"))
        or any(folder.glob("msCam*.avi"))
    )


def _search(folder: Path, found: Found, visited: set[Path]) -> None:
    from natsort import natsorted

    if folder.resolve() in visited or (folder / "summary.json").is_file():
        return
    visited.add(folder.resolve())
    if is_one_recording(folder):
        found.recordings.append(minian.folder_of(folder) or folder)
    elif is_zarr(folder):
        _take(folder, found)
    elif (folder / "0.avi").is_file():
        found.left_out[folder] = "a behaviour camera's film"
    else:
        series = list(series_in(folder).values())
        stills = [each for each in series if len(each.files) > 1 and _is_frame_a_file(each)]
        framed = {file for each in stills for file in each.files}
        inner = Found(left_out=found.left_out)
        for path in track(natsorted(folder.iterdir(), key=lambda path: path.name), None):
            if path.name.startswith((".", "~$", "__MACOSX")) or path in framed:
                continue
            if path.is_dir():
                _search(path, inner, visited)
            elif suffix_of(path) in SUFFIXES and path.is_file():
                _take(path, inner)
        others = inner.recordings
        if stills and stills[0] is series[0] and (len(stills[0].files) >= _FEWEST_FRAMES or not others):
            others, stills = [folder, *others], stills[1:]
        elif len(series) == 1 and _is_split_movie(series[0]):
            others = [folder, *(path for path in others if path not in series[0].files)]
        found.recordings += others
        found.left_out |= {each.files[0]: f"the first of {len(each.files)} single images" for each in stills}


def _take(path: Path, found: Found) -> None:
    try:
        with reading(path):
            kind = _other_kind(path)
    except InputError:
        kind = None
    if kind is None:
        found.recordings.append(path)
    else:
        found.left_out[path] = kind


def _other_kind(path: Path) -> str | None:
    """What a file is, if it is no recording."""
    suffix = suffix_of(path)
    if (match := _COMPANION.fullmatch(path.name)) and suffix in (*TABLE_SUFFIXES, ".npy"):
        return f"named as a table of {match[2].lower()}"
    if suffix in TABLE_SUFFIXES:
        return other_kind(path)
    if _LABELS.fullmatch(path.name):
        return "named as a label image"
    if suffix == ".npy":
        with path.open("rb") as file:
            return None if len(read_header(file)[0]) > 1 else "an array with one axis"
    if suffix == MATLAB_SUFFIX and path.with_suffix(".sbx").is_file():
        return "the settings of a Scanbox movie"
    if holds_arrays(path) and not program_of(path) and not named_arrays.holds_recording(path):
        return "a file with no movie and no traces"
    if MOVIE_FORMATS.get(suffix) == "video" and is_behaviour(path):
        return "a behaviour camera's film"
    return "a single image" if _is_still(path) else None


def _is_split_movie(series: FileSeries) -> bool:
    """Whether the files are numbered as ScanImage numbers the parts of one acquisition."""
    acquisitions = {re.sub(r"(?<=_\d{5})_\d{5}$", "", file.stem) for file in series.files}
    return len(acquisitions) == 1 < len(series.files)


def _is_frame_a_file(series: FileSeries) -> bool:
    first = series.files[0]
    if _LABELS.fullmatch(first.name):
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


def _each_once(paths: list[Path]) -> list[Path]:
    """The paths without repeats, and without the further files of a recording that spans several."""
    kept, covered = [], set[Path]()
    for path in track(paths, "Finding recordings"):
        if path.resolve() not in covered:
            kept.append(path)
            covered |= {file.resolve() for file in (path, *(files_of(path) if path.is_file() else ()))}
    return kept
