"""Every feature through the window: its time, the longest that the window stalls, and peak memory.

xvfb-run python benchmarks/window.py                 a small and a large input
xvfb-run python benchmarks/window.py --sizes huge    writes 9 GB

Each size has a new process and a new window, so the first use of a feature includes its imports.
A time ends when the window has drawn the outcome. Under Xvfb, the processor does OpenGL's drawing too.
"""

import argparse
import tempfile
import time
from pathlib import Path

from measuring import in_new_process, print_table

CLOCKS = {"wall": time.perf_counter, "processor": time.process_time}


def prepare(folder: Path, size: str) -> str:
    from window_inputs import SIZES, write_inputs

    write_inputs(folder, SIZES[size])
    return str(SIZES[size])


def sit(folder: Path, clock: str) -> dict[str, tuple[float, ...]]:
    from window_features import PARTS, Sitting
    from window_stopwatch import Stopwatch

    sitting = Sitting(folder, Stopwatch(CLOCKS[clock]))
    for part in PARTS:
        part(sitting)
    sitting.viewer.close()
    return {name: tuple(timing) for name, timing in sitting.watch.timings.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", nargs="+", choices=("small", "large", "huge"), default=("small", "large"))
    parser.add_argument(
        "--clock",
        choices=CLOCKS,
        default="wall",
        help="processor, on a busy machine; it omits a batch's work",
    )
    options = parser.parse_args()
    header, rows = ["Feature"], dict[str, list[str]]()
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            print(f"- {size.capitalize()}: {in_new_process(prepare, Path(folder), size)[0]}.", flush=True)
            timings = in_new_process(sit, Path(folder), options.clock)[0]
        header += [f"{size.capitalize()} (s)", "Longest stall (s)", "Peak (MB)"]
        for name, (seconds, stall, megabytes) in timings.items():
            rows.setdefault(name, [name]).extend([f"{seconds:.2f}", f"{stall:.2f}", f"{megabytes:.0f}"])
    print()
    print_table(header, list(rows.values()))
    print("\n\\* Without OpenGL's drawing of the canvas, which is a graphics card's work.")
    print("\n† On the bundled sample of gratings, at every size.")


if __name__ == "__main__":
    main()
