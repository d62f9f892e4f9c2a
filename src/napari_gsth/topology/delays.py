"""The delay embedding that the loop test, the trajectory and the periodicity scores share."""

import numpy as np

from ..compiled import fastmath_entry


@fastmath_entry
def delay_windows(series: np.ndarray, starts: np.ndarray, delays: np.ndarray, centring: float) -> np.ndarray:
    """A row for each start t: x[t + d] for each delay d, of the first column x, then of the second...

    Each column loses the share `centring` of its mean in the window. `series` is C-ordered float32,
    and every t + d must be one of its rows.
    """
    lags, share = len(delays), np.float32(centring / len(delays))
    windows = np.empty((len(starts), series.shape[1] * lags), np.float32)
    for row in range(len(starts)):
        for column in range(series.shape[1]):
            total = np.float32(0)
            for lag in range(lags):
                total += series[starts[row] + delays[lag], column]
            for lag in range(lags):
                windows[row, column * lags + lag] = series[starts[row] + delays[lag], column] - share * total
    return windows
