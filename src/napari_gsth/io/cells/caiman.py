"""CaImAn's results, as CNMF saves them in HDF5."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ...errors import InputError
from ..containers.hdf5 import open_hdf5, read_whole
from ..trace_table import TraceTable, with_regions
from ..units import positive
from .outlines import Drawing, Region, footprint


def holds_results(path: Path) -> bool:
    with open_hdf5(path) as file:
        return "estimates/A" in file


def read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing:
    with open_hdf5(path) as file:
        return _drawing(file, path)


def read_traces(path: Path, dataset: str | None) -> TraceTable | None:
    """The fitted traces plus their residuals: alone, the fit has the shape of its model even in noise."""
    if dataset is not None:
        return None
    with open_hdf5(path) as file:
        drawing = _drawing(file, path)
        fitted, residual = read_whole(file["estimates/C"]), _numbers(file, "estimates/YrA")
        whole = residual is not None and residual.shape == fitted.shape
        traces = (fitted + residual if whole else fitted)[_accepted(file)]
        rate = positive(_numbers(file, "params/data/fr"))
    note = f"The traces are CaImAn's {'C + YrA' if whole else 'denoised C: the file has no YrA'}."
    table = TraceTable(
        np.ascontiguousarray(traces.T, np.float32), frame_rate=rate, notes=(*drawing.notes, note)
    )
    return with_regions(table, drawing.regions, drawing.shape or (), path)


def _numbers(file: Any, *names: str) -> np.ndarray | None:
    """The first of these datasets that is set. CaImAn stores an unset one as the text 'NoneType'."""
    nodes = (file.get(name) for name in names)
    return next(
        (node[()] for node in nodes if isinstance(node, h5py.Dataset) and node.dtype.kind in "iuf"), None
    )


def _component_count(file: Any) -> int:
    footprints = file["estimates/A"]
    return footprints.shape[1] if isinstance(footprints, h5py.Dataset) else len(footprints["indptr"]) - 1


def _accepted(file: Any) -> np.ndarray:
    chosen = _numbers(file, "estimates/idx_components")
    return np.arange(_component_count(file)) if chosen is None else np.unique(chosen).astype(int)


def _drawing(file: Any, path: Path) -> Drawing:
    """A footprint is a column of pixels in Fortran order, on an image of y, x (z)."""
    from scipy.sparse import csc_array

    dims = _numbers(file, "estimates/dims", "dims", "params/data/dims")
    accepted = _accepted(file)
    if dims is None or not len(accepted):
        raise InputError(
            f"{path} holds no accepted components with their image size. Save it from CaImAn again."
        )
    stored = file["estimates/A"]
    parts = (
        stored[()]
        if isinstance(stored, h5py.Dataset)
        else tuple(stored[n][()] for n in ("data", "indices", "indptr"))
    )
    footprints = csc_array(parts, shape=(int(np.prod(dims)), _component_count(file)))
    order = [2, 0, 1] if len(dims) == 3 else [0, 1]
    regions = []
    for index in accepted:
        column = slice(*footprints.indptr[index : index + 2])
        body = footprints.indices[column][footprint(footprints.data[column])]
        regions.append(
            Region(f"component{index}", np.column_stack(np.unravel_index(body, dims, order="F"))[:, order])
        )
    note = f"CaImAn accepts {len(regions)} of its {footprints.shape[1]} components, numbered here from 1."
    return Drawing(regions, tuple(map(int, dims[order])), (note,))
