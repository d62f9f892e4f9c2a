"""A fold for each stage: its settings, its state, and a button that runs it."""

from functools import partial

from qtpy.QtWidgets import QScrollArea

from ...errors import InputError
from ...io.movies.movie import Movie
from ...pipeline import STAGES
from ...settings import Settings
from ..controls import Fold, Message, button, page
from ..forms import SettingsForm
from ..outputs import motion_text
from ..seen import Seen
from ..session import Session
from ..setting_names import in_window_words
from ..workbench import Workbench
from .logs import Logs

_STEPS = {
    "input": ("Read the recording", "How the file or layer is read: its frame rate, pixel size and channel."),
    "motion": ("Correct motion", "Measures how far the tissue moves in each frame, and undoes it."),
    "cells": (
        "Find cells",
        "Outlines the cells, or divides the tissue into regions where none are resolved.",
    ),
    "traces": ("Extract traces", "Measures each cell's brightness over time, as dF/F."),
    "graph": ("Link the cells", "Links each cell to its neighbours."),
    "scattering": (
        "Compute features",
        "Describes each frame's pattern of activity at several spatial scales.",
    ),
    "trajectory": (
        "Draw the trajectory",
        "Lays the frames out in three dimensions, like ones close together.",
    ),
    "loops": ("Find loops", "Seeks patterns that recur, and tests each against noise."),
    "toolbox": ("Run the toolbox", "Events, ensembles, tuning, and further analyses that you can switch on."),
}


class Steps(QScrollArea):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._seen = bench, Seen()
        self.logs = Logs(bench)
        self.forms = {"general": SettingsForm("preset", "seed"), "covariates": self.logs.form}
        self.forms |= {stage: SettingsForm(stage) for stage in STAGES}
        self.buttons = {
            stage: button(
                text, f"{tooltip} Earlier steps run first, if they must.", partial(bench.run, stage)
            )
            for stage, (text, tooltip) in _STEPS.items()
        }
        self.notes = {stage: Message() for stage in STAGES}
        self.folds = {
            stage: Fold(
                f"{number}  {Settings.model_fields[stage].title}",
                _STEPS[stage][1],
                *(self.forms[stage], self.buttons[stage], self.notes[stage]),
            )
            for number, stage in enumerate(STAGES, 1)
        }
        page(*self.folds.values(), self.logs, self.forms["general"], parent=self)
        for form in self.forms.values():
            form.changed.connect(partial(self._take, form))
            bench.form_readers.append(form.settings)
        bench.session.changed.connect(self.refresh)
        bench.worker.busy_changed.connect(self._enable)
        self.refresh()

    def show_step(self, stage: str) -> None:
        self.folds[stage].set_open(True)
        self.ensureWidgetVisible(self.folds[stage])

    def refresh(self) -> None:
        session = self._bench.session
        if self._seen.changed("settings", session.settings):
            for form in self.forms.values():
                form.follow(session.settings)
        for stage, fold in self.folds.items():
            fold.status.setText(_status(session, stage))
        outputs = session.outputs
        for stage, output in (("input", outputs.recording), ("cells", outputs.cells)):
            self.notes[stage].say(in_window_words("\n".join(output.notes)) if output else "")
        self._show_calibration()
        self._enable()

    def _show_calibration(self) -> None:
        """An empty box says what holds without it, since nothing here is estimated."""
        session = self._bench.session
        for name in ("frame_rate", "pixel_size_um", "z_step_um"):
            read = session.status("input") == "done" and getattr(session.settings.input, name) is None
            value = getattr(session.outputs.recording, name, None)
            hint = (
                "from the recording" if not read else f"{value:.4g}, as recorded" if value else "not recorded"
            )
            self.forms["input"].editors[f"input.{name}"].native.setPlaceholderText(hint)

    def _take(self, form: SettingsForm, settings: Settings) -> None:
        try:
            self._bench.session.set_settings(settings)
        except InputError as error:
            form.show_settings(self._bench.session.settings)
            self._bench.message.refuse(error)

    def _enable(self) -> None:
        for run in self.buttons.values():
            run.setEnabled(not self._bench.worker.busy and self._bench.session.source is not None)


def _status(session: Session, stage: str) -> str:
    if session.status(stage) == "done":
        return f"{_outcome(session, stage)} ✓"
    if stage == "cells" and session.outlines is not None and not session.cell_settings_changed:
        return "yours are kept"
    return "out of date" if session.status(stage) == "stale" else ""


def _outcome(session: Session, stage: str) -> str:
    """A few words on what a finished stage gave."""
    outputs, result = session.outputs, session.result
    if stage == "input":
        rate = f", {outputs.frame_rate:.3g} Hz" if outputs.frame_rate else ""
        return f"{outputs.n_frames:,} frames{rate}"
    if stage == "motion" and isinstance(outputs.recording, Movie) and outputs.motion is not None:
        if not session.settings.motion.correct:
            return "off"
        if not outputs.motion.landmarks:
            return "no landmarks"
        return "still" if outputs.motion.is_still else motion_text(outputs.motion)
    if stage == "cells" and outputs.cells is not None:
        return f"{len(outputs.cells.numbers):,} {outputs.cells.kind}"
    if stage == "graph" and outputs.graph is not None:
        return f"{len(outputs.graph):,} edges"
    if stage == "loops" and result is not None and not session.is_stale:
        found = sum(loop.significant for loop in result.loops)
        return f"{found or 'none'} significant" if result.settings.loops.test else "untested"
    return ""
