"""A covariate on the cells and on the frames, in the colours that the report gives it."""

import numpy as np

from ...drawing.covariate_cells import preference_colours
from ...drawing.covariate_colours import covariate_colours, covariate_scale
from ...dynamics.covariates.alignment import Aligned
from ..session import Session
from .colours import GREY, Colouring, Legend, number_text, wheel


def by_value(covariate: Aligned) -> Colouring:
    """For each frame."""
    rgba = covariate_colours(covariate, covariate.values)
    rgba[np.isnan(covariate.values)] = GREY
    return Colouring(rgba, _legend(covariate, covariate.title))


def by_preference(session: Session, name: str) -> Colouring:
    result = session.result
    assert result is not None
    tuned = session.of_cells(result.covariates.tuning(name)["significant"]) == 1
    rgba = np.column_stack([session.of_cells(part) for part in preference_colours(result, name).T])
    axis = result.covariates.axis_of(name)
    hint = "What each cell answers to most. Faint cells are weakly tuned, grey ones not."
    return Colouring(np.where(tuned[:, None], rgba, GREY), _legend(axis, f"Preferred {axis.title}"), hint)


def value_text(covariate: Aligned, frame: int) -> str:
    """Its value in a frame, or nothing where it has none."""
    value = covariate.values[frame : frame + 1]
    if not np.isfinite(value).any():
        return ""
    return (
        number_text(value[0])
        if covariate.edges is not None
        else covariate.labels[covariate.condition_of(value)[0]]
    )


def _legend(covariate: Aligned, title: str) -> Legend:
    scale = covariate_scale(covariate)
    if covariate.kind == "category":
        return Legend("swatches", title, scale.to_rgba(covariate.centres), covariate.labels)
    low, high = scale.get_clim()
    if covariate.period:
        return wheel(title, tuple(map(number_text, np.linspace(low, high, 4, endpoint=False))))
    return Legend("bar", title, scale.cmap(np.linspace(0, 1, 256)), (number_text(low), number_text(high)))
