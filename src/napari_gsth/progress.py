"""Progress and cancellation, shared by the window, the command and the batch.

Long functions loop with `track` or `parallel_map`, or call `checkpoint`. Whoever runs them
listens with `watching`. The watcher lives in a context variable, so functions take no extra argument.
"""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from functools import cache
from threading import Event
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Value = TypeVar("Value")

Listener = Callable[[str, int, int], None]
"""Called with what is being done, the steps done and the steps in all (0 where unknown)."""

# Each thread holds a chunk of the movie, so memory bounds the count before the cores do.
MAX_THREADS = 8


class Cancelled(Exception):
    """The user stopped the work."""


@dataclass(frozen=True)
class _Watcher:
    listener: Listener | None = None
    cancel: Event = field(default_factory=Event)
    threads: int | None = None


_NOBODY = _Watcher()
_watcher: ContextVar[_Watcher] = ContextVar("watcher", default=_NOBODY)


@contextmanager
def watching(
    listener: Listener | None = None, cancel: Event | None = None, threads: int | None = None
) -> Iterator[None]:
    """Send progress to `listener`, stop when `cancel` is set, and use at most `threads` threads."""
    token = _watcher.set(_Watcher(listener, cancel or Event(), threads))
    try:
        yield
    finally:
        _watcher.reset(token)


def thread_count() -> int:
    """How many threads the current work may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _watcher.get().threads or min(cores, MAX_THREADS)


def one_blas_thread() -> AbstractContextManager[Any]:
    """For matrix products that are small, or that have a thread each: waking others would take longer."""
    return _blas().limit(limits=1)


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # the controller knows only the libraries that are loaded

    return ThreadpoolController().select(user_api="blas")


def checkpoint(doing: str | None = None, done: int = 0, total: int = 0) -> None:
    """Raise `Cancelled` if the user asked to stop; otherwise say what is being done, if given."""
    watcher = _watcher.get()
    if watcher.cancel.is_set():
        raise Cancelled
    if doing is not None and watcher.listener is not None:
        watcher.listener(doing, done, total)


def track(items: Collection[Item], doing: str | None) -> Iterator[Item]:
    """Yield the items, with a checkpoint before each."""
    for done, item in enumerate(items):
        checkpoint(doing, done, len(items))
        yield item


def parallel_map(
    function: Callable[[Item], Value], items: Collection[Item], doing: str | None
) -> Iterator[Value]:
    """Yield `function(item)` in order, computed on threads that run only a few items ahead."""
    threads = thread_count()
    if threads == 1 or len(items) == 1:
        yield from map(function, track(items, doing))
        return
    quiet = replace(_watcher.get(), listener=None, threads=1)

    def work(item: Item) -> Value:
        _watcher.set(quiet)
        return function(item)

    pending: deque[Future[Value]] = deque()
    pool = ThreadPoolExecutor(threads)
    with one_blas_thread():
        try:
            for item in track(items, doing):
                pending.append(pool.submit(copy_context().run, work, item))
                if len(pending) > threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
