"""The files of stimuli and behaviour, and the offset between their clock and the recording's."""

from pathlib import Path

from qtpy.QtCore import QSignalBlocker
from qtpy.QtWidgets import QDoubleSpinBox

from .. import dialogs
from ..controls import Fold, Message, Table, button, form_rows, row, tip
from ..forms import SettingsForm
from ..seen import Seen
from ..setting_names import in_window_words
from ..workbench import Workbench

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".nwb")
KINDS = f"Tables and NWB ({' '.join(f'*{suffix}' for suffix in SUFFIXES)});;All files (*)"
_HOW = (
    "Drop a table on this dock. Trials have the columns start_s, stop_s and one for each property. "
    "Measurements have time_s, or one row a frame."
)
# A log may count from 1970.
_LARGEST_OFFSET_S = 1e10


def add_logs(bench: Workbench, *paths: Path | None) -> None:
    if added := [path for path in paths if path]:
        bench.use_covariates([*bench.session.settings.covariates.files, *added])


class Logs(Fold):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(
            "Stimuli and behaviour", "Trials, or measurements such as running speed, to relate the cells to."
        )
        self._bench, self._seen = bench, Seen()
        self.files, self.notes = Table("The files that are read."), Message()
        self.add_button = button(
            "Add a file…",
            _HOW,
            lambda: add_logs(bench, dialogs.open_path(self, "Stimuli or behaviour", KINDS)),
        )
        self.remove_button = button(
            "Remove", "Take the selected files, or else all, off the list.", self._remove
        )
        self.offset = QDoubleSpinBox()
        self.offset.setRange(-_LARGEST_OFFSET_S, _LARGEST_OFFSET_S)
        self.offset.setDecimals(3)
        self.offset.setKeyboardTracking(False)
        self.offset.setToolTip(
            tip("Added to the files' times. Lanes and curves follow at once, and the tests after Run all.")
        )
        self.offset.valueChanged.connect(self._move)
        bench.form_readers.append(self.offset.interpretText)
        self.form = SettingsForm("covariates", without=("covariates.files", "covariates.offset_s"))
        offset = form_rows([("Clock offset (s)", self.offset)])
        self.add(self.files, self.notes, row(self.add_button, self.remove_button), offset, self.form)
        bench.session.changed.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        session = self._bench.session
        settings, logs, names = session.settings.covariates, session.outputs.logs, list(session.covariates)
        if self._seen.changed("files", settings.files):
            self.files.fill(("File",), [(path.name,) for path in settings.files])
            self.remove_button.setEnabled(bool(settings.files))
        if self._seen.changed("offset", settings.offset_s):
            with QSignalBlocker(self.offset):
                self.offset.setValue(settings.offset_s)
        self.offset.setSingleStep(1 / (session.outputs.frame_rate or 1))
        notes = [f"Read: {', '.join(names)}.", *(logs.notes if logs else ())] if names else [_HOW]
        self.notes.say(in_window_words("\n".join(notes)))
        self.status.setText(f"{len(names)} ✓" if names else "optional")

    def _remove(self) -> None:
        files, rows = self._bench.session.settings.covariates.files, self.files.selected_rows()
        self._bench.use_covariates(path for number, path in enumerate(files) if rows and number not in rows)

    def _move(self, offset_s: float) -> None:
        session = self._bench.session
        session.set_settings(session.settings.updated({"covariates": {"offset_s": offset_s}}))
        if session.settings.covariates.files and not session.covariates:
            self._bench.read_covariates()  # they were refused, as lying beside the recording
