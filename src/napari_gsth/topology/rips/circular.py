"""Circular coordinates: a phase for every point, from one class of a finished sweep.

The class's cocycle is lifted to whole numbers of turns on the edges, then smoothed by least squares, after
de Silva, Morozov and Vejdemo-Johansson. A lift that fails its check is tried again at a smaller scale.
"""

import numpy as np

from ...compiled import as_int, entry, fastmath_entry, step
from .lifting import is_cocycle, lift
from .persistence import BIRTH, DEATH, Record, small_persistence
from .smoothing import MOST_ROUNDS, is_stretched, relax, stiffen, weighed_edges

# A point takes its phase from the landmarks within this many times the distance of the nearest.
BLEND_REACH = np.float32(2)
TINY, TURN = np.float32(1e-30), np.float32(2 * np.pi)


@step
def longest_bar_phase(distances: np.ndarray) -> np.ndarray:
    """`find_loops(distances, distances=True).phase(0)` of a small matrix that needs no checks.

    Empty if there is no bar, or if its cocycle does not lift up to the death.
    """
    record, bar, longest = small_persistence(distances), as_int(0), 0.0
    lengths, classes = record.edges.lengths, record.classes
    for i in range(len(classes)):
        life = lengths[classes[i, DEATH]] - lengths[classes[i, BIRTH]]
        if life > longest:
            bar, longest = i, life
    if longest == 0:
        return lengths[:0]
    cancelled = np.empty(1, np.int64)
    cancelled[0] = 0
    phase, lifts = class_phase(record, bar, cancelled)
    return phase if lifts else phase[:0]


@entry
def class_phase(record: Record, bar: int, cancelled: np.ndarray) -> tuple[np.ndarray, bool]:
    """The phase that a class gives to each point, and whether its lift holds up to the death."""
    stop = as_int(record.classes[bar, DEATH])
    while True:
        turns = lift(record, bar, stop)
        smoothing = weighed_edges(record, bar, turns)
        relax(smoothing, cancelled)
        if is_cocycle(turns, smoothing.positions, cancelled):
            break
        # Half as many edges after the birth. With none, the edge of birth is in no triangle and must lift.
        stop = (record.classes[bar, BIRTH] + 1 + stop) >> 1
    for _ in range(MOST_ROUNDS - 1):
        stiffen(smoothing)
        relax(smoothing, cancelled)
        if not is_stretched(smoothing):
            break
    phase, origin = smoothing.positions, smoothing.positions[0]
    for point in range(len(phase)):
        phase[point] = 2 * np.pi * ((phase[point] - origin) % 1.0 % 1.0)  # -1e-20 % 1 is 1
    return phase, stop == record.classes[bar, DEATH]


@fastmath_entry
def blend_phase(distances: np.ndarray, known: np.ndarray, phase: np.ndarray) -> None:
    """Fill in the `phase` of points, from their distances to landmarks (landmarks x points) of `known` phase.

    The distances are float32, and at most about 1. The phase varies continuously between landmarks, and a
    landmark keeps its own. The loops over points have no branches, so that they are vectorised.
    """
    count = len(phase)
    nearest, own = np.empty(count, np.float32), np.empty(count, np.float32)
    shift, total = np.empty(count, np.float32), np.empty(count, np.float32)
    for point in range(count):
        nearest[point], own[point], shift[point], total[point] = distances[0, point], known[0], 0, 0
    for landmark in range(len(known)):
        row, angle = distances[landmark], np.float32(known[landmark])
        for point in range(count):
            own[point] = angle if row[point] < nearest[point] else own[point]
            nearest[point] = min(nearest[point], row[point])
    reach = nearest
    for point in range(count):
        reach[point] = BLEND_REACH * nearest[point] + TINY
    for landmark in range(len(known)):
        row, angle = distances[landmark], np.float32(known[landmark])
        for point in range(count):
            weight = max(reach[point] - row[point], np.float32(0))
            ahead = angle - own[point]
            shift[point] += weight * (ahead - TURN * np.rint(ahead / TURN))
            total[point] += weight
    for point in range(count):
        blended = np.float64(own[point] + shift[point] / total[point])
        phase[point] = blended - 2 * np.pi * np.floor(blended / (2 * np.pi))
