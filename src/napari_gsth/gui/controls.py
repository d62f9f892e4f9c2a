"""The small parts that every panel is built from."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from typing import Any, cast

from napari import Viewer
from qtpy.QtCore import QObject, QSignalBlocker, QSize, Qt, QTimer
from qtpy.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..errors import InputError
from .setting_names import in_window_words

SPACING = 4
DOCK_WIDTH_PX = 340
MOST_ROWS = 6
# A press and a release this close together, in screen pixels, are a click and not a drag.
CLICK_PX = 4
# What a drop-down list needs beside its label.
_ARROW_PX = 32
TIGHT_TABS = "QTabWidget::pane { padding: 0; margin: 0; } QTabBar::tab { padding: 3px 6px; }"


def tip(text: str) -> str:
    """A tooltip that wraps, and in which markup stays text."""
    return f"<p>{escape(text)}</p>"


def button(text: str, tooltip: str, action: Callable[[], object]) -> QPushButton:
    widget = QPushButton(text)
    widget.setToolTip(tip(tooltip))
    widget.clicked.connect(lambda: action())
    return widget


def menu_button(text: str, tooltip: str, actions: Mapping[str, Callable[[], object]]) -> QPushButton:
    widget = button(f"{text} ▾", tooltip, lambda: menu.popup(widget.mapToGlobal(widget.rect().bottomLeft())))
    menu = QMenu(widget)
    for title, action in actions.items():
        menu.addAction(title, action)
    return widget


def form_rows(rows: Sequence[tuple[str, QWidget]], parent: QWidget | None = None) -> QWidget:
    """Labelled controls. Each label takes its control's tooltip."""
    holder = QWidget() if parent is None else parent
    layout = QFormLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(SPACING)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, control in rows:
        label = QLabel(title)
        label.setToolTip(control.toolTip())
        control.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        control.setMinimumWidth(90)
        layout.addRow(label, control)
    return holder


def row(*widgets: QWidget, parent: QWidget | None = None) -> QWidget:
    """The widgets side by side, in `parent` or in a new widget."""
    return _filled(QHBoxLayout(), widgets, parent)


def column(*widgets: QWidget, parent: QWidget | None = None) -> QWidget:
    """The widgets one above the other, in `parent` or in a new widget."""
    return _filled(QVBoxLayout(), widgets, parent)


def append(holder: QWidget, *widgets: QWidget) -> None:
    """Add the widgets to a row or a column."""
    for widget in widgets:
        cast(QBoxLayout, holder.layout()).addWidget(widget)


