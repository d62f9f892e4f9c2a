"""Long work off the window's thread, with a progress bar, Cancel, and one message if it is refused."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event
from time import monotonic
from typing import Any

from qtpy.QtCore import QTimer, Signal
from qtpy.QtWidgets import QApplication, QLabel, QProgressBar, QWidget

from ..errors import InputError
from ..progress import Cancelled, watching
from .controls import Message, button, column, row

# More reports than the eye can follow would only crowd the window's event queue.
REPORT_SECONDS = 0.2
# A count of seconds shows that work goes on. Qt's own busy bar repaints the window so often that,
# without a graphics card, it would take a core from the work.
TICK_MS = 1000


@dataclass(eq=False)
class _Job:
    done: Callable[[Any], object]
    cancel: Event = field(default_factory=Event)
    reported: tuple[str, float] = ("", 0.0)
    began: float = field(default_factory=monotonic)


class Worker(QWidget):
    """Runs one function at a time. Place it in a layout; it takes no room while it has nothing to say.

    >>> worker.start(lambda: analyze(path), show)  # doctest: +SKIP
    """

    busy_changed = Signal(bool)
    stopped = Signal()
    """The work was cancelled, refused or failed."""
    _progressed = Signal(object, str, float, float)
    _ended = Signal(object, object, object)

    def __init__(self) -> None:
        super().__init__()
        self._job: _Job | None = None
        self._thread = ThreadPoolExecutor(1)
        self.message = Message()
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.clock, self._ticks = QLabel(), QTimer(self)
        self._ticks.timeout.connect(self._show_time)
        self.cancel_button = button(
            "Cancel", "Stop the work. Steps that have finished are kept.", self.cancel
        )
        self._running = row(self.bar, self.clock, self.cancel_button)
        self._running.hide()
        column(self._running, self.message, parent=self)
        self._progressed.connect(self._show_progress)
        self._ended.connect(self._end)
        if app := QApplication.instance():
            app.aboutToQuit.connect(self.cancel)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def start(self, work: Callable[[], Any], done: Callable[[Any], object] = lambda value: None) -> bool:
        """Run `work` on a thread, then `done` with its value in the window. False if work is under way."""
        if self.busy:
            return False
        self._job = job = _Job(done)
        self.destroyed.connect(job.cancel.set)
        self._show_progress(job, "Starting", 0, 0)
        self._show_time()
        self._ticks.start(TICK_MS)
        self._running.show()
        self.busy_changed.emit(True)
        self._thread.submit(self._run, job, work)
        return True

    def cancel(self) -> None:
        """Free the window at once. The thread stops at its next checkpoint, and its value is dropped."""
        if self._job is not None:
            self._job.cancel.set()
            self._end(self._job, None, Cancelled())

    def _run(self, job: _Job, work: Callable[[], Any]) -> None:
        def report(doing: str, done: int, total: int) -> None:
            if doing != job.reported[0] or monotonic() > job.reported[1] + REPORT_SECONDS:
                job.reported = doing, monotonic()
                self._progressed.emit(job, doing, done, total)

        value, fault = None, None
        try:
            with watching(report, job.cancel):
                value = work()
        except Exception as error:  # whatever it is, the window must leave its busy state
            fault = error
        if not job.cancel.is_set():
            self._ended.emit(job, value, fault)

    def _show_progress(self, job: _Job, doing: str, done: float, total: float) -> None:
        if job is self._job:
            self.bar.setValue(round(100 * done / total) if total else 0)
            self.message.say(f"{doing}…")

    def _show_time(self) -> None:
        assert self._job is not None
        minutes, seconds = divmod(round(monotonic() - self._job.began), 60)
        self.clock.setText(f"{minutes}:{seconds:02}")

    def _end(self, job: _Job, value: Any, fault: Exception | None) -> None:
        if job is not self._job:
            return
        self._job = None
        self._ticks.stop()
        self._running.hide()
        self.message.say("Cancelled." if isinstance(fault, Cancelled) else "")
        self.busy_changed.emit(False)
        if fault is None:
            with self.message.refusals():
                job.done(value)
            return
        self.stopped.emit()
        if isinstance(fault, InputError):
            self.message.refuse(fault)
        elif not isinstance(fault, Cancelled):
            logging.getLogger(__name__).error("The work failed", exc_info=fault)
            self.message.warn(f"The work failed with {fault!r}. The details are in Help > Show logs.")
