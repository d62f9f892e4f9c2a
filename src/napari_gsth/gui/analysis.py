"""The Analysis dock."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari import Viewer
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QApplication, QSizePolicy, QWidget

from ..settings import Settings
from .controls import column, unwrapped

if TYPE_CHECKING:
    from .panels.dock import Panel


class Analysis(QWidget):
    """The widget that napari docks. Closing the dock loses nothing: the next one shows the same `panel`."""

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            self.panel = _panel_of(unwrapped(napari_viewer))
        finally:
            QApplication.restoreOverrideCursor()
        column(self.panel, parent=self)
        bench = self.panel.bench
        bench.shell = self
        self.setAcceptDrops(True)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        if bench.session.outputs.recording is not None:
            self.panel.plots.bring_up()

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


def _panel_of(viewer: Viewer) -> "Panel":
    """Imported here, so that the cursor shows the wait for the libraries behind it."""
    from .panels.dock import Panel
    from .workbench import Workbench

    window = viewer.window.main_menu.window()
    bench = window.findChild(Workbench) or Workbench(viewer, window)
    return bench.shell.panel if bench.shell else Panel(bench)
