"""Cells drawn where they lie, over the mean image. Volumes are projected along z."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from ..imaging.labels import rows_of
from ..result import Result
from .canvas import FONT_SIZE

BACKGROUND = "#10141a"
# The mean image is kept dim, so that colours stand out on it.
BRIGHTEST_GREY = 0.62
# Larger images are thinned to about what a panel can show.
MOST_PIXELS = 800
# More links than this merge into one tone; only the cells are then drawn.
MOST_LINKS = 30_000
ARROWS_ACROSS = 9
# An arrow is drawn where the links round it mostly agree: the length of their mean direction.
AGREEMENT = 0.3


def draw_tissue(axes: Axes, result: Result, colours: np.ndarray) -> None:
    """Each cell in its RGBA colour, in µm where the pixel size is known. The most opaque cell is on top."""
    unit = "µm" if result.summary.pixel_size_um else "px"
    left, right, bottom, top = _extent(result)
    axes.set(xlabel=f"x ({unit})", ylabel=f"y ({unit})", xlim=(left, right), ylim=(bottom, top))
    axes.set(aspect="equal", facecolor=BACKGROUND)
    order = np.argsort(colours[:, 3], kind="stable")
    picture = _grey(result.mean_image) if result.mean_image is not None else None
    if result.labels is None:
        x, y = _places(result)[order].T
        axes.scatter(x, y, _dot_area(axes, len(order)), colours[order], linewidths=0, rasterized=True)
    else:
        labels = _thinned(result.labels)
        rank = rows_of(result.cells["label"].to_numpy()[order], labels)
        paint = np.vstack([colours[order], np.zeros(4)])[rank.max(0)]
        beneath = to_rgba(BACKGROUND)[:3] if picture is None else picture
        picture = paint[..., :3] * paint[..., 3:] + beneath * (1 - paint[..., 3:])
    if picture is not None:
        axes.imshow((picture * 255).astype(np.uint8), extent=_extent(result), interpolation="none")
    if picture is not None or result.summary.pixel_size_um:  # a table's positions may be in any unit
        _draw_scale_bar(axes, right - left, unit)


def draw_graph(axes: Axes, result: Result) -> None:
    """The cells in one colour, and the links between them."""
    draw_tissue(axes, result, np.tile(to_rgba("#56b4e9", 0.6), (len(result.cells), 1)))
    if 0 < len(result.edges) <= MOST_LINKS:
        starts, ends = _ends(result, result.edges)
        # One line broken by NaN is drawn many times faster than a collection of lines.
        x, y = np.stack([starts, ends, np.full_like(starts, np.nan)], axis=1).reshape(-1, 2).T
        axes.plot(x, y, color="white", linewidth=0.5, alpha=0.55)


def draw_flow(axes: Axes, result: Result, flow: pd.DataFrame) -> None:
    """Arrows on a grid, each the mean direction of the links of `flow` near it."""
    starts, ends = (points @ (1, 1j) for points in _ends(result, flow))
    apart = ends != starts
    if not apart.any():
        return
    middles, steps = ((starts + ends) / 2)[apart], (ends - starts)[apart]
    left, right, bottom, top = _extent(result)
    side = max(right - left, bottom - top) / ARROWS_ACROSS
    square = np.unique(
        np.floor(middles.real / side) + 1j * np.floor(middles.imag / side), return_inverse=True
    )[1]
    weights = flow["strength"].to_numpy()[apart]
    totals = np.bincount(square, weights)
    sums = np.zeros((len(totals), 2), complex)
    np.add.at(sums, square, weights[:, None] * np.column_stack([middles, steps / abs(steps)]))
    places, directions = sums.T / totals.clip(1e-12)
    directions *= totals / (totals + weights.mean() + 1e-12)  # one link alone says little
    shown = abs(directions) >= AGREEMENT
    arrows = directions[shown] * side
    axes.quiver(
        *(places[shown].real, places[shown].imag, arrows.real, arrows.imag),
        angles="xy",
        scale_units="xy",
        scale=1,
        pivot="middle",
        units="inches",
        width=0.028,
        color="white",
        edgecolor=BACKGROUND,
        linewidth=0.6,
    )


def scale_bar_length(width: float) -> float:
    """1, 2 or 5 times a power of ten, up to a quarter of the picture's width."""
    power = 10.0 ** math.floor(math.log10(width / 4))
    return power * next((step for step in (5, 2) if step * power <= width / 4), 1)


def _draw_scale_bar(axes: Axes, width: float, unit: str) -> None:
    length = scale_bar_length(width)
    look = {"color": "white", "size_vertical": width / 150, "fontproperties": {"size": FONT_SIZE - 1}}
    bar = AnchoredSizeBar(axes.transData, length, f"{length:g} {unit}", "lower right", pad=0.3, **look)
    bar.patch.set(facecolor=BACKGROUND, alpha=0.6, linewidth=0)
    axes.add_artist(bar)


def _places(result: Result) -> np.ndarray:
    return result.cells[["x", "y"]].to_numpy(float) * (result.summary.pixel_size_um or 1)


def _ends(result: Result, links: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    ends = _places(result)[rows_of(result.cells["label"].to_numpy(), links[["source", "target"]].to_numpy())]
    return ends[:, 0], ends[:, 1]


def _extent(result: Result) -> tuple[float, float, float, float]:
    """Left, right, bottom and top, with y growing downwards as in the movie."""
    image = result.mean_image if result.labels is None else result.labels
    if image is not None:
        pixel, (rows, columns) = result.summary.pixel_size_um or 1, image.shape[-2:]
        return -pixel / 2, (columns - 0.5) * pixel, (rows - 0.5) * pixel, -pixel / 2
    places = _places(result)
    low, high = places.min(0), places.max(0)
    longest = (high - low).max() or 1
    margin = np.maximum(0.06 * longest, (0.3 * longest - (high - low)) / 2)  # cells in a line get some room
    return low[0] - margin[0], high[0] + margin[0], high[1] + margin[1], low[1] - margin[1]


def _dot_area(axes: Axes, count: int) -> float:
    """In square points: dots that would cover about half the panel, if they lay evenly."""
    axes.apply_aspect()
    area = axes.bbox.width * axes.bbox.height * (72 / axes.figure.dpi) ** 2
    return float(np.clip(0.45 * area / count, 1, 130))


def _thinned(image: np.ndarray) -> np.ndarray:
    step = -(-max(image.shape[-2:]) // MOST_PIXELS)
    return image.reshape(-1, *image.shape[-2:])[:, ::step, ::step]


def _grey(mean_image: np.ndarray) -> np.ndarray:
    flat = np.nan_to_num(_thinned(mean_image)).max(0).astype(float)
    low, high = np.percentile(flat, (1, 99.7))
    return np.repeat(BRIGHTEST_GREY * ((flat - low) / (high - low or 1)).clip(0, 1)[..., None], 3, axis=-1)
