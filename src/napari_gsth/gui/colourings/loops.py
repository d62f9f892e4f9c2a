"""A loop on the cells: their phases, the path of its activity, and the centres that it turns round."""

from dataclasses import replace

import numpy as np

from ...imaging.labels import rows_of
from ...result import LoopSummary
from ..session import Session
from ..travel import arrows, flow_edges, segments
from .colours import WHITE, Colouring, Signs, Strokes, faded, phase_colours, scaled, wheel


def by_phase(session: Session, loop: LoopSummary) -> Colouring:
    member = session.of_cells(loop.member_column) == 1
    strength = np.where(member, session.of_cells(loop.participation_column), np.nan)
    rgba = faded(phase_colours(session.of_cells(loop.phase_column)), strength)
    where = "Where on the ring" if loop.kind == "ring" else "When in the lap"
    hint = f"{where} each cell peaks. Faint cells take less part, grey ones none."
    strokes = {} if loop.kind == "ring" else _flow(session, loop, rgba)
    if not loop.centres:
        return Colouring(rgba, wheel(), hint, strokes)
    places, count = np.array([(centre.y, centre.x) for centre in loop.centres]), len(loop.centres)
    stars = Signs(places, np.tile(WHITE, (count, 1)), ["star"] * count, np.full(count, 1.5))
    hint += " It turns round the star, along the white line."
    return Colouring(rgba, wheel(), hint, strokes | {"cycle": _cycles(session, loop)}, stars)


def by_influence(session: Session, loop: LoopSummary) -> Colouring:
    colouring = scaled("Influence (%)", 100 * session.of_cells(loop.influence_column), "viridis")
    return replace(colouring, hint="Each cell's share in holding the loop open.")


def _flow(session: Session, loop: LoopSummary, rgba: np.ndarray) -> dict[str, Strokes]:
    cells, places = session.outputs.cells, session.outputs.places
    assert cells is not None
    assert session.result is not None
    rows, strength = flow_edges(session.result, loop, cells.numbers)
    # Regions leave no gaps in which an edge of their own colour could be seen.
    colours = rgba[rows[:, 0]] if cells.kind == "cells" else np.array([1, 1, 1, 0.3])
    return {
        "edges": Strokes(segments(places, rows), colours, 1 / 20),
        "arrows": Strokes(arrows(places, rows, strength), WHITE, 0.32),
    }


def _cycles(session: Session, loop: LoopSummary) -> Strokes:
    assert session.outputs.cells is not None
    assert session.result is not None
    table = session.result.toolbox["centre_cycles"].query("loop == @loop.id")
    cycles = [labels.to_numpy() for _, labels in table.groupby("centre")["label"]]
    pairs = np.vstack([np.column_stack([labels, np.roll(labels, -1)]) for labels in cycles])
    rows = rows_of(session.outputs.cells.numbers, pairs)
    return Strokes(segments(session.outputs.places[:, -2:], rows[(rows >= 0).all(axis=1)]), WHITE, 0.2)
