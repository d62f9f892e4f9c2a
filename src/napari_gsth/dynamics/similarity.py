"""How alike the cells' traces are: their correlation against distance, and an order for the raster."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import cdist, pdist

from ..lazy_table import Table, by_columns, over_columns
from ..loops.laps import Stretches
from .assemblies.rises import Bins, leading_axes, principal, unit
from .transients import columns_of, evenly, lines_of

Array = np.ndarray

# Of many cells, some are paired with all the others, to give about so many pairs, over so many frames.
ANCHORS, PAIRS, FRAMES = (30, 500), 100_000, 4000
STEPS = 12
# Cells are called correlated where the pairs of so many have this root-mean-square correlation.
PAIRED_CELLS, CORRELATED = 100, 0.1
# The raster's order rests on the components of so many cells.
SAMPLED_CELLS, COMPONENTS, LANDMARKS = 400, 12, 160
# The sample is read so many values at a time.
SAMPLED_VALUES = 2_000_000


class Similarity(NamedTuple):
    anchors: Array
    """Some of the cells."""
    correlations: Array
    """Cells x anchors. 0 for a flat trace."""
    points: Array
    """Each cell's trace on the leading principal components, scaled to length 1."""


def similarity(traces: Table, stretches: Stretches, scale: int) -> Similarity:
    """Compares frames x cells traces, in one pass over them. Components are of bins of `scale` frames."""
    frames, cells = traces.shape
    rows, bins = slice(None, None, -(-frames // FRAMES)), Bins(traces.shape, stretches, scale)
    anchors, sample = evenly(cells, int(np.clip(PAIRS // cells, *ANCHORS))), evenly(cells, SAMPLED_CELLS)
    lines = unit(lines_of(traces[rows, anchors]))
    parts = np.array_split(sample, -(-len(sample) * frames // SAMPLED_VALUES))
    levels = np.vstack([unit(bins.levels(columns_of(traces, part))) for part in parts])
    rng = np.random.default_rng(0)
    axes = leading_axes(lambda basis: levels.T @ (levels @ basis), levels.shape[1], COMPONENTS + 5, rng)

    def compare(cells: slice) -> tuple[Array, Array]:
        block = traces[:, cells]
        block = block - block[0]  # exactly 0 for a flat trace
        some = block[rows]
        squares = np.einsum("ij,ij->j", some, some) - np.square(np.ones(len(some), np.float32) @ some) / len(
            some
        )
        correlations = (lines @ some / np.sqrt(np.maximum(squares, 1e-30))).T
        return correlations, unit(bins.levels(block)) @ axes

    blocks = over_columns(compare, traces, "Comparing cells")
    correlations, points = map(np.vstack, zip(*blocks, strict=True))
    points = principal(points, COMPONENTS)
    return Similarity(
        anchors, correlations, points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    )


def are_correlated(signals: Table) -> bool:
    """Whether pairs are correlated alike in both halves of the recording, which separate drifts are not."""
    halves = np.array_split(signals[:: -(-len(signals) // FRAMES), evenly(signals.shape[1], PAIRED_CELLS)], 2)
    first, second = (lines @ lines.T for lines in map(unit, map(lines_of, halves)))
    products = (first * second)[np.triu_indices(len(first), 1)]
    return bool(products.mean() > CORRELATED**2 + 3 * products.std() / np.sqrt(len(products)))


def correlation_by_distance(alike: Similarity, places: Array | None) -> tuple[pd.DataFrame, float]:
    """`distance, correlation, spread, pairs` in steps that widen with distance, and the mean of all pairs."""
    anchors, varies = alike.anchors, np.count_nonzero(alike.correlations, axis=1) > 0
    counted = varies[:, None] & varies[anchors]
    # Each pair of anchors counts once.
    counted[anchors] &= np.tri(len(anchors), k=-1, dtype=bool)
    values = alike.correlations[counted].astype(float)
    mean = float(values.mean()) if len(values) else np.nan
    if places is None or not len(values):
        return pd.DataFrame(columns=["distance", "correlation", "spread", "pairs"], dtype=float), mean
    distances = cdist(places, places[anchors])
    distances[anchors, np.arange(len(anchors))] = distances[~varies] = np.inf
    first = max(2 * np.median(distances.min(0)[varies[anchors]]), 1e-9)
    distances = distances[counted]
    # The first step reaches twice as far as a typical cell's nearest, and the others widen by one factor.
    widths = np.log(np.maximum(distances / first, 1))
    step = np.ceil(widths / max(widths.max(), 1e-9) * (STEPS - 1)).astype(int)
    count = np.bincount(step)
    far, means, squares = (
        np.bincount(step, one)[count > 0] / count[count > 0] for one in (distances, values, values**2)
    )
    spread = np.sqrt((squares - means**2).clip(0))
    return pd.DataFrame(
        {"distance": far, "correlation": means, "spread": spread, "pairs": count[count > 0]}
    ), mean


def raster_order(points: Array) -> Array:
    """The cells in an order that puts alike traces side by side.

    Landmarks take the optimal leaf order of their dendrogram, and each cell stands beside its nearest.
    """
    if len(points) < 3:
        return np.arange(len(points))
    landmarks = points[evenly(len(points), LANDMARKS)]
    landmarks = landmarks[leaves_list(linkage(pdist(landmarks), "average", optimal_ordering=True))]
    nearest = by_columns(lambda cells: (points[cells] @ landmarks.T).argmax(1), points.T)
    onwards = np.gradient(landmarks, axis=0)[nearest]
    return np.lexsort((np.einsum("ij,ij->i", points, onwards), nearest))
