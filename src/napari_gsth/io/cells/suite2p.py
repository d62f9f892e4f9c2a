"""suite2p's results as cells and traces."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..containers.arrays import MATLAB_SUFFIX
from ..trace_table import TraceTable, with_regions
from ..units import positive
from .outlines import Drawing, Region
from .suite2p_planes import Plane, plane_folders, read_planes


def holds_results(path: Path) -> bool:
    if plane_folders(path):
        return True
    if path.suffix.lower() != MATLAB_SUFFIX or not path.is_file():
        return False
    from ..containers.matlab import variable_names

    return {"stat", "F"} <= variable_names(path)


def read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing:
    return _drawing(read_planes(path), path)


def read_traces(path: Path, dataset: str | None) -> TraceTable:
    planes = read_planes(path)
    drawing = _drawing(planes, path)
    traces: list[Any] = [plane.load("F") for plane in planes]
    if any(values is None for values in traces):
        raise InputError(f"{path} lacks the traces, F.npy. Give it as --labels, with the movie.")
    length = recorded_frames(traces)

    def joined(parts: list[Any]) -> np.ndarray:
        kept = [values[plane.accepted, :length].T for plane, values in zip(planes, parts, strict=True)]
        return np.concatenate(kept, axis=1, out=np.empty((length, len(drawing.regions)), np.float32))

    neuropil = [plane.load("Fneu") for plane in planes]
    rate = positive(planes[0].settings.get("fs"))
    table = TraceTable(
        joined(traces),
        mean_image=_mean_image(planes, drawing.shape),
        frame_rate=rate,
        notes=("The frame rate is the one that was typed into suite2p.",) if rate else (),
        neuropil=None if any(values is None for values in neuropil) else joined(neuropil),
    )
    return with_regions(table, drawing, path)


def recorded_frames(planes: list[np.ndarray]) -> int:
    """The frames that all planes have, each ROIs x frames. suite2p pads them with zeros to the longest."""
    stored = [traces.shape[1] for traces in planes]
    lit = [len(np.trim_zeros(np.count_nonzero(traces, axis=0), "b")) or traces.shape[1] for traces in planes]
    return min(lit if max(lit) == max(stored) else stored)


def _corners(planes: list[Plane]) -> np.ndarray:
    """Each plane's z, y and x. Strips lie side by side, and one that lies where another does is below it."""
    seen: Counter[Any] = Counter()
    corners = []
    for plane in planes:
        corners.append([plane.settings.get("depth", seen[plane.offset]), *(plane.offset or (0, 0))])
        seen[plane.offset] += 1
    return np.array(corners) - np.min(corners, axis=0)


def _drawing(planes: list[Plane], path: Path) -> Drawing:
    corners = _corners(planes)
    sizes = np.array([[1, *(int(plane.settings.get(key, 0)) for key in ("Ly", "Lx"))] for plane in planes])
    depths = corners[:, 0].max() + 1
    axes = slice(0 if depths > 1 else 1, None)
    regions = []
    for plane, corner in zip(planes, corners, strict=True):
        for index in np.flatnonzero(plane.accepted):
            rows, columns = (np.ravel(plane.rois[index][key]).astype(int) for key in ("ypix", "xpix"))
            pixels = np.column_stack([np.zeros_like(rows), rows, columns]) + corner
            regions.append(
                Region(f"{plane.name} roi{index}" if len(planes) > 1 else f"roi{index}", pixels[:, axes])
            )
    total = sum(len(plane.rois) for plane in planes)
    if not regions:
        raise InputError(f"{path} accepts none of its {total} ROIs as a cell. Accept some in suite2p.")
    notes = [
        f"suite2p accepts {len(regions)} of its {total} ROIs as cells. Those were used, and numbered from 1."
    ]
    if depths > 1:
        notes.append(f"The {depths} planes were stacked, and z counts them.")
    if depths < len(planes):
        notes.append("The strips of the field were placed side by side.")
    shape = tuple((corners + sizes).max(axis=0)[axes].tolist())
    return Drawing(regions, shape if sizes.all() else None, tuple(notes))


def _mean_image(planes: list[Plane], shape: tuple[int, ...] | None) -> np.ndarray | None:
    if shape is None:
        return None
    image = np.zeros((1, *shape)[-3:], np.float32)
    for plane, (depth, top, left) in zip(planes, _corners(planes), strict=True):
        rows, columns = (int(plane.settings[key]) for key in ("Ly", "Lx"))
        if np.shape(plane.settings.get("meanImg", ())) != (rows, columns):
            return None
        image[depth, top : top + rows, left : left + columns] = plane.settings["meanImg"]
    return image.reshape(shape)
