"""The small parts that every panel is built from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape

from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from ..errors import InputError

SPACING = 4


def tip(text: str) -> str:
    """A tooltip that wraps, and in which markup stays text."""
    return f"<p>{escape(text)}</p>"


def button(text: str, tooltip: str, action: Callable[[], object]) -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tip(tooltip))
    widget.clicked.connect(lambda: action())
    return widget


def row(*widgets: QWidget, parent: QWidget | None = None) -> QWidget:
    """The widgets side by side, in `parent` or in a new widget."""
    return _filled(QHBoxLayout(), widgets, parent)


def column(*widgets: QWidget, parent: QWidget | None = None) -> QWidget:
    """The widgets one above the other, in `parent` or in a new widget."""
    return _filled(QVBoxLayout(), widgets, parent)


def _filled(layout: QBoxLayout, widgets: tuple[QWidget, ...], parent: QWidget | None) -> QWidget:
    holder = QWidget() if parent is None else parent
    holder.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(SPACING)
    for widget in widgets:
        layout.addWidget(widget)
    return holder


class Message(QLabel):
    """Wrapped plain text, hidden while it is empty."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        # A long path in a message must not widen the dock.
        policy = self.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        self.setSizePolicy(policy)
        if not text:
            self.hide()

    def say(self, text: str) -> None:
        self._show(text, "")

    def warn(self, text: str) -> None:
        self._show(text, "QLabel { background: rgba(230, 140, 30, 70); border-radius: 3px; padding: 4px; }")

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Show an InputError that the block raises, in place of raising it."""
        try:
            yield
        except InputError as error:
            self.warn(str(error))

    def _show(self, text: str, style: str) -> None:
        if style != self.styleSheet():
            self.setStyleSheet(style)
        self.setText(text)
        self.setVisible(bool(text))


class Fold(QWidget):
    """A heading that shows or hides its content, with room for a status at its right."""

    def __init__(self, title: str, tooltip: str, *content: QWidget, quiet: bool = False) -> None:
        super().__init__()
        self._title = title
        self.heading = button("", tooltip, lambda: self.set_open(not self.is_open))
        self.heading.setStyleSheet(
            f"QPushButton {{ text-align: left; padding: 3px; {'background: transparent;' * quiet} }}"
        )
        self.status = QLabel()
        self.status.setStyleSheet("background: transparent; padding-right: 4px;")
        self.status.setTextFormat(Qt.TextFormat.PlainText)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row(self.status, parent=self.heading)
        self.content = column(*content)
        self.content.setContentsMargins(0 if quiet else 6, 0, 0, SPACING)
        column(self.heading, self.content, parent=self)
        self.set_open(False)

    @property
    def is_open(self) -> bool:
        return not self.content.isHidden()

    def set_open(self, opened: bool) -> None:
        self.content.setVisible(opened)
        self.heading.setText(f"{'▾' if opened else '▸'} {self._title}")
