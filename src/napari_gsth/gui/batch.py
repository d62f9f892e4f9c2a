"""Plugins > Batch: many recordings with one set of settings."""

from collections import deque
from functools import partial
from typing import TYPE_CHECKING, cast

from napari import Viewer
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QHeaderView, QScrollArea, QSpinBox

from ..settings import Settings
from . import dialogs
from .controls import Fold, Message, Table, button, form_rows, line_edit, page, row, tip, unwrapped
from .launch import PLUGIN, current_settings
from .opening import open_beside
from .path_pickers import SHEETS, WIDTH_PX, PathField, PathList
from .setting_names import differences, for_any_recording, in_window_words
from .worker import Worker

if TYPE_CHECKING:
    from ..cohort.batch import Outcome, Plan

REFRESH_MS = 150
MOST_ROWS = 14


class Batch(QScrollArea):
    def __init__(self, napari_viewer: Viewer) -> None:
        super().__init__()
        self._viewer = unwrapped(napari_viewer)
        self._plan: Plan | None = None
        self._outcomes: list[Outcome] = []
        # The batch's thread outlives a closed dock, so it is given a queue and no widget.
        self._news: deque[Outcome] = deque()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._show_news)
        self.inputs = PathList("Movies or tables of traces, or folders of them.", True, self._suggest_out)
        self.out = PathField("", "The folder that will hold a result for each recording.")
        self.settings_file = PathField(
            "from the Analysis dock",
            "A settings file, such as a result's settings.toml.",
            "Settings (*.toml)",
        )
        self.sheet = PathField(
            "optional", "A table with a row for each recording: its group, animal, frame rate...", SHEETS
        )
        self.workers = QSpinBox()
        self.workers.setSpecialValueText("automatic")
        self.workers.setToolTip(tip("How many recordings this computer analyses at once."))
        self.scheduler = line_edit("this computer", "The address of a running Dask scheduler.")
        self.run_button = button("Run", "Analyse whatever is missing or has changed.", self.run)
        self.worker, self.used, self.notes, self.detail = Worker(), Message(), Message(), Message()
        self.table = Table("Click a recording to read its finding. Double-click to open its result.")
        self.table.currentCellChanged.connect(self._show_detail)
        self.table.cellDoubleClicked.connect(self._open)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.hide()
        self.index_button = button("Open index", "Show every finding in the browser.", self._open_index)
        self.compare_button = button("Compare…", "Test whether the groups differ.", self._compare)
        self._next_steps = row(self.index_button, self.compare_button)
        self._next_steps.hide()
        self.worker.busy_changed.connect(self.run_button.setDisabled)
        cluster = form_rows([("Workers", self.workers), ("Scheduler", self.scheduler)])
        page(
            Message("Recordings"),
            self.inputs,
            form_rows([("Results in", self.out), ("Settings", self.settings_file), ("Sheet", self.sheet)]),
            Fold("Where it runs", "By default, on every core of this computer.", cluster, quiet=True),
            *(self.run_button, self.worker, self.used, self.notes, self.table, self.detail, self._next_steps),
            parent=self,
        )
        self.setMinimumWidth(WIDTH_PX)

    def run(self) -> None:
        with self.worker.message.refusals():
            inputs, sheet, file = self.inputs.paths, self.sheet.path, self.settings_file.path
            out = self.out.required("the recordings and a folder for results")
            settings = Settings.from_file(file) if file else self._dock_settings()
            if settings is None:
                return

            def plan() -> "Plan":
                from ..cohort.batch import plan_batch

                return plan_batch(inputs, out, settings, sheet=sheet)

            if self.worker.start(plan, self._start):
                self.used.say(f"Settings: {'; '.join(differences(settings, Settings())) or 'the defaults'}.")

    def _dock_settings(self) -> Settings | None:
        """None if the user cancels. One recording's frame rate would give the others false periods."""
        settings = current_settings(self._viewer)
        general = for_any_recording(settings)
        if settings == general:
            return settings
        listed = "\n".join(differences(settings, general))
        question = f"In the Analysis dock, these were set for one recording:\n\n{listed}"
        answers = {"Leave them out": general, "Use them for all": settings}
        return answers.get(dialogs.ask(self, question, *answers) or "")

    def _start(self, plan: "Plan") -> None:
        from ..cohort.batch import Outcome, run_batch

        self._plan, self._outcomes, self._news = plan, list(map(Outcome, plan.jobs)), deque()
        self.table.fill(
            ["Recording", "State", "Finding"], [[job.folder.name, "up to date", ""] for job in plan.jobs]
        )
        header = cast(QHeaderView, self.table.horizontalHeader())
        rows = min(len(plan.jobs), MOST_ROWS) + 1.5
        self.table.setFixedHeight(round(rows * self.table.rowHeight(0)))
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Interactive)
        wanted = max(self.table.sizeHintForColumn(0), header.sectionSizeHint(0))
        header.resizeSection(0, min(wanted, self.width() // 3))
        header.setStretchLastSection(True)
        self._news.extend(self._outcomes)
        self._show_news()
        self._timer.start(REFRESH_MS)
        self.notes.warn(" ".join(plan.notes))
        self.detail.say("")
        self._next_steps.show()
        scheduler = self.scheduler.text().strip() or None
        workers = None if scheduler else self.workers.value() or None
        work = partial(run_batch, plan, workers=workers, scheduler=scheduler, listener=self._news.append)
        self.worker.start(work, self._finish)

    def _finish(self, outcomes: "list[Outcome]") -> None:
        from ..cohort.batch.overview import tally

        self._timer.stop()
        self._show_news()
        self.worker.message.say(tally(outcomes))

    def _show_news(self) -> None:
        while self._news:
            outcome = self._news.popleft()
            number = next(place for place, one in enumerate(self._outcomes) if one.job is outcome.job)
            self._outcomes[number] = outcome
            for place, text in ((1, outcome.status), (2, _gist(outcome))):
                self.table.cell(number, place).setText(text)
                self.table.cell(number, place).setToolTip(tip(outcome.finding or text))
            if number == self.table.currentRow():
                self._show_detail(number)

    def _show_detail(self, number: int, *_: int) -> None:
        if 0 <= number < len(self._outcomes):
            outcome = self._outcomes[number]
            finding = in_window_words(outcome.finding or outcome.status)
            self.detail.say(f"{outcome.job.folder.name}: {finding}")

    def _open(self, number: int, *_: int) -> None:
        if self._outcomes[number].summary is not None:
            open_beside(self, self._viewer, self._outcomes[number].job.folder)

    def _suggest_out(self) -> None:
        if self.out.path is None and self.inputs.paths:
            first = self.inputs.paths[0]
            self.out.path = (first if first.is_dir() else first.parent) / "gsth-results"

    def _open_index(self) -> None:
        if self._plan is not None:
            dialogs.open_in_browser(self._plan.out / "index.html")

    def _compare(self) -> None:
        if self._plan is not None:
            dock, compare = self._viewer.window.add_plugin_dock_widget(PLUGIN, "Compare", tabify=True)
            compare.results.add([self._plan.out])
            compare.sheet.path = self.sheet.path or compare.sheet.path
            dock.show()
            dock.raise_()


def _gist(outcome: "Outcome") -> str:
    """The few words that fit the table."""
    summary = outcome.summary
    if summary is None:
        return "click to see why" if outcome.status == "failed" else outcome.message
    if found := [loop for loop in summary.loops if loop.significant]:
        one = "ring" if found[0].kind == "ring" else f"loop of {found[0].pace(summary.frame_rate)}"
        return one if len(found) == 1 else f"{len(found)} loops"
    cautions = [loop.verdict for loop in summary.loops if loop.artefact or loop.p_value is None]
    return cautions[0] if cautions else "no loop"
