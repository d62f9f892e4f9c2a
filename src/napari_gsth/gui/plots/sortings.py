"""The orders in which the raster can show the cells."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ...drawing.covariate_cells import preferred_values
from ...drawing.events import event_onsets
from ...drawing.phase import phase_order
from ...result import LoopSummary, Result
from ..selection import Selection, preference_key

Ranks = Callable[[], np.ndarray | pd.Series]
"""A value for each of the result's cells. The least is at the top, and NaN at the bottom."""


def sortings(result: Result | None, selection: Selection) -> dict[str, tuple[str, Ranks | None]]:
    """The name and the ranks of each, the most telling first."""
    ways: dict[str, tuple[str, Ranks | None]] = {}
    if result is not None:
        cells = result.cells
        if selection.loop is not None:
            ways["phase"] = "phase", partial(_by_phase, cells, selection.loop)
        if "similarity" in cells:
            ways["similarity"] = "similarity", lambda: cells["similarity"]
        if (event := selection.event_id) is not None:
            ways["onset"] = "onset", lambda: event_onsets(result, event)["onset_frame"]
        if "ensemble" in cells and (cells["ensemble"] >= 0).any():
            ways["ensemble"] = "ensemble", lambda: cells["ensemble"].where(cells["ensemble"] >= 0)
        for name in result.covariates:
            ways[preference_key(name)] = name, partial(_by_preference, result, name)
        ways["quality"] = "quality", lambda: -cells["quality"]
    return ways | {"label": ("number", None)}


def _by_phase(cells: pd.DataFrame, loop: LoopSummary) -> np.ndarray:
    phase, member = cells[loop.phase_column].to_numpy(float), cells[loop.member_column].to_numpy(bool)
    # A ring has no first cell, so its rows run from phase 0, as the plot of its phase does.
    ring = np.lexsort([phase % (2 * np.pi), ~member])
    return np.argsort(ring if loop.kind == "ring" else phase_order(phase, member))


def _by_preference(result: Result, name: str) -> np.ndarray:
    return np.where(result.covariates.tuning(name)["significant"], preferred_values(result, name), np.nan)
