"""Traces and footprints in any program's MATLAB, HDF5 or Zarr file, known by their names and shapes."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...progress import track
from ..containers.arrays import MATLAB_SUFFIX, TIME_NAMES, Array, Contents, opened_contents
from ..refusals import note_on_verdicts, pick_dataset, some
from ..tables.headings import namesakes
from ..tables.traces import cells_in_rows
from ..trace_table import TraceTable, check_size, numbered, with_regions
from .outlines import Drawing, Region, footprint, images_at

_NO_TRACES = re.compile(
    r"fneu.*|f_?0|b0|c0|yra|iscell|redcell|cn|pnr|.*(?:neuropil|baseline|background|shift|motion|offset|im(?:age|g)"
    r"|proj|corr$|centro?[ei]|position|coord|footprint|mask|label).*"
)
# From the measured traces to those that a model made of them, and last the spikes.
_TRACE_NAMES = (
    r"f|c_?raw|raw|(?:raw_?)?(?:traces?|fluo.*|f_?raw|signals?)",
    r"(?!.*(?:deconv|spike|spks|filt|denois|smooth)).*(?:trace|df_?f|fluo|signal|activity|calcium|temporal).*",
    r"c|.*(?:trace|denois).*",
    r"(?!s$|.*(?:deconv|spike|spks|event)).*",
    r".*",
)
_PLACE_NAMES = r"(?:cell_?|roi_?)?(?:centroids?|cent(?:er|re)s?|positions?|coord(?:inate)?s|xyz?)"
_VERDICT_NAMES = r"is_?cell|accepted|valid|good_?(?:cells|neurons)"
# Calcium decays over several frames, so neighbours in time are more alike than neighbours among the cells.
_SMOOTHER_BY = 0.25
_SAMPLED = 500
_MANY_PARTS = 8


def holds_recording(path: Path) -> bool:
    with opened_contents(path) as contents:
        return bool(_traces_among(contents) or (contents.movies and path.suffix.lower() != MATLAB_SUFFIX))


def read_traces(
    path: Path, dataset: str | None, axes: str | None, n_positions: int | None
) -> TraceTable | None:
    """None where the file holds a movie, unless `dataset` names its traces."""
    with opened_contents(path) as contents:
        movies = [] if path.suffix.lower() == MATLAB_SUFFIX else [movie.name for movie in contents.movies]
        names = [array.name for array in _traces_among(contents)]
        if dataset is not None:
            names += [matrix.name for matrix in contents.matrices if matrix.name not in names]
        if movies and (dataset is None or not any(dataset.strip("/") in name for name in names)):
            return None
        if not names:
            held = some(
                f"{array.name} {array.shape}" for array in contents.arrays.values() if len(array.shape) > 1
            )
            raise InputError(
                f"{path} holds no traces{f', but {held}' if held else ''}. Footprints are no movie, and need "
                "their traces beside them. Save a movie as TIFF or HDF5."
            )
        if dataset is None and len(alike := namesakes(names)) >= _MANY_PARTS and names[0] in alike:
            raise InputError(
                f"{path} holds {len(alike)} numbered arrays, which may be frames or trials: {some(names)}. "
                "Save them as one array, or name one of traces with --set input.dataset=NAME."
            )
        name, notes = pick_dataset(path, [*names, *movies], dataset, "array")
        if name in movies:
            return None
        return _traces_of(contents, contents.arrays[name], path, notes, axes, n_positions)


def read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing | None:
    """None where the file holds no footprints, and so may be a label image."""
    with opened_contents(path) as contents:
        if not contents.footprints:
            return None
        stack = contents.footprints[0]
        return _drawing(stack, stack.shape[0] if stack.shape[1:] == shape else stack.shape[-1], contents)


def _traces_of(
    contents: Contents,
    array: Array,
    path: Path,
    notes: tuple[str, ...],
    axes: str | None,
    n_positions: int | None,
) -> TraceTable:
    """One matrix as traces, with the times, footprints or positions, and verdicts that fit its shape."""
    said = list(notes)
    check_size(max(array.shape), min(array.shape), path)
    values = _read_values(contents, array, said)
    stack = next((one for one in _footprints(contents) if one is not array and _cell_count(one, array)), None)
    hint = _order_stated(contents, array, stack) or _order_by_smoothness(values)
    if cells_in_rows(path, array.shape, n_positions if stack is None else None, axes, hint, said):
        values = values.T
    frames, cells = values.shape
    kept = _accepted(contents, cells)
    said += note_on_verdicts(kept, path)
    around = [
        one for one in contents.named("fneu|neuropil") if one.shape == array.shape and array.leaf == "f"
    ]
    table = TraceTable(
        np.ascontiguousarray(values[:, kept]),
        names=tuple(np.array(numbered(cells))[kept].tolist()),
        neuropil=_like(around[0].read(), values)[:, kept] if around else None,
        **contents.timing(array, frames, said)._asdict(),
    )
    if stack is not None and (drawing := _drawing(stack, cells, contents)):
        regions = [region for region, is_kept in zip(drawing.regions, kept, strict=True) if is_kept]
        said.append(f"The cells are the footprints in '{stack.name}'.")
        return with_regions(replace(table, notes=tuple(said)), replace(drawing, regions=regions), path)
    for places in contents.named(_PLACE_NAMES):
        if sorted(places.shape) in ([2, cells], [3, cells]):
            points = places.read() if places.shape[0] == cells else places.read().T
            said.append(f"The cells' positions are '{places.name}', taken as x, y.")
            return replace(table, positions=points[kept, ::-1].astype(float), notes=tuple(said))
    return replace(table, notes=tuple(said))


def _accepted(contents: Contents, cells: int) -> np.ndarray:
    """The verdicts come first in their array: suite2p's has the classifier's belief beside them."""
    stored = next(
        (one.read() for one in contents.named(_VERDICT_NAMES) if cells in one.shape), np.ones(cells)
    )
    return np.atleast_2d(stored.T if len(stored) == cells else stored)[0] > 0


def _like(stored: np.ndarray, values: np.ndarray) -> np.ndarray:
    return (stored if stored.shape == values.shape else stored.T).astype(np.float32)


def _traces_among(contents: Contents) -> list[Array]:
    """The matrices that may be traces, the likeliest first."""
    footprints = _footprints(contents)
    images = {size for stack in footprints for size in (stack.shape[1:], stack.shape[:-1])}

    def rank(array: Array) -> tuple[int, int]:
        if array.name.rpartition("/")[2] == "f" and contents.named("c"):  # CNMF's background
            return len(_TRACE_NAMES), 0
        kind = next(n for n, names in enumerate(_TRACE_NAMES) if re.fullmatch(names, array.leaf))
        return kind, -math.prod(array.shape)

    matrices = [
        array
        for array in contents.matrices
        if array not in footprints and not _NO_TRACES.fullmatch(array.leaf)
    ]
    return sorted((array for array in matrices if array.shape not in images or rank(array)[0] < 3), key=rank)


def _footprints(contents: Contents) -> list[Array]:
    """The stacks, and CNMF's matrix A, which has a column of pixels for each row of its C."""
    counts = {array.shape[0] for array in contents.named("c|c_raw") if array in contents.matrices}
    flat = [array for array in contents.named("a") if array in contents.matrices and array.shape[1] in counts]
    return [*contents.footprints, *flat]


