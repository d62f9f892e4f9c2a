"""How the numba kernels are compiled."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, typeof
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from .progress import checkpoint

Function = TypeVar("Function", bound=Callable[..., Any])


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


def _jit(**options: Any) -> Callable[[Function], Function]:
    return njit(error_model="numpy", no_cfunc_wrapper=True, **options)


def _step(**options: Any) -> Callable[[Function], Function]:
    """Like numba's `register_jitable`, which would compile the function again for each kind of caller."""
    jit = _jit(pipeline_class=_StepCompiler, no_cpython_wrapper=True, **options)

    def register(function: Function) -> Function:
        compiled = jit(function)
        vars(function).update(compiled=compiled, _numba_type_=typeof(compiled))  # the type's link is weak
        return function

    return register


# Unless told otherwise a function inherits fastmath from its first caller, and the lift relies on NaN.
entry = _jit(cache=True, nogil=True, fastmath=False)
"""A function that Python calls. Compiled code may call it too, at the cost of optimising it again."""

step = _step(fastmath=False, forceinline=False, _nrt=True)
"""A function that compiled code calls. Called from Python, it runs as plain Python."""

inner = _step(fastmath=False, forceinline=True, _nrt=False)
"""A step that allocates nothing. Counting references to its arrays would cost more than its work."""

as_int = cast(Callable[[Any], int], np.int64)
"""An int64. Given a literal or an int32 instead, a function would be compiled a second time."""

UNLIMITED = as_int(1 << 62)
"""The effort given to a kernel that is not run in slices."""

fastmath_entry = _jit(cache=True, nogil=True, fastmath=True)
fastmath_step = _step(fastmath=True, forceinline=False, _nrt=True)
"""The same for sums that may be reordered, and so vectorised. They must never meet NaN or infinity."""


class _Compiling(event.Listener):
    """Shows the wait for numba, and lets it be cancelled between the compiler's passes."""

    def on_start(self, _: event.Event) -> None:
        checkpoint("Compiling, which is needed only once")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:run_pass", _Compiling())
