"""Which module reads which file. Modules are imported when a file needs them."""

import importlib
from pathlib import Path

from napari_gsth.errors import InputError
from napari_gsth.io.formats.stack import Stack

MOVIE_FORMATS = {
    **dict.fromkeys([".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk"], "tiff"),
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], "hdf5"),
    **dict.fromkeys([".avi", ".mp4", ".mkv", ".mov"], "video"),
    **dict.fromkeys([".nii", ".nii.gz"], "nifti"),
    ".nd2": "nikon",
    ".czi": "zeiss",
    ".lif": "leica",
    ".nwb": "nwb",
    ".npy": "npy",
    ".zarr": "ome_zarr",
}


def suffix_of(path: Path) -> str:
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    """The pixels and calibration of a file or folder."""
    module = (
        ("ome_zarr" if is_zarr(path) else "folder") if path.is_dir() else MOVIE_FORMATS.get(suffix_of(path))
    )
    if module is None:
        raise InputError(
            f"{path} is not a kind of movie that can be read. "
            f"Export it as one of: {', '.join(MOVIE_FORMATS)}."
        )
    return importlib.import_module(f"napari_gsth.io.formats.{module}").open_stack(path, dataset)
