"""Delay windows: each moment described by the stretch of activity round it, as a point on a sphere.

A rhythm that all cells share goes out and back along a line, but its windows go round a circle.
Windows are centred, which removes drift, and reduced to four dimensions, where noise fills the
sphere and a recurring pattern keeps to a ring.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from ..compiled import fastmath_entry, fastmath_step
from ..topology.delays import delay_windows
from .laps import Stretches

LAGS = 8
DIMENSIONS = 4

# A window is at most this share of the recording, so that there is room for several laps.
LONGEST_SHARE = 1 / 3

# Windows overlap more in a short recording, so that there are about this many of them.
WANTED_WINDOWS = 160

# This many windows, evenly spread, are enough to choose four directions from.
FITTED_WINDOWS = 1000

# Beyond this many, lagged covariances skip some windows. Those that are left still cover every frame.
PREDICTING_WINDOWS = 2000

# Windows above this quantile of size are scaled down to it, so that one jump cannot steer the embedding.
LOUD = 0.7

PREDICTED_DELAYS = (1.0, 1.5, 2.0)
"""In windows."""

ITERATIONS = 10


@dataclass(frozen=True)
class Embedding:
    """One way to embed a recording.

    A plain embedding keeps the directions in which windows vary most. A predictive embedding keeps those that
    foretell later windows best, which shows a rhythm behind stronger activity that does not recur.
    """

    window_frames: float
    predictive: bool


class Windows(NamedTuple):
    points: np.ndarray
    """Windows x DIMENSIONS, of unit length."""
    sizes: np.ndarray
    """Their lengths before scaling; 0 for a window that would span a gap."""
    centres: np.ndarray
    """The frame at the middle of each, with fractions."""
    stretch: np.ndarray
    """The stretch that holds each, counted from 0. One that spans a gap has a negative number of its own."""
    stack: np.ndarray
    """The windows before they are reduced: the components at the first lag, then at the second..."""
    overlap: int
    """How many windows start within one window's length."""
    predictive: bool


def embeddings(frames: int, longest_stretch: int, window_frames: int | None) -> list[Embedding]:
    """The embeddings to search: windows that grow by a factor of root two, or the one that the user chose."""
    if window_frames is not None:
        return [
            Embedding(window_frames, predictive)
            for predictive in (False, True)
            if window_frames < longest_stretch
        ]
    longest = min(frames * LONGEST_SHARE, 0.8 * longest_stretch)
    lengths = [length for step in range(40) if (length := LAGS * 2 ** (step / 2)) <= longest]
    return [Embedding(length, False) for length in lengths] + [
        Embedding(length, True) for length in lengths[1::2]
    ]


def running_totals(components: np.ndarray) -> np.ndarray:
    """Sums of the first 0, 1, 2 ... frames, from which a mean over any span is one subtraction.

    They are smoothed over three frames, which all but removes a flicker too fast to follow.
    """
    totals = np.zeros((len(components) + 1, components.shape[1]))
    np.cumsum(components, axis=0, out=totals[1:])
    totals[1:-1] = (totals[:-2] + 2 * totals[1:-1] + totals[2:]) / 4
    return totals


def delay_embed(totals: np.ndarray, stretches: Stretches, embedding: Embedding) -> Windows:
    """The windows of one embedding of the components whose running totals are given."""
    joins = np.array([start for start, _ in stretches[1:]], float)
    return Windows(
        *_delay_embed(totals, joins, float(embedding.window_frames), embedding.predictive),
        embedding.predictive,
    )


