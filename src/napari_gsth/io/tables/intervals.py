"""Named intervals of a recording, as tables in frames or seconds."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...annotations import Interval
from ...clock import Clock
from ...errors import InputError
from ..refusals import some
from ..units import seconds
from .spelling import plain_name, split_humps
from .table import find_column, frames_in, numbers_in, read_table, words_under, write_table

Unit = Literal["frames", "seconds"]

_NAMES = (
    "name",
    "label",
    "annotation",
    "condition",
    "event",
    "trial type",
    "stimulus",
    "behavior",
    "behaviour",
    "treatment",
    "epoch",
    "interval",
    "type",
    "tags",
    "description",
)
_ROLES = {
    "start": "start|begin|onset|from|first|on",
    "stop": "stop|end|offset|to|finish|last|off",
    "duration": "duration|length",
}
_HEADERS = "name,start_frame,stop_frame or name,start_s,stop_s"


def read_intervals(path: str | PathLike[str], clock: Clock | None) -> tuple[Interval, ...]:
    """Read a table of intervals.

    Frames count from 0, and the stop is not part of the interval, unless its column is named 'last'.
    Seconds are those of the recording's own clock. Such an interval holds the frames that begin within it,
    and is left out where nothing was filmed during it.
    """
    path = Path(path)
    table = read_table(path, text=_NAMES)
    if isinstance(table.columns, pd.RangeIndex) and table.shape[1] == 3:
        named_first = table.dtypes.iloc[2].kind in "if"
        table.columns = ["name", "start", "stop"] if named_first else ["start", "stop", "name"]
    start, stop, duration = (_time_column(table, role) for role in _ROLES)
    end = stop or duration
    if start is None or end is None:
        raise InputError(f"{path} has the columns {some(table.columns)}. Intervals need {_HEADERS}.")
    starts, timed = _values(table, start[0], start[1] or end[1], path)
    stops, stops_timed = _values(table, end[0], end[1] or start[1], path)
    if (timed or stops_timed) and clock is None:
        raise InputError(
            f"{path} gives times, but the recording's frame rate is unknown. "
            "Set the frame rate, or give start_frame and stop_frame."
        )
    if "last" in plain_name(end[0]):
        stops = stops + (1 / clock.frame_rate if clock and stops_timed else 1)
    if clock is not None and timed != stops_timed:
        starts = starts if timed else clock.seconds(starts)
        stops = stops if stops_timed else clock.seconds(stops) if stop else stops / clock.frame_rate
    stops = stops if stop else starts + stops
    rows = enumerate(zip(_names(table, path, {start[0], end[0]}), starts, stops, strict=True), 1)
    found = [_interval(path, row, *values, clock if timed or stops_timed else None) for row, values in rows]
    if clock is not None and found and not any(found):
        raise InputError(
            f"{path} has intervals from {starts.min():g} to {stops.max():g} s, in which nothing was filmed. "
            f"The recording runs from {clock.times[0]:g} to {clock.times[-1]:g} s. Give them on its clock."
        )
    derived = table["derived"] == 1 if "derived" in table else [False] * len(found)
    return tuple(
        one.model_copy(update={"derived": flag}) for one, flag in zip(found, derived, strict=True) if one
    )


def write_intervals(
    intervals: Iterable[Interval],
    path: str | PathLike[str],
    clock: Clock | None = None,
    unit: Unit = "frames",
) -> None:
    """Write a CSV table that `read_intervals` reads back to the same frames."""
    intervals = list(intervals)
    if unit == "frames":
        rows = [(one.name, one.start, one.stop) for one in intervals]
        table = pd.DataFrame(rows, columns=["name", "start_frame", "stop_frame"])
    elif clock is None:
        raise InputError(f"{path} cannot be written in seconds without a frame rate. Set one, or use frames.")
    else:
        timed = [(one.name, *np.round(clock.span(one.start, one.stop), 6)) for one in intervals]
        table = pd.DataFrame(timed, columns=["name", "start_s", "stop_s"])
    derived = [int(one.derived) for one in intervals]
    write_table(table.assign(derived=derived) if any(derived) else table, path)


def _time_column(table: pd.DataFrame, role: str) -> tuple[Any, str | None] | None:
    """The column with this role, and the unit in its name. Frames, being exact, go before times."""
    found, under = [], words_under(table)
    for column in table.columns:
        name = plain_name(split_humps(str(column)))
        match = re.fullmatch(
            rf"(?:(frame)_?|time_?|t_?)?(?:{_ROLES[role]})(?:_?time)?(?:_in)?_?([^_]*)", name
        )
        unit = match and (match[1] or match[2] or under.get(column, [""])[0] or None)
        if match and (unit is None or unit.startswith("frame") or seconds(1, unit)):
            found.append((column, "frames" if unit and unit.startswith("frame") else unit))
    return min(found, key=lambda pair: (pair[1] != "frames", pair[1] is None), default=None)


def _values(table: pd.DataFrame, column: Any, unit: str | None, path: Path) -> tuple[np.ndarray, bool]:
    """A column in frames or in seconds, and whether it is seconds."""
    if table.empty:
        return np.empty(0), False
    if all(re.fullmatch(r"\d+:\d\d:\d\d(\.\d+)?", str(cell)) for cell in table[column]):
        return pd.to_timedelta(table[column]).dt.total_seconds().to_numpy(), True
    if unit == "frames":
        return frames_in(table, column, path), False
    values = numbers_in(table, column, path)
    if unit is None:
        raise InputError(
            f"{path} does not say whether its column '{column}' is in frames or seconds. "
            f"Name the columns {_HEADERS}."
        )
    return values * (seconds(1, unit) or 1), True


def _names(table: pd.DataFrame, path: Path, times: set[Any]) -> list[str]:
    column = find_column(table, *_NAMES)
    if column is None:
        column = next((c for c in table if c not in times and table[c].dtype.kind not in "if"), None)
    return [path.stem] * len(table) if column is None else list(table[column])


def _interval(
    path: Path, row: int, name: str, start: float, stop: float, clock: Clock | None
) -> Interval | None:
    """`start` and `stop` are seconds where there is a clock, and otherwise frames."""
    if not name or stop <= start or (clock is None and start < 0):
        raise InputError(
            f"{path} has a wrong interval in row {row} of the data ('{name}'). "
            "Give each a name, a start of 0 or more, and a stop after its start."
        )
    frames = range(int(start), int(stop)) if clock is None else clock.frames_within(start, stop)
    return Interval(name=name, start=frames.start, stop=frames.stop) if frames else None
