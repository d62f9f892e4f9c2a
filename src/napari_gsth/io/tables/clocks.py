"""The columns of a table of traces that count time or rows."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ..timing import DAY, PAUSE_FRAMES, Timing, from_first, timing_of
from ..units import in_seconds, seconds
from .headings import counts_rows, label, names_time, stem
from .layout import rises_evenly
from .spelling import is_moment, is_number, plain_name
from .table import numbers_in

_READING = re.compile(r"(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>\d\d(?:[.,]\d+)?)(?P<half> ?[AP]M)?", re.IGNORECASE)
_BRACKETED = re.compile(r"[(\[] ?(\w+) ?[)\]]")
_TRIAL = re.compile(r"(?:trial|sweep)(?:_?(?:no|number|id))?")
_HOUR = 3600


@dataclass
class Clocks:
    """`names_frames` says that a column's own name shows each row to be a frame."""

    columns: list[Any] = field(default_factory=list)
    timing: Timing = field(default_factory=Timing)
    names_frames: bool = False
    notes: list[str] = field(default_factory=list)


def read_clocks(table: pd.DataFrame, under: dict[Any, list[str]], path: Path) -> Clocks:
    """The first column of times with a unit gives the frames' times. Any other can still show the gaps."""
    found = Clocks()
    stamps, written = [], []
    counts: list[np.ndarray] = []
    for place, column in enumerate(table.columns):
        name, is_leading = plain_name(column), len(found.columns) == place
        is_timed = names_time(column, is_leading) or _rises_in_a_unit_of_time(table, column)
        if not (is_timed or counts_rows(column) or (is_leading and _ticks(table, column))):
            continue
        found.columns.append(column)
        found.names_frames |= is_timed or name.startswith("frame")
        found.notes.append(
            f"Column {label(column) if name else place + 1} counts time or rows, so it is no cell."
        )
        cells = table[column]
        if cells.dtype.kind not in "if" and sum(map(is_number, cells)) < len(table) / 2:
            written.append(_seconds_in(cells, name))
            continue
        values = _checked(numbers_in(table, column, path, complete=False), label(column), path)
        factors = {seconds(1, word) for word in (*name.split("_"), *under.get(column, ()))} - {None}
        if len(factors) == 1:
            stamps.append(values * factors.pop())
        else:
            counts.insert(0 if is_timed else len(counts), values)
    timings = [timing_of(len(table), stamps=one) for one in (*stamps, *written) if one is not None]
    if trials := [column for column in table.columns if _TRIAL.fullmatch(plain_name(column))]:
        found.columns += trials
        found.notes.append(f"Column {label(trials[0])} counts trials, so it is no cell.")
        numbers = (table[trials[0]] != table[trials[0]].shift()).cumsum().to_numpy()
        counts.insert(0, np.arange(len(table)) + PAUSE_FRAMES * numbers)
    timings += [timing_of(len(table), counts=one) for one in counts]
    found.timing = next((one for one in timings if one.frame_rate or one.ticks is not None), Timing())
    if found.names_frames and not found.timing.frame_rate:
        found.notes.append(
            "No column gives a frame rate. That takes a name such as 'Time (s)', or --frame-rate."
        )
    return found


def _rises_in_a_unit_of_time(table: pd.DataFrame, column: Any) -> bool:
    """As Leica's 'Axis [s]' does, and a cell's '(min)' does not."""
    unit = _BRACKETED.search(str(column))
    if not (unit and seconds(1, unit[1])) or table[column].dtype.kind not in "if":
        return False
    return bool(np.mean(np.diff(table[column]) > 0) > 0.9)


def _ticks(table: pd.DataFrame, column: Any) -> bool:
    """Whether a column counts, whatever it is called. With no name among named columns, to rise is enough."""
    cells, own = table[column], stem(column)
    if own is not None and any(stem(other) == own for other in table.columns if other != column):
        return False
    if cells.dtype.kind not in "if":
        return is_moment(cells.iloc[0]) and ":" in cells.iloc[0] and cells.nunique() > 1
    values = cells.to_numpy(float)
    return rises_evenly(values) if plain_name(column) else bool(np.all(np.diff(values) > 0))


def _checked(values: np.ndarray, name: str, path: Path) -> np.ndarray:
    """A clock may fall only to start again, as with each trial, and must rise with most rows."""
    rows = np.flatnonzero(np.isfinite(values))
    if len(rows) < 2:
        return values
    known = values[rows]
    steps = np.diff(known)
    usual = np.median(steps)
    wrong = (
        (steps < 0) & ((known[1:] > known[0] + 2 * usual) | (steps > -4 * usual)) if usual > 0 else steps <= 0
    )
    if wrong.any():
        raise InputError(
            f"{path} does not run forwards in time: column {name} falls or repeats at row "
            f"{rows[wrong.argmax() + 1] + 1} of the data. "
            "Give one row a frame, in order, and one column a cell."
        )
    return values


def _seconds_in(cells: pd.Series, name: str) -> np.ndarray | None:
    """Of stopwatch readings and '0.5 s', and of dates and times of day, which count from the first."""
    if re.match(r"\d{4}-\d\d-\d\d", cells.iloc[0]):
        moments = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        return from_first((moments - moments.min()).dt.total_seconds())
    typed = cells.str.extract(r"^([\d.,]+) ?([^\W\d]+)$")
    if typed[1].nunique() == 1 and typed[1].notna().all():
        return in_seconds(typed[0].str.replace(",", ".").astype(float), typed[1].iloc[0])
    parts = cells.str.extract(_READING)
    hours, minutes, rest = (parts[part].str.replace(",", ".").astype(float) for part in "hms")
    if hours.isna().all() and "_m_s" not in name and not (rest % 1).any():
        return None  # 12:30 may be hours and minutes too
    values = (hours.fillna(0) * _HOUR + minutes * 60 + rest).to_numpy()
    if parts["half"].notna().any():
        return from_first(values, DAY / 2)
    return (
        values
        if np.nanmin(values[:2], initial=DAY) < _HOUR and values[-1] > values[0]
        else from_first(values, DAY)
    )
