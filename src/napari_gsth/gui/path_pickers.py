"""Controls that choose one path, or several."""

from collections.abc import Callable, Iterable
from pathlib import Path

from qtpy.QtCore import Qt
from qtpy.QtGui import QDragEnterEvent, QDropEvent
from qtpy.QtWidgets import QFileDialog, QListWidget, QWidget

from ..errors import InputError
from .controls import button, column, line_edit, row, tip
from .dialogs import open_folder, open_path

SHEETS = "Tables (*.csv *.tsv *.txt *.xlsx)"
LIST_ROWS = 4
WIDTH_PX = 330
"""The least in which a dock of these controls shows enough of a path."""


class PathField(QWidget):
    """A path to type or browse for. Without `kinds`, it is a folder."""

    def __init__(self, placeholder: str, tooltip: str, kinds: str | None = None) -> None:
        super().__init__()
        self.edit = line_edit(placeholder, tooltip)
        self.setToolTip(tip(tooltip))
        self._kinds = kinds
        row(self.edit, button("…", tooltip, self._browse), parent=self)

    @property
    def path(self) -> Path | None:
        return Path(text).expanduser().absolute() if (text := self.edit.text().strip()) else None

    @path.setter
    def path(self, path: Path | None) -> None:
        self.edit.setText(str(path or ""))

    def required(self, what: str) -> Path:
        if self.path is None:
            raise InputError(f"Choose {what} first.")
        return self.path

    def _browse(self) -> None:
        chosen = (
            open_folder(self, "Choose") if self._kinds is None else open_path(self, "Choose", self._kinds)
        )
        self.path = chosen or self.path


class PathList(QWidget):
    """Folders, and files if `with_files`, which may also be dropped on it."""

    def __init__(self, tooltip: str, with_files: bool, changed: Callable[[], object] = lambda: None) -> None:
        super().__init__()
        self._changed = changed
        self.list = QListWidget()
        self.list.setToolTip(tip(tooltip))
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.list.setFixedHeight(LIST_ROWS * (self.fontMetrics().height() + 4))
        buttons = [button("Add folder…", tooltip, lambda: self.add([open_folder(self, "Add a folder")]))]
        if with_files:
            buttons.append(button("Add files…", tooltip, self._add_files))
        buttons.append(button("Remove", "Take the selected ones, or else all, off the list.", self._remove))
        column(self.list, row(*buttons), parent=self)
        self.setAcceptDrops(True)

    @property
    def paths(self) -> list[Path]:
        return [Path(item.text()) for item in map(self.list.item, range(self.list.count())) if item]

    def add(self, paths: Iterable[Path | None]) -> None:
        self.list.addItems([str(path) for path in paths if path and path not in self.paths])
        self._changed()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and (data := event.mimeData()):
            event.setAccepted(data.hasUrls())

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (data := event.mimeData()):
            self.add(Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile())

    def _add_files(self) -> None:
        self.add(map(Path, QFileDialog.getOpenFileNames(self, "Add recordings")[0]))

    def _remove(self) -> None:
        chosen = [index.row() for index in self.list.selectedIndexes()] or range(self.list.count())
        for number in sorted(chosen, reverse=True):
            self.list.takeItem(number)
        self._changed()
