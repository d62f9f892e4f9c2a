"""Figures of states and ensembles."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..result import Result
from .canvas import FONT_SIZE, INK, Box, group_colour, panel
from .shapes import trajectory_panel
from .timeline import (
    BAND_HEIGHT,
    binned,
    draw_bands,
    draw_raster,
    group_colours,
    interval_bands,
    time_panel,
    time_scale,
    upper_row,
)
from .tissue import draw_cells, tissue_panel

MOST_GROUPS = 12


def state_dynamics(result: Result) -> Figure:
    """States in time and on the trajectory, their dwell times and transitions, and any dendrogram."""
    colours = group_colours(result.frames["state"].to_numpy())
    bands = interval_bands(result)
    tree = result.toolbox.get("state_dendrogram")
    figure, boxes = upper_row(0.4 + BAND_HEIGHT * len(bands), 3 if tree is None else 4)
    strip = time_panel(figure, result, 0.3)
    strip.set_yticks([0.5], ["State"])
    strip.imshow(
        binned(colours)[None].clip(0, 1),
        aspect="auto",
        interpolation="none",
        extent=(*strip.get_xlim(), 0, 1),
    )
    draw_bands(strip, bands)
    trajectory_panel(figure, boxes[0], result, colours, "On the trajectory")
    _draw_dwell(figure, boxes[1], result)
    _draw_transitions(figure, boxes[2], result)
    if tree is not None:
        _draw_dendrogram(figure, boxes[3], tree, "frames")
    return figure


def ensembles(result: Result) -> Figure:
    """Ensembles on the cells, their sizes, any dendrogram, and the activity sorted by ensemble."""
    numbers, nodes = result.cells["ensemble"].to_numpy(int), result.summary.nodes
    bands, tree = interval_bands(result), result.toolbox.get("ensemble_dendrogram")
    figure, boxes = upper_row(2.4 + BAND_HEIGHT * len(bands), 2 if tree is None else 3)
    order = np.argsort(np.where(numbers < 0, numbers.max() + 1, numbers), kind="stable")
    raster = draw_raster(figure, result, order, "ensemble", bands)
    key = raster.inset_axes((1.001, 0, 0.01, 1))
    key.imshow(binned(group_colours(numbers[order]))[:, None].clip(0, 1), aspect="auto", interpolation="none")
    key.set_axis_off()
    draw_cells(tissue_panel(figure, boxes[0], result, f"On the {nodes}"), result, group_colours(numbers))
    sizes = result.toolbox["ensembles"][:MOST_GROUPS]
    axes = panel(figure, boxes[1], "Ensemble", f"Number of {nodes}", "Sizes")
    axes.bar(sizes["ensemble"], sizes["cells"], color=group_colours(sizes["ensemble"].to_numpy(int)))
    axes.set_xticks(sizes["ensemble"])
    if tree is not None:
        _draw_dendrogram(figure, boxes[2], tree, nodes)
    return figure


def _draw_dwell(figure: Figure, box: Box, result: Result) -> None:
    scale, unit = time_scale(result)
    axes = panel(figure, box, "State", f"Length of a visit ({unit})", "Dwell times: mean and quartiles")
    stays = result.toolbox["state_visits"].query("state < @MOST_GROUPS")
    for state, lengths in ((stays["stop"] - stays["start"]) * scale).groupby(stays["state"]):
        axes.bar(state, lengths.mean(), color=group_colour(int(state)))
        axes.plot([state] * 2, lengths.quantile([0.25, 0.75]), color=INK, linewidth=1)
    axes.set_xticks(stays["state"].unique())


def _draw_transitions(figure: Figure, box: Box, result: Result) -> None:
    states = range(min(len(result.toolbox["states"]), MOST_GROUPS))
    table = result.toolbox["state_transitions"].pivot(index="source", columns="target", values="probability")
    shares = table.reindex(index=states, columns=states).fillna(0).to_numpy(float)
    axes = panel(figure, box, "Next state", "State", "Transitions (%)")
    axes.imshow(shares, "Blues", vmin=0, vmax=1.6, interpolation="none", aspect="auto")
    axes.set(xticks=states, yticks=states)
    for row, column in np.argwhere(shares >= 0.005):
        size = FONT_SIZE - (1 if len(states) <= 7 else 3)
        axes.text(
            column, row, f"{100 * shares[row, column]:.0f}", size=size, color=INK, ha="center", va="center"
        )


def _draw_dendrogram(figure: Figure, box: Box, tree: pd.DataFrame, members: str) -> None:
    axes = panel(figure, box, f"Groups of {members}", "Ward distance (arbitrary units)", "Dendrogram")
    places = tree[["left", "left", "right", "right"]].to_numpy().T
    axes.plot(
        places,
        tree[["left_height", "height", "height", "right_height"]].to_numpy().T,
        color=INK,
        linewidth=0.9,
    )
    axes.set(xticks=[], yticks=[], ylim=(0, None))
