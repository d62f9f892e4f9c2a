"""What states and ensembles share: how well clusters separate, in tables, words and a dendrogram."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram

from .. import drawing
from ..dynamics.clustering import Clusters
from ..result import Result
from .findings import Findings

DENDROGRAM_LEAVES = 30
MOST_GROUPS = 12
CLUSTERINGS = {
    "kmeans": "k-means",
    "hierarchical": "Ward's hierarchical clustering",
    "dbscan": "DBSCAN",
    "louvain": "Louvain communities of a nearest-neighbour graph",
}
# Silhouettes of clouds with no groups scatter by less than this round their chance level.
CLEARLY_SEPARATED = 0.1


def cluster_findings(groups: Clusters, name: str) -> Findings:
    scores = {f"{name}_count": float(groups.count), f"{name}_separation": groups.separation}
    tables = {
        f"{name}_separation": pd.DataFrame([{"silhouette": groups.separation, "chance": groups.chance}])
    }
    if groups.tree is not None:
        tables[f"{name}_dendrogram"] = _branches(groups.tree)
    return Findings(tables=tables, scores=scores)


def _branches(tree: np.ndarray) -> pd.DataFrame:
    """The last merges, laid out for drawing: each joins a left and a right branch at `height`."""
    drawn = dendrogram(tree, DENDROGRAM_LEAVES, "lastp", no_plot=True)
    places, heights = np.array(drawn["icoord"]), np.array(drawn["dcoord"])
    columns = ["left", "right", "left_height", "height", "right_height"]
    return pd.DataFrame(np.hstack([places[:, [0, 3]], heights[:, [0, 1, 3]]]), columns=columns)


def grouping(result: Result, name: str, members: str) -> str:
    count = result.summary.scores[f"{name}_count"]
    ours, chance = result.toolbox[f"{name}_separation"].iloc[0]
    if count < 2:
        return f"The {members} do not fall into separate {name}s."
    silhouettes = f"(silhouette {ours:.2f}, against {chance:.2f} for a cloud with no groups)"
    if ours < chance + CLEARLY_SEPARATED:
        return (
            f"The {members} were divided into {count:.0f} {name}s, but these are not clearly separate "
            f"{silhouettes}. Read them as slices of a continuum."
        )
    return f"The {members} form {count:.0f} {name}s {silhouettes}."


def tuned(count: int | None) -> str:
    return f", asking for {count}" if count else ", with their number chosen by the silhouette"


def draw_dendrogram(figure: drawing.Figure, box: drawing.Box, tree: pd.DataFrame, members: str) -> None:
    axes = drawing.panel(figure, box, f"Groups of {members}", "Ward distance (arbitrary units)", "Dendrogram")
    places = tree[["left", "left", "right", "right"]].to_numpy().T
    axes.plot(
        places,
        tree[["left_height", "height", "height", "right_height"]].to_numpy().T,
        color=drawing.INK,
        linewidth=0.9,
    )
    axes.set(xticks=[], yticks=[], ylim=(0, None))
