"""Tables of traces: which way round they lie, and which position belongs to which cell."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import track
from ..containers.npy import open_array
from ..refusals import some
from ..timing import kept_frames
from ..trace_table import TraceTable, check_size, numbered
from .columns import sort_columns
from .positions import Positions
from .rows import marks_in, one_channel, one_row_a_frame
from .table import numbers_in, words_under

# Values copied at a time: few enough to stay in the cache.
_BLOCK_VALUES = 2**18


def traces_in(
    table: pd.DataFrame, path: Path, positions: Positions | None, axes: str | None, channel: int
) -> TraceTable:
    """The traces in a table that `read_table` gave. `axes` is "TN" for one row a frame, or "NT"."""
    no_traces = InputError(
        f"{path} holds no traces. Give it one row a frame, and a column of numbers for each cell."
    )
    if table.empty:
        raise no_traces
    notes, under = table.attrs["notes"], words_under(table)
    # pandas copies the attributes at each step, so the long ones go.
    table.attrs = {name: table.attrs[name] for name in ("decimal", "marks")}
    table, centres = one_row_a_frame(one_channel(table, channel, path, notes), channel, path, notes)
    columns = sort_columns(table, under, channel, path)
    if not columns.cells:
        raise no_traces
    values = _values(table, list(columns.cells), path)
    notes += columns.notes
    centres = columns.centres if centres is None else centres
    if positions is None and centres is not None:
        positions = Positions(centres, notes=("The cells' positions are the table's X and Y.",))
    names = columns.row_names or tuple(columns.cells.values())
    count = None if positions is None else len(positions.in_order_of(names, path))
    axes = axes or ("TN" if columns.rows_are_frames else None)
    if cells_in_rows(path, values.shape, count, axes, columns.order, notes):
        recording = TraceTable(
            np.ascontiguousarray(values.T),
            names=columns.row_names or numbered(len(values)),
            notes=tuple(notes),
        )
    else:
        names, marks = tuple(columns.cells.values()), marks_in(table)
        if marks:
            notes.append(
                f"These marks became annotations: {some(dict.fromkeys(mark.name for mark in marks))}."
            )
        recording = TraceTable(
            values,
            names=names,
            notes=tuple(notes),
            marks=marks,
            **columns.timing._asdict(),
        )
    recording = recording if positions is None else with_positions(recording, positions, path)
    # Inscopix writes each cell's status under its name.
    rejected = np.array(["rejected" in under.get(column, ()) for column in columns.cells])
    return _without(recording, rejected) if rejected.any() else recording


def read_trace_array(
    path: Path, positions: Positions | None, axes: str | None, frames: slice | None
) -> TraceTable:
    """Read the chosen frames of a 2-D .npy file, a block at a time, so that they are in memory only once."""
    array = open_array(path)
    notes: list[str] = []
    count = None if positions is None else len(positions.points)
    is_turned = cells_in_rows(path, array.shape, count, axes, None, notes)
    total, cells = array.shape[::-1] if is_turned else array.shape
    kept, frame_notes = kept_frames(total, frames, str(path))
    check_size(len(kept), cells, path)
    traces = np.empty((len(kept), cells), np.float32)
    # Blocks follow the order in which the file is stored.
    stored = array.transposed if array.fortran_order else array
    by_cell = is_turned != array.fortran_order
    target, rows, columns = (traces.T, range(cells), kept) if by_cell else (traces, kept, range(cells))
    step = max(_BLOCK_VALUES // len(columns), 1)
    for start in track(range(0, len(rows), step), f"Reading {path.name}"):
        block = (rows[start : start + step], columns)
        target[start : start + step] = stored[tuple(slice(one.start, one.stop, one.step) for one in block)]
    recording = TraceTable(traces, names=numbered(cells), notes=(*notes, *frame_notes))
    return recording if positions is None else with_positions(recording, positions, path)


def with_positions(recording: TraceTable, positions: Positions, path: Path) -> TraceTable:
    points = positions.in_order_of(recording.names, path)
    cells_in_rows(path, recording.traces.shape, len(points), "TN", None, [])
    pixel_size = positions.unit_um or recording.pixel_size_um
    return replace(
        recording, positions=points, pixel_size_um=pixel_size, notes=recording.notes + positions.notes
    )


def _without(recording: TraceTable, rejected: np.ndarray) -> TraceTable:
    names = np.array(recording.names, object)
    return replace(
        recording,
        traces=recording.traces[:, ~rejected],
        positions=None if recording.positions is None else recording.positions[~rejected],
        names=tuple(names[~rejected]),
        notes=(*recording.notes, f"Cells marked as rejected were left out: {some(names[rejected])}."),
    )


def _values(table: pd.DataFrame, columns: list[Any], path: Path) -> np.ndarray:
    cells = table[columns].copy(deep=False)
    for column, dtype in cells.dtypes.items():
        if dtype.kind not in "if":
            cells[column] = numbers_in(table, column, path, complete=False)
    values, step = np.empty(cells.shape, np.float32), max(_BLOCK_VALUES // len(columns), 1)
    for start in range(0, len(values), step):
        values[start : start + step] = cells.iloc[start : start + step].to_numpy()
    return values


def cells_in_rows(
    path: Path,
    shape: tuple[int, ...],
    n_positions: int | None,
    axes: str | None,
    hint: str | None,
    notes: list[str],
) -> bool:
    """The user's word settles the orientation, then the positions, then what the table's own names `hint`."""
    rows, columns = shape
    given = axes and re.sub("[CR]", "N", axes.strip().upper())
    if given and given not in ("TN", "NT"):
        raise InputError(f"{path} is a table, so --axes must be TN (one row a frame) or NT (one row a cell).")
    fitting = [order for order, cells in (("TN", columns), ("NT", rows)) if n_positions in (None, cells)]
    order = given or (hint if hint in fitting else (fitting or [hint or "TN"])[0])
    if order not in fitting:
        raise InputError(
            f"{path} has {columns if order == 'TN' else rows} cells ({rows} rows, {columns} columns), "
            f"but there are {n_positions} positions. Give one position for each cell, in the same order."
        )
    is_open = not given and hint is None and len(fitting) == 2
    if is_open and (columns > rows or n_positions):
        raise InputError(
            f"{path} has {rows} rows and {columns} columns, and nothing says which are the cells. "
            "Give --axes TN for one row a frame, or --axes NT for one row a cell"
            + ("." if n_positions else ", or give the cells' --positions.")
        )
    if order == "NT":
        notes.append(f"The table has one row a cell: {rows} cells and {columns} frames.")
    return order == "NT"
