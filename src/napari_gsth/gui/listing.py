"""A table of findings or of cells, of any length, that sorts by a click on its header."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
from qtpy.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QHeaderView, QTableView

from ..wording import p_text
from .controls import MOST_ROWS, fit_rows, style_table

Texts = Mapping[str, Callable[[Any], str]]
_FAINT = QColor("#808890")
# The widths of the columns are taken from this many rows.
_MEASURED_ROWS = 30


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table, self.texts = pd.DataFrame(), cast(Texts, {})
        self.faint: Collection[object] = ()
        self.colours: Mapping[object, QColor] = {}

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return len(self.table)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return self.table.shape[1]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.table.columns[section] if shown and section < self.table.shape[1] else None

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            value, column = self.table.iat[index.row(), index.column()], self.table.columns[index.column()]
            return "" if pd.isna(value) else self.texts.get(column, _text)(value)
        if role == Qt.ItemDataRole.ForegroundRole and self.table.index[index.row()] in self.faint:
            return _FAINT
        if role == Qt.ItemDataRole.DecorationRole and index.column() == 0:
            return self.colours.get(self.table.index[index.row()])
        return None


class Listing(QTableView):
    chosen = Signal(object)
    """The user has turned to the row with this index."""

    def __init__(self, tooltip: str, most_rows: int = MOST_ROWS) -> None:
        super().__init__()
        self._rows, self._most_rows = _Rows(), most_rows
        self._marked: object = None
        self._sorted_by: tuple[str, bool] | None = None
        self.setModel(self._rows)
        style_table(self, tooltip)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self._head = cast(QHeaderView, self.horizontalHeader())
        self._head.setResizeContentsPrecision(_MEASURED_ROWS)
        self._head.sectionClicked.connect(self._sort)
        self.clicked.connect(lambda index: self.chosen.emit(self.keys[index.row()]))

    @property
    def keys(self) -> pd.Index:
        """The index of each row, from the top."""
        return self._rows.table.index

    def text(self, row: int, column: int) -> str:
        return self._rows.data(self._rows.index(row, column))

    def fill(
        self,
        table: pd.DataFrame,
        texts: Texts | None = None,
        faint: Collection[object] = (),
        colours: Mapping[object, QColor] | None = None,
    ) -> None:
        """`texts` writes the values of some columns. Rows may be grey, or have a swatch."""
        self._rows.texts, self._rows.faint, self._rows.colours = texts or {}, faint, colours or {}
        self._show(table)
        self._head.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.resizeColumnsToContents()
        if table.shape[1]:
            self._head.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        fit_rows(self, len(table), self._most_rows)

    def set_faint(self, faint: Collection[object]) -> None:
        self._rows.faint = faint
        if viewport := self.viewport():
            viewport.update()

    def mark(self, key: object) -> None:
        """Show this row as the chosen one, or with None no row."""
        self._marked, selection = key, cast(QItemSelectionModel, self.selectionModel())
        if key in self.keys:
            flags = QItemSelectionModel.SelectionFlag
            selection.setCurrentIndex(
                self._rows.index(self.keys.get_loc(key), 0), flags.ClearAndSelect | flags.Rows
            )
        else:
            selection.clear()

    def keyPressEvent(self, event: Any) -> None:
        if event.text().isalpha():
            event.ignore()  # letters are left to the viewer's keys
            return
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if (row := self.currentIndex().row()) not in (before, -1):
            self.chosen.emit(self.keys[row])

    def _sort(self, section: int) -> None:
        column = self._rows.table.columns[section]
        self._sorted_by = column, self._sorted_by != (column, True)
        self._show(self._rows.table)
        self.scrollToTop()

    def _show(self, table: pd.DataFrame) -> None:
        if self._sorted_by and self._sorted_by[0] in table:
            table = table.sort_values(self._sorted_by[0], ascending=self._sorted_by[1], kind="stable")
        self._rows.beginResetModel()
        self._rows.table = table
        self._rows.endResetModel()
        self.mark(self._marked)


def p_number(p_value: float, least: float) -> str:
    """A p-value for a column that is headed "p"."""
    return p_text(p_value, least).removeprefix("p ").removeprefix("= ")


def _text(value: Any) -> str:
    if not isinstance(value, float | np.floating):
        return str(value)
    size = abs(float(value))
    return f"{value:.0f}" if size >= 100 else f"{value:.1f}" if size >= 10 else f"{value:.2f}"
