"""Which cells hold a loop open: the gradient of its persistence with respect to each cell's weight.

The bar is that of the loop's mean lap, delay-embedded in the space of the cells. Among single windows, its
two edges, and so its whole gradient, would be chosen by the noise of four moments.

With cell j weighted by w_j, an edge has the length d = sqrt(sum of w_j^2 D_j), where D_j is the squared
distance in that cell alone. So at w = 1, d(death - birth)/dw_j = D_j(death) / death - D_j(birth) / birth.
"""

import numpy as np

from ..lazy_table import Table
from ..topology.rips.cycles import find_loops
from .delay_embedding import LAGS
from .laps import TURN
from .loop import Loop
from .tuning import HARMONICS, fourier_basis

# Many chords of a round loop nearly tie for its death, so the gradient is averaged over samples of the lap.
SAMPLES, LANDMARKS = 40, 16


def influence(signals: Table, loop: Loop) -> np.ndarray:
    """For each column of `signals`, the gradient of the persistence, as a share of it. They add up to 1."""
    running = np.isfinite(loop.phase)
    basis = np.zeros((len(signals), 2 * HARMONICS))
    basis[running] = fourier_basis(loop.phase[running], HARMONICS)
    basis[running] -= basis[running].mean(0)
    mean_laps = np.linalg.lstsq(basis.T @ basis, basis.T.astype(signals.dtype) @ signals, rcond=1e-4)[0]
    laps_in_window = min(loop.window_frames / loop.laps.period_frames, 1) if loop.window_frames > 1 else 0
    gradient = persistence_gradient(mean_laps, laps_in_window)
    return gradient / (gradient.sum() or 1)


def persistence_gradient(mean_laps: np.ndarray, laps_in_window: float) -> np.ndarray:
    """For Fourier coefficients x cells. By Euler's theorem, its sum is the mean persistence itself."""
    rng, gram = np.random.default_rng(0), mean_laps @ mean_laps.T
    form = np.zeros_like(gram)  # D_j is a quadratic form in cell j's coefficients
    for _ in range(SAMPLES):
        phases = (np.arange(LANDMARKS) + rng.random(LANDMARKS)) / LANDMARKS
        delayed = TURN * (phases[:, None] + laps_in_window * np.arange(LAGS) / LAGS)
        windows = fourier_basis(delayed.ravel(), HARMONICS).reshape(LANDMARKS, LAGS, -1)
        chords = windows[:, None] - windows
        lengths = np.sqrt((chords @ gram * chords).sum((2, 3)).clip(0))
        for birth, death in find_loops(lengths, distances=True).critical_edges[:1]:
            for (u, v), sign in ((death, 1), (birth, -1)):
                form += sign * chords[u, v].T @ chords[u, v] / lengths[u, v]
    return (form @ mean_laps * mean_laps).sum(0) / SAMPLES
