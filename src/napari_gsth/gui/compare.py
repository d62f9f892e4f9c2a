"""Plugins > Compare: whether groups of recordings, or intervals of them, differ."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from napari import Viewer
from qtpy.QtWidgets import QCheckBox, QScrollArea

from .controls import Fold, Message, Table, button, form_rows, line_edit, page, tip, unwrapped
from .dialogs import open_in_browser
from .opening import open_beside
from .path_pickers import SHEETS, WIDTH_PX, PathField, PathList
from .setting_names import in_window_words
from .worker import Worker

if TYPE_CHECKING:
    from ..cohort.compare.comparison import Comparison


class Compare(QScrollArea):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self._viewer = unwrapped(napari_viewer)
        self._folders: list[Path] = []
        self._report = Path()
        self.results = PathList("Result folders, or the folder that a batch wrote.", False, self._suggest_out)
        self.sheet = PathField("", "A table with the columns recording, group and animal.", SHEETS)
        self.intervals = line_edit(
            "whole recordings", "Annotated intervals to compare, such as: before, after"
        )
        self.out = PathField("", "The folder for the report and its tables.")
        self.by = line_edit("group", "The sheet's column that holds the groups.")
        self.predict = line_edit("nothing", "A column of numbers in the sheet to predict, such as dose.")
        self.annotations = PathField(
            "each result's own", "One table of intervals for all the results.", SHEETS
        )
        self.whole = _tick(
            "Keep recordings whole", "Do not match groups that differ in size, frame rate or noise."
        )
        self.mixed_settings = _tick(
            "Allow mixed settings",
            "Compare results that were made with different settings, or are out of date.",
        )
        self.graphs = _tick(
            "Graph network", "Also tell the groups apart from the cell graph. Needs the extra 'learn'."
        )
        self.run_button = button("Compare", "Test the groups, and write the report.", self.run)
        self.worker, self.answer, self.notes = Worker(), Message(), Message()
        self.report_button = button(
            "Open report",
            "Figures, tests and methods, in the browser.",
            lambda: open_in_browser(self._report),
        )
        self.table = Table("Double-click a recording to open its result.")
        self.table.cellDoubleClicked.connect(
            lambda number, _: open_beside(self, self._viewer, self._folders[number])
        )
        self.worker.busy_changed.connect(self.run_button.setDisabled)
        further = form_rows(
            [("Group by", self.by), ("Predict", self.predict), ("Intervals from", self.annotations)]
        )
        page(
            Message("Results"),
            self.results,
            form_rows([("Sheet", self.sheet), ("Intervals", self.intervals), ("Report in", self.out)]),
            Fold(
                "Advanced",
                "Other columns, and safeguards.",
                further,
                self.whole,
                self.mixed_settings,
                self.graphs,
                quiet=True,
            ),
            *(self.run_button, self.worker, self.answer, self.notes, self.report_button, self.table),
            parent=self,
        )
        self.setMinimumWidth(WIDTH_PX)
        self._clear()

    def run(self) -> None:
        with self.worker.message.refusals():
            results, out = self.results.paths, self.out.required("the results and a folder for the report")
            options = {
                "sheet": self.sheet.path,
                "by": self.by.text().strip() or None,
                "intervals": self.intervals.text(),
                "annotations": self.annotations.path,
                "predict": self.predict.text().strip() or None,
                "whole": self.whole.isChecked(),
                "mixed_settings": self.mixed_settings.isChecked(),
                "graphs": self.graphs.isChecked(),
            }
            if self.worker.start(lambda: _compare_into(out, results, options), self._show):
                self._clear()
                self._report = out / "report.html"

    def _clear(self) -> None:
        for part in (self.answer, self.notes, self.report_button, self.table):
            part.hide()

    def _show(self, comparison: "Comparison") -> None:
        table, header = comparison.table, ["Recording", "Group"]
        columns = [table["recording"], table["group"]]
        for title, classes in (("Predicted", comparison.classes), ("By graph", comparison.graph_classes)):
            if classes is not None:
                header.append(title)
                columns.append(classes.predicted)
        self._folders = list(table["folder"])
        self.table.fill(header, list(zip(*columns, strict=True)))
        self.answer.say("\n\n".join(comparison.findings))
        self.notes.warn(in_window_words("\n\n".join(comparison.notes)))
        self.report_button.show()

    def _suggest_out(self) -> None:
        if self.out.path is None and self.results.paths:
            self.out.path = self.results.paths[0].parent / "gsth-comparison"


def _compare_into(out: Path, results: list[Path], options: dict[str, Any]) -> "Comparison":
    from ..cohort.compare.saving import compare_into

    return compare_into(out, results, **options)


def _tick(text: str, tooltip: str) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(tip(tooltip))
    return box
