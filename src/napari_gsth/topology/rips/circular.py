"""Circular coordinates: a phase for every point, from one class of a finished sweep.

The class's cocycle is lifted to whole numbers of turns on the edges, then smoothed by least squares, after
de Silva, Morozov and Vejdemo-Johansson. A lift that fails its check is tried again at a smaller scale.
"""

import numpy as np

from ...compiled import UNLIMITED, as_int, entry, fastmath_entry, step
from ...progress import checkpoint, track
from .bitsets import NONE
from .filtration import sorted_edges
from .lifting import is_cocycle, lift
from .persistence import BIRTH, DEATH, Record, record_of, whole_sweep
from .smoothing import Smoothing, first_round, next_round, relax

# Edges smoothed, and triangles checked, between two checkpoints: at most about a tenth of a second.
EDGES_PER_SLICE = 30_000_000
TRIANGLES_PER_SLICE = 1_000_000_000
# A point takes its phase from the landmarks within this many times the distance of the nearest.
BLEND_REACH = 2.0
TINY = 1e-150


@entry
def longest_bar_phase(distances: np.ndarray) -> tuple[float, float, np.ndarray, bool]:
    """Birth, death and phase of the longest bar of a small distance matrix, as `find_loops` gives them.

    The last value is False if there is no bar (all else is then 0), or if the lift failed and the phase
    holds only at a smaller scale. The matrix must be finite, symmetric, C-ordered float64: it is not checked.
    """
    edges = sorted_edges(distances)
    record = record_of(whole_sweep(len(distances), edges), edges)
    bar, birth, death = as_int(NONE), 0.0, 0.0
    for i in range(len(record.classes)):
        born, died = edges.lengths[record.classes[i, BIRTH]], edges.lengths[record.classes[i, DEATH]]
        if died - born > death - birth:
            bar, birth, death = i, born, died
    if bar == NONE:
        return birth, death, np.zeros(len(distances)), False
    stop = as_int(record.classes[bar, DEATH])
    while True:
        turns = lift(record, bar, stop)
        smoothing = first_round(record, bar, turns)
        relax(smoothing, UNLIMITED)
        if is_cocycle(turns, smoothing.positions, as_int(0), len(turns)):
            break
        stop = _retreat(record, bar, stop)
    rounds = as_int(1)
    while next_round(smoothing, rounds):
        relax(smoothing, UNLIMITED)
        rounds += 1
    return birth, death, _radians(smoothing.positions), stop == record.classes[bar, DEATH]


def class_phase(record: Record, bar: int) -> tuple[np.ndarray, bool]:
    """The phase of any class, and whether its lift holds up to the death. The same steps, in slices."""
    n, stop = record.n_points, int(record.classes[bar, DEATH])
    stride = 1 + TRIANGLES_PER_SLICE // n**2
    while True:
        turns = lift(record, bar, stop)
        smoothing = first_round(record, bar, turns)
        _relax_in_slices(smoothing)
        starts = track(range(0, n, stride), None)
        if all(is_cocycle(turns, smoothing.positions, start, min(start + stride, n)) for start in starts):
            break
        stop = int(_retreat(record, bar, stop))
    rounds = 1
    while next_round(smoothing, rounds):
        _relax_in_slices(smoothing)
        rounds += 1
    return _radians(smoothing.positions), bool(stop == record.classes[bar, DEATH])


@fastmath_entry
def blend_phase(distances: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """The phase of points, from their distances to landmarks (landmarks x points) and the landmarks' phase.

    It varies continuously between landmarks, and a landmark keeps its own. The loops over points have no
    branches, so that they are vectorised.
    """
    count = distances.shape[1]
    nearest, own, shift, total = (
        distances[0].copy(),
        np.full(count, phase[0]),
        np.zeros(count),
        np.zeros(count),
    )
    for landmark in range(len(phase)):
        row, angle = distances[landmark], phase[landmark]
        for point in range(count):
            own[point] = angle if row[point] < nearest[point] else own[point]
            nearest[point] = min(nearest[point], row[point])
    closeness = 1 / (BLEND_REACH * nearest + TINY)
    for landmark in range(len(phase)):
        row, angle = distances[landmark], phase[landmark]
        for point in range(count):
            weight, ahead = max(1 - row[point] * closeness[point], 0.0), angle - own[point]
            shift[point] += weight * (ahead - 2 * np.pi * np.rint(ahead / (2 * np.pi)))
            total[point] += weight
    for point in range(count):
        own[point] = (own[point] + shift[point] / total[point]) % (2 * np.pi)
    return own


def _relax_in_slices(smoothing: Smoothing) -> None:
    checkpoint()
    while not relax(smoothing, 1 + EDGES_PER_SLICE // len(smoothing.pairs)):
        checkpoint()


@step
def _retreat(record: Record, bar: int, stop: int) -> int:
    """Half as many edges after the birth. With none, the edge of birth is in no triangle and must lift."""
    return (record.classes[bar, BIRTH] + 1 + stop) // 2


@step
def _radians(positions: np.ndarray) -> np.ndarray:
    phase = np.empty(len(positions))
    for point in range(len(positions)):
        phase[point] = 2 * np.pi * ((positions[point] - positions[0]) % 1.0 % 1.0)  # -1e-20 % 1 is 1
    return phase
