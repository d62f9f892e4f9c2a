"""How strongly the laps round a loop speak for a recurring pattern.

A long bar is no evidence: smooth noise has them, and so has any transient that happens twice.
What noise lacks is laps that keep time, or laps in which the cells fire in the same order.
The time between two stretches is unknown, so no lap is timed across a pause.
"""

from math import ceil, sqrt

import numpy as np

from ..compiled import fastmath_entry, fastmath_step
from .delay_embedding import LAGS, Windows, add_filtered, dot, quantile
from .laps import TURN
from .longest_bar import CircularCoordinate

STATISTICS = ("steady pace", "phase autocorrelation", "order")
TIMING_STATISTICS = 2
LEAST_SPREAD = np.array([0.15, 0.5, 0.1])
"""About half of each kind's spread in noise. Where surrogates hardly ever circle, theirs is near zero."""

# Fewer laps than this say nothing, however alike they are.
FEWEST_LAPS = 3.0

# A larger step of phase between neighbouring windows, in radians, is a jump and not travel.
LONGEST_STEP = 2.0

# Where steps are typically much over a quarter of a turn, as in a heartbeat that the camera barely
# samples, laps cannot be counted. This is the least mean cosine of a step.
FOLLOWABLE = -0.15

# How far, in radians, one lap's progress may differ from the last one's: a tight, a fair and a loose rhythm.
PACE_TOLERANCES = (0.25, 0.5, 1.0)
STRAY_LAPS = 0.2
PAUSE_PENALTY = 0.3
# The phase pauses where it goes less than this share of its usual way, or is at rest.
LEAST_PROGRESS, RESTING = 0.65, -1e30

AUTOCORRELATION_LAGS = 3

# Windows close to a landmark share its phase, so a lap is often exactly a turn. Rounding must not decide then.
NEARLY_A_TURN = TURN - 1e-4

# Cells that fire at once still span some area, because their indicators fade at different rates. With decay
# times that differ threefold it is up to three tenths of a circle's, and only more than that counts as order.
KINETIC_ROUNDNESS = 0.35

# For each tolerance, and misses from 0 to just over half a turn: the log-likelihood ratio of a lap that keeps
# its pace, against a random phase. Interpolating in this is several times quicker than the formula.
_MISS_STEP = 0.002
_SPREADS = np.array(PACE_TOLERANCES)[:, None]
_DENSITIES = np.exp(-0.5 * (np.arange(0, np.pi + 0.01, _MISS_STEP) / _SPREADS) ** 2) / (_SPREADS * sqrt(TURN))
_PACE_GAINS = np.log(STRAY_LAPS + (1 - STRAY_LAPS) * TURN * _DENSITIES)

_ANGLES = (np.arange(LAGS, dtype=np.float32) + 0.5) * np.float32(TURN / LAGS)
_SHAPES = np.array([np.sin(_ANGLES), np.cos(_ANGLES)])  # of a slope and of a bend


def loop_statistics(windows: Windows, circle: CircularCoordinate | None) -> np.ndarray:
    """The evidence of each of STATISTICS. All grow as the square root of the laps."""
    evidence = np.zeros(len(STATISTICS))
    if circle is None or (travelled := travel(circle.phase, circle.active))[-1] < FEWEST_LAPS * TURN:
        return evidence
    phase, active, stretch = circle.phase, circle.active, windows.stretch
    angles = phase.astype(np.float32)
    cosines, sines = np.cos(angles) * active, np.sin(angles) * active
    if _autocovariance(cosines, sines, stretch, 1).real < FOLLOWABLE * np.count_nonzero(
        active[1:] & active[:-1]
    ):
        return evidence
    period = typical_lap(travelled, active, stretch)
    # Windows that overlap are alike by construction, so laps are compared at least most of a window apart.
    laps_apart = ceil(0.75 * windows.overlap / period)
    lags = [round(period * (laps_apart + extra)) for extra in range(AUTOCORRELATION_LAGS)]
    evidence[0] = _steady_pace(phase, travelled, active, stretch, lags[0], laps_apart, _PACE_GAINS)
    evidence[1] = _phase_autocorrelation(cosines, sines, active, stretch, lags)
    if not windows.predictive:  # which distorts areas, and so cannot show order
        evidence[2] = _order(
            windows.series, windows.scales * active, windows.overlap // LAGS, travelled, _SHAPES
        )
    return evidence


@fastmath_entry
def travel(phase: np.ndarray, active: np.ndarray) -> np.ndarray:
    """The phase travelled up to each window, in the direction that prevails. Rests and jumps add nothing."""
    travelled, total = np.empty(len(phase)), 0.0
    travelled[0] = 0
    for i in range(1, len(phase)):
        step = _wrapped(phase[i] - phase[i - 1])
        total += step * (active[i] & active[i - 1] & (abs(step) < LONGEST_STEP))
        travelled[i] = total
    if total < 0:
        for i in range(len(phase)):
            travelled[i] = -travelled[i]
    return travelled


