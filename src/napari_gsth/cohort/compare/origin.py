"""What is kept of a result, so that any part of it can be analysed again."""

from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np

from ...annotations import Annotations
from ...clock import Clock
from ...dynamics.covariates.covariate import Covariate
from ...dynamics.covariates.saved import INDEX, saved_covariates
from ...io.results.folder import ARRAYS, TOOLBOX_PREFIX
from ...pipeline import Pipeline
from ...pipeline.saved_traces import SavedTraces
from ...result import Result, Summary
from ...settings import Settings


def is_needed(file: str) -> bool:
    """Of a result's optional files, a comparison reads only the covariates' index and logs."""
    return file == f"{TOOLBOX_PREFIX}{INDEX}.csv" or fnmatch(file, f"{TOOLBOX_PREFIX}{INDEX}_*_log.csv")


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
        """`result` needs only the files that `is_needed` picks."""
        saved = SavedTraces.of(result)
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

    def analysed(self, part: SavedTraces, interval: str, changes: dict[str, Any], **search: bool) -> Result:
        """The scores of a part on its own, with `changes` to the settings, and `seek_loops`' own options."""
        running = self.settings.toolbox.running().items()
        off = {name: {"enabled": False} for name, own in running if own.reads_movie or own.reads_intervals}
        if self.settings.trajectory.method == "autoencoder":
            # Its map is of other cells, and slow to train anew.
            changes = changes | {"trajectory": {"method": "phate", "map": None}}
        return Pipeline(
            part,
            self.settings.updated(changes | {"toolbox": off}),
            annotations=self.annotations,
            name=f"{self.folder} {interval}".strip(),
            covariates=self.covariates,
            options={"tested": search, "loops": {"scores_only": True}, "toolbox": {"scores_only": True}},
        ).result()
