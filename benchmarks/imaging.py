"""From a movie file to traces: speed and memory, the whole run, and accuracy and time beside suite2p.

    python benchmarks/imaging.py [--long | --shapes | --suite2p PYTHON [--real MOVIE]]

suite2p is a peer, not a dependency. Give it an environment of its own:

    python -m venv ../suite2p && ../suite2p/bin/pip install suite2p
    python benchmarks/imaging.py --suite2p ../suite2p/bin/python
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from measuring import in_new_process, print_table
from routes import COLUMNS, both_routes, through_command

SIDE = 512
FRAMES, PEER_FRAMES = 1000, 600
TWO_PHOTON: dict[str, Any] = {
    "shape": (SIDE, SIDE),
    "diameter_px": 12,
    "cell_shape": "rings",
    "coverage": 0.2,
    "photons": 5,
    "background": 0.6,
    "motion_px": 2,
}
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


def run_suite2p(python: Path, path: Path, frame_rate: float) -> dict[str, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("suite2p_peer.py")
        subprocess.run([python, script, path, folder, str(frame_rate)], check=True, stdout=subprocess.DEVNULL)
        return dict(np.load(Path(folder, "measured.npz")))


def right_traces(truth: Any, found: np.ndarray, traces: np.ndarray, within: float) -> tuple[float, float]:
    """The F1 of cells whose trace correlates with the truth at 0.9 or more, and the median correlation."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    planted = len(truth.positions)
    with np.errstate(invalid="ignore"):  # a cell may never fire
        alike = np.corrcoef(truth.traces.T, traces.T)[:planted, planted:]
    alike = np.nan_to_num(alike) * (cdist(truth.positions, found) < within)
    best = alike[linear_sum_assignment(alike, maximize=True)]
    return 2 * np.sum(best >= 0.9) / (planted + len(found)), float(np.median(best))


def peer_table(folder: Path, python: Path, real: Path | None) -> None:
    """Both with their defaults, on 600 frames. Ours is the whole command; suite2p's imports are not timed."""
    import tifffile

    from napari_gsth import load_result
    from napari_gsth.simulation.movies import bent, simulate_movie

    truth = simulate_movie("spikes", frames=PEER_FRAMES, period_frames=60, **TWO_PHOTON)
    movies: dict[str, tuple[np.ndarray, Any]] = {
        "Simulated, bending by 1 px": (bent(truth.data, 1)[0], truth)
    }
    if real is not None:
        frames = tifffile.imread(real)[:PEER_FRAMES]
        tiles = (1, *(-(-SIDE // side) for side in frames.shape[1:]))
        movies[f"{real.stem}, tiled"] = np.tile(frames, tiles)[:, :SIDE, :SIDE], None
    rows = []
    for name, (movie, known) in movies.items():
        tifffile.imwrite(path := folder / "movie.tif", movie.astype(np.uint16), metadata={"axes": "TYX"})
        for _ in range(2):  # numba compiles once for each installation
            seconds, megabytes = through_command(
                "run", path, "-o", folder / name, "--frame-rate", truth.frame_rate
            )
        ours, peer = load_result(folder / name), run_suite2p(python, path, truth.frame_rate)
        for tool, *cost, centres, traces in (
            ("napari-gsth", seconds, megabytes, ours.positions, ours.traces),
            (
                f"suite2p {peer['version']}",
                *(peer[key] for key in ("seconds", "megabytes", "centres", "traces")),
            ),
        ):
            scores = (
                (f1(centres, known.positions, 5), right_traces(known, centres, traces, 5)[0]) if known else ()
            )
            shown = [f"{score:.2f}" for score in scores] or ["", ""]
            rows.append([name, tool, f"{cost[0]:.1f}", f"{cost[1]:.0f}", len(centres), *shown])
    print_table(["Movie", "Tool", "Seconds", "Peak MB", "Cells", "F1 of cells", "F1 of right traces"], rows)


def speed_table(folder: Path, long: bool) -> None:
    import tifffile

    from napari_gsth.simulation.movies import simulate_movie

    truth = simulate_movie("spikes", frames=FRAMES, period_frames=100, **TWO_PHOTON)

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
        scores = f1(found, truth.positions, within), *right_traces(truth, found, traces, within)
        rows.append([name, len(truth.positions), *(f"{score:.2f}" for score in scores)])
    print_table(
        ["Simulated tissue", "Cells", "F1 of cells", "F1 of right traces", "Median correlation"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--suite2p", type=Path, metavar="PYTHON", help="a Python that has suite2p")
    parser.add_argument("--real", type=Path, metavar="MOVIE", help="a TIFF to tile and time beside suite2p")
    parser.add_argument("--long", action="store_true", help="also a movie ten times as long (5 GB on disk)")
    parser.add_argument(
        "--shapes", action="store_true", help="cells and traces in varied tissue, in place of speed"
    )
    options = parser.parse_args()
    if options.shapes:
        shapes_table()
        return
    with tempfile.TemporaryDirectory() as folder:
        if options.suite2p:
            peer_table(Path(folder), options.suite2p, options.real)
        else:
            speed_table(Path(folder), options.long)


if __name__ == "__main__":
    main()
