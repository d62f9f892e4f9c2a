"""Periodicity and quasi-periodicity, by sliding windows (Tralie and Perea, 2018).

The windows of one rhythm lie on a circle, and those of two rhythms that never lock on a torus.
"""

from dataclasses import dataclass
from functools import partial
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d
from scipy.signal import detrend, find_peaks, periodogram
from sklearn.utils.extmath import randomized_svd

from ..errors import InputError
from ..lazy_table import LazyTable, Table, over_columns
from ..progress import checkpoint, track
from .arguments import real_array
from .diagrams import lifetimes, rips_with_voids
from .rips.landmarks import choose_landmarks

FEWEST_FRAMES = 12
# Enough for two rhythms with their harmonics. The rest of a movie is mostly noise.
CHANNELS = 10
# They are sought among twice as many, in so many passes over the signal.
PASSES = 5
LAGS = 64
WINDOWS = 3000
# Two rhythms with three harmonics each span so many. In more, noise makes H2 thirty times as slow.
DIMENSIONS = 12
# H2 takes under a second on so many, and they cover a torus well.
LANDMARKS = 200
# Fewer laps than this cannot be told from drift.
FEWEST_LAPS = 3
# A spectral peak with this share of the strongest's power is a second rhythm for the window to resolve.
SECOND_RHYTHM = 0.05
# A longer window would have too few lags in each lap.
MOST_LAPS_IN_WINDOW = 10
# As a share of the faster rhythm's period: keeps three quarters of that rhythm, and little of the noise.
SMOOTHING = 1 / 8
# Mod 2, a rhythm with a strong second harmonic traces the edge of a Moebius strip, and its bar splits.
FIELD = 3


@dataclass(frozen=True, eq=False)
class SlidingWindows:
    periodic: float
    quasi_periodic: float
    window_frames: float
    diagram: np.ndarray
    points: np.ndarray
    """The centred unit windows in their leading components, in the order of time."""


def periodicity(signal: ArrayLike, window_frames: float | None = None) -> tuple[float, float]:
    """Score how periodic and how quasi-periodic a signal is, from the shape of its sliding windows.

    The scores describe a shape and are no test: slow noise can score as a weak rhythm does.

    Parameters
    ----------
    signal : (frames, ...) array
        A trace, traces or a movie, with at least 12 frames.
    window_frames : float, optional
        The window's length, from 2 to half the frames. By default it is chosen from the spectrum.

    Returns
    -------
    periodic, quasi_periodic : float
        From 0 to 1. A sine scores nearly (1, 0), two incommensurate sines about (0.6, 0.4), and white
        noise nearly (0, 0).

    References
    ----------
    Tralie and Perea (2018). (Quasi)periodicity quantification in video data, using topology.
    SIAM Journal on Imaging Sciences 11(2), 1049-1077.

    Examples
    --------
    >>> periodic, quasi_periodic = periodicity(np.sin(np.arange(400) / 5))
    >>> periodic > 0.9, quasi_periodic < 0.1
    (True, True)
    """
    windows = sliding_windows(signal, window_frames)
    return windows.periodic, windows.quasi_periodic


def sliding_windows(signal: ArrayLike | LazyTable, window_frames: float | None = None) -> SlidingWindows:
    """The scores of `periodicity`, with the windows and the diagram that they come from."""
    channels = _channels(_table(signal))
    suits = isinstance(window_frames, Real) and 2 <= float(window_frames) <= len(channels) / 2
    if window_frames is not None and not suits:
        raise InputError(
            f"A window of {window_frames!r} frames does not suit a signal of {len(channels)}. "
            f"Give 2 to {len(channels) // 2}, or leave it to be chosen."
        )
    if not channels.any():
        return SlidingWindows(0.0, 0.0, window_frames or 0.0, np.empty((0, 3)), np.zeros((1, DIMENSIONS)))
    periods = _strongest_periods(channels)
    window = window_frames or _resolving_window(periods, len(channels))
    sigma = max(min(*periods, window) * SMOOTHING, window / LAGS / 2)
    points = _unit_windows(gaussian_filter1d(channels, sigma, axis=0), window, margin=2 * sigma)
    checkpoint()
    axes, sizes, _ = randomized_svd(points, min(DIMENSIONS, *points.shape), n_iter=3, random_state=0)
    points = axes * sizes
    diagram = rips_with_voids(points[choose_landmarks(points, LANDMARKS)[0]], FIELD)
    loops, voids = (np.append(lifetimes(diagram, dimension), (0, 0)) for dimension in (1, 2))
    periodic, quasi_periodic = np.minimum([loops[0] / np.sqrt(3), np.sqrt(loops[1] * voids[0] / 3)], 1)
    return SlidingWindows(float(periodic), float(quasi_periodic), float(window), diagram, points)


