"""The way in from a result's traces, for Compare and for a result whose recording is gone.

Its cells, their dF/F and the verdicts on its pixels are known, so the stages that would find them are
replaced by ones that hand them on.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..imaging.baseline import quality, signal_to_noise
from ..io.trace_table import TraceTable
from ..loops.phase_locking import in_step
from ..result import Artefact, Result
from .analysis import ArtefactTest, Features
from .extraction import Cells, Traces, wanted_spikes
from .sources import Outlines, Request, Steps


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedTraces(TraceTable):
    """A source for `Pipeline`. Its `traces` are dF/F, and are analysed as they are."""

    cells: Cells
    bad_frames: np.ndarray
    frame_numbers: np.ndarray
    """The result's frames that the rows stand for. Logs that count frames refer to these."""
    artefacts: tuple[tuple[Artefact, np.ndarray], ...] = ()
    """The cause, and each frame's phase, of the loops that the movie showed to be artefacts."""
    wanted: np.ndarray | None = None
    """A mask of the frames to analyse, in place of the intervals that the settings select."""
    measured: tuple[np.ndarray | None, ...] = (None, None)
    """The raw and neuropil traces, which are only handed on."""

    @classmethod
    def of(cls, result: Result) -> "SavedTraces":
        summary, outlines = result.summary, Outlines.of(result.summary, result.labels)
        own_graph = result.edges.empty or result.settings.graph.edges is not None
        cells = Cells(
            result.cells["label"].to_numpy(),
            result.positions,
            summary.nodes,
            result.labels,
            result.mean_image,
            tuple(result.cells.get("name", ())),
            placed=not result.edges.empty,
            diameter_px=outlines.diameter_px if outlines else None,
            segmenter=outlines.segmenter if outlines else None,
            own_outlines=outlines is not None,
            edges=result.edges.to_numpy(float) if own_graph else None,
            confidence=result.cells["confidence"].to_numpy() if "confidence" in result.cells else None,
        )
        return cls(
            traces=result.traces,
            frame_rate=summary.frame_rate,
            times=result.times,
            ticks=result.ticks,
            pixel_size_um=summary.pixel_size_um,
            z_step_um=summary.z_step_um,
            cells=cells,
            measured=(result.raw, result.neuropil),
            frame_numbers=result.frames["frame"].to_numpy(),
            bad_frames=result.frames["bad"].to_numpy(bool),
            artefacts=tuple(
                (loop.artefact, result.frames[loop.phase_column].to_numpy(float))
                for loop in result.loops
                if loop.artefact
            ),
        )

    def part(self, frames: np.ndarray, columns: np.ndarray | None = None) -> "SavedTraces":
        """Only these frames are analysed, and the cells in these columns. Both keep their numbers."""
        part = replace(self, wanted=np.isin(np.arange(len(self.traces)), frames))
        if columns is None:
            return part
        columns, cells = np.sort(columns), self.cells
        names = tuple(np.array(cells.names, object)[columns]) if cells.names else ()
        cells = replace(
            cells,
            numbers=cells.numbers[columns],
            positions=cells.positions[columns],
            names=names,
            confidence=None,
        )
        return replace(part, traces=self.traces[:, columns], cells=cells)


def _cells(request: Request, saved: SavedTraces) -> Cells:
    return saved.cells


def _traces(request: Request, saved: SavedTraces) -> Traces:
    change = saved.traces
    raw, around = (
        each if each is not None and each.shape == change.shape else None for each in saved.measured
    )
    spikes = wanted_spikes(request, change)
    return Traces(
        change,
        change,
        quality(change),
        signal_to_noise(change),
        saved.bad_frames,
        (),
        {},
        saved.wanted,
        raw,
        around,
        spikes,
    )


def _artefact_test(request: Request, saved: SavedTraces, features: Features) -> ArtefactTest:
    """With no pixels to look at, a loop is an artefact if it keeps step with a known one."""
    known = [(cause, phase[features.frames]) for cause, phase in saved.artefacts]
    return lambda loop, _: next((cause for cause, phase in known if in_step(loop.phase, phase)), None)


STEPS: Steps = {
    "cells": (_cells, ("input",)),
    "traces": (_traces, ("input",)),
    "artefacts": (_artefact_test, ("input", "scattering")),
}
