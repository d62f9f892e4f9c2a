"""One sitting at the window, in which every feature is used through its own controls."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import napari
import numpy as np
from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QOpenGLWidget, QTabWidget
from window_stopwatch import Stopwatch

# Cancel is pressed ever later into one run after another, each of which goes on where the last stopped.
FIRST_CANCEL_MS = 200
LATER_BY = 1.4


class Sitting:
    def __init__(self, folder: Path, watch: Stopwatch) -> None:
        self.folder, self.watch, self.viewer = folder, watch, napari.Viewer()
        self.viewer.window.resize(1366, 768)
        watch.measure(lambda: None)
        watch.busy = self._loading
        analysis = self._dock("Analysis")
        self.panel = analysis.panel
        watch.busy = lambda: analysis.warm_up.busy
        watch.time("Load a run's libraries, unseen", lambda: None)
        self.bench = self.panel.bench
        self.session, self.selection = self.bench.session, self.bench.selection
        watch.busy = self._busy
        self._answer_dialogs()

    def _busy(self) -> bool:
        views = self.panel.scene, self.panel.plots.figures, self.panel.plots.tuning
        return self.bench.worker.busy or any(view.drawing for view in views)

    def _loading(self) -> bool:
        return not self.viewer.window.dock_widgets["Analysis (napari-gsth)"].findChildren(QTabWidget)

    def _dock(self, name: str) -> Any:
        window = self.viewer.window
        self.watch.time(f"Open the {name} dock", lambda: window.add_plugin_dock_widget("napari-gsth", name))
        return window.dock_widgets[f"{name} (napari-gsth)"]

    def _answer_dialogs(self) -> None:
        from napari_gsth.gui import dialogs

        vars(dialogs).update(
            ask=lambda parent, question, *answers: answers[-1],
            save_path=lambda parent, title, suggestion, *suffixes: self.folder / suggestion.name,
        )

    def _time(self, name: str, action: Callable[[], object], message: str = "") -> None:
        """A refusal would be quick, so the dock's message must be the one of success."""
        self.bench.message.say("")
        self.watch.time(name, action)
        said = self.bench.message.text()
        if not (said.startswith(message) if message else not said):
            raise SystemExit(f"{name}: {said or 'nothing was done'}")

    def _set(self, changes: dict[str, Any]) -> None:
        self.session.set_settings(self.session.settings.updated_flat(changes))

    def _run(self, name: str, changes: dict[str, Any] | None = None) -> None:
        self._set(changes or {})
        self._time(name, self.panel.run_button.click)
        assert self.session.is_current

    def movie(self) -> None:
        self._time("Open a movie", lambda: self.bench.open(self.folder / "movie.tif"))
        self._run("Run all on the movie")
        self.watch.time_repeatedly("Move the slider over the movie", self._slide, 10)
        self._run("Rerun with another cell graph", {"graph.method": "nearest"})
        self._run("Rerun with another embedding", {"trajectory.method": "pca"})

    def curate(self) -> None:
        curate, cells = self.panel.curate, self.session.outputs.cells
        self.panel.tabs.setCurrentWidget(curate)
        self.selection.choose_cell(int(cells.numbers[0]))
        self._time("Reject a cell", curate.reject_button.click)
        self._time("Take up the tool that erases cells", curate.erase_button.click)

        def erase() -> None:
            self.panel.scene.shelf.get("cells").fill(cells.positions[len(cells.numbers) // 2], 0)
            curate.done_button.click()

        self._time("Erase a cell", erase)
        self._run("Rerun with the edited cells")

    def toolbox(self) -> None:
        for name, field in type(self.session.settings.toolbox).model_fields.items():
            if field.default.enabled:
                continue
            self._run(f"Toolbox: {field.title}", {f"toolbox.{name}.enabled": True})
            plots = self.panel.plots
            self.watch.time("Show a toolbox figure", partial(self.bench.plot_wanted.emit, name))
            plots.tabs.setCurrentWidget(plots.timeline)
            self._set({f"toolbox.{name}.enabled": False})
        self.watch.measure(self.panel.run_button.click)

    def annotate(self) -> None:
        frames, lanes = self.session.outputs.n_frames, self.panel.plots.timeline.lanes
        self.panel.tabs.setCurrentWidget(self.panel.annotate)
        starts = range(0, frames, frames // 5)
        self.watch.time_repeatedly(
            "Mark an interval", lambda step: lanes.drag(starts[step], 0, starts[step] + frames // 10, True), 5
        )
        groups, places = self.panel.annotate.groups, self.session.outputs.cells.positions
        self._time("Take up the lasso for cells", groups.draw_button.click, "Hold")
        corner = np.array([(0, 0), (0, 1), (1, 0)]) * places.max(axis=0)
        self._time("Make a group of cells", lambda: groups.enclose(corner), "The group")
        self._time("Undo", self.panel.annotate.undo_button.click)
        self.selection.colour_cells("phase")

    def export(self) -> None:
        from napari_gsth.io.exports.experiment import Experiment

        export = self.panel.export
        self.panel.tabs.setCurrentWidget(export)
        self._time("Save the result", self.panel.save_button.click, "Saved")
        for name, field in Experiment.model_fields.items():
            export.nwb.editors[name].setText((field.examples or [""])[0])
        export.span.key = "lap"
        kinds = {"video": "the average lap as a video", "rois": "ROIs", "graph": "GraphML", "nwb": "NWB"}
        for key, kind in kinds.items():
            self._time(f"Export {kind}", export.buttons[key].click, "Wrote")
        self._time("Export intervals", lambda: self.panel.annotate.intervals.export("frames"), "Wrote")
        self._time("Open the result", lambda: self.bench.open(self.session.folder))

    def cancel(self) -> None:
        """The window is free at once. What counts is when the next work can start."""
        self._time("Open a movie in place of a result", lambda: self.bench.open(self.folder / "movie.tif"))
        self._set({"trajectory.method": "phate"})
        worker = self.bench.worker

        def cancel_and_start() -> None:
            worker.cancel_button.click()
            worker.start(lambda: None)

        patience = QTimer()
        patience.setSingleShot(True)
        patience.setInterval(FIRST_CANCEL_MS)
        while not self.session.is_current:
            patience.start(round(patience.interval() * LATER_BY))
            self.watch.busy = lambda: patience.isActive() and worker.busy
            self.watch.measure(self.panel.run_button.click)
            self.watch.busy = lambda: worker.busy
            if worker.busy:
                self.watch.time("Cancel, until the work has stopped", cancel_and_start)
            elif not self.session.is_current:
                raise SystemExit(self.bench.message.text())
        self.watch.busy = self._busy
        self.watch.measure(lambda: None)

    def table(self) -> None:
        self._time("Open a table", lambda: self.bench.open(self.folder / "table.csv"))
        self._run("Run all on the table", {"trajectory.method": "phate"})

    def look(self) -> None:
        findings, plots, watch = self.panel.findings, self.panel.plots, self.watch
        self._time("Open a saved result", lambda: self.bench.open(self.folder / "planted"), "The recording")
        canvas = self.bench.window.findChild(QOpenGLWidget)
        canvas.setUpdatesEnabled(False)
        watch.time_repeatedly("Move the slider *", self._slide, 20)
        self._time("Choose the first loop *", lambda: findings.loops.table.chosen.emit(1))
        watch.time_repeatedly(
            "Choose another loop *", lambda step: findings.loops.table.chosen.emit(2 - step % 2), 6
        )
        watch.measure(lambda: canvas.setUpdatesEnabled(True))
        watch.time_repeatedly("Pick a cell", lambda step: self.selection.choose_cell(step + 1), 6)
        watch.time_repeatedly(
            "Colour the cells another way",
            lambda step: self.selection.colour_cells(("quality", "phase")[step % 2]),
            6,
        )
        self._time(
            "Play the average lap, and stop", lambda: [findings.loops.play_button.click() for _ in range(2)]
        )
        self._time("Show the barcode and diagram", lambda: findings.loops.bars.set_open(True))
        watch.time_repeatedly("Turn the trajectory", lambda step: plots.trajectory.turn(0.1, 0.1), 6)
        self._time("Lasso frames", lambda: plots.trajectory.lassoed.emit(plots.trajectory.points[:, 0] > 0))
        cells = self.panel.curate.list.table
        self._time("Show the list of cells", lambda: self.panel.tabs.setCurrentWidget(self.panel.curate))
        self._time("Sort that list", lambda: cells.horizontalHeader().sectionClicked.emit(1))
        self._time("Turn laps into intervals", findings.loops.laps_button.click, "Marked")
        for title in ("Tissue", "Trajectory", "Traces"):
            self.panel.export.plot.key = title
            self._time(f"Export the {title.lower()} as SVG", self.panel.export.buttons["plot"].click, "Wrote")

    def gratings(self) -> None:
        from napari_gsth.simulation.gratings import write_gratings

        movie, *logs = write_gratings(self.folder)
        self.watch.busy = self._busy
        self._time("Open a movie in place of a result", lambda: self.bench.open(movie))
        self._time("Add trials and running speed †", lambda: self.bench.use_covariates(logs))
        self._run("Run all with them †")
        self.watch.time_repeatedly(
            "Show a cell's tuning †", lambda step: self.selection.choose_cell(step + 1), 4
        )
        self._time("Show its trial averages †", self.panel.findings.covariates.averages_button.click)
        self._time("Show the overview figure †", lambda: self.bench.plot_wanted.emit("covariates"))
        self.panel.export.plot.key = "Figure"
        self._time("Export that figure as SVG †", self.panel.export.buttons["plot"].click, "Wrote")
        self.panel.plots.show_plot(self.panel.plots.tuning)
        self.watch.time_repeatedly(
            "Turn the clock offset †", lambda step: self.panel.steps.logs.offset.stepUp(), 4
        )
        self._time("Choose an event †", lambda: self.selection.choose_event(1))
        self.bench.player.stop()

    def sample(self) -> None:
        layers = self.viewer.layers
        self.watch.busy = lambda: "simulated compass" not in layers
        opening = partial(self.viewer.open_sample, "napari-gsth", "compass")
        self.watch.time("Open the sample Compass", lambda: QTimer.singleShot(0, opening))

    def cohort(self) -> None:
        batch = self._dock("Batch")
        batch.inputs.add([self.folder / "batch"])
        self._finish("Batch of 6 tables", batch, "6 recordings: 6 done")
        compare = self._dock("Compare")
        compare.results.add([batch.out.path])
        compare.sheet.path = self.folder / "sheet.csv"
        self._finish("Compare them", compare, "")
        assert compare.answer.text()

    def _finish(self, name: str, dock: Any, message: str) -> None:
        self.watch.busy = lambda: dock.worker.busy
        self.watch.time(name, dock.run_button.click)
        if not dock.worker.message.text().startswith(message):
            raise SystemExit(f"{name}: {dock.worker.message.text()}")

    def _slide(self, step: int) -> None:
        self.viewer.dims.set_current_step(0, 13 * step + 1)


PARTS = (
    *(Sitting.movie, Sitting.annotate, Sitting.curate, Sitting.toolbox, Sitting.export, Sitting.cancel),
    *(Sitting.table, Sitting.look, Sitting.cohort, Sitting.gratings, Sitting.sample),
)
