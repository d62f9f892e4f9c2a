"""Open whatever holds a recording: a movie, a table of traces, or another tool's results."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from ..errors import InputError
from .cells.programs import program_of
from .containers.npy import open_array
from .discovery import POSITIONS_SUFFIX, SUFFIXES, TABLE_SUFFIXES, find_recordings
from .movies.catalogue import MOVIE_FORMATS, PICTURE_FORMATS, suffix_of
from .movies.file_names import series_in
from .movies.movie import Movie, kept_frames, open_movie
from .refusals import existing, reading
from .tables.positions import Positions, read_positions
from .tables.table import as_table
from .tables.traces import read_trace_array, read_trace_table, traces_in, with_positions
from .trace_table import TraceTable

__all__ = ["SUFFIXES", "TraceTable", "find_recordings", "open_recording"]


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
    """
    path = existing(path)
    with reading(path):
        table = _read_traces(path, None if positions is None else Path(positions), axes, dataset)
    if table is None:
        movie = open_movie(path, axes, channel, position=position, dataset=dataset, frames=frames)
        unused = ("A movie's cells are found in it, so the table of positions was not used.",)
        return movie if positions is None else replace(movie, notes=movie.notes + unused)
    return table if frames is None else _cut(table, frames, path)


def traces_of_frame(table: pd.DataFrame, frames: slice | None = None) -> TraceTable:
    """A user's DataFrame, with one row a frame, read as the table in a file would be."""
    source = Path("The table")
    with reading(source):
        traces = traces_in(as_table(table), source, None, "TN")
    return traces if frames is None else _cut(traces, frames, source)


def _read_traces(
    path: Path, positions: Path | None, axes: str | None, dataset: str | None
) -> TraceTable | None:
    suffix = path.suffix.lower()
    if program_of(path / "suite2p") and not series_in(path):
        path = path / "suite2p"
    if (program := program_of(path)) and (results := program.read_traces(path, dataset)):
        places = _read_positions(path, positions) if positions or results.positions is None else None
        return results if places is None else with_positions(results, places, path)
    if suffix == ".npy" and len(open_array(path).shape) == 2:
        return read_trace_array(path, _read_positions(path, positions), axes)
    if suffix in TABLE_SUFFIXES:
        return read_trace_table(path, _read_positions(path, positions), axes, dataset)
    if path.is_file() and suffix_of(path) not in MOVIE_FORMATS | PICTURE_FORMATS:
        raise InputError(
            f"{path} is no movie or table that can be read. Export it as one of: {', '.join(SUFFIXES)}."
        )
    return None


def _read_positions(path: Path, given: Path | None) -> Positions | None:
    if given is not None:
        return read_positions(given)
    if not (sibling := path.with_suffix(POSITIONS_SUFFIX)).is_file():
        return None
    places = read_positions(sibling)
    return replace(places, notes=(f"The cells' positions were read from {sibling.name}.", *places.notes))


def _cut(table: TraceTable, frames: slice, path: Path) -> TraceTable:
    kept, notes = kept_frames(len(table.traces), frames, str(path))
    return replace(
        table,
        traces=table.traces[frames],
        neuropil=None if table.neuropil is None else table.neuropil[frames],
        frame_rate=table.frame_rate / kept.step if table.frame_rate else None,
        notes=(*table.notes, *notes),
    )
