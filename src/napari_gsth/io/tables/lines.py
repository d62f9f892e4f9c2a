"""Count the cells in each row of a sheet. pandas cannot: it fills a row that was cut short with NaN."""

import re
from collections.abc import Iterable
from itertools import chain, repeat
from operator import contains
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ...errors import InputError
from ...progress import checkpoint, track
from .layout import split_rows
from .sheets import Sheet

Lines: TypeAlias = Any
"""A record array of rows: their `number` from 1, `text`, `width` in cells, and `reach` to the last filled."""

_BLANKS = " \t\r\n\f\xa0\u202f\u3000"


def filled_lines(path: Path, sheet: Sheet) -> Lines:
    """The rows that are not empty. Only those with quotation marks are split: to count is far quicker."""
    texts, separator = sheet.lines, sheet.separator

    def each(values: Iterable[int]) -> np.ndarray:
        checkpoint(f"Reading {path.name}")
        return np.fromiter(values, int, len(texts))

    if separator == " ":
        width = reach = each(map(len, map(str.split, texts)))
    else:
        ends = list(map(len, map(str.rstrip, texts, repeat(separator + _BLANKS))))
        inner = each(map(str.count, texts, repeat(separator), repeat(0), ends))
        width = inner + 1 + each(map(str.count, texts, repeat(separator), ends))
        reach = np.where(each(ends) > 0, inner + 1, 0)
    fields = [("number", int), ("text", object), ("width", int), ("reach", int)]
    lines = np.rec.fromarrays([np.ones_like(width), np.array(texts, object), width, reach], fields)
    _join_quoted(lines, np.flatnonzero(each(map(contains, texts, repeat('"')))).tolist(), path, sheet)
    return lines[lines.reach > 0]


def _join_quoted(lines: Lines, quoted: list[int], path: Path, sheet: Sheet) -> None:
    """Quoted text may hold separators and line ends. The lines that continue a row become empty."""
    rows, stop = lines.view(np.ndarray), 0
    # Words in quotation marks, as R writes its names, leave the counts as they are.
    are_words = re.compile(rf'(?:[^"]*+"[^"\s{sheet.separator}]++")+').fullmatch
    for start in track(quoted, None):
        line = sheet.lines[start]
        if start < stop or are_words(line, 0, line.rindex('"') + 1):
            continue
        # A quotation mark that is never closed swallows the lines after it, and so one added at the end.
        following = map(sheet.lines.__getitem__, range(start, len(rows)))
        reader = split_rows(chain(following, ["end"]), sheet.separator)
        cells, stop = next(reader), start + reader.line_num
        if stop > len(rows):
            raise InputError(
                f"{path} has a quotation mark in row {lines.number[: start + 1].sum()} that is never closed. "
                "Correct that row, or export the table again."
            )
        reach = next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)
        rows[start] = 1, "".join(sheet.lines[start:stop]), len(cells), reach
        rows[start + 1 : stop] = 0, "", 0, 0
    lines.number = lines.number.cumsum()
