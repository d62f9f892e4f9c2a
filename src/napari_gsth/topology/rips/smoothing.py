"""Least-squares smoothing of whole turns on edges into a position round the loop for each point.

The positions minimise the sum of `weight * (turns[u, v] + position[v] - position[u]) ** 2`, as an electric
potential does with weights for conductances. With equal weights, the thin parts of a loop would take most
of the turn. So weights first allow for crowding, and further rounds stiffen what is still stretched.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import as_int, entry, inner
from .filtration import ends
from .persistence import BIRTH, DEATH, MERGES, Record

# Edges are smoothed up to this share of the way from birth to death. Near the death they cut across the
# loop's bends, and near the birth one gap takes most of the turn.
SMOOTHING_SCALE = 0.5
# Conjugate gradients stop at this share of the unsmoothed residual: far less than a degree from the solution.
TOLERANCE = 1e-4
# Off the loop the phase stands still, and weights would fall to 0. They take at least this share of the mean.
LEAST_SPEED = 0.1
# In a matrix that is no metric, all the edges at a point can have length 0.
LEAST_EXTENT = 1e-9
# The phase along an edge is read the short way round, so no edge may come near half a turn.
WIDEST_SPAN = 0.4
# Each round makes such an edge so much stiffer. A few rounds match one edge against thousands in parallel.
STIFFENING = 4.0
MOST_ROUNDS = 12


class Smoothing(NamedTuple):
    """The edges, and the state of the conjugate gradients."""

    pairs: np.ndarray
    lengths: np.ndarray  # as shares of the death
    turns: np.ndarray
    weights: np.ndarray
    positions: np.ndarray  # in turns
    degrees: np.ndarray
    residual: np.ndarray
    direction: np.ndarray
    goal: np.ndarray  # one number: the size of residual at which to stop


@entry
def first_round(record: Record, bar: int, turns: np.ndarray) -> Smoothing:
    """Choose and weigh the edges. The late edges of the spanning tree hand a phase on to outlying points."""
    n, lengths = record.n_points, record.edges.lengths
    birth, death = lengths[record.classes[bar, BIRTH]], lengths[record.classes[bar, DEATH]]
    scale = birth + SMOOTHING_SCALE * (death - birth)
    chosen, crowding, count = np.empty(len(lengths), np.int32), np.zeros(n), 0
    for edge in range(len(lengths)):
        u, v = ends(record.edges, edge)
        if record.apexes[edge] == MERGES or (lengths[edge] <= scale and not np.isnan(turns[u, v])):
            chosen[count] = edge
            crowding[u] += 1
            crowding[v] += 1
            count += 1
    smoothing = Smoothing(
        np.empty((count, 2), np.uint16),
        np.empty(count),
        np.empty(count),
        np.empty(count),
        np.zeros(n),
        np.empty(n),
        np.empty(n),
        np.empty(n),
        np.empty(1),
    )
    for i in range(count):
        u, v = ends(record.edges, as_int(chosen[i]))
        smoothing.pairs[i, 0], smoothing.pairs[i, 1] = u, v
        smoothing.lengths[i], smoothing.turns[i] = min(lengths[chosen[i]] / death, 1.0), turns[u, v]
        smoothing.weights[i] = 1 / (crowding[u] * crowding[v])
    _begin(smoothing)
    return smoothing


@entry
def next_round(smoothing: Smoothing, done: int) -> bool:
    """Multiply each weight by the phase's speed at the edge's ends. False if `done` rounds are enough."""
    pairs, n, widest = smoothing.pairs, len(smoothing.positions), 0.0
    for i in range(len(pairs)):
        widest = max(widest, abs(_span(smoothing, i)))
    if done == MOST_ROUNDS or (done > 1 and widest <= WIDEST_SPAN):
        return False
    speeds, extents, mean = np.zeros(n), np.zeros(n), 0.0
    for i in range(len(pairs)):
        for end in range(2):
            speeds[pairs[i, end]] += _span(smoothing, i) * _span(smoothing, i)
            extents[pairs[i, end]] += smoothing.lengths[i] * smoothing.lengths[i]
    for point in range(n):
        speeds[point] = np.sqrt(speeds[point] / (extents[point] + LEAST_EXTENT))
        mean += speeds[point] / n
    for i in range(len(pairs)):
        smoothing.weights[i] *= max(np.sqrt(speeds[pairs[i, 0]] * speeds[pairs[i, 1]]) / mean, LEAST_SPEED)
        if abs(_span(smoothing, i)) > WIDEST_SPAN:
            smoothing.weights[i] *= STIFFENING
    _begin(smoothing)
    return True


@inner
def _span(smoothing: Smoothing, i: int) -> float:
    positions = smoothing.positions
    return smoothing.turns[i] + positions[smoothing.pairs[i, 1]] - positions[smoothing.pairs[i, 0]]


@inner
def _begin(smoothing: Smoothing) -> None:
    """Start the conjugate gradients from the present positions, scaling each point by its degree."""
    pairs, _, turns, weights, _, degrees, residual, direction, goal = smoothing
    for point in range(len(degrees)):
        degrees[point] = residual[point] = 0.0
    unsmoothed = 0.0
    for i in range(len(pairs)):
        u, v = pairs[i, 0], pairs[i, 1]
        degrees[u] += weights[i]
        degrees[v] += weights[i]
        residual[u] += weights[i] * _span(smoothing, i)
        residual[v] -= weights[i] * _span(smoothing, i)
        unsmoothed += weights[i] * turns[i] * turns[i]
    for point in range(len(degrees)):
        direction[point] = residual[point] / degrees[point]
    goal[0] = TOLERANCE * TOLERANCE * unsmoothed


@entry
def relax(smoothing: Smoothing, steps: int) -> bool:
    """Take up to so many steps. True once the positions are found."""
    pairs, _, _, weights, positions, degrees, residual, direction, goal = smoothing
    pull, size = np.empty(len(positions)), _size(residual, degrees)
    while steps and size > goal[0]:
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
    return not size > goal[0]


@inner
def _size(residual: np.ndarray, degrees: np.ndarray) -> float:
    size = 0.0
    for point in range(len(residual)):
        size += residual[point] * residual[point] / degrees[point]
    return size
