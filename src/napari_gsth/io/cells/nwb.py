"""Cells and their traces in NWB files."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..containers.hdf5 import open_hdf5, read_whole, text
from ..containers.nwb import clock_of, in_units, movies_in, objects_of_type, spacing_of
from ..refusals import note_on_verdicts, pick_dataset
from ..timing import timing_of
from ..trace_table import TraceTable, check_size, with_regions
from .caiman import curated
from .outlines import Drawing, Region, footprint, images_at
from .suite2p import recorded_frames

_NEUROPIL = re.compile(r"neuropil|fneu", re.IGNORECASE)
_BASELINE = re.compile(r"baseline|background|(?<!df)(?<!df_)(?<!over)(?<!over_)f_?(?:0|zero)", re.IGNORECASE)
_DERIVED = re.compile(rf"neuropil|fneu|deconv|spike|spks|event|denois|{_BASELINE.pattern}", re.IGNORECASE)
_CHANNEL = re.compile(r"ch(?:an(?:nel)?)?_?(\d+)", re.IGNORECASE)


def read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing:
    """The first segmentation, for a movie whose frames have this shape."""
    with open_hdf5(path) as file:
        tables = objects_of_type(file, "PlaneSegmentation")
        names = sorted(tables, key=lambda name: bool(_DERIVED.search(name)))
        table = tables[pick_dataset(path, names, None, "cells")[0]]
        kept = _accepted(table)
        notes = note_on_verdicts(kept, path)
        drawing = _drawing(table, np.flatnonzero(kept))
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
    """The file's traces, of all its planes; or None if it has none, or `dataset` names its movie."""
    with open_hdf5(path) as file:
        series, movies = objects_of_type(file, "RoiResponseSeries"), movies_in(file)
        names = sorted(series, key=_rank)
        if dataset is None:
            names = [name for name in names if not _BASELINE.search(name) and not _NEUROPIL.search(name)]
        if not names:
            return None
        chosen, notes = _chosen(series, names, list(movies), dataset, path)
        if not chosen:
            return None
        tables = [_table_of(series[name]) for name in chosen]
        rows = [series[name]["rois"][()] for name in chosen]
        check_size(max(series[chosen[0]]["data"].shape), sum(map(len, rows)), path)
        kept = [_accepted(table)[own] for table, own in zip(tables, rows, strict=True)]
        notes += note_on_verdicts(np.concatenate(kept), path)
        parts = [_traces(series[name], path) for name in chosen]
        is_suite2p = _is_by(tables[0], "suite2p")
        length = recorded_frames([part.T for part in parts]) if is_suite2p else min(map(len, parts))

        def joined(parts: list[np.ndarray]) -> np.ndarray:
            return np.hstack([part[:length, own] for part, own in zip(parts, kept, strict=True)])

        around = [_neuropil_of(name, series) for name in chosen]
        rate, stamps = clock_of(series[chosen[0]], length)
        # suite2p writes the same grid spacing into every file.
        pixel_size, z_step = (None, None) if is_suite2p else spacing_of(tables[0])
        rows = [own[is_kept] for own, is_kept in zip(rows, kept, strict=True)]
        traces = TraceTable(
            joined(parts),
            names=tuple(name for n in range(len(chosen)) for name in _names(tables, n, rows[n])),
            pixel_size_um=pixel_size,
            z_step_um=z_step,
            notes=notes,
            neuropil=joined([_values(series[name], path) for name in around if name])
            if all(around)
            else None,
            **timing_of(length, rate, stamps if stamps is None else stamps[:length])._asdict(),
        )
        drawing = _stacked([_drawing(table, own) for table, own in zip(tables, rows, strict=True)])
    if drawing is None:
        return traces
    return replace(with_regions(traces, drawing, path), names=traces.names)


def _rank(name: str) -> tuple[Any, ...]:
    channel = _CHANNEL.search(name)
    natural = [int(digits) for digits in re.findall(r"\d+", name)]
    return (
        bool(_DERIVED.search(name)),
        "Fluorescence" not in name,
        int(channel[1]) if channel else 0,
        re.sub(r"\d+", "", name),
        natural,
    )


def _chosen(
    series: dict[str, Any], names: list[str], movies: list[str], dataset: str | None, path: Path
) -> tuple[list[str], tuple[str, ...]]:
    """The series of each plane, or none where the user names a movie; and a note on the others."""
    groups: dict[str, list[str]] = {}
    for name in names:
        group = next(
            (group for group in groups.values() if all(_are_planes(series, name, other) for other in group)),
            None,
        )
        (groups.setdefault(name, []) if group is None else group).append(name)
    named = [name for name in names if dataset and dataset.strip("/") in name]
    if len(named) > 1 and named in groups.values():
        return named, ()
    name, notes = pick_dataset(path, [*(groups if dataset is None else names), *movies], dataset, "series")
    if name in movies:
        return [], ()
    return groups[name] if dataset is None else [name], notes


