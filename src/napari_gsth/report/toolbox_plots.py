"""Figures of Betti numbers, periodicity, the shapes of frames, and decoding."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from ..result import Result
from .canvas import FAINT, FONT_SIZE, INK, Box, group_colour, literal, new_figure, panel
from .shapes import DIMENSION_COLOURS, diagram_panel, draw_dots, time_colours
from .timeline import (
    BAND_HEIGHT,
    draw_bands,
    draw_series,
    group_colours,
    interval_bands,
    time_panel,
    upper_row,
)
from .tissue import draw_cells, draw_marks, tissue_panel

BAR_COLUMNS = ["dimension", "birth", "death"]
MOST_MARKS = 3000
MOST_LABELS = 12


def voids(result: Result) -> Figure:
    """The diagram with its band, and how many bars are alive at each scale."""
    table, figure = result.toolbox["voids"], new_figure(3.7)
    diagram = diagram_panel(figure, (0.9, 0.5, 3.4, 2.9), table[BAR_COLUMNS].to_numpy(float))
    diagram.set_title("Bars above the grey band are counted", size=FONT_SIZE + 1, color=INK, y=1.0)
    curves = panel(figure, (5.5, 0.5, 4.1, 2.9), "Scale (arbitrary units)", "Bars alive", "Betti curves")
    scales = np.linspace(0, diagram.get_ylim()[1], 300)
    diagram.fill_between(scales, scales, scales + table["band"].min(), color=FAINT, alpha=0.35, linewidth=0)
    diagram.plot(
        (0, 0),
        (0, table["band"].max()),
        color=FAINT,
        alpha=0.35,
        linewidth=9,
        solid_capstyle="butt",
        zorder=0,
    )
    for dimension, bars in table.groupby("dimension"):
        colour = DIMENSION_COLOURS[int(dimension)]
        births, deaths = (np.searchsorted(np.sort(bars[end]), scales, "right") for end in ("birth", "death"))
        curves.step(scales, births - deaths, color=colour, linewidth=1.2, where="post")
    curves.set_yscale("symlog", linthresh=2)
    curves.set_yticks([0, 1, 2, 10, 100], ["0", "1", "2", "10", "100"])
    return figure


def periodicity(result: Result) -> Figure:
    """The sliding windows from two sides, and their diagram."""
    windows, figure = result.toolbox["periodicity_windows"], new_figure(3.5)
    for left, other in ((0.4, 2), (3.5, 3)):
        x_label, y_label = (f"Component {axis} (arbitrary units)" for axis in (1, other))
        axes = panel(figure, (left, 0.5, 2.6, 2.7), x_label, y_label, "Windows, dark to light in time")
        draw_dots(axes, windows[["window_1", f"window_{other}"]].to_numpy(float), time_colours(len(windows)))
        axes.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
    diagram_panel(figure, (7.1, 0.5, 2.7, 2.7), result.toolbox["periodicity"].to_numpy(float))
    return figure


def cubical(result: Result) -> Figure:
    """Where features are born, the trajectory of the diagrams, and persistence over time."""
    figure, boxes = _above_series(
        result, {"cubical_largest": "Largest (intensity)", "cubical_total": "Total (intensity)"}
    )
    features = result.toolbox["cubical_features"].astype(float)
    strongest = features.loc[(features["death"] - features["birth"]).abs().nlargest(MOST_MARKS).index]
    axes = tissue_panel(figure, boxes[0], result, "Where the longest bars are born")
    draw_marks(axes, result, strongest[["birth_x", "birth_y"]].to_numpy(float))
    _draw_trajectory(figure, boxes[1], result, "cubical", "Trajectory of diagrams, dark to light in time")
    return figure


def sweep(result: Result) -> Figure:
    """The cells by their outlines, the trajectory of the frames' features, and their pieces over time."""
    figure, boxes = _above_series(result, {"sweep_pieces": "Pieces a line"})
    if result.summary.nodes == "cells":
        pieces = result.cells["outline_pieces"].to_numpy(float)
        most = max(pieces.max(), 1.2)
        axes = tissue_panel(figure, boxes[0], result, f"Outlines: 1 (blue) to {most:.1f} (red) pieces a line")
        draw_cells(axes, result, colormaps["coolwarm"]((pieces - 1) / (most - 1)))
    else:
        axes = panel(figure, boxes[0], "Threshold (intensity)", "Pieces a line", "Mean over the frames")
        axes.plot("level", "pieces", "o-", data=result.toolbox["sweep_levels"], color=group_colour(0))
    _draw_trajectory(figure, boxes[1], result, "sweep", "Trajectory of sweeps, dark to light in time")
    return figure


