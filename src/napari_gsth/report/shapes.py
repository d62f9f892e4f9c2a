"""The trajectory, its cycles, and persistence diagrams."""

from itertools import combinations

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from ..result import LoopSummary, Result
from .canvas import ACCENT, FAINT, FONT_SIZE, INK, MUTED, Box, new_figure, panel
from .phase import phase_colours
from .tissue import draw_cells, draw_flow, tissue_panel

EMBEDDINGS = {"phate": "PHATE", "pca": "PCA", "umap": "UMAP", "tsne": "t-SNE"}
DIMENSION_COLOURS = ("#98a2b3", "#0072b2", "#009e73")
# More dots than this only cover one another.
MOST_DOTS = 4000
MOST_BARS = 15
WHEEL_PIXELS = 96


def loop_map(result: Result, loop: LoopSummary) -> Figure:
    """The cells coloured by phase, beside the cycle on the trajectory."""
    figure = new_figure(4.5)
    axes = tissue_panel(figure, (0.65, 0.5, 4.3, 3.7), result, "Where, and in what order")
    strength = result.cells[loop.participation_column].to_numpy(float)
    opacity = strength / max(np.nanpercentile(strength, 90), np.nanmax(strength) / 2, 1e-9)
    draw_cells(axes, result, phase_colours(result.cells[loop.phase_column].to_numpy(float), opacity))
    draw_flow(axes, result, result.flow[result.flow["loop"] == loop.id])
    _draw_wheel(figure, 5.2, 3.35, 0.7)
    colours = phase_colours(result.frames[loop.phase_column].to_numpy(float))
    colours[colours[:, 3] == 0] = to_rgba(FAINT)
    cycle = result.trajectory[result.cycle(loop)]
    plane = _widest_plane(cycle)
    axes = trajectory_panel(
        figure, (6.75, 0.5, 3.15, 3.7), result, colours, "The cycle on the trajectory", plane
    )
    axes.plot(*np.vstack([cycle, cycle[:1]])[:, plane].T, "o-", color=INK, linewidth=1.3, markersize=2.5)
    return figure


def trajectory_panel(
    figure: Figure,
    box: Box,
    result: Result,
    colours: np.ndarray,
    title: str,
    plane: tuple[int, int] = (0, 1),
) -> Axes:
    """Two of the trajectory's coordinates, with an RGBA colour for each frame."""
    name = EMBEDDINGS[result.settings.trajectory.method]
    x_label, y_label = (f"{name} {axis + 1} (arbitrary units)" for axis in plane)
    axes = panel(figure, box, x_label, y_label, title)
    draw_dots(axes, result.trajectory[:, plane], colours)
    return axes


def draw_dots(axes: Axes, points: np.ndarray, colours: np.ndarray) -> None:
    """A cloud whose scale has no meaning. A large one is thinned at random, as a stride could alias."""
    shown = np.random.default_rng(0).permutation(len(points))[:MOST_DOTS]
    x, y = points[shown].T
    axes.scatter(x, y, 9, colours[shown], linewidths=0, rasterized=True)
    axes.set(xticks=[], yticks=[])


def time_colours(n_frames: int) -> np.ndarray:
    """RGBA from dark for the first frame to light for the last."""
    return colormaps["viridis"](np.linspace(0, 0.95, n_frames))


def diagram_figure(result: Result) -> Figure:
    """The diagram and its barcode. Where no loop has shown the trajectory, it stands beside them."""
    figure, rows = new_figure(3.5), result.diagram[["dimension", "birth", "death"]].to_numpy(float)
    shown = any(loop.significant for loop in result.loops)
    diagram = diagram_panel(figure, (0.7, 0.5, 2.7, 2.7), rows)
    barcode = panel(
        figure, (3.9, 0.5, 5.7 if shown else 2.7, 2.7), "Scale (arbitrary units)", title="Longest bars"
    )
    _draw_barcode(barcode, rows, result.diagram["loop"].to_numpy(int), result.loops)
    for loop in result.loops:
        style = {"color": ACCENT} if loop.significant else {"color": MUTED, "fillstyle": "none"}
        diagram.plot(loop.birth, loop.death, "o", markersize=8, **style)  # type: ignore[arg-type]
    if not shown:
        colours = time_colours(len(result.frames))
        trajectory_panel(
            figure, (7.2, 0.5, 2.7, 2.7), result, colours, "Trajectory, from dark to light in time"
        )
    return figure


