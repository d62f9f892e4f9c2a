"""Puts the cells' traces on one scale."""

import numpy as np

from ..progress import parallel_map
from ..settings.stages import Normalisation

# A cubic follows bleaching, and takes nothing from a pattern of more than two laps.
TREND_DEGREE = 3

# What detrending leaves of a flat trace is rounding error, at about this share of its level.
ROUNDING = 1e-6

# Where the typical cell has this kurtosis (3 for Gaussian noise), a few transients hold most of the variance
# and would decide the components alone. Compressing takes the arcsinh, which is a logarithm for large values.
HEAVY_TAILED = 12.0

# The published recipe divides by each trace's minimum, which must be at least this share of its range.
LOWEST_MINIMUM = 0.01

BLOCK_VALUES = 2_000_000


def normalise(
    traces: np.ndarray, frames: np.ndarray, method: str = "auto"
) -> tuple[np.ndarray, Normalisation, tuple[str, ...]]:
    """Float32 signals, the method that was used, and notes. `frames` gives the time of each row.

    The automatic choice ignores the order of the frames, so it cannot favour a loop.
    """
    if method == "across cells":
        return _across_cells(traces)
    trend = np.linalg.qr(np.vander(np.interp(frames, frames[[0, -1]], (-1, 1)), TREND_DEGREE + 1))[0]
    signals = np.empty(traces.shape, np.float32)
    step = max(BLOCK_VALUES // len(traces), 16)
    blocks = [slice(first, first + step) for first in range(0, traces.shape[1], step)]

    def z_score(cells: slice) -> np.ndarray:
        block = traces[:, cells].astype(float)
        level = np.abs(block).max(0)
        block -= trend @ (trend.T @ block)
        signals[:, cells] = _unit_variance(block, ROUNDING * level)
        return np.square(np.square(signals[:, cells])).mean(0)

    def compress(cells: slice) -> None:
        block = np.arcsinh(signals[:, cells])
        signals[:, cells] = _unit_variance(block - block.mean(0), 0.0)

    kurtosis = np.concatenate(list(parallel_map(z_score, blocks, "Normalising")))
    if method == "z-score" or (method == "auto" and np.median(kurtosis) < HEAVY_TAILED):
        return signals, "z-score", ()
    list(parallel_map(compress, blocks, "Normalising"))
    return signals, "compressed", ()


def _unit_variance(centred: np.ndarray, flat: np.ndarray | float) -> np.ndarray:
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    return centred / np.where(spread > flat, spread, np.inf)


def _across_cells(traces: np.ndarray) -> tuple[np.ndarray, Normalisation, tuple[str, ...]]:
    """(F - min F) / min F for each cell, then a z-score across the cells of each frame."""
    lowest = traces.min(0)
    signals, notes = traces - lowest, ("The traces reach zero, so they were not divided by their minimum.",)
    divide = bool((lowest > LOWEST_MINIMUM * signals.max(0)).all())
    if divide:
        signals /= lowest
    signals -= signals.mean(1, keepdims=True)
    return _unit_variance(signals.T, 0.0).T, "across cells", () if divide else notes
