"""Events and ensembles: how many planted ones are found, how many false ones, and at what cost.

python benchmarks/events.py planted          each kind of event, in tissue of each sort
python benchmarks/events.py false [FILE...]  recordings with none, and these tables with their cells shifted
python benchmarks/events.py cost [--brain]   their time and memory; --brain goes on to 100,000 cells
"""

import argparse
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from measuring import in_new_process, print_table, timed
from scipy import sparse
from speed import BRAIN, SIZES, write_recording

from napari_gsth import Settings, analyze
from napari_gsth.dynamics.assemblies import find_assemblies
from napari_gsth.dynamics.events import Event, find_events
from napari_gsth.dynamics.graph import delaunay_pairs
from napari_gsth.dynamics.transients import find_transients
from napari_gsth.imaging.baseline import delta_f
from napari_gsth.pipeline import Pipeline
from napari_gsth.simulation.events import EVENT_KINDS, PlantedEvent, simulate_events
from napari_gsth.simulation.traces import simulate_traces

# The method was developed on seeds below this.
FIRST_SEED = 200
TISSUES: dict[str, dict[str, Any]] = {
    "250 cells, 8 px a frame": {},
    "80 cells": {"cells": 80},
    "1,000 cells": {"cells": 1000, "count": 6},
    "2 px a frame": {"speed": 2},
    "30 px a frame": {"speed": 30},
    "Six times the frame rate, and more noise": {
        "speed": 1.5,
        "rise": 3,
        "decay": 30,
        "resting_rate": 0.001,
        "noise": 1,
        "count": 6,
    },
    "Decay in 1.5 frames": {"decay": 1.5},
    "Decay in 20 frames": {"decay": 20},
    "Five times the lone firing": {"resting_rate": 0.02},
    "3-D, 500 cells": {"dimensions": 3, "cells": 500},
}
BACKGROUNDS = ("rare transients", "smooth noise", "random walk", "separate drifts", "bleaching")
LIGHTS = {
    "a humming lamp": lambda frames, rng: np.sin(frames / 4),
    "blocks of screen light": lambda frames, rng: frames % 70 < 15,
    "flashes": lambda frames, rng: rng.random(len(frames)) < 0.01,
    "shared neuropil": lambda frames, rng: np.convolve(rng.poisson(0.03, len(frames)), 0.85**frames)[frames],
}


def search(traces: np.ndarray, positions: np.ndarray | None) -> tuple[list[Event], int]:
    """The events, and the number of ensembles."""
    pairs = np.empty((0, 2), int) if positions is None else delaunay_pairs(positions)
    links = sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (traces.shape[1],) * 2)
    traces, stretches = delta_f(traces), [(0, len(traces))]
    transients = find_transients(traces, stretches)
    events = find_events(transients, stretches, links + links.T, positions).events
    return events, find_assemblies(traces, stretches, transients).count


def is_measured(planted: PlantedEvent, event: Event) -> bool:
    holds = np.isnan(event.speed) if planted.speed is None else abs(event.speed / planted.speed - 1) <= 0.2
    if planted.origin is not None:
        holds &= np.linalg.norm(event.origin - planted.origin) <= 25
    if planted.heading is not None:
        holds &= event.heading is not None and event.heading @ planted.heading >= np.cos(np.radians(15))
    return bool(holds)


def tally(kind: str, tissue: dict[str, Any], seed: int) -> tuple[int, int, int]:
    """Planted plus reported events, those that match, and those that are also measured rightly."""
    made = simulate_events(kind, seed=seed, **tissue)
    events, frames = search(made.traces, made.positions)[0], max(4, 2 * tissue.get("rise", 0))
    matches = {
        event: planted
        for planted in made.events
        for event in events
        if planted.overlap(event.cells, event.rows, frames) >= 0.6
    }
    measured = sum(is_measured(planted, event) for event, planted in matches.items())
    return len(made.events) + len(events), len(matches), measured


