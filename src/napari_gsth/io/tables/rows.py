"""Tables of traces whose rows are not simply frames: channels in turn, a row for each ROI, and marks."""

import re
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...annotations import Interval
from ..refusals import pick_index
from .headings import CELL_NAMES, FRAME_NAME, counts_rows, label, names_time
from .measures import best_measure
from .spelling import is_missing, is_word, plain_name

_CHANNEL_COLUMN = re.compile(r"ch1?|channel|wavelength(?:_nm)?|led(?:_?state)?")
_IMAGEJ_CHANNEL = re.compile(r"\bc:(\d+)/\d")
_CHANNEL_TITLE = re.compile(r"channel\W*\d+", re.IGNORECASE)
_EVENTS = re.compile(
    r"(?:markers?_?)+|events?|comments?|notes?|remarks?|conditions?|treatments?|stimulus|stim"
)
_MOST_CHANNELS = 4
# Rows of different channels differ at least this many times more than a channel's own frames do.
_CHANNEL_CONTRAST = 4
_FEWEST_TURNS = 8
_SAMPLED_COLUMNS = 50


def one_channel(table: pd.DataFrame, channel: int, path: Path, notes: list[str]) -> pd.DataFrame:
    """The rows of one channel, where a column, titles or the values themselves show several."""
    named = next((column for column in table if _CHANNEL_COLUMN.fullmatch(plain_name(column))), None)
    titles = [row for row, text in table.attrs["marks"] if _CHANNEL_TITLE.fullmatch(text)]
    if named is not None and table[named].nunique() <= _MOST_CHANNELS:
        owners = pd.factorize(table[named])[0]
        table = table.drop(columns=named)
    elif "Label" in table and _IMAGEJ_CHANNEL.search(str(table["Label"].iloc[0])):
        owners = pd.factorize(table["Label"].str.extract(_IMAGEJ_CHANNEL)[0])[0]
    elif titles:
        owners = np.searchsorted(titles, table.index, side="right")
    elif (turns := _turns(table)) > 1:
        owners = np.arange(len(table)) % turns
        notes.append(f"The rows alternate between {turns} levels, and were taken for {turns} channels.")
    else:
        return table
    return table[owners == pick_index(path, "channel", channel, owners.max() + 1, notes)]


def _turns(table: pd.DataFrame) -> int:
    """How many channels take turns. No calcium signal leaps back and forth in step with the rows."""
    columns = [column for column, dtype in table.dtypes.iloc[:_SAMPLED_COLUMNS].items() if dtype.kind in "if"]
    # Without names, only a tall table is likely to have a row for each frame.
    is_named = any(is_word(str(c)) and not FRAME_NAME.fullmatch(plain_name(c)) for c in columns)
    if not (is_named or len(table) > 2 * table.shape[1]) or len(table) < _MOST_CHANNELS * _FEWEST_TURNS:
        return 1
    values = table[columns]
    values = values.loc[:, (values.diff() < 0).any()]
    change = {lag: values.diff(lag).abs().mean() for lag in range(1, _MOST_CHANNELS + 1)}
    leaps = (lag for lag in change if (change[1] > _CHANNEL_CONTRAST * change[lag]).mean() > 0.5)
    return next(leaps, 1)


def one_row_a_frame(
    table: pd.DataFrame, channel: int, path: Path, notes: list[str]
) -> tuple[pd.DataFrame, np.ndarray | None]:
    """A table with a row for each ROI at each time, as one with a column for each; and the ROIs' centres."""
    roi = next((column for column in table if CELL_NAMES.fullmatch(plain_name(column))), None)
    if roi is None or table[roi].nunique() * _FEWEST_TURNS > len(table):
        return table, None
    clocks = [column for column in table if names_time(column, False) or counts_rows(column) or column == "t"]
    key = min(clocks, key=lambda column: table[column].nunique(), default=None)
    numeric = {
        plain_name(c): c
        for c, dtype in table.dtypes.items()
        if dtype.kind in "if" and c not in (roi, *clocks, "")
    }
    if key is None or table.duplicated([roi, key]).any() or table[key].is_unique:
        return table, None
    if (measure := best_measure(list(numeric.values()), channel, path, notes)) is None:
        return table, None
    notes.append(
        f"The table has a row for each ROI at each time. Column {label(measure)} was taken for the traces."
    )
    frames, rois = table.drop_duplicates(key)[clocks], table.drop_duplicates(roi)
    traces = table.pivot(index=key, columns=roi, values=measure).loc[frames[key], rois[roi]]
    names = [name if isinstance(name, str) else f"roi{name:g}" for name in rois[roi]]
    wide = pd.concat([frames, pd.DataFrame(traces.to_numpy(), frames.index, names)], axis=1)
    wide.attrs = table.attrs
    is_placed = numeric.keys() >= {"x", "y"}
    return wide, rois[[numeric["y"], numeric["x"]]].to_numpy(float) if is_placed else None


def marks_in(table: pd.DataFrame) -> tuple[Interval, ...]:
    """A row that notes an event marks the next frame. In a column of events, each run of a word is one."""
    noted = [(int(table.index.searchsorted(row)), text) for row, text in table.attrs["marks"]]
    marks = [
        Interval(name=text, start=frame, stop=frame + 1)
        for frame, text in noted
        if frame < len(table) and not _CHANNEL_TITLE.fullmatch(text)
    ]
    for column, dtype in table.dtypes.items():
        if dtype.kind not in "if" and _EVENTS.fullmatch(plain_name(column)) and table[column].nunique() > 1:
            marks += _runs(table[column])
    return tuple(sorted(marks, key=lambda mark: mark.start))


def _runs(cells: Any) -> list[Interval]:
    runs, start = [], 0
    for text, rows in groupby(cells):
        stop = start + len(list(rows))
        if not is_missing(text.strip()):
            runs.append(Interval(name=text, start=start, stop=stop))
        start = stop
    return runs
