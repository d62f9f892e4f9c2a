"""The figures of a comparison."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from ...drawing.canvas import FONT_SIZE, INK, MUTED, group_colour, group_colours, literal, new_figure, panel
from ...drawing.keys import draw_colour_bar
from .design import Design
from .distances import coordinates
from .evidence import Evidence
from .permutation import mean_band
from .prediction import Prediction
from .scores import plain

MOST_NAMED = 30
COLUMNS = 4
SCALE = "Scale (trajectory sizes)"

Box = tuple[float, float, float, float]


def distance_figure(comparison: Evidence, name: str) -> Figure:
    """A clustered heat map, beside a map on which like recordings lie close."""
    distances, table = comparison.shapes.distances[name], comparison.table
    colours = group_colours(pd.Index(comparison.groups).get_indexer(pd.Index(table["group"])))
    figure = new_figure(5.0)
    tree_axes = panel(figure, (1.75, 4.05, 3.2, 0.6), title=_capital(name))
    tree = linkage(squareform(distances, checks=False), "average")
    leaves = dendrogram(tree, ax=tree_axes, no_labels=True, link_color_func=lambda _: MUTED)["leaves"]
    strip = panel(figure, (1.75, 3.9, 3.2, 0.12))
    strip.imshow(colours[None, leaves], aspect="auto", interpolation="none")
    for bare in (tree_axes, strip):
        bare.set_axis_off()
    heat = panel(figure, (1.75, 0.67, 3.2, 3.2))
    image = heat.imshow(distances[np.ix_(leaves, leaves)], cmap="viridis", interpolation="none")
    named = leaves if len(leaves) <= MOST_NAMED else []
    heat.set_xticks([])
    heat.set_yticks(range(len(named)), [literal(table["name"][leaf]) for leaf in named], size=FONT_SIZE - 2)
    draw_colour_bar(panel(figure, (5.05, 0.67, 0.1, 3.2)), image, "Distance (trajectory sizes)")
    places = coordinates(distances)[:, :2]
    axes = panel(figure, (6.5, 0.67, 3.3, 3.4), "Principal coordinate 1", "Principal coordinate 2")
    for _, rows in table[table["animal"] != ""].groupby("animal"):
        if rows["group"].nunique() > 1:
            axes.plot(*places[rows.index].T, color=MUTED, linewidth=0.5, alpha=0.5, zorder=0)
    axes.scatter(places[:, 0], places[:, 1], c=colours, s=30, edgecolors="white", linewidths=0.5)
    axes.set_aspect("equal", "datalim")
    _legend(figure, comparison, 0.81, columns=3)
    return figure


def curve_figure(comparison: Evidence) -> Figure:
    figure = new_figure(6.0)
    for place, (name, (grid, curves)) in enumerate(comparison.shapes.curves.items()):
        box = 0.7 + 4.9 * (place % 2), 3.2 - 2.7 * (place // 2), 4.2, 1.9
        unit = "Bars alive" if "Betti" in name else "Trajectory sizes"
        axes = panel(figure, box, SCALE, unit, _capital(name))
        for number, values in enumerate(by_group(comparison, curves)):
            mean, half = mean_band(values)
            axes.plot(grid, mean, color=group_colour(number))
            axes.fill_between(grid, (mean - half).clip(0), mean + half, fc=group_colour(number), alpha=0.2)
    _legend(figure, comparison, 0.5, columns=6)
    return figure


def image_figure(comparison: Evidence) -> Figure:
    images, reach = comparison.shapes.images, comparison.shapes.image_reach
    means = [values.mean(axis=0) for values in by_group(comparison, images.reshape(len(images), -1))]
    figure, boxes = _grid(len(means))
    for group, mean, box in zip(comparison.groups, means, boxes, strict=False):
        axes = panel(figure, box, "Birth", "Length")
        axes.set_title(literal(group), size=FONT_SIZE + 1, color=INK)
        limits: dict[str, Any] = {"extent": (0, reach, 0, reach), "vmin": 0, "vmax": np.max(means) or 1}
        image = axes.imshow(mean.reshape(images.shape[1:]), origin="lower", cmap="magma", **limits)
    draw_colour_bar(axes.inset_axes((1.06, 0, 0.06, 1)), image, "Bar length in a pixel")
    return figure


def score_figure(comparison: Evidence) -> Figure | None:
    """Each score that varies: a dot for each animal, and lines between the dots of one animal or pair."""
    names = [name for name, values in comparison.scores.items() if values.nunique() > 1]
    if not names:
        return None
    design = Design.of(comparison.table, comparison.groups)
    across = design.labels + np.random.default_rng(0).uniform(-0.15, 0.15, len(design.labels))
    figure, boxes = _grid(len(names), above=0.55)
    for name, box in zip(names, boxes, strict=False):
        values = design.means(comparison.scores[[name]].to_numpy(float))[:, 0]
        axes = panel(figure, box)
        axes.set_title(literal(_capital(plain(str(name))), 34), size=FONT_SIZE, color=INK, y=1.0)
        for units in design.block_units():
            if design.blocks[units[0]] >= 0:
                units = units[np.argsort(design.labels[units])]
                axes.plot(across[units], values[units], color=MUTED, linewidth=0.5, alpha=0.5, zorder=0)
        axes.scatter(across, values, c=[group_colour(label) for label in design.labels], s=18, linewidths=0)
        axes.set(xticks=[], xlim=(-0.5, len(design.groups) - 0.5))
    _legend(figure, comparison, 0.5, columns=6)
    return figure


def regression_figure(prediction: Prediction, column: str) -> Figure:
    figure = new_figure(3.6, 4.2)
    axes = panel(figure, (0.8, 0.55, 3.2, 2.9), column, "Predicted while held out")
    truth = prediction.truth
    axes.axline((truth.mean(), truth.mean()), slope=1, color=MUTED, linewidth=0.8)
    axes.scatter(truth, prediction.predicted[truth.index], color=group_colour(0), s=20)
    return figure


def by_group(comparison: Evidence, values: np.ndarray) -> Iterator[np.ndarray]:
    """For each group, its animals' means of samples x values."""
    design = Design.of(comparison.table, comparison.groups)
    means = design.means(values)
    return (means[design.labels == label] for label in range(len(design.groups)))


def _grid(count: int, above: float = 0) -> tuple[Figure, list[Box]]:
    rows = -(-count // COLUMNS)
    boxes = [
        (0.62 + 2.3 * column, 0.5 + 2.5 * (rows - 1 - row), 1.7, 1.7)
        for row in range(rows)
        for column in range(COLUMNS)
    ]
    return new_figure(2.5 * rows + above), boxes


def _legend(figure: Figure, comparison: Evidence, centre: float, columns: int) -> None:
    names = [literal(group, 18) for group in comparison.groups]
    dots = [Line2D([], [], color=group_colour(n), marker="o", ls="") for n in range(len(names))]
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (centre, 1), "ncols": columns}
    figure.legend(dots, names, frameon=False, fontsize=FONT_SIZE, **place)


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]
