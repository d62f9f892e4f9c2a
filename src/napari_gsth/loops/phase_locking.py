"""Whether two phases are one rhythm. Phases are per frame, and NaN where they do not run."""

from itertools import combinations, product
from math import isclose

import numpy as np

from .laps import TURN
from .loop import Loop
from .tuning import tuning

HIGHEST_HARMONIC = 8

# Two phases are locked if their difference, after multiplying one by a whole number, is this steady.
LOCKED = 0.3

# The share of laps that two embeddings of one pattern may count differently.
MISCOUNTED = 0.1

# Parts of one tissue slip against each other. In the same cells, a phase that gains or loses
# less than this share of a turn in each lap is still the same rhythm.
SLIP = 0.2

# A loop shares a phase's cells if it has this share of the phase's power in them, for this share of the time.
SAME_CELLS, SAME_TIME = 0.2, 0.5

# A loop's aliased harmonics, and what differs from lap to lap, have so many times less power than the loop.
DWARFED = 20


def is_new(phase: np.ndarray, earlier: list[Loop], signals: np.ndarray) -> bool:
    """Whether a phase is more than what the earlier loops leave behind, or a beat of two of them."""
    beats = (
        a * first.phase + b * second.phase
        for first, second in combinations(earlier, 2)
        for a, b in product((-2, -1, 1, 2), repeat=2)
    )
    is_beat = any(phase_locking_value(phase - beat) > LOCKED for beat in beats)
    return not is_beat and not any(_is_left_by(phase, loop, signals) for loop in earlier)


def in_step(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether one phase is the other, or a harmonic of it."""
    return bool(harmonic(first, second) or harmonic(second, first))


def _is_left_by(phase: np.ndarray, loop: Loop, signals: np.ndarray) -> bool:
    if in_step(phase, loop.phase):
        return True
    if np.isfinite(phase + loop.phase).sum() < SAME_TIME * np.isfinite(phase).sum():
        return False
    new, old = (np.abs(tuning(signals, one)) ** 2 for one in (phase, loop.phase))
    ratio = new @ old / (new @ new)  # of the loop's power to the phase's, in the cells that follow the phase
    return ratio > DWARFED or (ratio > SAME_CELLS and _returns_with(phase, loop))


def _returns_with(phase: np.ndarray, loop: Loop) -> bool:
    """Whether a phase is much where it was one lap of the loop earlier, even if it slips over many laps."""
    frames = np.flatnonzero(np.isfinite(loop.phase))
    turns = np.maximum.accumulate(np.unwrap(loop.phase[frames]))
    later = np.rint(np.interp(turns + TURN, turns, frames)).astype(int)
    slips = np.exp(1j * (phase[later] - phase[frames]))[turns + TURN < turns[-1]]
    # A much slower phase also changes little in a lap, but it has not gone round.
    goes_round = np.nanmedian(np.diff(phase)) * loop.laps.period_frames > TURN / 2
    return bool(goes_round and abs(np.angle(np.nansum(slips))) < SLIP * TURN)


def is_fundamental(slow: np.ndarray, fast: np.ndarray) -> bool:
    """Whether each lap of `slow` holds the same number of laps of `fast`, and more than one.

    Locking alone does not show it: a long window runs irregular laps together, now two and now three.
    """
    multiple, shared = harmonic(fast, slow), np.isfinite(fast + slow)
    return multiple > 1 and isclose(
        np.ptp(np.unwrap(fast[shared])), multiple * np.ptp(np.unwrap(slow[shared])), rel_tol=MISCOUNTED
    )


def harmonic(fast: np.ndarray, slow: np.ndarray) -> int:
    """How many laps `fast` makes in step with each lap of `slow`; 0 if they are not in step."""
    locking = [phase_locking_value(fast - multiple * slow) for multiple in range(1, HIGHEST_HARMONIC + 1)]
    return int(np.argmax(locking)) + 1 if max(locking) > LOCKED else 0


def phase_locking_value(difference: np.ndarray) -> float:
    """|mean of exp(i difference)| over the frames in which both phases run: 1 if they keep step.

    A few frames would keep step by chance, so the mean is over at least a fifth of all frames.
    """
    shared = difference[np.isfinite(difference)]
    return float(abs(np.exp(1j * shared).sum()) / max(len(shared), len(difference) / 5))
