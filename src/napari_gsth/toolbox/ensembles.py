"""Ensembles: groups of cells that are active together."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .. import drawing
from ..dynamics.states import find_ensembles
from ..result import Result
from ..settings.toolbox import EnsembleSettings
from .findings import Findings, Material, Part
from .groups import CLUSTERINGS, MOST_GROUPS, cluster_findings, draw_dendrogram, grouping, tuned


def run(material: Material, settings: EnsembleSettings) -> Findings:
    ensembles = find_ensembles(material.signals, settings.method, settings.count, material.seed)
    members = ensembles.labels[:, None] == np.arange(ensembles.count)
    sizes = members.sum(0)
    activity = material.signals @ (members / sizes).astype(np.float32)
    return cluster_findings(ensembles, "ensemble") | Findings(
        frame_columns={f"ensemble{number}_activity": trace for number, trace in enumerate(activity.T)},
        cell_columns={"ensemble": ensembles.labels},
        tables={"ensembles": pd.DataFrame({"ensemble": range(ensembles.count), "cells": sizes})},
    )


def describe(result: Result) -> Part:
    settings, nodes = result.settings.toolbox.ensembles, result.summary.nodes
    return Part(
        "Ensembles",
        grouping(result, "ensemble", nodes),
        _figure,
        f"The {nodes} were grouped into ensembles by {CLUSTERINGS[settings.method]} on the leading principal "
        f"components of their z-scored traces{tuned(settings.count)}.",
    )


def _figure(result: Result) -> drawing.Figure:
    """Ensembles on the cells, their sizes, any dendrogram, and the activity sorted by ensemble."""
    numbers, nodes = result.cells["ensemble"].to_numpy(int), result.summary.nodes
    bands, tree = drawing.interval_bands(result), result.toolbox.get("ensemble_dendrogram")
    figure, boxes = drawing.upper_row(2.4 + drawing.BAND_HEIGHT * len(bands), 2 if tree is None else 3)
    order = np.argsort(np.where(numbers < 0, numbers.max() + 1, numbers), kind="stable")
    raster = drawing.time_panel(figure, result, 2.3)
    drawing.draw_raster(raster, result, order, "ensemble", bands)
    key = raster.inset_axes((1.001, 0, 0.01, 1))
    key.imshow(drawing.group_colours(numbers[order])[:, None], aspect="auto", interpolation="nearest")
    key.set_axis_off()
    drawing.draw_tissue(
        drawing.panel(figure, boxes[0], title=f"On the {nodes}"), result, drawing.group_colours(numbers)
    )
    sizes = result.toolbox["ensembles"][:MOST_GROUPS]
    axes = drawing.panel(figure, boxes[1], "Ensemble", f"Number of {nodes}", "Sizes")
    axes.bar(sizes["ensemble"], sizes["cells"], color=drawing.group_colours(sizes["ensemble"].to_numpy(int)))
    axes.set_xticks(sizes["ensemble"])
    if tree is not None:
        draw_dendrogram(figure, boxes[2], tree, nodes)
    return figure
