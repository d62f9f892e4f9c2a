"""The colours of a covariate's values, alike in every figure, and its lane under the raster."""

import re
from itertools import takewhile

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgba, to_rgba_array

from ..dynamics.covariates.alignment import REST, Aligned
from ..result import Result
from .canvas import FAINT, FONT_SIZE, GROUP_COLOURS, INK, literal
from .keys import beside, draw_colour_bar
from .phase import phase_colours
from .timeline import EMPTY, MOST_COLUMNS, Bands, in_time, span_time, time_of, time_scale

MOST_LANES = 8
LETTER, LINE = 0.07, 0.14
"""Inches."""


def covariate_scale(covariate: Aligned) -> ScalarMappable:
    """Cyclic for an angle, graded for a number, and one colour for each category."""
    centres = covariate.centres
    low, high = (centres if covariate.edges is None else covariate.edges)[[0, -1]] if len(centres) else (0, 1)
    if covariate.period:
        cyclic = ListedColormap(phase_colours(np.linspace(0, 2 * np.pi, 256, endpoint=False)))
        return ScalarMappable(Normalize(low, low + covariate.period), cyclic)
    if covariate.kind != "category":
        return ScalarMappable(Normalize(low, high), "viridis")
    count = max(len(centres), 1)
    colours = to_rgba_array(GROUP_COLOURS)[:count]
    if count > len(colours):
        colours = colormaps["turbo"](np.linspace(0.05, 0.95, count))
    elif covariate.labels[:1] == (REST,):
        colours = to_rgba_array([FAINT, GROUP_COLOURS[0]])
    return ScalarMappable(Normalize(-0.5, count - 0.5), ListedColormap(colours))


def covariate_colours(covariate: Aligned, values: np.ndarray, missing: str = FAINT) -> np.ndarray:
    """RGBA for values of the covariate, such as its `values` or its `centres`."""
    colours = covariate_scale(covariate).to_rgba(np.nan_to_num(values))
    return np.where(np.isfinite(values)[:, None], colours, to_rgba(missing))


def draw_covariate_key(axes: Axes, covariate: Aligned, label: str | None = None) -> None:
    """The key to those colours. It takes its room from the right of `axes`."""
    key = beside(axes)
    draw_colour_bar(key, covariate_scale(covariate), covariate.title if label is None else label)
    mark_conditions(key.yaxis, covariate, covariate.centres)


def mark_conditions(axis: Axis, covariate: Aligned, places: np.ndarray) -> None:
    """Ticks for conditions that stand at `places`. Bins that stand at their own values keep round ticks."""
    if covariate.edges is None or places is not covariate.centres:
        mark_labels(axis, covariate.labels, places, upright=covariate.kind == "category")
    elif covariate.period and covariate.unit == "deg":
        axis.set_ticks(np.linspace(covariate.edges[0], covariate.edges[-1], 5))


def mark_labels(axis: Axis, labels: tuple[str, ...], places: np.ndarray, upright: bool) -> None:
    """As many of the labels as the axis has room for."""
    across, box = axis is axis.axes.xaxis, axis.axes.bbox
    inches = (box.width if across else box.height) / axis.figure.dpi
    texts = shortened(labels)
    width = LETTER * (1.5 + max(map(len, texts), default=0))
    upright = across and upright and width * len(texts) > inches and width > 5 * LETTER
    pitch = width if across and not upright else LINE
    step = max(int(np.ceil(len(texts) * pitch / inches - 0.15)), 1)
    step = next((even for even in range(step, 2 * step) if len(texts) % even == 0), step)
    axis.set_ticks(places[::step], texts[::step], rotation=90 if upright else 0)


def shortened(labels: tuple[str, ...], letters: int = 13) -> list[str]:
    """Long labels without the beginning and the end that all share, such as "scene_" and ".png"."""
    if len(labels) > 1 and max(map(len, labels)) > letters:
        head, tail = (_shared_words([label[::way] for label in labels]) for way in (1, -1))
        labels = tuple(label[head : len(label) - tail] or label for label in labels)
    half = letters // 2
    return [
        literal(one if len(one) <= letters else f"{one[: letters - half - 1]}…{one[-half:]}", letters)
        for one in labels
    ]


def _shared_words(labels: list[str]) -> int:
    """How many letters of whole words all labels begin with."""
    words = zip(*(re.findall(r"[^\W\d_]+|\d+|.", label) for label in labels), strict=False)
    return sum(len(word[0]) for word in takewhile(lambda word: len(set(word)) == 1, words))


def covariate_bands(result: Result) -> Bands:
    """A band of colour for each covariate, for the top of a raster."""
    lanes = list(result.covariates.values())[:MOST_LANES]
    return {f"{one.name} ": covariate_colours(one, one.values, EMPTY) for one in reversed(lanes)}


def draw_lanes(axes: Axes, result: Result, names: list[str], frames: range | None = None) -> None:
    """These covariates over time, from the top down: conditions as colours, and measurements as lines."""
    span_time(axes, result, frames)
    left, right = axes.get_xlim()
    shown = slice(frames.start, frames.stop) if frames else slice(None)
    for row, covariate in enumerate(map(result.covariates.named, names)):
        if covariate.edges is None:
            colours = in_time(result, covariate_colours(covariate, covariate.values, EMPTY), frames)
            picture = (np.nan_to_num(colours)[None] * 255).astype(np.uint8)
            axes.imshow(
                picture, aspect="auto", interpolation="none", extent=(left, right, row + 0.3, row - 0.3)
            )
            continue
        step = -(-len(covariate.values[shown]) // (8 * MOST_COLUMNS))
        times, values = time_of(result)[shown][::step], covariate.values[shown][::step]
        low, high = covariate.edges[[0, -1]]
        heights = row + 0.42 - 0.84 * ((values - low) / (high - low or 1)).clip(0, 1)
        if covariate.period:
            axes.scatter(
                times, heights, 1.5, covariate_colours(covariate, values), linewidths=0, rasterized=True
            )
        else:
            paused = np.diff(times, prepend=times[0]) > 4 * step * time_scale(result)[0]
            axes.plot(times, np.where(paused, np.nan, heights), color=INK, linewidth=0.6, rasterized=True)
        for value, height in ((high, row - 0.3), (low, row + 0.3)):
            where = {"va": "center", "transform": axes.get_yaxis_transform()}
            axes.text(1.006, height, f"{value:.3g}", where, size=FONT_SIZE - 2, color=INK)
    axes.set(xlim=(left, right), ylim=(len(names) - 0.5, -0.5))
    axes.set_yticks(range(len(names)), [literal(name, 18) for name in names])
    axes.tick_params("y", length=0, labelcolor=INK)
    axes.spines["left"].set_visible(False)
