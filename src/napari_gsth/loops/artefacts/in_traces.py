"""What a loop's traces tell of artefacts: the cells and the pace to judge it by, and motion's part."""

import numpy as np

from ...imaging.baseline import fill_gaps
from ..tuning import mean_lap, tuning

# The cells that follow a loop most closely stand for it.
JUDGED_CELLS = 50

# Motion accounts for a loop if it foretells the loop's part of those cells' signals this well.
ACCOUNTS_FOR = 0.8

# Shifts that swing by fewer pixels than this with the loop are within the error of registration.
LEAST_SWING_PX = 0.1

MULTIPLES = (1, 2, 3, 4)


def judged_cells(strength: np.ndarray, member: np.ndarray) -> np.ndarray:
    """The columns that stand for a loop."""
    members = np.flatnonzero(member)
    return members[np.argsort(-strength[members])[:JUDGED_CELLS]]


def dominant_multiple(phase: np.ndarray, raw: np.ndarray) -> int:
    """The multiple of the phase that the cells' raw light follows; 1 unless another is twice as strong.

    Slow activity can fall in step with every second flash of a screen, and the loop is then the screen's.
    """
    changes = fill_gaps(raw).astype(float)
    changes = (changes - changes.mean(axis=0)) / (changes.std(axis=0) + 1e-30)
    powers = np.array([np.square(np.abs(tuning(changes, multiple * phase))).sum() for multiple in MULTIPLES])
    return MULTIPLES[powers.argmax()] if powers.max() > 2 * powers[0] else 1


def follows_motion(phase: np.ndarray, signals: np.ndarray, shifts: np.ndarray) -> bool:
    """Whether the mean lap is nearly gone once the effects of each frame's own shift are taken off.

    A shift changes a cell's brightness by its size, and by blurring between whole pixels.
    """
    signals, shifts = signals.astype(float), shifts.astype(float)
    # A cell that leaves its outline to either side dims twice in each swing.
    once, twice = (np.linalg.norm(tuning(shifts**power, phase)) for power in (1, 2))
    if 2 * max(once, np.sqrt(twice)) < LEAST_SWING_PX:
        return False
    slow = np.vander(np.linspace(-1, 1, len(phase)), 4)
    known = np.hstack([shifts, shifts**2, np.cos(2 * np.pi * shifts), slow])
    rest = signals - known @ np.linalg.lstsq(known, signals, rcond=1e-6)[0]
    everywhere = np.ones(len(phase), bool)
    before, after = (np.square(mean_lap(values, phase, everywhere, 2)).sum() for values in (signals, rest))
    return bool(after < (1 - ACCOUNTS_FOR) * before)
