"""Loops that the microscope made: their traces follow the movie's motion or its focus."""

import networkx as nx
import numpy as np

from ..tuning import mean_lap, tuning

# The cells that follow a loop most closely stand for it.
JUDGED_CELLS = 50

# Motion accounts for a loop if it foretells the loop's part of those cells' signals this well.
ACCOUNTS_FOR = 0.8

# Shifts that swing by fewer pixels than this with the loop are within the error of registration.
LEAST_SWING_PX = 0.1

# Cells mirror their neighbours if one time course holds this share of the mean lap, the weaker sign holds
# this share of that, and neighbours agree in sign no better than this.
ONE_COURSE, WEAKER_SIGN, NEIGHBOURS_AGREE = 0.85, 0.2, 0.5


def judged_cells(strength: np.ndarray, member: np.ndarray) -> np.ndarray:
    """The columns that stand for a loop."""
    members = np.flatnonzero(member)
    return members[np.argsort(-strength[members])[:JUDGED_CELLS]]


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


def mirrors_neighbours(phase: np.ndarray, signals: np.ndarray, graph: nx.Graph) -> bool:
    """Whether many cells dim just as their neighbours brighten.

    A moving focus does that to the cells on the two sides of the plane. So do cells that fire in turn
    half a lap apart, and traces cannot tell the two apart.
    """
    swings = tuning(signals, phase)
    signed = (swings * np.exp(-0.5j * np.angle(np.square(swings).sum()))).real
    power = np.square(signed)
    if min(power[signed > 0].sum(), power[signed < 0].sum()) <= WEAKER_SIGN * power.sum():
        return False
    running = np.isfinite(phase)
    judged, phase = signals[:, np.argsort(-power)[:JUDGED_CELLS]][running], phase[running]
    early = np.arange(len(phase)) < len(phase) / 2  # what the two halves share is free of noise
    shared = mean_lap(judged, phase, early, 3).T @ mean_lap(judged, phase, ~early, 3)
    if np.linalg.eigvalsh(shared + shared.T)[-1] <= ONE_COURSE * 2 * np.trace(shared):
        return False
    source, target = nx.to_scipy_sparse_array(graph).nonzero()
    pairs = signed[source] * signed[target]
    return bool(pairs.sum() < NEIGHBOURS_AGREE * np.abs(pairs).sum())
