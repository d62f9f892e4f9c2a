"""Whether two phases are one rhythm. Phases are per frame, and NaN where they do not run."""

from itertools import combinations, product

import numpy as np

from ..lazy_table import Table
from .laps import FAIRLY_REGULAR, Laps, Stretches, count_laps
from .loop import Loop
from .statistics import TIMING_STATISTICS
from .tuning import HIGHEST_HARMONIC, fourier_basis, mean_lap, variance_explained

# Two phases are locked if their difference, after multiplying one by a whole number, is this steady.
LOCKED = 0.3

# Parts of one tissue slip against each other. In the same cells, a phase that gains or loses
# less than this share of a turn in each lap is still the same rhythm.
SLIP = 0.2

# A loop shares a phase's cells if it has this share of the phase's power in them, for this share of the time.
SAME_CELLS, SAME_TIME = 0.2, 0.5

# A loop's aliased harmonics, and what differs from lap to lap, have so many times less power than the loop.
DWARFED = 20


def unexplained(
    statistics: np.ndarray, phase: np.ndarray, earlier: list[Loop], signals: Table, stretches: Stretches
) -> np.ndarray:
    """An embedding's statistics, with 0 for those that the remains of earlier loops could give."""
    if not earlier:
        return statistics
    beats = (
        a * first.phase + b * second.phase
        for first, second in combinations(earlier, 2)
        for a, b in product((-2, -1, 1, 2), repeat=2)
    )
    if any(phase_locking_value(phase - beat) > LOCKED for beat in beats):
        return np.zeros_like(statistics)
    laps = count_laps(phase, stretches)
    for loop in earlier:
        if foretold(phase, loop.phase) > LOCKED**2 or _is_harmonic(phase, laps, loop):
            return np.zeros_like(statistics)
        if (ratio := _power_ratio(loop, phase, signals)) > DWARFED:
            return np.zeros_like(statistics)
        if ratio > SAME_CELLS:
            # What a wave leaves behind still travels, so only a timing of its own makes a new loop.
            if not _has_own_timing(laps, loop):
                return np.zeros_like(statistics)
            statistics = statistics * (np.arange(len(statistics)) < TIMING_STATISTICS)
    return statistics


def in_step(first: np.ndarray, second: np.ndarray, highest: int = HIGHEST_HARMONIC) -> bool:
    """Whether one phase is the other, or a harmonic of it up to the `highest`."""
    multiples = range(1, highest + 1)
    return _is_locked(first, second, multiples) or _is_locked(second, first, multiples)


def in_step_either_way(ring: np.ndarray, other: np.ndarray, highest: int = HIGHEST_HARMONIC) -> bool:
    """The same for a ring, whose phase may as well grow the other way round."""
    return in_step(ring, other, highest) or in_step(-ring, other, highest)


def _is_locked(fast: np.ndarray, slow: np.ndarray, multiples: range) -> bool:
    return any(phase_locking_value(fast - multiple * slow) > LOCKED for multiple in multiples)


def _is_harmonic(phase: np.ndarray, laps: Laps, loop: Loop) -> bool:
    """A sharp wave has more harmonics than its mean lap takes out. Those near the phase's pace are tried."""
    nearest = round(loop.laps.period_frames / laps.period_frames)
    return _is_locked(phase, loop.phase, range(max(nearest - 2, 1), nearest + 3))


def _power_ratio(loop: Loop, phase: np.ndarray, signals: Table) -> float:
    """A loop's power over a phase's own, in the cells that follow the phase. 0 if they run at other times."""
    running, both = np.isfinite(phase), np.isfinite(phase + loop.phase)
    if both.sum() < SAME_TIME * running.sum():
        return 0.0
    # Taking the loop's mean lap out of the phasors is the same as taking it out of every cell.
    phasors = np.where(running[:, None], fourier_basis(phase, 1), 0)
    phasors[both] -= mean_lap(phasors, np.nan_to_num(loop.phase), both, HIGHEST_HARMONIC)[both]
    phasors[running] -= phasors[running].mean(0)
    new = np.square(phasors.T.astype(signals.dtype) @ signals / running.sum()).sum(0)
    assert loop.tuning is not None
    return float(new @ np.abs(loop.tuning.sines[0]) ** 2 / (new @ new))


def _has_own_timing(laps: Laps, loop: Loop) -> bool:
    """Whether laps are regular, at a pace that is neither a loop's nor twice that."""
    if laps.regularity < FAIRLY_REGULAR:
        return False
    pace = (loop.interval_frames or 0) / laps.period_frames
    return min(abs(pace - 1), abs(pace - 2)) > SLIP


def foretold(phase: np.ndarray, other: np.ndarray) -> float:
    """From 0 to 1, how far a phase is a function of another, however unevenly either grows."""
    running = np.isfinite(phase)
    if not np.isfinite(other[running]).any():
        return 0.0
    return variance_explained(fourier_basis(phase[running], 1), other[running])


def phase_locking_value(difference: np.ndarray) -> float:
    """|mean of exp(i difference)| over the frames in which both phases run: 1 if they keep step.

    A few frames would keep step by chance, so the mean is over at least a fifth of all frames.
    """
    shared = difference[np.isfinite(difference)]
    return float(abs(np.exp(1j * shared).sum()) / max(len(shared), len(difference) / 5))
