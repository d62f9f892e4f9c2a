"""Every way to colour the cells that the session and the selection allow."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..selection import Selection, preference_key
from ..session import Session
from . import covariates, events, loops
from .colours import Colouring, named, scaled

# Columns of the table of cells that are shown as they are.
MEASURES = {
    "transients_per_min": "Transients a minute",
    "transients_per_frame": "Transients a frame",
    "transient_size": "Transient size (dF/F)",
    "events": "Events joined",
    "confidence": "Confidence",
    "snr": "Signal to noise",
    "quality": "Quality of the trace",
}


class Way(NamedTuple):
    name: str
    """In the list of colourings."""
    colouring: Callable[[], Colouring]
    title: str = ""
    """On the picture, where the name would not do."""


def ways_to_colour(session: Session, selection: Selection) -> dict[str, Way]:
    """Under the keys that `Selection.colour_by` takes."""
    if session.outputs.cells is None:
        return {}
    caution = "" if session.is_current else " (out of date)"
    ways = dict(_of_loop(session, selection))
    ways |= {key: way._replace(title=way.name + caution) for key, way in _of_result(session, selection)}
    if session.annotations.groups:
        ways["groups"] = Way("Groups", partial(_by_group, session), "Groups")
    return ways


def _of_loop(session: Session, selection: Selection) -> Iterator[tuple[str, Way]]:
    if (loop := selection.loop) is None or session.result is None:
        return
    title = session.loop_title(loop)
    yield "phase", Way("Phase", partial(loops.by_phase, session, loop), title)
    if loop.influence_column in session.result.cells:
        yield "influence", Way("Influence", partial(loops.by_influence, session, loop), title)


def _of_result(session: Session, selection: Selection) -> Iterator[tuple[str, Way]]:
    if (result := session.result) is None:
        return
    event, ensemble, state, frames = selection.event_id, selection.ensemble, selection.state, selection.frames
    for name in result.covariates:
        yield preference_key(name), Way(f"Preferred {name}", partial(covariates.by_preference, session, name))
    if event is not None:
        yield "onset", Way(f"Event {event}", partial(events.by_onset, session, event))
    if "events" in result.toolbox and result.toolbox["events"]["origin_x"].notna().any():
        yield "origins", Way("Where events start", partial(events.by_origin, session))
    if ensemble is not None:
        yield "members", Way(f"Ensemble {ensemble}", partial(events.by_ensemble, session, ensemble))
    if "ensemble" in result.cells and (result.cells["ensemble"] >= 0).any():
        yield "ensemble", Way("Ensembles", partial(events.by_ensemble, session))
    if f"state{state}_contrast" in result.cells:
        yield "state", Way(f"State {state}", partial(_by_state, session, state))
    if frames is not None:
        yield "activity", Way("Mean activity", partial(_by_activity, session, frames))
    for column, name in MEASURES.items():
        if column in result.cells and result.cells[column].notna().any():
            yield column, Way(name, partial(_by_measure, session, column))


def _by_measure(session: Session, column: str) -> Colouring:
    return scaled(MEASURES[column], session.of_cells(column), "viridis")


def _by_activity(session: Session, frames: np.ndarray) -> Colouring:
    assert session.result is not None
    mean = (frames / frames.sum()).astype(np.float32) @ session.result.traces
    colouring = scaled("Mean dF/F", session.of_cells(mean), "inferno")
    return replace(colouring, hint=f"In the {frames.sum():,} chosen frames.")


def _by_state(session: Session, state: int | None) -> Colouring:
    contrast = session.of_cells(f"state{state}_contrast")
    reach = float(np.nanmax(np.abs(contrast)))
    return scaled("Against the other frames (SD)", contrast, "CET-D1", (-reach, reach))


def _by_group(session: Session) -> Colouring:
    assert session.outputs.cells is not None
    numbers = session.outputs.cells.numbers
    masks = {group.name: np.isin(numbers, group.labels) for group in session.annotations.groups}
    return named("Groups", masks, len(numbers))
