"""How closely a loop's phase follows a covariate."""

from typing import NamedTuple

import numpy as np

from ...progress import checkpoint
from .chance import beyond_chance, explained
from .design import Design, functions_of

HARMONICS = np.arange(1, 5)
MOSTLY = 0.8

BATCH = 25
# Drawing stops once this many copies have beaten the covariate (Besag and Clifford, 1991).
BEATEN = 10


class Relation(NamedTuple):
    strength: float
    p_value: float
    turns: int = 0
    """How often the phase goes round in one turn of an angle; 0 where it does not."""


def relate(phase: np.ndarray, design: Design, copies: int, seed: int = 0) -> Relation:
    """`phase` has a value for each analysed frame, and is NaN while the loop does not run."""
    known, running = np.isfinite(design.values), np.isfinite(phase)
    if not design.testable or len(np.unique(phase[known & running])) < 2:
        return Relation(0.0, 1.0)
    waves = np.exp(1j * phase[:, None] * HARMONICS)
    waves = np.column_stack([np.nan_to_num(waves - waves[running].mean(0)).view(float), running])
    responses = design.average @ waves
    counts = np.append(np.repeat(1.0 / HARMONICS**2, 2), 1)
    evidence = design.weights @ explained(design.basis, responses) @ counts
    fits, beaten = [], 0
    for first in range(0, copies, BATCH):
        checkpoint("Relating loops to covariates")
        fit = explained(design.copies(seed, range(first, min(first + BATCH, copies))), responses)
        fits += list(fit[:, :, :2].sum((1, 2)))
        beaten += int(np.sum(design.weights @ fit @ counts >= evidence * (1 - 1e-9)))
        if beaten >= BEATEN:
            break
    chance = np.mean(fits) / waves[known, :2].var(0).sum()
    strength = beyond_chance(np.array(_shared_variance(waves, design)), chance)
    return Relation(float(strength), (beaten + 1) / (len(fits) + 1), _turns(phase, design))


def _shared_variance(waves: np.ndarray, design: Design) -> float:
    """How much of the phase the covariate explains, or of the covariate the phase, whichever is more.

    Either can hold without the other: a place on a track is passed twice in each lap out and back.
    """
    covariate, known = design.covariate, np.isfinite(design.values)
    waves, values = waves[known], design.values[known]
    running = waves[:, -1] > 0
    basis = functions_of(covariate, values, complete=covariate.by_trial and covariate.edges is None)[0]
    itself = basis if covariate.kind == "category" else basis[:, :2] if covariate.period else values[:, None]
    pairs = [(basis[running], waves[running, :2]), (waves[running], itself[running])]
    if running.mean() < MOSTLY:  # a sequence may follow a stimulus by running at all
        pairs.append((waves, itself))
    return max(explained(cause, effect).sum() / max(effect.var(0).sum(), 1e-12) for cause, effect in pairs)


def _turns(phase: np.ndarray, design: Design) -> int:
    if not design.covariate.period:
        return 0
    both = np.isfinite(phase + design.values)
    angle = 2 * np.pi / design.covariate.period * design.values[both]
    locking = {turns: abs(np.exp(1j * (phase[both] - turns * angle)).mean()) for turns in (0, 1, -1, 2, -2)}
    return abs(max(locking, key=locking.__getitem__))
