"""The stage that brings in stimuli and behaviour. Without any, it does nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..annotations import Interval
from ..dynamics.covariates.covariate import Covariate, Frames, condensed
from ..errors import InputError
from .sources import Recording, Request, clock_of, digest, n_frames, stamp

if TYPE_CHECKING:
    from ..dynamics.covariates.alignment import Aligned

FEWEST_TRIALS = 3
"""Intervals count as trials where so many have one name, unless they were derived from the activity."""
INTERVALS, TABLE = "annotations", "table"
"""The sources that are no files."""

MOST_COVARIATES = 64
# A log that misses more than this share of the recording has its span stated.
UNCOVERED = 0.5
# Enough of a file to tell it from another without reading a movie.
STAMPED_BYTES = 2**24


@dataclass(frozen=True, eq=False)
class Logs:
    covariates: tuple[Covariate, ...]
    aligned: tuple[Aligned, ...]
    frames: Frames
    notes: tuple[str, ...]


def files_and_tables(given: Any) -> tuple[list[Path], tuple[pd.DataFrame, ...]]:
    """Sort what a notebook hands over."""
    items = [] if given is None else given if isinstance(given, list | tuple) else [given]
    tables = [item.to_frame(item.name or "value") if isinstance(item, pd.Series) else item for item in items]
    if not all(isinstance(item, str | PathLike | pd.DataFrame) for item in tables):
        raise InputError(
            "Give the covariates as a path or a DataFrame with named columns, or a list of these."
        )
    files = [Path(item) for item in tables if isinstance(item, str | PathLike)]
    return files, tuple(item for item in tables if isinstance(item, pd.DataFrame))


def covariate_inputs(request: Request) -> Any:
    """What `read_logs` depends on, apart from the recording."""
    if not _wanted(request):
        return None
    given = [_table_stamp(one) if isinstance(one, pd.DataFrame) else one.stamp for one in _tables(request)]
    settings = request.settings.covariates
    return settings, [stamp(file) for file in _files(request)], list(dict.fromkeys(given)), _trials(request)


def read_logs(request: Request, recording: Recording) -> Logs | None:
    """From the files, the tables, the recording's own NWB file and the intervals."""
    from .saved_traces import SavedTraces

    is_nwb = request.path is not None and request.path.suffix.lower() == ".nwb"
    if not _wanted(request) or not (_files(request) or request.covariates or is_nwb or _trials(request)):
        return None
    from ..dynamics.covariates.alignment import align

    settings, saved = request.settings, recording if isinstance(recording, SavedTraces) else None
    numbers = saved.frame_numbers if saved else np.arange(n_frames(recording))
    stops_early = settings.input.stop_frame is not None
    frames = Frames(clock_of(recording, settings), settings.input.start_frame + numbers, stops_early)
    covariates: list[Covariate] = []
    aligned, notes = [], []
    for logs, remarks, asked in _sources(request, frames, saved is not None, is_nwb):
        notes += remarks
        if len(logs) > (room := MOST_COVARIATES - len(covariates)):
            limit = f"{logs[0].source} makes more than {MOST_COVARIATES} covariates, which is the limit."
            if asked:
                raise InputError(f"{limit} Keep only the columns of interest.")
            logs, notes = logs[:room], [*notes, f"{limit} Those from {logs[room].name} on were left out."]
        placed = [align(one, frames, settings.covariates.offset_s) for one in logs]
        if asked:
            notes += _check_overlap(logs, placed, frames, settings.covariates.offset_s)
        for one, on_frames in zip(logs, placed, strict=True):
            if np.isfinite(on_frames.values).any():
                covariates.append(one)
                aligned.append(on_frames)
            else:
                notes.append(f"{one.name} has no value during the recording, and was left out.")
    names = list(_distinct_names(covariates))
    return Logs(
        tuple(replace(one, name=name) for one, name in zip(covariates, names, strict=True)),
        tuple(replace(one, name=name) for one, name in zip(aligned, names, strict=True)),
        frames,
        tuple(notes),
    )


def _wanted(request: Request) -> bool:
    toolbox = request.settings.toolbox
    return toolbox.covariates.enabled or toolbox.decoding.enabled


def _files(request: Request) -> list[Path]:
    decoding = request.settings.toolbox.decoding
    values = [decoding.values] if decoding.enabled and decoding.values else []
    return list(dict.fromkeys([*request.settings.covariates.files, *values]))


def _tables(request: Request) -> list[pd.DataFrame | Covariate]:
    return [one for one in request.covariates if isinstance(one, pd.DataFrame) or one.source == TABLE]


def _trials(request: Request) -> list[Interval]:
    intervals = [interval for interval in request.annotations.intervals if not interval.derived]
    counts = Counter(interval.name for interval in intervals)
    return [interval for interval in intervals if counts[interval.name] >= FEWEST_TRIALS]


