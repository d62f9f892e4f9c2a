"""How each cell answers to a covariate: its tuning curve, its preferred value, and whether that is chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...lazy_table import LazyTable, Table, by_columns
from .alignment import Aligned
from .chance import beyond_chance, orthonormal, variance_along
from .design import Design

# Cells share their copies, so many cells need few. The effort is in multiplications.
MOST_COPIES, FEWEST_COPIES, EFFORT = 199, 39, 1e10
VALUES_AT_ONCE = 8_000_000
# Where a covariate is known in this share of the frames, the signals keep their unit variance in them.
NEARLY_ALL = 0.98

# The error of a curve over frames is that between so many blocks of time, as frames are not independent.
ERROR_BLOCKS = 10


class Tuning(NamedTuple):
    strength: np.ndarray
    """The correlation of a cell's responses with its fitted curve, less what chance gives."""
    p_value: np.ndarray
    q_value: np.ndarray
    """The lowest false discovery rate at which the cell counts as tuned (Benjamini and Hochberg)."""


def tuning_test(design: Design, signals: Table, seed: int = 0) -> Tuning:
    """Test each column of analysed frames x cells, at unit variance, against copies of the covariate."""
    from scipy.stats import false_discovery_control

    cells = signals.shape[1]
    if not design.testable:
        return Tuning(np.zeros(cells), np.ones(cells), np.ones(cells))
    responses, variance = _responses(design, signals)
    copies = int(np.clip(EFFORT / (design.basis.size * cells), FEWEST_COPIES, MOST_COPIES))
    together = max(VALUES_AT_ONCE // design.basis.size, 1)
    mix = np.array([design.weights, np.ones(len(design.weights))], responses.dtype)

    def fits_of(first: int) -> np.ndarray:
        """Copies x (weighted, whole) variance explained x cells. The covariate leads the first batch."""
        bases = design.copies(seed, range(first, min(first + together, copies)))
        functions = orthonormal(bases if first else np.vstack([design.basis[None], bases]))
        functions = functions.astype(responses.dtype)
        return by_columns(
            lambda some: mix @ variance_along(functions, responses[:, some]), responses, "Testing the tuning"
        )

    fits = np.vstack([fits_of(first) for first in range(0, copies, together)])
    (evidence, fitted), chance = fits[0], fits[1:]
    p_value = _pooled_p_values(evidence, chance[:, 0])
    variance = np.maximum(variance, 1e-12)
    strength = beyond_chance(fitted / variance, chance[:, 1].mean(0) / variance)
    return Tuning(strength, p_value, false_discovery_control(p_value))


def tuning_curves(traces: np.ndarray, condition: np.ndarray, count: int) -> np.ndarray:
    """Conditions x cells: the mean of each condition's rows, NaN where it has none. -1 is no condition."""
    rows = np.flatnonzero(condition >= 0)
    members = sparse.csc_array(
        (np.ones(len(rows), traces.dtype), (condition[rows], rows)), shape=(count, len(traces))
    )
    sizes = np.bincount(condition[rows], minlength=count).astype(traces.dtype)
    return members @ traces / np.where(sizes > 0, sizes, np.nan)[:, None]


def curves_with_error(design: Design, traces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The curves of analysed frames x cells, and their standard errors over trials or blocks of time."""
    covariate, count = design.covariate, len(design.covariate.centres)
    if design.trial_values is not None:
        repeats, condition = design.responses(traces), covariate.condition_of(design.trial_values)
    else:
        of_frames = covariate.condition_of(design.values)
        block = np.arange(len(traces)) * ERROR_BLOCKS // len(traces)
        in_blocks = np.where(of_frames < 0, -1, block * count + of_frames)
        repeats = tuning_curves(traces, in_blocks, ERROR_BLOCKS * count)
        condition = np.where(np.isfinite(repeats[:, 0]), np.arange(len(repeats)) % count, -1)
    return curves_of(design, traces), _standard_errors(repeats, condition, count)


def curves_of(design: Design, traces: np.ndarray) -> np.ndarray:
    """Conditions x cells: the mean over each condition's trials, or over its frames."""
    covariate, count = design.covariate, len(design.covariate.centres)
    if design.trial_values is not None:
        return tuning_curves(design.responses(traces), covariate.condition_of(design.trial_values), count)
    return tuning_curves(traces, covariate.condition_of(design.values), count)


def curves_of_each(designs: Sequence[Design], traces: Table) -> list[np.ndarray]:
    """The same for several covariates, in one reading of the traces."""

    def of_some(cells: slice) -> np.ndarray:
        block = np.ascontiguousarray(traces[:, cells])
        return np.vstack([curves_of(design, block) for design in designs])

    counts = [len(design.covariate.centres) for design in designs]
    return np.split(by_columns(of_some, traces), np.cumsum(counts)[:-1])


def _standard_errors(repeats: np.ndarray, condition: np.ndarray, count: int) -> np.ndarray:
    """Of each condition's mean; NaN with fewer than two repeats."""
    deviations = repeats - tuning_curves(repeats, condition, count)[condition]
    freedom = np.bincount(condition[condition >= 0], minlength=count) - 1.0
    mean_squares = tuning_curves(deviations**2, condition, count)
    return np.sqrt(mean_squares / np.where(freedom > 0, freedom, np.nan)[:, None])


def preferred_values(covariate: Aligned, curves: np.ndarray) -> np.ndarray:
    """Each cell's best condition. For an angle, the direction of its vector sum, between the conditions."""
    seen = np.isfinite(curves[:, 0])
    if not seen.any():
        return np.full(curves.shape[1], np.nan)
    centres, curves = covariate.centres[seen], curves[seen]
    if covariate.period is None:
        return centres[curves.argmax(0)]
    low = covariate.centres[0] if covariate.edges is None else covariate.edges[0]
    once, twice = _harmonics(centres - low, covariate.period, curves)
    # A cell that answers to both directions of one orientation has the stronger end of that axis.
    axis = np.exp(0.5j * np.angle(twice))
    best = np.where(abs(twice) > abs(once), np.where((once * axis.conj()).real < 0, -axis, axis), once)
    return low + np.angle(best) / (2 * np.pi) % 1 * covariate.period


def turns_of(covariate: Aligned, curves: np.ndarray) -> int:
    """2 where these curves of an angle repeat after half a turn more than they go round once, else 1."""
    seen = np.isfinite(curves).all(1)
    if not covariate.period or not curves.size or seen.sum() < 6:
        return 1
    scaled = curves[seen] / curves[seen].std(0).clip(1e-12)
    once, twice = np.linalg.norm(_harmonics(covariate.centres[seen], covariate.period, scaled), axis=1)
    return 2 if twice > once else 1


def _harmonics(centres: np.ndarray, period: float, curves: np.ndarray) -> np.ndarray:
    return np.exp(2j * np.pi / period * np.outer((1, 2), centres)) @ (curves - curves.mean(0))


def _pooled_p_values(evidence: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """Each cell is scored against its own copies, and the score ranked among those of all cells' copies.

    One cell's copies alone could not give the small p-values that a search of thousands of cells needs.
    A copy is scored against the other copies, as the cell is. Cube roots make the scores near normal.
    """
    evidence, chance = np.cbrt(evidence, dtype=float), np.cbrt(chance, dtype=float)
    mean, variance, others = chance.mean(0), chance.var(0) + 1e-24, len(chance) - 1
    apart = (chance - mean) * len(chance) / others
    rest = np.maximum(variance * len(chance) / others - apart**2 / len(chance), 1e-24)
    pool = np.sort((apart / np.sqrt(rest))[:, mean > 0], axis=None)
    beaten = len(pool) - np.searchsorted(pool, (evidence - mean) / np.sqrt(variance) - 1e-4)
    return np.where(mean > 0, (beaten + 1) / (len(pool) + 1), 1)


def _responses(design: Design, signals: Table) -> tuple[Table, np.ndarray]:
    """The design's rows x cells, and each cell's variance over the trials or the known frames."""
    if design.covariate.by_trial:
        responses = design.responses(signals)
        return responses, responses.var(0)
    known, cells = np.isfinite(design.values), signals.shape[1]
    if known.mean() > NEARLY_ALL:
        variance = np.ones(cells)
    else:
        variance = by_columns(lambda some: signals[:, some][known].var(0), signals)
    if len(design.basis) == len(signals):
        return signals, variance
    binned = LazyTable((len(design.basis), cells), lambda rows, some: design.average[rows] @ signals[:, some])
    return binned, variance
