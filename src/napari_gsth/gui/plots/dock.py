"""The dock below the movie, which holds the plots against time and the trajectory."""

from collections.abc import Callable

from qtpy.QtCore import QSize, Qt
from qtpy.QtWidgets import QDockWidget, QMainWindow, QSplitter, QTabWidget, QWidget

from ..controls import TIGHT_TABS, delayed, row
from ..seen import Seen
from ..workbench import Workbench
from .figures import Figures
from .shifts import Shifts
from .style import Ink
from .timeline import Timeline
from .trajectory import Trajectory
from .tuning import Tuning

# The plots' share of the window's height.
HEIGHT_SHARE = 0.4
DOCK_AFTER_MS = 20


class PlotDock(QSplitter):
    def __init__(self, bench: Workbench, layers_pending: Callable[[], bool]) -> None:
        super().__init__()
        self._bench, self._layers_pending, self._seen = bench, layers_pending, Seen()
        self.timeline, self.shifts, self.figures = Timeline(bench), Shifts(bench), Figures(bench)
        self.trajectory, self.tuning = Trajectory(bench), Tuning(bench)
        self.tabs = _tabs(
            row(self.timeline.controls, self.figures.controls),
            ("Traces", self.timeline),
            ("Motion", self.shifts),
            ("Figures", self.figures),
        )
        self.addWidget(self.tabs)
        self.beside = _tabs(
            row(self.trajectory.controls, self.tuning.controls),
            ("Trajectory", self.trajectory),
            ("Tuning", self.tuning),
        )
        self.addWidget(self.beside)
        self.setStretchFactor(0, 2)
        self.setStretchFactor(1, 1)
        self.setSizes([378, 284])
        # Docking takes as long as adding the movie's layer, and so has a turn of its own.
        self._bring_up_soon = delayed(self, DOCK_AFTER_MS, self._bring_up_after_layers)
        # The movie is fitted to the canvas once that has made room for the plots.
        self._refit = delayed(self, 100, lambda: bench.viewer.fit_to_view())
        for tabs in (self.tabs, self.beside):
            tabs.currentChanged.connect(self._show_controls)
        bench.plot_wanted.connect(self._show_wanted)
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

    def _bring_up_after_layers(self) -> None:
        if self._layers_pending():
            self._bring_up_soon()
        else:
            self.bring_up()

    def show_plot(self, plot: QWidget) -> None:
        self.bring_up()
        for tabs in (self.tabs, self.beside):
            if tabs.indexOf(plot) >= 0:
                tabs.setCurrentWidget(plot)
        if self.beside.indexOf(plot) >= 0 and self.tabs.currentWidget() is self.figures:
            self.tabs.setCurrentWidget(self.timeline)

    def _show_wanted(self, key: str) -> None:
        plot = {"raw": self.timeline, "motion": self.shifts}.get(key, self.figures)
        self.show_plot(plot)
        if plot is self.figures:
            self.figures.choose(key)
        elif plot is self.timeline:
            self.timeline.series.choose(key)

    def _refresh(self) -> None:
        session = self._bench.session
        self.tabs.setTabVisible(1, session.outputs.motion is not None)
        self.tabs.setTabVisible(2, session.result is not None)
        tuned, cells = bool(session.result and session.result.covariates), self._bench.selection.cells
        self.beside.setTabVisible(1, tuned)
        if self._seen.changed("cells", cells and cells.labels) and tuned:
            self.beside.setCurrentWidget(self.trajectory if cells is None else self.tuning)
        is_read = session.outputs.recording is not None
        if self._seen.changed("recording", session.opened, is_read) and is_read:
            self._bring_up_soon()

    def _show_controls(self) -> None:
        for plot in (self.timeline, self.figures, self.trajectory, self.tuning):
            plot.controls.setVisible(plot in (self.tabs.currentWidget(), self.beside.currentWidget()))
        self.beside.setVisible(self.tabs.currentWidget() is not self.figures)  # they need the whole width


def _tabs(controls: QWidget, *pages: tuple[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget()
    tabs.setStyleSheet(TIGHT_TABS + "QTabBar::tab { padding: 3px 2px; }")
    tabs.setMinimumWidth(200)
    tabs.setUsesScrollButtons(False)
    for title, page in pages:
        tabs.addTab(page, title)
    tabs.setCornerWidget(controls)
    return tabs
