"""When each row of a table of covariates holds."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...dynamics.covariates.covariate import Frames, TimeBase, are_conditions
from ...errors import InputError
from ..units import seconds
from .covariates_values import words_of
from .table import frames_in, numbers_in

_OF = "(?:(?:trial|stim|stimulus|event|time|t|frame)_?)*"
_ROLES = {
    "start": f"{_OF}(?:start|begin|onset|on|from|first)(?:_?times?)?",
    "stop": f"{_OF}(?:stop|end|offset|off|to|finish|last)(?:_?times?)?",
    "duration": f"{_OF}(?:duration|dur)",
    "time": "(?:(?:elapsed|relative|session|date)_?)?(?:time_?stamps?|times?|t|clock)|elapsed|(?=\\w*sec)",
    "frame": "(?:imaging_?)?frames?(?:_?(?:number|num|no|nr|index|idx|id))?",
}
_HEADERS = "start_s,stop_s or start_frame,stop_frame"

# Times with no unit are seconds, unless they then outlast the recording so many times over.
_OUTLASTS = 20


@dataclass(frozen=True, eq=False)
class RowTimes:
    base: TimeBase
    start: np.ndarray
    stop: np.ndarray | None
    rows: np.ndarray
    """The table's rows in the order of time. -1 stands for a frame with no row."""
    columns: tuple[str, ...]
    """Those that hold times, and so are no covariates."""
    notes: tuple[str, ...] = ()


class _Column(NamedTuple):
    name: str
    unit: str
    """"frames", a unit of time, or nothing."""


def read_timing(table: pd.DataFrame, units: dict[str, str], path: Path, frames: Frames) -> RowTimes:
    found = {role: _columns(table, units, role, frames) for role in _ROLES}
    if not found["start"]:  # beside a clock, a bare "offset" or "end" is something measured
        found["stop"] = [column for column in found["stop"] if column.unit]
    starts, ends = found["start"] or found["time"], found["stop"] or found["duration"]
    used = tuple(column.name for role, columns in found.items() for column in columns if role != "duration")
    # Beside the starts and stops, a few set durations are conditions.
    used += tuple(
        one.name
        for one in found["duration"]
        if ends is found["duration"] or not are_conditions(table[one.name].to_numpy())
    )
    if starts and ends:
        end = next((end for end in ends if (end.unit == "frames") == (starts[0].unit == "frames")), ends[0])
        return _trials(table, starts[0], end, bool(found["stop"]), path, frames, used)
    times = found["time"] or found["start"]
    if times and len(used) == table.shape[1]:  # nothing but the moments at which something happened
        return _trials(table, times[0], times[0], True, path, frames, used)
    one_a_frame = frames.clock is None and (found["frame"] or len(table) == len(frames.numbers))
    if times and (times[0].unit == "frames" or not one_a_frame):
        return _samples(table, times[0], path, frames, used)
    if found["frame"]:
        return _samples(table, found["frame"][0]._replace(unit="frames"), path, frames, used)
    return _frames_of_rows(table, path, frames, used)


def _columns(table: pd.DataFrame, units: dict[str, str], role: str, frames: Frames) -> list[_Column]:
    """The columns with this role. Seconds come first where they can be used: frames may be a screen's."""
    found = []
    for name in table.columns:
        words = "_".join(words_of(name))
        if not (match := re.fullmatch(f"(?:{_ROLES[role]})(?:_in)?_?([^_]*)", words)):
            continue
        unit = "frames" if "frame" in words + units.get(name, "") and "time" not in words else match[1]
        unit = "frames" if unit.startswith("frame") else unit or units.get(name, "")
        # stimulus_on may just as well say whether it is on.
        is_switch = role in ("start", "stop") and not unit and table[name].nunique() <= 2 < len(table)
        if (unit in ("", "frames") or seconds(1, unit)) and not is_switch:
            found.append(_Column(name, unit))
    return sorted(found, key=lambda one: ((one.unit == "frames") == (frames.clock is not None), not one.unit))


def _trials(
    table: pd.DataFrame,
    first: _Column,
    end: _Column,
    is_stop: bool,
    path: Path,
    frames: Frames,
    used: tuple[str, ...],
) -> RowTimes:
    first, end = first._replace(unit=first.unit or end.unit), end._replace(unit=end.unit or first.unit)
    if (first.unit == "frames") != (end.unit == "frames"):
        raise InputError(f"{path} mixes frames and time in '{first.name}' and '{end.name}'. Give {_HEADERS}.")
    start, stop = _times(table, first, path, frames), _times(table, end, path, frames)
    if not is_stop:
        stop = start + stop
    elif end.unit == "frames" and "last" in words_of(end.name):
        stop = stop + 1
    # NWB's start_time and BIDS' onset are in seconds.
    says_time = (
        re.search("time|onset|^t$", first.name, re.IGNORECASE) or table[first.name].dtype.kind not in "if"
    )
    if not first.unit and not says_time and not np.any(np.append(start, stop) % 1):
        raise InputError(
            f"{path} does not say whether its column '{first.name}' is in frames or seconds. "
            f"Name the columns {_HEADERS}."
        )
    if (stop < start).any():
        raise InputError(
            f"{path} has a trial that stops before it starts, in row {np.argmax(stop < start) + 1} "
            "of the data. Correct that row."
        )
    rows = np.argsort(start, kind="stable")
    return RowTimes("frames" if first.unit == "frames" else "own", start[rows], stop[rows], rows, used)


