"""The offset between the odd and even lines of a bidirectional scan."""

import numpy as np
from scipy import fft

from ...progress import parallel_map
from ..frames import Frames, read_volumes, sample_runs

MOST_OFFSET_PX = 16
# The offset is measured to this fraction of a pixel, in this many bands of rows. It counts where most
# of them agree with it to within half its size.
STEPS_IN_PIXEL, BANDS = 10, 10
# A smaller offset does less harm than the blur of interpolating a line.
MIN_OFFSET_PX = 0.5


def scan_offset(movie: Frames) -> float:
    """How far the odd rows lie to the right of the even ones, in pixels; zero where that is not clear."""
    rows, columns = movie.shape[-2:]
    if rows < 4 * BANDS or columns < 2 * MOST_OFFSET_PX:
        return 0.0

    def cross_spectra(frames: slice) -> np.ndarray:
        """Of each odd row with the two beside it, whose slants cancel. Slopes along a row are compared."""
        slopes = np.nan_to_num(np.diff(read_volumes(movie, frames).astype(np.float32)), posinf=0, neginf=0)
        lines = fft.rfft(slopes.reshape(-1, rows, columns - 1), columns)
        return (lines[:, 1:-1:2] * (lines[:, :-2:2] + lines[:, 2::2]).conj()).sum(axis=0)

    by_row = np.asarray(sum(parallel_map(cross_spectra, sample_runs(movie)[::3], None)))
    bands = np.array([band.sum(axis=0) for band in np.array_split(by_row, BANDS)])
    # The finest detail is mostly noise.
    bands *= np.exp(-0.5 * (2 * np.pi * fft.rfftfreq(columns)) ** 2)
    steps = np.arange(-MOST_OFFSET_PX * STEPS_IN_PIXEL, MOST_OFFSET_PX * STEPS_IN_PIXEL)
    correlations = fft.irfft(bands, columns * STEPS_IN_PIXEL)[:, steps]
    offset = steps[correlations.sum(axis=0).argmax()] / STEPS_IN_PIXEL
    agree = np.abs(steps[correlations.argmax(axis=1)] / STEPS_IN_PIXEL - offset) <= abs(offset) / 2
    return float(offset) if abs(offset) >= MIN_OFFSET_PX and agree.mean() > 0.5 else 0.0
