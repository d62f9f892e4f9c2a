"""Long work off the window's thread, with a progress bar, Cancel, and one message if it is refused."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event
from time import monotonic
from typing import Any

from qtpy.QtCore import QTimer, Signal
from qtpy.QtWidgets import QApplication, QLabel, QProgressBar, QWidget

from ..errors import InputError
from ..progress import Cancelled, watching
from .controls import Message, button, column, row

# The window looks at the progress this often. Reports that were sent to it would queue up, and Qt's own busy
# bar repaints so often that, without a graphics card, it would take a core from the work.
TICK_MS = 200


@dataclass(eq=False)
class _Job:
    done: Callable[[Any], object]
    cancel: Event = field(default_factory=Event)
    began: float = field(default_factory=monotonic)
    progress: tuple[str, int] = ("Starting", 0)
    """What is being done, and its percentage."""

    def report(self, doing: str, done: int, total: int) -> None:
        self.progress = doing, round(100 * done / total) if total else 0


class Worker(QWidget):
    """Runs one function at a time. Place it in a layout; it takes no room while it has nothing to say.

    >>> worker.start(lambda: analyze(path), show)  # doctest: +SKIP
    """

    busy_changed = Signal(bool)
    stopped = Signal()
    """The work was cancelled, refused or failed."""
    _ended = Signal(object, object, object)

    def __init__(self) -> None:
        super().__init__()
        self._job: _Job | None = None
        self._thread = ThreadPoolExecutor(1)
        self.message = Message()
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.clock, self._ticks = QLabel(), QTimer(self)
        self._ticks.timeout.connect(self._show_progress)
        self.cancel_button = button(
            "Cancel", "Stop the work. Steps that have finished are kept.", self.cancel
        )
        self._running = row(self.bar, self.clock, self.cancel_button)
        self._running.hide()
        column(self._running, self.message, parent=self)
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
        self._show_progress()
        self._ticks.start(TICK_MS)
        self._running.show()
        self.busy_changed.emit(True)
        self._thread.submit(self._run, job, work)
        return True

    def prepare(self, work: Callable[[], object]) -> Future[object]:
        """Run `work` unseen. Whatever is started meanwhile waits for it."""
        return self._thread.submit(work)

    def cancel(self) -> None:
        """Free the window at once. The thread stops at its next checkpoint, and its value is dropped."""
        if self._job is not None:
            self._job.cancel.set()
            self._end(self._job, None, Cancelled())

    def _run(self, job: _Job, work: Callable[[], Any]) -> None:
        value, fault = None, None
        try:
            with watching(job.report, job.cancel):
                value = work()
        except Exception as error:  # whatever it is, the window must leave its busy state
            fault = error
        if not job.cancel.is_set():
            self._ended.emit(job, value, fault)

    def _show_progress(self) -> None:
        assert self._job is not None
        doing, percentage = self._job.progress
        self.bar.setValue(percentage)
        self.message.say(f"{doing}…")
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
