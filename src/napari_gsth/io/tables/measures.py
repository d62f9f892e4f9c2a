"""Tables with several columns for each ROI, as ImageJ, ZEN, NIS-Elements, MetaFluor and LAS X write them."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import InputError
from ..refusals import pick_index, some
from .headings import label
from .spelling import plain_name, split_humps

_IMAGEJ = (
    "Area|Mean|StdDev|Mode|Min|Max|X|Y|XM|YM|Perim.|BX|BY|Width|Height|Major|Minor|Angle|Circ.|Feret|IntDen|"
    "Median|Skew|Kurt|%Area|RawIntDen|Ch|Slice|Frame|FeretX|FeretY|FeretAngle|MinFeret|AR|Round|Solidity|"
    "MinThr|MaxThr|Length|Group"
)
# ImageJ names a column by the measure and the ROI, as Mean1 or Mean(soma).
_IMAGEJ_NAME = re.compile(rf"(?P<before>{_IMAGEJ})(?:(?P<roi>\d+)|\((?P<named>.+)\))")
_NAME_FORMS = (
    _IMAGEJ_NAME,
    # ZEN's 'Channel1_R2_Area::EGFP_R2_Area!!R', MetaFluor's 'R2 W1 Avg', NIS-Elements' '#2 (340)'
    re.compile(
        r"(?:.*::)?(?P<before>.*?)(?<![a-z])(?P<roi>(?:roi|region|cell|neuron|r|#)[ ._#-]?\d+)"
        r"(?P<after>[^!]*).*",
        re.IGNORECASE,
    ),
    re.compile(r"(?P<roi>.+?) ?[(\[](?P<after>.+)[)\]]"),
    re.compile(r"(?P<before>.+?)[ _.-]?(?P<roi>\d+)(?<!340|380)"),
    re.compile(r"(?P<roi>.+)[ _.-](?P<after>\w+)"),
)
_CHANNEL = (
    r"(?:w|ch|chan|channel|f)_?\d+|(?<!\d)[3-7]\d\d(?:_?nm)?|green|red|[a-z]?[gyrc]fp|fitc|tritc|dapi|cy\d"
    r"|[a-z]*(?:camp|geco|cherry|tomato)[a-z\d]*|fluo_?\d|fura"
)
# ZEN and NIS-Elements number the ROIs of one field, so two columns of a number are two channels.
_OF_ONE_FIELD = re.compile(r"::|^#")
_SOME_LIGHT, _NO_TRACE = 6, 9
# The words of each kind of measure, and how well it serves as a trace. The first that fits counts.
_RANKS = {
    r"area|min(?:imum)?|max(?:imum)?|sd|std|st_?dev|dev(?:iation)?|variance|mode|[xyz]|perim(?:eter)?"
    r"|neuropil|background|bg|baseline|spikes?": _NO_TRACE,
    r"ratio\d*|^r\d$|\d{3}_\d{3}": 0,
    r"d_?f_?f0?": 1,
    r"median|thrs": 3,
    r"raw_int_den": 4,
    r"int_den|sum\d?|integrated|total": 5,
    r"mean|avg|average|raw|^f$": 2,
    rf"intensity|{_CHANNEL}": _SOME_LIGHT,
}

_Grid = dict[str, dict[str, Any]]
"""The column of each measure and ROI."""


@dataclass(frozen=True)
class Measured:
    """`cells` maps the columns that are traces to their ROIs' names. `centres` are those of y and x."""

    cells: dict[Any, str]
    centres: list[tuple[Any, Any]] | None
    notes: list[str]


