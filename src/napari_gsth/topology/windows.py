"""Delay windows: each moment described by the stretch of activity round it, as a point on a sphere.

A rhythm that all cells share goes out and back along a line, but its windows go round a circle.
Windows are centred, which removes drift, and reduced to four dimensions, where noise fills the
sphere and a recurring pattern keeps to a ring.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from .laps import Stretches

LAGS = 8
DIMENSIONS = 4

# A window is at most this share of the recording, so that there is room for several laps.
LONGEST_SHARE = 1 / 3

# Windows overlap more in a short recording, so that there are about this many of them.
WANTED_WINDOWS = 160

# This many windows, evenly spread, are enough to choose four directions from.
FITTED_WINDOWS = 1000

# Windows above this quantile of size are scaled down to it, so that one jump cannot steer the view.
LOUD = 0.7

ECHO_DELAYS = (1.0, 1.5, 2.0)
"""In windows."""

ITERATIONS = 10

compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@dataclass(frozen=True)
class View:
    """One way to look at a recording.

    A plain view keeps the directions in which windows vary most. An echo view keeps those that
    foretell later windows best, which shows a rhythm behind stronger activity that does not recur.
    """

    window_frames: float
    echo: bool


class Windows(NamedTuple):
    points: np.ndarray
    """Windows x DIMENSIONS, of unit length."""
    sizes: np.ndarray
    """Their lengths before scaling; 0 for a window that would span a gap."""
    centres: np.ndarray
    """The frame at the middle of each, with fractions."""
    stack: np.ndarray
    """The windows before they are reduced: LAGS values of the first component, then of the second..."""
    overlap: int
    """How many windows start within one window's length."""
    echo: bool


def views(frames: int, longest_stretch: int, window_frames: int | None) -> list[View]:
    """The views to search: windows that grow by a factor of root two, or the one that the user chose."""
    if window_frames is not None:
        return [View(window_frames, echo) for echo in (False, True) if window_frames < longest_stretch]
    longest = min(frames * LONGEST_SHARE, 0.8 * longest_stretch)
    lengths = [length for step in range(40) if (length := LAGS * 2 ** (step / 2)) <= longest]
    return [View(length, False) for length in lengths] + [View(length, True) for length in lengths[1::2]]


def running_totals(components: np.ndarray) -> np.ndarray:
    """Sums of the first 0, 1, 2 ... frames, from which a mean over any span is one subtraction.

    They are smoothed over three frames, which all but removes a flicker too fast to follow.
    """
    totals = np.zeros((len(components) + 1, components.shape[1]))
    np.cumsum(components, axis=0, out=totals[1:])
    totals[1:-1] = (totals[:-2] + 2 * totals[1:-1] + totals[2:]) / 4
    return totals


def look(totals: np.ndarray, stretches: Stretches, view: View) -> Windows:
    """The windows of one view of the components whose running totals are given."""
    lag, frames = view.window_frames / LAGS, len(totals) - 1
    stride = int(max(min(WANTED_WINDOWS * lag / frames + 0.5, lag, 4), 1))
    series = _binned(totals, lag, lag / stride)
    overlap = LAGS * stride
    if view.echo:  # halfway to whitening, so that a weak component has a chance
        changes = series[stride:] - series[:-stride]
        series /= np.sqrt(np.sqrt(np.einsum("ij,ij->j", changes, changes)) + 1e-12)
    stack, sizes = _centred_windows(series, stride)
    centres = np.arange(len(stack)) * (lag / stride) + (view.window_frames - 1) / 2
    for start, _ in stretches[1:]:
        sizes[np.abs(centres - (start - 0.5)) < view.window_frames / 2 + 1] = np.inf
    stack /= np.maximum(sizes, quantile(sizes[np.isfinite(sizes)], LOUD) + 1e-12)[:, None]
    axes = _echoing_axes(stack, overlap) if view.echo else _strongest_axes(stack)
    points, sizes = _on_sphere(stack @ axes.T)
    return Windows(points, sizes, centres, stack, overlap, view.echo)


def quantile(values: np.ndarray, share: float) -> float:
    """The value at this share of the sorted values, or 0 of none. np.quantile takes ten times as long."""
    place = int(share * (len(values) - 1))
    return float(np.partition(values, place)[place]) if len(values) else 0.0


def _strongest_axes(stack: np.ndarray) -> np.ndarray:
    fitted = stack[:: 1 + len(stack) // FITTED_WINDOWS]
    return _leading_axes(fitted.T @ fitted)[0]


def _echoing_axes(stack: np.ndarray, overlap: int) -> np.ndarray:
    echoes = np.zeros((stack.shape[1],) * 2, np.float32)
    for delay in (int(share * overlap) for share in ECHO_DELAYS):
        if delay < len(stack):
            cross = stack[:-delay].T @ stack[delay:]
            echoes += cross @ cross.T + cross.T @ cross
    axes, strengths = _leading_axes(echoes)
    return axes * strengths[:, None] ** 0.25


@compiled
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


@compiled
def _centred_windows(series: np.ndarray, stride: int) -> tuple[np.ndarray, np.ndarray]:
    count, components = len(series) - (LAGS - 1) * stride, series.shape[1]
    stack, sizes = np.empty((count, components * LAGS), np.float32), np.empty(count, np.float32)
    for row in range(count):
        for k in range(components):
            mean = np.float32(0)
            for lag in range(LAGS):
                mean += series[row + lag * stride, k]
            mean /= np.float32(LAGS)
            for lag in range(LAGS):
                stack[row, k * LAGS + lag] = series[row + lag * stride, k] - mean
        sizes[row] = np.sqrt(_dot(stack[row], stack[row]))
    return stack, sizes


@compiled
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


@compiled
def _on_sphere(projected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points, sizes = np.empty(projected.shape), np.empty(len(projected))
    for row in range(len(points)):
        sizes[row] = np.sqrt(_dot(projected[row], projected[row]))
        for axis in range(DIMENSIONS):
            points[row, axis] = projected[row, axis] / (sizes[row] + 1e-30)
    return points, sizes


@njit(fastmath=True, inline="always")
def _dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
