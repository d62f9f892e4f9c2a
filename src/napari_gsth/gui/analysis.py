"""The Analysis dock."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari import Viewer
from qtpy.QtCore import QObject, QSize, Qt, QTimer
from qtpy.QtWidgets import QLabel, QSizePolicy, QWidget

from ..settings import Settings
from . import dialogs, garbage
from .controls import DOCK_WIDTH_PX, append, column, unwrapped

if TYPE_CHECKING:
    from .panels.dock import Panel

# What the panel needs that knows no Qt, and so can be imported on another thread.
_LIBRARIES = (
    "pipeline",
    "report.saving",
    "io.exports.graphml",
    "drawing.covariate_cells",
    "drawing.events",
    "toolbox.events",
    "toolbox.ensembles",
)
_TURN_MS = 20
_LOGS, _RECORDING = "Stimuli or behaviour", "Another recording"


class Analysis(QWidget):
    """The widget that napari docks. Closing the dock loses nothing: the next one shows the same `panel`.

    The panel is made over several turns of the event loop, so that the window never waits for all of it.
    """

    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self._viewer, self._waiting = unwrapped(napari_viewer), QLabel("Loading…")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        column(self._waiting, parent=self)
        self.setAcceptDrops(True)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)
        self._window = self._viewer.window.main_menu.window()
        if self._window.findChild(QObject, "Workbench") is None:  # by name, since it is not imported yet
            garbage.freeze(self._viewer)
        self._imports = ThreadPoolExecutor(1).submit(_import_libraries)
        self._steps, self._turns = self._build(), QTimer(self)
        self._turns.timeout.connect(self._take_turn)
        self._turns.start(_TURN_MS)

    def sizeHint(self) -> QSize:
        return QSize(DOCK_WIDTH_PX, 500)

    @property
    def panel(self) -> "Panel":
        """Asking for it finishes it at once."""
        self._imports.result()
        for _ in self._steps:
            pass
        return self._panel

    def _take_turn(self) -> None:
        if self._imports.done():
            next(self._steps, None)

    def _build(self) -> Iterator[None]:
        from .workbench import Workbench

        yield
        from .panels.dock import Panel
        from .warm_up import WarmUp

        yield
        if (bench := self._window.findChild(Workbench)) is None:
            garbage.freeze(self._viewer)
            bench = Workbench(self._viewer, self._window)
            bench.closing.connect(garbage.thaw)
        earlier, bench.shell = bench.shell, self
        self._panel: Panel = earlier.panel if earlier else Panel(bench)
        self._panel.hide()
        append(self, self._panel)
        if earlier is None:
            yield from self._panel.build()
        self._turns.stop()
        self._waiting.hide()
        self._panel.show()
        if bench.session.outputs.recording is not None:
            self._panel.plots.bring_up()
        self.warm_up: WarmUp = earlier.warm_up if earlier else WarmUp(bench, self._panel.scene.shelf)

    def dragEnterEvent(self, event: Any) -> None:
        urls = event.mimeData().urls()
        event.setAccepted(bool(urls) and all(url.isLocalFile() for url in urls))

    def dropEvent(self, event: Any) -> None:
        """On the dock, a file or folder opens without napari's question of which reader to use."""
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls()]
        # A question must not hold up the file manager.
        QTimer.singleShot(0, lambda: self._take_dropped(paths))

    def _take_dropped(self, paths: list[Path]) -> None:
        """A table may hold the open recording's stimuli as well as another's traces, so the user is asked."""
        bench = self.panel.bench
        from .panels.logs import SUFFIXES, add_logs

        source, answer = bench.session.source, _RECORDING
        if source and all(path.suffix.lower() in SUFFIXES and path != source.path for path in paths):
            question = (
                f"Does {paths[0].name} hold stimuli or behaviour of {source.name}, or another recording?"
            )
            answer = _LOGS if len(paths) > 1 else dialogs.ask(self, question, _LOGS, _RECORDING) or ""
        if answer == _LOGS:
            add_logs(bench, *paths)
        elif len(paths) > 1:
            bench.message.warn(
                "Drop one recording, and then its tables of stimuli. Batch takes many recordings."
            )
        elif answer:
            bench.open(paths[0])

    def open(self, path: Path) -> None:
        """Open a movie, a table of traces or a result folder."""
        self.panel.bench.open(path)

    def settings(self) -> Settings:
        return self.panel.bench.settings()


def _import_libraries() -> None:
    for name in _LIBRARIES:
        import_module(f"..{name}", __package__)