def _filled(layout: QBoxLayout, widgets: tuple[QWidget, ...], parent: QWidget | None) -> QWidget:
    holder = QWidget() if parent is None else parent
    holder.setLayout(layout)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(SPACING)
    append(holder, *widgets)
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

    def refuse(self, error: InputError) -> None:
        self.warn(in_window_words(str(error)))

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Show an InputError that the block raises, in place of raising it."""
        try:
            yield
        except InputError as error:
            self.refuse(error)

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
        background = "background: transparent;" if quiet else ""
        self.heading.setStyleSheet(f"QPushButton {{ text-align: left; padding: 3px; {background} }}")
        self.status = QLabel()
        self.status.setStyleSheet("background: transparent; padding-right: 4px;")
        self.status.setTextFormat(Qt.TextFormat.PlainText)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row(self.status, parent=self.heading)
        self.content = column(*content)
        self.content.setContentsMargins(0 if quiet else 6, 0, 0, SPACING)
        column(self.heading, self.content, parent=self)
        self.set_open(False)

    def add(self, *widgets: QWidget) -> None:
        append(self.content, *widgets)

    @property
    def is_open(self) -> bool:
        return not self.content.isHidden()

    def set_open(self, opened: bool) -> None:
        self.content.setVisible(opened)
        self.heading.setText(f"{'▾' if opened else '▸'} {self._title}")


class Choice(QComboBox):
    """A drop-down list of keys and their labels. `action` is called when the user picks one.

    Where room is scarce, it is just as wide as the text `as_wide_as`.
    """

    def __init__(
        self, tooltip: str, action: Callable[[], object] = lambda: None, as_wide_as: str = ""
    ) -> None:
        super().__init__()
        self._labels: dict[Any, str] = {}
        self._as_wide_as = as_wide_as
        self.setToolTip(tip(tooltip))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(7)
        self.setStyleSheet("QComboBox { padding: 3px 0 3px 6px; min-width: 60px; }")
        if as_wide_as:
            self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.activated.connect(lambda _: action())

    @property
    def key(self) -> Any:
        return list(self._labels)[self.currentIndex()] if self.currentIndex() >= 0 else None

    @key.setter
    def key(self, key: Any) -> None:
        self.setCurrentIndex(list(self._labels).index(key) if key in self._labels else 0)

    def sizeHint(self) -> QSize:
        size = super().sizeHint()
        if self._as_wide_as:
            size.setWidth(self.fontMetrics().horizontalAdvance(self._as_wide_as) + _ARROW_PX)
        return size

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: Any) -> None:
        """Qt would cut a long label off in the middle of a letter."""
        option, room = QStyleOptionComboBox(), self.width() - _ARROW_PX + 2
        self.initStyleOption(option)
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, room
        )
        with QStylePainter(self) as painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def offer(self, labels: dict[Any, str]) -> None:
        """Replace the list. The choice stays if it is still there."""
        if list(labels.items()) != list(self._labels.items()):
            key, self._labels = self.key, labels
            self.clear()
            self.addItems(list(labels.values()))
            if popup := self.view():
                popup.setMinimumWidth(popup.sizeHintForColumn(0) + 16)
            self.key = key


def style_table(table: QTableView, tooltip: str) -> None:
    head, side = cast(QHeaderView, table.horizontalHeader()), cast(QHeaderView, table.verticalHeader())
    table.setToolTip(tip(tooltip))
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    table.setStyleSheet(
        "QHeaderView::section { padding: 2px; } QTableView::indicator { border: 1px solid grey; }"
    )
    table.setShowGrid(False)
    table.setWordWrap(False)
    side.hide()
    side.setDefaultSectionSize(table.fontMetrics().height() + 6)
    head.setMinimumSectionSize(24)
    head.setHighlightSections(False)


def fit_rows(table: QTableView, rows: int, most: int) -> None:
    """Make the table as high as its rows, up to a limit. Without any it is hidden."""
    head, side = cast(QHeaderView, table.horizontalHeader()), cast(QHeaderView, table.verticalHeader())
    table.setFixedHeight(head.sizeHint().height() + min(rows, most) * side.defaultSectionSize() + 6)
    table.setVisible(rows > 0)


class Table(QTableWidget):
    """Plain text in rows that are selected whole. It is as high as its rows, up to a limit."""

    def __init__(self, tooltip: str) -> None:
        super().__init__()
        self._head = cast(QHeaderView, self.horizontalHeader())
        style_table(self, tooltip)

    def fill(
        self, header: Sequence[str], rows: Sequence[Sequence[object]], editable: Collection[int] = ()
    ) -> None:
        """Show these rows, without sending signals. The first column takes the spare width."""
        with QSignalBlocker(self):
            self.clearSelection()
            self.setColumnCount(len(header))
            self.setRowCount(len(rows))
            self.setHorizontalHeaderLabels(header)
            self._head.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
            for number, values in enumerate(rows):
                for place, value in enumerate(values):
                    item = QTableWidgetItem(str(value))
                    if place not in editable:
                        item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                    self.setItem(number, place, item)
        self.resizeColumnsToContents()
        self._head.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        fit_rows(self, len(rows), MOST_ROWS)

    def cell(self, row: int, column: int) -> QTableWidgetItem:
        return cast(QTableWidgetItem, self.item(row, column))

    def selected_rows(self) -> set[int]:
        return {index.row() for index in self.selectedIndexes()}


def delayed(parent: QObject, milliseconds: int, action: Callable[[], object]) -> Callable[[], None]:
    """A function that has `action` done once the calls to it have paused for this long."""
    timer = QTimer(parent)
    timer.setSingleShot(True)
    timer.timeout.connect(action)
    return lambda: timer.start(milliseconds)


def line_edit(placeholder: str, tooltip: str) -> QLineEdit:
    widget = QLineEdit()
    widget.setPlaceholderText(placeholder)
    widget.setToolTip(tip(tooltip))
    return widget


def page(*widgets: QWidget, parent: QScrollArea) -> None:
    """Fill a scrolling page from the top."""
    content = column(*widgets, QWidget())
    content.setContentsMargins(2, SPACING, 2, 0)
    cast(QBoxLayout, content.layout()).setStretch(len(widgets), 1)
    parent.setWidget(content)
    parent.setWidgetResizable(True)
    parent.setFrameShape(QScrollArea.Shape.NoFrame)
    parent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)


def unwrapped(viewer: Viewer) -> Viewer:
    """The viewer behind the proxy that napari gives a widget.

    The proxy wraps each value anew on every access. Layers are known by identity, and settings are pickled.
    """
    return getattr(viewer, "__wrapped__", viewer)
