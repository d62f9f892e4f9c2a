"""The stages that lead from a recording to cells and their traces.

The imaging modules are imported where a movie is met, so that a run on a table does not wait for them.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import InputError
from ..imaging import baseline
from ..imaging.labels import centroids
from ..imaging.lighting import lighting_notes
from ..io.movies.movie import Movie
from ..io.recordings import TraceTable
from ..io.trace_table import check_size
from ..lazy_table import Table, held, over_columns
from ..result import Nodes
from ..settings.imaging import TraceSettings
from .sources import Outlines, Recording, Request, n_frames, open_source

if TYPE_CHECKING:
    from ..imaging.motion import Motion
    from ..imaging.summary import Summary
    from ..imaging.traces import Fluorescence

# In a movie this is the most that is taken off: a regression lowers it for a cell that holds less.
# A table's neuropil gets the share that is usual with the programs that make such tables.
MOVIE_NEUROPIL, TABLE_NEUROPIL = 0.9, 0.7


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
    confidence: np.ndarray | None = None
    """The built-in segmenter's, from 0 to 1. NaN for a cell that was drawn afterwards."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Traces:
    fluorescence: np.ndarray
    """Frames x cells, with gaps filled."""
    change: Table
    """dF/F."""
    quality: np.ndarray
    snr: np.ndarray
    bad_frames: np.ndarray
    notes: tuple[str, ...] = ()
    chosen: dict[str, float] = field(default_factory=dict)
    """What the automatic settings came to."""
    wanted: np.ndarray | None = None
    """A mask of the frames to analyse, in place of the intervals that the settings select."""
    raw: np.ndarray | None = None
    """From a movie: the mean of each cell's pixels, as the camera counted it."""
    neuropil: np.ndarray | None = None
    spikes: np.ndarray | None = None
    """Inferred from dF/F, where the settings ask for them."""

    @property
    def analysed(self) -> np.ndarray:
        return self.fluorescence if self.spikes is None else self.spikes

    @cached_property
    def delta_f(self) -> np.ndarray:
        """The whole of `change`, which is held from then on."""
        return np.asarray(self.change)


def measure_motion(request: Request, recording: Recording) -> "Motion | None":
    """Motion is measured even where it is not corrected, because loops that follow it are artefacts."""
    if not isinstance(recording, Movie):
        return None
    from ..imaging.motion import estimate_motion

    settings = request.settings.motion
    movie = recording if settings.channel is None else _other_channel(request, settings.channel)
    return estimate_motion(movie.data, **settings.model_dump(exclude={"correct", "channel"}))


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
    settings, notes = request.settings.traces, []
    raw = around = None
    if isinstance(recording, Movie):
        measured, chosen = _movie_traces(recording, motion, cells, settings)
        corrected, bad, raw, around = measured.traces, measured.bad_frames, measured.raw, measured.neuropil
        lit = raw - np.float32(chosen.get("camera_offset", 0))
        if settings.ratio_channel is not None:
            corrected = corrected / _structure(request, motion, cells, settings.ratio_channel)
    else:
        share = TABLE_NEUROPIL if settings.neuropil is None else settings.neuropil
        chosen = {"table_neuropil": share} if share and recording.neuropil is not None else {}
        lit = corrected = _without_neuropil(recording, share)
        bad = _blank_rows(corrected)
    filled = baseline.fill_gaps(corrected, bad)
    fitted = baseline.Baseline.fit(filled, settings.baseline_frames)
    change = held(fitted.delta_f)
    if motion is not None and not motion.landmarks:
        notes.append("The movie has no steady landmarks, so motion was neither measured nor corrected.")
    if isinstance(recording, Movie) and fitted.floors is None:
        notes.append(
            "The traces rest near or below zero, so their baseline was subtracted but not divided by."
        )
    if bad.any():
        notes.append(f"{bad.sum()} of {len(bad)} frames are blank or out of place, and were left out.")
    elif filled is not corrected:
        notes.append("Missing values were filled in from the frames round them.")
    notes += lighting_notes(filled if lit is corrected else baseline.fill_gaps(lit, bad))
    spikes = wanted_spikes(request, change)
    scores = baseline.quality(change), baseline.signal_to_noise(change)
    return Traces(filled, change, *scores, bad, tuple(notes), chosen, raw=raw, neuropil=around, spikes=spikes)


