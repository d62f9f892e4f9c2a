"""What a colouring consists of, and the ways from values to colours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
import pyqtgraph as pg

from ...drawing.phase import phase_colours as cyclic

GREY = np.array([0.55, 0.55, 0.55, 0.35])
WHITE = np.ones(4)
# Okabe and Ito's colours, which readers with any colour vision tell apart, and two more.
_DISTINCT = "#56b4e9 #e69f00 #009e73 #cc79a7 #f0e442 #0072b2 #d55e00 #9467bd #8c564b"
# The weakest member of a loop must still be seen against the movie.
FAINTEST = 0.3


@dataclass(frozen=True, eq=False)
class Legend:
    kind: Literal["wheel", "bar", "swatches"]
    title: str
    colours: np.ndarray
    labels: tuple[str, ...]
    """A wheel's quarters, a bar's ends, or a name for each swatch."""


@dataclass(frozen=True, eq=False)
class Strokes:
    vectors: np.ndarray
    """The start and the step of each, in pixels."""
    colours: np.ndarray
    width: float
    """As a share of a cell's."""


@dataclass(frozen=True, eq=False)
class Signs:
    places: np.ndarray
    """The y and x of each, in pixels."""
    colours: np.ndarray
    symbols: Sequence[str]
    """By napari's names."""
    sizes: np.ndarray
    """As shares of a cell's width."""


@dataclass(frozen=True, eq=False)
class Colouring:
    """All that the layers, the video and a saved picture need to show a selection."""

    rgba: np.ndarray
    """A row of values from 0 to 1 for each cell of the session's outputs, or for each frame."""
    legend: Legend
    hint: str = ""
    """How to read it."""
    strokes: Mapping[str, Strokes] = field(default_factory=dict)
    """Lines and arrows on the cells, under the role of their layer."""
    signs: Signs | None = None
    onsets: np.ndarray | None = None
    """The frame from which each cell has its colour, while an event plays."""

    def at(self, frame: int) -> np.ndarray:
        return self.rgba if self.onsets is None else np.where((self.onsets > frame)[:, None], GREY, self.rgba)


@cache
def colour_table(name: str) -> np.ndarray:
    return pg.colormap.get(name).getLookupTable(nPts=256, alpha=True, mode="float")


def phase_colours(phase: np.ndarray) -> np.ndarray:
    """The report's colours of phase. NaN is grey."""
    return np.where(np.isnan(phase)[:, None], GREY, cyclic(phase))


def rgba_of(colour: str) -> np.ndarray:
    return np.array(pg.mkColor(colour).getRgbF())


def distinct_colour(index: int) -> np.ndarray:
    colours = _DISTINCT.split()
    return rgba_of(colours[index % len(colours)])


def number_text(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}" if abs(value) >= 10 else f"{value:.2g}"


def wheel(title: str = "Phase (turns)", quarters: tuple[str, ...] = ("0", "¼", "½", "¾")) -> Legend:
    return Legend("wheel", title, cyclic(np.linspace(0, 2 * np.pi, 256, endpoint=False)), quarters)


def scaled(title: str, values: np.ndarray, table: str, ends: tuple[float, float] | None = None) -> Colouring:
    """Along a colour map, by default from the least value to the greatest. NaN is grey."""
    low, high = ends or (pd.Series(values).min(), pd.Series(values).max())
    if low == high:
        return named(title, {number_text(low): ~np.isnan(values)}, len(values))
    shares = (values - low) / (high - low)
    rgba = colour_table(table)[(np.nan_to_num(shares).clip(0, 1) * 255).round().astype(int)]
    rgba[np.isnan(shares)] = GREY
    return Colouring(rgba, Legend("bar", title, colour_table(table), (number_text(low), number_text(high))))


def named(title: str, masks: Mapping[str, np.ndarray], count: int) -> Colouring:
    """A colour for each name. What no mask holds is grey."""
    rgba = np.tile(GREY, (count, 1))
    colours = np.reshape([distinct_colour(index) for index in range(len(masks))], (-1, 4))
    for mask, colour in zip(masks.values(), colours, strict=True):
        rgba[mask] = colour
    return Colouring(rgba, Legend("swatches", title, colours, tuple(masks)))


def faded(rgba: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """The weaker, the fainter. Where the strength is NaN, grey."""
    shares = strength / max(np.nanmax(strength, initial=0), 1e-9)
    opaque = np.column_stack([rgba[:, :3], FAINTEST + (1 - FAINTEST) * shares.clip(0)])
    return np.where(np.isnan(strength)[:, None], GREY, opaque)
