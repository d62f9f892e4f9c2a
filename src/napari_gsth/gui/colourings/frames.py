"""Every way to colour the frames of a result."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...result import LoopSummary, Result
from ..selection import preference_key
from ..session import Session
from .colours import Colouring, named, phase_colours, scaled, wheel
from .covariates import by_value


def ways_to_colour_frames(
    session: Session, loop: LoopSummary | None
) -> dict[str, tuple[str, Callable[[], Colouring]]]:
    """The name and the colouring of each. A covariate has the key that it has among the cells' colourings."""
    if (result := session.result) is None:
        return {}
    ways = {"time": ("time", partial(_by_time, result))}
    if loop is not None:
        ways["phase"] = "phase", partial(by_frame_phase, result, loop)
    ways |= {preference_key(name): (name, partial(by_value, one)) for name, one in session.covariates.items()}
    ways["state"] = "state", partial(_by_state, result)
    if session.annotations.intervals:
        ways["annotation"] = "interval", partial(_by_interval, session)
    return dict(ways)


def by_frame_phase(result: Result, loop: LoopSummary) -> Colouring:
    return Colouring(phase_colours(result.frames[loop.phase_column].to_numpy(float)), wheel())


def _by_time(result: Result) -> Colouring:
    times = result.times
    title, values = ("Frame", np.arange(len(result.frames))) if times is None else ("Time (s)", times)
    # This map is equally bright throughout, so no frame is lost against a dark or a light theme.
    return scaled(title, values, "CET-I1")


def _by_state(result: Result) -> Colouring:
    states = result.frames["state"].to_numpy()
    return named(
        "State", {f"State {one}": states == one for one in np.unique(states[states >= 0])}, len(states)
    )


def _by_interval(session: Session) -> Colouring:
    notes, frames = session.annotations, session.outputs.n_frames
    return named("Interval", {name: notes.frames_of([name], frames) for name in notes.interval_names}, frames)
