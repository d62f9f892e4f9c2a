"""Colours for cells and for frames, each with the legend that explains them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
import pyqtgraph as pg

from ..annotations import Annotations
from ..drawing.phase import phase_colours as cyclic
from ..imaging.labels import rows_of
from ..result import LoopSummary, Result
from .selection import Selection
from .session import Session

GREY = np.array([0.55, 0.55, 0.55, 0.35])
# Okabe and Ito's colours, which readers with any colour vision tell apart, and two more.
_DISTINCT = (
    "#56b4e9",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#f0e442",
    "#0072b2",
    "#d55e00",
    "#9467bd",
    "#8c564b",
)
# The weakest member of a loop must still be seen against the movie.
FAINTEST = 0.3


@dataclass(frozen=True, eq=False)
class Legend:
    kind: Literal["wheel", "bar", "swatches"]
    title: str
    colours: np.ndarray
    labels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Colouring:
    rgba: np.ndarray
    """A row of values from 0 to 1 for each cell of the session's outputs, or for each frame."""
    legend: Legend


@cache
def colour_table(name: str) -> np.ndarray:
    return pg.colormap.get(name).getLookupTable(nPts=256, alpha=True, mode="float")


def phase_colours(phase: np.ndarray) -> np.ndarray:
    """The report's colours of phase. NaN is grey."""
    return np.where(np.isnan(phase)[:, None], GREY, cyclic(phase))


def distinct_colour(index: int) -> np.ndarray:
    return np.array(pg.mkColor(_DISTINCT[index % len(_DISTINCT)]).getRgbF())


def loop_title(session: Session, loop: LoopSummary) -> str:
    """The loop's name, with a warning wherever it is no finding or is out of date."""
    cautions = [loop.verdict] * (not loop.significant) + ["out of date"] * session.is_stale
    name = session.annotations.note_on(loop.id).name or f"Loop {loop.id}"
    return f"{name} ({', '.join(cautions)})" if cautions else name


def cell_colouring(session: Session, selection: Selection) -> Colouring | None:
    """The colours that the selection asks for, where there is anything to show."""
    if selection.colour_by not in cell_colour_choices(session, selection):
        return None
    return CELL_COLOURS[selection.colour_by][1](session, selection)


def cell_colour_choices(session: Session, selection: Selection) -> list[str]:
    if session.outputs.cells is None:
        return []
    columns = () if session.result is None else session.result.cells.columns
    possible = {
        "phase": selection.loop is not None,
        "activity": selection.frames is not None,
        "state": f"state{selection.state}_contrast" in columns,
        "ensemble": "ensemble" in columns,
        "groups": bool(session.annotations.groups),
        "quality": "quality" in columns,
    }
    return [name for name in CELL_COLOURS if possible[name]]


def frame_colouring(by: str, result: Result, annotations: Annotations, loop: LoopSummary | None) -> Colouring:
    frames, times = len(result.frames), result.times
    if by == "phase" and loop is not None:
        return Colouring(phase_colours(result.frames[loop.phase_column].to_numpy(float)), _wheel("Phase"))
    if by == "state":
        return _classes("State", result.frames["state"].to_numpy(float), "State")
    if by == "annotation":
        names = annotations.interval_names
        return _named("Interval", names, [annotations.frames_of([name], frames) for name in names], frames)
    # This map is equally bright throughout, so no frame is lost against a dark or a light theme.
    title, values = ("Frame", np.arange(frames)) if times is None else ("Time (s)", times)
    return _scaled(title, values, "CET-I1", None, None)


def _column(session: Session, values: object) -> np.ndarray:
    """Values for the result's cells, in the order of the cells shown. NaN for those that were left out."""
    assert session.result is not None
    assert session.outputs.cells is not None
    rows = rows_of(session.result.cells["label"].to_numpy(), session.outputs.cells.numbers)
    known = session.result.cells[values] if isinstance(values, str) else values
    return np.append(np.asarray(known, float), np.nan)[rows]


