"""What is kept of a result, so that any part of it can be analysed again."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...annotations import Annotations
from ...clock import Clock
from ...dynamics.covariates.covariate import Covariate
from ...dynamics.covariates.saved import saved_covariates
from ...io.results.folder import ARRAYS
from ...pipeline import Pipeline
from ...pipeline.saved_traces import SavedTraces
from ...pipeline.sources import Steps
from ...result import Result, Summary
from ...settings import Settings


@dataclass(frozen=True, eq=False)
class Origin:
    """A comparison holds thousands of these, so none has the traces or a picture."""

    folder: Path
    summary: Summary
    settings: Settings
    annotations: Annotations
    covariates: tuple[Covariate, ...]
    clock: Clock | None
    has_true_zero: bool
    """False for a movie whose camera offset is unknown, which shrinks its dF/F by any factor."""
    _without_traces: SavedTraces

    @classmethod
    def of(cls, folder: Path, result: Result) -> "Origin":
        saved = SavedTraces.of(replace(result, labels=None, mean_image=None, raw=None, neuropil=None))
        if result.settings.graph.method == "touching":  # which cannot be told again without the outlines
            saved = replace(saved, cells=replace(saved.cells, edges=result.edges.to_numpy(float)))
        return cls(
            folder,
            result.summary,
            result.settings,
            result.annotations,
            saved_covariates(result.toolbox),
            result.clock,
            result.shifts.empty or "camera_offset" in result.summary.chosen,
            replace(saved, traces=np.empty((len(saved.traces), 0))),
        )

    def load(self) -> SavedTraces:
        return replace(self._without_traces, traces=np.load(self.folder / ARRAYS["traces"]))

    def analysed(
        self, part: SavedTraces, interval: str, steps: Steps | None = None, **changes: Any
    ) -> Result:
        """The result of a part of the traces on its own, with these steps and changes to the settings."""
        running = self.settings.toolbox.running().items()
        off = {name: {"enabled": False} for name, own in running if own.reads_movie or own.reads_intervals}
        if self.settings.trajectory.method == "autoencoder":
            # Its map is of other cells, and slow to train anew.
            changes["trajectory"] = {"method": "phate", "map": None}
        return Pipeline(
            part,
            self.settings.updated(changes | {"toolbox": off}),
            annotations=self.annotations,
            name=f"{self.folder} {interval}".strip(),
            covariates=self.covariates,
            replaced=steps or {},
        ).result()
