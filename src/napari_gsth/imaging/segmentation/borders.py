"""Whether activity stops at the outlines, as it does for cells and does not for lumps of blurred tissue.

The two sides of a cell rise and fall together far more closely than either does with what lies just
outside it. In a smooth field, both pairs are as far apart and so agree as well.
"""

import numpy as np

from ...progress import parallel_map
from ..summary import Block
from .outlines import Outlined, along_rays

# Where each ray is read, as multiples of its distance to the outline. The inner part of a quarter is then
# as far from the opposite one as from its own outer part.
ZONES = np.array([np.linspace(0.25, 0.9, 6), np.linspace(1.3, 2.2, 6)])
QUARTERS = 4
# So many cells and blocks of the movie settle the question.
MOST_CELLS = 1000
MOST_BLOCKS = 5
# Correlations that fall short of 1 by less than this count as perfect.
LEAST_DISAGREEMENT = 0.005


def border_strength(blocks: tuple[Block, ...], cells: Outlined) -> float:
    """How many times worse activity agrees across an outline than within it. The most active count most."""
    chosen = slice(None, None, -(-len(cells.spots) // MOST_CELLS))
    spots, radii = cells.spots[chosen], cells.radii[chosen]
    y, x = np.stack([along_rays(spots, radii[..., None] * zone) for zone in ZONES], 1).round().astype(int)
    planes = spots["plane"][:, None, None]

    def covariances(block: Block) -> np.ndarray:
        quarters = [_quarter_means(image, planes, y, x) for image in block()]
        return _lasting_covariances(np.reshape(quarters, (-1, len(ZONES), len(spots), QUARTERS)))

    read = blocks[:: -(-len(blocks) // MOST_BLOCKS)]
    inner, outer, within, across = np.sum(list(parallel_map(covariances, read, "Checking the outlines")), 0)
    sides = _disagreement(across, inner, outer) / _disagreement(within, inner, np.roll(inner, 2, axis=1))
    weights = (inner + outer - 2 * across).mean(axis=1).clip(0) * radii.mean(axis=1) ** 2
    return float(np.exp(weights @ np.log(sides) / (weights.sum() or 1)))


def _quarter_means(image: np.ndarray, planes: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Zones x cells x quarters. Past the image's edge, its last pixel is read."""
    values = image[planes, y.clip(0, image.shape[1] - 1), x.clip(0, image.shape[2] - 1)]
    return values.reshape(*values.shape[:2], QUARTERS, -1).mean(axis=-1, dtype=float)


def _lasting_covariances(quarters: np.ndarray) -> np.ndarray:
    """For each cell and quarter: of the inner zone, the outer, inner with opposite, and inner with outer.

    Each sample is multiplied by the next, so that noise adds nothing.
    """
    present = np.isfinite(quarters)
    mean = np.where(present, quarters, 0).sum(axis=0) / np.maximum(present.sum(axis=0), 1)
    inner, outer = np.where(present, quarters - mean, 0).swapaxes(0, 1)
    pairs = (inner, inner), (outer, outer), (inner, np.roll(inner, 2, axis=2)), (inner, outer)
    return np.array([(one[1:] * other[:-1] + one[:-1] * other[1:]).sum(axis=0) for one, other in pairs])


def _disagreement(shared: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One less the correlation, averaged over each cell's quarters. It is 1 where one is inactive."""
    scale = np.sqrt(first.clip(0) * second.clip(0))
    correlation = np.divide(shared, scale, out=np.zeros_like(shared), where=scale > 0)
    return 1 - correlation.clip(-1, 1).mean(axis=1) + LEAST_DISAGREEMENT