def _by_phase(session: Session, selection: Selection) -> Colouring:
    loop = selection.loop
    assert loop is not None
    member = _column(session, loop.member_column) == 1
    strength = _column(session, loop.participation_column)[member]
    rgba = phase_colours(np.where(member, _column(session, loop.phase_column), np.nan))
    rgba[member, 3] = FAINTEST + (1 - FAINTEST) * strength / max(strength.max(initial=0), 1e-9)
    return Colouring(
        rgba, _wheel("When in the lap each cell peaks. Faint cells take less part, grey ones none.")
    )


def _by_activity(session: Session, selection: Selection) -> Colouring:
    assert session.result is not None
    assert selection.frames is not None
    count = selection.frames.sum()
    mean = (selection.frames / count).astype(np.float32) @ session.result.traces
    return _scaled(f"Mean dF/F in {count} frames", _column(session, mean), "inferno", None, None)


def _by_state(session: Session, selection: Selection) -> Colouring:
    contrast = _column(session, f"state{selection.state}_contrast")
    reach = float(np.nanmax(np.abs(contrast)))
    return _scaled(f"State {selection.state} against the rest (SD)", contrast, "CET-D1", -reach, reach)


def _by_ensemble(session: Session, selection: Selection) -> Colouring:
    return _classes("Ensembles", _column(session, "ensemble"), "Ensemble")


def _by_group(session: Session, selection: Selection) -> Colouring:
    assert session.outputs.cells is not None
    groups, numbers = session.annotations.groups, session.outputs.cells.numbers
    masks = [np.isin(numbers, group.labels) for group in groups]
    return _named("Groups", [group.name for group in groups], masks, len(numbers))


def _by_quality(session: Session, selection: Selection) -> Colouring:
    return _scaled("Quality of the trace", _column(session, "quality"), "viridis", None, None)


CELL_COLOURS: dict[str, tuple[str, Callable[[Session, Selection], Colouring]]] = {
    "phase": ("Phase", _by_phase),
    "activity": ("Mean activity", _by_activity),
    "state": ("State contrast", _by_state),
    "ensemble": ("Ensemble", _by_ensemble),
    "groups": ("Group", _by_group),
    "quality": ("Quality", _by_quality),
}


def _wheel(title: str) -> Legend:
    return Legend("wheel", title, phase_colours(np.linspace(0, 2 * np.pi, 256, endpoint=False)))


def _looked_up(table: str, shares: np.ndarray) -> np.ndarray:
    rgba = colour_table(table)[(np.nan_to_num(shares).clip(0, 1) * 255).round().astype(int)]
    rgba[np.isnan(shares)] = GREY
    return rgba


def _scaled(title: str, values: np.ndarray, table: str, low: float | None, high: float | None) -> Colouring:
    known = pd.Series(values)
    low, high = known.min() if low is None else low, known.max() if high is None else high
    labels = tuple(f"{value:.0f}" if abs(value) >= 100 else f"{value:.2g}" for value in (low, high))
    rgba = _looked_up(table, (values - low) / (high - low or 1))
    return Colouring(rgba, Legend("bar", title, colour_table(table), labels))


def _classes(title: str, values: np.ndarray, word: str) -> Colouring:
    """Negative and missing values belong to no class."""
    found = np.unique(values[values >= 0]).astype(int)
    return _named(title, [f"{word} {one}" for one in found], [values == one for one in found], len(values))


def _named(title: str, names: Sequence[str], masks: Sequence[np.ndarray], count: int) -> Colouring:
    rgba = np.tile(GREY, (count, 1))
    colours = np.reshape([distinct_colour(index) for index in range(len(names))], (-1, 4))
    for mask, colour in zip(masks, colours, strict=True):
        rgba[mask] = colour
    return Colouring(rgba, Legend("swatches", title, colours, tuple(names)))
