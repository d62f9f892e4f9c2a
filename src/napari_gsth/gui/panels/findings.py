"""The answer: in plain words first, then the table of loops, then the mathematics."""

import math

from qtpy.QtCore import QSignalBlocker, QTimer
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QLabel, QScrollArea

from ...result import LoopSummary, Result
from ..colourings import CELL_COLOURS, cell_colour_choices
from ..controls import Choice, Fold, Message, Table, button, column, page, row
from ..layers.scene import Scene
from ..plots.legend import LegendView
from ..plots.style import PRINT, Ink
from ..selection import Seen
from ..setting_names import in_window_words
from ..travel import LAP_SECONDS
from ..workbench import Workbench
from .bars import Bars
from .loop_note import NoteEditor

SHORTEST_TICK_MS = 40


class Findings(QScrollArea):
    def __init__(self, bench: Workbench, scene: Scene) -> None:
        super().__init__()
        self._bench, self._scene, self._seen = bench, scene, Seen()
        self.stale, self.finding, self.sentences, self.caution = Message(), Message(), Message(), Message()
        font = self.finding.font()
        font.setBold(True)
        self.finding.setFont(font)
        self.loops = Table(
            "Every loop that was examined. Click one to see it on the cells and the trajectory."
        )
        self.loops.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.loops.itemSelectionChanged.connect(self._choose_loop)
        self.legend, self.legend_title = LegendView(PRINT), Message()
        self.colour_by = Choice(
            "What the colours of the cells show.", lambda: bench.selection.colour_cells(self.colour_by.key)
        )
        self.colours = row(self.legend, column(row(QLabel("Colour by"), self.colour_by), self.legend_title))
        self.play_button = button(
            "Play the average lap", "Loop over the cells' mean activity in one lap.", self._play
        )
        self.play_button.setCheckable(True)
        self.laps_button = button("Laps to intervals", "Mark each whole lap as an interval.", self._mark_laps)
        self.loop_actions = row(self.play_button, self.laps_button)
        self.note = NoteEditor(bench)
        self.states = Table("Click a state to see its frames, and the cells that set it apart.")
        self.states.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.states.itemSelectionChanged.connect(self._choose_state)
        self.state_fold = Fold("States", "Groups of frames in which the tissue looks alike.", self.states)
        self.bars = Bars(bench)
        self.warnings = Message()
        self.warning_fold = Fold(
            "Notes on this run", "How the recording was read, and what was left out.", self.warnings
        )
        words = self.stale, self.finding, self.sentences, self.loops, self.caution
        page(
            *words,
            self.colours,
            self.loop_actions,
            self.note,
            self.state_fold,
            self.bars,
            self.warning_fold,
            parent=self,
        )
        self._lap, self._ticks = range(0), QTimer(self)
        self._ticks.timeout.connect(self._advance)
        bench.changed.connect(self.refresh)
        bench.selection.frame_changed.connect(self._turn_hand)
        self.refresh()

    def set_ink(self, ink: Ink) -> None:
        self.legend.ink = ink
        self.legend.update()
        self.bars.set_ink(ink)

    def refresh(self) -> None:
        session, selection = self._bench.session, self._bench.selection
        result, loop = session.result, selection.loop
        self.stale.warn(
            "Out of date: the settings or the cells have changed. Press Run all." * session.is_stale
        )
        if self._seen.changed("result", result, session.annotations.notes):
            self._show_result(result)
        if self._seen.changed("loop", result, loop):
            self._stop()
        self._show_choice()
        self._show_legend()

    def _show_result(self, result: Result | None) -> None:
        summary = result.summary if result else None
        loops = summary.loops if summary else []
        self.finding.say(summary.finding if summary else "Press Run all to seek recurring patterns.")
        sentences = [loop.sentence for loop in loops if loop.significant or loop.artefact]
        self.sentences.say("\n\n".join(sentences + (_scope(result) if result else [])))
        self.loops.fill(("Loop", "Verdict", "Period", "Laps", "p"), [self._loop_row(loop) for loop in loops])
        for number, loop in enumerate(loops):
            for place in range(self.loops.columnCount() * (not loop.significant)):
                self.loops.cell(number, place).setForeground(QColor(PRINT.faint))
        counts = (
            result.frames["state"].value_counts().drop(-1, errors="ignore").sort_index() if result else {}
        )
        self._state_ids = [state for state, _ in counts.items()]
        self.states.fill(("State", "Frames"), list(counts.items()))
        self.state_fold.status.setText(str(len(counts)))
        self.state_fold.setVisible(len(counts) > 1)
        warnings = summary.warnings if summary else []
        self.warnings.say(in_window_words("\n\n".join(warnings)))
        self.warning_fold.status.setText(str(len(warnings)))
        self.warning_fold.setVisible(bool(warnings))

    def _loop_row(self, loop: LoopSummary) -> tuple[str, ...]:
        session = self._bench.session
        assert session.result is not None
        # The period of a loop that noise explains would only invite quoting.
        period = loop.pace(session.result.summary.frame_rate) if loop.significant or loop.artefact else ""
        name = f"{loop.id} {session.annotations.note_on(loop.id).name}"
        return (
            name,
            loop.verdict,
            period,
            f"{loop.laps:.0f}",
            "" if loop.p_value is None else f"{loop.p_value:.2g}",
        )

    def _show_choice(self) -> None:
        result, selection = self._bench.session.result, self._bench.selection
        loop = selection.loop
        self.caution.warn("" if loop is None or loop.significant or loop.artefact else loop.sentence)
        self.loop_actions.setVisible(loop is not None and bool(loop.lap_frames))
        loop_row = result.loops.index(loop) if result and loop and selection.colour_by == "phase" else None
        state_row = None if selection.state is None else self._state_ids.index(selection.state)
        for table, number in ((self.loops, loop_row), (self.states, state_row)):
            with QSignalBlocker(table):
                table.clearSelection()
                if number is not None:
                    table.selectRow(number)

    def _show_legend(self) -> None:
        session, selection, colouring = (
            self._bench.session,
            self._bench.selection,
            self._scene.overlay.colouring,
        )
        choices = {key: CELL_COLOURS[key][0] for key in cell_colour_choices(session, selection)}
        self.colour_by.offer({"": "Nothing"} | choices)
        self.colour_by.key = selection.colour_by
        self.colours.setVisible(bool(choices))
        self.legend.legend = colouring.legend if colouring else None
        self.legend.setVisible(colouring is not None)
        self.legend_title.say(colouring.legend.title if colouring else "")
        self._turn_hand(selection.frame)

    def _turn_hand(self, frame: int) -> None:
        result, loop = self._bench.session.result, self._bench.selection.loop
        self.legend.phase = (
            result.frames[loop.phase_column].get(frame, math.nan) if result and loop else math.nan
        )
        self.legend.update()

    def _choose_loop(self) -> None:
        result, rows = self._bench.session.result, self.loops.selected_rows()
        self._bench.selection.choose_loop(result.loops[min(rows)] if result and rows else None)

    def _choose_state(self) -> None:
        if rows := self.states.selected_rows():
            self._bench.selection.choose_state(self._state_ids[min(rows)])

    def _mark_laps(self) -> None:
        session, loop = self._bench.session, self._bench.selection.loop
        assert loop is not None
        name = session.annotations.note_on(loop.id).name or f"loop {loop.id}"
        laps = loop.lap_intervals(f"{name} lap" + f" ({loop.verdict})" * (not loop.significant))
        session.annotate(intervals=tuple(dict.fromkeys(session.annotations.intervals + laps)))
        self._bench.message.say(f"Marked {len(laps)} whole laps. They are listed under Annotate.")

    def _play(self) -> None:
        if not self.play_button.isChecked():
            self._stop()
            return
        self._scene.finish()
        frames = self._scene.overlay.show_average_lap()
        step = math.ceil(len(frames) * SHORTEST_TICK_MS / (1000 * LAP_SECONDS))
        self._lap = frames[::step]
        self._show_lap(True)
        self._advance()
        self._ticks.start(round(1000 * LAP_SECONDS / len(self._lap)))

    def _stop(self) -> None:
        if self._ticks.isActive():
            self._ticks.stop()
            self._show_lap(False)

    def _show_lap(self, playing: bool) -> None:
        self.play_button.setChecked(playing)
        self.play_button.setText("Stop" if playing else "Play the average lap")
        self._scene.overlay.set_playing(playing)

    def _advance(self) -> None:
        frame, lap = self._bench.selection.frame, self._lap
        self._bench.selection.go_to(lap[(lap.index(frame) + 1) % len(lap)] if frame in lap else lap[0])


def _scope(result: Result) -> list[str]:
    """What the finding was limited to."""
    chosen = result.settings.selection
    limits = {"intervals": chosen.intervals, "groups": chosen.groups}
    return [
        f"Only these {what} were analysed: {', '.join(names)}." for what, names in limits.items() if names
    ]
