"""Time and peak memory of `find_loops`, beside ripser and gudhi.

Our time includes tracing the cycle of every bar; the other two give bars alone. Each figure comes from
a process of its own, so peak memory includes the libraries.

    python benchmarks/cycles.py [--frames 2000] [--alone]
"""

import argparse
from collections.abc import Callable

import numpy as np
from measuring import in_new_process, print_table, timed

LONG_RECORDING = 100_000
RIPSER_PRECISION = 1e-5  # it computes in single precision


def loop(frames: int) -> np.ndarray:
    """A noisy, bent ring, gone round twenty times."""
    angle = np.linspace(0, 40.6 * np.pi, frames)
    ring = np.column_stack([np.cos(angle), np.sin(angle), np.sin(2 * angle) / 3])
    return ring + 0.05 * noise(frames)


def torus(points: int) -> np.ndarray:
    tube, ring = np.exp(2j * np.pi * np.random.default_rng(0).random((2, points)))
    flat = (2 + tube.real) * ring
    return np.column_stack([flat.real, flat.imag, tube.imag])


def noise(points: int, dimensions: int = 3) -> np.ndarray:
    return np.random.default_rng(0).normal(size=(points, dimensions))


def with_ours(points: np.ndarray) -> np.ndarray:
    from napari_gsth import find_loops

    return np.array([(cycle.birth, cycle.death) for cycle in find_loops(points)])


def with_ripser(points: np.ndarray) -> np.ndarray:
    from ripser import ripser

    return ripser(points)["dgms"][1]


def with_gudhi(points: np.ndarray) -> np.ndarray:
    """With edge collapse, which is gudhi's fastest way."""
    from gudhi import RipsComplex

    tree = RipsComplex(points=points).create_simplex_tree(1)
    tree.collapse_edges()
    tree.expansion(2)
    tree.compute_persistence(2)
    return tree.persistence_intervals_in_dimension(1)


def cycle_and_phase(points: np.ndarray) -> float:
    """The longest bar's cycle and the phase of every frame. Gives the bound on the diagram's error."""
    from napari_gsth.topology.rips.cycles import DEFAULT_MAX_POINTS, find_loops

    # Never all the points, so that a small cloud loads the same compiled code as a large one.
    loops = find_loops(points, max_points=min(len(points) - 1, DEFAULT_MAX_POINTS))
    loops.phase(0)[loops[0].path]
    return loops.error_bound


def warm(method: Callable[[np.ndarray], object], points: np.ndarray) -> tuple[float, object]:
    """Time a method once its library and compiled code are loaded."""
    method(loop(60))
    return timed(method, points)


def comparison(points: np.ndarray, alone: bool) -> list[str]:
    from gudhi.hera import bottleneck_distance

    methods = [with_ours] if alone else [with_ours, with_ripser, with_gudhi]
    results, peaks = zip(*(in_new_process(warm, method, points) for method in methods), strict=True)
    seconds, diagrams = zip(*results, strict=True)
    row = [f"{time:.3f} s, {peak:.0f} MB" for time, peak in zip(seconds, peaks, strict=True)]
    if alone:
        return row
    same = all(bottleneck_distance(diagrams[0], other, 0) < RIPSER_PRECISION for other in diagrams[1:])
    return [*row, f"{min(seconds[1:]) / seconds[0]:.0f}x", "yes" if same else "NO"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=1000, help="of the loop; the others get half as many")
    parser.add_argument("--alone", action="store_true", help="leave out ripser and gudhi")
    options = parser.parse_args()
    cycle_and_phase(loop(60))  # compile here, so that the compiler's memory is in no figure

    half = options.frames // 2
    clouds = {"Loop": loop(options.frames), "Torus": torus(half), "Noise": noise(half)}
    peers = [] if options.alone else ["ripser", "gudhi", "Against the faster", "Same bars"]
    rows = [[name, len(points), *comparison(points, options.alone)] for name, points in clouds.items()]
    print_table(["Cloud", "Points", "find_loops", *peers], rows)

    (seconds, bound), peak = in_new_process(warm, cycle_and_phase, loop(LONG_RECORDING))
    long_run = f"{seconds:.1f} s, {peak:.0f} MB, error bound {bound:.2f}"
    rows = [[f"Loop of {LONG_RECORDING:,} frames: bars, one cycle and its phase", long_run]]
    print()
    print_table(["Task", "Cost"], rows)


if __name__ == "__main__":
    main()
