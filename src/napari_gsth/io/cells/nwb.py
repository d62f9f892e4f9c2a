"""Cells and their traces in NWB files."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...progress import track
from ..containers.hdf5 import open_hdf5, read_whole, text
from ..containers.nwb import frame_rate_of, movies_in, objects_of_type, spacing_of
from ..refusals import pick_dataset
from ..trace_table import TraceTable, with_regions
from .outlines import Drawing, Region, footprint

_NEUROPIL = re.compile(r"neuropil|fneu", re.IGNORECASE)
_DERIVED = re.compile(r"neuropil|fneu|deconv|spike|spks|event|baseline|background|denois", re.IGNORECASE)


def read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing:
    """The first segmentation, for a movie whose frames have this shape."""
    with open_hdf5(path) as file:
        tables = objects_of_type(file, "PlaneSegmentation")
        names = sorted(tables, key=lambda name: bool(_DERIVED.search(name)))
        table = tables[pick_dataset(path, names, None, "cells")[0]]
        rows, notes = _accepted(table, np.arange(len(table["id"])), path)
        drawing = _drawing(table, np.flatnonzero(rows))
    if drawing is None:
        raise InputError(f"{path} holds no masks for its cells. Give a label image instead.")
    if len(names) > 1:
        notes += (f"Of the file's {len(names)} segmentations, '{names[0]}' was used.",)
    if drawing.shape != shape and drawing.shape == shape[::-1]:
        regions = [replace(region, pixels=region.pixels[:, ::-1]) for region in drawing.regions]
        notes += ("The masks are stored with y before x, and were read so.",)
        return replace(drawing, regions=regions, shape=shape, notes=notes)
    return replace(drawing, notes=notes + drawing.notes)


def read_traces(path: Path, dataset: str | None) -> TraceTable | None:
    """The file's traces, or None if it has none or `dataset` names its movie."""
    with open_hdf5(path) as file:
        series, movies = objects_of_type(file, "RoiResponseSeries"), movies_in(file)
        if not series:
            return None
        names = sorted(series, key=lambda name: (bool(_DERIVED.search(name)), "Fluorescence" not in name))
        name, notes = pick_dataset(path, [*names, *movies], dataset, "series")
        if name in movies:
            return None
        rois = series[name]["rois"]
        table, rows = file[rois.attrs["table"]], rois[()]
        kept, verdict = _accepted(table, rows, path)
        around = [
            other
            for other in names
            if _NEUROPIL.search(other) and other != name and _same_cells(series[other], series[name])
        ]
        is_raw = not re.search(r"df|corrected", name, re.IGNORECASE) and not _DERIVED.search(name)
        traces = TraceTable(
            _values(series[name], path)[:, kept],
            names=tuple(f"roi{number}" for number in table["id"][()][rows[kept]]),
            frame_rate=frame_rate_of(series[name]),
            pixel_size_um=spacing_of(table)[0],
            notes=notes + verdict,
            neuropil=_values(series[around[0]], path)[:, kept] if around and is_raw else None,
        )
        drawing = _drawing(table, rows[kept])
    if drawing is None:
        return traces
    extent = np.vstack([region.pixels for region in drawing.regions]).max(axis=0, initial=0) + 1
    return with_regions(traces, drawing.regions, drawing.shape or tuple(map(int, extent)), path)


def _same_cells(one: Any, other: Any) -> bool:
    return one["data"].shape == other["data"].shape and np.array_equal(one["rois"][()], other["rois"][()])


def _values(series: Any, path: Path) -> np.ndarray:
    """Frames x cells. Some writers store cells x frames, which the number of ROIs gives away."""
    data, count = series["data"], len(series["rois"])
    values = read_whole(data).reshape(len(data), -1)
    if count not in values.shape:
        raise InputError(f"{path} has traces of shape {data.shape} for {count} ROIs. Export it again.")
    return values if values.shape[1] == count else values.T


def _accepted(table: Any, rows: np.ndarray, path: Path) -> tuple[np.ndarray, tuple[str, ...]]:
    column = next((name for name in table if name.lower() in ("iscell", "is_cell", "accepted")), None)
    if column is None:
        return np.ones(len(rows), bool), ()
    kept = np.atleast_2d(table[column][()].T)[0][rows] > 0
    if not kept.any():
        raise InputError(
            f"{path} accepts none of its {len(rows)} ROIs as a cell. Check its column '{column}'."
        )
    return kept, (f"The file accepts {kept.sum()} of its {len(rows)} ROIs as cells, and those were used.",)


def _drawing(table: Any, rows: np.ndarray) -> Drawing | None:
    """Masks run x, y (z), as the frames of an NWB movie do."""
    ids = table["id"][()]
    names = [f"roi{number}" for number in ids[rows]]
    if (listed := next((name for name in ("pixel_mask", "voxel_mask") if name in table), None)) is not None:
        entries, ends = table[listed][()], [0, *table[f"{listed}_index"][()].tolist()]
        points = np.column_stack([entries[field] for field in entries.dtype.names[:-1]]).astype(np.intp)
        # suite2p writes the row into the field named x.
        if "suite2p" in text(table.attrs.get("description")).lower():
            points[:, :2] = points[:, 1::-1].copy()
        pixels = [points[ends[row] : ends[row + 1], ::-1] for row in rows]
    elif "image_mask" in table:
        pixels = [np.argwhere(footprint(table["image_mask"][row].T)) for row in track(rows, "Reading cells")]
    else:
        return None
    shape = table["image_mask"].shape[:0:-1] if "image_mask" in table else None
    note = "NWB stores x before y, and the masks were read so. Check that they lie on the cells."
    regions = [Region(name, found) for name, found in zip(names, pixels, strict=True)]
    return Drawing(regions, shape, (note,), ids[rows] if np.all(ids > 0) else None)
