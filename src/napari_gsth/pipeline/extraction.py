"""The stages that lead from a recording to cells and their traces.

The imaging modules are imported where a movie is met, so that a run on a table does not wait for them.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..imaging import baseline
from ..imaging.labels import centroids
from ..imaging.lighting import lighting_notes
from ..io.movies.movie import Movie
from ..io.recordings import TraceTable
from ..io.trace_table import check_size
from ..result import Nodes
from .sources import Outlines, Recording, Request, n_frames

if TYPE_CHECKING:
    from ..imaging.motion import Motion
    from ..imaging.summary import Summary


@dataclass(frozen=True, eq=False)
class Cells:
    numbers: np.ndarray
    """Each cell's label."""
    positions: np.ndarray
    """Cells x (z,) y, x in pixels."""
    kind: Nodes = "cells"
    labels: np.ndarray | None = None
    mean_image: np.ndarray | None = None
    names: tuple[str, ...] = ()
    placed: bool = True
    """False where the positions are only a grid to show the cells on."""
    diameter_px: float | None = None
    segmenter: str | None = None
    own_outlines: bool = False
    """The settings alone would not give these outlines."""
    edges: np.ndarray | None = None
    """Rows of source, target and weight, where the cells bring their graph with them."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Traces:
    fluorescence: np.ndarray
    """Frames x cells, with gaps filled."""
    delta_f: np.ndarray
    quality: np.ndarray
    bad_frames: np.ndarray
    notes: tuple[str, ...] = ()
    table_neuropil: float = 0.0
    """The share that was subtracted of the neuropil traces that came with a table."""
    wanted: np.ndarray | None = None
    """A mask of the frames to analyse, in place of the intervals that the settings select."""


def measure_motion(request: Request, recording: Recording) -> "Motion | None":
    """Motion is measured even where it is not corrected, because loops that follow it are artefacts."""
    if not isinstance(recording, Movie):
        return None
    from ..imaging.motion import estimate_motion

    return estimate_motion(recording.data, max_shift_px=request.settings.motion.max_shift_px)


def corrected_motion(request: Request, recording: Recording, measured: "Motion | None") -> "Motion | None":
    if isinstance(recording, Movie) and measured is not None and not request.settings.motion.correct:
        return measured.none(recording.data)
    return measured


def summary_images(request: Request, recording: Recording, motion: "Motion | None") -> "Summary | None":
    if not isinstance(recording, Movie):
        return None
    from ..imaging.summary import summarize

    return summarize(recording.data, motion)


def find_cells(request: Request, recording: Recording, images: "Summary | None") -> Cells:
    cells = (
        _table_cells(request, recording)
        if isinstance(recording, TraceTable)
        else _movie_cells(request, images)
    )
    if not len(cells.numbers):
        raise InputError(
            "No cells were found. Check the channel, give the cells' diameter, or supply your own labels."
        )
    check_size(n_frames(recording), len(cells.numbers))
    return cells


def find_traces(request: Request, recording: Recording, motion: "Motion | None", cells: Cells) -> Traces:
    settings, table_neuropil = request.settings.traces, 0.0
    if isinstance(recording, Movie):
        from ..imaging.traces import extract_traces

        assert cells.labels is not None
        neuropil = settings.neuropil if cells.kind == "cells" else 0.0
        measured = extract_traces(recording.data, cells.labels, motion, neuropil=neuropil)
        raw, bad = measured.traces, measured.bad_frames
    else:
        table_neuropil = 0.0 if recording.neuropil is None else settings.neuropil
        raw = _without_neuropil(recording, table_neuropil)
        bad = _blank_rows(raw)
    filled = baseline.fill_gaps(raw, bad)
    delta_f = baseline.delta_f(filled, window_frames=settings.baseline_frames)
    notes = []
    if motion is not None and not motion.landmarks:
        notes.append("The movie has no steady landmarks, so motion was neither measured nor corrected.")
    if isinstance(recording, Movie) and not baseline.is_fluorescence(filled):
        notes.append(
            "The traces rest near or below zero, so their baseline was subtracted but not divided by."
        )
    if bad.any():
        notes.append(f"{bad.sum()} of {len(bad)} frames are blank or out of place, and were left out.")
    elif filled is not raw:
        notes.append("Missing values were filled in from the frames round them.")
    notes += lighting_notes(filled)
    return Traces(filled, delta_f, baseline.quality(filled), bad, tuple(notes), table_neuropil)


def _movie_cells(request: Request, images: "Summary | None") -> Cells:
    from ..imaging.segmentation import find_nodes
    from ..io.cells.labels import check_labels, read_labels

    assert images is not None
    settings, given = request.settings.cells, request.outlines
    notes: tuple[str, ...] = ()
    if given is not None:
        outlines = replace(given, labels=check_labels(given.labels, images.mean.shape))
    elif settings.labels is not None:
        labels, notes = read_labels(settings.labels, images.mean.shape)
        outlines = Outlines(labels)
    else:
        found = find_nodes(images, **settings.model_dump(exclude={"labels"}))
        outlines, notes = Outlines(found.labels, found.kind, settings.method, found.diameter_px), found.notes
    return Cells(
        *centroids(outlines.labels),
        kind="regions" if settings.method == "regions" else outlines.kind,
        labels=outlines.labels,
        mean_image=images.mean,
        diameter_px=outlines.diameter_px,
        segmenter=outlines.segmenter,
        own_outlines=given is not None,
        notes=notes,
    )


def _table_cells(request: Request, table: TraceTable) -> Cells:
    if request.settings.cells.labels is not None:
        raise InputError("Labels go with a movie. For a table of traces, give the cells' positions instead.")
    count = table.traces.shape[1]
    numbers = np.arange(count) + 1
    if table.positions is not None:
        return Cells(numbers, table.positions, "cells", table.labels, table.mean_image, table.names)
    grid = np.column_stack(np.divmod(np.arange(count), max(int(np.ceil(np.sqrt(count))), 1))) * 10.0
    note = "The cells have no positions. They are shown on a grid, and none are taken for neighbours."
    return Cells(numbers, grid, names=table.names, placed=False, notes=(note,))


def _without_neuropil(table: TraceTable, share: float) -> np.ndarray:
    if table.neuropil is None or not share:
        return table.traces
    # Only the surroundings' changes are taken off, so that the baseline keeps its sign.
    return table.traces - np.float32(share) * (table.neuropil - np.nanmedian(table.neuropil, axis=0))


def _blank_rows(traces: np.ndarray) -> np.ndarray:
    """Frames in which every cell is missing, or is exactly zero although the table rests well above zero."""
    low, high = np.fmin.reduce(traces, axis=1), np.fmax.reduce(traces, axis=1)
    missing, black = ~np.isfinite(high), (low == 0) & (high == 0)
    lit = ~missing & ~black
    return missing | (black & bool(lit.any() and np.median(low[lit]) > 0))
