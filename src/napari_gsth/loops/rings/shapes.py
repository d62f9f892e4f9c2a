"""The closed curve, or the torus, that lies nearest to the activity.

These are principal curves and surfaces (Hastie and Stuetzle, 1989): each node is the mean of the moments
near it in phase, and each moment takes the phase of its nearest node, in turn.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from ...lazy_table import by_columns
from ...progress import parallel_map
from ...topology.rips.cycles import find_loops
from ..laps import TURN
from ..longest_bar import evenly_spread
from ..tuning import variance_in
from .activity import Activity, unit_length, without

NODES = {1: 48, 2: 24}
"""Along each angle, by the number of angles."""
BANDWIDTH = 0.3
"""Radians over which moments are averaged into a node."""
WEIGHINGS, ROUNDS = 2, 5
"""How often the cells are weighted, and how often the nodes move after each time."""

# Moments are scaled to unit length, so that a bump stays where it is as it fades. A constant of this share of
# their mean length is put beside them first, or a phase to which no cell is tuned would scatter as noise.
REST = 0.5

# A moment counts fully if it has this share of the usual contrast.
CLEAR = 0.6

# Bars are sought among so many moments, each moved to the mean of its neighbours.
DENOISED, NEIGHBOURS, LANDMARKS = 750, 15, 80
# A torus is tried where the second bar is at least this share of the first.
SECOND_BAR = 0.4


@dataclass(frozen=True, eq=False)
class Shape:
    """A curve has one angle and a torus two. Nodes are numbered through a grid of `size`."""

    size: tuple[int, ...]
    weights: np.ndarray
    """How much each cell counts."""
    axes: np.ndarray
    """Cells x dimensions: the space of the weighted cells in which the shape lies."""
    nodes: np.ndarray
    """The nearest node of each sampled moment."""
    unexplained: float
    """The share of those moments' variance that lies off the shape."""


def fit_shapes(activity: Activity, free: np.ndarray) -> list[Shape]:
    """The best torus, if two bars suggest one, and then the best curve, among the `free` cells."""
    values = activity.sample_along(free[:, None] * activity.axes(free))
    points, clear = on_sphere(values), np.flatnonzero(clearness(values) > 0.5)
    centred = points - points[clear].mean(0)
    plane = np.angle(centred @ np.linalg.svd(centred[clear], full_matrices=False)[2][:2].T @ (1, 1j))
    clear = clear[evenly_spread(len(clear), DENOISED)]
    bars = find_loops(denoised(points[clear]), max_points=LANDMARKS)
    lengths = np.diff(bars.diagram[:2]).ravel()
    linear = np.column_stack([points, np.ones(len(points))])
    phases = [
        np.angle(linear @ np.linalg.lstsq(linear[clear], np.exp(1j * bars.phase(bar)), rcond=1e-3)[0])
        for bar in np.flatnonzero(lengths >= SECOND_BAR * lengths.max(initial=0)).tolist()
    ]
    starts = [plane, *(_slowest(*phases) if len(phases) == 2 else phases)]
    tries = [[start] for start in starts] + ([starts[1:]] if len(phases) == 2 else [])
    shapes = list(parallel_map(partial(_fitted, activity, free), tries, None))
    curves, torus = shapes[: len(starts)], shapes[len(starts) :]
    return [*torus, min(curves, key=lambda curve: curve.unexplained)]