@fastmath_entry
def _delay_embed(
    totals: np.ndarray, joins: np.ndarray, length: float, predictive: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
    lag = length / LAGS
    stride = int(max(min(WANTED_WINDOWS * lag / (len(totals) - 1) + 0.5, lag, 4.0), 1.0))
    series = _binned(totals, lag, lag / stride)
    if predictive:
        _half_whiten(series, stride)
    starts, delays = np.arange(len(series) - (LAGS - 1) * stride), np.arange(0, LAGS * stride, stride)
    stack = delay_windows(series, starts, delays, 1.0)
    centres, sizes = np.empty(len(stack)), np.empty(len(stack))
    for row in range(len(stack)):
        sizes[row] = np.sqrt(_dot(stack[row], stack[row]))
        centres[row] = row * lag / stride + (length - 1) / 2
    stretch = _stretch_of(joins, centres, length)
    _clip_sizes(stack, sizes, stretch >= 0)
    axes, strengths = _leading_axes(
        _lagged_covariances(stack, LAGS * stride) if predictive else _covariance(stack)
    )
    points = np.empty((len(stack), DIMENSIONS))
    for axis in range(DIMENSIONS):
        weight = strengths[axis] ** 0.25 if predictive else 1.0
        for row in range(len(stack)):
            points[row, axis] = weight * _dot(stack[row], axes[axis])
    return points, _to_unit_length(points), centres, stretch, stack, LAGS * stride


@fastmath_step
def quantile(values: np.ndarray, share: float) -> float:
    """The value at this share of the sorted values, or 0 of none.

    This is Hoare's selection. numba's own `partition` would add a fifth to the first run's compiling.
    """
    values, place = values.copy(), int(share * (len(values) - 1))
    first, last = 0, len(values) - 1
    while first < last:
        pivot, low, high = values[place], first, last
        while low <= high:
            while low < last and values[low] < pivot:
                low += 1
            while high > first and values[high] > pivot:
                high -= 1
            if low <= high:
                values[low], values[high] = values[high], values[low]
                low, high = low + 1, high - 1
        first, last = (low if high < place else first), (high if place < low else last)
    return values[place] if len(values) else 0.0


@fastmath_step
def _half_whiten(series: np.ndarray, stride: int) -> None:
    """Bring the components halfway to one size, so that a weak one has a chance."""
    for k in range(series.shape[1]):
        change = 0.0
        for row in range(stride, len(series)):
            change += (series[row, k] - series[row - stride, k]) ** 2
        scale = np.float32(1 / np.sqrt(np.sqrt(change) + 1e-12))
        for row in range(len(series)):
            series[row, k] *= scale


@fastmath_step
def _stretch_of(joins: np.ndarray, centres: np.ndarray, length: float) -> np.ndarray:
    """The stretch that holds each window with a frame of smoothing at each end; see `Windows.stretch`."""
    stretch, join = np.empty(len(centres), np.int64), 0
    for row in range(len(centres)):
        while join < len(joins) and joins[join] - 0.5 <= centres[row] - length / 2 - 1:
            join += 1
        inside = join == len(joins) or joins[join] - 0.5 >= centres[row] + length / 2 + 1
        stretch[row] = join if inside else -1 - row
    return stretch


@fastmath_step
def _clip_sizes(stack: np.ndarray, sizes: np.ndarray, clear: np.ndarray) -> None:
    """Scale loud windows down to 1, and erase those that span a gap."""
    loud = quantile(sizes[clear], LOUD) + 1e-12
    for row in range(len(stack)):
        scale = np.float32(clear[row] / max(sizes[row], loud))
        for i in range(stack.shape[1]):
            stack[row, i] *= scale


@fastmath_step
def _thinned(stack: np.ndarray, step: int) -> np.ndarray:
    """One row of every `step`, and not always the same one, which could keep step with a rhythm."""
    if step == 1:
        return stack
    rows = np.empty((len(stack) // step, stack.shape[1]), np.float32)
    for row in range(len(rows)):
        kept = stack[row * step + row % step]
        for i in range(len(kept)):
            rows[row, i] = kept[i]
    return rows


@fastmath_step
def _covariance(stack: np.ndarray) -> np.ndarray:
    fitted = _thinned(stack, 1 + len(stack) // FITTED_WINDOWS)
    return np.dot(fitted.T, fitted)


@fastmath_step
def _lagged_covariances(stack: np.ndarray, overlap: int) -> np.ndarray:
    """The sum of C C' and C' C, over the covariances C of windows with later ones."""
    size = stack.shape[1]
    step = min(1 + len(stack) // PREDICTING_WINDOWS, LAGS // 2)
    crosses = np.zeros((2 * len(PREDICTED_DELAYS) * size, size), np.float32)
    for place in range(len(PREDICTED_DELAYS)):
        delay = int(PREDICTED_DELAYS[place] * overlap)
        if delay < len(stack):
            cross = np.dot(_thinned(stack[: len(stack) - delay], step).T, _thinned(stack[delay:], step))
            for i in range(size):
                for j in range(size):
                    crosses[2 * place * size + i, j] = crosses[(2 * place + 1) * size + j, i] = cross[i, j]
    return np.dot(crosses.T, crosses)


@fastmath_step
def _binned(totals: np.ndarray, width: float, step: float) -> np.ndarray:
    """Means over `width` frames, every `step` frames. Neither need be whole."""
    frames, components = len(totals) - 1, totals.shape[1]
    series = np.empty((int((frames - width) / step) + 1, components), np.float32)
    for row in range(len(series)):
        start, stop = row * step, min(row * step + width, frames - 1e-7)
        first, last = int(start), int(stop)
        for k in range(components):
            before = totals[first, k] + (start - first) * (totals[first + 1, k] - totals[first, k])
            after = totals[last, k] + (stop - last) * (totals[last + 1, k] - totals[last, k])
            series[row, k] = (after - before) / width
    return series


@fastmath_step
def _leading_axes(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rough leading eigenvectors and eigenvalues, by subspace iteration, far cheaper than LAPACK's."""
    size = len(matrix)
    axes, strengths = np.empty((DIMENSIONS, size), np.float32), np.empty(DIMENSIONS, np.float32)
    moved = np.empty(size, np.float32)
    for axis in range(DIMENSIONS):
        for i in range(size):
            axes[axis, i] = ((i + 3) * (i + 7 * axis + 1) * (axis + 11)) % 29 - 14  # any irregular start
    for _ in range(ITERATIONS):
        for axis in range(DIMENSIONS):
            for i in range(size):
                moved[i] = _dot(matrix[i], axes[axis])
            for earlier in range(axis):
                shared = _dot(moved, axes[earlier])
                for i in range(size):
                    moved[i] -= shared * axes[earlier, i]
            strengths[axis] = np.sqrt(_dot(moved, moved))
            scale = np.float32(1) / (strengths[axis] + np.float32(1e-12))
            for i in range(size):
                axes[axis, i] = moved[i] * scale
    return axes, strengths


@fastmath_step
def _to_unit_length(points: np.ndarray) -> np.ndarray:
    """Scale the points onto the sphere, and give their former lengths."""
    sizes = np.empty(len(points))
    for row in range(len(points)):
        sizes[row] = np.sqrt(_dot(points[row], points[row]))
        for axis in range(DIMENSIONS):
            points[row, axis] /= sizes[row] + 1e-30
    return sizes


@njit(fastmath=True, inline="always")
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
