"""The trajectory: one point in three dimensions for each frame."""

import warnings

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial.distance import pdist, squareform

from ..errors import import_extra
from ..loops.delay_embedding import LAGS
from ..loops.laps import Stretches
from ..loops.longest_bar import evenly_spread
from ..progress import checkpoint, track

DELAYED_COMPONENTS = 10

# The test centres each window. The picture keeps part of the mean, so that lasting states still lie apart.
MEAN_KEPT = 0.5

FITTED_FRAMES = {"phate": 300, "tsne": 2000, "umap": 2000}
"""These methods lay out so many frames. The others are placed among their nearest."""
PLACED_AMONG = 4
PLACED_AT_ONCE = 20_000

# Steps of diffusion among the fitted frames: enough to smooth a ring, too few to go round it.
QUICK_DIFFUSION = 8

ALL_DISTANCES = 2000

SCORED_FRAMES, SCORED_NEIGHBOURS = 300, 10


def embed(
    components: np.ndarray,
    stretches: Stretches,
    window_frames: int,
    *,
    method: str = "phate",
    neighbours: int = 20,
    quick: bool = True,
    seed: int = 0,
) -> tuple[np.ndarray, float]:
    """Frames x 3 at a root-mean-square radius of 1, and how well it keeps neighbours (0.5 to 1)."""
    described = components if window_frames == 1 else delayed(components, stretches, window_frames)
    described = described / (described.std() or 1)
    count = FITTED_FRAMES.get(method, len(described)) if quick or method != "phate" else len(described)
    fitted = evenly_spread(len(described), count)
    # Identical frames would give PHATE's kernel a width of zero.
    fitted = np.sort(fitted[np.unique(described[fitted].round(5), axis=0, return_index=True)[1]])
    checkpoint("Laying out the trajectory")
    points = _placed(described, fitted, _layout(described[fitted], method, neighbours, quick, seed))
    points = np.pad(points - points.mean(0), ((0, 0), (0, 3 - points.shape[1])))
    points /= np.sqrt((points**2).sum(1).mean()) or 1
    return points, _neighbours_kept(described, points)


def delayed(components: np.ndarray, stretches: Stretches, window_frames: int) -> np.ndarray:
    """Each frame's window of smoothed components. Past the end of a stretch, its last frame repeats."""
    offsets = np.rint((np.arange(LAGS) - (LAGS - 1) / 2) * window_frames / LAGS + 0.25).astype(int)
    parts = []
    for start, stop in stretches:
        strongest = components[start:stop, :DELAYED_COMPONENTS]
        smooth = uniform_filter1d(strongest, max(window_frames // LAGS, 1), axis=0)
        stack = smooth[(np.arange(stop - start)[:, None] + offsets).clip(0, stop - start - 1)]
        parts.append((stack - (1 - MEAN_KEPT) * stack.mean(1, keepdims=True)).reshape(stop - start, -1))
    return np.vstack(parts)


def _layout(points: np.ndarray, method: str, neighbours: int, quick: bool, seed: int) -> np.ndarray:
    neighbours = min(neighbours, len(points) // 3)  # PHATE gives zeros when nearly all points are neighbours
    if method == "pca" or neighbours < 2:
        centred = points - points.mean(0)
        return centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-4:-1]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a graph in pieces, which the trajectory then shows
        if method == "phate":
            return _phate(points, neighbours, quick, seed)
        if method == "umap":
            umap = import_extra("umap", "umap", "A UMAP trajectory")
            estimator = umap.UMAP(n_components=3, n_neighbors=neighbours, random_state=seed)
        else:
            from sklearn.manifold import TSNE

            estimator = TSNE(3, perplexity=neighbours, init="random", max_iter=500, random_state=seed)
        return estimator.fit_transform(points).astype(float)


def _phate(points: np.ndarray, neighbours: int, quick: bool, seed: int) -> np.ndarray:
    import phate

    options = {"t": QUICK_DIFFUSION, "mds": "classic"} if quick else {"mds_solver": "smacof"}
    # Given points, PHATE spends over a second compiling a search for neighbours, in every process.
    if len(points) <= ALL_DISTANCES:
        points, options = squareform(pdist(points)), options | {"knn_dist": "precomputed_distance"}
    return phate.PHATE(3, knn=neighbours, n_pca=None, random_state=seed, verbose=0, **options).fit_transform(
        points
    )


def _placed(described: np.ndarray, fitted: np.ndarray, layout: np.ndarray) -> np.ndarray:
    if len(fitted) == len(described):
        return layout
    from sklearn.neighbors import KNeighborsRegressor

    among = KNeighborsRegressor(min(PLACED_AMONG, len(fitted)), weights="distance", algorithm="brute")
    among.fit(described[fitted], layout)
    starts = track(range(0, len(described), PLACED_AT_ONCE), "Placing the frames")
    return np.vstack([among.predict(described[start : start + PLACED_AT_ONCE]) for start in starts])


def _neighbours_kept(described: np.ndarray, points: np.ndarray) -> float:
    """Trustworthiness (Venna and Kaski, 2001) of a sample of frames."""
    from sklearn.manifold import trustworthiness

    sample = evenly_spread(len(points), SCORED_FRAMES)
    nearest = min(SCORED_NEIGHBOURS, len(sample) // 3)
    return float(trustworthiness(described[sample], points[sample], n_neighbors=nearest))
