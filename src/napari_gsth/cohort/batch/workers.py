"""A Dask scheduler on this computer, and its workers.

Dask's own local workers would hear the terminal's Ctrl-C, import the user's script again, and be waited
for as they start. These are plain `dask worker` commands, which can be ended at any moment because
results are written whole or not at all.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import dask
from dask.system import CPU_COUNT
from distributed import LocalCluster
from psutil import virtual_memory

from ...errors import InputError

LOOPBACK = "127.0.0.1"
# Movies are streamed, and 1,000 cells x 20,000 frames fit in this.
WORKER_BYTES = 2 * 10**9
# A worker that has found no scheduler by then has lost its batch.
JOIN_SECONDS = 60
# Workers that end this often each, with no recording to blame, cannot start.
MOST_STARTS = 3

_CONFIG = {
    # The batch itself tries again, alone, so that it can tell which recording ends its worker.
    "distributed.scheduler.allowed-failures": 0,
    # A library call may hold the interpreter for minutes, and its worker is not dead for that.
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}
_OPTIONS = (
    *("--no-nanny", "--nthreads", "1", "--host", LOOPBACK, "--death-timeout", str(JOIN_SECONDS)),
    # Even without a dashboard, a worker or scheduler opens a web port, on every interface by default.
    *("--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"),
    # Dask would pause a worker near its share of the memory, and one large recording may need it all.
    *("--memory-limit", "0"),
    # A worker whose batch was killed must not go on to write a result.
    *("--preload", "import os\ndef dask_teardown(worker): os._exit(0)"),
)
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def usual_workers() -> int:
    """One for each core, as far as the free memory goes."""
    return max(1, min(CPU_COUNT, virtual_memory().available // WORKER_BYTES))


class Workers:
    """Processes that work for the scheduler at `address`. None runs until `keep_running` is called."""

    def __init__(self, address: str, count: int, scratch: Path) -> None:
        self.address, self._count, self._scratch = address, count, scratch
        self._processes: list[subprocess.Popen[bytes]] = []
        self._starts = self._answered = 0

    def keep_running(self, answered: int) -> None:
        """Start those that are missing. `answered` counts the jobs that have come back, well or not."""
        if answered > self._answered:
            self._starts, self._answered = 0, answered
        self._processes = [process for process in self._processes if process.poll() is None]
        while len(self._processes) < self._count:
            if self._starts == MOST_STARTS * self._count:
                said = (self._scratch / "log").read_text(errors="replace").strip().rpartition("\n")[2]
                raise InputError(
                    f"The batch's workers end as they start ({said}). Check that programs may connect to "
                    f"{LOOPBACK}, or analyse each recording with gsth run."
                )
            self._starts += 1
            self._processes.append(self._start())

    def end(self) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.wait()

    def _start(self) -> "subprocess.Popen[bytes]":
        inherited = {
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
            "DASK_INTERNAL_INHERIT_CONFIG": dask.config.serialize(_CONFIG),
            "DASK_TEMPORARY_DIRECTORY": str(self._scratch),
        }
        with (self._scratch / "log").open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "distributed.cli.dask_worker", self.address, *_OPTIONS],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | _ONE_THREAD | inherited,
                # The first keeps Ctrl-C away on Linux and macOS, and the second on Windows.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )


@contextmanager
def local_cluster(count: int) -> Iterator[Workers]:
    with (
        _without_dask_logs(),
        dask.config.set(_CONFIG),
        TemporaryDirectory(prefix="gsth-", ignore_cleanup_errors=True) as scratch,
        LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
            dashboard_address=None,
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        workers = Workers(cluster.scheduler_address, count, Path(scratch))
        try:
            yield workers
        finally:
            workers.end()


@contextmanager
def _without_dask_logs() -> Iterator[None]:
    """`silence_logs` misses the handlers of a program that logs, such as napari."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
