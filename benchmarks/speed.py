"""The whole default run on traces, from the command and from Python, with peak memory.

python benchmarks/speed.py                 small, long and wide recordings
python benchmarks/speed.py --brain         also 100,000 cells x 5,000 frames, which writes 4 GB
python benchmarks/speed.py --beside SRC    also the command of another version, from its folder src
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import in_new_process, print_table, timed

SIZES = [(100, 500), (1000, 2000), (1000, 20_000), (30_000, 2000)]
BRAIN = (100_000, 5000)
REPEATS = 3
"""The median leaves out a first run that compiles."""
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


def command(source: Path, src: Path | None) -> None:
    from contextlib import redirect_stdout, suppress
    from io import StringIO

    if src:
        sys.path.insert(0, str(src))
    from napari_gsth.cli import main

    sys.argv = ["gsth", "run", str(source), "-o", str(source.parent / "result"), "--axes", "TN"]
    with redirect_stdout(StringIO()), suppress(SystemExit):
        main()


def seconds_and_peak(source: Path, src: Path | None = None) -> tuple[float, float]:
    """Of the command, into an empty folder."""
    shutil.rmtree(source.parent / "result", ignore_errors=True)
    seconds, (_, peak) = timed(in_new_process, command, source, src)
    return seconds, peak


def python_seconds(source: Path) -> float:
    """`analyze` alone, in a process that has run it before."""
    from napari_gsth import Settings, analyze

    analyze(np.sin(np.arange(100)[:, None] + np.arange(30)))
    return timed(analyze, source, Settings(input={"axes": "TN"}))[0]


def measure(cells: int, frames: int, other: Path | None) -> list[object]:
    """Medians of runs in turn. The whole brain is run once."""
    from napari_gsth.io.results.folder import load_summary

    is_brain, versions = (cells, frames) == BRAIN, [other, None] if other else [None]
    with tempfile.TemporaryDirectory() as folder:
        source, _ = in_new_process(write_recording, Path(folder), cells, frames)
        runs = [
            [seconds_and_peak(source, src) for src in versions] for _ in range(1 if is_brain else REPEATS)
        ]
        loops = load_summary(source.parent / "result").loops
        python = "" if is_brain else f"{in_new_process(python_seconds, source)[0]:.1f}"
    periods = ", ".join(f"{loop.period_frames:.1f}" for loop in loops if loop.significant)
    figures = [
        text for seconds, peak in np.median(runs, axis=0)[::-1] for text in (f"{seconds:.1f}", f"{peak:,.0f}")
    ]
    return [f"{cells:,}", f"{frames:,}", periods, python, *figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--brain", action="store_true")
    parser.add_argument("--beside", type=Path, metavar="SRC")
    options = parser.parse_args()
    header = [
        "Cells",
        "Frames",
        f"Periods found (planted: {PERIOD_FRAMES})",
        "Python (s)",
        "Command (s)",
        "Peak MB",
    ]
    if options.beside:
        header += ["Other version (s)", "Its peak MB"]
    sizes = [*SIZES, BRAIN] if options.brain else SIZES
    print_table(header, [measure(*size, options.beside) for size in sizes])


if __name__ == "__main__":
    main()
