"""Times an action in the window until its work is drawn, with the event loop's longest stall meanwhile."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import Event, Thread
from typing import NamedTuple

import numpy as np
import psutil
from qtpy.QtCore import QEventLoop, Qt, QTimer

HEARTBEAT_MS = 5
MEMORY_EVERY_SECONDS = 0.1
# An action is over once the event loop has been free for this many beats, so that repaints count.
QUIET_BEATS = 3


class Timing(NamedTuple):
    seconds: float
    stall_seconds: float
    megabytes: float


class Stopwatch:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.timings: dict[str, Timing] = {}
        self.busy: Callable[[], bool] = lambda: False
        """Whether the window is still working on the action."""

    def time(self, name: str, action: Callable[[], object]) -> None:
        """Where the name was timed before, the worse of each figure is kept."""
        timing = self.measure(action)
        self.timings[name] = Timing(*map(max, timing, self.timings.get(name, timing)))

    def time_repeatedly(self, name: str, action: Callable[[int], object], repeats: int) -> None:
        """Keeps the median time, and the longest stall of all."""
        timings = [self.measure(partial(action, repeat)) for repeat in range(repeats)]
        self.timings[name] = Timing(
            float(np.median([timing.seconds for timing in timings])),
            max(timing.stall_seconds for timing in timings),
            max(timing.megabytes for timing in timings),
        )

    def measure(self, action: Callable[[], object]) -> Timing:
        over, memory = Event(), [_megabytes()]

        def watch_memory() -> None:
            while not over.wait(MEMORY_EVERY_SECONDS):
                memory.append(_megabytes())

        Thread(target=watch_memory, daemon=True).start()
        start = self.clock()
        action()
        beats = [start, *self._beats_until_quiet()]
        over.set()
        return Timing(beats[-QUIET_BEATS] - start, float(np.diff(beats).max()), max(*memory, _megabytes()))

    def _beats_until_quiet(self) -> list[float]:
        loop, timer, beats, quiet = QEventLoop(), QTimer(), [], 0

        def beat() -> None:
            nonlocal quiet
            beats.append(self.clock())
            stalled = len(beats) > 1 and beats[-1] - beats[-2] > 3 * HEARTBEAT_MS / 1000
            quiet = 0 if self.busy() else 1 if stalled else quiet + 1
            if quiet == QUIET_BEATS:
                timer.stop()
                loop.quit()

        timer.setTimerType(Qt.TimerType.PreciseTimer)
        timer.timeout.connect(beat)
        timer.start(HEARTBEAT_MS)
        loop.exec()
        return beats


def _megabytes() -> float:
    """What this process holds now, with the workers of a batch."""
    total, own = 0, psutil.Process()
    for process in (own, *own.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6
