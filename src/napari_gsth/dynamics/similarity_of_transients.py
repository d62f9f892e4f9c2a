"""How alike the cells' traces are: their correlation against distance, and an order for the raster."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import cdist, pdist

from ..loops.laps import Stretches
from .assemblies import binned, components, unit
from .transients import column_blocks, evenly, lines_of

Array = np.ndarray

# Of many cells, some are paired with all the others, to give about so many pairs, over so many frames.
ANCHORS, PAIRS, FRAMES = (30, 500), 250_000, 4000
STEPS = 12
LANDMARKS, COMPONENTS = 160, 12


def correlation_by_distance(traces: Array, places: Array | None) -> tuple[pd.DataFrame, float]:
    """`distance, correlation, spread, pairs` in steps that widen with distance, and the mean of all pairs."""
    traces = traces[:: -(-len(traces) // FRAMES)]
    anchors = evenly(traces.shape[1], int(np.clip(PAIRS // traces.shape[1], *ANCHORS)))
    lines = unit(lines_of(traces, anchors))
    pairs = np.vstack([unit(lines_of(traces, cells)) @ lines.T for cells in column_blocks(traces)])
    # A flat trace has no correlation.
    varies = np.count_nonzero(pairs, axis=1) > 0
    counted = varies[:, None] & varies[anchors] & (np.arange(len(pairs))[:, None] != anchors)
    values = pairs[counted].astype(float)
    mean = float(values.mean()) if len(values) else np.nan
    if places is None or not len(values):
        return pd.DataFrame(columns=["distance", "correlation", "spread", "pairs"], dtype=float), mean
    distances = np.where(counted, cdist(places, places[anchors]), np.nan)
    nearest = max(2 * np.median(np.nanmin(distances[:, counted.any(0)], axis=0)), 1e-9)
    distances = distances[counted]
    step = np.searchsorted(np.geomspace(nearest, max(distances.max(), nearest), STEPS)[:-1], distances)
    count = np.bincount(step)
    far, means, squares = (
        np.bincount(step, one)[count > 0] / count[count > 0] for one in (distances, values, values**2)
    )
    twice = np.bincount(step, np.isin(np.nonzero(counted)[0], anchors)).astype(int)
    table = {
        "distance": far,
        "correlation": means,
        "spread": np.sqrt((squares - means**2).clip(0)),
        "pairs": (count - twice // 2)[count > 0],
    }
    return pd.DataFrame(table), mean


def raster_order(signals: Array, stretches: Stretches, scale: int) -> Array:
    """The cells in an order that puts alike traces side by side.

    Landmarks take the optimal leaf order of their dendrogram, and each cell stands beside its nearest.
    """
    points = components(unit(binned(signals, stretches, scale)[0]), COMPONENTS, np.random.default_rng(0))
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-12)
    if len(points) < 3:
        return np.arange(len(points))
    landmarks = points[evenly(len(points), LANDMARKS)]
    landmarks = landmarks[leaves_list(linkage(pdist(landmarks), "average", optimal_ordering=True))]
    nearest = (points @ landmarks.T).argmax(1)
    onwards = np.gradient(landmarks, axis=0)[nearest]
    return np.lexsort(((points * onwards).sum(1), nearest))
