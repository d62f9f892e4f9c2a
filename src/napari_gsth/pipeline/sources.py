"""From whatever the user gave to a recording, and a way to tell that it has changed."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..annotations import Annotations
from ..clock import Clock
from ..dynamics.covariates.covariate import Covariate
from ..errors import InputError
from ..io.movies.movie import Movie, movie_from_array
from ..io.recording_files import files_of
from ..io.recordings import IN_MEMORY, TraceTable, open_recording, traces_in_memory
from ..io.tables.positions import names_coordinates, positions_beside, positions_in
from ..io.tables.table import as_table
from ..io.tables.traces import with_positions
from ..progress import checkpoint
from ..result import Nodes, Summary
from ..settings import Settings

Recording = Movie | TraceTable

Steps = dict[str, tuple[Callable[..., Any], tuple[str, ...]]]
"""Each stage's function, and the stages whose outputs it takes after the `Request`."""

# A lag-one autocorrelation from which an axis counts as smooth, over at least so many columns.
SMOOTH, SIDEWAYS_COLUMNS = 0.3, 100

MIN_FRAMES = 8
MAX_FRAMES = 1_000_000


@dataclass(frozen=True, eq=False)
class Outlines:
    """Cells to use in place of segmenting, and how they were first found."""

    labels: np.ndarray
    """It must not be written to afterwards."""
    kind: Nodes = "cells"
    segmenter: str | None = None
    """The value of `cells.method` that found them. None where they were supplied."""
    diameter_px: float | None = None
    edited: bool = True
    """False where they are just as the segmenter left them."""
    confidence: pd.Series | None = None
    """The segmenter's, by label."""

    @classmethod
    def of(
        cls, summary: Summary, labels: np.ndarray | None, cells: pd.DataFrame | None = None
    ) -> "Outlines | None":
        """Those of a result, if it has any."""
        if labels is None:
            return None
        found: dict[str, Any] = {name: summary.chosen.get(name) for name in ("segmenter", "diameter_px")}
        found["confidence"] = None if cells is None else cells.set_index("label").get("confidence")
        return cls(labels, summary.nodes, edited=summary.own_outlines, **found)

    def equal(self, labels: np.ndarray | None) -> bool:
        return labels is not None and np.array_equal(self.labels, labels)


@dataclass(frozen=True, eq=False)
class Request:
    """All that the user gives to a run."""

    source: Any
    """A path, an array, a `Movie` or a `TraceTable`."""
    settings: Settings = field(default_factory=Settings)
    outlines: Outlines | None = None
    annotations: Annotations = field(default_factory=Annotations)
    positions: Any = None
    """For traces, an array with the columns x, y and perhaps z, or a DataFrame that names them."""
    name: str | None = None
    covariates: tuple[pd.DataFrame | Covariate, ...] = ()
    """Tables beside the settings' files, and a result's saved covariates, which stand in for lost files."""

    @property
    def path(self) -> Path | None:
        return Path(self.source).absolute() if isinstance(self.source, str | Path) else None

    @property
    def title(self) -> str:
        return self.name or (self.path.name if self.path else "recording")


