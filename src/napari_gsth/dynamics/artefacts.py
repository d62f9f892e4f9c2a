"""Loops that the microscope made: they follow the movie's motion, its brightness or its focus."""

from typing import Literal

import networkx as nx
import numpy as np

from ..topology.tuning import mean_lap, tuning

Artefact = Literal["motion", "brightness"]

# The cells that follow a loop most closely stand for it.
JUDGED_CELLS = 50

# A cause accounts for a loop if it foretells the loop's part of those cells' signals this well.
ACCOUNTS_FOR = 0.8

# Shifts that swing by fewer pixels than this with the loop are within the error of registration.
LEAST_SWING_PX = 0.1

# Real activity changes a cell by a larger share of its brightness than it changes the background.
BRIGHTER_THAN_BACKGROUND = 1.25

# Cells mirror their neighbours if one time course holds this share of the mean lap, the weaker sign holds
# this share of that, and neighbours agree in sign no better than this.
ONE_COURSE, WEAKER_SIGN, NEIGHBOURS_AGREE = 0.85, 0.2, 0.5


def likely_artefact(
    phase: np.ndarray,
    signals: np.ndarray,
    fluorescence: np.ndarray,
    shifts: np.ndarray,
    background: np.ndarray,
) -> Artefact | None:
    """What, other than the cells' activity, a loop follows. Every array has a row for each frame."""
    running = np.isfinite(phase)
    judged = np.argsort(-np.abs(tuning(signals, phase)))[:JUDGED_CELLS]
    phase, signals = phase[running], signals[:, judged][running].astype(float)
    shifts, background = shifts[running].astype(float), background[running].astype(float)[:, None]
    if 2 * np.linalg.norm(tuning(shifts, phase)) >= LEAST_SWING_PX and _accounts_for(
        _motion_effects(shifts), signals, phase
    ):
        return "motion"
    if background.any() and _accounts_for(background, signals, phase):
        cells = _relative_swing(fluorescence[:, judged][running], phase)
        if np.median(cells) < BRIGHTER_THAN_BACKGROUND * _relative_swing(background, phase)[0]:
            return "brightness"
    return None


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


def _motion_effects(shifts: np.ndarray) -> np.ndarray:
    """What a shift can do to a cell's brightness: by its size, and by blurring between whole pixels."""
    return np.hstack([shifts, shifts**2, np.cos(2 * np.pi * shifts)])


def _accounts_for(causes: np.ndarray, signals: np.ndarray, phase: np.ndarray) -> bool:
    """Whether the mean lap is nearly gone once the causes' effects in the very same frame are taken off."""
    everywhere = np.ones(len(phase), bool)
    slow = np.vander(np.linspace(-1, 1, len(phase)), 4)
    known = np.hstack([causes, slow])
    rest = signals - known @ np.linalg.lstsq(known, signals, rcond=1e-6)[0]
    before, after = (np.square(mean_lap(values, phase, everywhere, 2)).sum() for values in (signals, rest))
    return bool(after < (1 - ACCOUNTS_FOR) * before)


def _relative_swing(values: np.ndarray, phase: np.ndarray) -> np.ndarray:
    return np.abs(tuning(values.astype(float), phase)) / np.maximum(np.abs(values.mean(0)), 1e-12)
