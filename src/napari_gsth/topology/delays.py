"""The delay embedding that the loop test, the trajectory and the periodicity scores share."""

import numpy as np

from ..compiled import fastmath_entry


@fastmath_entry
def delay_windows(series: np.ndarray, starts: np.ndarray, delays: np.ndarray, centring: float) -> np.ndarray:
    """A row for each start t, which holds series[t + d] for one delay d after another.

    Each column loses the share `centring` of its mean in the window. `series` is C-ordered float32,
    and every t + d must be one of its rows.
    """
    lags, columns, share = len(delays), series.shape[1], np.float32(centring / len(delays))
    windows, removed = np.empty((len(starts), lags, columns), np.float32), np.empty(columns, np.float32)
    for row in range(len(starts)):
        for column in range(columns):
            removed[column] = 0
        for lag in range(lags):
            frame = np.uint64(starts[row] + delays[lag])  # unsigned, to spare the check for a negative index
            for column in range(columns):
                removed[column] += share * series[frame, column]
        for lag in range(lags):
            frame = np.uint64(starts[row] + delays[lag])
            for column in range(columns):
                windows[row, lag, column] = series[frame, column] - removed[column]
    return windows.reshape(len(starts), lags * columns)
