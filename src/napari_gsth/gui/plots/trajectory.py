"""The trajectory: one point a frame, with the chosen loop's cycle."""

import numpy as np

from ...drawing.shapes import embedding_name
from ..colourings.frames import ways_to_colour_frames
from ..controls import Choice, button, row, tip
from ..seen import Seen
from ..workbench import Workbench
from .cloud import Cloud


class Trajectory(Cloud):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._seen = bench, Seen()
        self.setToolTip(
            tip(
                "Each point is a frame; frames with like activity lie close, on axes that have no unit. "
                "The line is the loop's cycle. Click to go to a frame, drag to turn, scroll to zoom, "
                "and drag with Shift to lasso."
            )
        )
        self.colour_by = Choice(
            "What the colours of the frames show.", self.refresh, as_wide_as="by direction"
        )
        self.lasso_button = button(
            "Lasso", "Draw round frames to see their mean activity on the cells.", self._switch_lasso
        )
        self.lasso_button.setCheckable(True)
        self.controls = row(self.colour_by, self.lasso_button)
        self.picked.connect(bench.selection.go_to)
        self.lassoed.connect(self._choose)
        bench.selection.frame_changed.connect(self.mark)
        bench.changed.connect(self.refresh)

    def refresh(self) -> None:
        session, selection = self._bench.session, self._bench.selection
        result, loop = session.result, selection.loop
        ways = ways_to_colour_frames(session, loop)
        self.colour_by.offer({key: f"by {name}" for key, (name, _) in ways.items()} or {"time": "by time"})
        self.controls.setEnabled(result is not None)
        if self._seen.changed("points", result):
            self.show_points(np.empty((0, 3)) if result is None else result.trajectory)
        if self._seen.changed("loop", result, loop):
            self.cycle = result.cycle(loop) if result and loop else np.empty(0, int)
            self.face(self.cycle)
        if self._seen.changed("subject", result, loop, selection.colour_by) and selection.colour_by in ways:
            self.colour_by.key = selection.colour_by
        caption = session.loop_title(loop) if loop else "Out of date" if session.is_stale else ""
        if selection.frames is not None:
            caption = f"{caption}\nIn full colour: {selection.title.lower()}".strip()
        inputs = selection.frames, self.colour_by.key, session.annotations.intervals, session.covariates
        if self._seen.changed("look", result, loop, *inputs, caption):
            self.colouring = ways[self.colour_by.key][1]() if result else None
            self.chosen, self.marked = selection.frames, selection.frame
            self.caption = caption if result else "The trajectory appears after Run all."
            self.axis_name = embedding_name(result) if result else ""
            self.redraw()

    def _switch_lasso(self) -> None:
        self.lassoing = self.lasso_button.isChecked()

    def _choose(self, frames: np.ndarray) -> None:
        self.lasso_button.setChecked(False)
        self._switch_lasso()
        self._bench.selection.choose_frames(frames)
