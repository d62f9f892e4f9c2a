"""The ways to choose which cells are neighbours in the cell graph."""

from itertools import combinations

import numpy as np
from scipy.spatial import Delaunay, KDTree

from ..errors import InputError

# Delaunay triangles also span the gaps and the rim of a tissue. In an even scatter of cells
# fewer than one inner edge in a thousand is this many times the median.
OVERLONG = 3.0

# Cells that lie within this share of their extent of a line or plane are triangulated within it.
FLAT = 1e-6

MAX_EDGES = 20_000_000


def delaunay_pairs(positions: np.ndarray) -> np.ndarray:
    """Pairs of rows that share an edge of the Delaunay triangulation, without overlong edges."""
    places, first, place_of = np.unique(positions, axis=0, return_index=True, return_inverse=True)
    pairs = _triangulate(places)
    lengths = np.linalg.norm(places[pairs[:, 0]] - places[pairs[:, 1]], axis=1)
    if len(pairs):
        pairs = pairs[lengths <= OVERLONG * np.median(lengths)]
    sharing_a_place = np.column_stack([first[place_of], np.arange(len(positions))])
    return _distinct(np.vstack([first[pairs], sharing_a_place]))


def nearest_pairs(positions: np.ndarray, neighbours: int) -> np.ndarray:
    """Pairs of rows of which one is among the other's nearest."""
    count = min(neighbours + 1, len(positions))
    _, nearest = KDTree(positions).query(positions, count)
    return _distinct(np.column_stack([np.repeat(np.arange(len(positions)), count), np.ravel(nearest)]))


def radius_pairs(positions: np.ndarray, radius: float | None) -> np.ndarray:
    """Pairs of rows within `radius`; by default, the typical distance to the sixth nearest cell."""
    tree = KDTree(positions)
    if radius is None:
        radius = float(np.median(tree.query(positions, [min(7, len(positions))])[0]))
    if (count := tree.count_neighbors(tree, radius) // 2) > MAX_EDGES:
        raise InputError(
            f"A radius of {radius:g} links {count:,} pairs of cells, and the limit is {MAX_EDGES:,}. "
            "Choose a smaller radius."
        )
    return _distinct(tree.query_pairs(radius, output_type="ndarray"))


def touching_labels(image: np.ndarray) -> np.ndarray:
    """Pairs of labels that touch, or are parted only by the thin line that segmenters leave."""
    from skimage.segmentation import expand_labels

    grown = expand_labels(image, 1.5)
    pairs = []
    for axis in range(grown.ndim):
        lines = np.moveaxis(grown, axis, 0)
        here, there = lines[:-1], lines[1:]
        border = (here != there) & (here > 0) & (there > 0)
        pairs.append(np.column_stack([here[border], there[border]]))
    return _distinct(np.vstack(pairs))


def _triangulate(places: np.ndarray) -> np.ndarray:
    centred = places - places.mean(0)
    _, extents, directions = np.linalg.svd(centred, full_matrices=False)
    spread = centred @ directions[extents > FLAT * extents[0]].T
    if spread.shape[1] < 2:
        order = np.argsort(spread.sum(1))
        return np.column_stack([order[:-1], order[1:]])
    simplices = Delaunay(spread).simplices
    return _distinct(np.vstack([simplices[:, pair] for pair in combinations(range(simplices.shape[1]), 2)]))


def _distinct(pairs: np.ndarray) -> np.ndarray:
    base = int(pairs.max(initial=0)) + 1
    ordered = np.sort(pairs[pairs[:, 0] != pairs[:, 1]].astype(np.int64), axis=1)
    return ordered[np.unique(ordered @ (base, 1), return_index=True)[1]]
