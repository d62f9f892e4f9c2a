"""Ensembles: groups of cells that fire together more than time-shifted copies do."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .. import drawing
from ..dynamics.assemblies import ALPHA, FEWEST_TIMES, find_assemblies
from ..progress import one_blas_thread
from ..result import Result
from ..settings.events import EnsembleSettings
from ..wording import p_text
from .findings import Findings, Material, Part, Statement
from .groups import CLUSTERINGS, MOST_GROUPS, cluster_findings, draw_dendrogram, grouping, tuned
from .transients import counted

# Smaller p-values would rest on the far tail of a fitted law.
LEAST_P = 0.001


def run(material: Material, settings: EnsembleSettings) -> Findings:
    cells = len(material.graph)
    with one_blas_thread():
        found = find_assemblies(
            material.delta_f,
            material.stretches,
            material.transients,
            settings.method,
            settings.count,
            material.seed,
            material.artefacts,
        )
    numbers, members = np.arange(found.count), found.members
    activity = (material.signals @ (members / members.sum(0)).astype(np.float32)).T if found.count else []
    fired = np.array([len(times) for times in found.times], int)
    table = pd.DataFrame(
        {
            "ensemble": numbers,
            "cells": members.sum(0),
            "times": fired,
            "p_value": found.p_values.clip(LEAST_P),
        }
    )
    cell, number = np.nonzero(members)
    weights = pd.DataFrame(
        {"ensemble": number, "label": material.graph.labels[cell], "weight": found.weights[members]}
    ).sort_values(["ensemble", "weight"], ascending=[True, False], ignore_index=True)
    rows = np.concatenate([np.empty(0, int), *found.times])
    times = pd.DataFrame({"ensemble": numbers.repeat(fired), "frame": material.frames[rows]})
    if material.times is not None:
        times["time_s"] = material.times[rows]
    # A loop or a wave is cut into stripes that fire together, which says nothing new.
    waves, events = (material.earlier.scores.get(name, 0) for name in ("wave_count", "event_count"))
    is_news = found.count and waves <= events / 2 and not any(one.significant for one in material.loops)
    explained = float(np.square(found.weights.max(1, initial=0)).mean())
    statement = Statement(_sentence(table, weights, cells, material.nodes), explained)
    return cluster_findings(found, "ensemble") | Findings(
        frame_columns={f"ensemble{number}_activity": trace for number, trace in enumerate(activity)},
        cell_columns={"ensemble": found.labels},
        tables={"ensembles": table, "ensemble_cells": weights, "ensemble_times": times},
        scores={"share_of_cells_in_ensembles": float(np.mean(found.labels >= 0))},
        statements=(statement,) if is_news else (),
    )


def describe(result: Result) -> Part:
    settings, nodes, table = (
        result.settings.toolbox.ensembles,
        result.summary.nodes,
        result.toolbox["ensembles"],
    )
    proposed = (
        "a varimax rotation of the significant principal components"
        if settings.method == "varimax"
        else f"{CLUSTERINGS[settings.method]} on the leading principal components"
    )
    if "p_value" not in table:  # format 1 holds clusters that were never tested
        method = (
            f"The {nodes} were grouped by {proposed} of their traces{tuned(settings.count)}, without a test."
        )
        return Part("Ensembles", grouping(result, "ensemble", nodes), _figure, method)
    shown = table.assign(p_value=[p_text(p_value, LEAST_P) for p_value in table["p_value"]])
    return Part(
        "Ensembles",
        _sentence(table, result.toolbox["ensemble_cells"], result.summary.n_cells, nodes),
        _figure if len(table) or "ensemble_dendrogram" in result.toolbox else None,
        f"Ensembles were proposed by {proposed} of the traces' rises. One was kept if it fired at least "
        f"{FEWEST_TIMES} times and its variance exceeded the largest eigenvalue of circularly shifted traces "
        f"(p ≤ {ALPHA}).",
        table=shown.set_axis(["Ensemble", nodes.capitalize(), "Times", "Test"], axis=1)
        if len(table)
        else None,
    )


def _sentence(ensembles: pd.DataFrame, members: pd.DataFrame, cells: int, nodes: str) -> str:
    if ensembles.empty:
        return f"No group of {nodes} fires together more than time-shifted copies do."
    memberships = members["label"].value_counts()
    several = (
        f", and {shared} {'is' if shared == 1 else 'are'} in several"
        if (shared := (memberships > 1).sum())
        else ""
    )
    return (
        f"{len(memberships)} of {cells} {nodes} fire together in "
        f"{counted(len(ensembles), 'ensemble', 'ensembles')}, more than time-shifted copies do{several}."
    )


def _figure(result: Result) -> drawing.Figure:
    """Ensembles on the cells, any dendrogram, and the activity sorted by ensemble, beneath their times."""
    numbers, nodes = result.cells["ensemble"].to_numpy(int), result.summary.nodes
    bands = dict(
        reversed(list(drawing.ensemble_bands(result).items())[:MOST_GROUPS])
    ) | drawing.interval_bands(result)
    tree = result.toolbox.get("ensemble_dendrogram")
    figure, boxes = drawing.upper_row(2.3 + drawing.BAND_HEIGHT * len(bands), 1 if tree is None else 2)
    order = np.argsort(np.where(numbers < 0, numbers.max() + 1, numbers), kind="stable")
    raster = drawing.time_panel(figure, result, 2.3)
    drawing.draw_raster(raster, result, order, "ensemble", bands)
    key: dict[str, Any] = {"extent": (1.002, 1.012, 0, 1), "transform": raster.transAxes, "clip_on": False}
    limits = {"xlim": raster.get_xlim(), "ylim": raster.get_ylim()}
    raster.imshow(
        drawing.group_colours(numbers[order])[:, None], aspect="auto", interpolation="nearest", **key
    )
    raster.set(**limits)
    drawing.draw_ensembles(drawing.panel(figure, boxes[0], title=f"On the {nodes}"), result)
    if tree is not None:
        draw_dendrogram(figure, boxes[1], tree, nodes)
    return figure
