"""The dock below the movie, which holds the plots against time and the trajectory."""

from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import QDockWidget, QMainWindow, QSplitter, QTabWidget, QWidget

from ..controls import TIGHT_TABS, delayed, row
from ..selection import Seen
from ..workbench import Workbench
from .figures import Figures
from .shifts import Shifts
from .style import Ink
from .timeline import Timeline
from .trajectory import Trajectory

# The plots' share of the window's height.
HEIGHT_SHARE = 0.35


class PlotDock(QSplitter):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._seen = bench, Seen()
        self.timeline, self.shifts, self.figures = Timeline(bench), Shifts(bench), Figures(bench)
        self.trajectory = Trajectory(bench)
        self.tabs = _tabs(
            row(self.timeline.controls, self.figures.controls),
            ("Traces", self.timeline),
            ("Motion", self.shifts),
            ("Toolbox", self.figures),
        )
        self.addWidget(self.tabs)
        self._beside = _tabs(self.trajectory.controls, ("Trajectory", self.trajectory))
        self.addWidget(self._beside)
        self.setStretchFactor(0, 2)
        self.setStretchFactor(1, 1)
        self.setSizes([400, 260])
        # The movie is fitted to the canvas once that has made room for the plots.
        self._refit = delayed(self, 100, lambda: bench.viewer.fit_to_view())
        self.tabs.currentChanged.connect(self._show_controls)
        self._show_controls()
        bench.changed.connect(self._refresh)

    def sizeHint(self) -> QSize:
        return QSize(700, round(HEIGHT_SHARE * self._bench.window.height()))

    def set_ink(self, ink: Ink) -> None:
        for plot in (self.timeline, self.shifts, self.trajectory):
            plot.set_ink(ink)

    def bring_up(self) -> None:
        """Dock the plots, also after they were closed."""
        window = self._bench.window
        assert isinstance(window, QMainWindow)
        dock = self.parent()
        if not isinstance(dock, QDockWidget):
            # On a small screen the layer list and the Analysis dock need the window's whole height.
            window.setCorner(Qt.Corner.BottomLeftCorner, Qt.DockWidgetArea.LeftDockWidgetArea)
            window.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
            dock = self._bench.viewer.window.add_dock_widget(self, name="Plots", area="bottom")
            window.resizeDocks([dock], [self.sizeHint().height()], Qt.Orientation.Vertical)
            self._refit()
        dock.show()

    def _refresh(self) -> None:
        session = self._bench.session
        self.tabs.setTabVisible(1, session.outputs.motion is not None)
        self.tabs.setTabVisible(2, session.result is not None and bool(session.result.toolbox))
        if (
            self._seen.changed("recording", session.opened, session.outputs.recording is None)
            and session.outputs.recording
        ):
            self.bring_up()

    def _show_controls(self) -> None:
        self.timeline.controls.setVisible(self.tabs.currentWidget() is self.timeline)
        self.figures.controls.setVisible(self.tabs.currentWidget() is self.figures)
        self._beside.setVisible(self.tabs.currentWidget() is not self.figures)  # they need the whole width


def _tabs(controls: QWidget, *pages: tuple[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget()
    tabs.setStyleSheet(TIGHT_TABS)
    tabs.setMinimumWidth(200)
    tabs.setUsesScrollButtons(False)
    for title, page in pages:
        tabs.addTab(page, title)
    tabs.setCornerWidget(controls)
    return tabs
