"""Least-squares smoothing of whole turns on edges into a position round the loop for each point.

The positions minimise the sum of `weight * (turns[u, v] + position[v] - position[u]) ** 2`, as an electric
potential does with weights for conductances. With equal weights, the thin parts of a loop would take most
of the turn. So weights first allow for crowding, and further rounds stiffen what is still stretched.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import inner, is_set, step
from .filtration import Edges, ends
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
    """The edges that are smoothed, and the positions so far."""

    edges: Edges  # with lengths as shares of the death
    turns: np.ndarray
    weights: np.ndarray
    positions: np.ndarray  # in turns


@step
def weighed_edges(record: Record, bar: int, turns: np.ndarray) -> Smoothing:
    """Choose and weigh the edges. The late edges of the spanning tree hand a phase on to outlying points."""
    lengths, codes = record.edges
    birth, death = lengths[record.classes[bar, BIRTH]], lengths[record.classes[bar, DEATH]]
    scale = birth + SMOOTHING_SCALE * (death - birth)
    chosen, crowding, count = np.empty(len(lengths), np.int32), _zeros(record.n_points), 0
    for edge in range(len(lengths)):
        u, v = ends(record.edges, edge)
        if record.apexes[edge] == MERGES or (lengths[edge] <= scale and not np.isnan(turns[u, v])):
            chosen[count] = edge
            crowding[u] += 1
            crowding[v] += 1
            count += 1
    edges = Edges(np.empty(count), np.empty(count, np.int32))
    along, weights = np.empty(count), np.empty(count)
    for i in range(count):
        edges.lengths[i], edges.codes[i] = min(lengths[chosen[i]] / death, 1.0), codes[chosen[i]]
        u, v = ends(edges, i)
        along[i], weights[i] = turns[u, v], 1 / (crowding[u] * crowding[v])
    return Smoothing(edges, along, weights, _zeros(record.n_points))


@step
def stiffen(smoothing: Smoothing) -> None:
    """Multiply each weight by the phase's speed at the edge's ends."""
    edges, _, weights, positions = smoothing
    n = len(positions)
    speeds, extents, mean = _zeros(n), _zeros(n), 0.0
    for i in range(len(weights)):
        span = _span(smoothing, i)
        for point in ends(edges, i):
            speeds[point] += span * span
            extents[point] += edges.lengths[i] * edges.lengths[i]
    for point in range(n):
        speeds[point] = np.sqrt(speeds[point] / (extents[point] + LEAST_EXTENT))
        mean += speeds[point] / n
    for i in range(len(weights)):
        u, v = ends(edges, i)
        weights[i] *= max(np.sqrt(speeds[u] * speeds[v]) / mean, LEAST_SPEED)
        if abs(_span(smoothing, i)) > WIDEST_SPAN:
            weights[i] *= STIFFENING


@inner
def is_stretched(smoothing: Smoothing) -> bool:
    for i in range(len(smoothing.weights)):  # noqa: SIM110 (numba has no `any` of a generator)
        if abs(_span(smoothing, i)) > WIDEST_SPAN:
            return True
    return False


@step
def relax(smoothing: Smoothing, cancelled: np.ndarray) -> None:
    """Move the positions to the minimum, by conjugate gradients that scale each point by its degree."""
    edges, turns, weights, positions = smoothing
    n = len(positions)
    degrees, residual, direction, pull, unsmoothed = _zeros(n), _zeros(n), _zeros(n), _zeros(n), 0.0
    for i in range(len(weights)):
        u, v = ends(edges, i)
        weight = weights[i]
        force = weight * _span(smoothing, i)
        degrees[u] += weight
        degrees[v] += weight
        residual[u] += force
        residual[v] -= force
        unsmoothed += weight * turns[i] * turns[i]
    size = np.inf
    while not is_set(cancelled):
        before, size = size, 0.0
        for point in range(n):
            size += residual[point] * residual[point] / degrees[point]
        if not size > TOLERANCE * TOLERANCE * unsmoothed:
            break
        for point in range(n):
            direction[point] = residual[point] / degrees[point] + size / before * direction[point]
            pull[point] = 0.0
        stiffness = 0.0
        for i in range(len(weights)):
            u, v = ends(edges, i)
            stretch = direction[u] - direction[v]
            force = weights[i] * stretch
            pull[u] += force
            pull[v] -= force
            stiffness += force * stretch
        for point in range(n):
            positions[point] += size / stiffness * direction[point]
            residual[point] -= size / stiffness * pull[point]


@inner
def _span(smoothing: Smoothing, i: int) -> float:
    u, v = ends(smoothing.edges, i)
    return smoothing.turns[i] + smoothing.positions[v] - smoothing.positions[u]


@step
def _zeros(size: int) -> np.ndarray:
    """Quicker to compile than `np.zeros`."""
    values = np.empty(size)
    for i in range(size):
        values[i] = 0.0
    return values
