"""States of the tissue, ensembles of cells, and how the tissue moves between states."""

from numbers import Integral

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from ..errors import InputError
from ..settings.toolbox import Clustering
from .clustering import MOST_GROUPS, Clusters, cluster

# Rows that differ by less than this share of their length differ by rounding alone, and are made equal.
GRAIN = 1e-5


def find_states(
    features: np.ndarray, method: Clustering = "kmeans", count: int | None = None, seed: int = 0
) -> Clusters:
    """Group the frames of a recording into states.

    Parameters
    ----------
    features : array of shape (frames, features)
        Traces, scattering features or any other description of each frame.
    method : {"kmeans", "hierarchical", "dbscan", "louvain"}
        How the frames' leading principal components are clustered.
    count : int, optional
        The number of states. By default, the one with the best silhouette [1]_.
    seed : int
        Seeds the clustering.

    Returns
    -------
    Clusters
        `labels` gives each frame's state, from 0 for the commonest. `separation` is the mean silhouette,
        and `chance` is that of a Gaussian cloud with the same covariance.

    Raises
    ------
    InputError
        If `features` is no table of finite numbers, or another argument is out of range.

    References
    ----------
    .. [1] Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation of cluster
       analysis. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> import numpy as np
    >>> active = np.arange(200) % 50 >= 40
    >>> features = 5 * active[:, None] + np.random.default_rng(0).normal(size=(200, 8))
    >>> states = find_states(features)
    >>> np.bincount(states.labels).tolist()
    [160, 40]
    """
    return cluster(_informative(_table(features), count), method, count, seed)


def find_ensembles(
    traces: np.ndarray, method: Clustering = "louvain", count: int | None = None, seed: int = 0
) -> Clusters:
    """Group the cells of a recording into ensembles, by the correlation of their traces.

    Parameters
    ----------
    traces : array of shape (frames, cells)
        Raw fluorescence, dF/F or z-scores. A cell's brightness plays no part.
    method : {"louvain", "kmeans", "hierarchical", "dbscan"}
        How the cells are clustered. The default finds communities among nearest neighbours [1]_.
    count : int, optional
        The number of ensembles. By default, the one with the best silhouette.
    seed : int
        Seeds the clustering.

    Returns
    -------
    Clusters
        `labels` gives each cell's ensemble, from 0 for the largest, or -1 for a cell in none.

    Raises
    ------
    InputError
        If `traces` is no table of finite numbers, or another argument is out of range.

    References
    ----------
    .. [1] Blondel, Guillaume, Lambiotte and Lefebvre (2008). Fast unfolding of communities in large
       networks. Journal of Statistical Mechanics, P10008.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> bursts = 4 * (rng.random((600, 2)) < 0.1)
    >>> traces = bursts[:, [0] * 30 + [1] * 20] + rng.normal(size=(600, 50))
    >>> np.bincount(find_ensembles(traces).labels).tolist()
    [30, 20]
    """
    table = _table(traces)
    spread = table.std(0)
    standard = (table - table.mean(0)) / np.where(spread > 0, spread, 1)
    return cluster(_informative(standard.T, count), method, count, seed)


def visits(states: np.ndarray, frames: np.ndarray) -> pd.DataFrame:
    """`state, start, stop` of each unbroken stay. `frames` numbers the entries of `states`, and may skip."""
    firsts = np.flatnonzero(np.append(True, (np.diff(states) != 0) | (np.diff(frames) != 1)))
    lasts = np.append(firsts[1:], len(states)) - 1
    stays = pd.DataFrame({"state": states[firsts], "start": frames[firsts], "stop": frames[lasts] + 1})
    return stays[stays["state"] >= 0].reset_index(drop=True)


def transitions(states: np.ndarray, frames: np.ndarray) -> pd.DataFrame:
    """`source, target, count, probability` of the changes of state.

    Frames of no state are passed through, but nothing is inferred across frames that were skipped.
    """
    stretch = np.cumsum(np.diff(frames, prepend=frames[0]) > 1)[states >= 0]
    known = states[states >= 0]
    changes = (np.diff(known) != 0) & (np.diff(stretch) == 0)
    steps = pd.DataFrame({"source": known[:-1][changes], "target": known[1:][changes]})
    table = steps.groupby(["source", "target"]).size().reset_index(name="count")
    return table.assign(probability=table["count"] / table.groupby("source")["count"].transform("sum"))


def _table(values: np.ndarray) -> np.ndarray:
    try:
        table = np.asarray(values)
    except ValueError as error:
        raise InputError("The rows differ in length. Give numbers, with one row a frame.") from error
    if table.ndim != 2 or not table.size or table.dtype.kind not in "buif" or not np.isfinite(table).all():
        raise InputError(
            f"The array has shape {table.shape} or holds NaN. Give numbers, with one row a frame."
        )
    return table.astype(np.result_type(table, np.float32), copy=False)


def _informative(points: np.ndarray, count: int | None) -> np.ndarray:
    """As many components as groups are sought: their centres span no more, and the rest is noise."""
    if not isinstance(count, Integral | None):
        raise InputError(f"The number of groups is {count!r}. Give a whole number, or None.")
    grain = GRAIN * float(np.linalg.norm(points[0])) or 1e-30
    return np.round(leading_components(points, max(count or 0, MOST_GROUPS)).astype(float) / grain) * grain


def leading_components(points: np.ndarray, count: int) -> np.ndarray:
    """Each row's first `count` principal components, or as many as there are."""
    axes, sizes, _ = randomized_svd(
        points - points.mean(0), min(count, *points.shape), n_iter=4, random_state=0
    )
    return axes * sizes
