"""What a fresh install does, seen from a process of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import napari_gsth

SCATTER = """
import networkx, numpy
from napari_gsth import scatter
print(scatter(networkx.cycle_graph(5), numpy.ones((2, 5)))[0, 0, 0])
"""

CANCEL_THEN_RUN = """
from threading import Event
import numpy
from napari_gsth.progress import Cancelled, watching
from napari_gsth.loops.statistics import travel

cancel, circling = Event(), (numpy.arange(5.0), numpy.ones(5, bool))
try:
    with watching(lambda doing, *_: (print(doing), cancel.set()), cancel):
        travel(*circling)
except Cancelled:
    print(travel(*circling)[-1])
"""


def python(code, **environment):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | {
        name: str(value) for name, value in environment.items()
    }
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).splitlines()


def test_a_read_only_install_keeps_its_compiled_code_in_the_users_cache(tmp_path):
    site, home = tmp_path / "site", tmp_path / "home"
    package = shutil.copytree(
        Path(napari_gsth.__file__).parent, site / "napari_gsth", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()  # permissions would not stop an administrator
    path = os.pathsep.join([str(site), *sys.path])
    assert python(SCATTER, PYTHONPATH=path, HOME=home, XDG_CACHE_HOME=home) == ["1.0"]
    assert not list(site.rglob("*.nbi"))
    assert sys.platform == "win32" or list(home.rglob("*.nbi"))


def test_compiling_is_announced_and_can_be_cancelled(tmp_path):
    assert python(CANCEL_THEN_RUN, NUMBA_CACHE_DIR=tmp_path) == [
        "Compiling, which is needed only once",
        "4.0",
    ]
