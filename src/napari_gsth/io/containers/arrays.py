"""The named arrays of a MATLAB, HDF5 or Zarr file, and which of them are movies, footprints and traces."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..timing import Timing, timing_of
from ..units import positive, seconds

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")
MATLAB_SUFFIX = ".mat"
TIME_NAMES = r"(?:frame_?)?(?:t|times?|time_?stamps?|ts|time_?vec(?:tor)?)(?:_[a-z]+)?"

_FOOTPRINTS = re.compile(r"sfps?|.*(?:footprint|spatial|mask|filter|(?:cell|ica?)_?im(?:age|g)s).*|rois")
_MOVIE = re.compile(r"mov|video|filtered|masked")
_RATE_NAMES = r"f[rs]|fps|(?:frame|imaging|sampl(?:e|ing))_?(?:rate|freq(?:uency)?)(?:_hz)?|rate"
_SETTINGS = re.compile(r"param|option|ops|info|meta|setting|header", re.IGNORECASE)
_CELL_AXES = ("unit_id", "unit", "cell", "cells", "cell_id", "roi", "rois", "neuron", "neurons", "component")
# The bright pixels of a footprint spread over less than this share of its image. Those of a frame do not.
_FOOTPRINT_SPREAD = 0.15
_SAMPLED_IMAGES = 5
# An axis this short holds colours or coordinates.
_SHORT_AXIS = 4


@dataclass(frozen=True, eq=False)
class Array:
    """`data` is read when it is indexed. `axes` are the names that the file gives them, if any."""

    name: str
    data: Any
    axes: tuple[str, ...] = ()
    unit: str | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.data.shape)

    @property
    def leaf(self) -> str:
        """The last part of its name, in lower case."""
        return self.name.rpartition("/")[2].lower()

    @property
    def cell_axis(self) -> int | None:
        return next((axis for axis, name in enumerate(self.axes) if name in _CELL_AXES), None)

    def read(self) -> np.ndarray:
        return self.data.toarray() if hasattr(self.data, "toarray") else np.asarray(self.data[...])


@dataclass(frozen=True, eq=False)
class Contents:
    arrays: dict[str, Array]

    def named(self, pattern: str) -> list[Array]:
        return [array for array in self.arrays.values() if re.fullmatch(pattern, array.leaf)]

    @cached_property
    def matrices(self) -> list[Array]:
        return [array for array in self.arrays.values() if len(array.shape) == 2 and min(array.shape) > 1]

    @cached_property
    def footprints(self) -> list[Array]:
        """Stacks that are named so, or that hold an image of one spot for each row or column of a matrix."""

        def are_footprints(stack: Array) -> bool:
            if stack.cell_axis is not None or (
                _FOOTPRINTS.fullmatch(stack.leaf) and not _MOVIE.search(stack.leaf)
            ):
                return True
            others = [matrix.shape for matrix in self.matrices if matrix.shape != stack.shape[-2:]]
            counts = {size for shape in others for size in shape}
            return any(_holds_spots(stack, axis) for axis in (0, -1) if stack.shape[axis] in counts)

        stacks = (array for array in self.arrays.values() if len(array.shape) > 2)
        return [stack for stack in stacks if are_footprints(stack)]

    @property
    def movies(self) -> list[Array]:
        """The other stacks, the largest first. Beside matrices, a colour image is none."""
        stacks = [
            array for array in self.arrays.values() if len(array.shape) > 2 and array not in self.footprints
        ]
        if self.matrices:
            stacks = [stack for stack in stacks if sum(size > _SHORT_AXIS for size in stack.shape) > 2]
        return sorted(stacks, key=lambda stack: -math.prod(stack.shape))

    def timing(self, array: Array, frames: int, notes: list[str]) -> Timing:
        """From a vector with a time for each frame, and a rate that stands with the array or the settings."""
        owned = [
            (one.name.rpartition("/")[0], one) for one in self.named(_RATE_NAMES) if math.prod(one.shape) == 1
        ]
        rates = (
            positive(one.read().item())
            for owner, one in sorted(owned, key=lambda pair: pair[0] != array.name)
            if array.name.startswith(owner) or _SETTINGS.search(owner)
        )
        rate = next(filter(None, rates), None)
        clock = next((one for one in self.named(TIME_NAMES) if math.prod(one.shape) == frames), None)
        if clock is None:
            return Timing(rate)
        times = clock.read().ravel().astype(float)
        step = np.nanmedian(np.diff(times))
        # The Miniscope scripts count milliseconds.
        factor = seconds(
            1, clock.unit or ("ms" if clock.name == "ms/time" else clock.leaf.rpartition("_")[2])
        )
        if factor is None and rate is not None:
            factor = next((unit for unit in (1, 1e-3) if 0.8 < step * unit * rate < 1.25), None)
        elif factor is None and step < 1:  # as milliseconds, such steps would be no camera's
            factor = 1
            notes.append(f"'{clock.name}' states no unit, and was taken for seconds.")
        return timing_of(frames, rate, times * factor) if factor else timing_of(frames, rate, counts=times)


def _holds_spots(stack: Array, axis: int) -> bool:
    """Whether most images along an axis are bright in one small place, and not all in the same."""
    spots = []
    for index in np.linspace(0, stack.shape[axis] - 1, _SAMPLED_IMAGES).astype(int).tolist():
        image = np.nan_to_num(np.asarray(stack.data[(..., index) if axis else index], float))
        bright = np.argwhere(image - np.median(image) > (image.max() - np.median(image)) / 2) / max(
            image.shape
        )
        if len(bright) > 2 and np.linalg.norm(bright.std(axis=0)) < _FOOTPRINT_SPREAD:
            spots.append(bright.mean(axis=0))
    return len(spots) > _SAMPLED_IMAGES / 2 and bool(np.ptp(spots, axis=0).max() > _FOOTPRINT_SPREAD)


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def holds_arrays(path: Path) -> bool:
    """Whether a path may hold traces among its arrays, which an OME-Zarr image does not."""
    if is_zarr(path):
        stated = filter(Path.is_file, (path / "zarr.json", path / ".zattrs"))
        return not any(b'"multiscales"' in file.read_bytes() for file in stated)
    return path.suffix.lower() in (*HDF5_SUFFIXES, MATLAB_SUFFIX)


@contextmanager
def opened_contents(path: Path) -> Iterator[Contents]:
    """The arrays of numbers in a file. An attribute that states a rate is one, named after its owner."""
    if path.is_dir():
        yield Contents({array.name: array for array in zarr_arrays(path)})
    elif path.suffix.lower() == MATLAB_SUFFIX:
        from .matlab import read_variables

        yield Contents({array.name: array for array in _values("", read_variables(path))})
    else:
        from .hdf5 import members, open_hdf5, text

        with open_hdf5(path) as file:
            arrays: list[Array] = []
            for name, node in {"": file, **members(file)}.items():
                if getattr(node, "shape", None) is not None and node.dtype.kind in "buif" and node.size:
                    axes = tuple(text(axis.label) for axis in node.dims)
                    arrays.append(Array(name, node, axes, _unit(node.attrs)))
                arrays += _values(name, _rates_in(node.attrs))
            yield Contents({array.name: array for array in arrays})


def zarr_arrays(path: Path) -> Iterator[Array]:
    import zarr

    root: Any = zarr.open(path, mode="r")
    for name, node in [("", root), *([] if isinstance(root, zarr.Array) else root.members(max_depth=None))]:
        if isinstance(node, zarr.Array) and node.dtype.kind in "buif":
            axes: Any = (
                getattr(node.metadata, "dimension_names", None) or node.attrs.get("_ARRAY_DIMENSIONS") or ()
            )
            yield Array(name or path.stem, node, tuple(map(str, axes)), _unit(node.attrs))
        yield from _values(name, _rates_in(node.attrs))


def _rates_in(attributes: Any) -> dict[str, Any]:
    return {key: attributes[key] for key in attributes if re.fullmatch(_RATE_NAMES, key.lower())}


def _unit(attributes: Any) -> str | None:
    unit = attributes.get("units", attributes.get("unit"))
    return unit.decode() if isinstance(unit, bytes) else unit


def _values(owner: str, stated: Mapping[str, Any]) -> Iterator[Array]:
    for key, value in stated.items():
        name = f"{owner}/{key}".lstrip("/")
        if isinstance(value, dict):
            yield from _values(name, value)
        elif hasattr(value, "toarray"):
            yield Array(name, value)
        elif isinstance(value, np.ndarray | np.generic | int | float):
            array = np.asarray(value)
            if array.dtype.kind in "buif" and array.size:
                yield Array(name, array)
