"""How the cells follow a phase that has no laps. Errors come from blocks of time."""

import numpy as np
from scipy.special import fdtrc

from ...lazy_table import Table
from ..laps import TURN
from ..participation import PHASE_STEPS, Participation
from ..tuning import (
    FALSE_MEMBERS,
    LEAST_PARTICIPATION,
    MOST_BLOCKS,
    discovery_level,
    fourier_basis,
    sums_by_span,
    variance_explained,
    variance_in,
)

HARMONICS = 3


def ring_participation(signals: Table, phase: np.ndarray) -> Participation:
    """Each cell's preferred phase, its correlation with its tuning curve, and whether it takes part.

    The curve is a least-squares Fourier series, as some phases are visited far more than others. A member's
    covariance with the phase stands clear of how it differs between blocks. Nothing travels, so no flow.
    """
    running = np.isfinite(phase)
    waves = fourier_basis(np.nan_to_num(phase), HARMONICS)
    waves = ((waves - waves[running].mean(0)) * running[:, None]).astype(signals.dtype)
    mean = (running / running.sum()).astype(signals.dtype) @ signals
    blocks = np.array_split(np.flatnonzero(running), min(MOST_BLOCKS, running.sum()))
    spans = [slice(block[0], block[-1] + 1) for block in blocks]
    totals = np.array([waves[span].sum(0) for span in spans])
    by_block = (sums_by_span(waves, signals, spans) - totals[..., None] * mean) / float(running.sum())
    covariance = by_block.sum(0, float)
    series = np.linalg.lstsq(waves.T @ waves / running.sum(), covariance, rcond=1e-4)[0]
    strength = np.sqrt(((series * covariance).sum(0) / variance_in(signals, running).clip(1e-12)).clip(0, 1))
    angles = np.linspace(0, TURN, PHASE_STEPS, endpoint=False)
    p_values = _hotelling(by_block[:, :2].astype(float))
    member = (p_values <= discovery_level(p_values, FALSE_MEMBERS)) & (strength >= LEAST_PARTICIPATION)
    preferred = angles[(fourier_basis(angles, HARMONICS) @ series).argmax(0)]
    explained = variance_explained(signals, phase, rests=True, columns=member)
    return Participation(preferred, strength, member, np.empty((0, 3)), explained)


def _hotelling(blocks: np.ndarray) -> np.ndarray:
    """For each cell, the p-value that the mean of blocks x 2 x cells is zero."""
    count, mean = len(blocks), blocks.mean(0)
    scatter = np.einsum("bic,bjc->cij", blocks - mean, blocks - mean)
    distance = np.einsum("ic,cij,jc->c", mean, np.linalg.pinv(scatter, hermitian=True), mean)
    return fdtrc(2, count - 2, count * (count - 2) / 2 * distance.clip(0))
