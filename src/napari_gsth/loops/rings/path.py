"""Where the activity is at each moment: on a shape at some phase, off it, or silent."""

from dataclasses import dataclass

import numpy as np

from ..laps import TURN
from .activity import Activity, unit_length, without
from .shapes import Shape, clearness, node_means

# A moment is on the shape if its pattern correlates this well with its node's.
ALIKE = 0.8
# It is faint if its contrast is under this share of what is usual at that node.
FAINT = 0.6

# In silence every cell is under half of its peak, by this share of a typical cell's tuning.
BELOW_HALF = 0.1
# And all together have under this share of their usual activity.
DIMMER = 0.9

MOMENTS_AT_ONCE, CELLS_AT_ONCE = 10_000, 500


@dataclass(frozen=True, eq=False)
class Path:
    """One row for each moment."""

    points: np.ndarray
    """The pattern, of unit length, without what all phases share."""
    nodes: np.ndarray
    angles: np.ndarray
    """Moments x angles: the phase of the nearest place on the shape."""
    by_length: np.ndarray
    """The same, stretched so that the pattern changes as much in each degree."""
    on: np.ndarray
    faint: np.ndarray
    """Moments with little contrast for their phase."""
    quiet: np.ndarray
    """Those, and others off the shape that have little contrast for any phase. Their angles are noise."""
    fades: bool
    """Whether the faint moments are silence, and not states in the middle."""


def follow(activity: Activity, shape: Shape) -> Path:
    values = activity.along(shape.weights[:, None] * shape.axes)
    templates = unit_length(node_means(values[activity.sampled], shape.nodes, shape.size))
    patterns, templates = (
        without(values, templates.mean(0)),
        unit_length(without(templates, templates.mean(0))),
    )
    contrast, points = np.linalg.norm(patterns, axis=1), unit_length(patterns)
    parts = np.array_split(points, -(-len(points) // MOMENTS_AT_ONCE))
    nodes = np.concatenate([(part @ templates.T).argmax(1) for part in parts])
    faint = contrast <= FAINT * node_means(contrast[:, None], nodes, shape.size)[nodes, 0]
    on = ~faint & (np.einsum("ij,ij->i", points, templates[nodes]) > ALIKE)
    quiet = faint | (~on & (clearness(values) < 0.5))
    fades = 0 < faint.mean() < 1 and _is_silence(values, faint, nodes, shape)
    angles = _angles(points, templates, nodes, shape.size)
    return Path(
        points, nodes, angles, _by_length(angles, templates, shape.size), on, faint, quiet, bool(fades)
    )


def _by_length(angles: np.ndarray, templates: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    grid, stretched = templates.reshape(*size, -1), []
    for axis, count in enumerate(size):
        spacing = np.linalg.norm(np.roll(grid, -1, axis) - grid, axis=-1).swapaxes(0, axis).reshape(count, -1)
        length = np.append(0, spacing.mean(1).cumsum())
        stretched.append(
            np.interp(angles[:, axis], np.linspace(0, TURN, count + 1), TURN * length / (length[-1] or 1))
        )
    return np.column_stack(stretched)


def _angles(
    points: np.ndarray, templates: np.ndarray, nodes: np.ndarray, size: tuple[int, ...]
) -> np.ndarray:
    """Between nodes, at the top of the parabola through the correlations with the nearest three."""
    grid, angles = templates.reshape(*size, -1), []
    for axis, place in enumerate(np.unravel_index(nodes, size)):
        before, at, after = (
            np.einsum("ij,ij->i", points, np.roll(grid, shift, axis).reshape(templates.shape)[nodes])
            for shift in (1, 0, -1)
        )
        angles.append(
            (place + (after - before) / (2 * (2 * at - before - after)).clip(1e-12))
            * TURN
            / size[axis]
            % TURN
        )
    return np.column_stack(angles)


def _is_silence(values: np.ndarray, faint: np.ndarray, nodes: np.ndarray, shape: Shape) -> bool:
    """Whether the faint moments are a bump that has faded, judged by the mean of their brighter half.

    The middle of a sheet has little contrast too. But there the cells of the middle fire, or, where slow
    signals mix, every cell stands half way between its trough and its peak. So has a jump, while one bump
    gives way to another. But then the cells together are as bright as ever.
    """
    means = node_means(values[~faint], nodes[~faint], shape.size)
    curves = (means @ axes.T for axes in np.array_split(shape.axes, -(-len(shape.axes) // CELLS_AT_ONCE)))
    troughs, depth = np.hstack([(some.min(0), np.ptp(some, axis=0)) for some in curves])
    brightness = values[faint] @ shape.axes.sum(0)
    middle = values[faint][brightness >= np.median(brightness)].mean(0) @ shape.axes.T
    typical = np.sqrt((depth**4).sum() / (depth**2).sum())
    is_low = (middle < troughs + depth / 2 - BELOW_HALF * typical).all()
    return bool(is_low and middle.sum() < DIMMER * means.mean(0) @ shape.axes.sum(0))
