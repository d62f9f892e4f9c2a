"""Where a table lies in a sheet: its separator, the titles above it, and its header."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import TextIO

from napari_gsth.io.spelling import is_number, is_word

Row = list[str]

# The comma comes late because it is also a decimal mark, and the space last because names contain it.
_SEPARATORS = "\t;|, "
# Enough rows to outnumber an instrument's preamble, and enough columns to show what kind of row each is.
SAMPLE_ROWS = 200
SAMPLE_COLUMNS = 24


@dataclass(frozen=True)
class Layout:
    """`start` is the first row of data, `header` is None where there is none, and `subheaders` lie between."""

    start: int
    header: Row | None
    subheaders: list[Row]
    numeric: bool
    lacks_corner: bool = False


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace", newline="")


def has_text(cells: Iterable[str]) -> bool:
    return any(cell.strip() for cell in cells)


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_separator(lines: list[str]) -> str:
    """The first separator that splits most rows, the last ones especially."""
    sample = [line[:2000] for line in islice((line for line in lines if line.strip()), SAMPLE_ROWS)]
    sample = [line for line in sample if not line.startswith("#")] or sample
    for separator in _SEPARATORS:
        rows = [row for line in sample for row in split_rows([line], separator)]
        split = [len(row) > 1 for row in rows]
        if separator == " " and not all(any(map(is_number, row)) for row in rows[-2:]):
            break
        if sum(split) > len(rows) / 2 or (len(rows) > 1 and all(split[-2:])):
            return separator
    return ","


def find_layout(rows: list[Row]) -> Layout:
    """The layout of a table, from its first rows that are not empty."""
    heads = [[text.strip() for text in row[:SAMPLE_COLUMNS]] for row in rows]
    lower = heads[len(heads) // 2 :]
    used = Counter(_filled(row) for row in reversed(lower)).most_common(1)[0][0]
    number_columns = _number_columns(lower)
    numeric = len(number_columns) >= max(used - 1, 2)
    top = 0
    while top < len(rows) - 1 and _is_title(heads[top], used, heads[top + 1]):
        top += 1
    start = top
    while numeric and start < len(rows) - 1 and _is_heading(heads[start], number_columns, used):
        start += 1
    if start > top:
        named = max(range(top, start), key=lambda row: (len(set(heads[row]) - {""}), row))
        # R leaves out the name of its column of row names.
        lacks_corner = len(rows[named]) == len(rows[start]) - 1 and bool(rows[start][-1].strip())
        return Layout(start, rows[named], rows[named + 1 : start], numeric, lacks_corner)
    if _counts_columns(rows[top], heads[top + 1 :]) or not (
        numeric or _is_like_data(heads[top], number_columns)
    ):
        return Layout(top + 1, rows[top], [], numeric)
    return Layout(top, None, [], numeric)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _number_columns(rows: list[Row]) -> list[int]:
    votes: Counter[int] = Counter()
    for row in rows[-20:]:
        for column, text in enumerate(row):
            votes[column] += is_number(text) - is_word(text)
    return [column for column, vote in votes.items() if vote > 0]


def _is_title(row: Row, used: int, below: Row) -> bool:
    """A title leaves most columns empty. So may a comment, which numpy also makes of a header."""
    if row[0].startswith("#") and below[0].startswith("#"):
        return True
    sparse = _filled(row) < used and _filled(row) <= max(used // 2, 1)
    return sparse and is_word(next(filter(None, row), "")) and (bool(row[0]) or any(map(is_word, below)))


def _is_heading(row: Row, number_columns: list[int], used: int) -> bool:
    """Whether a row above a table of numbers is made of names, or is a line such as 'Frame rate, 10'."""
    texts = [row[column] for column in number_columns if column < len(row)]
    words = sum(map(is_word, texts))
    return words > sum(map(is_number, texts)) or (words > 0 and is_word(row[0])) or _is_title(row, used, row)


def _is_like_data(row: Row, number_columns: list[int]) -> bool:
    texts = [row[column] for column in number_columns if column < len(row)]
    return any(map(is_number, texts)) and not any(map(is_word, texts))


def _counts_columns(row: Row, below: list[Row]) -> bool:
    """Whether the first row numbers the columns, as pandas does and as cell numbers do."""
    texts = [text.strip() for text in row]
    corner = not is_number(texts[0])
    texts = [text for text in texts[corner:] if text]
    if not below or len(texts) < 3 or not all(text.isdecimal() for text in texts):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(texts)}
    if steps == {1} and (texts[0] == "0" or (texts[0] == "1" and (len(texts) > 3 or not row[0].strip()))):
        return True
    fractions = [text for line in below[:3] for text in line[corner:] if text and not text.isdecimal()]
    return len(texts) > 3 and min(steps) > 0 and len(fractions) > len(below[0])
