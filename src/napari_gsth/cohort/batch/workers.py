"""A Dask scheduler on this computer, and its workers, which Dask's nannies restart when they die.

They run under one `dask worker` command. LocalCluster's own would import the user's script again, and
SubprocessCluster refuses Windows.
"""

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from psutil import virtual_memory

from ...errors import InputError

LOOPBACK = "127.0.0.1"
# Movies are streamed, and 1,000 cells x 20,000 frames fit in this.
WORKER_BYTES = 2 * 10**9
# A worker that has found no scheduler by then has lost its batch.
JOIN_SECONDS = 60

_CONFIG = {
    # The batch itself tries again, alone, so that it can tell which recording ends its worker.
    "distributed.scheduler.allowed-failures": 0,
    # A library call may hold the interpreter for minutes, and its worker is not dead for that.
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}
_OPTIONS = (
    *("--nthreads", "1", "--host", LOOPBACK, "--death-timeout", str(JOIN_SECONDS)),
    # Even without a dashboard, a worker or scheduler opens a web port, on every interface by default.
    *("--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"),
    # Dask would pause a worker near its share of the memory, and one large recording may need it all.
    *("--memory-limit", "0"),
    # A worker whose batch was killed must not go on to write a result.
    *("--preload", "import os\ndef dask_teardown(worker): os._exit(0)"),
)


def usual_workers() -> int:
    """One for each core, as far as the free memory goes."""
    return max(1, min(CPU_COUNT, virtual_memory().available // WORKER_BYTES))


@contextmanager
def local_client(workers: int) -> Iterator[tuple[Client, Callable[[], None]]]:
    """A client of a new cluster, and a function that raises `InputError` once its workers have given up."""
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(_CONFIG))
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="gsth-", ignore_cleanup_errors=True)))
        # Dask cannot close what Ctrl-C interrupted it in starting, and only the main thread hears Ctrl-C.
        with ThreadPoolExecutor(1) as thread:
            client, command = thread.submit(_start, stack, workers, scratch).result()

        def check() -> None:
            if command.poll() is not None:
                said = (scratch / "log").read_text(errors="replace").strip().rpartition("\n")[2]
                raise InputError(
                    f"The batch's workers end as they start ({said}). Check that programs may connect to "
                    f"{LOOPBACK}, or analyse each recording with gsth run."
                )

        yield client, check


def _start(stack: ExitStack, workers: int, scratch: Path) -> "tuple[Client, subprocess.Popen[bytes]]":
    # LocalCluster's `silence_logs` misses the handlers of a program that logs, such as napari.
    logger = logging.getLogger("distributed")
    stack.callback(logger.setLevel, logger.level)
    logger.setLevel(logging.CRITICAL)
    no_web = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    cluster = stack.enter_context(LocalCluster(n_workers=0, host=LOOPBACK, scheduler_kwargs=no_web))
    inherited = {
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "DASK_INTERNAL_INHERIT_CONFIG": dask.config.serialize(_CONFIG),
        "DASK_TEMPORARY_DIRECTORY": str(scratch),
    }
    worker = [sys.executable, "-P", "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command = subprocess.Popen(
        [*worker, "--nworkers", str(workers), *_OPTIONS],
        stdin=subprocess.DEVNULL,
        stdout=stack.enter_context((scratch / "log").open("wb")),
        stderr=subprocess.STDOUT,
        env=os.environ | inherited,
        # The first keeps Ctrl-C away on Linux and macOS, and the second on Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    # The workers end with the command. That is safe at any moment: results are written whole or not at all.
    stack.enter_context(command)
    stack.callback(command.kill)
    client = Client(cluster.scheduler_address, set_as_default=False)
    stack.callback(client.close)
    return client, command
