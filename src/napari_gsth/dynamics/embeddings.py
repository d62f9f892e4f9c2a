"""The methods that lay points out in three dimensions. Each has a line in EMBEDDINGS."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..errors import import_extra

# Steps of diffusion among the fitted frames: enough to smooth a ring, too few to go round it.
QUICK_DIFFUSION = 8

# Given points, PHATE spends over a second compiling a search for neighbours, in every process.
# Up to so many, it is given their distances instead.
ALL_DISTANCES = 2000


class Options(NamedTuple):
    neighbours: int
    quick: bool
    seed: int


def _pca(points: np.ndarray, _: Options) -> np.ndarray:
    centred = points - points.mean(0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-4:-1]


def _phate(points: np.ndarray, options: Options) -> np.ndarray:
    from phate import PHATE

    chosen = {"t": QUICK_DIFFUSION, "mds": "classic"} if options.quick else {"mds_solver": "smacof"}
    if len(points) <= ALL_DISTANCES:
        points, chosen = squareform(pdist(points)), chosen | {"knn_dist": "precomputed_distance"}
    phate = PHATE(3, knn=options.neighbours, n_pca=None, random_state=options.seed, verbose=0, **chosen)
    return phate.fit_transform(points)


def _umap(points: np.ndarray, options: Options) -> np.ndarray:
    umap = import_extra("umap", "umap", "A UMAP trajectory").UMAP
    return umap(options.neighbours, n_components=3, random_state=options.seed).fit_transform(points)


def _tsne(points: np.ndarray, options: Options) -> np.ndarray:
    from sklearn.manifold import TSNE

    tsne = TSNE(3, perplexity=options.neighbours, init="random", max_iter=500, random_state=options.seed)
    return tsne.fit_transform(points)


EMBEDDINGS: dict[str, tuple[Callable[[np.ndarray, Options], np.ndarray], int | None]] = {
    "phate": (_phate, 300),
    "pca": (_pca, None),
    "umap": (_umap, 2000),
    "tsne": (_tsne, 2000),
}
"""For each `trajectory.method`: its function, and the most frames that it lays out, if not all.

The autoencoder is not among them, as it needs the cells' signals.
"""


def fitted_frames(method: str, quick: bool) -> int | None:
    """The most frames that a method lays out, if not all. The others are placed among their nearest."""
    if method == "autoencoder" or (method == "phate" and not quick):
        return None
    return EMBEDDINGS[method][1]
