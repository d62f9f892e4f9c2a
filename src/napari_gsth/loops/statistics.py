"""How strongly the laps round a loop speak for a recurring pattern.

A long bar is no evidence: smooth noise has them, and so has any transient that happens twice.
What noise lacks is laps that keep time, or laps in which the cells fire in the same order.
The time between two stretches is unknown, so no lap is timed across a pause.
"""

import numpy as np

from ..compiled import as_int, fastmath_entry, fastmath_step
from .delay_embedding import LAGS, Windows, quantile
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

AUTOCORRELATION_LAGS = 3

# Cells that fire at once still span some area, because their indicators fade at different rates. With decay
# times that differ threefold it is up to three tenths of a circle's, and only more than that counts as order.
KINETIC_ROUNDNESS = 0.35

_ANGLES = (np.arange(LAGS, dtype=np.float32) + 0.5) * np.float32(TURN / LAGS)
_SLOPE, _BEND = np.sin(_ANGLES), np.cos(_ANGLES)


def loop_statistics(windows: Windows, circle: CircularCoordinate | None) -> np.ndarray:
    """The evidence of each of STATISTICS. All grow as the square root of the laps."""
    if circle is None:
        return np.zeros(len(STATISTICS))
    # A predictive embedding distorts areas, so it cannot show order.
    stack = windows.stack.reshape(len(windows.stack), LAGS, -1)
    return _statistics(
        circle.phase, circle.active, windows.stretch, stack, windows.overlap, not windows.predictive
    )


@fastmath_entry
def _statistics(
    phase: np.ndarray, active: np.ndarray, stretch: np.ndarray, stack: np.ndarray, overlap: int, order: bool
) -> np.ndarray:
    evidence, travelled = np.zeros(len(STATISTICS)), travel(phase, active)
    if travelled[-1] < FEWEST_LAPS * TURN:
        return evidence
    phasors, steps = np.zeros(len(phase), np.complex128), 0
    for i in range(len(phase)):
        if active[i]:
            phasors[i] = complex(np.cos(np.float32(phase[i])), np.sin(np.float32(phase[i])))
            steps += i > 0 and active[i - 1]
    if _autocovariance(phasors, stretch, as_int(1)).real < FOLLOWABLE * steps:
        return evidence
    period = typical_lap(travelled, active, stretch)
    # Windows that overlap are alike by construction, so laps are compared at least most of a window apart.
    laps_apart = int(np.ceil(0.75 * overlap / period))
    evidence[0] = _steady_pace(phase, travelled, active, stretch, period, laps_apart)
    evidence[1] = _phase_autocorrelation(phasors, active, stretch, period, laps_apart)
    evidence[2] = _order(stack, active, travelled) if order else 0.0
    return evidence


@fastmath_entry
def travel(phase: np.ndarray, active: np.ndarray) -> np.ndarray:
    """The phase travelled up to each window, in the direction that prevails. Rests and jumps add nothing."""
    travelled = np.zeros(len(phase))
    for i in range(1, len(phase)):
        step = _wrapped(phase[i] - phase[i - 1])
        travelled[i] = travelled[i - 1] + (
            step if active[i] and active[i - 1] and abs(step) < LONGEST_STEP else 0
        )
    if travelled[-1] < 0:
        for i in range(len(phase)):
            travelled[i] = -travelled[i]
    return travelled


