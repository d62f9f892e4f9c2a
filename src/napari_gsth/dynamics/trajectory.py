"""The trajectory: one point in three dimensions for each frame."""

import warnings

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..loops.delay_embedding import LAGS
from ..loops.laps import Stretches
from ..loops.longest_bar import evenly_spread
from ..progress import checkpoint, track
from ..topology.delays import delay_windows
from .embeddings import EMBEDDINGS, Options, fitted_frames

DELAYED_COMPONENTS = 10

# The test centres each window. The picture keeps part of the mean, so that lasting states still lie apart.
CENTRING = 0.5

PLACED_AMONG = 4
PLACED_AT_ONCE = 20_000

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
    fitted = evenly_spread(len(described), fitted_frames(method, quick) or len(described))
    # Identical frames would give PHATE's kernel a width of zero.
    fitted = np.sort(fitted[np.unique(described[fitted].round(5), axis=0, return_index=True)[1]])
    checkpoint("Laying out the trajectory")
    neighbours = min(neighbours, len(fitted) // 3)  # PHATE gives zeros when nearly all points are neighbours
    points = _placed(described, fitted, _layout(described[fitted], method, Options(neighbours, quick, seed)))
    points = np.pad(points - points.mean(0), ((0, 0), (0, 3 - points.shape[1])))
    points /= np.sqrt((points**2).sum(1).mean()) or 1
    return points, neighbours_kept(described, points)


def delayed(components: np.ndarray, stretches: Stretches, window_frames: int) -> np.ndarray:
    """Each frame's window of smoothed components. Past the end of a stretch, its last frame repeats."""
    delays = np.rint((np.arange(LAGS) - (LAGS - 1) / 2) * window_frames / LAGS + 0.25).astype(int)
    parts = []
    for start, stop in stretches:
        strongest = components[start:stop, :DELAYED_COMPONENTS].astype(np.float32, order="C")
        smooth = uniform_filter1d(strongest, max(window_frames // LAGS, 1), axis=0)
        padded = np.pad(smooth, ((window_frames, window_frames), (0, 0)), mode="edge")
        parts.append(delay_windows(padded, window_frames + np.arange(stop - start), delays, CENTRING))
    return np.vstack(parts, dtype=float)


def _layout(points: np.ndarray, method: str, options: Options) -> np.ndarray:
    lay_out, _ = EMBEDDINGS[method if options.neighbours >= 2 else "pca"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a graph in pieces, which the trajectory then shows
        return lay_out(points, options).astype(float)


def _placed(described: np.ndarray, fitted: np.ndarray, layout: np.ndarray) -> np.ndarray:
    if len(fitted) == len(described):
        return layout
    from sklearn.neighbors import KNeighborsRegressor

    among = KNeighborsRegressor(min(PLACED_AMONG, len(fitted)), weights="distance", algorithm="brute")
    among.fit(described[fitted], layout)
    starts = track(range(0, len(described), PLACED_AT_ONCE), "Placing the frames")
    return np.vstack([among.predict(described[start : start + PLACED_AT_ONCE]) for start in starts])


def neighbours_kept(described: np.ndarray, points: np.ndarray) -> float:
    """Trustworthiness (Venna and Kaski, 2001) of a sample of frames."""
    from sklearn.manifold import trustworthiness

    sample = evenly_spread(len(points), SCORED_FRAMES)
    nearest = min(SCORED_NEIGHBOURS, len(sample) // 3)
    return float(trustworthiness(described[sample], points[sample], n_neighbors=nearest))
