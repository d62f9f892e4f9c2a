"""Tables of traces: which columns are cells, and which way round the table lies."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from napari_gsth.errors import InputError
from napari_gsth.io.formats.npy import open_array
from napari_gsth.io.positions import Positions
from napari_gsth.io.refusals import some
from napari_gsth.io.spelling import is_number, is_word
from napari_gsth.io.tables import numbers_in, plain_name, read_table
from napari_gsth.io.trace_table import TraceTable, numbered
from napari_gsth.io.units import rate_from_times, seconds
from napari_gsth.progress import track

_CLOCK = re.compile(
    r"(?:elapsed_?|relative_?|rel_)?(?:time_?stamps?|times?|t|zeit|temps|tiempo)(?:_in)?(?:_(\w+?))?(?:_cell_status)?"
)
_COUNTER = re.compile(
    r"(?:frames?|index|idx|slice|sample|row|volume|time_?point)(?:_?(?:no|nr|number|num|index|idx|id))?|no|nr|unnamed_0"
)
_CELL_COLUMN = re.compile(r"(?:cells?|rois?|neurons?)(?:_?(?:id|name|no|number))?|id|name")
_MEASURE = re.compile(
    r"(Area|Mean|StdDev|Mode|Min|Max|XM?|YM?|Perim\.|B[XY]|Width|Height|IntDen|RawIntDen|Median|Skew|Kurt|%Area|Major|Minor|Angle|Circ\.|AR|Round|Solidity|Feret[XY]?|FeretAngle|MinFeret)(?:(\d+)|\((.+)\))"
)
_SUMMARY = re.compile(r"average|avg|mean|err|sem|sd|std|stdev|total|sum|background|bg|stimulus|stim")
# Values copied at a time from a .npy file: small beside the table, and large enough to read at disk speed.
_BLOCK_VALUES = 2**23


def read_trace_table(
    path: Path, positions: Positions | None, axes: str | None, sheet: str | None
) -> TraceTable:
    """Read traces from text or Excel. `axes` is "TN" for one row a frame, or "NT" for one row a cell."""
    table = read_table(path, sheet=sheet)
    if table.empty:
        raise InputError(f"{path} holds no rows of numbers. Choose a table with one row a frame.")
    notes = list(table.attrs["notes"])
    rejected = _rejected_columns(table)
    clocks, frame_rate = _clock_columns(table, path, notes)
    row_names = _row_names(table, clocks)
    cells, measured = _cell_columns(table, clocks, notes)
    if not cells:
        raise InputError(f"{path} has no column of traces. Give it one column of numbers for each cell.")
    values = _values(table, list(cells), path)
    timed = frame_rate is not None
    positions = positions or measured
    hint = "NT" if row_names else "TN" if timed or measured or _named(cells) else None
    count = None if positions is None else len(positions.in_order_of(list(cells.values())))
    if _cells_in_rows(path, values.shape, count, axes, hint, notes):
        names = row_names or numbered(len(values))
        return _with_positions(np.ascontiguousarray(values.T), names, positions, None, notes)
    recording = _with_positions(values, tuple(cells.values()), positions, frame_rate, notes)
    return _without(recording, np.array([column in rejected for column in cells]))


def read_trace_array(path: Path, positions: Positions | None, axes: str | None) -> TraceTable:
    """Read traces from a 2-D .npy file, a block at a time, so that they are in memory only once."""
    array = open_array(path)
    notes: list[str] = []
    count = None if positions is None else len(positions.points)
    flipped = _cells_in_rows(path, array.shape, count, axes, None, notes)
    traces = np.empty(array.shape[::-1] if flipped else array.shape, np.float32)
    as_stored = traces.T if flipped else traces
    outer = int(array.fortran_order)
    step = max(_BLOCK_VALUES // array.shape[1 - outer], 1)
    for start in track(range(0, array.shape[outer], step), f"Reading {path.name}"):
        block = (slice(None),) * outer + (slice(start, start + step),)
        as_stored[block] = array[block]
    return _with_positions(traces, numbered(traces.shape[1]), positions, None, notes)


def _with_positions(
    traces: np.ndarray,
    names: tuple[str, ...],
    positions: Positions | None,
    frame_rate: float | None,
    notes: list[str],
) -> TraceTable:
    if positions is None:
        return TraceTable(traces, None, names, frame_rate=frame_rate, notes=tuple(notes))
    points = positions.in_order_of(names)
    return TraceTable(
        traces,
        points,
        names,
        frame_rate=frame_rate,
        pixel_size_um=positions.unit_um,
        notes=(*notes, *positions.notes),
    )


def _rejected_columns(table: pd.DataFrame) -> set[object]:
    """Inscopix writes each cell's status under its name."""
    return {
        column
        for row in table.attrs["subheaders"]
        for column, status in zip(table.columns, row, strict=False)
        if status.strip().lower() == "rejected"
    }