def _cell_count(stack: Array, traces: Array) -> int | None:
    """Of two ends that fit the traces, the one that leaves the squarer image counts the cells."""
    ends = {stack.shape[-1]: stack.shape[:-1], stack.shape[0]: stack.shape[1:]}
    if stack.cell_axis is not None:
        ends = {stack.shape[stack.cell_axis]: (1, 1)}
    fitting = [count for count in ends if count in traces.shape]
    return min(fitting, key=lambda count: max(ends[count]) / min(ends[count]), default=None)


def _read_values(contents: Contents, array: Array, notes: list[str]) -> np.ndarray:
    """CNMF's fit alone has the shape of its model even in noise, so its residuals are added."""
    values = array.read().astype(np.float32, copy=False)
    residuals = [one for one in contents.named("yra") if one.shape == array.shape and array.leaf == "c"]
    notes.append(f"The traces are '{array.name}'" + (f" plus '{residuals[0].name}'." if residuals else "."))
    return values + residuals[0].read().astype(np.float32) if residuals else values


def _order_stated(contents: Contents, array: Array, stack: Array | None) -> str | None:
    """'TN' or 'NT', where the names of the axes or the lengths of other arrays say which."""
    if array.cell_axis is not None:
        return "TN" if array.cell_axis else "NT"
    rows, columns = array.shape
    if rows == columns:
        return None
    if stack is not None:
        return "NT" if _cell_count(stack, array) == rows else "TN"
    for names, order in ((TIME_NAMES, "TN"), (f"{_PLACE_NAMES}|{_VERDICT_NAMES}", "NT")):
        for length in (max(other.shape, default=0) for other in contents.named(names)):
            if length in array.shape:
                return order if length == rows else order[::-1]
    return None


def _order_by_smoothness(values: np.ndarray) -> str | None:
    """From one less the correlation of neighbours, along each axis."""
    sample = np.nan_to_num(values[:_SAMPLED, :_SAMPLED]).astype(float)
    down, across = (
        np.mean(np.diff(sample, axis=axis) ** 2) / (2 * sample.var(axis=axis).mean() or np.inf)
        for axis in (0, 1)
    )
    return None if abs(down - across) < _SMOOTHER_BY else "TN" if down < across else "NT"


def _drawing(stack: Array, cells: int, contents: Contents) -> Drawing | None:
    images: Any = stack.data
    if len(stack.shape) == 2:
        if (size := _image_size(contents, stack.shape[0])) is None:
            return None
        columns = images.tocsc() if hasattr(images, "tocsc") else stack.read()
        flat = (Array("", columns[:, [cell]]).read() for cell in track(range(cells), "Reading cells"))
        weights: Iterator[np.ndarray] = (column.reshape(size, order="F") for column in flat)
    else:
        axis = stack.cell_axis if stack.cell_axis is not None else 0 if stack.shape[0] == cells else -1
        images = np.moveaxis(stack.read(), axis, 0) if axis else images
        size, weights = tuple(images.shape[1:]), images_at(images, range(cells))
    pixels = (np.argwhere(footprint(image)) for image in weights)
    return Drawing(list(map(Region, numbered(cells), pixels)), size)


def _image_size(contents: Contents, pixels: int) -> tuple[int, ...] | None:
    """From CNMF's `dims`, its `d1` and `d2`, or an image with that many pixels."""
    sizes = [one.read().ravel() for one in contents.named("dims")]
    sizes.append(np.array([one.read().item() for name in ("d1", "d2") for one in contents.named(name)[:1]]))
    shapes = [tuple(map(int, size)) for size in sizes] + [matrix.shape for matrix in contents.matrices]
    return next((shape for shape in shapes if len(shape) == 2 and math.prod(shape) == pixels), None)
