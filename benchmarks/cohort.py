"""Batches, comparisons and learning.

python benchmarks/cohort.py [CASE ...] [--each N] [--keep FOLDER]

Without a case, it times small and large batches and comparisons through the command and through Python.
Each case takes a few minutes.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL

import numpy as np
import pandas as pd
import psutil
import tifffile
from measuring import print_table, timed
from routes import COLUMNS, GSTH, both_routes, through_command
from scipy.signal import lfilter

from napari_gsth import DiagramClassifier, analyze, load_result, persistence_diagram
from napari_gsth.cohort.compare.comparison import Comparison, compare
from napari_gsth.cohort.compare.permutation import permutation_tests
from napari_gsth.cohort.compare.wording import differs
from napari_gsth.io.results.folder import is_result, write_result
from napari_gsth.simulation.movies import STAGES, Stage, simulate_movie
from napari_gsth.simulation.traces import simulate_traces

SHUFFLES = 2000

Rows = list[tuple[str, str]]


def movie(stage: Stage, seed: int) -> np.ndarray:
    """Every movie has a tissue, a pace and a brightness of its own, drawn alike at every stage."""
    period, photons = np.random.default_rng(seed).uniform([18, 15], [30, 45])
    return simulate_movie(stage, seed=seed, shape=(80, 96), period_frames=period, photons=photons).data


def analysed_movie(folder: Path, stage: Stage, seed: int) -> Path:
    if not is_result(folder := folder / f"{stage}{seed}"):
        write_result(analyze(movie(stage, seed)), folder, "")
    return folder


def analysed_traces(folder: Path, kind: str, seed: int, frames: int, cells: int) -> Path:
    if not is_result(folder := folder / f"{kind}{seed}"):
        made = simulate_traces(kind, seed=seed, frames=frames, cells=cells, period_frames=20)
        write_result(analyze(made.traces, positions=made.positions), folder, "")
    return folder


def sheet_of(groups: dict[Path, str], folder: Path) -> Path:
    pd.DataFrame({"recording": list(groups), "group": list(groups.values())}).to_csv(
        folder / "groups.csv", index=False
    )
    return folder / "groups.csv"


def gsth(*words: object) -> psutil.Popen:
    return psutil.Popen([*GSTH, *map(str, words)], stdout=DEVNULL)


def routes(folder: Path) -> None:
    rows = []
    through_command("run", write_movies(folder, 1) / "0.tif", "-o", folder / "warm")  # numba compiles once
    for count in (4, 20):
        movies, out = write_movies(folder, count), folder / f"batch{count}"
        script = (
            "from napari_gsth.cohort.batch import plan_batch, run_batch\n"
            f"run_batch(plan_batch([{str(movies)!r}], {f'{out}-python'!r}))"
        )
        rows.append([f"Batch of {count} movies", *both_routes(["batch", movies, "-o", out], script)])
    for count in (12, 200):
        results = folder / f"copies{count}"
        groups = {shutil.copytree(out / str(n % 18), results / str(n)): STAGES[n % 3] for n in range(count)}
        sheet = sheet_of({Path(one): str(stage) for one, stage in groups.items()}, results)
        script = f"from napari_gsth import compare\ncompare([{str(results)!r}], {str(sheet)!r})"
        words = ["compare", results, "--groups", sheet, "-o", folder / f"comparison{count}"]
        rows.append([f"Comparing {count} results (Python: no report)", *both_routes(words, script)])
    print_table(["Work", *COLUMNS], rows)


def stages(folder: Path, each: int) -> Rows:
    groups = {
        analysed_movie(folder, stage, seed): str(stage)
        for number, stage in enumerate(STAGES)
        for seed in range(1000 * number, 1000 * number + each)
    }
    found = compare(list(groups), sheet_of(groups, folder))
    assert found.classes is not None
    diagrams = [load_result(one).trajectory_diagram[["dimension", "birth", "death"]] for one in groups]
    alone = DiagramClassifier().validate(diagrams, list(groups.values()))
    return [
        (f"Three stages, {len(groups)} movies: held-out accuracy", f"{found.classes.validation.score:.1%}"),
        ("The same from the diagrams alone", f"{alone.score:.1%}"),
        (f"Shuffled labels called different at 5%, of {SHUFFLES}", f"{shuffled_rate(found):.1%}"),
    ]


def shuffled_rate(found: Comparison) -> float:
    rng, rejected = np.random.default_rng(0), 0
    measures = found.shapes.measures() | {name: found.scores[[name]].to_numpy(float) for name in found.scores}
    for seed in range(SHUFFLES):
        table = found.table.assign(group=rng.permutation(found.table["group"]))
        rejected += permutation_tests(table, measures, [], found.groups, seed)["p_adjusted"].min() <= 0.05
    return rejected / SHUFFLES


def spread(folder: Path, each: int) -> Rows:
    """Groups from one pool of recordings, of which the smaller lies further from the pool's mean.

    Counts are left out: stretched so, a count that is nearly always 0 would truly differ.
    """
    pool = [analysed_traces(folder, "patches", seed, 300, 40) for seed in range(40)]
    found = compare(pool, sheet_of(dict.fromkeys(pool, "all"), folder))
    scores = found.scores.loc[:, found.scores.nunique() > len(pool) / 2]
    measures = found.shapes.measures() | {name: scores[[name]].to_numpy(float) for name in scores}
    measures = {name: values - np.nanmean(values, axis=0) for name, values in measures.items()}
    rng, rows, draws = np.random.default_rng(0), [], 50 * each
    for few, many, times in ((3, 9, 4), (4, 12, 3), (5, 10, 3)):
        names = np.arange(few + many).astype(str)
        table = pd.DataFrame({"group": ["few"] * few + ["many"] * many, "animal": names, "pair": names})
        rates = []
        for sides in ([-1, 1], [1]):
            rejected = 0
            for _ in range(draws):
                chosen = rng.choice(len(pool), few + many, replace=False)
                scales = (np.repeat([times, 1], [few, many]) * rng.choice(sides, few + many))[:, None]
                drawn = {name: values[chosen] * scales for name, values in measures.items()}
                rejected += permutation_tests(table, drawn, [("few", "many")])["p_adjusted"].min() <= 0.05
            rates.append(rejected / draws)
        name = f"{few} animals that vary {times} times as much as {many}, called different, of {draws}"
        rows.append((name, f"{rates[1]:.1%} (made symmetric: {rates[0]:.1%})"))
    return rows


def light(folder: Path, each: int) -> Rows:
    """Groups with the same firing, of which one is filmed with half the light."""
    rng, different = np.random.default_rng(0), np.zeros(2, int)
    for _ in range(each):
        groups = {folder / str(number): ("bright", "dim")[number % 2] for number in range(12)}
        for result, group in groups.items():
            spikes = rng.poisson(0.05, (600, 30)) + rng.poisson(0.1, (600, 1))
            counts = rng.poisson({"bright": 20, "dim": 10}[group] * (1 + lfilter([1], [1, -0.82], spikes, 0)))
            write_result(analyze(counts), result, "")
        sheet = sheet_of(groups, folder)
        different += [differs(compare(list(groups), sheet, whole=whole)) for whole in (False, True)]
    return [(f"Half the light, called different, of {each}", "{} (whole: {})".format(*different))]


def length(folder: Path, each: int) -> Rows:
    rows, sizes = [], [(300, 60), (1200, 60), (300, 240)]
    for kind in ("patches", "wave"):
        usual, *others = (
            {
                analysed_traces(folder, kind, seed, *size): str(size)
                for seed in range(1000 * number, 1000 * number + each)
            }
            for number, size in enumerate(sizes)
        )
        for what, other in zip(("frames", "cells"), others, strict=True):
            sheet = sheet_of(usual | other, folder)
            matched, whole = (
                compare([*usual, *other], sheet, whole=whole).tests["p_adjusted"].min()
                for whole in (False, True)
            )
            rows.append(
                (f"{kind}, 4 times the {what}: least adjusted p", f"{matched:.2g} (whole: {whole:.2g})")
            )
    return rows


def many(folder: Path, each: int, lengths: tuple[int, ...] = (1000,) * 4) -> Rows:
    """Comparing costs the same for copies as for new recordings, so a few results stand for 200."""
    kinds, groups = ("wave", "patches", "bursts", "assemblies"), {}
    for number in range(200):
        kind, seed = kinds[number % 4], number // 4 % each
        model = analysed_traces(folder, kind, seed, lengths[number % 4], 200)
        groups[Path(shutil.copytree(model, folder / "all" / str(number), dirs_exist_ok=True))] = kind
    seconds, megabytes = through_command(
        "compare", folder / "all", "--groups", sheet_of(groups, folder), "-o", folder / "out"
    )
    name = f"gsth compare, 200 results in 4 groups of {', '.join(map(str, sorted(set(lengths))))} frames"
    return [(name, f"{seconds:.0f} s, {megabytes:.0f} MB")]


def uneven(folder: Path, each: int) -> Rows:
    """Groups of unequal length, so that every recording is analysed again."""
    return many(folder, each, (1000, 600) * 2)


def write_movies(folder: Path, count: int) -> Path:
    (folder / "movies").mkdir(exist_ok=True)
    for seed in range(count):
        data = movie(STAGES[seed % 3], seed)
        tifffile.imwrite(folder / "movies" / f"{seed}.tif", data, imagej=True, metadata={"axes": "TYX"})
    return folder / "movies"


def workers(folder: Path, each: int) -> Rows:
    movies = write_movies(folder, 20)
    through_command("run", movies / "2.tif", "-o", folder / "warm")  # so that neither pays for compiling
    one, two = (
        through_command("batch", movies, "-o", tempfile.mkdtemp(dir=folder), "--workers", count)[0]
        for count in (1, 2)
    )
    return [("gsth batch, 20 movies: one worker, two", f"{one:.0f} s, {two:.0f} s ({one / two:.2f}x)")]


def kills(folder: Path, each: int) -> Rows:
    """Kill the batch, or it and its workers, in or soon after a save, and start it again until it is done."""
    movies, out = write_movies(folder, 2 * each), Path(tempfile.mkdtemp(dir=folder))
    rng, count, lost = np.random.default_rng(0), 0, 0
    finished: dict[Path, int] = {}
    while len(finished) < 2 * each:
        earlier, batch = set(out.glob(".gsth-partial-*~*")), gsth("batch", movies, "-o", out)
        while batch.poll() is None and set(out.glob(".gsth-partial-*~*")) <= earlier:
            time.sleep(0.002)
        time.sleep(rng.choice([0.05, 3]) * rng.random())
        if batch.poll() is None:
            children, count = batch.children(recursive=True), count + 1
            for process in [batch, *(children if count % 2 else [])]:
                process.kill()
            psutil.wait_procs([batch, *children], 5)
        now = {
            one: (one / "summary.json").stat().st_mtime_ns for one in out.glob("[0-9]*") if load_result(one)
        }
        lost, finished = lost + len(finished.items() - now.items()), now
    return [(f"Results lost or redone after {count} kills of a batch of {2 * each}", str(lost))]


def orbits(folder: Path, each: int) -> Rows:
    """ORBIT5K: 1,000 orbits of the linked twist map at each of five settings, 70% of them to learn from."""
    rng = np.random.default_rng(0)
    twists = rng.permutation(np.repeat([2.5, 3.5, 4.0, 4.1, 4.3], 1000))
    points = rng.random((1001, len(twists), 2))
    for (x, y), after in zip(points[:-1].transpose(0, 2, 1), points[1:], strict=True):
        after[:, 0] = (x + twists * y * (1 - y)) % 1
        after[:, 1] = (y + twists * after[:, 0] * (1 - after[:, 0])) % 1
    diagrams, labels = (
        [persistence_diagram(orbit, "alpha") for orbit in points[1:].swapaxes(0, 1)],
        twists.astype(str),
    )
    seconds, model = timed(DiagramClassifier().fit, diagrams[:3500], labels[:3500])
    return [
        (
            "ORBIT5K accuracy, and time to fit",
            f"{model.score(diagrams[3500:], labels[3500:]):.1%}, {seconds:.0f} s",
        )
    ]


CASES = {
    case.__name__: case for case in (stages, spread, light, length, many, uneven, workers, kills, orbits)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--each", type=int, default=6, help="recordings in a group")
    parser.add_argument("--keep", type=Path, help="keep the analyses here, and use them again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        table = []
        for name in options.cases:
            place = (options.keep or Path(scratch)).resolve() / name
            place.mkdir(parents=True, exist_ok=True)
            table += CASES[name](place, options.each)
        if table:
            print_table(["Case", "Result"], table)
        else:
            routes(Path(scratch))
