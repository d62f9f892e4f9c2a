"""Colours for values, each with its key: a colour bar, a list of categories or a wheel of phases."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar, make_axes
from matplotlib.colors import ListedColormap, NoNorm, to_rgba

from .canvas import FAINT, FONT_SIZE, GROUP_COLOURS, INK, MUTED, group_colours, literal
from .phase import phase_colours

WHEEL_PIXELS = 96


def colour_by(axes: Axes, values: np.ndarray | pd.Series, name: str, cmap: str | None = None) -> np.ndarray:
    """RGBA for each value, grey where it is missing. The key takes its room from the right of `axes`.

    Without a `cmap`, values whose name ends in "phase" are radians, and words, truth values and a few whole
    numbers are categories. A negative whole number belongs to none.
    """
    values = pd.Series(values).infer_objects()
    few = values.dtype.kind in "iu" and values[values >= 0].nunique() <= len(GROUP_COLOURS)
    if values.dtype.kind not in "fiu":
        return _categories(axes, values.map(str, na_action="ignore"), name)
    if few and cmap is None:
        return _categories(axes, values.where(values >= 0).astype("Int64"), name)
    numbers = values.to_numpy(float, na_value=np.nan)
    if cmap is None and name.endswith("phase"):
        draw_wheel(axes)
        colours = phase_colours(numbers)
    else:
        scale = ScalarMappable(cmap=colormaps[cmap or "viridis"])
        colours = scale.to_rgba(np.ma.masked_invalid(numbers))
        draw_colour_bar(beside(axes), scale, name)
    return np.where(np.isfinite(numbers)[:, None], colours, to_rgba(FAINT))


def draw_colour_bar(key: Axes, scale: ScalarMappable, label: str) -> Colorbar:
    """Fill the axes `key` with the colours of an image or another scale."""
    bar = Colorbar(key, scale)
    bar.set_label(literal(label, 40), size=FONT_SIZE - 1, color=INK)
    key.tick_params(labelsize=FONT_SIZE - 1, colors=MUTED, length=2)
    key.spines[:].set_color(FAINT)
    return bar


def draw_wheel(axes: Axes) -> None:
    """The key to `phase_colours`, beside these axes. The phase runs clockwise from the top."""
    key = beside(axes, 0.95, 1)
    down, right = np.mgrid[-1 : 1 : WHEEL_PIXELS * 1j, -1 : 1 : WHEEL_PIXELS * 1j]
    ring = (0.19 - abs(np.hypot(down, right) - 0.8)) * WHEEL_PIXELS / 2
    key.imshow(phase_colours(np.arctan2(right, -down), ring), extent=(-1, 1, -1, 1), interpolation="none")
    key.set(xlim=(-1.45, 1.45), ylim=(-1.45, 1.45))
    key.set_axis_off()
    for x, y, text in ((0, 1.2, "0"), (1.22, 0, "¼"), (0, -1.27, "½"), (-1.22, 0, "¾"), (0, 0, "turn")):
        key.text(x, y, text, size=FONT_SIZE - 1, color=INK, ha="center", va="center")


def _categories(axes: Axes, values: pd.Series, name: str) -> np.ndarray:
    """The commonest categories in their own order, as many as there are colours."""
    shown = values.value_counts().index[: len(GROUP_COLOURS)].sort_values()
    if len(shown):
        scale = ScalarMappable(NoNorm(0, len(shown) - 1), ListedColormap(GROUP_COLOURS[: len(shown)]))
        labels = [literal(value, 12) for value in shown]
        bar = draw_colour_bar(beside(axes), scale, name)
        bar.set_ticks(range(len(shown)), labels=labels)
    return group_colours(shown.get_indexer(values))


def beside(axes: Axes, inches: float = 0.65, aspect: float = 25) -> Axes:
    """New axes, `aspect` times as tall as wide, in a strip that is taken from the right of these.

    The defaults suit a colour bar.
    """
    share = min(inches * axes.figure.dpi / axes.bbox.width, 0.3)
    return make_axes(axes, fraction=share, pad=0.03, shrink=0.7, aspect=aspect, panchor=False)[0]
