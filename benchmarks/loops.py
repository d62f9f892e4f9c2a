"""False loops and power, beside plain traces, the published recipe and a spectral test.

python benchmarks/loops.py [--repeats 10] [--seed 0]        every kind of recording, all four methods
python benchmarks/loops.py --sizes                          30 to 1,000 cells, 200 to 10,000 frames
python benchmarks/loops.py --shifted TRACES.csv             real traces, each cell shifted in time at random
python benchmarks/loops.py --influence                      the bar without its most influential cells
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from multiprocessing import get_context
from typing import Any

import numpy as np
from measuring import print_table
from threadpoolctl import threadpool_limits

from napari_gsth import Result, Settings, analyze
from napari_gsth.io.recordings import TraceTable, open_recording
from napari_gsth.pipeline import Pipeline
from napari_gsth.progress import watching
from napari_gsth.simulation.judging import faults
from napari_gsth.simulation.traces import LOOP_KINDS, NULL_KINDS, SimulatedTraces, simulate_traces

# The trajectory and the toolbox play no part in the test, so the one is the quickest and the other is off.
NO_TOOLBOX = {name: {"enabled": False} for name, _ in Settings().toolbox}
DEFAULT = Settings().updated(
    {"trajectory": {"method": "pca"}, "loops": {"surrogates": 99}, "toolbox": NO_TOOLBOX}
)
PLAIN_TRACES = DEFAULT.updated({"scattering": {"features": "traces"}})

# The recipe has no test. It is credited with a loop where a bar is half as long as the trajectory's radius.
PROMINENT = 0.5

WEAK = [("wave", 0.04), ("wave", 0.025), ("wave", 0.015), ("alternating", 0.04), ("irregular", 0.1)]

# Cells, frames, noise and peak rate. In 200 frames a lap is so short that at 0.5 a cell fires once in it.
SIZES = [
    (30, 200, 0.3, 0.5),
    (30, 200, 0.3, 2.0),
    (1000, 200, 1.0, 0.5),
    (1000, 200, 1.0, 2.0),
    (30, 3000, 0.1, 0.5),
    (300, 10_000, 0.6, 0.5),
]


def run(recording: SimulatedTraces, settings: Settings) -> Result:
    with threadpool_limits(1), watching(threads=1):
        return analyze(recording.traces, settings, positions=recording.positions)


def has_loop(result: Result) -> bool:
    return any(loop.significant for loop in result.loops)


def published_has_loop(recording: SimulatedTraces) -> bool:
    loops = run(recording, Settings(preset="published")).loops
    return any(loop.death - loop.birth >= PROMINENT for loop in loops)


def spectrum_has_peak(recording: SimulatedTraces, components: int = 3, alpha: float = 0.05) -> bool:
    """The first components' highest periodogram value, against red noise, with Bonferroni's correction."""
    table = TraceTable(recording.traces, recording.positions)
    series = Pipeline(table, PLAIN_TRACES).run("scattering").components[:, :components]
    series = series / series.std(0)
    memory = (series[1:] * series[:-1]).mean(0)
    angles = 2 * np.pi * np.fft.rfftfreq(len(series))[3:, None]
    red = (1 - memory**2) / (1 - 2 * memory * np.cos(angles) + memory**2)
    ratio = np.abs(np.fft.rfft(series, axis=0)[3:]) ** 2 / len(series) / red
    return bool(ratio.max() > np.log(ratio.size / alpha))


def compare(job: tuple[str, dict[str, Any]]) -> list[bool]:
    recording = simulate_traces(job[0], frames=600, **job[1])
    result = run(recording, DEFAULT)
    with threadpool_limits(1):
        others = published_has_loop(recording), spectrum_has_peak(recording)
    plain = has_loop(run(recording, PLAIN_TRACES))
    return [has_loop(result), not faults(result, recording.loops), plain, *others]


def judge(job: tuple[str, dict[str, Any]]) -> list[bool]:
    recording = simulate_traces(job[0], **job[1])
    result = run(recording, DEFAULT)
    return [has_loop(result), not faults(result, recording.loops)]


def shifted_has_loop(job: tuple[SimulatedTraces, int]) -> bool:
    recording, rng = job[0], np.random.default_rng(job[1])
    traces = np.column_stack([np.roll(trace, rng.integers(len(trace))) for trace in recording.traces.T])
    return has_loop(run(replace(recording, traces=traces), DEFAULT))


def counts(rows: list[list[bool]]) -> list[str]:
    return [f"{count}/{len(rows)}" for count in np.sum(rows, axis=0)]


def by_kind(pool: ProcessPoolExecutor, seeds: range) -> None:
    cases: list[tuple[str, str, dict[str, Any]]] = [(f"No loop: {kind}", kind, {}) for kind in NULL_KINDS]
    cases += [(f"Loop: {kind}", kind, {}) for kind in LOOP_KINDS]
    cases += [(f"Weak: {kind}, {rate}", kind, {"strength": rate}) for kind, rate in WEAK]
    rows = [
        [name, *counts(list(pool.map(compare, [(kind, options | {"seed": seed}) for seed in seeds])))]
        for name, kind, options in cases
    ]
    header = [
        "Recording",
        "Default: a loop",
        "Right in every detail",
        "Plain traces",
        "Published",
        "Spectrum",
    ]
    print_table(header, rows)


def by_size(pool: ProcessPoolExecutor, seeds: range) -> None:
    rows = []
    for cells, frames, noise, strength in SIZES:
        size = {"cells": cells, "frames": frames, "noise": noise, "strength": strength}
        nulls, loops = (
            [(kind, size | {"seed": seed}) for kind, seed in product(kinds, seeds)]
            for kinds in (NULL_KINDS, LOOP_KINDS)
        )
        false = counts(list(pool.map(judge, nulls)))[0]
        rows.append([*size.values(), false, *counts(list(pool.map(judge, loops)))])
    print_table(
        ["Cells", "Frames", "Noise", "Peak rate", "False loops", "Found", "Right in every detail"], rows
    )


def bars_without_cells(job: tuple[str, int]) -> list[float]:
    """The loop's persistence: whole, without its most influential fifth of cells, and without any fifth."""
    recording = simulate_traces(job[0], frames=600, seed=job[1])
    whole = run(recording, DEFAULT)
    loop, cells = whole.loops[0], whole.summary.n_cells
    same_window = DEFAULT.updated({"loops": {"window_frames": loop.window_frames, "max_loops": 1}})
    orders = np.argsort(-whole.cells[loop.influence_column]), np.random.default_rng(job[1]).permutation(cells)
    lengths = []
    for kept in (np.arange(cells), *(np.sort(order[cells // 5 :]) for order in orders)):
        loops = run(SimulatedTraces(recording.traces[:, kept], recording.positions[kept]), same_window).loops
        lengths.append(loops[0].death - loops[0].birth if loops else 0)
    return lengths


def by_influence(pool: ProcessPoolExecutor, seeds: range) -> None:
    rows = []
    for kind in ("minority", "synchronous", "on a background", "wave"):
        means = np.mean(list(pool.map(bars_without_cells, product([kind], seeds))), axis=0)
        rows.append([kind, *(f"{mean:.2f}" for mean in means)])
    print_table(["Loop", "All cells", "Without the most influential", "Without any fifth"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sizes", action="store_true")
    parser.add_argument("--influence", action="store_true")
    parser.add_argument("--shifted", metavar="TRACES")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.repeats)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        if options.shifted:
            table = open_recording(options.shifted)
            assert isinstance(table, TraceTable) and table.positions is not None
            recording = SimulatedTraces(table.traces, table.positions[:, ::-1])
            found = sum(pool.map(shifted_has_loop, [(recording, seed) for seed in seeds]))
            print(f"False loops: {found}/{len(seeds)}")
        elif options.influence:
            by_influence(pool, seeds)
        else:
            (by_size if options.sizes else by_kind)(pool, seeds)


if __name__ == "__main__":
    main()
