"""The trajectory, its cycles, and persistence diagrams."""

from itertools import combinations

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..result import LoopSummary, Result
from .canvas import ACCENT, FAINT, FONT_SIZE, INK, MUTED
from .phase import phase_colours

EMBEDDINGS = {"phate": "PHATE", "pca": "PCA", "umap": "UMAP", "tsne": "t-SNE"}
DIMENSION_COLOURS = ("#98a2b3", "#0072b2", "#009e73")
# More dots than this only cover one another.
MOST_DOTS = 4000
MOST_BARS = 15
WHEEL_PIXELS = 96


def draw_trajectory(axes: Axes, result: Result, colours: np.ndarray, plane: tuple[int, int] = (0, 1)) -> None:
    """Two of the trajectory's coordinates, with an RGBA colour for each frame."""
    name = EMBEDDINGS[result.settings.trajectory.method]
    axes.set(
        xlabel=f"{name} {plane[0] + 1} (arbitrary units)", ylabel=f"{name} {plane[1] + 1} (arbitrary units)"
    )
    draw_dots(axes, result.trajectory[:, plane], colours)


def draw_dots(axes: Axes, points: np.ndarray, colours: np.ndarray) -> None:
    """A cloud whose scale has no meaning. A large one is thinned at random, as a stride could alias."""
    shown = np.random.default_rng(0).permutation(len(points))[:MOST_DOTS]
    x, y = points[shown].T
    axes.scatter(x, y, 9, colours[shown], linewidths=0, rasterized=True)
    axes.set(xticks=[], yticks=[])


def draw_components(axes: Axes, points: np.ndarray, second: int = 1) -> None:
    """The first column of these points against another, from dark for the first row to light for the last."""
    axes.set(xlabel="Component 1 (arbitrary units)", ylabel=f"Component {second + 1} (arbitrary units)")
    draw_dots(axes, points[:, [0, second]], time_colours(len(points)))


def time_colours(n_frames: int) -> np.ndarray:
    """RGBA from dark for the first frame to light for the last."""
    return colormaps["viridis"](np.linspace(0, 0.95, n_frames))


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


def draw_wheel(figure: Figure, left: float, bottom: float, side: float) -> None:
    """The key to `phase_colours`, at a place in inches. Time runs clockwise from the top."""
    width, height = figure.get_size_inches()
    axes = figure.add_axes((left / width, bottom / height, side / width, side / height))
    down, right = np.mgrid[-1 : 1 : WHEEL_PIXELS * 1j, -1 : 1 : WHEEL_PIXELS * 1j]
    ring = (0.21 - abs(np.hypot(down, right) - 0.77)) * WHEEL_PIXELS / 2
    axes.imshow(phase_colours(np.arctan2(right, -down), ring), extent=(-1, 1, -1, 1), interpolation="none")
    axes.set_axis_off()
    for x, y, text in ((0, 1.2, "0"), (1.22, 0, "¼"), (0, -1.27, "½"), (-1.22, 0, "¾"), (0, 0, "lap")):
        axes.text(x, y, text, size=FONT_SIZE, color=INK, ha="center", va="center")


def draw_barcode(axes: Axes, rows: np.ndarray, numbers: np.ndarray, loops: list[LoopSummary]) -> None:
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


def widest_plane(cycle: np.ndarray) -> tuple[int, int]:
    """The two coordinates in which a closed path encloses the most."""
    areas = np.nan_to_num(cycle).T @ np.roll(np.nan_to_num(cycle), 1, axis=0)
    return max(combinations(range(3), 2), key=lambda pair: abs(areas[pair] - areas[pair[::-1]]))