def open_source(request: Request) -> Recording:
    """Open a path or an array, and let the settings override its frame rate and sizes."""
    source, settings = request.source, request.settings.input
    checkpoint("Opening the recording")
    frames = slice(settings.start_frame, settings.stop_frame)
    recording: Recording
    if isinstance(source, Movie | TraceTable):
        recording = source
    elif isinstance(source, str | Path):
        recording = open_recording(
            Path(source),
            positions=settings.positions,
            axes=settings.axes,
            channel=settings.channel,
            position=settings.position,
            dataset=settings.dataset,
            frames=frames,
        )
    elif len((array := source if hasattr(source, "shape") else _numbers(source, "traces")).shape) == 2:
        values = array if isinstance(array, pd.DataFrame) else _numbers(array, "traces")
        recording = traces_in_memory(values, settings.positions, settings.axes, settings.channel, frames)
    else:
        recording = movie_from_array(
            array, settings.axes, settings.channel, position=settings.position, frames=frames
        )
    if request.positions is not None:
        recording = _with_positions(recording, request.positions)
    if isinstance(recording, TraceTable) and settings.axes is None:
        _check_orientation(recording)
    if not MIN_FRAMES <= n_frames(recording) <= MAX_FRAMES:
        raise InputError(
            f"It has {n_frames(recording):,} frames, and an analysis takes {MIN_FRAMES} to {MAX_FRAMES:,}. "
            "Check the axes and the frame range."
        )
    given = settings.model_dump(include={"frame_rate", "pixel_size_um", "z_step_um"}, exclude_none=True)
    if recording.times is not None and recording.frame_rate and settings.frame_rate:
        # The user says that the file's clock runs at the wrong speed. Its gaps are gaps all the same.
        given["times"] = recording.times * (recording.frame_rate / settings.frame_rate)
    elif recording.ticks is not None and settings.frame_rate:
        given |= {"times": recording.ticks / settings.frame_rate, "ticks": None}
    return replace(recording, **given)


def clock_of(recording: Recording, settings: Settings) -> Clock | None:
    return Clock.of(recording.times, recording.frame_rate, n_frames(recording), settings.input.start_frame)


def n_frames(recording: Recording) -> int:
    return len(recording.data if isinstance(recording, Movie) else recording.traces)


def spacing(recording: Recording, dimensions: int) -> np.ndarray:
    """The length of a step along each axis, in µm where that is known."""
    pixel = recording.pixel_size_um or 1.0
    return np.array([recording.z_step_um or pixel, pixel, pixel])[-dimensions:]


def sibling_positions(path: Path | None) -> Path | None:
    return path and positions_beside(path)


def stamp(value: Any) -> str:
    """Text that changes when a file, a folder's files or a small table do."""
    if value is None:
        return ""
    if isinstance(value, str | Path):
        files = files_of(Path(value))
        states = [(file.name, (state := file.stat()).st_size, state.st_mtime_ns) for file in files]
        return digest(repr(states).encode())
    if isinstance(value, pd.DataFrame):
        return digest(value.to_csv().encode())
    array = np.asarray(value)
    return digest(repr((array.shape, array.dtype)).encode() + array.tobytes())


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _numbers(values: Any, what: str) -> np.ndarray:
    try:
        return np.asarray(values, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} are not all numbers: {error}.") from error


def _check_orientation(table: TraceTable) -> None:
    """Traces are smooth in time, while cells that stand next to each other in a table are seldom alike."""
    if table.positions is not None or table.times is not None or table.traces.shape[1] < SIDEWAYS_COLUMNS:
        return
    corner = np.nan_to_num(table.traces[:1000, :1000].astype(float), posinf=0, neginf=0)
    corner -= corner.mean(0)
    corner -= corner.mean(1, keepdims=True)
    down, across = (np.vdot(rows[1:], rows[:-1]) for rows in (corner, corner.T))
    if across > SMOOTH * np.vdot(corner, corner) > 3 * down:
        raise InputError(
            "The traces change smoothly along each row but not down each column, so they seem to be "
            "cells x frames. Transpose them, or state the axes: NT for cells x frames, TN for frames x cells."
        )


def _with_positions(recording: Recording, positions: Any) -> TraceTable:
    if isinstance(recording, Movie):
        raise InputError("Positions go with a table of traces. For a movie, give labels instead.")
    if isinstance(positions, pd.DataFrame) and names_coordinates(table := as_table(positions)):
        return with_positions(recording, positions_in(table, Path("The table of positions")), IN_MEMORY)
    xyz = _numbers(positions, "positions")
    cells = recording.traces.shape[1]
    if xyz.shape not in ((cells, 2), (cells, 3)) or not np.isfinite(xyz).all():
        raise InputError(
            f"The traces have {cells} cells, but the positions have shape {xyz.shape} or hold NaN. "
            "Give one row a cell, with the columns x, y and perhaps z."
        )
    return replace(recording, positions=xyz[:, ::-1].astype(float))
