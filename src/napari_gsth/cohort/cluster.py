"""Runs jobs on dask.distributed, so that a crash costs one recording and no more."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Event
from time import monotonic
from typing import Any
from uuid import uuid4

import dask
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster, get_worker
from psutil import virtual_memory
from threadpoolctl import threadpool_limits

from ..errors import InputError
from ..progress import checkpoint, watching
from ..result import Summary
from .jobs import Job, Outcome

LOOPBACK = "127.0.0.1"
# Movies are streamed, and 1,000 cells x 20,000 frames fit in this.
WORKER_BYTES = 2 * 10**9
CONNECT_SECONDS = 10
POLL_SECONDS = 0.1
REPORT_SECONDS = 0.5

_LOCAL_CONFIG = {
    # The batch itself tries again, alone, so that it can tell which recording ends its worker.
    "distributed.scheduler.allowed-failures": 0,
    # A library call may hold the interpreter for minutes, and its worker is not dead for that.
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}
# Ctrl-C reaches every process of the terminal, and the batch alone should answer it. Results are
# written whole or not at all, so a closing worker need not wait for a long library call to return.
_WORKER_SCRIPT = """
import os, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)
def dask_teardown(worker):
    os._exit(0)
"""
_KILLED = (
    "{} ended its worker, also when run alone. It may be damaged or need more memory than there is. "
    "Try it with gsth run, or on a range of its frames."
)

_stops: defaultdict[str, Event] = defaultdict(Event)
"""On a worker: for each batch, the event that cancels its jobs."""


def local_workers() -> int:
    """One for each core, as far as the free memory goes."""
    return max(1, min(CPU_COUNT, virtual_memory().available // WORKER_BYTES))


def run_jobs(
    jobs: Sequence[Job], workers: int | None, scheduler: str | None, tell: Callable[[Outcome], None]
) -> None:
    """Run every job, and `tell` of each change on this thread."""
    checkpoint("Starting the workers")
    with _connected(min(workers or local_workers(), len(jobs)), scheduler) as client:
        checkpoint()
        run = _Run(client, jobs, tell)
        try:
            for number in run.wait_for(range(len(jobs))):
                if run.wait_for([number]):
                    tell(Outcome(jobs[number], "failed", _KILLED.format(jobs[number].source)))
        finally:
            run.stop()


@contextmanager
def _connected(workers: int, scheduler: str | None) -> Iterator[Client]:
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(_local_cluster(workers))
        try:
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Check the address, such as "
                "tcp://127.0.0.1:8786, or leave it out to run on this computer."
            ) from error
        stack.callback(client.close)
        yield client


@contextmanager
def _local_cluster(workers: int) -> Iterator[LocalCluster]:
    # Even without a dashboard, the scheduler and workers each open a web port, on every interface by default.
    web = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with (
        dask.config.set(_LOCAL_CONFIG),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=LOOPBACK,
            scheduler_kwargs=web,
            dashboard_address=None,
            # Dask would pause a worker near its share of the memory, and one large recording may need it all.
            memory_limit=0,
            preload=[_WORKER_SCRIPT],
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


class _Run:
    """One batch's tasks on a cluster."""

    def __init__(self, client: Client, jobs: Sequence[Job], tell: Callable[[Outcome], None]) -> None:
        self._client, self._jobs, self._tell = client, jobs, tell
        self._name = f"gsth-{uuid4().hex}"
        self._futures: dict[int, Any] = {}
        self._finished, self._doing = 0, "Waiting for a worker"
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
            self._relay_report()
            for number in [number for number, future in self._futures.items() if future.done()]:
                outcome = self._outcome(self._jobs[number], self._futures.pop(number))
                casualties += [number] * (outcome.status == "waiting")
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
