"""The optional analyses on a small and a large input: python benchmarks/toolbox.py [PART ...]

Parts: sizes, routes, cubical and digits by default; also report, and each, chance and trajectories,
which take minutes.
"""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import gudhi
import numpy as np
import tifffile
from gudhi.sklearn.cubical_persistence import CubicalPersistence
from measuring import in_new_process, print_table, timed
from routes import COLUMNS, both_routes, through_command
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import napari_gsth as gsth
from napari_gsth.progress import thread_count
from napari_gsth.settings.toolbox import CubicalSettings, ToolboxSettings
from napari_gsth.simulation.movies import simulate_movie

METHODS = ("kmeans", "hierarchical", "dbscan", "louvain")
Outcome = tuple[float, str]
"""Seconds, and how right the answer was."""


def states(method: Any, frames: int) -> Outcome:
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=frames // 10).repeat(10)
    features = 2 * rng.normal(size=(5, 20))[truth] + rng.normal(size=(frames, 20))
    seconds, found = timed(gsth.find_states, features, method)
    return seconds, f"adjusted Rand {adjusted_rand_score(truth, found.labels):.2f}"


def sphere(filtration: str, frames: int) -> Outcome:
    points = np.random.default_rng(0).normal(size=(frames, 3))
    seconds, found = timed(gsth.betti_numbers, points / np.linalg.norm(points, axis=1)[:, None], filtration)
    return seconds, f"Betti numbers {found.numbers}"


def two_rhythms(frames: int) -> Outcome:
    phase = 2 * np.pi * np.arange(frames) / 40
    seconds, scores = timed(gsth.periodicity, np.sin(phase) + np.sin(np.sqrt(2) * phase))
    return seconds, f"quasi-periodicity {scores[1]:.2f}"


def wide_rhythm(shape: tuple[int, int]) -> Outcome:
    seconds, scores = timed(gsth.periodicity, wave(*shape)[0])
    return seconds, f"periodicity {scores[0]:.2f}"


def shapes(shape: tuple[int, ...]) -> Outcome:
    return timed(gsth.cubical_series, noisy_movie(shape))[0], ""


def sweeps(shape: tuple[int, ...]) -> Outcome:
    return timed(gsth.SweepFeatures().fit_transform, noisy_movie(shape))[0], ""


def stimulus(frames: int) -> Outcome:
    on = np.arange(frames) % 50 < 10
    features = np.random.default_rng(0).normal(size=(frames, 20)) + 0.5 * on[:, None]
    seconds, decoded = timed(gsth.decode, features, on)
    return seconds, f"balanced accuracy {decoded.score:.2f}, chance {decoded.chance_level:.2f}"


def noisy_movie(shape: tuple[int, ...]) -> np.ndarray:
    rng = np.random.default_rng(0)
    spots = gaussian_filter(rng.standard_normal(shape, np.float32), 3, axes=(-2, -1))
    return (1000 + 1000 * spots + 20 * rng.standard_normal(shape, np.float32)).astype(np.uint16)


