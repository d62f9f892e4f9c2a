"""Named intervals of time: marking, editing, and their tables."""

from pathlib import Path

import numpy as np
from qtpy.QtWidgets import QLabel, QTableWidgetItem

from ...annotations import Interval
from ...errors import InputError
from ...io.atomic import replacing_file
from ...io.tables.intervals import Unit, read_intervals, write_intervals
from .. import dialogs
from ..controls import Fold, Message, Table, button, line_edit, menu_button, row
from ..path_pickers import SHEETS
from ..seen import Seen
from ..workbench import Workbench

MARK_KEY = "N"
_FIELDS = ("name", "start", "stop")
_HOW = f"Drag along the time axis, or press {MARK_KEY} at the first frame and again at the last."


class Intervals(Fold):
    def __init__(self, bench: Workbench) -> None:
        super().__init__("Intervals", "Named stretches of time, such as a stimulus, a drug or a swim.")
        self._bench, self._seen = bench, Seen()
        self._begun: int | None = None
        self.name = line_edit("such as stimulus", "The name of the next interval. Several may share one.")
        self.name.textChanged.connect(self._rename_next)
        self.name.returnPressed.connect(self.name.clearFocus)
        self.mark_button = button(
            "", f"Start an interval at this frame, then end it at another ({MARK_KEY}).", self.mark
        )
        self.hint = Message()
        self.table = Table(
            "Double-click to edit. Frames count from 0, and the stop is the first frame after it."
        )
        self.table.itemChanged.connect(self._edit)
        self.table.cellClicked.connect(lambda number, _: bench.selection.go_to(self._intervals[number].start))
        self.delete_button = button("Delete", "Delete the selected intervals.", self.delete)
        exports = {"In frames…": lambda: self.export("frames"), "In seconds…": lambda: self.export("seconds")}
        self.import_button = button(
            "Import…", "Add the intervals of a table, in frames or seconds.", self.load
        )
        export_button = menu_button("Export", "Save the intervals as CSV.", exports)
        for control in (self.import_button, export_button):
            bench.worker.busy_changed.connect(control.setDisabled)
        self.shares = Table(
            "The share of each interval's analysed frames during which each significant loop runs."
        )
        self.add(
            row(QLabel("Name"), self.name, self.mark_button),
            self.hint,
            self.table,
            row(self.delete_button, self.import_button, export_button),
            self.shares,
        )
        bench.viewer.bind_key(MARK_KEY, lambda viewer: self.mark(), overwrite=True)
        bench.changed.connect(self.refresh)
        self.refresh()

    @property
    def _intervals(self) -> tuple[Interval, ...]:
        return self._bench.session.annotations.intervals

    def refresh(self) -> None:
        session = self._bench.session
        if self._seen.changed("source", session.opened):
            self._begin(None)
        if self._seen.changed("intervals", self._intervals, session.outputs.frame_rate):
            self._fill()
        if self._seen.changed("shares", self._intervals, session.result, session.is_stale):
            self._show_shares()

    def mark(self) -> None:
        """Start an interval at the present frame, or end the one that was started."""
        frame = self._bench.selection.frame
        if self._begun is not None:
            first, last = sorted((self._begun, frame))
            self._begin(None)
            self._store(
                *self._intervals, Interval(name=self._bench.interval_name, start=first, stop=last + 1)
            )
        elif self._bench.session.outputs.n_frames:
            self._begin(frame)

    def delete(self) -> None:
        rows = self.table.selected_rows()
        self._store(*(interval for number, interval in enumerate(self._intervals) if number not in rows))

    def load(self) -> None:
        self._bench.run("input", then=self._load)  # a frame rate that was just typed must count

    def export(self, unit: Unit) -> None:
        self._bench.run("input", then=lambda: self._export(unit))

    def _load(self) -> None:
        outputs = self._bench.session.outputs
        with self._bench.message.refusals():
            if path := dialogs.open_path(self, "Import intervals", SHEETS):
                found = read_intervals(path, self._bench.session.clock)
                if late := [one for one in found if one.start >= outputs.n_frames]:
                    raise InputError(
                        f"{path} has '{late[0].name}' at frame {late[0].start}, but the recording has "
                        f"{outputs.n_frames} frames. Check the table's unit, and the frame rate."
                    )
                self._store(*dict.fromkeys(self._intervals + found))
                self._bench.message.say(f"Imported {len(found)} from {path.name}.")

    def _export(self, unit: Unit) -> None:
        intervals, clock = self._intervals, self._bench.session.clock
        if unit == "seconds" and clock is None:
            self._bench.message.warn(
                "The frame rate is unknown. Set it under Recording, or export in frames."
            )
            return

        def write(path: Path) -> None:
            with replacing_file(path) as scratch:
                write_intervals(intervals, scratch, clock, unit)

        suggestion = self._bench.suggested_path("-intervals.csv")
        self._bench.export(dialogs.save_path(self, "Export intervals", suggestion, ".csv"), write)

    def _rename_next(self, text: str) -> None:
        self._bench.interval_name = text.strip() or "interval"

    def _begin(self, frame: int | None) -> None:
        if frame is not None:
            self._bench.message.say(
                f"An interval starts at frame {frame}. Press {MARK_KEY} at its last frame."
            )
        elif self._begun is not None:
            self._bench.message.say("")
        self._begun = frame
        self.mark_button.setText("Start here" if frame is None else "End here")

    def _store(self, *intervals: Interval) -> None:
        self._bench.session.annotate(intervals=intervals)

    def _fill(self) -> None:
        clock = self._bench.session.clock
        header, rows = (
            ["Name", "Start frame", "Stop"],
            [[one.name, one.start, one.stop] for one in self._intervals],
        )
        if clock is not None:
            header.append("Seconds")
            for values, one in zip(rows, self._intervals, strict=True):
                values.append("{:.1f} to {:.1f}".format(*clock.span(one.start, one.stop)))
        grown = len(rows) > self.table.rowCount()
        self.table.fill(header, rows, editable=range(len(_FIELDS)))
        if grown:
            self.table.scrollToBottom()
        self.hint.say("" if rows else _HOW)
        self.status.setText(str(len(rows) or ""))
        self.delete_button.setEnabled(bool(rows))

    def _edit(self, item: QTableWidgetItem) -> None:
        intervals, frames = list(self._intervals), self._bench.session.outputs.n_frames
        try:
            edited = Interval.model_validate(
                intervals[item.row()].model_dump() | {_FIELDS[item.column()]: item.text().strip()}
            )
        except ValueError:
            edited = None
        if edited is None or edited.stop > max(frames, intervals[item.row()].stop):
            self._bench.message.warn(
                f"An interval needs a name, and whole frames with 0 ≤ start < stop ≤ {frames}."
            )
            self._fill()
            return
        intervals[item.row()] = edited
        self._store(*intervals)

    def _show_shares(self) -> None:
        session = self._bench.session
        if (result := session.shown_result) is None or session.is_stale:
            self.shares.fill((), [])
            return
        found = [loop.id for loop in result.loops if loop.significant]
        shares = result.interval_shares()[found]
        rows = [
            (name, *("not analysed" if np.isnan(share) else f"{share:.0%}" for share in values))
            for name, values in shares.iterrows()
        ]
        self.shares.fill(("Share of frames on", *(f"Loop {one}" for one in found)), rows if found else [])
