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

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")
MATLAB_SUFFIX = ".mat"

_FOOTPRINTS = re.compile(r"sfps?|.*(?:footprint|spatial|mask|filter|(?:cell|ica?)_?im(?:age|g)s).*|rois")
_CELL_AXES = ("unit_id", "unit", "cell", "cells", "cell_id", "roi", "rois", "neuron", "neurons", "component")
# The share of its image that a cell's footprint may cover. A frame of a movie covers all of it.
_FOOTPRINT_SHARE = 0.25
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
        """Stacks that are named so, or that hold a nearly empty image for each row or column of a matrix."""
        counts = {size for matrix in self.matrices for size in matrix.shape}

        def are_footprints(stack: Array) -> bool:
            if stack.cell_axis is not None or (
                _FOOTPRINTS.fullmatch(stack.leaf) and "filtered" not in stack.leaf
            ):
                return True
            firsts = (
                (0,) if stack.shape[0] in counts else None,
                (..., 0) if stack.shape[-1] in counts else None,
            )
            return any(0 < _lit_share(stack.data[key]) < _FOOTPRINT_SHARE for key in firsts if key)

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


def _lit_share(image: Any) -> float:
    image = np.abs(np.nan_to_num(np.asarray(image, float)))
    return float(np.mean(image > 1e-3 * image.max(initial=0)))


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def holds_arrays(path: Path) -> bool:
    return is_zarr(path) or path.suffix.lower() in (*HDF5_SUFFIXES, MATLAB_SUFFIX)


@contextmanager
def opened_contents(path: Path) -> Iterator[Contents]:
    """The arrays of numbers in a file. Attributes are among them, under the name of their owner."""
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
                arrays += _values(name, {key: node.attrs[key] for key in node.attrs if "_LIST" not in key})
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
        yield from _values(
            name, {key: value for key, value in node.attrs.items() if isinstance(value, int | float)}
        )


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
