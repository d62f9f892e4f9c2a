"""Groups of points by four methods, each tuned by how well its groups are separated."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral

import networkx as nx
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import DBSCAN, KMeans
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

from ..errors import InputError
from ..progress import checkpoint
from ..settings.toolbox import Clustering

# Groups are found among so many points, and the others join those nearest to them.
SAMPLE = 1500
MOST_GROUPS = 12
NEIGHBOURS = 15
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


def cluster(points: np.ndarray, method: Clustering, count: int | None = None, seed: int = 0) -> Clusters:
    """Group the rows of `points`. DBSCAN and Louvain come as near to `count` as they can."""
    if method not in ("kmeans", "hierarchical", "dbscan", "louvain"):
        raise InputError(f"There is no method {method!r}. Give kmeans, hierarchical, dbscan or louvain.")
    if count is not None and not 2 <= count < len(points):
        raise InputError(f"{len(points)} items cannot form {count} groups. Ask for fewer, and at least 2.")
    if not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise InputError(f"The seed is {seed!r}. Give a whole number from 0 to 4294967295.")
    rng, points = np.random.default_rng(seed), np.asarray(points, float)
    sample = points[np.sort(rng.permutation(len(points))[:SAMPLE])]
    if len(sample) < 3 or not np.ptp(sample, axis=0).any():
        return Clusters(np.zeros(len(points), int), 0.0, 0.0, None)
    labels, separation = _best_grouping(sample, method, count, seed)
    cloud = rng.standard_normal((len(sample),) * 2) @ (sample - sample.mean(0)) / np.sqrt(len(sample))
    chance = _best_grouping(cloud, method, count, seed)[1]
    if len(sample) < len(points):
        labels = KNeighborsClassifier(5, weights="distance").fit(sample, labels).predict(points)
    tree = linkage(sample, "ward") if method == "hierarchical" else None
    return Clusters(_by_size(labels), separation, chance, tree)


def _best_grouping(points: np.ndarray, method: str, count: int | None, seed: int) -> tuple[np.ndarray, float]:
    distances = pairwise_distances(points)
    scored = []
    for labels in _groupings(points, distances, method, count, seed):
        checkpoint("Clustering")
        miss = abs(len(np.unique(labels[labels >= 0])) - count) if count else 0
        scored.append((-miss, _separation(distances, labels), labels))
    _, separation, labels = max(scored, key=lambda entry: entry[:2])
    return labels, separation


def _groupings(
    points: np.ndarray, distances: np.ndarray, method: str, count: int | None, seed: int
) -> Iterator[np.ndarray]:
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


def _separation(distances: np.ndarray, labels: np.ndarray) -> float:
    kept = labels >= 0
    if not 2 <= len(np.unique(labels[kept])) < kept.sum():
        return 1e-9 * kept.mean()  # of groupings with nothing to separate, the fullest is best
    among = distances if kept.all() else distances[np.ix_(kept, kept)]
    return float(silhouette_score(among, labels[kept], metric="precomputed") * kept.mean())


def _by_size(labels: np.ndarray) -> np.ndarray:
    kept, numbered = labels >= 0, np.full(len(labels), -1)
    _, group, sizes = np.unique(labels[kept], return_inverse=True, return_counts=True)
    numbered[kept] = np.argsort(np.argsort(-sizes, kind="stable"))[group]
    return numbered
