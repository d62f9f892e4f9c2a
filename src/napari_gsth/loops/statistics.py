"""How strongly the laps round a loop speak for a recurring pattern.

A long bar is no evidence: smooth noise has them, and so has any transient that happens twice.
What noise lacks is laps that keep time, or laps in which the cells fire in the same order.
The time between two stretches is unknown, so no lap is timed across a pause.
"""

import numpy as np

from ..compiled import as_int, fastmath_entry, fastmath_step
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

# Windows close to a landmark share its phase, so many laps are exactly a turn. Rounding must not decide.
NEARLY_A_TURN = TURN - 1e-4

# Cells that fire at once still span some area, because their indicators fade at different rates. With decay
# times that differ threefold it is up to three tenths of a circle's, and only more than that counts as order.
KINETIC_ROUNDNESS = 0.35

# For each tolerance, and misses from 0 to just over half a turn: the log-likelihood ratio of a lap that keeps
# its pace, against a random phase. Interpolating in this is several times quicker than the formula.
_MISS_STEP = 0.002
_SPREADS = np.array(PACE_TOLERANCES)[:, None]
_DENSITIES = np.exp(-0.5 * (np.arange(0, np.pi + 0.01, _MISS_STEP) / _SPREADS) ** 2) / (
    _SPREADS * np.sqrt(TURN)
)
_PACE_GAINS = np.log(STRAY_LAPS + (1 - STRAY_LAPS) * TURN * _DENSITIES)


@fastmath_step
def loop_statistics(windows: Windows, circle: CircularCoordinate) -> tuple[float, float, float]:
    """The evidence of each of STATISTICS. All grow as the square root of the laps."""
    phase, active, stretch = circle.phase, circle.active, windows.stretch
    travelled = travel(phase, active)
    if travelled[-1] < FEWEST_LAPS * TURN:
        return 0.0, 0.0, 0.0
    cosines, sines, steps = np.empty(len(phase), np.float32), np.empty(len(phase), np.float32), 0
    for i in range(len(phase)):
        angle = np.float32(phase[i])
        cosines[i], sines[i] = active[i] * np.cos(angle), active[i] * np.sin(angle)
        steps += (i > 0) & active[i] & active[i - 1]
    if _autocovariance(cosines, sines, stretch, as_int(1))[0] < FOLLOWABLE * steps:
        return 0.0, 0.0, 0.0
    period = typical_lap(travelled, active, stretch)
    # Windows that overlap are alike by construction, so laps are compared at least most of a window apart.
    laps_apart = np.ceil(0.75 * windows.overlap / period)
    return (
        _steady_pace(phase, travelled, active, stretch, period, laps_apart),
        _phase_autocorrelation(cosines, sines, active, stretch, period, laps_apart),
        # A predictive embedding distorts areas, so it cannot show order.
        0.0 if windows.predictive else _order(windows, active, travelled),
    )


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


@fastmath_step
def _steady_pace(
    phase: np.ndarray,
    travelled: np.ndarray,
    active: np.ndarray,
    stretch: np.ndarray,
    period: float,
    laps_apart: float,
) -> float:
    """The best episode's log-likelihood that each lap keeps the last one's pace, against a random phase."""
    lag, gains = as_int(period * laps_apart + 0.5), _PACE_GAINS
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


@fastmath_step
def _phase_autocorrelation(
    cosines: np.ndarray,
    sines: np.ndarray,
    active: np.ndarray,
    stretch: np.ndarray,
    period: float,
    laps_apart: float,
) -> float:
    """How well the phase foretells itself a few laps ahead, which adds up faint laps that pace cannot."""
    count = cosine = sine = agreement = 0.0
    for i in range(len(active)):
        count, cosine, sine = count + active[i], cosine + cosines[i], sine + sines[i]
    for i in range(len(active)):
        cosines[i] -= cosine / count * active[i]
        sines[i] -= sine / count * active[i]
    for extra in range(AUTOCORRELATION_LAGS):
        real, imaginary = _autocovariance(
            cosines, sines, stretch, as_int(period * (laps_apart + extra) + 0.5)
        )
        agreement += np.sqrt(real * real + imaginary * imaginary)
    return agreement / np.sqrt(count * as_int(period * laps_apart + 0.5))


@fastmath_step
def _autocovariance(
    cosines: np.ndarray, sines: np.ndarray, stretch: np.ndarray, lag: int
) -> tuple[float, float]:
    real = imaginary = 0.0
    for i in range(len(stretch) - lag):
        later = np.uint64(i + lag)
        together = stretch[i] == stretch[later]
        real += together * (cosines[later] * cosines[i] + sines[later] * sines[i])
        imaginary += together * (sines[later] * cosines[i] - cosines[later] * sines[i])
    return real, imaginary


@fastmath_step
def _order(windows: Windows, active: np.ndarray, travelled: np.ndarray) -> float:
    """How consistently the components themselves turn one way, lap after lap.

    A window's slope and bend span an area if cells fire in turn, and lie on one line if they fire
    together. Each lap counts the same, so that one large event cannot decide.
    """
    series, scales, stride = windows.series, np.empty(len(active), np.float32), windows.overlap // LAGS
    for i in range(len(scales)):
        scales[i] = windows.scales[i] * active[i]
    slopes, slope_sizes = _filtered(series, scales, stride, np.pi / 2)
    bends, bend_sizes = _filtered(series, scales, stride, 0.0)
    laps = as_int(travelled[-1] / TURN + 0.5)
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
            area = np.float64(dot(slopes[j], bends[k]) - dot(slopes[k], bends[j]))
            square += area * area
    return max(np.sqrt(square) / laps - KINETIC_ROUNDNESS, 0.0) * np.sqrt(laps)


@fastmath_step
def _filtered(
    series: np.ndarray, scales: np.ndarray, stride: int, shift: float
) -> tuple[np.ndarray, np.ndarray]:
    """The dot product of one turn of a cosine with each component of each window, and each window's norm."""
    taps = np.empty(LAGS, np.float32)
    for lag in range(LAGS):
        taps[lag] = np.cos(np.float32((lag + 0.5) * TURN / LAGS - shift))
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
