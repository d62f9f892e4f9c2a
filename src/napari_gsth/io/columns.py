"""Which columns of a table of traces are cells, and what the others say."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .layout import rises_evenly
from .refusals import some
from .spelling import SUMMARIES, is_number, is_word, plain_name
from .tables import numbers_in
from .trace_table import numbered
from .units import rate_from_times, seconds

_CLOCK = re.compile(
    r"(?:elapsed_?|relative_?|rel_|frame_)?(?:time_?stamps?|times?|t|zeit|temps|tiempo)(?:_([^\d]+))?"
)
_COUNTER = re.compile(
    r"(?:frames?|index|idx|slice|sample|row|volume|time_?point)(?:_?(?:no|nr|number|num|index|idx|id))?|no|nr|unnamed_0"
)
_CELL_NAMES = re.compile(r"(?:cells?|rois?|neurons?)(?:_?(?:id|name|no|number))?|name")
_FRAME_NAME = re.compile(r"(?:frame|time|t|v|var|column)_?\d.*")
_NOT_CELLS = SUMMARIES | {"background", "bg", "stimulus", "stim"}
# ImageJ's Multi Measure names a column by the measure and the ROI, as Mean1 or Mean(soma).
_MEASURE = re.compile(r"([A-Za-z%.]+)(?:(\d+)|\((.+)\))")


@dataclass
class Columns:
    """`cells` maps each column of numbers to its name. `row_names` are set where each row is a cell."""

    cells: dict[Any, str] = field(default_factory=dict)
    rejected: set[Any] = field(default_factory=set)
    row_names: tuple[str, ...] | None = None
    centres: np.ndarray | None = None
    has_clock: bool = False
    frame_rate: float | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def order(self) -> str | None:
        """'TN' or 'NT' where the table's own names show which way round it lies."""
        if self.row_names:
            return "NT"
        named = all(
            is_word(name) and not _FRAME_NAME.fullmatch(plain_name(name)) for name in self.cells.values()
        )
        return "TN" if named else None


def sort_columns(table: pd.DataFrame, path: Path) -> Columns:
    found = Columns(row_names=_row_names(table))
    columns = list(table.columns[1:] if found.row_names else table.columns)
    if not found.row_names:
        columns = _without_clocks(table, path, found)
    if not _take_means(table, columns, found):
        worded = {column for column, dtype in table.dtypes.items() if dtype.kind not in "if"}
        others = [c for c in columns if plain_name(c) in _NOT_CELLS or (c in worded and _is_text(table[c]))]
        if others:
            found.notes.append(f"These columns were not taken for cells: {some(map(_label, others))}.")
        columns = [column for column in columns if column not in others]
        names = numbered(len(columns)) if isinstance(table.columns, pd.RangeIndex) else columns
        found.cells = dict(zip(columns, names, strict=True))
    for row in table.attrs["subheaders"]:  # Inscopix writes each cell's status under its name
        found.rejected |= {
            c for c, status in zip(table.columns, row, strict=False) if status.strip() == "rejected"
        }
    return found


def _label(column: Any) -> str:
    return f"'{column}'" if isinstance(column, str) else str(column + 1)


def _is_text(column: pd.Series) -> bool:
    """Whether a column is of dates or remarks, rather than of numbers with a mistake among them."""
    return sum(map(is_word, column)) > sum(map(is_number, column))


def _row_names(table: pd.DataFrame) -> tuple[str, ...] | None:
    """The cells' names, where the first column shows that each row is a cell."""
    first, heading = table.iloc[:, 0], plain_name(table.columns[0])
    names = tuple(map(str, first))
    worded = first.dtype.kind not in "if" and all(name[:1].isalpha() for name in names)
    of_cells = _CELL_NAMES.fullmatch(heading) and (
        worded or (first.dtype.kind == "i" and first.is_monotonic_increasing)
    )
    unheaded = worded and heading in ("", "0", "id") and not _FRAME_NAME.fullmatch(plain_name(names[0]))
    return names if (of_cells or unheaded) and len(set(names)) == len(names) else None


def _without_clocks(table: pd.DataFrame, path: Path, found: Columns) -> list[Any]:
    """The columns that count neither rows nor time. A clock with a unit gives the frame rate."""
    others: list[Any] = []
    for place, column in enumerate(table.columns):
        name = plain_name(column)
        # After the first cell, a bare 't' or 'min' is likelier the name of another.
        timed = (_CLOCK.fullmatch(name) or (len(name) > 1 and seconds(1, name))) and (
            len(name) > 3 or not others or "_" in name
        )
        if not (
            timed or _COUNTER.fullmatch(name) or (not others and _ticks(table[column], unnamed=not name))
        ):
            others.append(column)
            continue
        words = [name, *(plain_name(row[place]) for row in table.attrs["subheaders"] if place < len(row))]
        unit = next((word for word in "_".join(words).split("_") if seconds(1, word)), None)
        found.has_clock |= bool(timed) or name.startswith("frame")
        found.notes.append(
            f"Column {_label(column) if name else place + 1} counts time or rows, so it is no cell."
        )
        is_text = table[column].dtype.kind not in "if" and _is_text(table[column])
        if not is_text:
            times = numbers_in(table, column, path, complete=False)
            found.notes += _check_clock(times, _label(column), path)
            found.frame_rate = found.frame_rate or rate_from_times(times, unit)
        if timed and (unit is None or is_text):
            found.notes.append(
                f"Column '{column}' gives no frame rate. That takes plain numbers under a name such as "
                "'Time (s)', or --frame-rate."
            )
    return others


def _ticks(column: pd.Series, unnamed: bool) -> bool:
    """Whether a column counts, whatever it is called. With no name among named columns, to rise is enough."""
    if column.dtype.kind not in "if":
        return False
    values = column.to_numpy(float)
    return bool(np.all(np.diff(values) > 0)) if unnamed else rises_evenly(values)


def _check_clock(times: np.ndarray, label: str, path: Path) -> list[str]:
    steps = np.diff(times)
    if not np.isfinite(steps).any():
        return []
    usual = np.nanmedian(steps)
    if np.any(wrong := (steps < 0) if usual > 0 else (steps <= 0)):
        raise InputError(
            f"{path} does not run forwards in time: column {label} falls or repeats at row "
            f"{wrong.argmax() + 2} of the data. Give one row a frame, in order, and one column a cell."
        )
    gaps = np.flatnonzero(steps > 1.8 * usual)
    return [
        f"Column {label} jumps after frame {some(gaps)}. Frames were still taken as evenly spaced."
    ] * bool(len(gaps))


def _take_means(table: pd.DataFrame, columns: list[Any], found: Columns) -> bool:
    """Of ImageJ's measurements, take each ROI's mean for its trace and its centre for its position."""
    measures = {(m[1], m[2] or m[3]): column for column in columns if (m := _MEASURE.fullmatch(str(column)))}
    rois = [roi for measure, roi in measures if measure == "Mean"]
    found.cells = {measures["Mean", roi]: roi for roi in rois}
    if rois and len(rois) < len(columns):
        found.notes.append("Of ImageJ's measurements, the Mean of each ROI was taken for its trace.")
    if rois and all((axis, roi) in measures for axis in "YX" for roi in rois):
        found.centres = np.array(
            [[table[measures[axis, roi]].iloc[0] for axis in "YX"] for roi in rois], float
        )
    found.has_clock |= bool(rois)
    return bool(rois)
