"""The loops: their table, the average lap, the user's note, and the bars behind them."""

import pandas as pd

from ....result import LoopSummary, Result
from ...controls import Message, button, row
from ...layers.scene import Scene
from ...listing import p_number
from ...travel import LAP_SECONDS
from ...workbench import Workbench
from .bars import Bars
from .loop_note import NoteEditor
from .topic import Topic


class Loops(Topic):
    def __init__(self, bench: Workbench, scene: Scene) -> None:
        tooltip = "Rhythms, sequences and rings that were examined. Click one to see it on the cells."
        super().__init__(bench, "loops", "Loops", tooltip, self._choose)
        self._scene, self.caution = scene, Message()
        self.play_button = button(
            "Play the average lap", "Loop over the cells' mean activity in one lap.", self._play
        )
        self.play_button.setCheckable(True)
        self.laps_button = button("Laps to intervals", "Mark each whole lap as an interval.", self._mark_laps)
        self._actions = row(self.play_button, self.laps_button)
        self.note, self.bars = NoteEditor(bench), Bars(bench)
        self.add(self.caution, self._actions, self.note, self.bars)
        bench.player.changed.connect(self._show_playing)

    def fill(self, result: Result) -> int:
        rows = {loop.id: self._row(result, loop) for loop in result.loops}
        table = pd.DataFrame.from_dict(rows, orient="index")
        self.table.fill(
            table.dropna(axis=1, how="all"), faint={one.id for one in result.loops if not one.significant}
        )
        return sum(loop.significant for loop in result.loops)

    def chosen(self) -> object:
        selection = self.bench.selection
        return selection.loop.id if selection.loop and selection.colour_by in ("phase", "influence") else None

    def matters(self, result: Result) -> bool:
        return any(loop.significant or loop.artefact for loop in result.loops) or super().matters(result)

    def refresh(self) -> None:
        super().refresh()
        loop = self.bench.selection.loop
        self.caution.warn("" if loop is None or loop.significant or loop.artefact else loop.sentence)
        self._actions.setVisible(loop is not None and bool(loop.lap_frames))

    def _row(self, result: Result, loop: LoopSummary) -> dict[str, str | None]:
        # The period of a loop that noise explains would only invite quoting.
        paced = loop.kind != "ring" and (loop.significant or loop.artefact)
        name = self.bench.session.annotations.note_on(loop.id).name or (loop.kind if loop.significant else "")
        return {
            "Loop": f"{loop.id} {name}",
            "Verdict": loop.verdict,
            "Period": loop.pace(result.summary.frame_rate) if paced else None,
            "Laps": f"{loop.laps:.0f}" if paced else None,
            "p": None if loop.p_value is None else p_number(loop.p_value, loop.least_p_value),
        }

    def _choose(self, number: int) -> None:
        assert self.bench.session.result is not None
        self.bench.selection.choose_loop(
            next(one for one in self.bench.session.result.loops if one.id == number)
        )

    def _mark_laps(self) -> None:
        loop = self.bench.selection.loop
        assert loop is not None
        name = self.bench.session.annotations.note_on(loop.id).name or f"loop {loop.id}"
        caution = "" if loop.significant else f" ({loop.verdict})"
        self.mark_intervals(loop.lap_intervals(f"{name} lap{caution}"), "whole laps")

    def _play(self) -> None:
        if self.bench.player.playing == "lap":
            self.bench.player.stop()
        else:
            self.bench.selection.choose_loop(self.bench.selection.loop)
            self._scene.finish()
            self.bench.player.play("lap", self._scene.overlay.show_average_lap(), LAP_SECONDS, repeat=True)

    def _show_playing(self) -> None:
        playing = self.bench.player.playing == "lap"
        self.play_button.setChecked(playing)
        self.play_button.setText("Stop" if playing else "Play the average lap")