def one_column_a_roi(table: pd.DataFrame, columns: list[Any], channel: int, path: Path) -> Measured | None:
    """None where each column is a cell of its own."""
    named = [column for column in columns if not re.fullmatch(_IMAGEJ, str(column))]
    if "Mean" in table and columns and not named:
        raise InputError(
            f"{path} lists ImageJ's measurements one under another, with no column for each cell. "
            "Use Multi Measure with 'One row per slice'."
        )
    grid: _Grid = defaultdict(dict)
    for column in named:
        if parts := _split(str(column)):
            grid[parts[1]][parts[0]] = column
    known = _ranks_of(grid)
    most = max(map(len, grid.values()), default=0)
    usable = {m: rank for m, rank in known.items() if len(grid[m]) > most / 2 or _is_imagej(grid[m])}
    if min(usable.values(), default=_NO_TRACE) == _NO_TRACE:
        return None
    notes: list[str] = []
    chosen = _best(usable, channel, path, notes, any(map(_OF_ONE_FIELD.search, map(str, named))))
    rois = grid[chosen[0]]
    if any(rois.keys() & grid[other].keys() for other in known if other not in chosen):
        notes.insert(
            0,
            f"Of each ROI's columns, that like {label(next(iter(rois.values())))} was taken for its trace.",
        )
    elif not _is_imagej(rois):
        return None
    cells = {column: roi if len(chosen) == 1 else column for m in chosen for roi, column in grid[m].items()}
    notes += _strays([column for column in named if column not in cells], grid, rois, path)
    y, x = (grid.get(axis) or grid.get(axis.lower(), {}) for axis in "YX")
    is_placed = len(chosen) == 1 and rois.keys() <= y.keys() & x.keys()
    return Measured(cells, [(y[roi], x[roi]) for roi in rois] if is_placed else None, notes)


def _ranks_of(grid: _Grid) -> dict[str, int]:
    """The measures whose names are understood. Beside ImageJ's, only a ratio counts."""
    # NIS-Elements puts whatever the user called a channel after the ROI's number.
    ranks = {m: _rank(m or "raw", _SOME_LIGHT if min(grid[m]).startswith("#") else None) for m in grid}
    known = {measure: rank for measure, rank in ranks.items() if rank is not None}
    if any(_is_imagej(grid[measure]) and rank < _NO_TRACE for measure, rank in known.items()):
        return {measure: rank for measure, rank in known.items() if _is_imagej(grid[measure]) or rank == 0}
    return known


def _strays(others: list[Any], grid: _Grid, rois: dict[str, Any], path: Path) -> list[str]:
    """A note on the columns that measure none of the ROIs. ImageJ writes none, so there they may be cells."""
    measures = [columns for columns in grid.values() if _is_imagej(columns) or not _is_imagej(rois)]
    own = {column for columns in measures for roi, column in columns.items() if roi in rois}
    strays = some(label(column) for column in others if column not in own)
    if strays and _is_imagej(rois):
        raise InputError(
            f"{path} has ImageJ's measurements, such as {next(iter(rois.values()))}, and other columns that "
            f"may be cells: {strays}. Remove one kind or the other, or rename them alike."
        )
    return [f"These columns belong to no ROI, and were left out: {strays}."] if strays else []


def best_measure(columns: Collection[str], channel: int, path: Path, notes: list[str]) -> str | None:
    """Of columns that each hold one measure of all ROIs, that of the traces."""
    ranks = {
        column: rank for column in columns if (rank := _rank(column, _NO_TRACE - 1)) not in (None, _NO_TRACE)
    }
    return _best(ranks, channel, path, notes, are_channels=True)[0] if ranks else None


def _best(ranks: dict[str, Any], channel: int, path: Path, notes: list[str], are_channels: bool) -> list[str]:
    """Equally good measures are channels, of which one is picked, or else tell apart ROIs of one number."""
    best = [measure for measure, rank in ranks.items() if rank == min(ranks.values())]
    if are_channels or all(_has(_CHANNEL, measure) for measure in best):
        return [best[pick_index(path, "channel", channel, len(best), notes)]]
    return best


def _split(name: str) -> tuple[str, str] | None:
    """A column's ROI and measure."""
    match = next(filter(None, (form.fullmatch(name) for form in _NAME_FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict("")
    return parts["roi"] or parts["named"], f"{parts.get('before', '')} {parts.get('after', '')}".strip(" _.-")


def _is_imagej(rois: dict[str, Any]) -> bool:
    return bool(_IMAGEJ_NAME.fullmatch(str(next(iter(rois.values())))))


def _has(words: str, measure: str) -> bool:
    spellings = plain_name(measure), plain_name(split_humps(measure))
    return any(re.search(rf"(?<![a-z\d])(?:{words})(?![a-z\d])", name) for name in spellings)


def _rank(measure: str, otherwise: int | None) -> int | None:
    return next((rank for words, rank in _RANKS.items() if _has(words, measure)), otherwise)
