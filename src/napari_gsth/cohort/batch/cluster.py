"""Runs jobs on dask.distributed, so that a crash costs one recording and no more."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event
from time import monotonic
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker, as_completed, get_worker
from threadpoolctl import threadpool_limits

from ...errors import InputError
from ...progress import checkpoint, watching
from ...result import Summary
from .jobs import Job, Outcome
from .workers import local_client, usual_workers

CONNECT_SECONDS = 10
POLL_SECONDS = 0.1
REPORT_SECONDS = 0.5

_KILLED = (
    "{} ended its worker, also when run alone. It may be damaged or need more memory than there is. "
    "Try it with gsth run, or on a range of its frames."
)
_GONE = "The Dask scheduler went away. Finished results are kept: run the batch again for the rest."

_stops: defaultdict[str, Event] = defaultdict(Event)
"""On a worker: for each batch, the event that cancels its jobs."""


def run_jobs(
    jobs: Sequence[Job], workers: int | None, scheduler: str | None, tell: Callable[[Outcome], None]
) -> None:
    """Run every job, and `tell` of each change on this thread."""
    checkpoint("Starting the workers")
    batch, count = f"gsth-{uuid4().hex}", min(workers or usual_workers(), len(jobs))
    reports: SimpleQueue[Any] = SimpleQueue()
    finished: set[int] = set()
    doing = "Waiting for a worker"

    def casualties_among(numbers: Sequence[int]) -> list[int]:
        """Run these jobs to their end. Returns those that were on a worker when it died."""
        nonlocal doing
        futures = {client.submit(_work, jobs[n], n, batch, pure=False, priority=-n): n for n in numbers}
        answers = as_completed(futures, client.loop, with_results=True, raise_errors=False)
        while futures:
            checkpoint(doing, len(finished), len(jobs))
            check_workers()
            with suppress(Empty):
                number, step = reports.get(timeout=POLL_SECONDS)
                doing = "Analysing the recordings"
                if number in futures.values():
                    tell(Outcome(jobs[number], "running", step))
            for future, answer in answers.next_batch(block=False):
                number = futures.pop(future)
                if future.cancelled():
                    raise InputError(_GONE)
                outcome = _outcome(jobs[number], answer[1] if future.status == "error" else answer)
                if outcome.status != "waiting":
                    finished.add(number)
                tell(outcome)
        return [number for number in numbers if number not in finished]

    with _remote_client(scheduler, batch) if scheduler else local_client(count) as (client, check_workers):
        client.subscribe_topic(batch, lambda event: reports.put(event[1]))
        for number in casualties_among(range(len(jobs))):
            if casualties_among([number]):
                tell(Outcome(jobs[number], "failed", _KILLED.format(jobs[number].source)))


@contextmanager
def _remote_client(address: str, batch: str) -> Iterator[tuple[Client, Callable[[], None]]]:
    """As `local_client`, for a cluster whose workers are not ours to look after."""
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, such as "
            "tcp://127.0.0.1:8786, or leave it out to run on this computer."
        ) from error
    try:
        yield client, lambda: None
    finally:
        if client.status == "running":
            with suppress(OSError):  # Dask drops the jobs that wait, but would let those that run finish
                client.run(_stop, batch, on_error="ignore")
        client.close()


def _outcome(job: Job, answer: Summary | Exception) -> Outcome:
    if isinstance(answer, Summary):
        return Outcome(job, "done", summary=answer)
    if isinstance(answer, KilledWorker):
        return Outcome(job, "waiting", "Its worker died. It will be tried again alone.")
    if isinstance(answer, InputError):
        return Outcome(job, "failed", str(answer))
    return Outcome(job, "failed", f"{job.source} failed with {answer!r}. Try it with gsth run.")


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
