"""False findings, power and speed of the analysis of covariates.

python benchmarks/covariates.py rings|tuning|relations|speed|decoding|pynapple [--repeats N]
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from napari_gsth import Settings, decode, save_result
from napari_gsth.clock import Clock
from napari_gsth.dynamics.covariates.alignment import align
from napari_gsth.dynamics.covariates.covariate import Frames, condensed
from napari_gsth.dynamics.covariates.design import Design, make_design
from napari_gsth.dynamics.covariates.relations import relate
from napari_gsth.dynamics.covariates.ring import may_form_ring, response_ring
from napari_gsth.dynamics.covariates.tuning import tuning_curves, tuning_test
from napari_gsth.dynamics.grid import Grid
from napari_gsth.dynamics.normalisation import normalise
from napari_gsth.io.tables.covariates import read_covariates
from napari_gsth.pipeline import Pipeline
from napari_gsth.pipeline.covariate_responses import RING_SHARE
from napari_gsth.progress import watching
from napari_gsth.simulation.gratings import FRAME_RATE, TUNINGS, simulate_gratings
from napari_gsth.simulation.traces import simulate_traces

FRAMES = 2000


def prepared(traces: np.ndarray, table: pd.DataFrame) -> tuple[Design, np.ndarray]:
    frames = Frames(Clock.of(None, FRAME_RATE, len(traces)), np.arange(len(traces)))
    grid = Grid.of(frames.numbers, frames.clock)
    signals = normalise(traces, grid.places)[0]
    covariate = align(condensed(read_covariates(table, frames)[0][0], frames), frames)
    return make_design(covariate, grid, signals, None), signals


def rings(repeats: int) -> None:
    """How often a ring of mean responses is found, with directions given as angles and as words."""
    print("tuning", "as angles", "as words", sep="\t")
    for tuning in TUNINGS:
        found = np.zeros(2, int)
        for seed in range(repeats):
            directions, order = (
                (8, 12, 16, 24)[seed % 4],
                "random" if tuning in TUNINGS[:2] else ("random", "random", "fixed")[seed % 3],
            )
            sample = simulate_gratings(
                tuning, seed=seed, directions=directions, order=order, drift=seed % 5 / 4
            )
            words = sample.trials.assign(direction_deg=sample.trials["direction_deg"].map("g{}".format))
            for column, trials in enumerate((sample.trials, words)):
                design, signals = prepared(sample.traces, trials)
                ring = (
                    response_ring(design, signals, 0.05 * RING_SHARE, seed) if may_form_ring(design) else None
                )
                found[column] += bool(ring and max(ring.p_order / RING_SHARE, ring.p_hole) <= 0.05)
        print(tuning, *(f"{count}/{repeats}" for count in found), sep="\t", flush=True)


def slow(rng: np.random.Generator, width: float) -> np.ndarray:
    noise = gaussian_filter1d(rng.normal(size=FRAMES), width)
    return noise / noise.std()


def trials_of(conditions: np.ndarray, apart: int = 20) -> pd.DataFrame:
    start = apart * np.arange(len(conditions))
    return pd.DataFrame(
        {"start_frame": start, "stop_frame": start + apart * 2 // 5, "direction_deg": 45.0 * conditions}
    )


DECOYS: dict[str, Callable[[np.random.Generator], pd.DataFrame]] = {
    "a slow number": lambda rng: pd.DataFrame({"speed": slow(rng, rng.uniform(5, 100)).clip(0)}),
    "a random walk": lambda rng: pd.DataFrame({"pupil": rng.normal(size=FRAMES).cumsum()}),
    "a slow angle": lambda rng: pd.DataFrame({"heading_rad": np.cumsum(0.05 * slow(rng, 10))}),
    "rare pulses": lambda rng: pd.DataFrame({"lick": 1.0 * (rng.permutation(FRAMES) < 20)}),
    "states": lambda rng: pd.DataFrame(
        {"state": rng.choice(list("abcd"), FRAMES)[np.cumsum(rng.random(FRAMES) < 0.02)]}
    ),
    "a regular stimulus": lambda rng: pd.DataFrame(
        {"light": 1.0 * (np.arange(FRAMES) % rng.integers(40, 200) < 20)}
    ),
    "one step": lambda rng: pd.DataFrame({"drug": 1.0 * (np.arange(FRAMES) > rng.integers(400, 1600))}),
    "eight trials in turn": lambda rng: trials_of(np.arange(8) % 2, 240),
    "three rounds of eight": lambda rng: trials_of(np.arange(24) % 8, 80),
    "four long blocks": lambda rng: pd.DataFrame({"light": 1.0 * (np.arange(FRAMES) % 500 >= 250)}),
    "trials at random": lambda rng: trials_of(rng.permutation(96) % 8),
    "trials in fixed order": lambda rng: trials_of(np.arange(96) % 8),
    "trials in blocks": lambda rng: trials_of(np.arange(96) // 12),
}
TISSUES = (
    "rare transients",
    "smooth noise",
    "random walk",
    "assemblies",
    "up and down states",
    "separate drifts",
)


def tuning(repeats: int) -> None:
    """Recordings with any tuned cell where none is; then the errors where most cells are tuned."""
    tissues = [
        simulate_traces(TISSUES[seed % len(TISSUES)], seed=seed, frames=FRAMES, cells=60).traces
        for seed in range(repeats)
    ]
    for number, (name, decoy) in enumerate(DECOYS.items()):
        tests = [
            tuning_test(*prepared(traces, decoy(np.random.default_rng([number, seed]))), seed)
            for seed, traces in enumerate(tissues)
        ]
        false, low = (
            sum((test.q_value <= 0.05).any() for test in tests),
            np.mean([test.p_value <= 0.05 for test in tests]),
        )
        print(f"{name}\t{false}/{repeats} recordings\t{low:.1%} of cells at p <= 0.05", flush=True)
    for order in ("random", "fixed"):
        shares = []
        for seed in range(repeats // 3):
            sample = simulate_gratings(seed=seed, order=order, drift=1)
            found, true = (
                tuning_test(*prepared(sample.traces, sample.trials), seed).q_value <= 0.05,
                np.isfinite(sample.preferred_deg),
            )
            shares.append((found[true].mean(), np.sum(found & ~true) / max(found.sum(), 1)))
        print(
            "gratings in {} order\t{:.1%} of tuned cells found\t{:.1%} of the found are false".format(
                order, *np.mean(shares, 0)
            )
        )


def relations(repeats: int) -> None:
    """How often a rhythm or a wandering phase passes, at 1%, against a covariate that it does not follow."""
    grid = Grid.of(np.arange(FRAMES), None)
    for number, (name, decoy) in enumerate(DECOYS.items()):
        false = 0
        for seed in range(repeats):
            rng = np.random.default_rng([number, seed])
            design = prepared(rng.normal(size=(len(grid.places), 2)), decoy(rng))[0]
            steps = 0.05 * slow(rng, 10) + seed % 2 * 2 * np.pi / rng.uniform(20, 200)
            false += relate(np.cumsum(steps) % (2 * np.pi), design, 199, seed).p_value <= 0.01
        print(f"{name}\t{false}/{repeats}", flush=True)


def large(cells: int = 10_000) -> tuple[np.ndarray, pd.DataFrame, pd.DataFrame]:
    """20,000 frames at 10 Hz, with two properties of trials and three behaviours."""
    rng = np.random.default_rng(0)
    traces = rng.standard_normal((20_000, cells), np.float32)
    start = 5.0 * np.arange(1, 399)
    trials = pd.DataFrame(
        {"start_s": start, "stop_s": start + 2, "direction_deg": 22.5 * rng.integers(16, size=len(start))}
    )
    trials["picture"] = rng.choice([f"picture {number}" for number in range(40)], len(start))
    noise = lfilter([0.1], [1, -0.995], rng.normal(size=(3, 100_000)))
    behaviour = pd.DataFrame(
        {"time_s": np.arange(100_000) / 50, "speed": noise[0].clip(0), "heading_deg": 200 * noise[1] % 360}
    )
    behaviour["whisking"] = noise[2] + 3 * rng.normal(size=100_000)
    preferred = rng.uniform(0, 2 * np.pi, cells)
    for first, direction in zip((10 * start).astype(int), trials["direction_deg"], strict=True):
        traces[first : first + 20] += np.exp(2 * np.cos(2 * np.radians(direction) - preferred) - 2)
    return traces, trials, behaviour


def speed(_: int) -> None:
    """What covariates add to a run with its saving and report. The earlier stages are kept, and not timed."""
    traces, trials, behaviour = large()
    off = {name: {"enabled": False} for name in ("events", "ensembles", "transients")}
    settings = {"input": {"frame_rate": 10}, "trajectory": {"method": "pca"}, "toolbox": off}
    plain = Pipeline(traces, Settings.of(settings))
    plain.run("trajectory")
    with TemporaryDirectory() as folder, watching(threads=1):
        files = [Path(folder) / name for name in ("trials.csv", "behaviour.csv")]
        for table, file in zip((trials, behaviour), files, strict=True):
            table.to_csv(file, index=False)
        given = replace(plain, settings=plain.settings.updated({"covariates": {"files": files}}))
        # Another offset makes the same stages run again, now that all is imported and compiled.
        again = replace(plain, settings=plain.settings.updated({"covariates": {"offset_s": 1}}))
        for name, pipeline in (("first", plain), ("without", again), ("with", given)):
            start = time.process_time()
            result = pipeline.result()
            analysed = time.process_time()
            save_result(result, Path(folder) / name)
            print(f"{name}: {analysed - start:.1f} s, and {time.process_time() - analysed:.1f} s to save")
    print(result)


def decoding(repeats: int) -> None:
    """`decode` on the traces themselves, with its 99 copies."""
    traces, _, behaviour = large(1000)
    heading = behaviour["heading_deg"].to_numpy()[::5]
    for cells in (100, 1000):
        targets = {"8 labels": (heading // 45).astype(int), "an angle": np.exp(1j * np.radians(heading))}
        for name, target in targets.items():
            print(f"{cells} cells, {name}: {timed(partial(decode, traces[:, :cells], target)):.1f} s")


def pynapple(repeats: int) -> None:
    """Tuning curves of one angle and one number from the same samples, with the time to align them."""
    import pynapple as nap

    traces, _, behaviour = large(2000)
    for cells in (200, 2000):
        some, times = np.ascontiguousarray(traces[:, :cells]), np.arange(len(traces)) / 10
        frames = Frames(Clock(times, 10), np.arange(len(times)))
        for name in ("heading_deg", "speed"):
            table = behaviour[["time_s", name]].iloc[::5]

            def ours(
                table: pd.DataFrame = table, some: np.ndarray = some, frames: Frames = frames
            ) -> tuple[np.ndarray, np.ndarray]:
                covariate = align(condensed(read_covariates(table, frames)[0][0], frames), frames)
                return tuning_curves(some, covariate.condition, len(covariate.centres)), covariate.edges

            curves, edges = ours()
            data, feature = (
                nap.TsdFrame(times, some),
                nap.Tsd(table["time_s"].to_numpy(), table[name].to_numpy()),
            )

            def theirs(
                data: object = data, feature: object = feature, edges: np.ndarray = edges
            ) -> np.ndarray:
                return nap.compute_tuning_curves(data, feature, bins=[edges]).to_numpy().T

            apart = np.nanmax(abs(theirs() - curves))
            seconds = [min(timed(one) for _ in range(2)) for one in (ours, theirs)]
            print(
                f"{cells} cells, {name}: {seconds[0]:.3f} s against {seconds[1]:.3f} s; apart by {apart:.1g}",
                flush=True,
            )


def timed(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


if __name__ == "__main__":
    subjects = {one.__name__: one for one in (rings, tuning, relations, speed, decoding, pynapple)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("subject", choices=subjects)
    parser.add_argument("--repeats", type=int, default=60)
    args = parser.parse_args()
    subjects[args.subject](args.repeats)
