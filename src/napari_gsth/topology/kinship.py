"""Whether two phases are one rhythm. Phases are per frame, and NaN where they do not run."""

from itertools import combinations, product

import numpy as np

from .laps import TURN
from .loops import Loop

HIGHEST_HARMONIC = 8

# Two phases are locked if their difference, after multiplying one by a whole number, is this steady.
LOCKED = 0.3

# Parts of one tissue slip against each other. In the same cells, a phase that gains or loses
# less than this share of a turn in each lap is still the same rhythm.
SLIP = 0.2
SAME_CELLS = 0.4


def tuning(signals: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Each column's covariance with exp(i phase) while the phase runs. Its angle is the preferred phase."""
    running = np.isfinite(phase)
    hands = np.zeros(len(phase), complex)
    hands[running] = np.exp(1j * phase[running])
    hands[running] -= hands[running].mean()
    real, imaginary = np.array([hands.real, hands.imag], signals.dtype) @ signals / running.sum()
    return real + 1j * imaginary


def follows_from(phase: np.ndarray, loops: list[Loop], signals: np.ndarray) -> bool:
    """Whether a phase is that of one of these loops, a harmonic or a fraction of it, or a beat of two."""
    beats = (
        a * first.phase + b * second.phase
        for first, second in combinations(loops, 2)
        for a, b in product((-2, -1, 1, 2), repeat=2)
    )
    return any(
        harmonic(phase, loop.phase) or harmonic(loop.phase, phase) or _slips_along(phase, loop, signals)
        for loop in loops
    ) or any(_steadiness(phase - beat) > LOCKED for beat in beats)


def harmonic(fast: np.ndarray, slow: np.ndarray) -> int:
    """How many laps `fast` makes in step with each lap of `slow`; 0 if they are not in step."""
    steadiness = [_steadiness(fast - multiple * slow) for multiple in range(1, HIGHEST_HARMONIC + 1)]
    return int(np.argmax(steadiness)) + 1 if max(steadiness) > LOCKED else 0


def _slips_along(phase: np.ndarray, loop: Loop, signals: np.ndarray) -> bool:
    lag = max(round(loop.laps.period_frames), 1)
    slips = np.exp(1j * (phase[lag:] - phase[:-lag]))
    slips = slips[np.isfinite(slips)]
    # A much slower phase also changes little in a lap, but it has not gone round.
    if not len(slips) or np.nanmedian(np.diff(phase)) * lag < TURN / 2:
        return False
    if abs(np.angle(slips.sum())) > SLIP * TURN:
        return False
    new, old = (np.abs(tuning(signals, one)) ** 2 for one in (phase, loop.phase))
    return bool(new @ old > SAME_CELLS * np.linalg.norm(new) * np.linalg.norm(old))


def _steadiness(difference: np.ndarray) -> float:
    """From 0 to 1. A few shared frames would be steady by chance, so they count as a fifth of all."""
    shared = difference[np.isfinite(difference)]
    return float(abs(np.exp(1j * shared).sum()) / max(len(shared), len(difference) / 5))