def _are_planes(series: dict[str, Any], name: str, other: str) -> bool:
    """Whether two series are named alike but for a number, and hold different ROIs over the same frames."""
    one, two = series[name], series[other]
    if re.sub(r"\d+", "", name) != re.sub(r"\d+", "", other) or _CHANNEL.findall(name) != _CHANNEL.findall(
        other
    ):
        return False
    if _table_of(one) == _table_of(two):
        is_apart = not np.intersect1d(one["rois"][()], two["rois"][()]).size
    else:
        is_apart = "plane" in name.lower() or one.parent == two.parent
    return is_apart and abs(len(one["data"]) - len(two["data"])) <= 1


def _table_of(series: Any) -> Any:
    return series.file[series["rois"].attrs["table"]]


def _names(tables: list[Any], plane: int, rows: np.ndarray) -> list[str]:
    prefix = f"plane{plane} " if tables[0] != tables[-1] else ""
    return [f"{prefix}roi{number}" for number in tables[plane]["id"][()][rows]]


def _neuropil_of(name: str, series: dict[str, Any]) -> str | None:
    """The series of the same ROIs' surroundings, where the traces are raw."""
    if re.search(r"df|corrected", name, re.IGNORECASE) or _DERIVED.search(name):
        return None
    own = series[name]
    fitting = (
        other
        for other, around in series.items()
        if _NEUROPIL.search(other)
        and _CHANNEL.findall(other) == _CHANNEL.findall(name)
        and (around["data"].shape, _table_of(around)) == (own["data"].shape, _table_of(own))
        and np.array_equal(around["rois"][()], own["rois"][()])
    )
    return next(fitting, None)


def _traces(series: Any, path: Path) -> np.ndarray:
    """CaImAn's export holds its fit, to which the residuals are added as for its own files."""
    values = _values(series, path)
    residuals = series.parent.parent.get("residuals/data") if _is_by(_table_of(series), "CNMF_ROIs") else None
    return (
        values + read_whole(residuals)
        if residuals is not None and residuals.shape == values.shape
        else values
    )


def _values(series: Any, path: Path) -> np.ndarray:
    """Frames x cells. Some writers store cells x frames, which the number of ROIs gives away."""
    data, count = series["data"], len(series["rois"])
    values = in_units(read_whole(data), data.attrs).reshape(len(data), -1)
    if count not in values.shape:
        raise InputError(f"{path} has traces of shape {data.shape} for {count} ROIs. Export it again.")
    return values if values.shape[1] == count else values.T


def _is_by(table: Any, program: str) -> bool:
    return program.lower() in text(table.attrs.get("description")).lower()


def _accepted(table: Any) -> np.ndarray:
    """In CaImAn's export `keep` is its own verdict, and `accepted` and `rejected` are the user's."""
    columns = {name.lower().replace("_", ""): name for name in table}
    iscell, keep, accepted, rejected = (
        np.atleast_2d(table[columns[name]][()].T)[0] > 0 if name in columns else None
        for name in ("iscell", "keep", "accepted", "rejected")
    )
    if iscell is not None:
        return iscell
    everything = np.ones(len(table["id"]), bool)
    if keep is None and accepted is not None and (accepted.any() or rejected is None):
        keep = accepted
    return curated(everything if keep is None else keep, accepted, rejected)


def _drawing(table: Any, rows: np.ndarray) -> Drawing | None:
    """Masks run x, y (z), as the frames of an NWB movie do. Two programs write them otherwise."""
    ids, shape = table["id"][()], None
    notes: tuple[str, ...] = (
        "NWB stores x before y, and the masks were read so. Check that they lie on the cells.",
    )
    if (listed := next((name for name in ("pixel_mask", "voxel_mask") if name in table), None)) is not None:
        entries, ends = table[listed][()], [0, *table[f"{listed}_index"][()].tolist()]
        points = np.column_stack([entries[field] for field in entries.dtype.names[:-1]]).astype(np.intp)
        if _is_by(table, "suite2p"):  # it writes the row into the field named x
            points[:, :2], notes = points[:, 1::-1].copy(), ()
        pixels = [points[ends[row] : ends[row + 1], ::-1] for row in rows]
        shape = table["image_mask"].shape[:0:-1] if "image_mask" in table else None
    elif "image_mask" in table:
        masks = table["image_mask"]
        stored = masks.shape[1:]
        if _is_by(table, "CNMF_ROIs"):  # it folds each column of pixels in the wrong order
            stored, notes = stored[::-1], ()
        pixels = [np.argwhere(footprint(mask.reshape(stored).T)) for mask in images_at(masks, rows.tolist())]
        shape = stored[::-1]
    else:
        return None
    regions = [Region(f"roi{number}", found) for number, found in zip(ids[rows], pixels, strict=True)]
    return Drawing(regions, shape, notes, ids[rows] if np.all(ids > 0) else None)


def _stacked(drawings: list[Any]) -> Drawing | None:
    """The planes' regions together. Flat masks of different planes are set at the plane's number."""
    if not all(drawings):
        return None
    regions, shape = [region for drawing in drawings for region in drawing.regions], drawings[0].shape
    if len(drawings) > 1 and all(region.pixels.shape[1] == 2 for region in regions):
        depths = np.repeat(range(len(drawings)), [len(drawing.regions) for drawing in drawings])
        regions = [
            replace(one, pixels=np.insert(one.pixels, 0, z, axis=1))
            for one, z in zip(regions, depths, strict=True)
        ]
        shape = shape and (len(drawings), *shape)
    return Drawing(regions, shape, drawings[0].notes)
