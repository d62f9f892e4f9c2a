"""Whether an order among the cells may be no more than their indicators' speeds.

Cells that one signal turns on, or off, still peak and fade in turn if their indicators differ enough.
But they all change fastest at the same moments, and the slow ones have blunter waveforms.
"""

import numpy as np

from ..lazy_table import Table
from .laps import TURN

PHASE_BINS = 24

# With indicators that differ up to eightfold, one waveform held 0.71 to 0.98 of the slopes of simulated cells
# that share a drive. In real sequences it holds 0.29 to 0.61.
ONE_DRIVE = 0.7

# The cells' sharpness differed by 3% or more in those simulations, and by 2% at most in a delayed copy.
UNEQUAL_SHARPNESS = 0.025


def may_be_kinetics(components: np.ndarray, signals: Table, phase: np.ndarray) -> bool:
    """Whether the slopes of the cells' mean laps are nearly of rank one, and their sharpness differs.

    The cells are seen through the `components`, which spares them most of their noise.
    """
    running = np.flatnonzero(np.isfinite(phase[1:]))
    bins = (phase[running + 1] % TURN * PHASE_BINS / TURN).astype(int) == np.arange(PHASE_BINS)[:, None]
    means = bins / np.sqrt(bins.sum(1, keepdims=True).clip(1))  # each bin weighs as its frames do
    before, after = components[running], components[running + 1]
    middle = (before + after) / 2
    patterns = np.linalg.pinv(components).astype(signals.dtype) @ signals
    slopes, levels = (means @ part @ patterns for part in (after - before, middle - middle.mean(0)))
    powers = np.linalg.eigvalsh(slopes @ slopes.T)
    steepness, size = (np.square(part).sum(0) + 1e-12 for part in (slopes, levels))
    spread = np.sqrt(np.cov(np.log(steepness / size) / 2, aweights=steepness, bias=True))
    return bool(powers[-1] > ONE_DRIVE * powers.sum() and spread > UNEQUAL_SHARPNESS)
