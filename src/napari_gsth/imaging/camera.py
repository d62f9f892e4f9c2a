"""The camera's zero, from the way that shot noise grows with the light (the photon transfer curve)."""

import math

import numpy as np

from ..progress import parallel_map
from .frames import Frames, blank_frames, read_volumes, sample_runs
from .pixels import level_and_spread

# Pixels are pooled at these quantiles of their brightness. The few brightest give the line most of its reach.
LEVELS = np.array([0, 0.05, 0.15, 0.3, 0.45, 0.6, 0.7, 0.8, 0.88, 0.94, 0.97, 0.99, 0.998])
# The sample is cut down to these, and must still hold these.
MOST_SIDE, MOST_PLANES = 256, 2
FEWEST_FRAMES, FEWEST_PIXELS = 8, 500
# The zero is used where its standard error is under this share of the brighter pixels' light above it.
MOST_ERROR = 0.1


def camera_offset(movie: Frames) -> float | None:
    """The count at which the variance of the noise would be zero; None where the noise does not show it.

    Read noise puts it somewhat below the true zero, so that dF/F errs on the small side.
    """
    window = [slice(max(side - MOST_SIDE, 0) // 2, (side + MOST_SIDE) // 2) for side in movie.shape[-2:]]
    planes = slice(None, None, -(-math.prod(movie.shape[1:-2]) // MOST_PLANES))

    def read(frames: slice) -> np.ndarray:
        return read_volumes(movie, frames)[:, planes, *window].astype(np.float32)

    sample = np.concatenate(list(parallel_map(read, sample_runs(movie), None)))
    sample = sample[~blank_frames(np.array([level_and_spread(volume)[1] for volume in sample]))]
    if len(sample) < FEWEST_FRAMES:
        return None
    # Noise is what differs between next frames, rows and columns all at once, which activity hardly does.
    rows, columns = (side // 2 * 2 for side in sample.shape[2:])
    a, b, c, d = (sample[..., y:rows:2, x:columns:2] for y in (0, 1) for x in (0, 1))
    level = (a + b + c + d).mean(axis=0, dtype=float) / 4
    variance = np.square(np.diff(a - b - c + d, axis=0)).mean(axis=0)
    level, variance = level[np.isfinite(variance)], variance[np.isfinite(variance)]
    order = np.argsort(level)
    if len(order) < FEWEST_PIXELS:
        return None
    pools = np.split(order, (LEVELS[1:] * len(order)).astype(int))[:-1]
    levels, variances = (np.array([np.median(each[pool]) for pool in pools]) for each in (level, variance))
    if not (variances > 0).all() or levels[0] == levels[-1]:
        return None
    (slope, at_darkest), covariance = np.polyfit(levels - levels[0], variances, 1, w=1 / variances, cov=True)
    if slope <= 0:
        return None
    depth = at_darkest / slope
    gradient = np.array([-depth, 1]) / slope
    if np.sqrt(gradient @ covariance @ gradient) > MOST_ERROR * (levels[-3] - levels[0] + depth):
        return None
    # A zero below zero, under pixels that are all above it, is read noise.
    return float(np.clip(levels[0] - depth, 0 if levels[0] > 0 else None, levels[0]))
