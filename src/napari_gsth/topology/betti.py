"""Betti numbers of a cloud of frames: the bars that stand above a bootstrap confidence band.

Where a sample leaves no point of a shape further away than c, a bar longer than c (in radii) belongs to
the shape itself. After Fasy and colleagues (2014), c is estimated by how far the frames lie from a resample
of them. They are resampled in blocks, since a single frame that is left out has its neighbour in time
close by, however little of the shape the recording has seen.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.fft import irfft, next_fast_len, rfft
from scipy.spatial import KDTree

from ..errors import InputError
from ..progress import checkpoint, parallel_map
from .diagrams import Filtration, persistence_diagram
from .rips.cycles import checked_table
from .rips.landmarks import choose_landmarks

FEWEST_FRAMES = 20
# More frames hardly narrow the band, which the landmarks then set.
MOST_FRAMES = 5000
RESAMPLES = 200
# The diagram takes up to about a second on so many.
LANDMARKS = {"rips": 220, "alpha": 1000}
MOST_ALPHA_DIMENSIONS = 4
# A block outlasts the memory of the frames, taken as the lag at which their correlation falls to 1 / e.
MEMORIES_PER_BLOCK = 3
FEWEST_BLOCKS = 5
# By dimension. Any sample falls into pieces at some small scale, so their band is twice as wide.
WIDTHS = np.array([2, 1, 1])


@dataclass(frozen=True, eq=False)
class Betti:
    numbers: tuple[int, ...]
    """Pieces, loops and voids."""
    diagram: np.ndarray
    band: np.ndarray
    """For each dimension, the length that a bar must exceed."""


def betti_numbers(
    points: ArrayLike, filtration: Filtration = "alpha", *, confidence: float = 0.95, seed: int = 0
) -> Betti:
    """Count the pieces, loops and voids of points that are in the order of time.

    A shape that the frames pass round only once is not counted, since a part of it goes with any block.

    Parameters
    ----------
    points : (frames, d) array
    filtration : "alpha" or "rips"
        Alpha uses 1,000 landmarks, in up to 4 dimensions. Rips uses 220, in any number.
    confidence : float
        The level of the bootstrap band, between 0 and 1.
    seed : int
        Seeds the resampling.

    Returns
    -------
    Betti
        The `numbers`, the `diagram` as rows of dimension, birth and death, and the `band` that a bar of
        each dimension must exceed.

    Examples
    --------
    >>> import numpy as np
    >>> angle = np.linspace(0, 100, 600)
    >>> betti_numbers(np.column_stack([np.cos(angle), np.sin(angle)])).numbers
    (1, 1, 0)
    """
    cloud = checked_table(points)
    _check(cloud, filtration, confidence)
    cloud = cloud[np.sort(np.random.default_rng(seed).permutation(len(cloud))[:MOST_FRAMES])]
    block = _block_length(cloud)

    def gap_of(draw: int) -> float:
        starts = np.random.default_rng([seed, draw]).integers(len(cloud), size=-(-len(cloud) // block))
        drawn = cloud[np.unique((starts[:, None] + np.arange(block)) % len(cloud))]
        landmarks = drawn[choose_landmarks(drawn, LANDMARKS[filtration])[0]]
        return float(KDTree(landmarks).query(cloud)[0].max())

    gaps = list(parallel_map(gap_of, range(RESAMPLES), "Resampling the frames"))
    chosen, radius = choose_landmarks(cloud, LANDMARKS[filtration])
    gap = max(np.quantile(gaps, confidence), radius)
    checkpoint("Finding voids")
    diagram = persistence_diagram(cloud[chosen], filtration, 2)
    # Rips measures diameters where alpha measures radii. The small term covers rounding.
    band = WIDTHS * (2 if filtration == "rips" else 1) * gap + 1e-6 * np.ptp(cloud, axis=0).max()
    dimensions = diagram[:, 0].astype(int)
    above = dimensions[diagram[:, 2] - diagram[:, 1] > band[dimensions]]
    return Betti(tuple(np.bincount(above, minlength=3).tolist()), diagram, band)


def _check(cloud: np.ndarray, filtration: str, confidence: float) -> None:
    if len(cloud) < FEWEST_FRAMES:
        raise InputError(f"There are {len(cloud)} frames, and Betti numbers need {FEWEST_FRAMES}. Give more.")
    if filtration not in LANDMARKS or not 0 < confidence < 1:
        raise InputError("Give 'rips' or 'alpha' as the filtration, and a confidence between 0 and 1.")
    if filtration == "alpha" and cloud.shape[1] > MOST_ALPHA_DIMENSIONS:
        raise InputError(
            f"An alpha complex in {cloud.shape[1]} dimensions takes too long. "
            f"Use {MOST_ALPHA_DIMENSIONS} dimensions or fewer, or the 'rips' filtration."
        )


def _block_length(cloud: np.ndarray) -> int:
    size = next_fast_len(2 * len(cloud))
    covariance = irfft((abs(rfft(cloud - cloud.mean(0), size, axis=0)) ** 2).sum(1), size)[: len(cloud)]
    memory = int(np.argmax(covariance <= covariance[0] / np.e))
    return min(max(MEMORIES_PER_BLOCK * memory, round(len(cloud) ** (1 / 3))), len(cloud) // FEWEST_BLOCKS)
