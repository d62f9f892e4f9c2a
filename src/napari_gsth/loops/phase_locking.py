"""Whether two phases are one rhythm. Phases are per frame, and NaN where they do not run."""

from itertools import combinations, product

import numpy as np

from .laps import TURN
from .loop import Loop
from .tuning import tuning

HIGHEST_HARMONIC = 8

# Two phases are locked if their difference, after multiplying one by a whole number, is this steady.
LOCKED = 0.3

# Parts of one tissue slip against each other. In the same cells, a phase that gains or loses
# less than this share of a turn in each lap is still the same rhythm.
SLIP = 0.2

# Cells are the same if the earlier loop holds this share as much of them as it does of its own.
SAME_CELLS = 0.2
SAME_TIME = 0.5


def follows_from(phase: np.ndarray, loops: list[Loop]) -> bool:
    """Whether a phase is one of these loops', a harmonic or a fraction of one, or a beat of two."""
    beats = (
        a * first.phase + b * second.phase
        for first, second in combinations(loops, 2)
        for a, b in product((-2, -1, 1, 2), repeat=2)
    )
    return any(in_step(phase, loop.phase) for loop in loops) or any(
        phase_locking_value(phase - beat) > LOCKED for beat in beats
    )


def in_step(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether one phase is the other, or a harmonic of it."""
    return bool(harmonic(first, second) or harmonic(second, first))


def shares_cells(phase: np.ndarray, loop: Loop, signals: np.ndarray) -> bool:
    """Whether a phase is carried by a loop's cells, mostly while that loop runs."""
    if np.isfinite(phase + loop.phase).sum() < SAME_TIME * np.isfinite(phase).sum():
        return False
    new, old = (np.abs(tuning(signals, one)) ** 2 for one in (phase, loop.phase))
    return bool(new @ old * old.sum() > SAME_CELLS * (old @ old) * new.sum())


def returns_with(phase: np.ndarray, loop: Loop) -> bool:
    """Whether a phase is much where it was one lap of the loop earlier, even if it slips over many laps."""
    frames = np.flatnonzero(np.isfinite(loop.phase))
    turns = np.maximum.accumulate(np.unwrap(loop.phase[frames]))
    later = np.rint(np.interp(turns + TURN, turns, frames)).astype(int)
    slips = np.exp(1j * (phase[later] - phase[frames]))[turns + TURN < turns[-1]]
    # A much slower phase also changes little in a lap, but it has not gone round.
    goes_round = np.nanmedian(np.diff(phase)) * loop.laps.period_frames > TURN / 2
    return bool(goes_round and abs(np.angle(np.nansum(slips))) < SLIP * TURN)


def harmonic(fast: np.ndarray, slow: np.ndarray) -> int:
    """How many laps `fast` makes in step with each lap of `slow`; 0 if they are not in step."""
    locking = [phase_locking_value(fast - multiple * slow) for multiple in range(1, HIGHEST_HARMONIC + 1)]
    return int(np.argmax(locking)) + 1 if max(locking) > LOCKED else 0


def phase_locking_value(difference: np.ndarray) -> float:
    """From 0 to 1. A few shared frames would be steady by chance, so they count as a fifth of all."""
    shared = difference[np.isfinite(difference)]
    return float(abs(np.exp(1j * shared).sum()) / max(len(shared), len(difference) / 5))
