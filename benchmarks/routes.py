"""The same work through the command and through a Python script, each in a new process.

Seconds include starting Python and its imports. Memory is the most that the process and its workers
held together.
"""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

GSTH = [sys.executable, "-c", "from napari_gsth.cli import main; main()"]
COLUMNS = ["Command, s", "Command, peak MB", "Python, s", "Python, peak MB"]
POLL_SECONDS = 0.05


def through_command(*words: object) -> tuple[float, float]:
    """Seconds and peak MB of `gsth WORDS`."""
    return _measured([*GSTH, *map(str, words)])


def both_routes(words: Sequence[object], script: str) -> list[str]:
    """Values for COLUMNS."""
    runs = through_command(*words), _measured([sys.executable, "-c", script])
    return [text for seconds, megabytes in runs for text in (f"{seconds:.1f}", f"{megabytes:.0f}")]


def _measured(command: list[str]) -> tuple[float, float]:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(
                peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)])
            )
        time.sleep(POLL_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 1e6
