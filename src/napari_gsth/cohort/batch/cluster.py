"""Runs jobs on dask.distributed, so that a crash costs one recording and no more."""

import signal
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event, current_thread, main_thread
from time import monotonic
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker, get_worker
from threadpoolctl import threadpool_limits

from ...errors import InputError
from ...progress import checkpoint, watching
from ...result import Summary
from .jobs import Job, Outcome
from .workers import local_cluster, usual_workers

CONNECT_SECONDS = 10
POLL_SECONDS = 0.1
REPORT_SECONDS = 0.5

_KILLED = (
    "{} ended its worker, also when run alone. It may be damaged or need more memory than there is. "
    "Try it with gsth run, or on a range of its frames."
)

_stops: defaultdict[str, Event] = defaultdict(Event)
"""On a worker: for each batch, the event that cancels its jobs."""


def run_jobs(
    jobs: Sequence[Job], workers: int | None, scheduler: str | None, tell: Callable[[Outcome], None]
) -> None:
    """Run every job, and `tell` of each change on this thread."""
    checkpoint("Starting the workers")
    with _holding_ctrl_c() as heed_ctrl_c, ExitStack() as stack:
        local = None
        if not scheduler:
            local = stack.enter_context(local_cluster(min(workers or usual_workers(), len(jobs))))
        client = _connect(local.address if local else str(scheduler))
        stack.callback(client.close)

        def between_polls(answered: int) -> None:
            heed_ctrl_c()
            if local:
                local.keep_running(answered)

        run = _Run(client, jobs, tell, between_polls)
        if not local:
            stack.callback(run.stop)
        for number in run.wait_for(range(len(jobs))):
            if run.wait_for([number]):
                tell(Outcome(jobs[number], "failed", _KILLED.format(jobs[number].source)))


@contextmanager
def _holding_ctrl_c() -> Iterator[Callable[[], None]]:
    """Raise KeyboardInterrupt only from the function yielded, or at the end. A second Ctrl-C is not held.

    Dask cannot close what it was interrupted in starting, and prints tracebacks at exit instead.
    """
    pressed = Event()
    holding = (
        current_thread() is main_thread() and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )

    def hold(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def heed() -> None:
        if pressed.is_set():
            raise KeyboardInterrupt from None

    if holding:
        signal.signal(signal.SIGINT, hold)
    try:
        yield heed
    finally:
        if holding:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        heed()


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, such as "
            "tcp://127.0.0.1:8786, or leave it out to run on this computer."
        ) from error


class _Run:
    """One batch's tasks on a cluster."""

    def __init__(
        self,
        client: Client,
        jobs: Sequence[Job],
        tell: Callable[[Outcome], None],
        between_polls: Callable[[int], None],
    ) -> None:
        self._client, self._jobs, self._tell, self._between_polls = client, jobs, tell, between_polls
        self._name = f"gsth-{uuid4().hex}"
        self._futures: dict[int, Any] = {}
        self._answered, self._finished, self._doing = 0, 0, "Waiting for a worker"
        self._reports: SimpleQueue[Any] = SimpleQueue()
        client.subscribe_topic(self._name, lambda event: self._reports.put(event[1]))

    def wait_for(self, numbers: Sequence[int]) -> list[int]:
        """Run these jobs to their end. Returns those that were on a worker when it died."""
        for number in numbers:
            self._futures[number] = self._client.submit(
                _work, self._jobs[number], number, self._name, pure=False, priority=-number
            )
        casualties = []
        while self._futures:
            checkpoint(self._doing, self._finished, len(self._jobs))
            self._between_polls(self._answered)
            self._relay_report()
            for number in [number for number, future in self._futures.items() if future.done()]:
                outcome = self._outcome(self._jobs[number], self._futures.pop(number))
                casualties += [number] * (outcome.status == "waiting")
                self._answered += 1
                self._finished += outcome.status != "waiting"
                self._tell(outcome)
        return casualties

    def stop(self) -> None:
        """Drop the jobs that wait, and cancel those that run, which Dask itself would let finish."""
        if self._client.status == "running":
            with suppress(OSError):
                self._client.unsubscribe_topic(self._name)
                if self._futures:
                    self._client.cancel(list(self._futures.values()))
                    self._client.run(_stop, self._name, on_error="ignore")

    def _relay_report(self) -> None:
        with suppress(Empty):
            number, doing = self._reports.get(timeout=POLL_SECONDS)
            self._doing = "Analysing the recordings"
            if number in self._futures:
                self._tell(Outcome(self._jobs[number], "running", doing))

    def _outcome(self, job: Job, future: Any) -> Outcome:
        if future.cancelled():
            raise InputError(
                "The Dask scheduler went away. Finished results are kept: run the batch again for the rest."
            )
        try:
            return Outcome(job, "done", summary=future.result())
        except KilledWorker:
            return Outcome(job, "waiting", "Its worker died. It will be tried again alone.")
        except InputError as error:
            return Outcome(job, "failed", str(error))
        except Exception as error:  # whatever went wrong, the other recordings go on
            return Outcome(job, "failed", f"{job.source} failed with {error!r}. Try it with gsth run.")


def _work(job: Job, number: int, batch: str) -> Summary:
    worker, last = get_worker(), -REPORT_SECONDS

    def report(doing: str, done: int, total: int) -> None:
        nonlocal last
        if monotonic() > last + REPORT_SECONDS:
            last = monotonic()
            worker.log_event(batch, (number, doing))

    with watching(report, _stops[batch], threads=1), threadpool_limits(1):
        return job.run()


def _stop(batch: str) -> None:
    _stops[batch].set()
