"""Puts the cells' traces on one scale."""

import numpy as np

from ..lazy_table import Index, LazyTable, Table, by_columns, held, part_of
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


def normalise(
    traces: Table, frames: np.ndarray, method: str = "auto"
) -> tuple[Table, Normalisation, tuple[str, ...]]:
    """Float32 signals, the method that was used, and notes. `frames` gives the time of each row.

    The automatic choice ignores the order of the frames, so it cannot favour a loop.
    """
    if method == "across cells":
        return _across_cells(np.asarray(traces))
    trend = np.linalg.qr(
        np.vander(np.interp(frames, frames[[0, -1]], (-1, 1)), TREND_DEGREE + 1, increasing=True)
    )[0]
    scores, kurtosis = _z_scores(traces, trend)
    if method == "z-score" or (method == "auto" and np.median(kurtosis) < HEAVY_TAILED):
        return held(scores), "z-score", ()
    compressed = LazyTable(traces.shape, lambda rows, cells: np.arcsinh(scores[rows, cells]))
    return held(_z_scores(compressed, trend[:, :1])[0]), "compressed", ()


def _z_scores(traces: Table, trend: np.ndarray) -> tuple[LazyTable, np.ndarray]:
    """What the orthonormal columns of `trend` leave of each trace, at unit variance; and its kurtosis."""
    single = trend.astype(np.float32)

    def measure(cells: slice) -> np.ndarray:
        block = traces[:, cells]
        first = block[0]
        block = (block - first).astype(
            np.float32, copy=False
        )  # a high level would drown the rest in rounding
        fit = trend.T @ block
        block -= single @ fit.astype(np.float32)
        spread = np.sqrt(np.einsum("ij,ij->j", block, block) / len(block))
        level = np.abs(first) + np.linalg.norm(fit, axis=0) / np.sqrt(len(block))
        scale = 1 / np.where(spread > ROUNDING * level, spread, np.inf)
        squares = np.square(np.multiply(block, scale, out=block), out=block)
        return np.vstack([first, scale, np.einsum("ij,ij->j", squares, squares) / len(block), fit])

    measured = by_columns(measure, traces, "Normalising")
    firsts, scales, fits = (
        measured[0].astype(traces.dtype),
        measured[1].astype(np.float32),
        measured[3:].astype(np.float32),
    )

    def part(rows: Index, cells: Index) -> np.ndarray:
        block = (part_of(traces, rows, cells) - firsts[cells]).astype(np.float32, copy=False)
        block -= single[rows] @ fits[:, cells]
        return np.multiply(block, scales[cells], out=block)

    return LazyTable(traces.shape, part), measured[2]


def _across_cells(traces: np.ndarray) -> tuple[np.ndarray, Normalisation, tuple[str, ...]]:
    """(F - min F) / min F for each cell, then a z-score across the cells of each frame."""
    lowest = traces.min(0)
    signals, notes = traces - lowest, ("The traces reach zero, so they were not divided by their minimum.",)
    divide = bool((lowest > LOWEST_MINIMUM * signals.max(0)).all())
    if divide:
        signals /= lowest
    signals -= signals.mean(1, keepdims=True)
    spread = signals.std(1, keepdims=True)
    return signals / np.where(spread > 0, spread, np.inf), "across cells", () if divide else notes
