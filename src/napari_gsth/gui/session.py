"""One recording being worked on: what the user gave, and what has been computed from it. No widgets."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from qtpy.QtCore import QObject, Signal

from ..annotations import Annotations
from ..clock import Clock
from ..dynamics.covariates.alignment import Aligned
from ..errors import InputError
from ..imaging.labels import rows_of
from ..io.movies.movie import Movie
from ..pipeline import STAGES, Pipeline
from ..pipeline.edits import carried_over, has_work_on_cells, must_keep
from ..pipeline.extraction import Cells
from ..pipeline.notes import same_loops, with_notes_carried
from ..pipeline.sources import Outlines, clock_of
from ..pipeline.teaching import USE_MODEL, Box, with_rest_from
from ..result import LoopSummary, Result
from ..settings import Settings
from ..toolbox import Part
from .outputs import Outputs, parts_of
from .seen import Seen
from .setting_names import for_any_recording
from .sources import Source, layer_source

Status = Literal["", "done", "stale"]


class Session(QObject):
    """Views read its attributes, change it through its methods, and redraw on `changed`."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.settings = Settings()
        self.source: Source | None = None
        self._seen, self._values = Seen(), dict[str, Any]()
        self._begin(None)

    def _begin(self, source: Source | None) -> None:
        for name in ("data", "scale", "units", "axis_labels"):
            if self.source is not None and self.source.layer is not None:
                getattr(self.source.layer.events, name).disconnect(self._follow_layer)
            if source is not None and source.layer is not None:
                getattr(source.layer.events, name).connect(self._follow_layer)
        self.source = source
        self.opened = object()
        """Another object each time that a recording is opened."""
        self.outlines: Outlines | None = None
        """Cells that were edited, imported or reopened. While there are any, nothing is segmented."""
        self.outputs = Outputs()
        self.result: Result | None = None
        self.folder: Path | None = None
        self.pipeline = Pipeline(None)
        self._history, self._now = [Annotations()], 0
        self._found: Outlines | None = None
        """The cells as they were last segmented."""
        self._holding = False
        """Whether `_found` is handed to runs, since it was reopened or kept through a change."""
        self._compared: tuple[object, ...] = ()
        """The inputs that were last seen not to give the held cells."""
        self._cell_settings = self.settings.cells
        self._noted: Result | None = None
        self._made_by = self.pipeline
        """The run that gave the result."""
        self._ran: set[str] = set()
        self._saved: tuple[Any, Any, Annotations] = (None, None, self.annotations)

    def start(self, source: Source) -> None:
        """Turn to another recording. Settings that described the last one do not carry over."""
        if self.source is not None:
            self.settings = for_any_recording(self.settings)
        self._begin(source)
        self._rebuild()

    def resume(
        self, folder: Path, result: Result, source: Source, pipeline: Pipeline, outputs: Outputs
    ) -> None:
        self.settings = result.settings
        self._begin(source)
        self.pipeline, self.outlines = pipeline, pipeline.outlines
        self._found, self._holding = None if self.has_own_cells else self.outlines, True
        self.outputs = outputs
        self.result = self._noted = result
        self._history, self._ran = [result.annotations], set(STAGES)
        self._made_by = self._built(self.outlines)
        self.folder, self._saved = folder, (result, self.outlines, result.annotations)
        self._rebuild()

    def _follow_layer(self) -> None:
        """New pixels or a new calibration on the layer make the result out of date."""
        assert self.source is not None
        assert self.source.layer is not None
        fresh = layer_source(self.source.layer)
        is_unchanged = isinstance(fresh.data, Path) or fresh.data is self.source.data
        self.source = replace(fresh, path=self.source.path if is_unchanged else None)
        self._rebuild()

    # What is current

    @property
    def is_current(self) -> bool:
        """Whether there is a result, and it follows from the present inputs."""
        return self.result is not None and self._made_by.fingerprint == self.pipeline.fingerprint

    @property
    def is_stale(self) -> bool:
        """Whether the result's loops and trajectory are out of date. The toolbox has no bearing on them."""
        return self.result is not None and self._made_by.loops_fingerprint != self.pipeline.loops_fingerprint

    def status(self, stage: str) -> Status:
        in_result = self.is_current if stage == "toolbox" else self.result is not None and not self.is_stale
        if self.source is not None and (in_result or self.pipeline.is_current(stage)):
            return "done"
        return "stale" if stage in self._ran else ""

    @property
    def clock(self) -> Clock | None:
        return None if self.outputs.recording is None else clock_of(self.outputs.recording, self.settings)

    @property
    def unsaved(self) -> bool:
        result, outlines, annotations = self._saved
        return self.result is not result or self.outlines is not outlines or self.annotations != annotations

    @property
    def is_saved(self) -> bool:
        """Whether `folder` holds a result that is up to date, with all the user's work."""
        return self.folder is not None and self.is_current and not self.unsaved

    def current_result(self) -> Result:
        """The result with the latest annotations, to save or export."""
        if self.result is None or self.source is None or not self.is_current:
            cause = "There is no result yet" if self.result is None else "The result is out of date"
            raise InputError(f"{cause}. Press Run all first.")
        path = self.source.path
        summary = self.result.summary.model_copy(update={"source": None if path is None else str(path)})
        return replace(self.result, summary=summary, annotations=self.annotations)

    def saver(self, folder: Path) -> Callable[[], None]:
        """A function to call once the work as it stands now has been written to the folder."""
        state = self.result, self.outlines, self.annotations

        def mark_saved() -> None:
            self.folder, self._saved = folder, state
            self.changed.emit()

        return mark_saved

    # The result as the views show it

    def loop_title(self, loop: LoopSummary) -> str:
        """The loop's name, with a warning wherever it is no finding or is out of date."""
        cautions = [] if loop.significant else [loop.verdict]
        if self.is_stale:
            cautions.append("out of date")
        name = self.annotations.note_on(loop.id).name or loop.title
        return f"{name} ({', '.join(cautions)})" if cautions else name

    def of_cells(self, values: object) -> np.ndarray:
        """A column of the result's cells, or a value for each, in the order of the cells that are shown.

        Those that were left out have NaN.
        """
        assert self.result is not None
        assert self.outputs.cells is not None
        rows = rows_of(self.result.cells["label"].to_numpy(), self.outputs.cells.numbers)
        known = self.result.cells[values] if isinstance(values, str) else values
        return np.append(np.asarray(known, float), np.nan)[rows]

    @property
    def parts(self) -> Mapping[str, Part]:
        """What each of the toolbox's analyses says of the result."""
        return self._kept("parts", lambda: parts_of(self.result), self.result)

    @property
    def covariates(self) -> Mapping[str, Aligned]:
        """Those that were last read, moved by the present offset between the clocks."""
        offset = self.settings.covariates.offset_s
        return self._kept("covariates", lambda: self.outputs.aligned(offset), self.outputs.logs, offset)

    @property
    def shown_result(self) -> Result | None:
        """The result with the latest annotations, and with its covariates moved by the present offset."""
        result, offset = self.result, self.settings.covariates.offset_s

        def shown() -> Result | None:
            if result is None:
                return None
            settings = result.settings.updated({"covariates": {"offset_s": offset}})
            return replace(result, settings=settings, annotations=self.annotations)

        return self._kept("shown", shown, result, offset, self.annotations)

    def _kept(self, name: str, make: Callable[[], Any], *inputs: object) -> Any:
        if self._seen.changed(name, *inputs):
            self._values[name] = make()
        return self._values[name]

    # Settings

    def set_settings(self, settings: Settings) -> None:
        if settings.input.start_frame != self.settings.input.start_frame:
            self._history, self._now = [carried_over(self.annotations, self.settings, settings)], 0
        self.settings = settings
        self._rebuild()

    # Annotations

    @property
    def annotations(self) -> Annotations:
        return self._history[self._now]

    def annotate(self, **changes: Any) -> None:
        """Replace fields of the annotations, as one step to undo."""
        if (annotations := self.annotations.model_copy(update=changes)) != self.annotations:
            self._history[self._now + 1 :] = [annotations]
            self._now += 1
            self._rebuild()

    def take_marks(self) -> None:
        """Begin with the events that the file itself notes. They are not the user's unsaved work."""
        self._history, self._now = [self.pipeline.with_marks().annotations], 0
        self._saved = (None, None, self.annotations)
        self._rebuild()

    def can_step(self, steps: int) -> bool:
        return 0 <= self._now + steps < len(self._history)

    def step(self, steps: int) -> None:
        """Undo (-1) or redo (+1) a change to the annotations."""
        if self.can_step(steps):
            self._now += steps
            self._rebuild()

    # Cells

    @property
    def has_movie(self) -> bool:
        """False for traces, whose cells can be neither found again nor painted."""
        return isinstance(self.outputs.recording, Movie)

    @property
    def labels(self) -> np.ndarray | None:
        """The cells' pixels, with any edits that no run has seen yet."""
        if (cells := self.outputs.cells) is None or cells.labels is None:
            return None
        return self.outlines.labels if self.outlines else cells.labels

    @property
    def has_own_cells(self) -> bool:
        """Whether the outlines were edited or imported."""
        return self.outlines is not None and self.outlines.edited

    @property
    def has_work_on_cells(self) -> bool:
        return has_work_on_cells(self.outlines, self.annotations)

    @property
    def cell_settings_changed(self) -> bool:
        return self.settings.cells != self._cell_settings

    def _is_as_found(self, labels: np.ndarray | None) -> bool:
        return self._found is not None and self._found.equal(labels)

    def edit_labels(self, labels: np.ndarray) -> None:
        """Take the cells as painted. Their numbers keep their meaning."""
        if self._is_as_found(labels):
            self.outlines = self._found if self._holding else None
        else:
            before = self.outlines or self._found or Outlines(labels)
            self.outlines = replace(before, labels=labels.astype(np.int32), edited=True)
        self._rebuild()

    def keep_cells(self) -> None:
        """Hold on to the present cells through the next run."""
        self._cell_settings = self.settings.cells
        if self.outlines is None and not self.pipeline.is_current("cells"):
            self.outlines, self._holding = self._found, True
        self._rebuild()

    def use_model(self, model: Path, found: Cells | None, corrected: Box | None) -> None:
        """Put a learnt model in the settings, and take the cells that it found outside the corrected part."""
        mine = self.outlines or self._found
        assert mine is not None
        self.settings = self.settings.updated({"cells": USE_MODEL | {"model": model}})
        self._cell_settings = self.settings.cells
        if found is None or corrected is None:
            self.outlines = replace(mine, edited=True)  # the user vouches for them all
        else:
            self.outlines = with_rest_from(found, mine, self.annotations, corrected)
            self.outputs, self.result = replace(self.outputs.without_measures(), cells=None), None
        self._found = None
        self._rebuild()

    def release_cells(self) -> None:
        """Let the next run find the cells."""
        self.outlines, self._holding = None, False
        self._rebuild()

    def without_held_cells(self) -> Pipeline | None:
        """The run that may give the held cells by itself, unless that is known or of no use."""
        if self.outlines is None or self.has_own_cells or self.is_current:
            return None
        trial = self._built(None)
        return None if _inputs_of_cells(trial) == self._compared else trial

    def compare_held_cells(self, trial: Pipeline, labels: np.ndarray | None) -> None:
        """Take the cells that the trial found, unless they differ from ones that annotations name."""
        kept = self.outlines is not None and must_keep(self.outlines, self.annotations, labels)
        if not kept and self._built(None).is_current("cells"):
            self.release_cells()
        else:
            self._compared = _inputs_of_cells(trial)

    def replace_cells(self, labels: np.ndarray | None) -> None:
        """Use other cells, or with None find them anew. Whatever names a cell by its number is dropped."""
        self.outlines, self._found = None if labels is None else Outlines(labels), None
        self._history = [old.model_copy(update={"groups": (), "rejected": ()}) for old in self._history]
        self.settings = self.settings.updated({"selection": {"groups": ()}})
        self._cell_settings = self.settings.cells
        self.outputs, self.result = replace(self.outputs.without_measures(), cells=None), None
        self._rebuild()

    # Runs

    def collect(self, pipeline: Pipeline, result: Result | None = None) -> None:
        """Take in what a run has finished. It may have begun before the latest changes."""
        segmented = pipeline.outlines is None and pipeline.is_current("cells")
        before, self.outputs = self.outputs, self.outputs.updated(pipeline)
        self._ran |= {stage for stage in STAGES if pipeline.is_current(stage)}
        cells = self.outputs.cells
        if segmented and cells is not None:
            renumbered = not (self.outputs.has_cells_of(before) or self._is_as_found(cells.labels))
            if self.has_work_on_cells and before.cells and renumbered:
                # The user worked on the old cells while new ones were being found. That work comes first.
                self.outputs, self.outlines = before, self.outlines or self._found
                self._holding = True
                self._rebuild()
                return
            if cells.labels is not None:
                sure = None if cells.confidence is None else pd.Series(cells.confidence, cells.numbers)
                self._found = Outlines(
                    cells.labels, cells.kind, cells.segmenter, cells.diameter_px, False, sure
                )
            self._cell_settings, self._holding = pipeline.settings.cells, False
        if self.outputs.traces is None:
            self.result = None
        if result is not None:
            ids = {} if self._noted is None else same_loops(self._noted, result)
            self._history = [with_notes_carried(old, ids) for old in self._history]
            self.result = self._noted = result
            self._made_by = pipeline
        self._rebuild()

    def note_motion_left(self, left: Any) -> None:
        self.outputs = replace(self.outputs, motion_left=left)
        self.changed.emit()

    def _rebuild(self) -> None:
        if self.source is not None:
            self.pipeline = self._built(self.outlines)
        self.changed.emit()

    def _built(self, outlines: Outlines | None) -> Pipeline:
        assert self.source is not None
        typed = self.settings.input.model_dump(exclude_none=True)
        return replace(
            self.pipeline,
            source=self.source.data,
            name=self.source.name,
            settings=self.settings.updated({"input": self.source.stated | typed}),
            outlines=outlines,
            annotations=self.annotations,
            covariates=self.source.covariates,
        )


def _inputs_of_cells(pipeline: Pipeline) -> tuple[object, ...]:
    return id(pipeline.source), pipeline.settings.input, pipeline.settings.motion, pipeline.settings.cells