def tuning_strength(values: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Each column's correlation with its own tuning curve, in the rows that have a phase."""
    running = np.isfinite(phase)
    if not running.any():
        return np.zeros(values.shape[1])
    tuned = _tuned_spread(values, _nodes_at([np.nan_to_num(phase)]), (NODES[1],), running)
    return tuned / np.sqrt(variance_in(values, running).clip(1e-12))


def _tuned_spread(
    values: np.ndarray, nodes: np.ndarray, size: tuple[int, ...], counts: np.ndarray | float = 1.0
) -> np.ndarray:
    """The standard deviation of each column's tuning curve, over the nodes as they are visited."""
    visits = np.bincount(nodes, counts * np.ones(len(nodes)), int(np.prod(size)))
    share = (visits / visits.sum()).astype(values.dtype)

    def spread(cells: slice) -> np.ndarray:
        curves = node_means(values[:, cells], nodes, size, counts)
        return np.sqrt(share @ np.square(curves - share @ curves))

    return by_columns(spread, values)


def on_sphere(points: np.ndarray) -> np.ndarray:
    rest = REST * np.linalg.norm(points, axis=1).mean()
    return unit_length(np.column_stack([points, np.full(len(points), rest)]))


def denoised(points: np.ndarray) -> np.ndarray:
    """Points of unit length, each moved to the mean of its nearest."""
    count = min(NEIGHBOURS, len(points) // 10 + 1)
    return points[np.argpartition(-points @ points.T, count - 1, axis=1)[:, :count]].mean(1)


def node_means(
    values: np.ndarray, nodes: np.ndarray, size: tuple[int, ...], counts: np.ndarray | float = 1.0
) -> np.ndarray:
    """Nodes x columns: the mean of the rows at and near each node."""
    weights, rows = np.full(len(nodes), counts, values.dtype), np.arange(len(nodes) + 1)
    belongs = sparse.csc_array((weights, nodes, rows), shape=(np.prod(size), len(nodes)))
    totals = np.column_stack(
        [belongs @ values, np.bincount(nodes, weights, belongs.shape[0]).astype(values.dtype)]
    )
    steps = np.arange(size[0]) * TURN / size[0]
    kernel = np.exp((np.cos(steps[:, None] - steps) - 1) / BANDWIDTH**2).astype(values.dtype)
    for axis in range(len(size)):
        totals = (kernel @ totals.reshape(*size[: axis + 1], -1)).reshape(totals.shape)
    return totals[:, :-1] / totals[:, -1:]


def _nodes_at(phases: list[np.ndarray]) -> np.ndarray:
    count = NODES[len(phases)]
    return np.ravel_multi_index(
        tuple(np.rint(np.array(phases) * count / TURN).astype(int)), (count,) * len(phases), "wrap"
    )


def _slowest(first: np.ndarray, second: np.ndarray) -> list[np.ndarray]:
    """Two bars may stand for one angle and for the sum of both. Of all such sums, the angles move least."""
    sums = [first, second, first + second, first - second]
    return sorted(sums, key=lambda phase: -np.cos(np.diff(phase)).mean())[:2]


def _fitted(activity: Activity, free: np.ndarray, start: list[np.ndarray]) -> Shape:
    """Cells are weighted by their tuning to the phase so far, and the shape settles among them, in turn."""
    nodes, size = _nodes_at(start), (NODES[len(start)],) * len(start)
    for _ in range(WEIGHINGS):
        weights = free * _tuned_spread(activity.sample, nodes, size) / activity.spreads
        axes = activity.axes(weights)
        values = activity.sample_along(weights[:, None] * axes)
        points, clear = on_sphere(values), clearness(values)
        for _ in range(ROUNDS):
            means = node_means(points, nodes, size, clear)
            if len(size) == 1:
                means = _evenly_spaced(means)
            nodes = (np.square(means).sum(1) - 2 * points @ means.T).argmin(1)
    off, spread = (
        clear @ np.square(points - to).sum(1) for to in (means[nodes], clear @ points / clear.sum())
    )
    return Shape(size, weights, axes, nodes, off / (spread or 1))


def clearness(values: np.ndarray) -> np.ndarray:
    """From 0 to 1: how much each moment counts in a fit. Faint ones would draw it to silence."""
    contrast = np.linalg.norm(without(values, values.mean(0)), axis=1) + 1e-12
    return np.minimum(contrast / (CLEAR * np.average(contrast, weights=contrast)), 1) ** 4


def _evenly_spaced(curve: np.ndarray) -> np.ndarray:
    closed = np.vstack([curve, curve[:1]])
    along = np.append(0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum())
    even = np.linspace(0, along[-1], len(curve), endpoint=False)
    return np.column_stack([np.interp(even, along, column) for column in closed.T])