def _table(signal: ArrayLike | LazyTable) -> Table:
    values = signal if isinstance(signal, LazyTable) else real_array(signal, "signal")
    if not values.shape or len(values) < FEWEST_FRAMES or not values.size:
        raise InputError(
            f"The signal has shape {values.shape}. Give at least {FEWEST_FRAMES} frames, with time first."
        )
    return values if isinstance(values, LazyTable) else values.reshape(len(values), -1)


def _channels(table: Table) -> np.ndarray:
    """The leading principal components without their trends; zeros where only a trend is there.

    This is subspace iteration, on a few columns at a time, so that a large table is never copied.
    """

    def change(columns: slice) -> np.ndarray:
        values = table[:, columns]
        return np.subtract(values, values[0], dtype=float)

    with np.errstate(invalid="ignore"):
        size = np.max(list(over_columns(lambda columns: np.abs(change(columns)).max(), table))) or 1
    if not np.isfinite(size):
        raise InputError("The signal holds NaN or infinity. Fill in its gaps.")

    def covaried(basis: np.ndarray, columns: slice) -> np.ndarray:
        values = change(columns)
        return values @ (values.T @ basis / size) / size

    moved = np.random.default_rng(0).normal(
        size=(len(table), min(2 * CHANNELS, len(table) - 2, table.shape[1]))
    )
    for _ in track(range(PASSES), None):
        basis = detrend(np.linalg.qr(detrend(moved, axis=0))[0], axis=0)
        moved = sum(over_columns(partial(covaried, basis), table), np.zeros(basis.shape))
    powers, turn = np.linalg.eigh(basis.T @ moved)
    if powers[-1] < 1e-13 * table.size:  # what rounding leaves of straight lines
        return np.zeros((len(table), 1))
    return (basis @ turn * np.sqrt(powers.clip(0)))[:, ::-1][:, :CHANNELS]


def _strongest_periods(channels: np.ndarray) -> list[float]:
    """The period of the strongest rhythm, and of a second one if there is any."""
    frames = len(channels)
    frequencies, power = periodogram(channels, window="hann", nfft=4 * frames, axis=0)
    power = power.sum(1)
    # Prominence keeps the ripples on one broad peak from passing for a second rhythm.
    peaks, found = find_peaks(power, prominence=0)
    fast_enough = frequencies[peaks] >= (FEWEST_LAPS - 0.5) / frames
    if not fast_enough.any():
        return [frames / FEWEST_LAPS]
    peaks, heights = peaks[fast_enough], found["prominences"][fast_enough]
    ranked = frequencies[
        peaks[np.argsort(-heights)][: np.count_nonzero(heights >= SECOND_RHYTHM * heights.max())]
    ]
    others = ranked[abs(ranked - ranked[0]) >= ranked[0] / MOST_LAPS_IN_WINDOW]
    return (1 / np.append(ranked[0], others[:1])).tolist()


def _resolving_window(periods: list[float], frames: int) -> float:
    """One lap of the slower rhythm, or one beat between the two: the least that makes their circles round."""
    beat = 1 / abs(1 / periods[0] - 1 / periods[1]) if len(periods) == 2 else 0
    return min(max(*periods, beat), max(MOST_LAPS_IN_WINDOW * min(periods), periods[0]), frames / 2)


def _unit_windows(channels: np.ndarray, window: float, margin: float) -> np.ndarray:
    """Windows start between frames too, so that a rhythm of few frames still fills its circle."""
    spare = len(channels) - 1 - window
    margin = min(margin, spare / 4)  # smoothing bends the signal's two ends
    starts = np.sort(np.random.default_rng(0).uniform(margin, spare - margin, WINDOWS))
    windows = CubicSpline(np.arange(len(channels)), channels)(
        starts[:, None] + np.arange(LAGS) * window / LAGS
    )
    points = (windows - windows.mean(axis=1, keepdims=True)).reshape(WINDOWS, -1)
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    has_direction = lengths[:, 0] > 1e-6 * lengths.max()
    return points[has_direction] / lengths[has_direction]
