"""From a movie file to traces: speed, memory and cells found, alone or beside suite2p.
Then the whole run on a small and a large movie, through the command and through Python.

    python benchmarks/imaging.py [--suite2p PYTHON] [--long] [--shapes]

suite2p is a peer, not a dependency. Give it an environment of its own:

    python -m venv ../suite2p && ../suite2p/bin/pip install suite2p
    python benchmarks/imaging.py --suite2p ../suite2p/bin/python
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from measuring import in_new_process, print_table
from routes import COLUMNS, both_routes, through_command

SIDE = 512
FRAMES = 1000
# The shapes table: what differs from the simulator's defaults.
TISSUES: dict[str, dict[str, Any]] = {
    "Discs, 5 px": {"diameter_px": 5},
    "Discs, 30 px": {"diameter_px": 30, "shape": (256, 256)},
    "Rings, 12 px": {"diameter_px": 12, "cell_shape": "rings"},
    "Packed discs": {"coverage": 0.8},
    "Packed rings": {"coverage": 0.8, "diameter_px": 12, "cell_shape": "rings"},
    "One photon a pixel": {"photons": 1},
    "Bright background": {"background": 5},
    "Moving by 3 px": {"motion_px": 3},
    "Bending by 1 px, odd lines 2 px off": {"bend_px": 1, "motion_px": 1.5, "cell_shape": "rings"},
    "Volume": {"shape": (12, 96, 96), "frames": 100},
}


def f1(found: np.ndarray, planted: np.ndarray, within: float) -> float:
    """Neurofinder's rule: centres match one to one within a distance."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    near = cdist(found.reshape(-1, planted.shape[1]), planted) < within
    return float(2 * near[linear_sum_assignment(near, maximize=True)].sum() / (len(found) + len(planted)))


def run_ours(path: Path) -> tuple[float, np.ndarray]:
    """Seconds from file to dF/F, imports apart, and the cells' centres."""
    from napari_gsth.imaging import segmentation, traces  # noqa: F401
    from napari_gsth.pipeline import Pipeline

    start, pipeline = time.perf_counter(), Pipeline(path)
    pipeline.run("traces")
    return time.perf_counter() - start, pipeline.run("cells").positions


def run_suite2p(python: Path, path: Path, frame_rate: float) -> tuple[str, float, np.ndarray, float]:
    """suite2p's version, seconds, centres and peak memory in MB."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("suite2p_peer.py")
        subprocess.run([python, script, path, folder, str(frame_rate)], check=True, stdout=subprocess.DEVNULL)
        peer = json.loads(Path(folder, "measured.json").read_text())
    return peer["version"], peer["seconds"], np.array(peer["centres"]), peer["megabytes"]


def speed_table(folder: Path, suite2p: Path | None, long: bool) -> None:
    import tifffile

    from napari_gsth.simulation.movies import simulate_movie

    truth = simulate_movie(
        "spikes", frames=FRAMES, shape=(SIDE, SIDE), diameter_px=12, cell_shape="rings",
        coverage=0.2, period_frames=100, photons=5, background=0.6, motion_px=2,
    )  # fmt: skip

    def write(repeats: int) -> Path:
        path = folder / f"movie{repeats}.tif"
        frames = (frame for _ in range(repeats) for frame in truth.data)
        shape = (repeats * FRAMES, SIDE, SIDE)
        tifffile.imwrite(path, frames, shape=shape, dtype=np.uint16, bigtiff=True, metadata={"axes": "TYX"})
        return path

    def row(name: str, frames: int, seconds: float, centres: np.ndarray, megabytes: float) -> list[object]:
        return [name, frames, f"{seconds:.1f}", f"{megabytes:.0f}", f"{f1(centres, truth.positions, 5):.2f}"]

    movie = write(1)
    in_new_process(run_ours, movie)  # numba compiles once for each installation
    rows = []
    for repeats in (1, 10) if long else (1,):
        (seconds, centres), megabytes = in_new_process(run_ours, write(repeats) if repeats > 1 else movie)
        rows.append(row("napari-gsth", repeats * FRAMES, seconds, centres, megabytes))
    if suite2p is not None:
        version, seconds, centres, megabytes = run_suite2p(suite2p, movie, truth.frame_rate)
        rows.append(row(f"suite2p {version}, rigid", FRAMES, seconds, centres, megabytes))
    print_table(
        [f"{SIDE} x {SIDE}, {len(truth.positions)} cells", "Frames", "Seconds", "Peak MB", "F1"], rows
    )
    print()
    routes_table(folder, movie)


def routes_table(folder: Path, large: Path) -> None:
    from napari_gsth.simulation.samples import write_sample

    small, rows = write_sample("waves", folder / "sample"), []
    through_command("run", small, "-o", folder / "warm")
    for name, path in (("The sample movie", small), (f"{FRAMES:,} frames of {SIDE} x {SIDE}", large)):
        script = f"import napari_gsth; napari_gsth.analyze({str(path)!r})"
        rows.append([name, *both_routes(["run", path, "-o", folder / path.stem], script)])
    print_table(["Whole run (Python: no report)", *COLUMNS], rows)


def shapes_table() -> None:
    """With the defaults. A trace is right where it correlates with the planted one at 0.9 or more."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    from napari_gsth.io.movies.movie import Movie
    from napari_gsth.pipeline import Pipeline
    from napari_gsth.simulation.movies import bent, simulate_movie

    rows = []
    for name, tissue in TISSUES.items():
        options = {"seed": 1, "frames": 200, "shape": (128, 160), "period_frames": 40, **tissue}
        bend_px, within = options.pop("bend_px", 0), 0.4 * tissue.get("diameter_px", 9)
        truth = simulate_movie("spikes", **options)
        movie = bent(truth.data, bend_px)[0] if bend_px else truth.data
        if bend_px:
            movie[:, 1::2] = np.roll(movie[:, 1::2], 2, axis=2)
        pipeline = Pipeline(Movie(movie))
        found, traces = pipeline.run("cells").positions, pipeline.run("traces").delta_f
        planted = len(truth.positions)
        with np.errstate(invalid="ignore"):  # a cell may never fire
            alike = np.corrcoef(truth.traces.T, traces.T)[:planted, planted:]
        alike = np.nan_to_num(alike) * (cdist(truth.positions, found) < within)
        best = alike[linear_sum_assignment(alike, maximize=True)]
        scores = f1(found, truth.positions, within), 2 * np.sum(best >= 0.9) / (planted + len(found))
        rows.append([name, planted, *(f"{score:.2f}" for score in (*scores, np.median(best)))])
    print_table(
        ["Simulated tissue", "Cells", "F1 of cells", "F1 of right traces", "Median correlation"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--suite2p", type=Path, metavar="PYTHON", help="a Python that has suite2p")
    parser.add_argument("--long", action="store_true", help="also a movie ten times as long (5 GB on disk)")
    parser.add_argument(
        "--shapes", action="store_true", help="cells and traces in varied tissue, in place of speed"
    )
    options = parser.parse_args()
    if options.shapes:
        shapes_table()
        return
    with tempfile.TemporaryDirectory() as folder:
        speed_table(Path(folder), options.suite2p, options.long)


if __name__ == "__main__":
    main()
