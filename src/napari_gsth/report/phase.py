"""The cyclic colours of phase, and their wheel."""

from functools import cache
from importlib.metadata import distribution

import numpy as np
from matplotlib.figure import Figure

from .canvas import FONT_SIZE, INK

WHEEL_PIXELS = 96


def phase_colours(phase: np.ndarray, opacity: np.ndarray | float = 1.0) -> np.ndarray:
    """RGBA for phases in radians; clear for NaN."""
    table = _colour_table()
    colours = table[(np.nan_to_num(phase) / (2 * np.pi) * len(table)).round().astype(int) % len(table)]
    alpha = np.where(np.isnan(phase), 0, np.clip(np.nan_to_num(opacity), 0, 1))
    return np.concatenate([colours, alpha[..., None]], axis=-1)


@cache
def _colour_table() -> np.ndarray:
    """Kovesi's cyclic map C6, as in the window. It is read as a file, since importing pyqtgraph loads Qt."""
    path = distribution("pyqtgraph").locate_file("pyqtgraph/colors/maps/CET-C6.csv")
    return np.loadtxt(str(path), delimiter=",", comments=";", encoding="utf-8")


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
