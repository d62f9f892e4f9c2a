"""What the Analysis dock holds: the choice of recording, Run all and Save, and the tabs."""

from typing import Any

from qtpy.QtCore import QSize
from qtpy.QtWidgets import QApplication, QTabWidget, QWidget

from ..controls import SPACING, TIGHT_TABS, button, column, row
from ..layers.scene import Scene
from ..plots.dock import PlotDock
from ..plots.style import Ink
from ..selection import Seen
from ..workbench import Workbench
from .annotate import Annotate
from .curate import Curate
from .export import Export, Plots
from .findings import Findings
from .recording import Recording
from .steps import Steps

WIDTH_PX = 340


class Panel(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench, self.scene = bench, Scene(bench)
        self.plots, self._seen = PlotDock(bench), Seen()
        self.steps, self.findings = Steps(bench), Findings(bench, self.scene)
        self.annotate, self.curate = Annotate(bench, self.scene), Curate(bench, self.scene)
        self.export = Export(bench, self.scene, self._savable_plots())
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
        for tab, tooltip in (
            (self.steps, "The settings of each step."),
            (self.findings, "The loops that were found."),
            (self.annotate, "Name intervals of time and groups of cells."),
            (self.curate, "Paint, erase, merge and reject cells."),
            (self.export, "Plots, a video, ROIs, the graph and NWB."),
        ):
            self.tabs.setTabToolTip(self.tabs.addTab(tab, type(tab).__name__), tooltip)
        column(self.recording, row(self.run_button, self.save_button), self.tabs, bench.worker, parent=self)
        self.setContentsMargins(SPACING, 0, SPACING, 0)
        self.setMinimumWidth(WIDTH_PX - 20)
        self.annotate.bind_undo(self.plots)
        bench.result_arrived.connect(self._show_findings)
        bench.session.changed.connect(self._enable)
        bench.session.changed.connect(self._show_steps_if_new)
        bench.worker.busy_changed.connect(self._enable)
        bench.worker.stopped.connect(self._show_steps_if_unread)
        bench.viewer.events.theme.connect(self._follow_theme)
        self._follow_theme()
        self._enable()
        self.recording.adopt_open_movie()

    def sizeHint(self) -> QSize:
        return QSize(WIDTH_PX, 500)

    def _enable(self) -> None:
        session = self.bench.session
        for control in (self.run_button, self.save_button):
            control.setEnabled(session.source is not None and not self.bench.worker.busy)
        self.save_button.setText(
            "Saved" if session.folder and not (session.unsaved or session.is_stale) else "Save"
        )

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

    def _savable_plots(self) -> Plots:
        def below(plot: Any) -> Any:
            self.plots.bring_up()
            self.plots.tabs.setCurrentIndex(max(self.plots.tabs.indexOf(plot), 0))
            QApplication.processEvents()
            return plot

        def beside(plot: Any) -> Any:
            self.findings.bars.set_open(True)
            self.tabs.setCurrentWidget(self.findings)
            QApplication.processEvents()
            self.tabs.setCurrentWidget(self.export)
            return plot

        return {
            "Trajectory": lambda: below(self.plots.trajectory),
            "Traces": lambda: below(self.plots.timeline),
            "Barcode": lambda: beside(self.findings.bars.barcode),
            "Diagram": lambda: beside(self.findings.bars.diagram),
            "Motion": lambda: below(self.plots.shifts),
            "Toolbox figure": lambda: below(self.plots.figures),
        }