def planted(repeats: int) -> None:
    rows, seeds = [], range(FIRST_SEED, FIRST_SEED + repeats)
    for name, tissue in TISSUES.items():
        total, matched, measured = np.array(
            [np.sum([tally(kind, tissue, seed) for seed in seeds], axis=0) for kind in EVENT_KINDS]
        ).T
        scores = (f"{score:.2f}" for score in (*2 * matched / total, 2 * matched.sum() / total.sum()))
        rows.append([name, *scores, f"{measured.sum() / matched.sum():.0%}"])
    print_table(["Tissue", *map(str.capitalize, EVENT_KINDS), "All", "Measured"], rows)


def false(files: list[Path], repeats: int) -> None:
    def row(name: str, recordings: Any) -> list[object]:
        found = [search(*recording) for recording in recordings]
        waves = sum(any(event.kind == "wave" for event in events) for events, _ in found)
        return [name, len(found), sum(bool(one[0]) for one in found), waves, sum(one[1] > 0 for one in found)]

    def lit(light: Any, seed: int) -> tuple[np.ndarray, np.ndarray]:
        made, rng = simulate_traces("rare transients", seed=seed), np.random.default_rng(seed)
        gains = rng.uniform(1, 5) * rng.uniform(0.6, 1.4, made.traces.shape[1])
        return made.traces + np.outer(light(np.arange(len(made.traces)), rng), gains), made.positions

    def shifted(file: Path) -> Any:
        pipeline = Pipeline(file)
        traces, cells = pipeline.run("traces").fluorescence, pipeline.run("cells")
        for rng in map(np.random.default_rng, seeds):
            rolled = np.column_stack([np.roll(trace, rng.integers(len(trace))) for trace in traces.T])
            yield rolled, cells.positions if cells.placed else None

    seeds, rows = range(FIRST_SEED, FIRST_SEED + repeats), []
    for kind in BACKGROUNDS:
        made = (simulate_traces(kind, seed=seed) for seed in seeds)
        rows.append(row(kind.capitalize(), ((one.traces, one.positions) for one in made)))
    rows += [row(f"Under {name}", (lit(light, seed) for seed in seeds)) for name, light in LIGHTS.items()]
    if files:
        rows.append(
            row(f"{len(files)} real recordings, shifted", (one for file in files for one in shifted(file)))
        )
    print_table(["Recording", "Tried", "With an event", "With a wave", "With an ensemble"], rows)


def stage(source: Path) -> tuple[float, float, float]:
    """Wall and processor seconds of the default analyses, and their peak memory in MB."""
    made = simulate_events("crossings", count=3)
    analyze(made.traces, positions=made.positions)  # imports, and numba's start
    pipeline = Pipeline(source, Settings(input={"axes": "TN"}))
    pipeline.run("loops")
    before = time.process_time()
    wall, findings = timed(pipeline.run, "toolbox")
    processor = time.process_time() - before
    assert not findings.notes, findings.notes  # an analysis that fails leaves only a note
    tracemalloc.start()  # it slows the work, which a slightly different setting therefore repeats
    again = pipeline.settings.updated({"toolbox": {"events": {"false_discovery_rate": 0.021}}})
    replace(pipeline, settings=again).run("toolbox")
    return wall, processor, tracemalloc.get_traced_memory()[1] / 1e6


def cost(sizes: list[tuple[int, int]]) -> None:
    rows = []
    for cells, frames in sizes:
        with tempfile.TemporaryDirectory() as folder:
            wall, processor, peak = in_new_process(stage, write_recording(Path(folder), cells, frames))[0]
        traces = 4 * cells * frames / 1e6
        rows.append(
            [f"{cells:,}", f"{frames:,}", f"{wall:.2f}", f"{processor:.2f}", f"{peak:,.0f}", f"{traces:,.1f}"]
        )
    print_table(["Cells", "Frames", "Wall (s)", "Processor (s)", "Peak MB", "The traces (MB)"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("which", choices=("planted", "false", "cost"))
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int)
    parser.add_argument("--brain", action="store_true")
    args = parser.parse_args()
    if args.which == "planted":
        planted(args.repeats or 3)
    elif args.which == "false":
        false(args.files, args.repeats or 10)
    else:
        cost([*SIZES, BRAIN] if args.brain else SIZES)
