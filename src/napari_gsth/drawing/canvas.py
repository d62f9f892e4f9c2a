"""Figures in the reports' style, and their embedding in a page.

Panels have fixed places and figures are made without pyplot: layout engines take longer than the
drawing, and pyplot's state cannot be shared with the window's threads.
"""

import base64
import io
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from ..errors import InputError

INK, MUTED, FAINT = "#1c2430", "#667085", "#c9ced6"
ACCENT = "#c2410c"
"""Kept for what has passed a test."""

# Okabe and Ito's colours, which colour-blind readers can tell apart, then some of Paul Tol's.
GROUP_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#f0e442", "#332288", "#999933", "#882255", "#44aa99", "#aa4499"),
)

PAGE_WIDTH = 10.0
"""Inches. A figure of this width fills the page's column."""
FONT_SIZE = 9
# Of the parts of a figure that are pixels: points and lines too many to write one by one.
RASTER_DPI = 130

Box = tuple[float, float, float, float]
"""Left, bottom, width and height, in inches."""


class Sheet(Figure):
    """A figure whose text stays text when it is saved as SVG or PDF, and which a notebook shows."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gsth", "pdf.fonttype": 42}):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(buffer := io.BytesIO(), format="png")
        return buffer.getvalue()


def new_figure(height: float, width: float = PAGE_WIDTH) -> Figure:
    """An empty white figure, with its size in inches."""
    return Sheet((width, height), facecolor="white")


def given_or_new(ax: Axes | None, inches: tuple[float, float]) -> Axes:
    """A caller's axes, or those of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        layout = ConstrainedLayoutEngine(w_pad=0.12, compress=True)
        ax = pyplot.figure(figsize=inches, layout=layout, FigureClass=Sheet).add_subplot()
    elif not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, and is of type {type(ax).__name__}.")
    return ax


def panel(figure: Figure, box: Box, x_label: str = "", y_label: str = "", title: str = "") -> Axes:
    """Styled axes. Labels may hold users' text."""
    width, height = figure.get_size_inches()
    axes = figure.add_axes((box[0] / width, box[1] / height, box[2] / width, box[3] / height))
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(MUTED)
    axes.tick_params(labelsize=FONT_SIZE - 1, colors=MUTED, length=3)
    for axis, label, inches in ((axes.xaxis, x_label, box[2]), (axes.yaxis, y_label, box[3])):
        axis.set_major_locator(MaxNLocator(round(2.5 + inches / 1.5), steps=[1, 2, 5, 10]))
        axis.set_label_text(literal(label, 80), size=FONT_SIZE, color=INK)
    # A title with a given height spares matplotlib from measuring everything beneath it.
    axes.set_title(literal(title, 110), size=FONT_SIZE + 1, color=INK, y=1.0)
    return axes


def literal(text: object, longest: int = 24) -> str:
    """A user's text as matplotlib must be given it: on one line, cut short, with `$` not read as maths."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return (line if len(line) <= longest else line[: longest - 1] + "…").replace("$", r"\$")


def group_colour(number: int) -> str:
    """The colour of a state, ensemble or group. Negative numbers stand for none."""
    return FAINT if number < 0 else GROUP_COLOURS[number % len(GROUP_COLOURS)]


def group_colours(numbers: np.ndarray) -> np.ndarray:
    """RGBA for each state or ensemble number."""
    palette = to_rgba_array([*GROUP_COLOURS, FAINT])
    return palette[np.where(numbers < 0, -1, numbers % len(GROUP_COLOURS))]


def embedded(figure: Figure) -> str:
    """The figure as an SVG data address, for the `src` of an image."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws it with its own fonts
        figure.savefig(buffer, format="svg", dpi=RASTER_DPI, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
