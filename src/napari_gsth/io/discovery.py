"""Find the recordings among files and folders."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from napari_gsth.io.formats.catalogue import MOVIE_FORMATS, suffix_of

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
SUFFIXES = (*MOVIE_FORMATS, *TABLE_SUFFIXES)
POSITIONS_SUFFIX = ".positions.csv"


def find_recordings(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    """The recordings that the paths are, or hold."""
    found = []
    for path in map(Path, paths):
        inside = sorted(path.iterdir()) if path.is_dir() else [path]
        found += [
            file
            for file in inside
            if suffix_of(file) in SUFFIXES and not file.name.endswith((POSITIONS_SUFFIX, ".labels.tif"))
        ]
    return found
