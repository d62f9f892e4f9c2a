"""Circular coordinates: a phase for every point, from one class of a finished sweep.

The class's cocycle is lifted to whole numbers of turns on the edges, then smoothed by least squares
(de Silva, Morozov and Vejdemo-Johansson, 2011). The lift starts from what is known: 1 on the edge of birth,
and 0 on earlier edges, on the spanning tree and on the births of the other live classes. A triangle with
two known sides then settles its third. All values are forced, so mod 2 they are the sweep's cocycle.
"""

from typing import NamedTuple

import numpy as np

from ..progress import checkpoint
from .bitsets import NONE, add, first_common, words_for
from .compiled import entry, inner, step
from .filtration import ends, sorted_edges
from .rips import BIRTH, DEATH, MERGES, Record, record_of, whole_sweep

# Edges are smoothed up to this share of the way from birth to death. Near the death they cut across the
# loop's bends, and near the birth one gap takes most of the turn.
SMOOTHING_SCALE = 0.5
# The residual, relative to the first, at which the phase is far more exact than any data.
TOLERANCE = 1e-6
# Edges read between two checkpoints: about a tenth of a second.
EDGES_PER_SLICE = 30_000_000
# A point takes its phase from the landmarks within this many times the distance of the nearest.
BLEND_REACH = 2.0


class _Smoothing(NamedTuple):
    """Conjugate gradients for the least sum of weight * (turns[u, v] + position[v] - position[u])**2."""

    pairs: np.ndarray
    weights: np.ndarray
    degrees: np.ndarray
    positions: np.ndarray  # in turns
    residual: np.ndarray
    direction: np.ndarray
    goal: float


@entry
def longest_bar_phase(distances: np.ndarray) -> tuple[float, float, np.ndarray, bool]:
    """Birth, death and phase of the longest bar of a small distance matrix, as `find_loops` gives them.

    The last value is False if there is no bar (all else is then 0), or if the lift failed and the phase
    holds only at a smaller scale. The matrix must be finite, symmetric, C-ordered float64: it is not checked.
    """
    edges = sorted_edges(distances)
    record = record_of(whole_sweep(len(distances), edges), edges)
    bar, birth, death = NONE, 0.0, 0.0
    for i in range(len(record.classes)):
        born, died = edges.lengths[record.classes[i, BIRTH]], edges.lengths[record.classes[i, DEATH]]
        if died - born > death - birth:
            bar, birth, death = i, born, died
    if bar == NONE:
        return birth, death, np.zeros(len(distances)), False
    stop = np.int64(record.classes[bar, DEATH])
    while True:
        turns, smoothing = _pose(record, bar, stop)
        _relax(smoothing, np.int64(1 << 62))
        if _is_cocycle(turns, smoothing.positions, np.int64(0), len(turns)):
            return birth, death, _radians(smoothing.positions), stop == record.classes[bar, DEATH]
        stop = _retreat(record, bar, stop)


