"""Firing, inferred from calcium by non-negative deconvolution."""

import numpy as np
from scipy.optimize import isotonic_regression

from ..errors import InputError
from ..lazy_table import over_columns
from .baseline import fill_gaps

# The decay over one frame is sought between these.
FASTEST, SLOWEST = 0.3, 0.99
# A trace is solved in pieces over which the decay shrinks a transient by e to this power, which floats can
# hold, with this share of a piece to spare at each end.
PIECE_DECAY, SPARE = 250, 0.1


def infer_spikes(delta_f: np.ndarray, *, decay_frames: float | None = None) -> np.ndarray:
    """The jumps in calcium that best explain each trace, if calcium otherwise decays exponentially.

    With c[t] = g c[t - 1] + s[t], it minimises the squared error of c under s >= 0. That makes c[t] / g**t
    an isotonic regression, which is the model and the solution of OASIS [1]_ without its penalty.

    Parameters
    ----------
    delta_f
        Frames x cells, at rest near zero.
    decay_frames
        The time in which a transient falls to 1/e. By default the typical cell's, from the autocovariance.

    Returns
    -------
    numpy.ndarray
        Frames x cells, in the traces' units. The jumps follow the firing rate; they are no counts of spikes.

    References
    ----------
    .. [1] Friedrich, Zhou and Paninski (2017). Fast online deconvolution of calcium imaging data.
       PLoS Computational Biology 13, e1005423.

    Examples
    --------
    >>> infer_spikes(np.array([[0], [4], [2], [3], [1.5]]), decay_frames=1 / np.log(2)).ravel().round(3)
    array([0., 4., 0., 2., 0.], dtype=float32)
    """
    if np.ndim(delta_f) != 2 or len(delta_f) < 4 or not (decay_frames is None or decay_frames >= 0.1):
        raise InputError("Give 4 or more frames x cells, and a decay of at least 0.1 frames or none.")
    traces = fill_gaps(delta_f)
    decay_frames = decay_frames or typical_decay(traces)
    piece = min(int(PIECE_DECAY * decay_frames), len(traces))
    spare = int(SPARE * piece) if piece < len(traces) else 0
    fading, spikes = np.exp(-np.arange(piece) / decay_frames), np.zeros(traces.shape, np.float32)

    def solve(cells: slice) -> None:
        for start in range(0, len(traces), piece - 2 * spare):
            first = max(start - spare, 0)
            part = traces[first : first + piece, cells].T
            fade = fading[: part.shape[1]]
            steps = np.array([isotonic_regression(trace / fade, weights=fade**2).x for trace in part]).clip(0)
            jumps = np.diff(steps, prepend=steps[:, :1]) * fade
            spikes[start : first + piece, cells] = jumps.T[start - first :]

    list(over_columns(solve, traces, "Inferring spikes"))
    return spikes


def typical_decay(traces: np.ndarray) -> float:
    """In frames: from the autocovariances at lags two and one, which noise does not enter."""
    centred = traces[:, :: 1 + traces.shape[1] // 500]
    centred = centred - centred.mean(axis=0)
    centred /= centred.std(axis=0) + 1e-30
    one, two = (np.einsum("ij,ij->", centred[lag:], centred[:-lag], dtype=float) for lag in (1, 2))
    return float(-1 / np.log(np.clip(two / one if one > 0 else 0, FASTEST, SLOWEST)))
