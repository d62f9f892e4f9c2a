import os
import subprocess
import sys
from threading import Event, Timer

import numpy as np
import psutil
import pytest
from numba import njit

from napari_gsth import progress
from napari_gsth.compiled import cancellable, inner, is_set, step
from napari_gsth.dynamics.rehearsal import rehearse
from napari_gsth.loops.delay_embedding import Embedding, running_totals
from napari_gsth.loops.evidence import evidence_in
from napari_gsth.loops.statistics import travel, typical_lap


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


# With no guard round it, as in a user's script. It prints the processes that it has started.
SCRIPT = """
import sys, numpy, psutil
from napari_gsth.compiled import compile_ahead
from napari_gsth.progress import watching
from napari_gsth.topology.rips.landmarks import distances_between

with watching(threads=int(sys.argv[1])):
    compile_ahead("slow_rehearsal")
distances_between(*numpy.ones((2, 3, 3)))
print(*(child.pid for child in psutil.Process().children()))
"""


def test_a_second_process_starts_only_to_compile_on_a_spare_core_and_ends_with_the_first(tmp_path):
    (tmp_path / "slow_rehearsal.py").write_text("import time; time.sleep(60)")
    (tmp_path / "script.py").write_text(SCRIPT)

    def children(threads, cache):
        command = [sys.executable, tmp_path / "script.py", str(threads)]
        printed = subprocess.check_output(
            command, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        )
        return [int(pid) for pid in printed.split()]

    (child,) = children(2, "first")
    assert not psutil.pid_exists(child)
    assert children(2, "first") == children(1, "second") == []


def test_the_rehearsal_compiles_for_the_types_that_an_analysis_has():
    rehearse()
    rehearsed = travel.signatures, typical_lap.signatures
    components = np.sin(np.arange(200)[:, None] / 4 + np.arange(3))
    _, windows, circle = evidence_in(running_totals(components), [(0, 200)], [Embedding(16, False)])
    typical_lap(travel(circle.phase, circle.active), circle.active, windows.stretch)
    assert (travel.signatures, typical_lap.signatures) == rehearsed


def test_a_cached_kernel_follows_a_change_to_a_step_in_another_file(tmp_path):
    kernel = "from napari_gsth.compiled import {0}\n{1}\n@{0}\ndef {2}():\n    return {3}\n".format
    (tmp_path / "middle.py").write_text(kernel("step", "from low import low", "middle", "low()"))
    (tmp_path / "top.py").write_text(
        kernel("entry", "from middle import middle", "top", "middle()") + "print(top())"
    )
    for value in "1", "20":
        (tmp_path / "low.py").write_text(kernel("step", "", "low", value))
        assert subprocess.check_output([sys.executable, tmp_path / "top.py"], text=True).strip() == value
