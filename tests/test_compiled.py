from threading import Event, Timer

import numpy as np
import pytest
from numba import njit

from napari_gsth import progress
from napari_gsth.compiled import cancellable, inner, is_set, step


@inner
def _doubled(value):
    return 2 * value


@step
def _doubles(count):
    values = np.empty(count)
    for i in range(count):
        values[i] = _doubled(i)
    return values


def test_a_step_runs_in_python_and_in_compiled_code_and_has_no_machine_code_of_its_own():
    assert _doubles(3).tolist() == njit(lambda count: _doubles(count))(3).tolist() == [0, 2, 4]
    (compiled,) = _doubles.compiled.overloads.values()
    assert compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name) == 0


@njit(nogil=True)
def _count_to(last, cancelled):
    count = 0
    while count != last and not is_set(cancelled):
        count += 1
    return count


def test_a_kernel_that_would_never_end_can_be_cancelled():
    assert cancellable(_count_to, 5) == 5
    cancel = Event()
    Timer(0.1, cancel.set).start()
    with progress.watching(cancel=cancel), pytest.raises(progress.Cancelled):
        cancellable(_count_to, -1)
