"""The first run after installing, when numba's cache is empty, beside the second.

python benchmarks/first_run.py

Memory is the peak of the run's processes together, which is sampled: their proportional set size on Linux,
and their resident size elsewhere.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil
from measuring import print_table

COMMAND = "from napari_gsth.cli import main; main()"
TABLE = """
import numpy as np
rng = np.random.default_rng(0)
wave = np.sin(np.arange(600)[:, None] / 5 - np.linspace(0, 6, 100)) + rng.normal(0, 0.5, (600, 100))
"""
RUNS = {
    "demo": ("`gsth demo`", [COMMAND, "demo"]),
    "table": ("`gsth run`, 100 cells x 600 frames", [COMMAND, "run", "table.csv", "-o", "result"]),
    "python": ("`analyze`, the same", [TABLE + "import napari_gsth; napari_gsth.analyze(wave)"]),
}


def megabytes(process: psutil.Process) -> float:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children()]:
            total += member.memory_full_info().pss if sys.platform == "linux" else member.memory_info().rss
    return total / 1e6


def measure(arguments: list[str], cache: str) -> str:
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    with tempfile.TemporaryDirectory() as folder:
        table = TABLE + "np.savetxt('table.csv', wave, delimiter=',')"
        subprocess.run([sys.executable, "-c", table], cwd=folder, check=True)
        start, peak = time.perf_counter(), 0.0
        run = psutil.Popen(
            [sys.executable, "-c", *arguments],
            cwd=folder,
            env=environment | {"NUMBA_CACHE_DIR": cache},
            stdout=subprocess.DEVNULL,
        )
        while run.poll() is None:
            peak = max(peak, megabytes(run))
            time.sleep(0.1)
    return f"{time.perf_counter() - start:.1f} s, {peak:.0f} MB" if run.returncode == 0 else "failed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=RUNS)
    only, rows = parser.parse_args().only, []
    for title, arguments in [RUNS[only]] if only else RUNS.values():
        with tempfile.TemporaryDirectory() as cache:
            rows.append([title, measure(arguments, cache), measure(arguments, cache)])
    print_table(["Run", "First", "Second"], rows)


if __name__ == "__main__":
    main()