def decoding(result: Result, measure: str, score: float) -> Figure:
    """The score among those of chance, and the truth and the prediction over time."""
    table = result.toolbox["decoding"].set_index("frame")[["actual", "predicted"]]
    measured = "decoding_r2" in result.summary.scores
    figure, boxes = upper_row(1.6 if measured else 0.6, 2)
    chance = panel(
        figure, boxes[0], measure[0].upper() + measure[1:], "Shifted copies", "The score (line) and chance"
    )
    chance.hist(result.toolbox["decoding_chance"]["score"], 20, color=FAINT)
    chance.axvline(score, color=INK)
    if measured:
        table = table.reindex(result.frames.index)
        name = f"{result.settings.toolbox.decoding.target or 'Value'} (as given)"
        draw_series(
            time_panel(figure, result, 1.5, name), result, {key: table[key].to_numpy() for key in table}
        )
        axes = panel(figure, boxes[1], "Actual (as given)", "Predicted (as given)", "Each frame")
        axes.plot(
            table["actual"], table["predicted"], ".", color=group_colour(0), markersize=2, rasterized=True
        )
    else:
        _draw_labels(figure, boxes[1], result, table.astype(str))
    return figure


def _draw_labels(figure: Figure, box: Box, result: Result, table: pd.DataFrame) -> None:
    names = table["actual"].value_counts().index[:MOST_LABELS]
    every_frame = table.reindex(result.frames.index)
    strip = time_panel(figure, result, 0.02)
    strip.set_yticks([])
    bands = {
        key.capitalize(): group_colours(names.get_indexer(every_frame[key]))
        for key in ("predicted", "actual")
    }
    draw_bands(strip, bands)
    right = (table["actual"] == table["predicted"]).groupby(table["actual"]).mean()[names]
    axes = panel(
        figure,
        (box[0] + 0.9, box[1], box[2] - 0.9, box[3]),
        "Frames predicted rightly (%)",
        title="Each label",
    )
    axes.barh(range(len(names)), 100 * right, color=group_colours(np.arange(len(names))))
    axes.set_yticks(range(len(names)), [literal(name, 20) for name in names])
    axes.set(xlim=(0, 100), ylim=(max(len(names), 4) - 0.5, -0.5))


def _above_series(result: Result, columns: dict[str, str]) -> tuple[Figure, list[Box]]:
    """A figure with these columns of the frames stacked along its foot, and room for two panels above."""
    bands, height = interval_bands(result), 1.3
    figure, boxes = upper_row(height * len(columns) + BAND_HEIGHT * len(bands), 2)
    for row, (column, label) in enumerate(columns.items()):
        axes = time_panel(figure, result, height - 0.12, label, raised=row * height)
        draw_series(axes, result, {column: result.frames[column].to_numpy(float)})
    draw_bands(axes, bands)
    return figure, boxes


def _draw_trajectory(figure: Figure, box: Box, result: Result, name: str, title: str) -> None:
    axes = panel(figure, box, "Component 1 (arbitrary units)", "Component 2 (arbitrary units)", title)
    draw_dots(
        axes, result.frames[[f"{name}_1", f"{name}_2"]].to_numpy(float), time_colours(len(result.frames))
    )
