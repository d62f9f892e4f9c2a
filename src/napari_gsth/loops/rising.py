"""Whether the cells of a loop begin to brighten one after another, or all at once.

Cells that fire at once still peak and fade in turn, if their indicators differ enough. Their rises do not.
"""

import numpy as np

from ..lazy_table import Table
from .laps import TURN

PHASE_BINS = 24

# In simulated bursts whose indicators differ up to eightfold, one shared rise holds about 0.9 of all rising.
# In real and simulated sequences it holds 0.2 to 0.76.
SHARED_RISE = 0.8


def rise_together(components: np.ndarray, signals: Table, phase: np.ndarray) -> bool:
    """Whether the cells' mean rises, as functions of the phase, are nearly of rank one.

    The cells are seen through the `components`, which spares them most of their noise.
    """
    running = np.isfinite(phase[1:])
    bins = (phase[1:][running] % TURN * PHASE_BINS / TURN).astype(int) % PHASE_BINS
    slopes = np.zeros((PHASE_BINS, components.shape[1]))
    np.add.at(slopes, bins, np.diff(components, axis=0)[running])
    slopes /= np.sqrt(np.bincount(bins, minlength=PHASE_BINS).clip(1))[:, None]
    patterns = np.linalg.pinv(components).astype(signals.dtype) @ signals
    rises = (slopes @ patterns).clip(0)
    powers = np.linalg.eigvalsh(rises @ rises.T)
    return bool(powers[-1] > SHARED_RISE * powers.sum())
