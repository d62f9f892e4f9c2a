"""Timing, peak memory and Markdown tables for the benchmarks."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def timed(function: Callable[..., Any], *args: Any, **options: Any) -> tuple[float, Any]:
    """Seconds that one call took, and its value."""
    start = time.perf_counter()
    value = function(*args, **options)
    return time.perf_counter() - start, value


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    if sys.platform == "linux":  # here ru_maxrss would include the peak of the process that started this one
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def _with_peak(function: Callable[..., Any], args: tuple[Any, ...]) -> tuple[Any, float]:
    return function(*args), peak_megabytes()


def in_new_process(function: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """The value of a module-level function, called in a new process, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, function, args).result()


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
