"""Events and ensembles on the cells, in the colours and marks that the report gives them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ... import drawing
from ...imaging.labels import rows_of
from ..session import Session
from ..spacing import disc_width
from .colours import GREY, WHITE, Colouring, Legend, Signs, Strokes, faded, rgba_of, scaled

# Signs stay as large as among this many cells, however small the cells are.
_MOST_CELLS_ACROSS = 18
# napari's name and a letter for each of the report's markers of ensembles.
_SYMBOLS = {
    "o": ("disc", ""),
    "s": ("square", " ■"),
    "D": ("diamond", " ◆"),
    "^": ("triangle_up", " ▲"),
    "v": ("triangle_down", " ▼"),
}


def kind_colours(events: pd.DataFrame) -> np.ndarray:
    palette = {kind: rgba_of(colour) for kind, colour in drawing.KIND_COLOURS.items()}
    return np.reshape([palette[kind] for kind in events["kind"]], (-1, 4))


def kind_legend(events: pd.DataFrame) -> Legend:
    kinds = events.drop_duplicates("kind")
    return Legend("swatches", "Events", kind_colours(kinds), tuple(kinds["kind"]))


def ensemble_legend(numbers: np.ndarray) -> Legend:
    labels = tuple(f"{number}{_SYMBOLS[drawing.ensemble_marker(number)][1]}" for number in numbers)
    return Legend("swatches", "Ensembles", drawing.group_colours(numbers), labels)


def by_onset(session: Session, event: int) -> Colouring:
    assert session.result is not None
    onsets = drawing.event_onsets(session.result, event)
    row = session.result.toolbox["events"].query("event == @event")
    title, delays = drawing.onset_delays(onsets)
    colouring = scaled(title, session.of_cells(delays), "plasma")
    signs, strokes = _starts(session, row, WHITE[None], size=1.8, length=0.3)
    hint = "When each cell joins. Grey ones take no part."
    if len(signs.places):
        hint += f" The star is its {'origin' if row['kind'].item() == 'wave' else 'middle'}."
    frames = session.of_cells(onsets["onset_frame"])
    return replace(colouring, hint=hint, strokes=strokes, signs=signs, onsets=frames)


def by_origin(session: Session) -> Colouring:
    assert session.result is not None
    events, cells = session.result.toolbox["events"], len(session.outputs.places)
    signs, strokes = _starts(session, events, kind_colours(events), size=1.2, length=0.15)
    hint = "A star where each wave starts, or amid each patch or burst."
    return Colouring(np.tile(GREY, (cells, 1)), kind_legend(events), hint, strokes, signs)


def by_ensemble(session: Session, only: int | None = None) -> Colouring:
    """Each cell in the colour of its strongest ensemble, with a mark for any other."""
    result, cells = session.result, session.outputs.cells
    assert result is not None
    assert cells is not None
    members = drawing.ensemble_members(result)
    members = members[members["label"].isin(cells.numbers) & (only is None or members["ensemble"] == only)]
    rows, numbers = rows_of(cells.numbers, members["label"].to_numpy()), members["ensemble"].to_numpy(int)
    depth, colours = members.groupby("label").cumcount().to_numpy(), drawing.group_colours(numbers)
    rgba, first = np.tile(GREY, (len(cells.numbers), 1)), depth == 0
    rgba[rows[first]] = colours[first]
    legend = ensemble_legend(np.unique(numbers))
    if only is not None:
        weights = members.set_index("label")["weight"].reindex(cells.numbers).to_numpy(float)
        return Colouring(faded(rgba, weights), legend, "Faint cells take less part, grey ones none.")
    symbols = np.array([_SYMBOLS[drawing.ensemble_marker(number)][0] for number in numbers])
    marked = ~first | (symbols != "disc")
    colours[first] = WHITE
    places, sizes = cells.positions[rows, -2:], 0.7 / np.sqrt(1 + depth)
    signs = Signs(places[marked], colours[marked], symbols[marked].tolist(), sizes[marked])
    hint = "" if first.all() else "A dot within a cell is its second ensemble."
    return Colouring(rgba, legend, hint, signs=signs)


def _starts(
    session: Session, events: pd.DataFrame, colours: np.ndarray, size: float, length: float
) -> tuple[Signs, dict[str, Strokes]]:
    """Stars at the origins, and arrows whose `length` is a share of the tissue's width."""
    origins, direction = events[["origin_y", "origin_x"]].to_numpy(float), events["direction"].to_numpy(float)
    across = np.ptp(session.outputs.places[:, -2:], axis=0).max()
    reach = length * across
    size *= max(across / _MOST_CELLS_ACROSS / disc_width(session.outputs.places), 1)
    vectors = np.stack([origins, reach * np.column_stack([np.sin(direction), np.cos(direction)])], axis=1)
    placed, directed = np.isfinite(origins).all(axis=1), np.isfinite(vectors).all(axis=(1, 2))
    signs = Signs(origins[placed], colours[placed], ["star"] * placed.sum(), np.full(placed.sum(), size))
    return signs, {"headings": Strokes(vectors[directed], colours[directed], size / 10)}
