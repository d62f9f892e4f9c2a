"""The delay embedding of a series, with any delays."""

import numpy as np


def delay_windows(series: np.ndarray, starts: np.ndarray, delays: np.ndarray, centring: float) -> np.ndarray:
    """A row for each start t, which holds series[t + d] for one delay d after another.

    Each column loses the share `centring` of its mean in the window.
    """
    windows = series.take(starts[:, None] + delays, axis=0)
    windows -= centring * windows.mean(axis=1, keepdims=True)
    return windows.reshape(len(starts), -1)
