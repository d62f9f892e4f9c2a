"""The actions of the Analysis dock: open, run and save, with the questions that guard the user's work."""

import re
from collections.abc import Callable, Iterable
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Image
from qtpy.QtCore import QEvent, QObject, Signal
from qtpy.QtWidgets import QWidget

from ..errors import InputError
from ..io.results.folder import check_destination, is_result
from ..pipeline import STAGES, Pipeline
from ..progress import checkpoint
from ..report.saving import save_result
from ..result import Result
from ..settings import Settings
from . import dialogs
from .outputs import Outputs, motion_text, parts_of
from .player import Player
from .selection import Selection
from .session import Session
from .sources import Source, file_source, layer_source, reopen
from .worker import Worker

# These stages show nothing short of a whole result.
_LAST_STAGES = ("trajectory", "loops", "toolbox")


class Workbench(QObject):
    """What all panels, plots and layers of one viewer share. It lives as long as the window."""

    about_to_read = Signal()
    """Asks the views to hand over edits that they still hold."""
    result_arrived = Signal()
    logs_changed = Signal()
    """The user has added or removed a file of stimuli or behaviour."""
    plot_wanted = Signal(str)
    """Asks for a plot to be shown: "raw", "motion", or the key of a figure."""
    closing = Signal()
    _stage_finished = Signal(object)

    def __init__(self, viewer: Viewer, window: QWidget) -> None:
        super().__init__(window)
        self.setObjectName("Workbench")
        self.viewer, self.window = viewer, window
        self.session = Session()
        self.selection = Selection(self.session)
        self.player = Player(self.session, self.selection)
        self.changed = self.selection.changed
        self.worker = Worker()
        self.message = self.worker.message
        self.form_readers: list[Callable[[], object]] = []
        """Each takes in what is typed in a form, or raises InputError."""
        self.interval_name = "interval"
        """What the next interval that is marked will be called."""
        self.shell: Any = None
        """The latest Analysis widget, held so that its panel outlives a closed dock."""
        self._running: Pipeline | None = None
        self._stage_finished.connect(self._collect)
        self.worker.stopped.connect(self._end_run)
        window.installEventFilter(self)

    def settings(self) -> Settings:
        """The settings as typed. Raises InputError where one is wrong."""
        for read in self.form_readers:
            read()
        return self.session.settings

    def suggested_path(self, ending: str) -> Path:
        """A name for something to be written, beside the result or the recording."""
        source = self.session.source
        beside = self.session.folder or (source.path if source else None)
        stem = re.sub(r"[^\w .-]", "_", Path(source.name).stem if source else "recording")
        return (beside.parent if beside else Path.cwd()) / f"{stem}{ending}"

    # Opening

    def open(self, path: Path) -> None:
        """Open a movie, a table of traces or a result."""
        folder = path.parent if path.name == "summary.json" else path
        if folder.is_dir() and (folder / "summary.json").exists():
            self._leaving(lambda: self._resume(folder))
        else:
            self._leaving(lambda: self._start(file_source(path)))

    def open_layer(self, layer: Image) -> None:
        self._leaving(lambda: self._start(layer_source(layer)))

    def _start(self, source: Source) -> None:
        self.session.start(source)
        if source.layer is None:
            self.run("input", then=self._show_table)
            return
        # A layer opens at once, so that a click on Run all right afterwards is not lost.
        try:
            self.session.pipeline.run("covariates" if source.covariates else "input")
        except InputError as error:
            self.message.refuse(error)
            self.worker.stopped.emit()
        else:
            self.message.say("")
            self.session.collect(self.session.pipeline)

    def _show_table(self) -> None:
        """A table has nothing to look at until its cells and traces are set out."""
        if not self.session.has_movie:
            self.session.take_marks()
            self.run("traces")

    def _resume(self, folder: Path) -> None:
        def read() -> tuple[Result, Source, Pipeline, Outputs]:
            checkpoint("Opening the result")
            result, source, pipeline = reopen(folder)
            outputs = Outputs.of_result(result, pipeline.run("input"))
            if (steady := outputs.steady_movie) is not None:
                steady[0]  # loads or compiles numba's code, which the window must not wait for
            parts_of(result)  # and imports the analyses
            return result, source, pipeline, outputs

        def show(found: tuple[Result, Source, Pipeline, Outputs]) -> None:
            self.session.resume(folder.absolute(), *found)
            self.message.warn(found[1].note)
            self.result_arrived.emit()

        self.worker.start(read, show)

    def _leaving(self, then: Callable[[], object]) -> None:
        """Go on with something that ends the present session, if the user agrees."""

        def leave() -> None:
            self.worker.cancel()
            then()

        if self._may_leave(leave):
            leave()
        else:
            self.session.changed.emit()  # a control that was used to ask must go back

    def _may_leave(self, after_saving: Callable[[], object]) -> bool:
        self.about_to_read.emit()
        if not self.session.unsaved or self.session.source is None:
            return True
        question = f"Your work on {self.session.source.name} is not saved."
        answer = dialogs.ask(self.window, question, "Save", "Discard")
        if answer == "Save":
            self.worker.cancel()
            self.save(then=after_saving)
        return answer == "Discard"

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if event is None or event.type() != QEvent.Type.Close:
            return False
        # A script's viewer.close() has cleared the layers by now, and must not wait for a click.
        by_user = event.spontaneous() or len(self.viewer.layers) > 0
        if by_user and not self._may_leave(self.window.close):
            event.ignore()
            return True
        self._running = None
        self.worker.cancel()
        self.player.stop()
        self.closing.emit()
        return False

    def use_covariates(self, files: Iterable[Path]) -> None:
        """Read these files as the stimuli and behaviour. A result that was up to date stays so."""
        if self.worker.busy:
            self.message.warn("Wait for the present work, or cancel it.")
            return
        with self.message.refusals():
            if self.session.source is None:
                raise InputError("Open the recording first.")
            rerun = self.session.is_current
            self.session.set_settings(
                self.settings().updated({"covariates": {"files": list(dict.fromkeys(files))}})
            )
            self.logs_changed.emit()
            self.read_covariates(then=self.run if rerun else lambda: None)

    def read_covariates(self, then: Callable[[], object] = lambda: None) -> None:
        def done(_: object) -> None:
            self._end_run()
            then()

        pipeline = self.session.pipeline
        if self.worker.start(lambda: pipeline.run("covariates"), done):
            self._running = pipeline

    def check_motion(self) -> None:
        """Measure the motion again, in the movie as it was steadied."""
        outputs = self.session.outputs

        def measure() -> Any:
            from ..imaging.motion import estimate_motion

            return estimate_motion(outputs.steady_movie)

        def show(left: Any) -> None:
            self.session.note_motion_left(left)
            self.plot_wanted.emit("motion")
            self.message.say(
                f"The steady movie moves by {motion_text(left)}."
                if not left.is_still
                else "No motion is left that can be measured."
            )

        if outputs.steady_movie is None:
            self.plot_wanted.emit("motion")
            self.message.say("Nothing was corrected, so the movie is analysed as it was filmed.")
        else:
            self.worker.start(measure, show)

    # Running

    def run(self, stage: str = STAGES[-1], then: Callable[[], object] = lambda: None) -> None:
        """Bring this stage, and those before it, up to date."""
        if self.worker.busy:
            return
        with self.message.refusals():
            self.about_to_read.emit()
            self.settings()
            if self.session.source is None:
                raise InputError("Open a movie, a table of traces or a result first.")
            if stage in ("input", *_LAST_STAGES) and self.session.is_current:
                self.message.say("Everything is up to date.")
                then()
            elif STAGES.index(stage) < STAGES.index("cells") or self._settle_cells(stage == "cells"):
                self._check_held_cells(stage, lambda: self._run(self.session.pipeline, stage, then))

    def _check_held_cells(self, last: str, then: Callable[[], object]) -> None:
        """Unedited cells that the settings give again are not the user's own, and the result must say so."""
        trial = self.session.without_held_cells()
        if trial is None or STAGES.index(last) < STAGES.index("cells"):
            then()
            return

        def find() -> np.ndarray | None:
            try:
                return trial.run("cells").labels
            except InputError:  # the held cells need neither Cellpose nor the file that they came from
                return None

        def done(labels: np.ndarray | None) -> None:
            self.about_to_read.emit()
            self.session.compare_held_cells(trial, labels)
            then()

        self.worker.start(find, done)

    def _run(self, pipeline: Pipeline, last: str, then: Callable[[], object]) -> None:
        def work() -> Result | None:
            for stage in STAGES[: STAGES.index(last) + 1]:
                checkpoint(Settings.model_fields[stage].title)
                pipeline.run(stage)
                if stage == "input" and last in _LAST_STAGES:
                    pipeline.run("covariates")  # a file that does not fit is refused before the long work
                self._stage_finished.emit(pipeline)
            return pipeline.result() if last in _LAST_STAGES else None

        def done(result: Result | None) -> None:
            self._end_run(result)
            if result is not None:
                self.result_arrived.emit()
            then()

        self._running = pipeline
        self.worker.start(work, done)

    def _collect(self, pipeline: Pipeline, result: Result | None = None) -> None:
        if pipeline is self._running:
            self.about_to_read.emit()
            self.session.collect(pipeline, result)

    def _end_run(self, result: Result | None = None) -> None:
        if self._running is not None:
            self._collect(self._running, result)
        self._running = None

    def _settle_cells(self, asked_for: bool) -> bool:
        """Keep the user's cells, or ask before finding them again. False if the user cancels."""
        session = self.session
        if not session.has_movie:
            return True
        if not session.has_work_on_cells:
            if session.cell_settings_changed:
                session.release_cells()
            return True
        answer: str | None = "Keep my cells"
        if session.cell_settings_changed or (asked_for and session.has_own_cells):
            answer = dialogs.ask(
                self.window,
                "Finding the cells again discards the present ones, with your edits, rejections and groups.",
                "Keep my cells",
                "Find them again",
            )
        if answer == "Keep my cells":
            session.keep_cells()
        elif answer == "Find them again":
            session.replace_cells(None)
        return answer is not None

    # Saving

    def save(self, elsewhere: bool = False, then: Callable[[], object] = lambda: None) -> None:
        """Write the result folder, after running whatever is out of date."""
        if self.worker.busy or self.session.source is None:
            return
        folder = None if elsewhere else self.session.folder
        folder = folder or dialogs.save_path(self.window, "Name the result folder", self._unused_folder())
        if folder is None:
            return
        with self.message.refusals():
            check_destination(folder)
            another = folder != self.session.folder and is_result(folder)
            if not another or dialogs.ask(self.window, f"{folder} holds another result.", "Replace it"):
                self.run(then=lambda: self._write(folder, then))

    def _unused_folder(self) -> Path:
        """Given a folder that exists, the dialog would open inside it."""
        endings = chain(["-gsth"], (f"-gsth-{number}" for number in count(2)))
        return next(path for path in map(self.suggested_path, endings) if not path.exists())

    def _write(self, folder: Path, then: Callable[[], object]) -> None:
        result, mark_saved = self.session.current_result(), self.session.saver(folder)

        def done(_: Any) -> None:
            mark_saved()
            self.message.say(f"Saved in {folder}")
            then()

        self.worker.start(lambda: save_result(result, folder), done)

    def export(self, path: Path | None, write: Callable[[Path], object]) -> None:
        """Write a file off the window's thread, unless the user chose none."""
        if path is None:
            return

        def work() -> None:
            checkpoint(f"Writing {path.name}")
            write(path)

        self.worker.start(work, lambda _: self.message.say(f"Wrote {path}"))