def wave(frames: int, cells: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    positions = rng.uniform(0, 500, (cells, 2))
    traces = rng.standard_normal((frames, cells), np.float32)
    for frame, trace in enumerate(traces):
        trace += np.cos(2 * np.pi * (frame / 41.3 - positions[:, 0] / 500))
    return traces, positions


def sizes() -> None:
    cases: list[tuple[str, str, Callable[[Any], Outcome], Any, Any]] = [
        *((f"States, {method}", "frames", partial(states, method), 500, 100_000) for method in METHODS),
        *((f"Sphere, {name}", "frames", partial(sphere, name), 500, 100_000) for name in ("alpha", "rips")),
        ("Two rhythms", "frames", two_rhythms, 500, 100_000),
        ("One rhythm", "frames x cells", wide_rhythm, (500, 100), (2000, 20_000)),
        ("Cubical, images", "pixels", shapes, (100, 64, 64), (100, 512, 512)),
        ("Cubical, volumes", "voxels", shapes, (10, 4, 32, 32), (10, 8, 128, 128)),
        ("Line sweep", "pixels", sweeps, (100, 64, 64), (100, 512, 512)),
        ("Decoding", "frames", stimulus, 500, 30_000),
    ]
    rows = []
    for name, unit, case, small, large in cases:
        outcomes, megabytes = in_new_process(warmed, case, small, large)
        for size, (seconds, answer), peak in zip(
            (small, large), outcomes, ("", f"{megabytes:.0f}"), strict=True
        ):
            sides = " x ".join(f"{side:,}" for side in np.ravel(size))
            rows.append([name, f"{sides} {unit}", f"{seconds:.2f}", peak, answer])
    print_table(["Analysis", "Input", "Seconds", "Peak MB", "Answer"], rows)


def warmed(case: Callable[[Any], Outcome], small: Any, large: Any) -> list[Outcome]:
    case(small)  # imports and compilation
    return [case(small), case(large)]


def routes() -> None:
    whole_runs([(), tuple(ToolboxSettings.model_fields)])


def each() -> None:
    whole_runs([(), *((name,) for name in ToolboxSettings.model_fields)])


def whole_runs(choices: Sequence[tuple[str, ...]]) -> None:
    """A run on a movie with these analyses switched on, through the command and through Python."""
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for frames, side in ((200, 64), (1000, 192)):
            movie, values = Path(scratch, f"{frames}.tif"), Path(scratch, f"{frames}.csv")
            truth = simulate_movie("waves", frames=frames, shape=(side, side))
            tifffile.imwrite(movie, truth.data, imagej=True, metadata={"axes": "TYX"})
            np.savetxt(values, truth.traces[:, 0], header="first_cell", comments="")
            for names in choices:
                changes = {f"toolbox.{name}.enabled": "true" for name in names}
                changes["toolbox.decoding.values"] = str(values)
                words = ["run", movie, *(f"--set={name}={value}" for name, value in changes.items()), "-o"]
                if side == 64 and names:  # numba compiles once
                    through_command(*words, tempfile.mkdtemp(dir=scratch))
                settings = f"gsth.Settings().updated_flat({changes})"
                script = f"import napari_gsth as gsth; gsth.analyze({str(movie)!r}, {settings})"
                measured = both_routes([*words, tempfile.mkdtemp(dir=scratch)], script)
                name = "all" if len(names) > 1 else "".join(names) or "none"
                rows.append([name, f"{frames:,} x {side} x {side}", *measured])
    print_table(["Analyses (Python: no report)", "Movie", *COLUMNS], rows)


def cubical() -> None:
    """Against both of gudhi's ways. Only the first can give the pixels of births and deaths, as we do."""
    movie, raw = noisy_movie((400, 256, 256)), CubicalSettings(image="raw", smoothing_px=0)
    quick = CubicalPersistence([0, 1], homology_coeff_field=2).fit([])

    def each_frame(function: Callable[[np.ndarray], Any], frames: int) -> float:
        return timed(lambda: [function(-frame.astype(float)) for frame in movie[:frames]])[0] / frames

    ours = min(timed(gsth.cubical_series, movie, raw)[0] for _ in range(3)) / len(movie)
    whole = each_frame(
        lambda image: gudhi.CubicalComplex(top_dimensional_cells=image).compute_persistence(2), 20
    )
    bare = min(each_frame(lambda image: quick.transform([image]), 200) for _ in range(3))
    ways = {
        f"cubical_series, {thread_count()} threads": ours,
        "A loop over gudhi's CubicalComplex": whole,
        "A loop over gudhi's CubicalPersistence (no pixels)": bare,
    }
    rows = [[name, f"{1000 * seconds:.1f}", f"{seconds / ours:.1f}"] for name, seconds in ways.items()]
    print_table(["256 x 256 frames", "ms a frame", "Times as long"], rows)


def digits() -> None:
    images, truth = load_digits(return_X_y=True)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    models = {"Raw pixels": SVC(), "Sweep features": make_pipeline(gsth.SweepFeatures(), SVC())}
    rows = [
        [name, f"{cross_val_score(model, images, truth, cv=folds).mean():.1%}"]
        for name, model in models.items()
    ]
    print_table(["scikit-learn's digits, 5 folds, default SVC", "Accuracy"], rows)


def chance(repeats: int = 40) -> None:
    """How often slow noise is taken for something."""
    rng = np.random.default_rng(0)
    counts = np.zeros(3, int)
    for _ in range(repeats):
        noise = gaussian_filter1d(rng.normal(size=(600, 11)), rng.choice([2, 8, 30]), axis=0)
        counts += [
            gsth.betti_numbers(noise[:, :3]).numbers != (1, 0, 0),
            gsth.decode(noise[:, :10], noise[:, 10]).p_value <= 0.05,
            gsth.decode(noise[:, :10], np.arange(600) >= 300).p_value <= 0.05,
        ]
    names = ["A second piece, a loop or a void", "Other slow noise decoded", "The second half decoded"]
    print_table(["In slow noise", f"Of {repeats}"], list(zip(names, counts, strict=True)))


def report() -> None:
    from napari_gsth.report.page import render_report

    rows = []
    for frames, cells in ((200, 50), (2000, 1000)):
        traces, positions = wave(frames, cells)
        result = gsth.analyze(
            traces, gsth.Settings().updated({"trajectory": {"method": "pca"}}), positions=positions
        )
        seconds, page = min(timed(render_report, result) for _ in range(3))
        rows.append([f"{cells:,} cells x {frames:,} frames", f"{seconds:.2f}", f"{len(page) / 1e6:.1f}"])
    print_table(["Report", "Seconds", "MB"], rows)


def trajectories() -> None:
    from napari_gsth.pipeline import Pipeline

    rows = []
    for method in ("pca", "phate", "tsne", "umap"):
        for place, frames in enumerate((500, 500, 20_000)):
            traces, positions = wave(frames, 100)
            settings = gsth.Settings().updated(
                {"trajectory": {"method": method}, "loops": {"window_frames": 41}}
            )
            pipeline = Pipeline(traces, settings, positions=positions)
            pipeline.run("tested")
            seconds, trajectory = timed(pipeline.run, "trajectory")
            if place:  # the first run imports and compiles
                rows.append([method, f"{frames:,}", f"{seconds:.2f}", f"{trajectory.neighbours_kept:.2f}"])
    print_table(["Trajectory", "Frames", "Seconds", "Neighbours kept"], rows)


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (sizes, routes, each, cubical, digits, chance, report, trajectories)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["sizes", "routes", "cubical", "digits"], metavar="PART")
    for name in parser.parse_args().parts:
        if name not in parts:
            parser.error(f"there is no part named {name}")
        parts[name]()
        print()
