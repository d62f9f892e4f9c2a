"""Groups of points by four methods, each tuned by how well its groups are separated."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, get_args

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

from ..errors import InputError
from ..progress import checkpoint
from ..settings.toolbox import Clustering

# Groups are found among so many points, and the others join those nearest to them.
SAMPLE = 1500
MOST_GROUPS = 12
NEIGHBOURS = 15
# Points that differ by less than this share of their length differ by rounding alone, and are made equal.
GRAIN = 1e-5
# Louvain's usual resolution of 1 cuts a large, even group into parts.
RESOLUTIONS = (0.1, 0.4, 1.0)
# DBSCAN's radius is tried where these shares of the points are dense.
DENSE_SHARES = (0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 1.0)


@dataclass(frozen=True, eq=False)
class Clusters:
    labels: np.ndarray
    """Each point's group, from 0 for the largest; -1 for a point that DBSCAN leaves out."""
    separation: float
    """The mean silhouette, with 0 for points left out: 1 for tight groups far apart."""
    chance: float
    """The separation that the same search finds in one Gaussian cloud of the same covariance."""
    tree: np.ndarray | None
    """For the hierarchical method, scipy's linkage matrix of the sampled points."""

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1


def checked_table(values: Any) -> np.ndarray:
    """A caller's frames x columns of numbers, as floats."""
    try:
        table = np.asarray(values)
    except ValueError as error:
        raise InputError("The rows differ in length. Give numbers, with one row a frame.") from error
    if table.ndim != 2 or not table.size or table.dtype.kind not in "buif" or not np.isfinite(table).all():
        raise InputError(
            f"The array has shape {table.shape} or holds NaN. Give numbers, with one row a frame."
        )
    return table.astype(np.result_type(table, np.float32), copy=False)


def check_request(method: Any, methods: Any, count: Any, items: int, seed: Any) -> None:
    """Refuse a caller's options for grouping so many items. `methods` is a Literal type."""
    if not isinstance(method, str) or method not in get_args(methods):
        raise InputError(f"There is no method {method!r}. Give one of {', '.join(get_args(methods))}.")
    if not isinstance(count, Integral | None):
        raise InputError(f"The number of groups is {count!r}. Give a whole number, or None.")
    if count is not None and not 2 <= int(count) < items:
        raise InputError(f"{items} items cannot form {count} groups. Ask for fewer, and at least 2.")
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
        raise InputError(f"The seed is {seed!r}. Give a whole number from 0 to 4294967295.")


def cluster(points: np.ndarray, method: Clustering, count: int | None = None, seed: int = 0) -> Clusters:
    """Group the rows of `points`. DBSCAN and Louvain come as near to `count` as they can."""
    from sklearn.neighbors import KNeighborsClassifier

    grain = GRAIN * float(np.linalg.norm(points, axis=1).max()) or 1e-30
    rng, points = np.random.default_rng(seed), np.round(np.asarray(points, float) / grain) * grain
    sample = points[np.sort(rng.permutation(len(points))[:SAMPLE])]
    if len(sample) < 3 or not np.ptp(sample, axis=0).any():
        return Clusters(np.zeros(len(points), int), 0.0, 0.0, None)
    labels, separation = _best_grouping(sample, method, count, seed)
    cloud = rng.standard_normal((len(sample),) * 2) @ (sample - sample.mean(0)) / np.sqrt(len(sample))
    chance = _best_grouping(cloud, method, count, seed)[1]
    if len(sample) < len(points):
        labels = KNeighborsClassifier(5, weights="distance").fit(sample, labels).predict(points)
    tree = linkage(sample, "ward") if method == "hierarchical" else None
    return Clusters(by_size(labels), separation, chance, tree)


def _best_grouping(points: np.ndarray, method: str, count: int | None, seed: int) -> tuple[np.ndarray, float]:
    distances = cdist(points, points)
    scored = []
    for labels in _groupings(points, distances, method, count, seed):
        checkpoint("Clustering")
        miss = abs(len(np.unique(labels[labels >= 0])) - count) if count else 0
        scored.append((-miss, _silhouette(distances, labels), labels))
    _, separation, labels = max(scored, key=lambda entry: entry[:2])
    return labels, separation


def _groupings(
    points: np.ndarray, distances: np.ndarray, method: str, count: int | None, seed: int
) -> Iterator[np.ndarray]:
    import networkx as nx
    from sklearn.cluster import DBSCAN, KMeans
    from sklearn.neighbors import kneighbors_graph

    most = min(len(np.unique(points, axis=0)), len(points) - 1)
    counts = [min(count, most)] if count else range(2, min(MOST_GROUPS, most) + 1)
    neighbours = int(np.clip(len(points) // 10, 2, NEIGHBOURS))
    if method == "kmeans":
        yield from (KMeans(k, n_init=4, random_state=seed).fit_predict(points) for k in counts)
    elif method == "hierarchical":
        tree = linkage(points, "ward")
        yield from (fcluster(tree, k, "maxclust") for k in counts)
    elif method == "dbscan":
        reach = np.partition(distances, neighbours, axis=1)[:, neighbours]
        for radius in np.quantile(reach, DENSE_SHARES).clip(1e-6 * distances.max()):
            yield DBSCAN(radius, min_samples=neighbours + 1, metric="precomputed").fit_predict(distances)
    else:
        graph = nx.from_scipy_sparse_array(kneighbors_graph(points, neighbours))
        for resolution in RESOLUTIONS:
            labels = np.empty(len(points), int)
            for number, members in enumerate(
                nx.community.louvain_communities(graph, None, resolution, seed=seed)
            ):
                labels[list(members)] = number
            yield labels


def separation(points: np.ndarray, labels: np.ndarray) -> float:
    """The mean silhouette, with 0 for points left out."""
    return _silhouette(cdist(points, points), labels)


def _silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    # Every run needs it, and importing scikit-learn's would take longer than finding the ensembles.
    inside = labels[:, None] == np.unique(labels[labels >= 0])
    if not 2 <= inside.shape[1] < inside.sum():
        return 1e-9 * np.mean(labels >= 0)  # of groupings with nothing to separate, the fullest is best
    others = inside.sum(0) - inside
    means = distances @ inside / others.clip(1)
    own, nearest = (means * inside).sum(1), np.where(inside, np.inf, means).min(1)
    return float(np.mean((nearest - own) / np.maximum(own, nearest).clip(1e-30) * (others * inside).any(1)))


def by_size(labels: np.ndarray) -> np.ndarray:
    kept, numbered = labels >= 0, np.full(len(labels), -1)
    _, group, sizes = np.unique(labels[kept], return_inverse=True, return_counts=True)
    numbered[kept] = np.argsort(np.argsort(-sizes, kind="stable"))[group]
    return numbered
