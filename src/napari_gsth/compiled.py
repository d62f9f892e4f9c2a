"""How the numba kernels are compiled."""

import atexit
import gc
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from inspect import getfile
from pathlib import Path
from threading import Thread
from types import SimpleNamespace
from typing import Any, TypeVar, cast
from zlib import crc32

import numpy as np
from numba import njit, typeof, types
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import intrinsic

from .progress import checkpoint, thread_count

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value")

_ALWAYS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _StepLibrary(JITCodeLibrary):
    """A step's code, which is optimised and turned into machine code only inside the entries that call it.

    Left alone, numba would do both for the step by itself, and again at each level of its callers.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # there is no machine code to tell

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _StepCompiler(Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), func.__name__)
        return super().compile_extra(func)


class _EntryCompiler(Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        usual = gc.get_threshold()
        gc.set_threshold(100_000)  # looking through the compiler's objects would take a sixth of the time
        try:
            return super().compile_extra(func)
        finally:
            gc.set_threshold(*usual)


def _entry(**options: Any) -> Callable[[Function], Function]:
    jit = njit(cache=True, nogil=True, pipeline_class=_EntryCompiler, **_ALWAYS, **options)

    def register(function: Function) -> Function:
        # numba's cache, which outlasts an upgrade, notices changes to the function's own file only.
        function.__qualname__ += f"_{_imported_kernels(function.__module__):08x}"
        return jit(function)

    return register


@cache
def _imported_kernels(module: str) -> int:
    """A checksum of the files whose kernels a module has imported, and of theirs in turn."""
    names = vars(sys.modules[module]).values()
    sources = {name.__module__ for name in names if callable(name) and hasattr(name, "_numba_type_")}
    checksum = 0
    for source in sorted(sources - {module}):
        checksum = crc32(
            Path(getfile(sys.modules[source])).read_bytes(), checksum ^ _imported_kernels(source)
        )
    return checksum


def _step(**options: Any) -> Callable[[Function], Function]:
    """Like numba's `register_jitable`, which would compile the function again for each kind of caller."""
    options.update(pipeline_class=_StepCompiler, no_cpython_wrapper=True)
    jit = njit(**_ALWAYS, **options)

    def register(function: Function) -> Function:
        compiled = jit(function)
        vars(function).update(compiled=compiled, _numba_type_=typeof(compiled))  # the type's link is weak
        return function

    return register


# Each option is stated, or a function would inherit it from its first caller. The lift relies on NaN.
entry = _entry(fastmath=False, _nrt=True)
"""A function that Python calls. Compiled code may call it too, at the cost of optimising it again."""

step = _step(fastmath=False, _nrt=True, forceinline=False)
"""A function that compiled code calls. Called from Python, it runs as plain Python."""

inner_entry = _entry(fastmath=False, _nrt=False)
inner = _step(fastmath=False, _nrt=False, forceinline=True)
"""The same without counting references, which is costly. They must neither allocate nor return an array."""

fastmath_entry = _entry(fastmath=True, _nrt=True)
fastmath_step = _step(fastmath=True, _nrt=True, forceinline=False)
"""The same for sums that may be reordered, and so vectorised. They must never meet NaN or infinity."""

pixel_entry = _entry(fastmath={"reassoc", "contract", "nsz", "arcp"}, _nrt=False)
"""An entry that allocates nothing, and whose sums may be reordered although NaN keeps its meaning."""

as_int = cast(Callable[[Any], int], np.int64)
"""An int64. Given a literal or an int32 instead, a function would be compiled a second time."""


def cancellable(kernel: Callable[..., Value], *arguments: Any) -> Value:
    """Run a long kernel on a thread. Its last argument is a flag, on which it returns early: see `is_set`."""
    cancelled = np.zeros(1, np.int64)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(copy_context().run, lambda: kernel(*arguments, cancelled))
        try:
            while wait([running], timeout=0.05).not_done:
                checkpoint()
        finally:
            cancelled[0] = 1
    return running.result()


@intrinsic
def _is_set(_: Any, flag: Any) -> Any:
    def load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(flag)(context, builder, arguments[0])
        return builder.load_atomic(array.data, "monotonic", align=8)

    return types.int64(flag), load


is_set = cast(Callable[[np.ndarray], int], _is_set)
"""`flag[0]`, read afresh each time: the compiler could move a plain read out of a loop."""


def compile_ahead(module: str) -> None:
    """If a kernel turns out not to be cached, run `module` on a spare core, to cache those needed later.

    Nothing waits for it. A kernel that it has not cached in time is compiled here as usual.
    """
    if thread_count() > 1:
        _compiling.rehearsal = module


@cache
def _start_once(module: str) -> None:
    with suppress(OSError):  # where no process may be started
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        Thread(target=process.wait, daemon=True).start()
        atexit.register(process.wait)
        atexit.register(process.kill)  # the last registered runs first


class _Compiling(event.Listener):
    """Shows the wait for numba, and lets it be cancelled between the compiler's passes."""

    rehearsal: str | None = None

    def on_start(self, started: event.Event) -> None:
        if self.rehearsal and started.data["module"].startswith(__package__):
            _start_once(self.rehearsal)
        checkpoint("Compiling, which is needed only once")

    def on_end(self, _: event.Event) -> None:
        pass


_compiling = _Compiling()
event.register("numba:run_pass", _compiling)
