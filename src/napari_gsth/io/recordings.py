"""Open whatever holds a recording: a movie, a table of traces, or another tool's results."""

from bisect import bisect_left
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ..annotations import Interval
from ..errors import InputError
from .cells import named_arrays
from .cells.programs import program_of
from .containers.arrays import holds_arrays
from .containers.npy import open_array
from .discovery import SUFFIXES, TABLE_SUFFIXES
from .movies import thorimage
from .movies.catalogue import PICTURE_FORMATS, suffix_of
from .movies.file_names import series_in
from .movies.movie import Movie, open_movie
from .refusals import existing, reading
from .tables.positions import Positions, positions_beside, read_positions
from .tables.table import as_table, read_table
from .tables.traces import cells_in_rows, read_trace_array, traces_in, with_positions
from .timing import Timing, kept_frames
from .trace_table import TraceTable

IN_MEMORY = Path("The table")
"""What messages call traces that come from no file."""


def open_recording(
    path: str | PathLike[str],
    *,
    positions: str | PathLike[str] | None = None,
    axes: str | None = None,
    channel: int = 0,
    position: int = 0,
    dataset: str | None = None,
    frames: slice | None = None,
) -> Movie | TraceTable:
    """Open a movie as `open_movie` does, or read traces.

    `positions` is a table with the columns x, y (z); by default, NAME.positions.csv beside the traces.
    For a table, `axes` is "TN" (one row a frame) or "NT" (one row a cell), and `dataset` is a sheet.
    `channel` picks among a table's channels too.
    """
    path = existing(path)
    given = None if positions is None else Path(positions)
    with reading(path):
        if path.suffix.lower() == ".npy" and not program_of(path) and len(open_array(path).shape) == 2:
            return read_trace_array(path, _read_positions(path, given), axes, frames)
        if table := _read_traces(path, given, axes, channel, dataset):
            return _cut(table, frames, path)
    movie = open_movie(path, axes, channel, position=position, dataset=dataset, frames=frames)
    unused = ("A movie's cells are found in it, so the table of positions was not used.",)
    return movie if positions is None else replace(movie, notes=movie.notes + unused)


def traces_in_memory(
    values: pd.DataFrame | np.ndarray,
    positions: Path | None = None,
    axes: str | None = None,
    channel: int = 0,
    frames: slice | None = None,
) -> TraceTable:
    """A user's DataFrame, read as a file's table would be, or 2-D array. By default each row is a frame."""
    with reading(IN_MEMORY):
        if isinstance(values, pd.DataFrame):
            table = traces_in(as_table(values), IN_MEMORY, None, axes or "TN", channel)
        else:
            is_turned = cells_in_rows(IN_MEMORY, values.shape, None, axes or "TN", None, [])
            table = TraceTable(values.T if is_turned else values)
    if positions is not None:
        table = with_positions(table, read_positions(positions), IN_MEMORY)
    return _cut(table, frames, IN_MEMORY)


def _read_traces(
    path: Path, positions: Path | None, axes: str | None, channel: int, dataset: str | None
) -> TraceTable | None:
    """None where the path holds a movie."""
    if path.suffix.lower() in TABLE_SUFFIXES and path.is_file():
        table = read_table(path, sheet=dataset, marks=True)
        return traces_in(table, path, _read_positions(path, positions), axes, channel)
    if (
        path.is_file()
        and suffix_of(path) not in (*SUFFIXES, *PICTURE_FORMATS)
        and not thorimage.description_of(path)
    ):
        raise InputError(
            f"{path} is no movie or table that can be read. Export it as one of: {', '.join(SUFFIXES)}."
        )
    if program_of(path / "suite2p") and not series_in(path):
        path = path / "suite2p"
    if program := program_of(path):
        results = program.read_traces(path, dataset)
    elif holds_arrays(path):
        places = _read_positions(path, positions)
        results = named_arrays.read_traces(path, dataset, axes, len(places.points) if places else None)
    else:
        return None
    if results is None or not (positions or results.positions is None):
        return results
    places = _read_positions(path, positions)
    return results if places is None else with_positions(results, places, path)


def _read_positions(path: Path, given: Path | None) -> Positions | None:
    if given is not None:
        return read_positions(given)
    if not (sibling := positions_beside(path)).is_file():
        return None
    places = read_positions(sibling)
    return replace(places, notes=(f"The cells' positions were read from {sibling.name}.", *places.notes))


def _cut(table: TraceTable, frames: slice | None, path: Path) -> TraceTable:
    kept, notes = kept_frames(len(table.traces), frames, str(path))
    if len(kept) == len(table.traces):
        return table
    spans = (
        (mark.name, bisect_left(kept, mark.start), bisect_left(kept, mark.stop))
        for mark in table.marks
        if mark.stop > kept[0]
    )
    return replace(
        table,
        traces=table.traces[frames],
        neuropil=None if table.neuropil is None else table.neuropil[frames],
        notes=(*table.notes, *notes),
        marks=tuple(
            Interval(name=name, start=start, stop=max(stop, start + 1))
            for name, start, stop in spans
            if start < len(kept)
        ),
        **Timing(table.frame_rate, table.times, table.ticks).of_frames(kept)._asdict(),
    )