def _without(recording: TraceTable, rejected: np.ndarray) -> TraceTable:
    if not rejected.any():
        return recording
    names = np.array(recording.names, object)
    return replace(
        recording,
        traces=recording.traces[:, ~rejected],
        positions=None if recording.positions is None else recording.positions[~rejected],
        names=tuple(names[~rejected]),
        notes=(*recording.notes, f"Cells marked as rejected were left out: {some(names[rejected])}."),
    )


def _clock_columns(table: pd.DataFrame, path: Path, notes: list[str]) -> tuple[list[object], float | None]:
    """The columns that count frames or time, and the frame rate if one of them states its unit."""
    clocks: list[object] = []
    frame_rate = None
    for place, column in enumerate(table.columns):
        name = plain_name(column)
        clock = _CLOCK.fullmatch(name)
        unit = name if seconds(1, name) and len(name) > 1 else clock[1] if clock else None
        leading = place == len(clocks)
        named = (
            (clock and not (unit or "").isdecimal() and (name != "t" or leading))
            or _COUNTER.fullmatch(name)
            or seconds(1, unit)
        )
        if not (named or (leading and _ticks(table[column], unnamed=not name))):
            continue
        clocks.append(column)
        units = [unit, *(plain_name(row[place]) for row in table.attrs["subheaders"] if place < len(row))]
        unit = next((word for text in units for word in (text or "").split("_") if seconds(1, word)), None)
        if table[column].dtype.kind in "if":
            _check_clock(table[column].to_numpy(float), column, path, notes)
            frame_rate = frame_rate or rate_from_times(table[column], unit)
        label = f"'{column}'" if name and isinstance(column, str) else place + 1
        notes.append(f"Column {label} counts time or rows, and was not taken for a cell.")
        if clock and unit is None:
            notes.append(
                f"Column {label} states no unit. Name it 'Time (s)', or give --frame-rate, to get seconds."
            )
    return clocks, frame_rate


def _ticks(column: pd.Series, unnamed: bool) -> bool:
    """Whether a column rises in even steps, as a clock does and no cell."""
    if column.dtype.kind not in "if" or len(column) < (2 if unnamed else 8):
        return False
    steps = np.diff(column.to_numpy(float))
    if not np.all(steps > 0):
        return False
    return unnamed or bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.35) > 0.95)


def _check_clock(times: np.ndarray, column: object, path: Path, notes: list[str]) -> None:
    steps = np.diff(times)
    if not np.isfinite(steps).any():
        return
    if np.any(steps < 0) or np.nanmedian(steps) == 0:
        row = int(np.argmax(steps < 0 if np.any(steps < 0) else steps == 0)) + 2
        raise InputError(
            f"{path} does not run forwards in time: column '{column}' falls or repeats at row {row} of the data. "
            "Give one recording, with one row a frame in order and one column a cell."
        )
    if len(gaps := np.flatnonzero(steps > 1.8 * np.nanmedian(steps))):
        notes.append(
            f"Column '{column}' jumps after frame {some(gaps)}. Frames were still taken as evenly spaced."
        )


