"""The trajectory, its cycles, and persistence diagrams."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from ..result import Result
from .canvas import ACCENT, FAINT, FONT_SIZE, MUTED

DIMENSION_COLOURS = ("#98a2b3", "#0072b2", "#009e73")
# More dots than this only cover one another.
MOST_DOTS = 4000
MOST_BARS = 15


def embedding_name(result: Result) -> str:
    method = result.settings.trajectory.method
    return {"tsne": "t-SNE", "autoencoder": "Autoencoder"}.get(method, method.upper())


def draw_trajectory(axes: Axes, result: Result, colours: np.ndarray, plane: tuple[int, int] = (0, 1)) -> None:
    """Two of the trajectory's coordinates, with an RGBA colour for each frame."""
    draw_dots(axes, result.trajectory, colours, plane, embedding_name(result))


def draw_dots(
    axes: Axes, points: np.ndarray, colours: np.ndarray, plane: tuple[int, int] = (0, 1), name: str = "PC"
) -> None:
    """A cloud whose scale has no meaning. A large one is thinned at random, as a stride could alias."""
    shown = np.random.default_rng(0).permutation(len(points))[:MOST_DOTS]
    x, y = points[shown][:, plane].T
    axes.scatter(x, y, 9, colours[shown], linewidths=0, rasterized=True)
    x_label, y_label = (f"{name} {axis + 1} (arbitrary units)" for axis in plane)
    axes.set(xlabel=x_label, ylabel=y_label, xticks=[], yticks=[])


def draw_diagram(axes: Axes, rows: np.ndarray) -> None:
    """Rows of dimension, birth, death. What never dies is drawn on the top edge."""
    axes.set(xlabel="Birth (arbitrary units)", ylabel="Death (arbitrary units)")
    top = _beyond(rows)
    axes.plot((0, top), (0, top), color=FAINT, linewidth=1)
    for dimension in np.unique(rows[:, 0]).astype(int).tolist():
        births, deaths = rows[rows[:, 0] == dimension, 1:][:MOST_DOTS].clip(max=top).T
        colour = DIMENSION_COLOURS[dimension]
        axes.plot(births, deaths, ".", color=colour, markersize=5, label=f"H{dimension}", clip_on=False)
    axes.set(xlim=(-0.03 * top, top), ylim=(0, top))
    if len(rows):
        axes.legend(loc="lower right", frameon=False, fontsize=FONT_SIZE - 1, handletextpad=0)


def draw_barcode(axes: Axes, result: Result) -> None:
    """The longest bars of the result's diagram. Those of its loops are named."""
    rows = result.diagram[["dimension", "birth", "death"]].to_numpy(float)
    top, numbers = _beyond(rows), result.diagram["loop"].to_numpy(int)
    named = {loop.id: loop for loop in result.loops}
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
        axes.text(*where, f"{loop.title}: {loop.verdict}", size=FONT_SIZE - 1, color=ink)
    axes.hlines(heights, rows[shown, 1], rows[shown, 2].clip(max=top), colours, linewidth=2.5)
    axes.set(xlim=(0, top), ylim=(max(heights.max(initial=0), MOST_BARS) + 1, 0), yticks=[])
    axes.set(xlabel="Scale (arbitrary units)", ylabel="Pieces (H0), below loops (H1)")


def _beyond(rows: np.ndarray) -> float:
    return 1.08 * float(rows[:, 1:][np.isfinite(rows[:, 1:])].max(initial=0)) or 1.0


def widest_plane(cycle: np.ndarray) -> tuple[int, int]:
    """The two coordinates in which a closed path encloses the most."""
    areas = np.nan_to_num(cycle).T @ np.roll(np.nan_to_num(cycle), 1, axis=0)
    return max(combinations(range(3), 2), key=lambda pair: abs(areas[pair] - areas[pair[::-1]]))
