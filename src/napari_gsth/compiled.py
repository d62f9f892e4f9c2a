"""How the numba kernels are compiled."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import njit
from numba.core import event
from numba.extending import register_jitable

from .progress import checkpoint

# Unless told otherwise a function inherits fastmath from its first caller, and the lift relies on NaN.
entry = njit(cache=True, nogil=True, error_model="numpy", fastmath=False)
"""A function that Python calls. Other compiled code may call it too."""

step = register_jitable(error_model="numpy", fastmath=False)
"""A function that only compiled code calls, which spares compiling a wrapper for Python."""

inner = register_jitable(error_model="numpy", fastmath=False, forceinline=True, _nrt=False)
"""A step that allocates nothing. Counting references to its arrays would cost more than its work."""

as_int = cast(Callable[[Any], int], np.int64)
"""An int64. Given a literal or an int32 instead, a function would be compiled a second time."""

UNLIMITED = as_int(1 << 62)
"""The effort given to a kernel that is not run in slices."""

fastmath_entry = njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
fastmath_step = register_jitable(error_model="numpy", fastmath=True)
"""The same for sums that may be reordered, and so vectorised. They must never meet NaN or infinity."""


class _Compiling(event.Listener):
    """Shows the wait for numba, and lets it be cancelled between the compiler's passes."""

    def on_start(self, _: event.Event) -> None:
        checkpoint("Compiling, which is needed only once")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:run_pass", _Compiling())