def _samples(
    table: pd.DataFrame, column: _Column, path: Path, frames: Frames, used: tuple[str, ...]
) -> RowTimes:
    times, notes = _times(table, column, path, frames), []
    start, rows = np.unique(times, return_index=True)
    steps = np.diff(times) * np.sign(times[-1] - times[0])
    if len(start) < 2 or (column.unit != "frames" and (steps < 0).any()):
        raise InputError(
            f"{path} has times in '{column.name}' that do not run on, at row {np.argmax(steps < 0) + 2} "
            "of the data. Give one clock for the whole recording, with the rows in its order."
        )
    if column.unit != "frames":
        return RowTimes("own", start, None, rows, used)
    last = frames.numbers[-1]
    if start[0] == 1 and start[-1] == last + 1 and not frames.stops_early:
        start = start - 1
        notes.append(f"The frames of {path.name} run from 1 to {last + 1:.0f}, so 1 is the first.")
    if len(start) < len(times) or start[0] < 0 or (start[-1] > last and not frames.stops_early):
        raise InputError(
            f"{path} must name each frame at most once, from 0 to {last:.0f}. Renumber them, or give "
            "time_s if these are the frames of another camera."
        )
    if np.median(np.diff(start)) == 1:  # where most frames have a row, the others have no value
        listed = pd.Series(rows, start).reindex(
            np.arange(start[0], min(start[-1], last + 1) + 1), fill_value=-1
        )
        start, rows = (listed.index.to_numpy(), listed.to_numpy()) if len(listed) > 1 else (start, rows)
    return RowTimes("frames", start, None, rows, used, tuple(notes))


def _times(table: pd.DataFrame, column: _Column, path: Path, frames: Frames) -> np.ndarray:
    """Frames or seconds. A time of day counts from midnight."""
    if column.unit != "frames" and frames.clock is None:
        raise InputError(
            f"{path} gives times, but the recording's frame rate is unknown. Set the frame rate, "
            "or give frames: one row a frame, or start_frame and stop_frame."
        )
    if (moments := _moments(table[column.name])) is not None:
        return moments
    if column.unit == "frames":
        return frames_in(table, column.name, path)
    values = numbers_in(table, column.name, path)
    assert frames.clock is not None
    if (
        not column.unit
        and np.ptp(values) > _OUTLASTS * (frames.clock.times[-1] - min(frames.clock.times[0], 0))
        and not frames.stops_early
    ):
        raise InputError(
            f"{path} gives no unit for '{column.name}', which spans {np.ptp(values):,.0f} beside a "
            f"recording of {np.ptp(frames.clock.times):,.0f} s. End its name with the unit, such as _ms."
        )
    return values * (seconds(1, column.unit) or 1)


def _moments(cells: pd.Series) -> np.ndarray | None:
    if cells.dtype.kind in "if":
        return None
    texts = cells.astype(str).str.strip()
    if texts.str.fullmatch(r"(\d+ days? )?\d+:\d\d(:\d\d)?([.,]\d+)?").all():
        texts = texts.str.replace(",", ".")
        return (
            pd.to_timedelta(texts.where(texts.str.count(":") == 2, "0:" + texts))
            .dt.total_seconds()
            .to_numpy()
        )
    moments = pd.to_datetime(
        texts.where(texts.str.contains(":")), format="ISO8601", errors="coerce", utc=True
    )
    return (
        (moments - moments.min().normalize()).dt.total_seconds().to_numpy() if moments.notna().all() else None
    )


def _frames_of_rows(table: pd.DataFrame, path: Path, frames: Frames, used: tuple[str, ...]) -> RowTimes:
    """The rows may stand for the frames that were read, or for all of the file's. Empty rows may count."""
    whole = int(frames.numbers[-1]) + 1
    for is_read in (np.ones(len(table), bool), np.frombuffer(table.attrs.get("is_read", b""), bool)):
        count = len(is_read)
        for numbers in (frames.numbers, np.arange(max(whole, count) if frames.stops_early else whole)):
            if len(numbers) == count:
                rows = np.where(is_read, is_read.cumsum() - 1, -1)
                return RowTimes("frames", numbers.astype(float), None, rows, used)
    raise InputError(
        f"{path} has {len(table):,} rows, but the recording has {len(frames.numbers):,} frames. "
        "Give one row a frame, or add a column time_s, or a column frame that counts from 0, "
        f"or give trials with {_HEADERS}."
    )
