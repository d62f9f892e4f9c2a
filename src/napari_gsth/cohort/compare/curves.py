"""Diagrams as curves and images, which can be averaged. Each function gives one row a diagram."""

from collections.abc import Sequence

import numpy as np
from gudhi.representations import Landscape
from scipy.special import ndtr

from ...progress import track
from .distances import Bars, lengths

GRID_POINTS = 100
LANDSCAPE_LAYERS = 3
# The blur of a smooth persistence curve, as a share of the range of scales.
CURVE_BLUR = 0.03


def scale_grid(diagrams: Sequence[Bars]) -> np.ndarray:
    """Even steps from the first birth to the last death."""
    ends = np.concatenate([bars.ravel() for bars in diagrams])
    return np.linspace(ends.min(), ends.max(), GRID_POINTS) if len(ends) else np.linspace(0, 1, GRID_POINTS)


def landscapes(diagrams: Sequence[Bars], grid: np.ndarray) -> np.ndarray:
    """The first few persistence landscapes (Bubenik 2015), one after another."""
    landscape = Landscape(LANDSCAPE_LAYERS, len(grid), [grid[0], grid[-1]]).fit([])
    rows = [landscape.transform([bars]) for bars in track(diagrams, "Drawing landscapes")]
    return np.vstack(rows) / np.sqrt(2)  # gudhi measures heights across the diagonal


def betti_curves(diagrams: Sequence[Bars], grid: np.ndarray) -> np.ndarray:
    """How many bars are alive at each scale."""
    return np.array([((bars[:, :1] <= grid) & (grid < bars[:, 1:])).sum(axis=0) for bars in diagrams], float)


def smooth_curves(diagrams: Sequence[Bars], grid: np.ndarray) -> np.ndarray:
    """The summed length of the bars alive at each scale, with both ends of a bar blurred by a Gaussian."""
    blur = CURVE_BLUR * (grid[-1] - grid[0])
    return np.array(
        [
            lengths(bars) @ (ndtr((grid - bars[:, :1]) / blur) * ndtr((bars[:, 1:] - grid) / blur))
            for bars in diagrams
        ]
    )


def places(bars: Bars) -> np.ndarray:
    """Each bar's birth and length."""
    return np.column_stack([bars[:, 0], lengths(bars)])


def persistence_image(centres: np.ndarray, weights: np.ndarray, pixels: int) -> np.ndarray:
    """Weighted Gaussians a pixel wide at (birth, length) centres in the unit square. Rows are lengths.

    A Gaussian is the product of one along each axis, so the image is one product of matrices.
    gudhi's evaluates each at every pixel, which takes minutes on thousands of large diagrams.
    """
    steps = (centres.T[:, :, None] - np.linspace(0, 1, pixels)) * (pixels - 1)
    # Capping the exponent keeps out subnormal numbers, which are slow.
    births, spans = np.exp(-0.5 * np.minimum(steps**2, 80).astype(np.float32))
    return (spans.T * weights.astype(np.float32)) @ births / (2 * np.pi)
