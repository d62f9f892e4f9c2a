"""The order of the stages, and the cache that reruns only those whose inputs have changed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..clock import Clock
from ..compiled import compile_ahead
from ..dynamics.covariates.saved import saved_covariates
from ..errors import InputError
from ..progress import checkpoint
from ..result import Result
from ..toolbox import toolbox_inputs
from . import analysis, artefacts, covariates, extraction, saved_traces, sources
from .assembly import assemble
from .covariate_responses import gather_responses

STAGES = ("input", "motion", "cells", "traces", "graph", "scattering", "trajectory", "loops", "toolbox")
"""The stages that users see. Each is named like its section of the settings."""

_STEPS: sources.Steps = {
    "input": (sources.open_source, ()),
    "covariates": (covariates.read_logs, ("input",)),
    "shifts": (extraction.measure_motion, ("input",)),
    "motion": (extraction.corrected_motion, ("input", "shifts")),
    "images": (extraction.summary_images, ("input", "motion")),
    "cells": (extraction.find_cells, ("input", "images")),
    "traces": (extraction.find_traces, ("input", "motion", "cells")),
    "graph": (analysis.link_cells, ("input", "cells")),
    "scattering": (analysis.scatter_frames, ("input", "traces", "graph")),
    "responses": (gather_responses, ("covariates", "traces", "graph", "scattering")),
    "tested": (analysis.seek_loops, ("scattering",)),
    "trajectory": (analysis.embed_frames, ("input", "graph", "scattering", "tested")),
    "artefacts": (
        artefacts.artefact_test,
        ("input", "shifts", "motion", "cells", "traces", "graph", "scattering"),
    ),
    "loops": (
        analysis.map_loops,
        ("cells", "graph", "scattering", "tested", "trajectory", "artefacts", "responses"),
    ),
    "toolbox": (
        analysis.use_toolbox,
        ("input", "motion", "cells", "traces", "graph", "scattering", "trajectory", "loops", "responses"),
    ),
}


@dataclass(frozen=True, eq=False)
class Pipeline(sources.Request):
    """One recording with its settings. Stages run on demand, and their outputs are kept.

    A pipeline never changes. `dataclasses.replace` gives one with other settings, outlines or annotations
    that shares what is kept, so a run in progress cannot be mistaken for a run of the new inputs.
    """

    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, repr=False)
    """Further arguments for the steps. No key knows of them, so give them before the first run."""
    _kept: dict[str, tuple[str, Any, Any]] = field(default_factory=dict, repr=False)

    @classmethod
    def resume(cls, result: Result) -> "Pipeline":
        """Carry on from a saved result: from its recording, or from its traces where that is gone."""
        summary = result.summary
        if summary.source is None or not Path(summary.source).exists():
            return cls.from_traces(result)
        outlines = sources.Outlines.of(summary, result.labels, result.cells)
        return cls(
            Path(summary.source),
            result.settings,
            outlines,
            result.annotations,
            name=summary.name,
            covariates=saved_covariates(result.toolbox),
        )

    @classmethod
    def from_traces(cls, result: Result) -> "Pipeline":
        """Carry on from a result's traces. This reads no movie, and is the same on any computer."""
        saved = saved_traces.SavedTraces.of(result)
        return cls(
            saved,
            result.settings,
            None,
            result.annotations,
            name=result.summary.name,
            covariates=saved_covariates(result.toolbox),
        )

    @cached_property
    def fingerprint(self) -> str:
        """Changes when anything does that a result depends on. It reads no pixels."""
        return sources.digest((self._key("loops") + self._key("toolbox")).encode())

    @property
    def loops_fingerprint(self) -> str:
        """The same for the loops alone, on which the toolbox has no bearing."""
        return self._key("loops")

    @cached_property
    def inputs(self) -> str:
        """Changes when a file does that the run reads, and with nothing else."""
        files = [self.path, sources.sibling_positions(self.path), *self.settings.named_files]
        return sources.digest("".join(map(sources.stamp, files)).encode())

    @property
    def clock(self) -> Clock | None:
        """The recording's own time, if its frame rate is known. This opens the recording."""
        return sources.clock_of(self.run("input"), self.settings)

    def with_marks(self) -> "Pipeline":
        """With the events that the file itself notes among the annotations, unless their names are there."""
        recording, own = self.run("input"), self.annotations
        noted = recording.marks if isinstance(recording, sources.TraceTable) else ()
        marks = tuple(mark for mark in noted if mark.name not in own.interval_names)
        return replace(self, annotations=own.model_copy(update={"intervals": own.intervals + marks}))

    def is_current(self, stage: str) -> bool:
        """Whether this stage has run with the present inputs and settings."""
        return stage in self._kept and self._kept[stage][0] == self._key(stage)

    def run(self, stage: str) -> Any:
        """This stage's output, after running it and the earlier stages that are not current."""
        if not self.is_current(stage):
            function, needs = self._steps[stage]
            compile_ahead("napari_gsth.dynamics.rehearsal")
            inputs = [self.run(need) for need in needs]
            checkpoint()
            with self._naming_the_recording():
                output = function(self, *inputs, **self.options.get(stage, {}))
                # Holding the source keeps its id, which stands for an array in the key, from being reused.
                self._kept[stage] = self._key(stage), output, self.source
        return self._kept[stage][1]

    def result(self) -> Result:
        """Run whatever is needed, and gather the result."""
        return self._result(overwrite=False)

    def last_result(self) -> Result:
        """The same, after which nothing is kept, so that a large table from a file is held only once."""
        try:
            return self._result(
                overwrite=self.path is not None and isinstance(self.run("input"), sources.TraceTable)
            )
        finally:
            self._kept.clear()

    def _result(self, overwrite: bool) -> Result:
        self.run("covariates")  # a file that does not fit is refused ahead of the long work
        stamps = {"fingerprint": self.fingerprint, "inputs": self.inputs if self.path else None}
        return assemble(self, stamps, overwrite, *map(self.run, STAGES))

    @property
    def _steps(self) -> sources.Steps:
        return _STEPS | saved_traces.STEPS if isinstance(self.source, saved_traces.SavedTraces) else _STEPS

    def _key(self, stage: str) -> str:
        return self._keys[stage]

    @cached_property
    def _keys(self) -> dict[str, str]:
        keys: dict[str, str] = {}
        for stage, own in self._own_inputs().items():
            keys[stage] = sources.digest(repr([own, *(keys[need] for need in _STEPS[stage][1])]).encode())
        return keys

    def _own_inputs(self) -> dict[str, Any]:
        """What each stage depends on, apart from earlier stages."""
        settings, notes, stamp = self.settings, self.annotations, sources.stamp
        chosen = settings.selection
        source = id(self.source) if self.path is None else stamp(self.path)
        positions = stamp(settings.input.positions or sources.sibling_positions(self.path))
        return {
            "input": (source, settings.input, positions, stamp(self.positions)),
            "covariates": covariates.covariate_inputs(self),
            "shifts": settings.motion.model_dump(exclude={"correct"}),
            "motion": settings.motion,
            "images": None,
            "cells": (settings.cells, stamp(settings.cells.labels), stamp(settings.cells.model))
            if self.outlines is None
            else (stamp(self.outlines.labels), self.outlines.kind, settings.cells.method == "regions"),
            "traces": settings.traces,
            "graph": (
                settings.graph,
                stamp(settings.graph.edges),
                notes.rejected,
                chosen.groups,
                [group for group in notes.groups if group.name in chosen.groups],
            ),
            "scattering": (
                settings.scattering,
                settings.seed,
                chosen.intervals,
                [interval for interval in notes.intervals if interval.name in chosen.intervals],
            ),
            "responses": None,
            "tested": settings.loops,
            "trajectory": (settings.trajectory, stamp(settings.trajectory.map)),
            "artefacts": None,
            "loops": None,
            "toolbox": (settings.toolbox, toolbox_inputs(settings.toolbox, notes, stamp)),
        }

    @contextmanager
    def _naming_the_recording(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not (self.path or self.name) or self.title in str(error):
                raise
            raise InputError(f"{self.path or self.title}: {error}") from error
