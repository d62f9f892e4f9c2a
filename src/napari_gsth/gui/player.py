"""Steps the selection through some frames: an event once, or a lap again and again."""

import math

from qtpy.QtCore import QObject, QTimer, Signal

from .seen import Seen
from .selection import Selection
from .session import Session

TICK_MS = 40, 250
"""The shortest and the longest time for which a frame is shown."""


class Player(QObject):
    changed = Signal()

    def __init__(self, session: Session, selection: Selection) -> None:
        super().__init__()
        self._session, self._selection, self._seen = session, selection, Seen()
        self.playing = ""
        """What is being played, or nothing."""
        self._frames, self._place, self._repeat = range(0), 0, False
        self._ticks = QTimer(self)
        self._ticks.timeout.connect(self._advance)
        selection.changed.connect(self._follow_selection)

    def play(self, what: str, frames: range, seconds: float, repeat: bool = False) -> None:
        """Go through the frames in about this time. Some are skipped where they would pass too quickly."""
        self._frames = frames[:: math.ceil(len(frames) * TICK_MS[0] / (1000 * seconds))]
        self.playing, self._place, self._repeat = what, 0, repeat
        self._ticks.start(min(round(1000 * seconds / len(self._frames)), TICK_MS[1]))
        self._advance()
        self.changed.emit()

    def stop(self) -> None:
        if self.playing:
            self._ticks.stop()
            self.playing = ""
            self.changed.emit()

    def _advance(self) -> None:
        if self._place < len(self._frames) or self._repeat:
            self._selection.go_to(self._frames[self._place % len(self._frames)])
            self._place += 1
        else:
            self.stop()

    def _follow_selection(self) -> None:
        if self._seen.changed(
            "subject", self._session.result, self._selection.loop, self._selection.event_id
        ):
            self.stop()
