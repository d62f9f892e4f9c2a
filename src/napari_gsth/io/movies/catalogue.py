"""Which module reads which file. Modules are imported when a file needs them."""

import importlib
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ..containers.arrays import HDF5_SUFFIXES, is_zarr
from ..refusals import reading
from .stack import Stack

MOVIE_FORMATS = {
    **dict.fromkeys([".tif", ".tiff", ".btf", ".tf8", ".lsm", ".stk"], "tiff"),
    **dict.fromkeys(HDF5_SUFFIXES, "hdf5"),
    **dict.fromkeys([".avi", ".mp4", ".mkv", ".mov"], "video"),
    **dict.fromkeys([".nii", ".nii.gz"], "nifti"),
    ".nd2": "nikon",
    ".czi": "zeiss",
    ".lif": "leica",
    ".sbx": "scanbox",
    ".raw": "thorimage",
    ".nwb": "nwb",
    ".npy": "npy",
    ".zarr": "ome_zarr",
}
PICTURE_FORMATS = dict.fromkeys([".png", ".jpg", ".jpeg", ".bmp"], "picture")


def suffix_of(path: Path) -> str:
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


def open_stack(path: Path, dataset: str | None = None, axes: str | None = None) -> Stack:
    """The pixels and calibration of a file or folder. The user's `axes` say how a folder's files join."""
    if path.is_dir() and not is_zarr(path):
        from .folder import open_folder

        return open_folder(path, dataset, axes)
    name = "ome_zarr" if is_zarr(path) else (MOVIE_FORMATS | PICTURE_FORMATS).get(suffix_of(path))
    if name is None:
        raise InputError(
            f"{path} is no movie that can be read. Export it as one of: {', '.join(MOVIE_FORMATS)}."
        )
    with reading(path):
        stack = importlib.import_module(f".{name}", __package__).open_stack(path, dataset)
    return stack if stack.files else replace(stack, files=frozenset([path]))
