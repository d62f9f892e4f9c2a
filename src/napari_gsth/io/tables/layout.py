"""Where a table lies in a sheet: its separator, the titles above it, and its header."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..units import micrometres, seconds
from .spelling import is_number, is_quantity, is_word, to_number

Row = list[str]

# The comma comes late because it is also a decimal mark, and the space last because names contain it.
_SEPARATORS = "\t;|, "
# Enough rows to outnumber an instrument's preamble, and enough columns to show what kind of row each is.
SAMPLE_ROWS = 1000
SAMPLE_COLUMNS = 24
_WIDE_LINE, _EVEN_ROWS = 600, 200
_OTHER_UNITS = re.compile(
    r"px|pixels?|frames?|a\.? ?u\.?|%|°|deg(?:rees)?|rad|hz|counts?|ratio|[dΔ]f/f0?|\w+/s|[(\[]\D*[)\]]",
    re.IGNORECASE,
)
# Fewer values than this could rise evenly by chance.
_FEWEST_TICKS = 8
# Times that are rounded, such as 0.03, 0.07, 0.10, step this unevenly.
_TICK_JITTER = 0.4


@dataclass(frozen=True)
class Layout:
    """`start` is the first row of data, and `subheaders` lie between it and the `header`, if any.

    `number_columns` are those of the first that hold numbers, and `numeric` says that all do but one.
    """

    start: int
    header: Row | None
    subheaders: list[Row]
    numeric: bool
    number_columns: list[int]
    lacks_corner: bool = False
    above_header: Row | None = None


def has_text(cells: Iterable[str]) -> bool:
    return any(cell.strip() for cell in cells)


def split_rows(lines: Iterable[str], separator: str) -> Any:
    """A `csv.reader`."""
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_separator(lines: list[str]) -> str:
    """The first separator that splits all rows alike; or else most rows, the last ones especially.

    `csv.Sniffer`, which pandas uses, fails on a title with a comma, and splits '1,5<tab>2,5' at the commas.
    """
    sample = [line[:_WIDE_LINE] for line in islice((line for line in lines if line.strip()), SAMPLE_ROWS)]
    sample = [line for line in sample if not line.startswith("#")] or sample
    found = [separator for separator in _SEPARATORS if any(separator in line for line in sample)]
    for separator in found if max(map(len, sample), default=0) < _WIDE_LINE else ():
        widths = set(map(len, split_rows(sample[:_EVEN_ROWS], separator)))
        if separator != " " and len(widths) == 1 < min(widths):
            return separator
    for separator in found:
        rows = [row for line in sample for row in split_rows([line], separator)]
        split = [len(row) > 1 for row in rows]
        if separator == " " and not all(any(map(is_number, row)) for row in rows[-2:]):
            break
        if sum(split) > len(rows) / 2 or (len(rows) > 1 and all(split[-2:])):
            return separator
    return ","


def heads_of(rows: Iterable[Row]) -> list[Row]:
    """Each row's first cells, trimmed."""
    return [[text.strip() for text in row[:SAMPLE_COLUMNS]] for row in rows]


