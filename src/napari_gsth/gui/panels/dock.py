"""What the Analysis dock holds: the choice of recording, Run all and Save, and the tabs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from napari.layers import Image
from qtpy.QtWidgets import QApplication, QTabWidget, QWidget

from ..controls import DOCK_WIDTH_PX, SPACING, TIGHT_TABS, button, column, row
from ..layers.picture import save_tissue
from ..layers.scene import Scene
from ..plots.dock import PlotDock
from ..plots.sketch import Sketch
from ..plots.style import Ink
from ..seen import Seen
from ..workbench import Workbench
from .annotate import Annotate
from .curate import Curate
from .export import Export, Views
from .findings.page import Findings
from .recording import Recording
from .steps import Steps


class Panel(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench, self._seen = bench, Seen()

    def build(self) -> Iterator[None]:
        """Yields after each part that takes long to make. The panel is whole once this is used up."""
        bench = self.bench
        # napari loads its units with the first layer, which would double the wait for that.
        Image(np.zeros((2, 2)))
        yield
        self.scene = Scene(bench)
        self.plots = PlotDock(bench, lambda: self.scene.drawing)
        yield
        self.recording = Recording(bench, self.scene.shelf)
        self.run_button = button("Run all", "Run every step that is not up to date.", bench.run)
        self.run_button.setStyleSheet(
            "QPushButton:enabled { background: #1f77b4; color: white; font-weight: bold; }"
        )
        self.save_button = button(
            "Save", "Write the result folder, with your edits and annotations.", bench.save
        )
        self.tabs = QTabWidget()
        self.tabs.setStyleSheet(TIGHT_TABS)
        column(self.recording, row(self.run_button, self.save_button), self.tabs, bench.worker, parent=self)
        self.steps = Steps(bench)
        yield
        self._add_tab(self.steps, "The settings of each step.")
        yield
        self.findings = Findings(bench, self.scene)
        self._add_tab(self.findings, "What the activity does, and what it answers to.")
        yield
        self.annotate, self.curate = Annotate(bench, self.scene), Curate(bench, self.scene)
        self.export = Export(bench, self.scene, self._savable_views())
        self._add_tab(self.annotate, "Name intervals of time and groups of cells.")
        self._add_tab(self.curate, "Paint, erase, merge and reject cells.")
        self._add_tab(self.export, "Pictures, a video, ROIs, the graph and NWB.")
        yield
        self.setContentsMargins(SPACING, 0, SPACING, 0)
        self.setMinimumWidth(DOCK_WIDTH_PX - 20)
        for widget in (self.plots, self.curate):
            self.annotate.bind_undo(widget)
        bench.changed.connect(self.scene.go_on)  # after the other views, whose time counts towards its turn
        bench.result_arrived.connect(self._show_findings)
        bench.logs_changed.connect(self._show_logs)
        bench.session.changed.connect(self._enable)
        bench.session.changed.connect(self._show_steps_if_new)
        bench.worker.busy_changed.connect(self._enable)
        bench.worker.stopped.connect(self._show_steps_if_unread)
        bench.viewer.events.theme.connect(self._follow_theme)
        self._follow_theme()
        self._enable()
        self.recording.adopt_open_movie()

    def _add_tab(self, tab: QWidget, tooltip: str) -> None:
        self.tabs.setTabToolTip(self.tabs.addTab(tab, type(tab).__name__), tooltip)
        tab.ensurePolished()  # or all tabs would take their style when the panel is first shown

    def _enable(self) -> None:
        session = self.bench.session
        for control in (self.run_button, self.save_button):
            control.setEnabled(session.source is not None and not self.bench.worker.busy)
        self.save_button.setText("Saved" if session.is_saved else "Save")

    def _show_findings(self) -> None:
        self.tabs.setCurrentWidget(self.findings)
        self.plots.bring_up()

    def _show_steps_if_new(self) -> None:
        if self._seen.changed("recording", self.bench.session.opened):
            self.tabs.setCurrentWidget(self.steps)

    def _show_steps_if_unread(self) -> None:
        """The remedy for a recording that could not be read lies in its settings."""
        session = self.bench.session
        if session.source is not None and session.outputs.recording is None:
            self.tabs.setCurrentWidget(self.steps)
            self.steps.forms["input"].unfold()
            self.steps.show_step("input")

    def _follow_theme(self) -> None:
        ink = Ink.of_theme(self.bench.viewer.theme)
        self.plots.set_ink(ink)
        self.findings.set_ink(ink)

    def _show_logs(self) -> None:
        """The offset is at hand where a file is refused, or first seen beside the recording."""
        self.tabs.setCurrentWidget(self.steps)
        self.steps.logs.set_open(True)
        self.steps.ensureWidgetVisible(self.steps.logs)

    def _savable_views(self) -> Views:
        def below(plot: Any, path: Path) -> None:
            self.plots.show_plot(plot)
            QApplication.processEvents()
            if isinstance(plot, Sketch):
                self.bench.export(path, plot.writer())
            else:
                plot.save(path)

        def beside(plot: Any, path: Path) -> None:
            for fold in (self.findings.loops, self.findings.loops.bars):
                fold.set_open(True)
            self.tabs.setCurrentWidget(self.findings)
            QApplication.processEvents()
            self.tabs.setCurrentWidget(self.export)
            plot.save(path)

        return {
            "Tissue": partial(save_tissue, self.bench, self.scene),
            "Traces": partial(below, self.plots.timeline),
            "Trajectory": partial(below, self.plots.trajectory),
            "Tuning": partial(below, self.plots.tuning),
            "Figure": partial(below, self.plots.figures),
            "Barcode": partial(beside, self.findings.loops.bars.barcode),
            "Diagram": partial(beside, self.findings.loops.bars.diagram),
            "Motion": partial(below, self.plots.shifts),
        }
