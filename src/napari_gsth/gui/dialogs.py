"""Every question that stops the user, and the way out to the browser."""

from pathlib import Path

from qtpy.QtCore import Qt, QUrl
from qtpy.QtGui import QDesktopServices
from qtpy.QtWidgets import QFileDialog, QMessageBox, QWidget


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """The answer that was clicked, or None for Cancel. The first answer is the default."""
    box = QMessageBox(QMessageBox.Icon.Question, "napari-gsth", question, parent=parent.window())
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(buttons[0])
    box.exec()
    clicked = box.clickedButton()
    box.deleteLater()
    return answers[buttons.index(clicked)] if clicked in buttons else None


def open_path(parent: QWidget, title: str, kinds: str = "") -> Path | None:
    return _path(QFileDialog.getOpenFileName(parent, title, "", kinds)[0])


def open_folder(parent: QWidget, title: str) -> Path | None:
    return _path(QFileDialog.getExistingDirectory(parent, title))


def save_path(parent: QWidget, title: str, suggestion: Path, *suffixes: str) -> Path | None:
    """A path to write to, which ends in one of the suffixes, if any are given."""
    kinds = [f"{suffix[1:].upper()} (*{suffix})" for suffix in suffixes]
    name, kind = QFileDialog.getSaveFileName(parent, title, str(suggestion), ";;".join(kinds))
    path = _path(name)
    if path is None or not suffixes or path.suffix.lower() in suffixes:
        return path
    path = path.with_name(path.name + suffixes[kinds.index(kind) if kind in kinds else 0])
    # The dialog asked about the name as typed, not about this one.
    return None if path.exists() and not ask(parent, f"{path} exists. Replace it?", "Replace") else path


def _path(name: str) -> Path | None:
    return Path(name) if name else None


def open_in_browser(page: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(page)))