def class_phase(record: Record, bar: int) -> tuple[np.ndarray, bool]:
    """The phase of any class, and whether its lift holds up to the death. Can be cancelled."""
    stop = int(record.classes[bar, DEATH])
    while True:
        checkpoint()
        turns, smoothing = _pose(record, bar, stop)
        while not _relax(smoothing, 1 + EDGES_PER_SLICE // len(smoothing.pairs)):
            checkpoint()
        stride = 1 + 30 * EDGES_PER_SLICE // turns.size  # the check is vectorised
        for start in range(0, len(turns), stride):
            checkpoint()
            if not _is_cocycle(turns, smoothing.positions, start, min(start + stride, len(turns))):
                break
        else:
            return _radians(smoothing.positions), bool(stop == record.classes[bar, DEATH])
        stop = int(_retreat(record, bar, stop))


@entry
def blend_phase(distances: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """The phase of points, from their distances to landmarks (points x landmarks) and the landmarks' phase.

    It varies continuously between landmarks, and a landmark keeps its own.
    """
    blended = np.empty(len(distances))
    for point in range(len(distances)):
        nearest = 0
        for landmark in range(len(phase)):
            if distances[point, landmark] < distances[point, nearest]:
                nearest = landmark
        reach, shift, total = BLEND_REACH * distances[point, nearest], 0.0, 0.0
        for landmark in range(len(phase)):
            if distances[point, landmark] < reach:
                weight = 1 - distances[point, landmark] / reach
                ahead = phase[landmark] - phase[nearest]
                shift += weight * (ahead - 2 * np.pi * np.rint(ahead / (2 * np.pi)))
                total += weight
        blended[point] = (phase[nearest] + shift / total) % (2 * np.pi) if total else phase[nearest]
    return blended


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


@entry
def _pose(record: Record, bar: int, stop: int) -> tuple[np.ndarray, _Smoothing]:
    """The lift of a class to the edges before `stop`, and its smoothing, not yet begun."""
    turns = _lift(record, bar, stop)
    pairs, weights = _weighted_edges(record, bar, turns)
    n = record.n_points
    degrees, residual, direction = np.zeros(n), np.zeros(n), np.empty(n)
    for i in range(len(pairs)):
        u, v = pairs[i, 0], pairs[i, 1]
        degrees[u] += weights[i]
        degrees[v] += weights[i]
        residual[u] += weights[i] * turns[u, v]
        residual[v] -= weights[i] * turns[u, v]
    for point in range(n):
        direction[point] = residual[point] / degrees[point]
    goal = TOLERANCE**2 * _size(residual, degrees)
    return turns, _Smoothing(pairs, weights, degrees, np.zeros(n), residual, direction, goal)


@step
def _lift(record: Record, bar: int, stop: int) -> np.ndarray:
    """Whole turns from each point to each other; NaN where there is no edge, or nothing settles it."""
    n, birth = record.n_points, record.classes[bar, BIRTH]
    turns, known = np.full((n, n), np.nan, np.float32), np.zeros((n, words_for(n)), np.int64)
    for i in range(bar, len(record.classes)):
        if record.classes[i, BIRTH] < stop <= record.classes[i, DEATH]:
            u, v = ends(record.edges, record.classes[i, BIRTH])
            _settle(turns, known, u, v, 1.0 if i == bar else 0.0)
    waiting, count = np.empty(stop, np.int32), 0
    for edge in range(len(record.apexes)):
        u, v = ends(record.edges, edge)
        if edge < birth or record.apexes[edge] == MERGES:
            _settle(turns, known, u, v, 0.0)
        elif edge < stop and np.isnan(turns[u, v]):
            waiting[count] = edge
            count += 1
    while True:
        left = _settle_by_triangles(record, turns, known, waiting[:count])
        if left == count:
            return turns
        count = left


@inner
def _settle_by_triangles(record: Record, turns: np.ndarray, known: np.ndarray, waiting: np.ndarray) -> int:
    """Settle the edges that can be, and move the others to the front. Gives how many those are."""
    left = 0
    for i in range(len(waiting)):
        u, v = ends(record.edges, waiting[i])
        apex = first_common(known, u, v)
        if apex == NONE:
            waiting[left] = waiting[i]
            left += 1
        else:
            _settle(turns, known, u, v, np.float64(turns[u, apex] - turns[v, apex]))
    return left


@inner
def _settle(turns: np.ndarray, known: np.ndarray, u: int, v: int, value: float) -> None:
    turns[u, v], turns[v, u] = value, -value
    add(known, u, v)
    add(known, v, u)


@entry
def _is_cocycle(turns: np.ndarray, positions: np.ndarray, start: int, stop: int) -> bool:
    """Whether the turns add up to 0 round the triangles on the edges of points `start` to `stop`.

    The sum is a whole number that smoothing leaves as it is. So a triangle can fail only if one of
    its smoothed sides spans a third of a turn, and few do.
    """
    for u in range(start, stop):
        for v in range(u):
            if abs(turns[u, v] + positions[v] - positions[u]) > 0.33:
                failures = 0
                for w in range(len(turns)):
                    failures += abs(turns[u, v] + turns[v, w] - turns[u, w]) > 0
                if failures:
                    return False
    return True


@step
def _weighted_edges(record: Record, bar: int, turns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges to smooth over. Later edges of the spanning tree hand a phase on to outlying points."""
    lengths = record.edges.lengths
    birth, death = lengths[record.classes[bar, BIRTH]], lengths[record.classes[bar, DEATH]]
    scale = birth + SMOOTHING_SCALE * (death - birth)
    pairs, weights = np.empty((len(lengths), 2), np.uint16), np.empty(len(lengths))
    crowding, count = np.zeros(record.n_points), 0
    for edge in range(len(lengths)):
        u, v = ends(record.edges, edge)
        if record.apexes[edge] == MERGES or (lengths[edge] <= scale and not np.isnan(turns[u, v])):
            pairs[count, 0], pairs[count, 1] = u, v
            crowding[u] += 1
            crowding[v] += 1
            count += 1
    for i in range(count):
        weights[i] = 1 / (crowding[pairs[i, 0]] * crowding[pairs[i, 1]])
    return pairs[:count], weights[:count]


@entry
def _relax(smoothing: _Smoothing, steps: int) -> bool:
    """Take up to so many steps. True once the positions are found."""
    pairs, weights, degrees, positions, residual, direction, goal = smoothing
    pull, size = np.empty(len(positions)), _size(residual, degrees)
    while steps and size > goal:
        for point in range(len(pull)):
            pull[point] = 0.0
        stiffness = 0.0
        for i in range(len(pairs)):
            u, v = pairs[i, 0], pairs[i, 1]
            stretch = direction[u] - direction[v]
            pull[u] += weights[i] * stretch
            pull[v] -= weights[i] * stretch
            stiffness += weights[i] * stretch * stretch
        for point in range(len(pull)):
            positions[point] += size / stiffness * direction[point]
            residual[point] -= size / stiffness * pull[point]
        before, size = size, _size(residual, degrees)
        for point in range(len(pull)):
            direction[point] = residual[point] / degrees[point] + size / before * direction[point]
        steps -= 1
    return not size > goal


@inner
def _size(residual: np.ndarray, degrees: np.ndarray) -> float:
    size = 0.0
    for point in range(len(residual)):
        size += residual[point] * residual[point] / degrees[point]
    return size