def diagram_panel(figure: Figure, box: Box, rows: np.ndarray) -> Axes:
    """Rows of dimension, birth, death. What never dies is drawn on the top edge."""
    axes = panel(figure, box, "Birth (arbitrary units)", "Death (arbitrary units)", "Persistence diagram")
    top = _beyond(rows)
    axes.plot((0, top), (0, top), color=FAINT, linewidth=1)
    for dimension in np.unique(rows[:, 0]).astype(int).tolist():
        births, deaths = rows[rows[:, 0] == dimension, 1:][:MOST_DOTS].clip(max=top).T
        colour = DIMENSION_COLOURS[dimension]
        axes.plot(births, deaths, ".", color=colour, markersize=5, label=f"H{dimension}", clip_on=False)
    axes.set(xlim=(-0.03 * top, top), ylim=(0, top))
    if len(rows):
        axes.legend(loc="lower right", frameon=False, fontsize=FONT_SIZE - 1, handletextpad=0)
    return axes


def _draw_wheel(figure: Figure, left: float, bottom: float, side: float) -> None:
    """The key to `phase_colours`, at a place in inches. Time runs clockwise from the top."""
    width, height = figure.get_size_inches()
    axes = figure.add_axes((left / width, bottom / height, side / width, side / height))
    down, right = np.mgrid[-1 : 1 : WHEEL_PIXELS * 1j, -1 : 1 : WHEEL_PIXELS * 1j]
    ring = (0.21 - abs(np.hypot(down, right) - 0.77)) * WHEEL_PIXELS / 2
    axes.imshow(phase_colours(np.arctan2(right, -down), ring), extent=(-1, 1, -1, 1), interpolation="none")
    axes.set_axis_off()
    for x, y, text in ((0, 1.2, "0"), (1.22, 0, "¼"), (0, -1.27, "½"), (-1.22, 0, "¾"), (0, 0, "lap")):
        axes.text(x, y, text, size=FONT_SIZE, color=INK, ha="center", va="center")


def _draw_barcode(axes: Axes, rows: np.ndarray, numbers: np.ndarray, loops: list[LoopSummary]) -> None:
    top, named = _beyond(rows), {loop.id: loop for loop in loops}
    places = [np.flatnonzero(rows[:, 0] == dimension) for dimension in (1, 0)]
    shown = np.concatenate(
        [bars[(np.arange(len(bars)) < MOST_BARS) | (numbers[bars] > 0)] for bars in places]
    )
    # A loop's bar has an empty row above it, for its name.
    heights = np.cumsum(1 + 2.6 * (numbers[shown] > 0))
    colours = [DIMENSION_COLOURS[int(dimension)] for dimension in rows[shown, 0]]
    for place in np.flatnonzero(numbers[shown]):
        loop = named[numbers[shown[place]]]
        colours[place] = ACCENT if loop.significant else colours[place]
        where = (min(loop.birth, 0.4 * top), heights[place] - 0.9)
        ink = ACCENT if loop.significant else MUTED
        axes.text(*where, f"Loop {loop.id}: {loop.verdict}", size=FONT_SIZE - 1, color=ink)
    axes.hlines(heights, rows[shown, 1], rows[shown, 2].clip(max=top), colours, linewidth=2.5)
    axes.set(xlim=(0, top), ylim=(max(heights.max(initial=0), MOST_BARS) + 1, 0), yticks=[])


def _beyond(rows: np.ndarray) -> float:
    return 1.08 * float(rows[:, 1:][np.isfinite(rows[:, 1:])].max(initial=0)) or 1.0


def _widest_plane(cycle: np.ndarray) -> tuple[int, int]:
    """The two coordinates in which a closed path encloses the most."""
    areas = np.nan_to_num(cycle).T @ np.roll(np.nan_to_num(cycle), 1, axis=0)
    return max(combinations(range(3), 2), key=lambda pair: abs(areas[pair] - areas[pair[::-1]]))
