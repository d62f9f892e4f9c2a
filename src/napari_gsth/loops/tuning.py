"""How signals follow a phase. Phases are per frame, and NaN where they do not run."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..lazy_table import Table, by_columns
from .laps import TURN

MOST_BLOCKS = 40

# So many harmonics give the shape of a lap, and so many all that is worth taking out of a recording.
HARMONICS, HIGHEST_HARMONIC = 4, 8

FOLDS = 10
RIDGE = 1.0
"""In frames."""

# The laps of a pattern add up in step, so their sum has up to as many times their separate power as there
# are laps. Cells that drift independently give principal components that resemble perfect sines, and
# these reach about 1.3. Spontaneous activity with each cell shifted in time reaches about 2.
REPEATED = 2.5

# A cell's mean lap is a sine and two harmonics, each tested against how the laps differ. They share the
# chance of a false member in these parts.
HARMONIC_SHARES = (2 / 3, 1 / 6, 1 / 6)
FALSE_MEMBERS = 0.05
"""The share of a loop's members that are expected to take no part in truth."""
STRICTEST = 0.015
"""A cell's own p-value never has to be lower, or a faint wave would have no cells at all."""

# With hundreds of laps, stray light alone would pass that. A member also has at least this participation.
LEAST_PARTICIPATION = 0.1


class CellTuning(NamedTuple):
    sines: np.ndarray
    """Harmonics x cells: the tuning to each multiple of the phase, or 0 for a harmonic that is not clear."""
    laps: np.ndarray
    """Laps x cells: the tuning to the phase itself."""
    once_a_lap: np.ndarray
    """Whether that tuning is clear."""
    strength: np.ndarray
    member: np.ndarray


def cell_tuning(signals: Table, phase: np.ndarray) -> CellTuning:
    """Each cell's mean lap, how much of its signal that is, and whether it takes part."""
    sines, laps = tuning_by_lap(signals, phase, len(HARMONIC_SHARES))
    variance = variance_in(signals, np.isfinite(phase))
    p_values = np.array([mean_p_value(*pair) for pair in zip(sines, laps, strict=True)])
    p_values /= np.array(HARMONIC_SHARES)[:, None]
    clear = p_values <= max(discovery_level(p_values.min(0), FALSE_MEMBERS), STRICTEST)
    sines[1:] *= clear[1:]
    strength = np.minimum(np.sqrt(2 * (np.abs(sines) ** 2).sum(0) / np.maximum(variance, 1e-12)), 1)
    return CellTuning(
        sines, laps[0].copy(), clear[0], strength, clear.any(0) & (strength >= LEAST_PARTICIPATION)
    )


def mean_p_value(sine: np.ndarray, laps: np.ndarray) -> np.ndarray:
    """The F test that a complex mean is zero, which has this closed form."""
    freedom = max(len(laps) - 1, 1)
    return (1 + (np.abs(sine) / (standard_error(laps) + 1e-12)) ** 2 / freedom) ** -freedom


def discovery_level(p_values: np.ndarray, rate: float) -> float:
    """Benjamini and Hochberg's threshold for p-values, at this false discovery rate. 0 if none passes."""
    levels = rate * np.arange(1, len(p_values) + 1) / len(p_values)
    return float(levels[np.sort(p_values) <= levels].max(initial=0))


def standard_error(laps: np.ndarray) -> np.ndarray:
    return np.sqrt(laps.var(0) / max(len(laps) - 1, 1))


