"""States: groups of frames in which the tissue looks alike."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import drawing
from ..dynamics.clustering import by_size
from ..dynamics.states import find_states, likeliest_path, transitions, visits
from ..result import Result
from ..settings.toolbox import StateSettings
from ..wording import duration
from .findings import Findings, Material, Part
from .groups import CLUSTERINGS, MOST_GROUPS, cluster_findings, draw_dendrogram, grouping, tuned


def run(material: Material, settings: StateSettings) -> Findings:
    states = find_states(material.components, settings.method, settings.count, material.seed)
    path = by_size(likeliest_path(material.components, states.labels, material.stretches))
    states = replace(states, labels=path)
    stays, changes = visits(path, material.frames, material.stretches), transitions(path, material.stretches)
    lengths = stays["stop"] - stays["start"]
    dwell = lengths.groupby(stays["state"]).agg(frames="sum", visits="count", mean_dwell_frames="mean")
    scores = {
        "state_dwell_frames": lengths.mean(),
        "state_changes_per_frame": changes["count"].sum() / len(states.labels),
    }
    if material.frame_rate:
        dwell["mean_dwell_seconds"] = dwell["mean_dwell_frames"] / material.frame_rate
        scores["state_dwell_seconds"] = lengths.mean() / material.frame_rate
    return cluster_findings(states, "state") | Findings(
        frame_columns={"state": states.labels},
        tables={"states": dwell.reset_index(), "state_visits": stays, "state_transitions": changes},
        scores={name: float(score) for name, score in scores.items()},
    )


def describe(result: Result) -> Part:
    settings, scores = result.settings.toolbox.states, result.summary.scores
    dwell = duration(scores["state_dwell_frames"], result.summary.frame_rate)
    return Part(
        "Dwell times and transitions",
        f"{grouping(result, 'state', 'frames')} A visit lasts {dwell} on average.",
        _figure,
        f"Frames were grouped into states by {CLUSTERINGS[settings.method]} on the leading principal "
        f"components{tuned(settings.count)}. Visits are the Viterbi path of a hidden Markov model in which "
        "each lasts at least two frames.",
    )


def _figure(result: Result) -> drawing.Figure:
    """States in time and on the trajectory, their dwell times and transitions, and any dendrogram."""
    colours = drawing.group_colours(result.frames["state"].to_numpy())
    bands = {"State": colours} | drawing.interval_bands(result)
    tree = result.toolbox.get("state_dendrogram")
    figure, boxes = drawing.upper_row(0.1 + drawing.BAND_HEIGHT * len(bands), 3 if tree is None else 4)
    drawing.draw_strip(figure, result, bands)
    drawing.draw_trajectory(drawing.panel(figure, boxes[0], title="On the trajectory"), result, colours)
    _draw_dwell(figure, boxes[1], result)
    _draw_transitions(figure, boxes[2], result)
    if tree is not None:
        draw_dendrogram(figure, boxes[3], tree, "frames")
    return figure


def _draw_dwell(figure: drawing.Figure, box: drawing.Box, result: Result) -> None:
    scale, unit = drawing.time_scale(result)
    axes = drawing.panel(
        figure, box, "State", f"Length of a visit ({unit})", "Dwell times: mean and quartiles"
    )
    stays = result.toolbox["state_visits"].query("state < @MOST_GROUPS")
    for state, lengths in ((stays["stop"] - stays["start"]) * scale).groupby(stays["state"]):
        axes.bar(state, lengths.mean(), color=drawing.group_colour(int(state)))
        axes.plot([state] * 2, lengths.quantile([0.25, 0.75]), color=drawing.INK, linewidth=1)
    axes.set_xticks(stays["state"].unique())


def _draw_transitions(figure: drawing.Figure, box: drawing.Box, result: Result) -> None:
    states = range(min(len(result.toolbox["states"]), MOST_GROUPS))
    table = result.toolbox["state_transitions"].pivot(index="source", columns="target", values="probability")
    shares = table.reindex(index=states, columns=states).fillna(0).to_numpy(float)
    axes = drawing.panel(figure, box, "Next state", "State", "Transitions (%)")
    axes.imshow(shares, "Blues", vmin=0, vmax=1.6, interpolation="none", aspect="auto")
    axes.set(xticks=states, yticks=states)
    for row, column in np.argwhere(shares >= 0.005):
        size = drawing.FONT_SIZE - (1 if len(states) <= 7 else 3)
        axes.text(
            column,
            row,
            f"{100 * shares[row, column]:.0f}",
            size=size,
            color=drawing.INK,
            ha="center",
            va="center",
        )
