"""What the stages have given so far, in one form for a run in this window and for a reopened result."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..dynamics.covariates.alignment import Aligned, align
from ..dynamics.covariates.saved import saved_covariates
from ..imaging.labels import areas, centroids
from ..io.movies.movie import Movie
from ..pipeline import STAGES, Pipeline
from ..pipeline.covariates import Logs
from ..pipeline.extraction import Cells
from ..pipeline.sources import Recording, n_frames
from ..result import Result
from ..toolbox import Part, analyses_in, noting_failure

if TYPE_CHECKING:
    from ..imaging.motion import Motion

_WITH_TRACES = ("raw", "neuropil", "spikes", "snr")


@dataclass(frozen=True, eq=False)
class Outputs:
    recording: Recording | None = None
    motion: "Motion | None" = None
    cells: Cells | None = None
    traces: np.ndarray | None = None
    trace_numbers: np.ndarray | None = None
    """The label of the cell in each column of `traces`."""
    graph: np.ndarray | None = None
    """The labels of the source and the target of each edge."""
    logs: Logs | None = None
    """The covariates as they were logged."""
    raw: np.ndarray | None = None
    """With `neuropil` and `spikes`, where there are any: they have the columns of `traces`."""
    neuropil: np.ndarray | None = None
    spikes: np.ndarray | None = None
    snr: np.ndarray | None = None
    motion_left: "Motion | None" = None
    """Of the steady movie, once the user has asked for it."""

    @property
    def measures(self) -> pd.DataFrame:
        """Whichever of `confidence`, `area_px` and `snr` are known, by the cell's label."""
        if (cells := self.cells) is None:
            return pd.DataFrame()
        columns = {
            "confidence": cells.confidence,
            "area_px": None if cells.labels is None else areas(cells.labels, cells.numbers),
            "snr": None if self.snr is None else pd.Series(self.snr, self.trace_numbers),
        }
        return pd.DataFrame(columns, cells.numbers).dropna(axis=1, how="all")

    @property
    def places(self) -> np.ndarray:
        """Where the cells are drawn. Those of a table are seen from above."""
        assert self.cells is not None
        return self.cells.positions if self.cells.labels is not None else self.cells.positions[:, -2:]

    @property
    def pixel_width(self) -> tuple[float, str] | None:
        """With its unit. None for a table whose positions may be in any unit, or only a grid."""
        if self.recording is None or (self.cells is not None and not self.cells.placed):
            return None
        if self.recording.pixel_size_um:
            return self.recording.pixel_size_um, "µm"
        pictured = isinstance(self.recording, Movie) or (self.cells and self.cells.labels is not None)
        return (1.0, "px") if pictured else None

    def aligned(self, offset_s: float) -> dict[str, Aligned]:
        if self.logs is None:
            return {}
        return {one.name: align(one, self.logs.frames, offset_s) for one in self.logs.covariates}

    @property
    def n_frames(self) -> int:
        return 0 if self.recording is None else n_frames(self.recording)

    @property
    def frame_rate(self) -> float | None:
        return None if self.recording is None else self.recording.frame_rate

    @property
    def steady_movie(self) -> Any:
        """The lazy movie with its motion undone, where it has any."""
        if not isinstance(self.recording, Movie) or self.motion is None or self.motion.is_still:
            return None
        from ..imaging.motion import steady

        return steady(self.recording.data, self.motion)

    @classmethod
    def of_result(cls, result: Result, recording: Recording) -> "Outputs":
        numbers = result.cells["label"].to_numpy(int)
        # The label image also holds the cells that were left out.
        every, positions = (numbers, result.positions) if result.labels is None else centroids(result.labels)
        names = tuple(result.cells.get("name", ())) if result.labels is None else ()
        known = result.cells.set_index("label").reindex(columns=["confidence", "snr"]).astype(float)
        cells = Cells(every, positions, result.summary.nodes, result.labels, result.mean_image, names)
        placed = result.labels is not None or not result.edges.empty
        cells = replace(cells, placed=placed, confidence=known["confidence"].reindex(every).to_numpy())
        edges = result.edges[["source", "target"]].to_numpy(int)
        logs = Logs(saved_covariates(result.toolbox), (), result.covariates.frames, ())
        measured = result.raw, result.neuropil, result.spikes, known["snr"].to_numpy()
        return cls(recording, result.motion, cells, result.traces, numbers, edges, logs, *measured)

    def updated(self, pipeline: Pipeline) -> "Outputs":
        """With the stages that are current in the pipeline, and without what no longer fits them."""
        # The run may be going on. Asking for later stages first never finds one without those before it.
        outputs, done = self, {stage for stage in reversed(STAGES) if pipeline.is_current(stage)}
        if "input" in done:
            recording = pipeline.run("input")
            fits = self.recording is not None and _shape(recording) == _shape(self.recording)
            outputs = replace(self, recording=recording) if fits else Outputs(recording)
        if "input" in done and pipeline.is_current("covariates"):
            outputs = replace(outputs, logs=pipeline.run("covariates"))
        if "motion" in done and (motion := pipeline.run("motion")) is not outputs.motion:
            outputs = replace(outputs, motion=motion, motion_left=None)
        if "cells" in done:
            outputs = replace(outputs, cells=pipeline.run("cells"))
            if pipeline.outlines is None and not outputs.has_cells_of(self):
                outputs = outputs.without_measures()
        if "traces" in done and outputs.cells is not None:
            found = pipeline.run("traces")
            measured = {name: getattr(found, name) for name in _WITH_TRACES}
            outputs = replace(outputs, traces=found.delta_f, trace_numbers=outputs.cells.numbers, **measured)
        if "graph" in done:
            outputs = replace(outputs, graph=pipeline.run("graph").graph.edges)
        return outputs

    def without_measures(self) -> "Outputs":
        """Without what is listed by the cells' numbers."""
        return replace(self, **dict.fromkeys(("traces", "trace_numbers", "graph", *_WITH_TRACES)))

    def has_cells_of(self, other: "Outputs") -> bool:
        """Whether a number means the same cell in both."""
        if self.cells is None or other.cells is None:
            return False
        ours, theirs = self.cells.labels, other.cells.labels
        return ours is theirs or (ours is not None and theirs is not None and np.array_equal(ours, theirs))


def motion_text(motion: "Motion") -> str:
    return f"up to {max(abs(motion.shifts).max(), motion.bend_px.max(), abs(motion.scan_offset_px)):.1f} px"


def parts_of(result: Result | None) -> dict[str, Part]:
    """What each analysis says of the result. One that cannot say it gives the reason."""
    parts: dict[str, Part] = {}
    for name, describe in analyses_in(result).items() if result else ():
        failures: list[str] = []
        with noting_failure("This analysis", failures):
            assert result is not None
            parts[name] = describe(result)
        if failures:
            parts[name] = Part(name.capitalize(), failures[0], None, "")
    return parts


def _shape(recording: Recording) -> tuple[int, ...]:
    return tuple((recording.data if hasattr(recording, "data") else recording.traces).shape)