def _sources(
    request: Request, frames: Frames, from_traces: bool, is_nwb: bool
) -> Iterator[tuple[list[Covariate], list[str], bool]]:
    """Each source's covariates and notes, and whether the user named it in this run."""
    from ..io.tables.covariates import read_covariates

    def marked(logs: list[Covariate], source: object, contents: str = "") -> list[Covariate]:
        return [replace(condensed(one, frames), source=str(source), stamp=contents) for one in logs]

    saved = [one for one in request.covariates if isinstance(one, Covariate)]
    first = int(frames.numbers[0])
    for file in _files(request):
        copies = [one for one in saved if one.source == str(file)]
        if copies and (from_traces or not file.is_file()):
            yield copies, _copy_notes(file, copies[0].stamp), True
        elif file in request.settings.covariates.files:
            logs, notes = read_covariates(file, frames)
            yield marked(logs, file, _file_stamp(file)), notes, True
        else:  # the frames of decoding's values count from the first that was read
            logs, notes = read_covariates(file, replace(frames, numbers=frames.numbers - first))
            logs = [one.later(first) if one.base == "frames" else one for one in logs]
            yield marked(logs, file, _file_stamp(file)), notes, True
    tables = [one for one in request.covariates if isinstance(one, pd.DataFrame)]
    for number, table in enumerate(tables, 1):
        logs, notes = read_covariates(table, frames, f"table {number}" if len(tables) > 1 else "the table")
        yield marked(logs, TABLE, _table_stamp(table)), notes, True
    if kept := [one for one in saved if one.source == TABLE]:
        yield kept, [], True
    if is_nwb and request.path and frames.clock and request.path not in _files(request):
        from ..io.tables.covariates_nwb import nwb_covariates

        logs, notes = _unasked(partial(nwb_covariates, request.path, frames))
        yield marked(logs, request.path), notes, False
    elif from_traces:
        yield [one for one in saved if one.base == "recording"], [], False
    if trials := _trials(request):
        rows = [(one.start + first, one.stop + first, one.name) for one in trials]
        table = pd.DataFrame(rows, columns=["start_frame", "stop_frame", "interval"])
        logs, notes = _unasked(partial(read_covariates, table, frames, INTERVALS))
        yield marked(logs, INTERVALS), notes, False


def _copy_notes(file: Path, saved_stamp: str) -> list[str]:
    """Saved traces go with their saved covariates: a rig may write each session's log over the last."""
    if not file.is_file():
        return [f"{file.name} is gone, so the copy in the result was used."]
    if _file_stamp(file) != saved_stamp:
        return [f"{file.name} has changed, and the copy in the result was used. To use the file, rename it."]
    return []


def _unasked(read: Callable[[], tuple[list[Covariate], list[str]]]) -> tuple[list[Covariate], list[str]]:
    """What the user did not name as covariates never ends a run."""
    try:
        return read()
    except InputError as error:
        return [], [f"Some covariates were left out. {error}"]


def _check_overlap(
    logs: list[Covariate], placed: list[Aligned], frames: Frames, offset_s: float
) -> list[str]:
    """Refuse a file that says nothing of the recording, and note one that lies mostly beside it."""
    base, source = logs[0].base, "The table of covariates" if logs[0].source == TABLE else logs[0].source
    shift, unit = offset_s if base == "own" else 0, "frames" if base == "frames" else "s"
    start, stop = min(one.extent[0] for one in logs) + shift, max(one.extent[1] for one in logs) + shift
    ticks, frame = frames.ticks(base)
    spans = (
        f"spans {start:,.6g} to {stop:,.6g} {unit}{f' with the offset of {shift:g} s' if shift else ''}, "
        f"and the recording {ticks[0]:,.6g} to {ticks[-1] + frame:,.6g} {unit}."
    )
    if not any(np.isfinite(one.values).any() for one in placed):
        together = f" If both begin together, set covariates.offset_s to {ticks[0] - start + shift:.12g}."
        raise InputError(
            f"{source} does not overlap the recording: it {spans} Check that it is this recording's."
            + (together if base == "own" else "")
        )
    shared = min(stop, ticks[-1] + frame) - max(start, ticks[0])
    if shared < UNCOVERED * min(stop - start, np.ptp(ticks)):
        return [f"{Path(source).name} overlaps little of the recording: it {spans} Check the offset."]
    return []


def _distinct_names(covariates: list[Covariate]) -> Iterator[str]:
    taken: set[str] = set()
    for one in covariates:
        tries = (one.name, f"{one.name} ({Path(one.source).stem})", f"{one.name} ({len(taken) + 1})")
        taken.add(name := next((name for name in tries if name not in taken), tries[-1]))
        yield name


def _file_stamp(file: Path) -> str:
    with file.open("rb") as opened:
        return "x" + digest(opened.read(STAMPED_BYTES) + str(file.stat().st_size).encode())


def _table_stamp(table: pd.DataFrame) -> str:
    return "x" + digest(repr(list(table)).encode() + pd.util.hash_pandas_object(table).to_numpy().tobytes())
