"""Named intervals of a recording, as tables in frames or seconds."""

import math
import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...annotations import Interval
from ...errors import InputError
from ..refusals import some
from ..units import seconds
from .spelling import plain_name
from .table import find_column, numbers_in, read_table, write_table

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
# A time written to a few decimals may lie a hair after the frame that it means.
_ROUNDING_FRAMES = 0.02


def read_intervals(path: str | PathLike[str], frame_rate: float | None) -> tuple[Interval, ...]:
    """Read a table of intervals.

    Frames count from 0, and the stop is not part of the interval, unless its column is named 'last'.
    An interval in seconds holds the frames that begin within it, and at least one.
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
    starts = _in_frames(table, start[0], start[1] or end[1], path, frame_rate)
    stops = _in_frames(table, end[0], end[1] or start[1], path, frame_rate)
    stops = stops + ("last" in plain_name(end[0])) if stop else starts + stops
    rows = zip(_names(table, path, {start[0], end[0]}), starts, stops, strict=True)
    return tuple(_interval(path, number, *row) for number, row in enumerate(rows, 1))


def write_intervals(
    intervals: Iterable[Interval],
    path: str | PathLike[str],
    frame_rate: float | None = None,
    unit: Unit = "frames",
) -> None:
    """Write a CSV table that `read_intervals` reads back to the same frames."""
    rows = [(interval.name, interval.start, interval.stop) for interval in intervals]
    if unit == "frames":
        write_table(pd.DataFrame(rows, columns=["name", "start_frame", "stop_frame"]), path)
        return
    if not frame_rate:
        raise InputError(f"{path} cannot be written in seconds without a frame rate. Set one, or use frames.")
    timed = [(name, round(start / frame_rate, 6), round(stop / frame_rate, 6)) for name, start, stop in rows]
    write_table(pd.DataFrame(timed, columns=["name", "start_s", "stop_s"]), path)


def _time_column(table: pd.DataFrame, role: str) -> tuple[Any, str | None] | None:
    """The column with this role, and the unit in its name. Frames, being exact, go before times."""
    found = []
    for column in table.columns:
        name = plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(column)))
        match = re.fullmatch(
            rf"(?:(frame)_?|time_?|t_?)?(?:{_ROLES[role]})(?:_?time)?(?:_in)?_?([^_]*)", name
        )
        unit = match and (match[1] or match[2] or None)
        if match and (unit is None or unit.startswith("frame") or seconds(1, unit)):
            found.append((column, "frames" if unit and unit.startswith("frame") else unit))
    return min(found, key=lambda pair: (pair[1] != "frames", pair[1] is None), default=None)


def _in_frames(
    table: pd.DataFrame, column: Any, unit: str | None, path: Path, frame_rate: float | None
) -> np.ndarray:
    if table.empty:
        return np.empty(0)
    if all(re.fullmatch(r"\d+:\d\d:\d\d(\.\d+)?", str(cell)) for cell in table[column]):
        values, unit = pd.to_timedelta(table[column]).dt.total_seconds().to_numpy(), "seconds"
    else:
        values = numbers_in(table, column, path)
    if unit is None:
        raise InputError(
            f"{path} does not say whether its column '{column}' is in frames or seconds. "
            f"Name the columns {_HEADERS}."
        )
    if unit == "frames":
        if len(broken := values[values % 1 != 0]):
            raise InputError(
                f"{path} has {broken[0]:g} in column '{column}', which is not a whole frame. "
                "If these are seconds, name the columns name,start_s,stop_s."
            )
        return values
    if not frame_rate:
        raise InputError(
            f"{path} gives times, but the recording's frame rate is unknown. "
            "Set the frame rate, or give start_frame and stop_frame."
        )
    return values * (seconds(1, unit) or 1) * frame_rate


def _names(table: pd.DataFrame, path: Path, times: set[Any]) -> list[str]:
    column = find_column(table, *_NAMES)
    if column is None:
        column = next((c for c in table if c not in times and table[c].dtype.kind not in "if"), None)
    return [path.stem] * len(table) if column is None else list(table[column])


def _interval(path: Path, row: int, name: str, start: float, stop: float) -> Interval:
    if not name or start < 0 or stop <= start:
        raise InputError(
            f"{path} has a wrong interval in row {row} of the data ('{name}'). "
            "Give each a name, a start of 0 or more, and a stop after its start."
        )
    first, after = (math.ceil(frame - _ROUNDING_FRAMES) for frame in (start, stop))
    return Interval(name=name, start=first, stop=max(after, first + 1))
