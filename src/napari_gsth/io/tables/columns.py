"""Which columns of a table of traces are cells, and what the others say."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ..refusals import some
from ..trace_table import numbered
from ..units import pauses_in, rate_from_times, seconds
from .layout import rises_evenly
from .spelling import SUMMARIES, is_missing, is_moment, is_number, is_quantity, is_word, plain_name
from .table import numbers_in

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
_MEASURES = (
    "Area|Mean|StdDev|Mode|Min|Max|X|Y|XM|YM|Perim.|BX|BY|Width|Height|Major|Minor|Angle|Circ.|Feret|IntDen|"
    "Median|Skew|Kurt|%Area|RawIntDen|Ch|Slice|Frame|FeretX|FeretY|FeretAngle|MinFeret|AR|Round|Solidity|"
    "MinThr|MaxThr|Length|Group"
)
_MEASURE = re.compile(rf"({_MEASURES})(?:(\d+)|\((.+)\))")
_BRIGHTNESS = ("Mean", "Median", "RawIntDen", "IntDen")
_REMARKS = re.compile(
    r"(?:.*_)?(?:comments?|notes?|remarks?|labels?|events?|conditions?|treatments?|files?|filename|date)_?\d*"
)
# A column with more numbers than this among its words is a cell with mistakes in it.
_NUMBERS_IN_TEXT = 0.1
# How closely the average of all cells follows the one computed here, after rounding and missing values.
_AVERAGE_CORRELATION = 0.95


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
    others = _not_cells(table, columns)
    if others:
        found.notes.append(f"These columns were not taken for cells: {some(map(_label, others))}.")
    columns = [column for column in columns if column not in others]
    if found.row_names and (places := _take_centres(table, found)):
        columns = [column for column in columns if column not in places]
    if not _take_means(table, columns, path, found):
        names = numbered(len(columns)) if isinstance(table.columns, pd.RangeIndex) else columns
        found.cells = dict(zip(columns, names, strict=True))
    for row in table.attrs["subheaders"]:  # Inscopix writes each cell's status under its name
        found.rejected |= {
            c for c, status in zip(table.columns, row, strict=False) if status.strip() == "rejected"
        }
    return found


def _label(column: Any) -> str:
    return f"'{column}'" if isinstance(column, str) else str(column + 1)


def _not_cells(table: pd.DataFrame, columns: list[Any]) -> list[Any]:
    """The columns of summaries, stimuli, dates and remarks. One that is named like the cells is a cell."""
    worded = {column for column, dtype in table.dtypes.items() if dtype.kind not in "if"}
    stems = {_stem(column) for column in columns if column not in worded} - {None} if worded else set()

    def is_other(column: Any) -> bool:
        name = plain_name(column)
        if name == "avg" and column not in worded:  # AVG is a neuron of C. elegans too
            return _is_average(table, column, [c for c in columns if c not in worded])
        if name in _NOT_CELLS:
            return True
        is_remark = bool(_REMARKS.fullmatch(name))
        if column not in worded:
            return is_remark and _stem(column) is None and table[column].isna().all()
        return _stem(column) not in stems and (is_remark or _is_text(table[column]))

    return list(filter(is_other, columns))


def _stem(column: Any) -> str | None:
    """'cell' for cell12. Names that a program gives to any column, such as V12, have none."""
    name = plain_name(column)
    stem = re.sub(r"\d+", "", name)
    return stem if stem not in ("", name) and not _FRAME_NAME.fullmatch(name) else None


def _is_average(table: pd.DataFrame, column: Any, numeric: list[Any]) -> bool:
    cells = table[[other for other in numeric if plain_name(other) not in _NOT_CELLS]]
    with np.errstate(invalid="ignore"):
        return table[column].corr(cells.mean(axis=1)) > _AVERAGE_CORRELATION


def _is_text(column: pd.Series) -> bool:
    """Whether a column is of dates or remarks, rather than of numbers that are oddly or wrongly written."""
    filled = [cell for cell in column if not is_missing(cell)]
    if sum(map(is_moment, filled)) > len(filled) / 2:
        return True
    return sum(map(is_quantity, filled)) < _NUMBERS_IN_TEXT * len(filled)


def _take_centres(table: pd.DataFrame, found: Columns) -> list[Any]:
    """Where each row is a cell, the columns x, y and z are its position, and no frames."""
    places = {plain_name(c): c for c, dtype in table.dtypes.items() if dtype.kind in "if"}
    if not {"x", "y"} <= set(places):
        return []
    columns = [places[axis] for axis in "zyx" if axis in places]
    found.centres = table[columns].to_numpy(float)
    return columns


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
        counts = not others and not _has_namesake(table, column) and _ticks(table[column], unnamed=not name)
        if not (timed or counts or _COUNTER.fullmatch(name)):
            others.append(column)
            continue
        words = [name, *(plain_name(row[place]) for row in table.attrs["subheaders"] if place < len(row))]
        unit = next((word for word in "_".join(words).split("_") if seconds(1, word)), None)
        found.has_clock |= bool(timed) or name.startswith("frame")
        found.notes.append(
            f"Column {_label(column) if name else place + 1} counts time or rows, so it is no cell."
        )
        is_text = table[column].dtype.kind not in "if" and sum(map(is_number, table[column])) < len(table) / 2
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


def _has_namesake(table: pd.DataFrame, column: Any) -> bool:
    stem = _stem(column)
    return stem is not None and any(_stem(other) == stem for other in table.columns if other != column)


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
    gaps = pauses_in(times)
    return [
        f"Column {label} jumps after frame {some(gaps)}. Frames were still taken as evenly spaced."
    ] * bool(len(gaps))


def _take_means(table: pd.DataFrame, columns: list[Any], path: Path, found: Columns) -> bool:
    """Of ImageJ's measurements, take each ROI's brightness for its trace and its centre for its position."""
    bare = [column for column in columns if re.fullmatch(_MEASURES, str(column))]
    if "Mean" in table and bare and bare == columns:
        raise InputError(
            f"{path} lists ImageJ's measurements one under another, with no column for each cell. "
            "Use Multi Measure with 'One row per slice'."
        )
    measures = {(m[1], m[2] or m[3]): column for column in columns if (m := _MEASURE.fullmatch(str(column)))}
    kinds = {measure for measure, _ in measures}
    if (kind := next((kind for kind in _BRIGHTNESS if kind in kinds), None)) is None:
        return False
    rois = [roi for measure, roi in measures if measure == kind]
    found.cells = {measures[kind, roi]: roi for roi in rois}
    known = {*bare, *(column for (_, roi), column in measures.items() if (kind, roi) in measures)}
    if strays := [column for column in columns if column not in known]:
        raise InputError(
            f"{path} has ImageJ's measurements, such as {measures[kind, rois[0]]}, and other columns that "
            f"may be cells: {some(map(_label, strays))}. Remove one kind or the other, or rename them alike."
        )
    if len(rois) < len(columns):
        found.notes.append(f"Of ImageJ's measurements, the {kind} of each ROI was taken for its trace.")
    if all((axis, roi) in measures for axis in "YX" for roi in rois):
        found.centres = np.array(
            [[numbers_in(table[:1], measures[axis, roi], path)[0] for axis in "YX"] for roi in rois]
        )
    found.has_clock = True
    return True