def find_layout(heads: list[Row], whole: Callable[[int], Row]) -> Layout:
    """The layout of a table, from the heads of its first filled rows. `whole` gives all of a row."""
    lower = heads[len(heads) // 2 :]
    used = Counter(_filled(row) for row in reversed(lower)).most_common(1)[0][0]
    number_columns = _number_columns(lower)
    numeric = len(number_columns) >= max(used - 1, 2)
    top = 0
    while top < len(heads) - 1 and _is_title(heads[top], heads[top + 1], used, number_columns):
        top += 1
    # Only above pure numbers can a second row of words be told from a row of data with a mistake in it.
    if numeric and len(number_columns) >= used and (headings := _headings(heads, top, number_columns)):
        named = max(
            headings,
            key=lambda row: (
                not _is_units(heads[row], number_columns, every=True),
                len(set(heads[row]) - {""}),
                row,
            ),
        )
        start = headings[-1] + 1
    elif _is_like_data(heads[top], number_columns) and not _counts_columns(whole(top), heads[top + 1 :]):
        return Layout(top, None, [], numeric, number_columns)
    else:
        named, start = top, top + 1
    if start + 1 < len(heads) and _is_units(heads[start], number_columns):
        start += 1
    header, below = whole(named), whole(start) if start < len(heads) else [""]
    # R leaves out the name of its column of row names.
    lacks_corner = numeric and len(header) == len(below) - 1 and bool(below[-1].strip())
    subheaders, above = list(map(whole, range(named + 1, start))), whole(named - 1) if named else None
    return Layout(start, header, subheaders, numeric, number_columns, lacks_corner, above)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _number_columns(rows: list[Row]) -> list[int]:
    votes: Counter[int] = Counter()
    for row in rows[-20:]:
        for column, text in enumerate(row):
            votes[column] += is_number(text) - is_word(text)
    return [column for column, vote in votes.items() if vote > 0]


def _is_title(row: Row, below: Row, used: int, number_columns: list[int]) -> bool:
    """A title leaves columns empty, or is a comment above another: the last comment may be numpy's header."""
    if row[0].startswith("#") and below[0].startswith("#"):
        return True
    filled = _filled(row)
    if filled + (not row[0] and used > 2) >= used or not is_word(next(filter(None, row), "")):
        return False
    wider = _words_and_numbers(below, number_columns)[0] > 0 if number_columns else len(below) > len(row)
    above_names = wider and _filled(below) > filled
    if above_names and _filled(below) >= used - 1 and not any(map(is_number, below)):
        return True
    sparse = filled == 1 or 2 * filled < used + (not number_columns)
    return sparse and (bool(row[0]) or any(map(is_word, below)))


def _words_and_numbers(row: Row, columns: list[int]) -> tuple[int, int]:
    texts = [row[column] for column in columns if column < len(row)]
    return sum(map(is_word, texts)), sum(map(is_number, texts))


def _headings(rows: list[Row], top: int, number_columns: list[int]) -> range:
    """The rows from `top` to the last row of names above the numbers. 'Rate, 10' may lie between."""
    end = top
    for place in range(top, len(rows) - 1):
        words, numbers = _words_and_numbers(rows[place], number_columns)
        is_broken_data = len(rows[place]) <= max(number_columns) and is_quantity(rows[place][0])
        if not words or (is_broken_data and place == end > top):
            break
        end = place + 1 if words > numbers else end
    return range(top, end)


def _is_units(row: Row, number_columns: list[int], every: bool = False) -> bool:
    """Whether a row holds no number, and a unit above any column of numbers, or above every one it names."""
    texts = [row[column] for column in number_columns if column < len(row) and row[column]]
    if len(texts) > 1 and set(texts) == {"-"}:
        return True
    units = [
        text for text in texts if _OTHER_UNITS.fullmatch(text) or seconds(1, text) or micrometres(1, text)
    ]
    return len(units) >= (max(len(texts), 1) if every else 1) and not any(map(is_number, row))


def _is_like_data(row: Row, number_columns: list[int]) -> bool:
    words, numbers = _words_and_numbers(row, number_columns)
    if 0 < words < numbers:  # fractions in no order name no columns: this is data with a mistake in it
        values = np.array([to_number(text.replace(",", "."), ".") for text in row if is_number(text)], float)
        return bool(np.any(values > np.floor(values)) and np.any(np.diff(values) < 0))
    return bool(number_columns) and not words and (numbers > 0 or not any(map(is_word, row)))


def _counts_columns(row: Row, below: list[Row]) -> bool:
    """Whether a first row of numbers is a header: pandas' 0, 1, 2, cell numbers, or frame times."""
    texts = [text.strip() for text in row]
    corner = not is_number(texts[0])
    values = np.array([to_number(text.replace(",", "."), ".") for text in texts[corner:] if text], float)
    if not below or len(values) < 3 or not np.all(np.diff(values) > 0):
        return False
    if (corner and rises_evenly(values)) or (
        not texts[0] and all(line[0] for line in below) and len(values) > 3
    ):
        return True
    if not all(text.isdecimal() for text in texts[corner:] if text):
        return False
    if values[-1] - values[0] == len(values) - 1 and values[0] <= 1:
        return values[0] == 0 or len(values) > 3 or not texts[0]
    fractions = [text for line in below[:3] for text in line[corner:] if text and not text.isdecimal()]
    return len(values) > 3 and len(fractions) > len(below[0])


def rises_evenly(values: np.ndarray) -> bool:
    """Whether the values step up as a clock does, and as no cell does."""
    steps = np.diff(values)
    if len(values) < _FEWEST_TICKS or not np.all(steps > 0):
        return False
    return bool(np.mean(np.abs(steps / np.median(steps) - 1) < _TICK_JITTER) > 0.95)
