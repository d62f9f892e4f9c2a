"""States of the frames and ensembles of the cells, as tables and scores."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram

from ..dynamics.clustering import Clusters
from ..dynamics.states import find_ensembles, find_states, transitions, visits
from ..settings.toolbox import EnsembleSettings, StateSettings
from .findings import Findings, Material

DENDROGRAM_LEAVES = 30


def state_findings(material: Material, settings: StateSettings) -> Findings:
    states = find_states(material.components, settings.method, settings.count, material.seed)
    stays, changes = visits(states.labels, material.frames), transitions(states.labels, material.frames)
    lengths = stays["stop"] - stays["start"]
    dwell = lengths.groupby(stays["state"]).agg(frames="sum", visits="count", mean_dwell_frames="mean")
    scores = {
        "state_dwell_frames": lengths.mean(),
        "state_changes_per_frame": changes["count"].sum() / len(states.labels),
    }
    if material.frame_rate:
        dwell["mean_dwell_seconds"] = dwell["mean_dwell_frames"] / material.frame_rate
        scores["state_dwell_seconds"] = lengths.mean() / material.frame_rate
    return _described(states, "state") | Findings(
        frame_columns={"state": states.labels},
        tables={"states": dwell.reset_index(), "state_visits": stays, "state_transitions": changes},
        scores={name: float(score) for name, score in scores.items()},
    )


def ensemble_findings(material: Material, settings: EnsembleSettings) -> Findings:
    ensembles = find_ensembles(material.signals, settings.method, settings.count, material.seed)
    members = ensembles.labels[:, None] == np.arange(ensembles.count)
    sizes = members.sum(0)
    activity = material.signals @ (members / sizes).astype(np.float32)
    return _described(ensembles, "ensemble") | Findings(
        frame_columns={f"ensemble{number}_activity": trace for number, trace in enumerate(activity.T)},
        cell_columns={"ensemble": ensembles.labels},
        tables={"ensembles": pd.DataFrame({"ensemble": range(ensembles.count), "cells": sizes})},
    )


def _described(groups: Clusters, name: str) -> Findings:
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
