"""Open whatever holds a recording: a movie, a table of traces, or another tool's results."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from napari_gsth.io.discovery import POSITIONS_SUFFIX, SUFFIXES, TABLE_SUFFIXES, find_recordings
from napari_gsth.io.formats.npy import open_array
from napari_gsth.io.movies import Movie, kept_frames, open_movie
from napari_gsth.io.positions import read_positions
from napari_gsth.io.refusals import existing, reading
from napari_gsth.io.trace_table import TraceTable
from napari_gsth.io.traces import read_trace_array, read_trace_table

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
    For a table, `axes` is "TN" (one row a frame) or "NT" (one row a cell), and `dataset` names an Excel sheet.
    """
    path = existing(path)
    with reading(path):
        table = _read_traces(path, None if positions is None else Path(positions), axes, dataset)
    if table is None:
        return open_movie(path, axes, channel, position=position, dataset=dataset, frames=frames)
    return table if frames is None else _cut(table, frames, path)


def _read_traces(
    path: Path, positions: Path | None, axes: str | None, dataset: str | None
) -> TraceTable | None:
    suffix = path.suffix.lower()
    is_array = suffix == ".npy" and len(open_array(path).shape) == 2
    if not is_array and suffix not in TABLE_SUFFIXES:
        return None
    sibling = path.with_suffix(POSITIONS_SUFFIX)
    places = None if positions is None else read_positions(positions)
    if places is None and sibling.is_file():
        places = read_positions(sibling)
        places = replace(
            places, notes=(f"The cells' positions were read from {sibling.name}.", *places.notes)
        )
    return read_trace_array(path, places, axes) if is_array else read_trace_table(path, places, axes, dataset)


def _cut(table: TraceTable, frames: slice, path: Path) -> TraceTable:
    kept, notes = kept_frames(len(table.traces), frames, str(path))
    return replace(
        table,
        traces=table.traces[frames],
        neuropil=None if table.neuropil is None else table.neuropil[frames],
        frame_rate=table.frame_rate / kept.step if table.frame_rate else None,
        notes=(*table.notes, *notes),
    )
