"""Every cell with its measures, to sort, and to accept or reject by key or by threshold."""

from collections.abc import Iterable

import pandas as pd
from qtpy.QtWidgets import QWidget

from ..controls import Choice, button, column, line_edit, row
from ..listing import Listing
from ..seen import Seen
from ..workbench import Workbench

ACCEPT_KEY, REJECT_KEY = "A", "R"
_HEADERS = {"confidence": "Confidence", "area_px": "Size (px)", "snr": "Signal/noise"}


class CellList(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._seen = bench, Seen()
        self.table = Listing(
            f"Click a heading to sort. {REJECT_KEY} rejects the picked cell and {ACCEPT_KEY} accepts it; "
            "either goes on to the next. Rejected cells are grey.",
            most_rows=9,
        )
        self.table.chosen.connect(lambda label: bench.selection.choose_cell(int(label)))
        self.measure = Choice("The measure that the threshold is for.", self._count)
        self.threshold = line_edit("threshold", "Cells that lack the measure are left as they are.")
        self.threshold.textChanged.connect(self._count)
        self.below_button = button(
            "", "Reject every cell below the threshold.", lambda: self._judge(self._sides()[0], reject=True)
        )
        self.above_button = button(
            "", "Take every other cell back in.", lambda: self._judge(self._sides()[1], reject=False)
        )
        buttons = row(self.below_button, self.above_button)
        column(self.table, row(self.measure, self.threshold), buttons, parent=self)
        for key, reject in ((ACCEPT_KEY, False), (REJECT_KEY, True)):
            bench.viewer.bind_key(key, lambda _, reject=reject: self._judge_picked(reject), overwrite=True)
        bench.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        session, cell = self._bench.session, self._bench.selection.cell
        if self._seen.changed("cells", session.outputs.cells, session.outputs.traces):
            self._measures = measures = session.outputs.measures
            self.table.fill(
                measures.reset_index(names="Cell").set_axis(measures.index).rename(columns=_HEADERS)
            )
            self.measure.offer({name: _HEADERS[name] for name in measures})
            self.setVisible(not measures.empty)
            self._count()
        self.table.set_faint({*session.annotations.rejected})
        if self._seen.changed("cell", cell):
            self.table.mark(cell)

    def _sides(self) -> tuple[pd.Index, pd.Index]:
        """The cells below the threshold, and those that reach it."""
        values = self._measures.get(self.measure.key, pd.Series())
        threshold = pd.to_numeric(self.threshold.text().replace(",", "."), errors="coerce")
        return values.index[values < threshold], values.index[values >= threshold]

    def _count(self) -> None:
        below, above = self._sides()
        for control, text, cells in (
            (self.below_button, "Reject {} below", below),
            (self.above_button, "Accept {} above", above),
        ):
            control.setText(text.format(f"{len(cells):,}" if len(below) or len(above) else "all"))
            control.setEnabled(len(cells) > 0)

    def _judge(self, labels: Iterable[int], reject: bool) -> None:
        rejected, chosen = {*self._bench.session.annotations.rejected}, {*map(int, labels)}
        self._bench.session.annotate(
            rejected=tuple(sorted(rejected | chosen if reject else rejected - chosen))
        )

    def _judge_picked(self, reject: bool) -> None:
        """Only while the list is seen, so that a stray key on the movie rejects nothing."""
        cell, keys = self._bench.selection.cell, self.table.keys
        if cell in keys and cell is not None and self.isVisible():
            self._judge([cell], reject)
            self._bench.selection.choose_cell(int(keys[min(keys.get_loc(cell) + 1, len(keys) - 1)]))
