"""Each moment's activity above the cells' floors, in the patterns of the scattering components."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.fft import irfft, next_fast_len, rfft

from ...lazy_table import Table, by_columns
from ..laps import Stretches
from ..longest_bar import evenly_spread

DIMENSIONS = 8
SAMPLED = 1500
"""Moments that shapes are fitted to."""

# The Gaussian that smooths the frames is this share of the activity's memory, within these limits in frames.
SMOOTHING = 1 / 16
LEAST_SMOOTHING, MOST_SMOOTHING = 1.4, 20.0
REMEMBERING = 5
"""The leading components whose median memory is taken. One slow drift does not decide it."""

# The indicator's decay would smear a quick turn through the middle of the ring, so it is undone. Undoing a
# slower one than this would bring out more noise than it sharpens.
MOST_DECAY = 0.8

# A cell's floor is this quantile of its trace. It is a cubic in time, as the trend is that was taken off.
FLOOR, FLOOR_DEGREE = 0.1, 3
FLOOR_ROUNDS, FLOOR_TOLERANCE = 8, 0.03


@dataclass(frozen=True, eq=False)
class Activity:
    """A moment is a smoothed frame. Where the smoothing is wide, one stands for a few frames."""

    signals: Table
    patterns: np.ndarray
    """Cells x components: how each cell follows each scattering component."""
    smoothing: sparse.csr_array
    """Moments x frames."""
    frames: np.ndarray
    """The first frame of each moment."""
    stretch: np.ndarray
    """The number of each moment's stretch."""
    trends: np.ndarray
    """Moments x powers of time, which `floors` (powers x cells) multiplies."""
    floors: np.ndarray
    sampled: np.ndarray
    """Evenly spread moments."""
    sample: np.ndarray
    """Their activity above the floors, moments x cells."""
    means: np.ndarray
    spreads: np.ndarray
    """Of each cell in the sample."""

    def axes(self, weights: np.ndarray) -> np.ndarray:
        """Orthonormal columns that span the weighted cells' leading patterns and their mean activity."""
        weighted = self.patterns * weights[:, None].astype(float)
        leading = weighted @ np.linalg.eigh(weighted.T @ weighted)[1][:, ::-1][:, :DIMENSIONS]
        return np.linalg.qr(np.column_stack([leading, self.means * weights]))[0]

    def sample_along(self, directions: np.ndarray) -> np.ndarray:
        """The sampled moments' activity along directions (cells x directions)."""
        return (directions.T.astype(self.sample.dtype) @ self.sample.T).T.astype(float)

    def along(self, directions: np.ndarray) -> np.ndarray:
        """Every moment's activity along directions (cells x directions)."""
        projected = self.signals @ directions.astype(self.signals.dtype)
        return self.smoothing @ projected - self.trends @ (self.floors @ directions)

    def in_frames(self, values: np.ndarray) -> np.ndarray:
        return np.repeat(values, np.diff(self.frames, append=len(self.signals)), axis=0)


def smoothed_activity(components: np.ndarray, signals: Table, stretches: Stretches) -> Activity:
    width = np.clip(SMOOTHING * _memory(components[:, :REMEMBERING]), LEAST_SMOOTHING, MOST_SMOOTHING)
    frames, stretch, smoothing = _gaussian_windows(stretches, width, _decay(components))
    sampled = evenly_spread(len(frames), SAMPLED)
    trends = np.vander(2 * frames / len(signals) - 1, FLOOR_DEGREE + 1)
    sampling, times = smoothing[sampled], trends[sampled].astype(np.float32)
    courses = (components / np.linalg.norm(components, axis=0).clip(1e-9)).T.astype(np.float32)
    sample = np.empty((len(sampled), signals.shape[1]), np.float32)

    def measure(cells: slice) -> np.ndarray:
        block = signals[:, cells].astype(np.float32, order="C", copy=False)
        smooth = sampling @ block
        floors = _quantile_regression(times[::3], smooth[::3])
        sample[:, cells] = above = smooth - times @ floors
        return np.vstack([above.mean(0), above.std(0).clip(1e-6), floors, courses @ block])

    (means, spreads), floors, patterns = np.split(by_columns(measure, signals), [2, 3 + FLOOR_DEGREE])
    return Activity(
        signals, patterns.T, smoothing, frames, stretch, trends, floors, sampled, sample, means, spreads
    )


def unit_length(points: np.ndarray) -> np.ndarray:
    return points / np.linalg.norm(points, axis=-1, keepdims=True).clip(1e-12)


def without(points: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """The points less their parts along one direction."""
    return points - np.outer(points @ unit_length(shared), unit_length(shared))


def _memory(components: np.ndarray) -> float:
    """The median lag at which autocovariance is half that at lag 1, which is free of white noise."""
    size = next_fast_len(2 * len(components))
    covariance = irfft(np.abs(rfft(components, size, axis=0)) ** 2, size, axis=0)[1 : len(components)]
    return float(np.median(np.argmax(covariance <= covariance[0] / 2, axis=0)))


def _decay(components: np.ndarray) -> float:
    """What the indicator leaves after a frame: the lag-1 autocorrelation of the weak, noisy components."""
    weak = components[:, components.shape[1] // 2 :]
    correlations = (weak[1:] * weak[:-1]).sum(0) / np.square(weak).sum(0).clip(1e-12)
    return float(np.clip(np.median(correlations), 0, MOST_DECAY))


def _gaussian_windows(
    stretches: Stretches, width: float, decay: float
) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    """Each window's first frame, its stretch, and its weights, which reach into no other stretch.

    They smooth (x[t] - decay x[t - 1]) / (1 - decay).
    """
    step, reach = int(width / LEAST_SMOOTHING), round(3 * width)
    starts, stops = np.transpose(stretches)
    frames = np.concatenate([np.arange(start, stop, step) for start, stop in stretches])
    stretch = np.searchsorted(starts, frames, "right") - 1
    offsets = np.arange(-reach, reach + step)
    columns = frames[:, None] + offsets
    inside = (columns >= starts[stretch, None]) & (columns < stops[stretch, None])
    weights = np.exp(-0.5 * ((offsets - (step - 1) / 2) / width) ** 2).astype(np.float32) * inside
    weights /= weights.sum(1, keepdims=True)
    changes = weights[:, 1:] * inside[:, :-1] * np.float32(decay / (1 - decay))
    weights[:, 1:] += changes
    weights[:, :-1] -= changes
    parts = weights[inside], columns[inside], np.append(0, inside.sum(1).cumsum())
    return frames, stretch, sparse.csr_array(parts, shape=(len(frames), stops[-1]))


def _quantile_regression(trends: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For all cells at once, by iteratively reweighted least squares."""
    powers = trends.shape[1]
    products = (trends[:, :, None] * trends[:, None]).reshape(len(trends), -1)
    weights = np.ones_like(values)
    for _ in range(FLOOR_ROUNDS):
        normal = (weights.T @ products).reshape(-1, powers, powers)
        floors = np.linalg.solve(normal, ((weights * values).T @ trends)[..., None])[..., 0].T
        errors = values - trends @ floors
        weights = (errors <= 0) * np.float32(1 - 2 * FLOOR) + np.float32(FLOOR)
        weights /= np.maximum(np.abs(errors), FLOOR_TOLERANCE)
    return floors
