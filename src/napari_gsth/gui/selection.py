"""What the user is looking at. Every view listens to this, so that no view knows another."""

import numpy as np
from qtpy.QtCore import QObject, Signal

from ..result import LoopSummary, Result
from .session import Session


class Selection(QObject):
    frame_changed = Signal(int)
    changed = Signal()
    """Anything but the frame."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._result: Result | None = None
        self._opened = session.opened
        self.frame = 0
        self.loop: LoopSummary | None = None
        self.cell: int | None = None
        """A cell's label."""
        self.frames: np.ndarray | None = None
        """A mask of the frames that were lassoed, or that make up `state`."""
        self.state: int | None = None
        self.colour_by = "phase"
        """A key of `colourings.CELL_COLOURS`."""
        session.changed.connect(self._follow_session)

    def go_to(self, frame: float) -> None:
        frame = int(np.clip(round(frame), 0, max(self._session.outputs.n_frames - 1, 0)))
        if frame != self.frame:
            self.frame = frame
            self.frame_changed.emit(frame)

    def choose_loop(self, loop: LoopSummary | None) -> None:
        self.loop, self.frames, self.state, self.colour_by = loop, None, None, "phase"
        self.changed.emit()

    def choose_frames(self, frames: np.ndarray | None) -> None:
        self.frames, self.state = frames if frames is not None and frames.any() else None, None
        self.colour_by = "phase" if self.frames is None else "activity"
        self.changed.emit()

    def choose_state(self, state: int) -> None:
        assert self._result is not None
        self.frames = self._result.frames["state"].to_numpy() == state
        self.loop, self.state, self.colour_by = None, state, "state"
        self.changed.emit()

    def choose_cell(self, label: int | None) -> None:
        self.cell = label
        self.changed.emit()

    def colour_cells(self, by: str) -> None:
        self.colour_by = by
        self.changed.emit()

    def _follow_session(self) -> None:
        if self._opened is not self._session.opened:
            self._opened, self.frame, self.cell = self._session.opened, 0, None
        result = self._session.result
        if result is not self._result:
            self._result = result
            # Only a finding is drawn unasked.
            self.loop = next((loop for loop in result.loops if loop.significant), None) if result else None
            self.frames, self.state, self.colour_by = None, None, "phase"
        if self._session.outputs.cells is None:
            self.cell = None
        self.changed.emit()


class Seen:
    """Tells a view which of its parts need redrawing."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[object, ...]] = {}

    def changed(self, part: str, *inputs: object) -> bool:
        """Whether the part's inputs differ from last time. Arrays and results are compared by identity."""
        last, self._last[part] = self._last.get(part), inputs
        return last is None or not all(map(_same, last, inputs))


def _same(old: object, new: object) -> bool:
    return old is new or (
        isinstance(old, str | int | float | tuple) and type(old) is type(new) and old == new
    )