def wanted_spikes(request: Request, change: Table) -> np.ndarray | None:
    if request.settings.traces.signal != "spikes":
        return None
    from ..imaging.spikes import infer_spikes

    return infer_spikes(np.asarray(change))


def _movie_traces(
    movie: Movie, motion: "Motion | None", cells: Cells, settings: TraceSettings
) -> "tuple[Fluorescence, dict[str, float]]":
    """The fluorescence, with `traces` counted from the camera's zero, and the settings that were chosen."""
    from ..imaging.camera import camera_offset
    from ..imaging.traces import extract_traces

    assert cells.labels is not None
    are_cells = cells.kind == "cells"
    share = (MOVIE_NEUROPIL if settings.neuropil is None else settings.neuropil) if are_cells else 0.0
    found = extract_traces(
        movie.data, cells.labels, motion, neuropil=share, unmix=settings.unmix and are_cells
    )
    chosen, offset = {"neuropil": share}, settings.camera_offset
    if offset is None and movie.camera_offset is not None:
        offset = chosen["camera_offset_in_file"] = movie.camera_offset
    if offset is None:
        offset = camera_offset(movie.data)
    if offset is None:
        return found, chosen
    return replace(found, traces=found.traces - np.float32(offset)), chosen | {"camera_offset": offset}


def _structure(request: Request, motion: "Motion | None", cells: Cells, channel: int) -> np.ndarray:
    """Each cell's light in a structural channel, over its own mean."""
    movie, plain = _other_channel(request, channel), TraceSettings(neuropil=0, unmix=False)
    light = baseline.fill_gaps(_movie_traces(movie, motion, cells, plain)[0].traces)
    if not (light > 0).all():
        raise InputError(f"Some cells are dark in channel {channel}, so the signal cannot be divided by it.")
    return light / light.mean(axis=0)


def _other_channel(request: Request, channel: int) -> Movie:
    if isinstance(request.source, Movie):
        raise InputError("An opened movie has one channel. To use another too, give its file or its array.")
    movie = open_source(replace(request, settings=request.settings.updated({"input": {"channel": channel}})))
    assert isinstance(movie, Movie)
    return movie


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
        sure = None if found.confidence is None else pd.Series(found.confidence).rename(lambda at: at + 1)
        outlines = Outlines(found.labels, found.kind, settings.method, found.diameter_px, confidence=sure)
        notes = found.notes
    numbers, positions = centroids(outlines.labels)
    return Cells(
        numbers,
        positions,
        confidence=None if outlines.confidence is None else outlines.confidence.reindex(numbers).to_numpy(),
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
    corrected, around = np.empty_like(table.traces), table.neuropil

    def subtract(cells: slice) -> None:
        # Only the surroundings' changes are taken off, so that the baseline keeps its sign.
        changes = around[:, cells] - np.nanmedian(around[:, cells], axis=0)
        corrected[:, cells] = table.traces[:, cells] - np.float32(share) * changes

    list(over_columns(subtract, corrected, "Subtracting neuropil"))
    return corrected


def _blank_rows(traces: np.ndarray) -> np.ndarray:
    """Frames in which every cell is missing, or is exactly zero although the table rests well above zero."""
    low, high = np.fmin.reduce(traces, axis=1), np.fmax.reduce(traces, axis=1)
    missing, black = ~np.isfinite(high), (low == 0) & (high == 0)
    lit = ~missing & ~black
    return missing | (black & bool(lit.any() and np.median(low[lit]) > 0))
