"""The whole default run on traces, from the command and from Python, with peak memory.

python benchmarks/speed.py            small to large, and ten times the frames or the cells
python benchmarks/speed.py --brain    also 100,000 cells x 5,000 frames, which writes 4 GB
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import in_new_process, print_table, timed

SIZES = [(100, 500), (1000, 2000), (10_000, 2000), (1000, 20_000)]
BRAIN = (100_000, 5000)
PERIOD_FRAMES = 57
SIMULATED_CELLS = 2500


def write_recording(folder: Path, cells: int, frames: int) -> Path:
    """A wave. A large tissue is made of patches side by side, which keep the same time."""
    from napari_gsth.simulation.traces import FIELD_PX, simulate_traces

    patch = simulate_traces(
        "wave", seed=7, frames=frames, cells=min(cells, SIMULATED_CELLS), period_frames=PERIOD_FRAMES
    )
    rng, count = np.random.default_rng(0), len(patch.positions)
    traces = np.lib.format.open_memmap(folder / "traces.npy", "w+", np.float32, (frames, cells))
    for start in range(0, cells, count):
        traces[:, start : start + count] = patch.traces + rng.normal(0, 0.3, patch.traces.shape)
    traces.flush()
    corners = np.column_stack(np.divmod(np.arange(cells) // count, 7)) * FIELD_PX
    positions = np.tile(patch.positions, (cells // count, 1)) + corners
    np.savetxt(folder / "traces.positions.csv", positions, "%.3f", ",", header="x,y", comments="")
    return folder / "traces.npy"


def command(source: Path) -> None:
    from contextlib import redirect_stdout, suppress
    from io import StringIO

    from napari_gsth.cli import main

    sys.argv = ["gsth", "run", str(source), "-o", str(source.parent / "result"), "--axes", "TN"]
    with redirect_stdout(StringIO()), suppress(SystemExit):
        main()


def python_seconds(source: Path) -> float:
    """`analyze` alone, in a process that has run it before."""
    from napari_gsth import Settings, analyze

    analyze(np.sin(np.arange(100)[:, None] + np.arange(30)))
    return timed(analyze, source, Settings(input={"axes": "TN"}))[0]


def measure(cells: int, frames: int) -> list[object]:
    from napari_gsth.io.results.folder import load_summary

    with tempfile.TemporaryDirectory() as folder:
        source, _ = in_new_process(write_recording, Path(folder), cells, frames)
        seconds, (_, peak) = timed(in_new_process, command, source)
        periods = [
            f"{loop.period_frames:.1f}"
            for loop in load_summary(source.parent / "result").loops
            if loop.significant
        ]
        python = "" if (cells, frames) == BRAIN else f"{in_new_process(python_seconds, source)[0]:.1f}"
    return [f"{cells:,}", f"{frames:,}", f"{seconds:.1f}", f"{peak:,.0f}", python, ", ".join(periods)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--brain", action="store_true")
    sizes = SIZES + [BRAIN] * parser.parse_args().brain
    measure(*SIZES[0])  # compiles, where that has not been done
    header = [
        "Cells",
        "Frames",
        "Command (s)",
        "Peak MB",
        "Python (s)",
        f"Periods found (planted: {PERIOD_FRAMES})",
    ]
    print_table(header, [measure(*size) for size in sizes])


if __name__ == "__main__":
    main()
