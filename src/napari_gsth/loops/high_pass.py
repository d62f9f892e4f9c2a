"""The high-pass filter that a recording has been through, read off the recording itself.

Without its slow part, noise swings to and fro much as a rhythm does. But a filter acts on everything,
so it also shows in what each cell does alone, where a rhythm leaves at most a narrow peak.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import grey_opening

from ..lazy_table import Table
from .laps import Stretches
from .longest_bar import evenly_spread

SAMPLED_CELLS = 100

# So many components are taken for what cells share, but never more than this share of the cells.
SHARED_COMPONENTS, SHARED_AT_MOST = 8, 1 / 3

BANDS_AN_OCTAVE = 8

# A filter lets about an octave through, or more. A narrower peak is the cells' own rhythm.
NARROWEST_BANDS = 7

# A deeper cut makes no difference to the surrogates, and dividing by it would blow up rounding error.
DEEPEST = 1e-5

# A cut is sharp if it leaves less than this share of the power at two thirds of its half-power frequency.
SHARP = 0.16

# A cut below this many cycles in the recording is that of the cubic trend, which every trace has lost.
FEWEST_CYCLES = 5


class HighPass(NamedTuple):
    frequencies: np.ndarray
    """In cycles a frame."""
    gain: np.ndarray
    """The share of power that is left at each. It rises to 1."""
    edge_frames: float | None
    """The period at which the cut sets in, if it is sharp enough to make transients ring."""

    def at(self, frequencies: np.ndarray) -> np.ndarray:
        return np.exp(np.interp(frequencies, self.frequencies, np.log(self.gain)))


UNFILTERED = HighPass(np.zeros(1), np.ones(1), None)


def estimate_high_pass(signals: Table, components: np.ndarray, stretches: Stretches) -> HighPass:
    """The filter of frames x cells signals, whose strongest shared patterns are the components."""
    rows = slice(*max(stretches, key=lambda stretch: stretch[1] - stretch[0]))
    cells = signals[rows, evenly_spread(signals.shape[1], SAMPLED_CELLS)].astype(float)
    shared = components[rows, : min(SHARED_COMPONENTS, int(SHARED_AT_MOST * signals.shape[1]))]
    frequencies, power = _band_powers(cells - shared @ np.linalg.lstsq(shared, cells)[0])
    rising = np.maximum.accumulate(grey_opening(power, NARROWEST_BANDS)) + np.finfo(float).tiny
    cut = HighPass(frequencies, np.maximum(rising / rising[-1], DEEPEST), None)
    edge = frequencies[np.argmax(cut.gain > 0.5)]
    # Fewer than two components would leave a rhythm in what the cells do alone.
    if shared.shape[1] < 2 or edge * len(cells) < FEWEST_CYCLES:
        return UNFILTERED
    return cut._replace(edge_frames=float(1 / edge)) if cut.at(edge * 2 / 3) < SHARP else cut


def _band_powers(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centres of frequency bands of equal ratio, and the power of all columns in each."""
    frames = len(series)
    tapered = series * np.hanning(frames)[:, None]  # a filter leaves slow swings at the ends
    power = np.square(np.abs(fft.rfft(tapered, 2 * frames, axis=0))).sum(1)
    edges = np.unique(np.geomspace(1, frames, int(BANDS_AN_OCTAVE * np.log2(frames))).round().astype(int))
    return (edges[1:] + edges[:-1] - 1) / (4 * frames), np.add.reduceat(power, edges)[:-1] / np.diff(edges)