@fastmath_entry
def typical_lap(travelled: np.ndarray, active: np.ndarray, stretch: np.ndarray) -> float:
    """The median time, in windows, to travel one turn further. The mean, if no stretch holds a turn."""
    lengths, count, furthest, end = np.empty(len(travelled)), 0, 0.0, 0
    steps = 0
    for start in range(len(travelled)):
        steps += (start > 0) & active[start - 1] & active[start]
        furthest = max(furthest, travelled[start])
        while end < len(travelled) and travelled[end] < furthest + NEARLY_A_TURN:
            end += 1
        if active[start] and end < len(travelled) and stretch[end] == stretch[start]:
            early = (travelled[end] - furthest - NEARLY_A_TURN) / (travelled[end] - travelled[end - 1])
            lengths[count] = end - start - early
            count += 1
    return quantile(lengths[:count], 0.5) if count else steps * TURN / travelled[-1]


@fastmath_entry
def _steady_pace(
    phase: np.ndarray,
    travelled: np.ndarray,
    active: np.ndarray,
    stretch: np.ndarray,
    lag: int,
    laps_apart: int,
    gains: np.ndarray,
) -> float:
    """The best episode's log-likelihood that each lap keeps the last one's pace, against a random phase."""
    # From each start: how far the phase is, one lag later, from where it was, and how far it has travelled.
    slips, progress, count = np.empty(len(phase)), np.empty(len(phase)), 0
    for i in range(len(phase) - lag):
        slips[count] = phase[i + lag] - phase[i]
        progress[count] = travelled[i + lag] - travelled[i] if active[i] & active[i + lag] else RESTING
        count += stretch[i] == stretch[i + lag]
    runs, best = np.empty(len(gains)), 0.0
    for tolerance in range(len(PACE_TOLERANCES)):
        runs[tolerance] = 0
    for i in range(count - lag):
        moving = progress[i] + progress[i + lag] > LEAST_PROGRESS * 2 * laps_apart * TURN
        miss = abs(_wrapped(slips[i + lag] - slips[i])) / _MISS_STEP
        place = np.uint32(miss)
        for tolerance in range(len(PACE_TOLERANCES)):
            gain = gains[tolerance, place]
            gain += (miss - place) * (gains[tolerance, np.uint64(place + 1)] - gain)
            runs[tolerance] = max(runs[tolerance] + (gain if moving else -PAUSE_PENALTY), 0.0)
            best = max(best, runs[tolerance])
    return np.sqrt(best / lag)


def _phase_autocorrelation(
    cosines: np.ndarray, sines: np.ndarray, active: np.ndarray, stretch: np.ndarray, lags: list[int]
) -> float:
    """How well the phase foretells itself a few laps ahead, which adds up faint laps that pace cannot."""
    count = np.count_nonzero(active)
    cosines, sines = (part - np.float32(part.sum() / count) * active for part in (cosines, sines))
    return sum(abs(_autocovariance(cosines, sines, stretch, lag)) for lag in lags) / sqrt(count * lags[0])


@fastmath_entry
def _autocovariance(cosines: np.ndarray, sines: np.ndarray, stretch: np.ndarray, lag: int) -> complex:
    real = imaginary = 0.0
    for i in range(len(stretch) - lag):
        later = np.uint64(i + lag)
        together = stretch[i] == stretch[later]
        real += together * (cosines[later] * cosines[i] + sines[later] * sines[i])
        imaginary += together * (sines[later] * cosines[i] - cosines[later] * sines[i])
    return complex(real, imaginary)


@fastmath_entry
def _order(
    series: np.ndarray, scales: np.ndarray, stride: int, travelled: np.ndarray, shapes: np.ndarray
) -> float:
    """How consistently the components themselves turn one way, lap after lap.

    A window's slope and bend span an area if cells fire in turn, and lie on one line if they fire
    together. Each lap counts the same, so that one large event cannot decide.
    """
    slopes, slope_sizes = _filtered(series, scales, stride, shapes[0])
    bends, bend_sizes = _filtered(series, scales, stride, shapes[1])
    laps = np.int64(travelled[-1] / TURN + 0.5)
    weights, lap, start, size = np.empty(len(scales), np.float32), 0, 0, 1e-30
    for i in range(len(scales) + 1):
        if i == len(scales) or (lap < laps - 1 and travelled[i] >= (lap + 1) * NEARLY_A_TURN):
            for j in range(start, i):
                weights[j] = 1 / size
            lap, start, size = lap + 1, i, 1e-30
        if i < len(scales):
            size += slope_sizes[i] * bend_sizes[i]
    square = 0.0
    for j in range(len(series)):
        for i in range(len(weights)):
            slopes[j, i] *= weights[i]
        for k in range(j):
            area = dot(slopes[j], bends[k]) - dot(slopes[k], bends[j])
            square += area * area
    return max(np.sqrt(square) / laps - KINETIC_ROUNDNESS, 0.0) * np.sqrt(laps)


@fastmath_step
def _filtered(
    series: np.ndarray, scales: np.ndarray, stride: int, taps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The dot product of `taps` with each component of each scaled window, and each window's norm of them."""
    products, lengths = np.empty((len(series), len(scales)), np.float32), np.empty(len(scales), np.float32)
    for i in range(len(scales)):
        lengths[i] = 0
    for k in range(len(series)):
        out = products[k]
        for i in range(len(scales)):
            out[i] = 0
        add_filtered(series[k], stride, taps, out)
        for i in range(len(scales)):
            out[i] *= scales[i]
            lengths[i] += out[i] * out[i]
    for i in range(len(scales)):
        lengths[i] = np.sqrt(lengths[i])
    return products, lengths


@fastmath_step
def _wrapped(angle: float) -> float:
    return angle - TURN * np.rint(angle / TURN)
