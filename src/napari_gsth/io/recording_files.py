"""The files that a recording is read from, so that a change to any of them can be noticed."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .cells import minian, suite2p_planes
from .containers.arrays import MATLAB_SUFFIX, is_zarr
from .movies import thorimage
from .movies.catalogue import MOVIE_FORMATS, PICTURE_FORMATS, suffix_of
from .movies.sidecars import SIDECARS, miniscopes_in

_BROWSER_FILES = (".DS_Store", "Thumbs.db")


def files_of(path: Path) -> list[Path]:
    """The files that may change what is read from a path. Only a Zarr store is searched in depth."""
    files = {path}
    with suppress(InputError, OSError):  # reading it will say what is wrong
        files.update(_parts(path))
    return sorted(filter(os.path.isfile, files))


def _parts(path: Path) -> Iterator[Path]:
    planes = suite2p_planes.plane_folders(path) or suite2p_planes.plane_folders(path / "suite2p")
    for plane in [*planes, *(plane.absolute().with_name("combined") for plane in planes[:1])]:
        yield from plane.glob("*.npy")
    if results := minian.folder_of(path):
        for store in results.glob("*.zarr"):
            yield from _stored_in(store)
        yield from (folder / name for folder in (results, results.absolute().parent) for name in SIDECARS)
    elif is_zarr(path):
        yield from _stored_in(path)
    elif xml := thorimage.description_of(path):
        yield from _movie_files(xml.parent)
    elif path.is_dir():
        for folder in (path, *miniscopes_in(path)):
            yield from _movie_files(folder)
    elif (kind := MOVIE_FORMATS.get(suffix_of(path))) == "video":
        yield from (path.with_name(name) for name in SIDECARS)
    elif kind == "scanbox":
        yield path.with_suffix(MATLAB_SUFFIX)
    elif kind == "tiff":
        from .movies.tiff import parts_of

        yield from parts_of(path)


def _movie_files(folder: Path) -> Iterator[Path]:
    suffixes = {*MOVIE_FORMATS, *PICTURE_FORMATS, ".xml", ".index", MATLAB_SUFFIX}
    files = (file for file in folder.iterdir() if not file.name.startswith("."))
    return (file for file in files if suffix_of(file) in suffixes or file.name in SIDECARS)


def _stored_in(store: Path) -> Iterator[Path]:
    """Results that were saved inside the store are left out."""
    for folder, folders, names in os.walk(store):
        folders[:] = [
            name for name in folders if name[0] != "." and not Path(folder, name, "summary.json").exists()
        ]
        yield from (Path(folder, name) for name in names if name not in _BROWSER_FILES)