@fastmath_entry
def typical_lap(travelled: np.ndarray, active: np.ndarray, stretch: np.ndarray) -> float:
    """The median time, in windows, to travel one turn further. The mean, if no stretch holds a turn."""
    lengths, count, furthest, end = np.empty(len(travelled)), 0, 0.0, 0
    steps = 0
    for start in range(len(travelled)):
        steps += start > 0 and active[start - 1] and active[start]
        furthest = max(furthest, travelled[start])
        while end < len(travelled) and travelled[end] < furthest + TURN:
            end += 1
        if active[start] and end < len(travelled) and stretch[end] == stretch[start]:
            early = (travelled[end] - furthest - TURN) / (travelled[end] - travelled[end - 1])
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
    laps_apart: int,
) -> float:
    """The best episode's log-likelihood that each lap keeps the last one's pace, against a random phase."""
    lag, best = round(period * laps_apart), 0.0
    # From each start: how far the phase is, one lag later, from where it was, and how far it has travelled.
    slips, progress, moving, count = np.empty(len(phase)), np.empty(len(phase)), active.copy(), 0
    for i in range(len(phase) - lag):
        if stretch[i] == stretch[i + lag]:
            slips[count], progress[count] = phase[i + lag] - phase[i], travelled[i + lag] - travelled[i]
            moving[count] = active[i] and active[i + lag]
            count += 1
    for tolerance in PACE_TOLERANCES:
        peak, run = (1 - STRAY_LAPS) * np.sqrt(TURN) / tolerance, 0.0
        for i in range(count - lag):
            if moving[i] and moving[i + lag] and progress[i] + progress[i + lag] > 1.3 * laps_apart * TURN:
                miss = _wrapped(slips[i + lag] - slips[i]) / tolerance
                run += np.log(np.float32(STRAY_LAPS + peak * np.exp(np.float32(-0.5 * miss * miss))))
            else:
                run -= PAUSE_PENALTY
            run = max(run, 0.0)
            best = max(best, run)
    return np.sqrt(best / lag)


@fastmath_step
def _phase_autocorrelation(
    phasors: np.ndarray, active: np.ndarray, stretch: np.ndarray, period: float, laps_apart: int
) -> float:
    """How well the phase foretells itself a few laps ahead, which adds up faint laps that pace cannot."""
    total, count = 0j, 0
    for i in range(len(phasors)):
        total += phasors[i]
        count += active[i]
    for i in range(len(phasors)):
        phasors[i] -= total / count * active[i]
    agreement = 0.0
    for extra in range(AUTOCORRELATION_LAGS):
        agreement += abs(_autocovariance(phasors, stretch, round(period * (laps_apart + extra))))
    return agreement / np.sqrt(count * round(period * laps_apart))


@fastmath_step
def _autocovariance(phasors: np.ndarray, stretch: np.ndarray, lag: int) -> complex:
    total = 0j
    for i in range(len(phasors) - lag):
        total += phasors[i + lag] * phasors[i].conjugate() * (stretch[i] == stretch[i + lag])
    return total


@fastmath_step
def _order(stack: np.ndarray, active: np.ndarray, travelled: np.ndarray) -> float:
    """How consistently the components themselves turn one way, lap after lap.

    A window's slope and bend span an area if cells fire in turn, and lie on one line if they fire
    together. Each lap counts the same, so that one large event cannot decide.
    """
    laps, components = int(travelled[-1] / TURN + 0.5), stack.shape[2]
    areas, sizes = np.zeros((laps, components, components), np.float32), np.zeros(laps)
    slope, bend, furthest = np.empty(components, np.float32), np.empty(components, np.float32), 0.0
    for i in range(len(stack)):
        furthest = max(furthest, travelled[i])
        if not active[i]:
            continue
        lap, slopes, bends = min(int(furthest / TURN), laps - 1), 0.0, 0.0
        for k in range(components):
            slope[k] = bend[k] = 0
        for lag in range(LAGS):
            for k in range(components):
                slope[k] += _SLOPE[lag] * stack[i, lag, k]
                bend[k] += _BEND[lag] * stack[i, lag, k]
        for k in range(components):
            slopes += slope[k] ** 2
            bends += bend[k] ** 2
        sizes[lap] += np.sqrt(slopes * bends)
        for j in range(components):
            for k in range(components):
                areas[lap, j, k] += slope[j] * bend[k]
    square = 0.0
    for j in range(components):
        for k in range(j):
            total = 0.0
            for lap in range(laps):
                total += (areas[lap, j, k] - areas[lap, k, j]) / (sizes[lap] + 1e-30)
            square += total * total
    return max(np.sqrt(square) / laps - KINETIC_ROUNDNESS, 0.0) * np.sqrt(laps)


@fastmath_step
def _wrapped(angle: float) -> float:
    return angle - TURN * np.rint(angle / TURN)