def tuning(signals: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Each column's covariance with exp(i phase) while the phase runs. Its angle is the preferred phase."""
    running = np.isfinite(phase)
    phasors = np.zeros(len(phase), complex)
    phasors[running] = np.exp(1j * phase[running])
    phasors[running] -= phasors[running].mean()
    real, imaginary = np.array([phasors.real, phasors.imag], signals.dtype) @ signals / running.sum()
    return real + 1j * imaginary


def lap_spans(phase: np.ndarray) -> list[slice]:
    """The frames of each lap, or of each block of laps where they are many."""
    running = np.flatnonzero(np.isfinite(phase))
    turns = np.maximum.accumulate(np.unwrap(phase[running])) / TURN
    laps = max(round(turns[-1] - turns[0]), 1)
    together = -(-laps // MOST_BLOCKS)
    starts = np.searchsorted(turns, turns[0] + np.arange(together, laps - together + 1, together))
    return [slice(block[0], block[-1] + 1) for block in np.split(running, starts) if len(block)]


def tuning_by_lap(signals: Table, phase: np.ndarray, harmonics: int) -> tuple[np.ndarray, np.ndarray]:
    """The `tuning` to the first multiples of the phase: harmonics x columns, and harmonics x laps x columns.

    The laps are those of `lap_spans`.
    """
    running, spans = np.isfinite(phase), lap_spans(phase)
    design = np.zeros((len(phase), 2 * harmonics + 1))
    design[running, 0], design[running, 1:] = 1, fourier_basis(phase[running], harmonics)
    sums, totals = sums_by_span(design, signals, spans), np.array([design[span].sum(0) for span in spans])

    def covariance(sums: np.ndarray, totals: np.ndarray) -> np.ndarray:
        means = (totals / totals[:, :1]).astype(sums.dtype)[..., None]
        parts = (sums[:, 1:] - means[:, 1:] * sums[:, :1]) / totals[:, :1, None].astype(sums.dtype)
        return (parts[:, ::2] + 1j * parts[:, 1::2]).swapaxes(0, 1)

    return covariance(sums.sum(0)[None], totals.sum(0)[None])[:, 0], covariance(sums, totals)


def sums_by_span(design: np.ndarray, signals: Table, spans: list[slice]) -> np.ndarray:
    """The products of frames x terms with frames x columns, in each span: spans x terms x columns."""
    terms = design.T.astype(signals.dtype)

    def products(cells: slice) -> np.ndarray:
        block = signals[:, cells]
        return np.array([terms[:, span] @ block[span] for span in spans])

    return by_columns(products, signals)


def variance_in(signals: Table, frames: np.ndarray) -> np.ndarray:
    """Each column's variance within a mask of frames."""
    shares = (frames / frames.sum()).astype(signals.dtype)

    def variance(cells: slice) -> np.ndarray:
        block = signals[:, cells]
        return shares @ np.square(block) - (shares @ block) ** 2

    return by_columns(variance, signals)


def fourier_basis(phase: np.ndarray, harmonics: int) -> np.ndarray:
    """Columns of the cosine and sine of the phase, then of twice the phase, and so on."""
    return np.exp(1j * phase[:, None] * np.arange(1, harmonics + 1)).view(float)


def mean_lap(signals: np.ndarray, phase: np.ndarray, fitted: np.ndarray, harmonics: int) -> np.ndarray:
    """The part of the signals that is a function of a phase without gaps, learnt from the `fitted` frames."""
    waves = fourier_basis(phase, harmonics)
    waves -= waves[fitted].mean(0)
    return waves @ np.linalg.lstsq(waves[fitted], signals[fitted], rcond=1e-3)[0]


def variance_explained(
    signals: Table, phase: np.ndarray, *, rests: bool = False, columns: np.ndarray | None = None
) -> float:
    """The share of the columns' variance, over all frames, that their mean lap foretells.

    Each of FOLDS blocks of time is foretold from the others, so the phase need make no laps. Frames without
    a phase are foretold by the mean of all frames, or by their own mean if the loop `rests` there.
    `columns` is a mask of those that count.
    """
    running = np.isfinite(phase)
    waves = fourier_basis(phase[running], HIGHEST_HARMONIC)
    design = np.zeros((len(phase), waves.shape[1] + 1), signals.dtype)
    design[running, 1:] = waves - waves.mean(0)
    if rests:
        design[:, 0] = running - running.mean()
    cuts = np.searchsorted(np.cumsum(running), running.sum() * np.arange(1, FOLDS) / FOLDS)
    folds = np.split(design, cuts)
    grams = np.array([x.T @ x for x in folds], float)
    # The ridge keeps the curve near the mean at phases that the other blocks never visit.
    inverses = np.linalg.inv(grams.sum(0) - grams + RIDGE * np.eye(design.shape[1]))

    def gain_and_total(cells: slice) -> np.ndarray:
        block = signals[:, cells]
        centred = block - block.mean(0)
        crosses = np.array([x.T @ y for x, y in zip(folds, np.split(centred, cuts), strict=True)], float)
        fits = inverses @ (crosses.sum(0) - crosses)
        gains = (fits * (2 * crosses - grams @ fits)).sum((0, 1))  # |y|^2 - |y - Xb|^2
        return np.array([gains, np.einsum("ij,ij->j", centred, centred)])

    gain, total = by_columns(gain_and_total, signals).sum(1, where=True if columns is None else columns)
    return float(np.clip(gain / (total or 1), 0, 1))


def local_mean(values: np.ndarray, frames: float) -> np.ndarray:
    return uniform_filter1d(values, max(round(frames), 1), axis=0)


def repeats(components: np.ndarray, phase: np.ndarray, period: float) -> bool:
    """Whether the whole pattern, and not just the embedding's part of it, is alike from lap to lap.

    This also rules out a fast flicker that long windows have aliased into a slow ring.
    """
    if not np.isfinite(phase).any():
        return False
    laps = tuning_by_lap(components - local_mean(components, period), phase, 1)[1][0]
    return bool(np.square(np.abs(laps.sum(0))).sum() > REPEATED * np.square(np.abs(laps)).sum())
