"""The Analysis dock."""

from pathlib import Path
from typing import Any

from napari import Viewer
from qtpy.QtCore import QSize, QTimer
from qtpy.QtWidgets import QApplication, QSizePolicy, QTabWidget, QWidget

from ..settings import Settings
from .controls import SPACING, TIGHT_TABS, button, column, row
from .layers.scene import Scene
from .panels.annotate import Annotate
from .panels.curate import Curate
from .panels.export import Export, Plots
from .panels.findings import Findings
from .panels.recording import Recording
from .panels.steps import Steps
from .plots.dock import PlotDock
from .plots.style import Ink
from .workbench import Workbench

WIDTH_PX = 340


class Analysis(QWidget):
    """The widget that napari docks. Closing the dock loses nothing: the next one shows the same `panel`."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        # napari's proxy would wrap each layer anew on every access, and layers are known by identity.
        viewer = getattr(napari_viewer, "__wrapped__", napari_viewer)
        window = viewer.window.main_menu.window()
        bench = window.findChild(Workbench) or Workbench(viewer, window)
        self.panel: Panel = bench.shell.panel if bench.shell else Panel(bench)
        column(self.panel, parent=self)
        bench.shell = self
        self.setAcceptDrops(True)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        if bench.session.outputs.recording is not None:
            self.panel.plots.bring_up()

    def sizeHint(self) -> QSize:
        return QSize(WIDTH_PX, 500)

    def dragEnterEvent(self, event: Any) -> None:
        urls = event.mimeData().urls()
        event.setAccepted(len(urls) == 1 and urls[0].isLocalFile())

    def dropEvent(self, event: Any) -> None:
        """On the dock, a file or folder opens without napari's question of which reader to use."""
        path = Path(event.mimeData().urls()[0].toLocalFile())
        QTimer.singleShot(0, lambda: self.open(path))  # a question must not hold up the file manager

    def open(self, path: Path) -> None:
        """Open a movie, a table of traces or a result folder."""
        self.panel.bench.open(path)

    def settings(self) -> Settings:
        return self.panel.bench.settings()


class Panel(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench, self.scene = bench, Scene(bench)
        self.plots = PlotDock(bench)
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
        bench.worker.busy_changed.connect(self._enable)
        bench.worker.stopped.connect(self._show_steps_if_unread)
        bench.viewer.events.theme.connect(self._follow_theme)
        self._follow_theme()
        self._enable()
        self.recording.adopt_open_movie()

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
