"""Minian's results: a Zarr store for each of its arrays."""

from pathlib import Path

import numpy as np

from ...errors import InputError
from ..containers.arrays import Array, is_zarr, zarr_arrays
from ..movies.sidecars import miniscope_stamps
from ..refusals import pick_dataset
from ..timing import timing_of
from ..trace_table import TraceTable, check_size, with_regions
from .outlines import Drawing, Region, footprint, images_at

_TRACES = ("C", "YrA", "S")


def folder_of(path: Path) -> Path | None:
    """The folder of results that this is, or that this store lies in."""
    folder = path.parent if path.name in [f"{name}.zarr" for name in ("A", *_TRACES)] else path
    return folder if is_zarr(folder / "A.zarr") and is_zarr(folder / "C.zarr") else None


def read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing:
    folder = folder_of(path) or path
    return _drawing(folder, _store(folder, "C"))[0]


def read_traces(path: Path, dataset: str | None) -> TraceTable:
    folder = folder_of(path) or path
    names = [name for name in _TRACES if is_zarr(folder / f"{name}.zarr")]
    name, notes = pick_dataset(folder, names, dataset or (path.stem if path.stem in names else None), "array")
    store = _store(folder, name)
    stored = store[name]
    check_size(max(stored.shape), min(stored.shape), folder)
    drawing, rows = _drawing(folder, store)
    traces = np.moveaxis(stored.read(), stored.cell_axis or 0, 1)[:, rows]
    # Minian may keep only every nth frame, and numbers them as the Miniscope did.
    numbers = store["frame"].read().astype(int) if "frame" in store else np.arange(len(traces))
    clocks = (miniscope_stamps(place, numbers.max() + 1) for place in (folder, folder.absolute().parent))
    stamps = next(
        (clock[numbers] for clock in clocks if clock is not None and len(clock) > numbers.max()), None
    )
    timing = timing_of(len(traces), stamps=stamps, counts=numbers)
    table = TraceTable(
        np.ascontiguousarray(traces, np.float32),
        notes=(f"The traces are Minian's {name}.", *notes),
        **timing._asdict(),
    )
    return with_regions(table, drawing, folder)


def _store(folder: Path, name: str) -> dict[str, Array]:
    return {array.name: array for array in zarr_arrays(folder / f"{name}.zarr")}


def _drawing(folder: Path, traces: dict[str, Array]) -> tuple[Drawing, np.ndarray]:
    """The units that have a footprint and were not rejected in Minian's viewer, and their rows."""
    store = _store(folder, "A")
    images = {unit: image for image, unit in enumerate(store["unit_id"].read().tolist())}
    units = traces["unit_id"].read()
    is_kept = np.isin(units, list(images))
    if "unit_labels" in traces:
        is_kept &= traces["unit_labels"].read() >= 0
    if not is_kept.any():
        raise InputError(
            f"{folder} holds no unit with both a footprint and a trace. Save it from Minian again."
        )
    stack = store["A"]
    is_turned = next(axis for axis in stack.axes if axis != "unit_id") == "width"
    kept, regions = units[is_kept].tolist(), []
    stored = images_at(stack.data, [images[unit] for unit in kept], stack.cell_axis or 0)
    for unit, image in zip(kept, stored, strict=True):
        weights = image.T if is_turned else image
        regions.append(Region(f"unit{unit}", np.argwhere(footprint(weights))))
    note = f"{len(regions)} of Minian's {len(units)} units were used, and numbered from 1."
    return Drawing(regions, weights.shape, (note,)), np.flatnonzero(is_kept)