def _row_names(table: pd.DataFrame, clocks: list[object]) -> tuple[str, ...] | None:
    """The cells' names, where the first column shows that each row is a cell."""
    column = table.columns[0]
    name = plain_name(column)
    names = tuple(map(str, table[column]))
    worded = table[column].dtype.kind not in "if" and all(name[:1].isalpha() for name in names)
    if len(set(names)) == len(names) and (
        _CELL_COLUMN.fullmatch(name)
        and (worded or name not in ("id",))
        and (worded or table[column].dtype.kind == "i")
        or (worded and name in ("", "0"))
    ):
        if column not in clocks:
            clocks.append(column)
        return names
    return None


def _cell_columns(
    table: pd.DataFrame, clocks: list[object], notes: list[str]
) -> tuple[dict[object, str], Positions | None]:
    """Each cell's column and name; and its position, where ImageJ measured that too."""
    columns = [column for column in table.columns if column not in clocks]
    measures = {(m[1], m[2] or m[3]): column for column in columns if (m := _MEASURE.fullmatch(str(column)))}
    means = {column: roi for (measure, roi), column in measures.items() if measure == "Mean"}
    if means:
        if len(means) < len(columns):
            notes.append("Of ImageJ's measurements, the Mean of each ROI was taken for its trace.")
        centres = [[measures.get((axis, roi)) for axis in "YX"] for roi in means.values()]
        if any(None in centre for centre in centres):
            return means, None
        return means, Positions(
            np.array([[table[column].iloc[0] for column in centre] for centre in centres], float)
        )
    worded = {column for column, dtype in table.dtypes.items() if dtype.kind not in "if"}
    others = [
        column
        for column in columns
        if _SUMMARY.fullmatch(plain_name(column)) or (column in worded and _is_remarks(table[column]))
    ]
    if others:
        notes.append(f"These columns were not taken for cells: {some(others)}.")
    columns = [column for column in columns if column not in others]
    headed = not isinstance(table.columns, pd.RangeIndex)
    return dict(zip(columns, columns if headed else numbered(len(columns)), strict=True)), None


def _is_remarks(column: pd.Series) -> bool:
    return sum(map(is_word, column)) > sum(map(is_number, column))


def _named(cells: dict[object, str]) -> bool:
    """Whether the header names the columns as something other than frames."""
    return all(
        is_word(name) and not re.match(r"(?:frame|time|t|v|var)_?\d", plain_name(name))
        for name in cells.values()
    )


def _values(table: pd.DataFrame, columns: list[object], path: Path) -> np.ndarray:
    cells = table[columns]
    for column, dtype in cells.dtypes.items():
        if dtype.kind not in "if":
            cells = cells.copy(deep=False)
            cells[column] = numbers_in(table, column, path, complete=False)
    return np.ascontiguousarray(cells.to_numpy(np.float32))


def _cells_in_rows(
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
    order = given or (hint if hint == "TN" or hint in fitting else None) or (fitting or ["TN"])[0]
    if order not in fitting:
        raise InputError(
            f"{path} has {columns if order == 'TN' else rows} cells ({rows} rows and {columns} columns of traces), "
            f"but there are {n_positions} positions. Give one position for each cell, in the same order."
        )
    if (
        not given
        and hint is None
        and len(fitting) == 2
        and (columns > rows or (n_positions and columns == rows))
    ):
        raise InputError(
            f"{path} has {rows} rows and {columns} columns, and nothing says which are the cells. "
            "Give --axes TN for one row a frame, or --axes NT for one row a cell"
            + ("." if n_positions else ", or give the cells' --positions.")
        )
    if order == "NT":
        notes.append(f"The table has one row a cell: {rows} cells and {columns} frames.")
    return order == "NT"
