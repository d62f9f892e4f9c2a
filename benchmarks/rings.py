"""Rings of states: power, false rings, phase error and time, beside DREiMac (pip install dreimac).

python benchmarks/rings.py [--repeats 10] [--seed 1000]     simulated populations, both methods
python benchmarks/rings.py --real FOLDER                    NAME.npy (frames x cells) and NAME.truth.csv
python benchmarks/rings.py --nulls [--repeats 30]           many recordings with no ring, at several sizes
python benchmarks/rings.py --sizes                          the time that rings add to a run

Times are processor time on one thread.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from measuring import print_table
from scipy.ndimage import gaussian_filter1d
from threadpoolctl import threadpool_limits

from napari_gsth import analyze
from napari_gsth.loops.loop import LoopSearch
from napari_gsth.loops.rings.cells import ring_participation
from napari_gsth.loops.rings.search import search_rings
from napari_gsth.pipeline import Pipeline
from napari_gsth.progress import watching
from napari_gsth.simulation.rings import HOLE_FREE_KINDS, RING_KINDS, locking, simulate_population
from napari_gsth.simulation.traces import NULL_KINDS, simulate_traces

# What differs from 60 cells and 4,000 frames.
WEAK: dict[str, dict[str, Any]] = {
    "20 cells": {"cells": 20},
    "10 cells": {"cells": 10},
    "1,000 frames": {"frames": 1000},
    "a tenth of the firing": {"strength": 0.1},
}
NULL_SIZES = [(20, 1000), (20, 8000), (60, 4000), (150, 2000), (30, 3000)]
SIZES = [(20, 1000), (2000, 1000), (200, 10_000), (20, 100_000), (2000, 100_000)]

# DREiMac is handed a cloud, and gets the one that did best of eleven on a mouse and two flies: smoothed
# traces above their floors, in their leading components, at unit length.
PEER_SMOOTHING_FRAMES, PEER_FLOOR, PEER_COMPONENTS, PEER_LANDMARKS = 2.0, 0.1, 4, 200

MOST_TUNED, DRAWN = 40, 20


class Recording(NamedTuple):
    traces: np.ndarray
    positions: np.ndarray | None = None
    angles: Sequence[np.ndarray] = ()
    is_torus: bool = False


def processor_time(function: Callable[..., Any], *args: Any, **options: Any) -> tuple[float, Any]:
    start = time.process_time()
    value = function(*args, **options)
    return time.process_time() - start, value


def rings_of(recording: Recording) -> tuple[float, list[Any]]:
    """The seconds that the search for rings and their cells takes by itself, and the rings."""
    features = Pipeline(recording.traces, positions=recording.positions).run("scattering")

    def search() -> list[Any]:
        nothing = LoopSearch([], np.empty((0, 4)), 1, None)
        rings = search_rings(nothing, features.components, features.signals, features.stretches).loops
        for ring in rings:
            ring_participation(features.signals, ring.phase)
        return rings

    return processor_time(search)


def dreimac_phase(traces: np.ndarray) -> tuple[bool, np.ndarray | None]:
    """Whether DREiMac gives a phase at its defaults, and its phase, forced if need be."""
    from dreimac import CircularCoords

    smooth = gaussian_filter1d(traces.astype(float), PEER_SMOOTHING_FRAMES, axis=0)
    smooth = (smooth - np.quantile(smooth, PEER_FLOOR, axis=0)) / smooth.std(0)
    cloud = smooth @ np.linalg.svd(smooth, full_matrices=False)[2][:PEER_COMPONENTS].T
    coordinates = CircularCoords(cloud / np.linalg.norm(cloud, axis=1, keepdims=True), PEER_LANDMARKS)
    for standard in (True, False):
        try:
            return standard, coordinates.get_coordinates(standard_range=standard)
        except Exception:  # it declines with a plain Exception
            continue
    return False, None


def row(name: str, recordings: Iterable[Recording]) -> list[str]:
    rows = []
    for one in recordings:
        (our_time, rings), (their_time, (given, phase)) = (
            rings_of(one),
            processor_time(dreimac_phase, one.traces),
        )
        phases = rings[0].phase if rings else None, phase
        locks = [
            max((locking(found, angle) for angle in one.angles if found is not None), default=np.nan)
            for found in phases
        ]
        is_found = len(rings) >= max(len(one.angles), 1) and bool(rings[0].void) >= one.is_torus
        rows.append((is_found, given, *locks, our_time, their_time))
    table = pd.DataFrame(rows)
    counts, locks, seconds = table[[0, 1]].sum(), table[[2, 3]].median(), table[[4, 5]].median()
    # The circular standard deviation of the phase's error follows from the locking.
    errors = [
        "" if np.isnan(lock) else f"{np.degrees(np.sqrt(-2 * np.log(lock))):.0f}° ({lock:.2f})"
        for lock in locks
    ]
    return [name, *(f"{count}/{len(rows)}" for count in counts), *errors, *(f"{one:.2f}" for one in seconds)]


def simulated(kinds: Iterable[str], seeds: range, **options: Any) -> Iterator[Recording]:
    for kind, seed in product(kinds, seeds):
        made = simulate_population(kind, seed=seed, **options)
        yield Recording(made.traces, made.positions, list(made.angles), kind == "torus")


def simulated_rows(seeds: range) -> Iterator[list[str]]:
    yield from (row(f"Ring: {kind}", simulated([kind], seeds)) for kind in RING_KINDS)
    yield from (
        row(f"Both of: {kind}", simulated([kind], seeds, cells=100)) for kind in ("torus", "two rings")
    )
    yield from (row(f"Weak: {name}", simulated(["heading"], seeds, **size)) for name, size in WEAK.items())
    yield row(f"No hole: {len(HOLE_FREE_KINDS)} kinds", simulated(HOLE_FREE_KINDS, seeds))


def real_rows(folder: Path, seeds: range) -> Iterator[list[str]]:
    """The first column of a truth table is the angle, where its name ends in `_rad`."""
    for path in sorted(folder.glob("*.truth.csv")):
        name, truth = path.name.removesuffix(".truth.csv"), pd.read_csv(path).iloc[:, 0]
        if not str(truth.name).endswith("_rad"):
            continue
        traces, angle = np.load(folder / f"{name}.npy").astype(float), truth.to_numpy()
        yield row(name, [Recording(traces, None, [angle])])
        rng = np.random.default_rng(seeds[0])
        if traces.shape[1] > MOST_TUNED:
            best = np.argsort(-ring_participation(traces, angle).strength)[:MOST_TUNED]
            draws = (traces[:, rng.choice(best, DRAWN, replace=False)] for _ in range(20))
            yield row(
                f"{name}, {DRAWN} of its {MOST_TUNED} most tuned cells",
                (Recording(one, None, [angle]) for one in draws),
            )
        shifted = (
            np.column_stack([np.roll(cell, rng.integers(len(cell))) for cell in traces.T]) for _ in seeds
        )
        yield row(f"{name}, cells shifted", map(Recording, shifted))


def null_rows(seeds: range) -> Iterator[list[str]]:
    for kind in HOLE_FREE_KINDS + NULL_KINDS:
        simulate: Callable[..., Any] = simulate_population if kind in HOLE_FREE_KINDS else simulate_traces
        false = 0
        for seed in seeds:
            cells, frames = NULL_SIZES[seed % len(NULL_SIZES)]
            made = simulate(kind, seed=seed, cells=cells, frames=frames)
            false += bool(rings_of(Recording(made.traces, made.positions))[1])
        yield [kind, f"{false}/{len(seeds)}"]


def size_rows(seed: int) -> Iterator[list[str]]:
    for number, (cells, frames) in enumerate([SIZES[0], *SIZES]):
        (one,) = simulated(["heading"], range(seed, seed + 1), cells=cells, frames=frames)
        (ours, rings), (whole, _) = (
            rings_of(one),
            processor_time(analyze, one.traces, positions=one.positions),
        )
        if number:  # the first run loads the libraries
            yield [
                f"{cells:,}",
                f"{frames:,}",
                str(len(rings)),
                f"{ours:.2f}",
                f"{whole:.2f}",
                f"{ours / (whole - ours):.0%}",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--real", type=Path)
    parser.add_argument("--nulls", action="store_true")
    parser.add_argument("--sizes", action="store_true")
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.repeats)
    warnings.filterwarnings("ignore", module="dreimac|ripser")
    if args.nulls:
        print_table(["Kind", "False rings"], list(null_rows(seeds)))
    elif args.sizes:
        print_table(
            ["Cells", "Frames", "Rings", "Their seconds", "Whole run", "Added"], list(size_rows(args.seed))
        )
    else:
        header = [
            "Recording",
            *(f"{what}: {who}" for what in ("Rings", "Error", "Seconds") for who in ("ours", "DREiMac")),
        ]
        print_table(header, list(real_rows(args.real, seeds) if args.real else simulated_rows(seeds)))


if __name__ == "__main__":
    with threadpool_limits(1), watching(threads=1):
        main()
