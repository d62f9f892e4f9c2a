"""Which columns of a table of traces are cells, and what the others say."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..refusals import some
from ..timing import Timing
from ..trace_table import numbered
from .clocks import read_clocks
from .headings import CELL_NAMES, FRAME_NAME, label, namesakes, stem
from .layout import rises_evenly
from .measures import one_column_a_roi
from .spelling import SUMMARIES, is_missing, is_moment, is_quantity, is_word, plain_name
from .table import numbers_in

_NOT_CELLS = SUMMARIES | {"stimulus", "stim"}
_INSTRUMENT = re.compile(
    r"(?:stage|pos|position)_?[xyz](?:_.*)?|[xyz]_?(?:stage|pos|position|coord|drive)(?:_.*)?|stage_position.*"
    r"|[xyz]_(?:[uµμ]m|px)|nd_[mz]|(?:temperature|exposure|pfs)(?:_.*)?|(?:background|bg)(?:_?roi)?_?\d*"
)
_REMARKS = re.compile(
    r"(?:.*_)?(?:comments?|notes?|remarks?|labels?|events?|markers?|conditions?|treatments?|files?|filename|date)"
    r"_?\d*"
)
# A column with more numbers than this among its words is a cell with mistakes in it.
_NUMBERS_IN_TEXT = 0.1
# How closely the average of all cells follows the one computed here, after rounding and missing values.
_AVERAGE_CORRELATION = 0.95


@dataclass
class Columns:
    """`cells` maps each column of numbers to its name. `row_names` are set where each row is a cell."""

    cells: dict[Any, str] = field(default_factory=dict)
    row_names: tuple[str, ...] | None = None
    centres: np.ndarray | None = None
    rows_are_frames: bool = False
    timing: Timing = field(default_factory=Timing)
    notes: list[str] = field(default_factory=list)

    @property
    def order(self) -> str | None:
        """'TN' or 'NT' where the table's own names show which way round it lies."""
        if self.row_names:
            return "NT"
        named = all(
            is_word(name) and not FRAME_NAME.fullmatch(plain_name(name)) for name in self.cells.values()
        )
        return "TN" if named else None


def sort_columns(table: pd.DataFrame, under: dict[Any, list[str]], channel: int, path: Path) -> Columns:
    """`under` is what `words_under` gives."""
    found = Columns(row_names=_row_names(table))
    apart = list(table.columns[:1]) if found.row_names else []
    places = {
        name: c
        for c, dtype in table.dtypes.items()
        if (name := plain_name(c)) in ("x", "y", "z") and dtype.kind in "if"
    }
    if places.keys() >= {"x", "y"} and (found.row_names or _are_frames(table.columns)):
        centres = [places[axis] for axis in "zyx" if axis in places]
        found.centres = table[centres].to_numpy(float)
        found.row_names = found.row_names or numbered(len(table))
        apart += [*centres, *(c for c in table.columns[:1] if plain_name(c) in ("", "id", "label"))]
    if not found.row_names:
        clocks = read_clocks(table, under, path)
        apart, found.timing, found.notes = clocks.columns, clocks.timing, clocks.notes
        found.rows_are_frames = clocks.names_frames
    columns = [column for column in table.columns if column not in apart]
    if others := _not_cells(table, columns):
        found.notes.append(f"These columns were not taken for cells: {some(map(label, others))}.")
    columns = [column for column in columns if column not in others]
    if not found.row_names and (measured := one_column_a_roi(table, columns, channel, path)):
        found.cells, found.rows_are_frames = measured.cells, True
        found.notes += measured.notes
        if measured.centres:
            found.centres = np.array(
                [[numbers_in(table[:1], c, path)[0] for c in yx] for yx in measured.centres]
            )
    else:
        names = numbered(len(columns)) if isinstance(table.columns, pd.RangeIndex) else columns
        found.cells = dict(zip(columns, names, strict=True))
    return found


def _are_frames(columns: pd.Index) -> bool:
    """Whether most columns are named as frames are: t0, frame 1, 0.25."""
    return (
        sum(bool(re.fullmatch(rf"f?[\d_]+|{FRAME_NAME.pattern}", plain_name(c))) for c in columns)
        > len(columns) / 2
    )


def _not_cells(table: pd.DataFrame, columns: list[Any]) -> list[Any]:
    """Summaries, stimuli, instruments and remarks. A column that is named like the cells is a cell."""
    worded = {column for column, dtype in table.dtypes.items() if dtype.kind not in "if"}
    stems = {stem(column) for column in columns if column not in worded} - {None} if worded else set()
    alike = namesakes(columns)

    def is_other(column: Any) -> bool:
        name = plain_name(column)
        if name == "avg" and column not in worded:  # AVG is a neuron of C. elegans too
            return _is_average(table, column, [c for c in columns if c not in worded])
        if (name in _NOT_CELLS and f"{column} (2)" not in table) or _INSTRUMENT.fullmatch(name):
            return True
        is_remark = bool(_REMARKS.fullmatch(name))
        if column in worded:
            return stem(column) not in stems and (is_remark or _is_text(table[column]))
        if column in alike:
            return False
        if len(alike) > len(columns) / 2:  # among numbered cells, a counter or a constant is none
            return (
                name in ("x", "y", "z")
                or table[column].nunique() < 2
                or rises_evenly(table[column].to_numpy())
            )
        return is_remark and table[column].isna().all()

    return list(filter(is_other, columns))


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


def _row_names(table: pd.DataFrame) -> tuple[str, ...] | None:
    """The cells' names, where the first column shows that each row is a cell."""
    first, heading = table.iloc[:, 0], plain_name(table.columns[0])
    names = tuple(map(str, first))
    worded = first.dtype.kind not in "if" and all(name[:1].isalpha() for name in names)
    of_cells = CELL_NAMES.fullmatch(heading) and (
        worded or (first.dtype.kind == "i" and first.is_monotonic_increasing)
    )
    unheaded = worded and heading in ("", "0", "id") and not FRAME_NAME.fullmatch(plain_name(names[0]))
    return names if (of_cells or unheaded) and len(set(names)) == len(names) else None
