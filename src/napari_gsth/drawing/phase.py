"""How phase is shown, alike in the report and the window: its colours, and the order of the cells."""

from functools import cache
from importlib.metadata import distribution

import numpy as np


def phase_colours(phase: np.ndarray, opacity: np.ndarray | float = 1.0) -> np.ndarray:
    """RGBA for phases in radians; clear for NaN."""
    table = _colour_table()
    colours = table[(np.nan_to_num(phase) / (2 * np.pi) * len(table)).round().astype(int) % len(table)]
    alpha = np.where(np.isnan(phase), 0, np.clip(np.nan_to_num(opacity), 0, 1))
    return np.concatenate([colours, alpha[..., None]], axis=-1)


def phase_order(phase: np.ndarray, member: np.ndarray) -> np.ndarray:
    """Members first, beginning after the longest pause in the lap, so that a wave is one unbroken stripe."""
    peaks = np.sort(phase[member])
    first = peaks[np.diff(peaks, prepend=peaks[-1] - 2 * np.pi).argmax()] if len(peaks) else 0.0
    return np.lexsort([(phase - first) % (2 * np.pi), ~member])


@cache
def _colour_table() -> np.ndarray:
    """Kovesi's cyclic map C6. It is read as a file, since importing pyqtgraph loads Qt."""
    path = distribution("pyqtgraph").locate_file("pyqtgraph/colors/maps/CET-C6.csv")
    return np.loadtxt(str(path), delimiter=",", comments=";", encoding="utf-8")
