"""States of the tissue, and how it moves between them."""

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from ..loops.laps import Stretches
from ..progress import track
from ..settings.toolbox import Clustering
from .clustering import MOST_GROUPS, Clusters, check_request, checked_table, cluster

# In the hidden Markov model, no frame counts against a state by more than this, in log-likelihood. A cluster
# need not be Gaussian, and one odd frame must not outweigh its neighbours.
MOST_DOUBT = 4.0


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
    table = checked_table(features)
    check_request(method, Clustering, count, len(table), seed)
    # The centres of the groups span no more components than there are groups, and the rest is noise.
    return cluster(leading_components(table, max(count or 0, MOST_GROUPS)), method, count, seed)


def likeliest_path(points: np.ndarray, labels: np.ndarray, stretches: Stretches) -> np.ndarray:
    """The frames' states by Viterbi's algorithm, given their clusters.

    The hidden Markov model has the clusters' transitions, and a visit lasts at least two frames. A frame
    that lies between two states so goes with its neighbours in time.
    """
    names, seen = np.unique(labels, return_inverse=True)
    doubt = _doubt(points, seen, names)
    # Flickers inflate the clusters' transitions, so those of the first path are used for a second.
    return names[_viterbi(doubt, _viterbi(doubt, seen, stretches), stretches)]


def _viterbi(doubt: np.ndarray, seen: np.ndarray, stretches: Stretches) -> np.ndarray:
    states = doubt.shape[1]
    counts = np.ones((states, states))
    np.add.at(counts, (seen[:-1], seen[1:]), 1)
    change = -np.log(counts / counts.sum(1, keepdims=True))
    stay = change.diagonal().copy()
    np.fill_diagonal(change, np.inf)
    path = seen.copy()
    for start, stop in stretches:
        # The costs of having just entered each state, and of having been in it for two frames or more.
        entered, held = doubt[start], np.full(states, np.inf)
        sources, was_new = np.zeros((2, stop - start, states), np.int16)
        for step in track(range(1, stop - start), None):
            ways = held[:, None] + change
            sources[step], was_new[step] = ways.argmin(0), entered < held + stay
            entered, held = (
                ways.min(0) + doubt[start + step],
                np.minimum(entered, held + stay) + doubt[start + step],
            )
        state, is_new = (held if stop - start > 1 else entered).argmin(), False
        for step in range(stop - start - 1, -1, -1):
            path[start + step] = state
            state, is_new = (sources[step, state], False) if is_new else (state, was_new[step, state])
    return path


def _doubt(points: np.ndarray, seen: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Frames x states: how much less likely than its own cluster each is, for Gaussians of one covariance."""
    points = leading_components(points, MOST_GROUPS).astype(float)
    centres = pd.DataFrame(points).groupby(seen).mean().to_numpy()
    weights = centres @ np.linalg.pinv(np.atleast_2d(np.cov((points - centres[seen]).T)), 1e-9)
    scores = points @ weights.T - (weights * centres).sum(1) / 2
    own = seen[:, None] == np.arange(len(names))
    doubt = (scores[own][:, None] - scores).clip(0.1, MOST_DOUBT)
    doubt[:, names < 0] = MOST_DOUBT  # frames that DBSCAN leaves out have no centre
    return doubt * ~own


def visits(states: np.ndarray, frames: np.ndarray, stretches: Stretches) -> pd.DataFrame:
    """`state, start, stop` of each unbroken stay. `frames` numbers the entries of `states`."""
    firsts = np.union1d(np.flatnonzero(np.diff(states)) + 1, [start for start, _ in stretches])
    lasts = np.append(firsts[1:], len(states)) - 1
    stays = pd.DataFrame({"state": states[firsts], "start": frames[firsts], "stop": frames[lasts] + 1})
    return stays[stays["state"] >= 0].reset_index(drop=True)


def transitions(states: np.ndarray, stretches: Stretches) -> pd.DataFrame:
    """`source, target, count, probability` of the changes of state.

    Frames of no state are passed through, but nothing is inferred from one stretch to the next.
    """
    stretch = np.repeat(range(len(stretches)), np.diff(stretches).ravel())[states >= 0]
    known = states[states >= 0]
    changes = (np.diff(known) != 0) & (np.diff(stretch) == 0)
    steps = pd.DataFrame({"source": known[:-1][changes], "target": known[1:][changes]})
    table = steps.groupby(["source", "target"]).size().reset_index(name="count")
    return table.assign(probability=table["count"] / table.groupby("source")["count"].transform("sum"))


def leading_components(points: np.ndarray, count: int) -> np.ndarray:
    """Each row's first `count` principal components, or as many as there are."""
    axes, sizes, _ = randomized_svd(
        points - points.mean(0), min(count, *points.shape), n_iter=4, random_state=0
    )
    return axes * sizes
