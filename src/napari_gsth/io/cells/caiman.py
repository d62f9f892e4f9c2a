"""CaImAn's results, as CNMF saves them in HDF5."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ...errors import InputError
from ..containers.hdf5 import open_hdf5, read_whole
from ..refusals import pick_dataset
from ..trace_table import TraceTable, with_regions
from ..units import positive
from .outlines import Drawing, Region, footprint


def holds_results(path: Path) -> bool:
    with open_hdf5(path) as file:
        return "estimates/A" in file


def read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing:
    with open_hdf5(path) as file:
        return _drawing(file, path)


def read_traces(path: Path, dataset: str | None) -> TraceTable:
    """The fitted traces plus their residuals: alone, the fit has the shape of its model even in noise."""
    with open_hdf5(path) as file:
        drawing = _drawing(file, path)
        held = [
            f"estimates/{name}" for name in ("C", "F_dff", "S") if np.ndim(file.get(f"estimates/{name}")) == 2
        ]
        name = pick_dataset(path, held, dataset, "array")[0]
        traces, note = read_whole(file[name]), f"The traces are CaImAn's {name.removeprefix('estimates/')}"
        residuals = _numbers(file, "estimates/YrA") if dataset is None else None
        if residuals is not None and residuals.shape == traces.shape:
            traces += residuals
            note += " + YrA"
        traces = np.ascontiguousarray(traces[_accepted(file)].T, np.float32)
        table = TraceTable(traces, frame_rate=positive(_numbers(file, "params/data/fr")), notes=(f"{note}.",))
    return with_regions(table, drawing, path)


def curated(passed: np.ndarray, accepted: np.ndarray | None, rejected: np.ndarray | None) -> np.ndarray:
    """The components that passed CaImAn's thresholds, and the user's own verdicts over those."""
    kept = passed if accepted is None else passed | accepted
    return kept if rejected is None else kept & ~rejected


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
    """`select_components` drops the others and unsets `idx_components`, but leaves the user's lists stale."""
    components = np.arange(_component_count(file))
    passed, accepted, rejected = (
        None if (listed := _numbers(file, f"estimates/{name}")) is None else np.isin(components, listed)
        for name in ("idx_components", "accepted_list", "rejected_list")
    )
    return components if passed is None else components[curated(passed, accepted, rejected)]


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
