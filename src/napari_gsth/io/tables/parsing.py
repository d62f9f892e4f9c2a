"""Turn a table's text into columns of numbers and of text."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import track
from ..refusals import some
from .bulk import parse_numbers
from .layout import (
    SAMPLE_COLUMNS,
    SAMPLE_ROWS,
    Layout,
    Row,
    find_layout,
    find_separator,
    has_text,
    open_text,
    sample_rows,
    split_rows,
)
from .spelling import SUMMARIES, decimal_marks, is_missing, is_number, is_word, plain_name, to_number, unguard

# Below this many values, reading a table cell by cell is instant.
_BULK_VALUES = 20_000
_LEADING_ZERO = re.compile(r"0\d+")
_INTEGER = re.compile(r"[-+]?\d{1,15}")


def parse_text(path: Path, text: bool | Collection[str]) -> pd.DataFrame:
    with open_text(path) as file:
        if "\0" in file.read(4096):
            raise InputError(
                f"{path} is damaged, or is not a table in UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx."
            )
        file.seek(0)
        lines = file.readlines()
    if any("\0" in line for line in lines):
        raise EOFError("part of it is blank")
    if lines and lines[0].lower().startswith("sep="):  # Excel's hint, which is no part of the table
        lines[0] = "\n"
    separator = find_separator(lines)
    table = None if text else _in_bulk(path, lines, separator)
    return parse_rows(path, _all_rows(path, lines, separator), separator, text) if table is None else table


def _all_rows(path: Path, lines: list[str], separator: str) -> list[Row]:
    """A quotation mark that is never closed swallows the rows after it, and so a row added at the end."""
    *rows, last = split_rows(track([*lines, "end"], f"Reading {path.name}"), separator)
    if last != ["end"]:
        raise InputError(
            f"{path} has a quotation mark in row {len(rows) + 1} that is never closed. "
            "Correct that row, or export the table again."
        )
    return rows


def parse_rows(path: Path, rows: list[Row], separator: str, text: bool | Collection[str]) -> pd.DataFrame:
    places = [place for place, row in enumerate(rows) if has_text(row)]
    if not places:
        raise InputError(f"{path} holds no table. Export it again.")
    layout = find_layout([rows[place] for place in places[:SAMPLE_ROWS]])
    places = [
        place for place in places[layout.start :] if not (layout.numeric and rows[place][0].startswith("# "))
    ]
    footers = []
    while layout.numeric and len(places) > 1 and _is_footer(rows[places[-1]], rows[places[0]]):
        footers.append(f"The row '{rows[places.pop()][0].strip()}' under the table was skipped.")
    body = [rows[place] for place in places]
    width = _checked_width(path, body, places, layout)
    decimal = _decimal_mark(path, body, separator)
    names = _column_names(layout, width)
    if separator == " " and layout.numeric and body and len(names) > (held := max(map(len, body))):
        raise InputError(
            f"{path} names {len(names)} columns, but its rows have {held} values. Spaces separate them, "
            "so take the spaces out of the names, or save the table with commas or tabs."
        )
    cells = np.full((len(body), width), "", object)
    for number, row in enumerate(track(body, None)):
        cells[number, : len(row)] = row[:width]
    used = _used_columns(names, layout, lambda place: has_text(cells[:, place]))
    as_text = {plain_name(name) for name in (names if text is True else text or ())}
    columns = {n: _column(cells[:, n], decimal, plain_name(names[n]) in as_text) for n in track(used, None)}
    table = _finished(pd.DataFrame(columns), [names[place] for place in used], layout, decimal, places)
    table.attrs["notes"] += footers
    return table


def _in_bulk(path: Path, lines: list[str], separator: str) -> pd.DataFrame | None:
    """A large table of plain numbers, through pandas' parser; or None for any other table."""
    places = [place for place, line in enumerate(lines) if line.lstrip(f"{separator} \t\r\n")]
    sample = sample_rows((lines[place] for place in places), separator)
    if (
        len(sample) < 3
        or len(places) * len(sample[-1]) < _BULK_VALUES
        or any(lines[n].count('"') % 2 for n in places if '"' in lines[n])
    ):
        return None
    layout = find_layout(sample)
    places, sample = places[layout.start :], sample[layout.start :]
    decimal = _decimal_mark(path, sample, separator)
    if not layout.numeric or not sample:
        return None
    body = [lines[place] for place in places]
    worded = _worded_columns(sample, decimal)
    if decimal == "," and (separator == "," or any("." in line for line in body)):
        return None
    try:
        values = parse_numbers(body, separator, decimal, worded, f"Reading {path.name}")
    except ValueError:
        return None
    names = _column_names(layout, values.shape[1])
    if any(names[values.shape[1] :]):
        return None
    _checked_width(path, sample[:3], places[:3], layout)
    used = _used_columns(names[: values.shape[1]], layout, lambda place: not np.isnan(values[:, place]).all())
    table = pd.DataFrame(values if len(used) == values.shape[1] else values[:, used], copy=False)
    if worded:
        texts = np.array([[row[n] for n in worded] for row in split_rows(body, separator)], object)
        if any(_is_footer(list(row), sample[0]) for row in split_rows(body[-1:], separator)):
            return None
        for place, cells in zip(worded, texts.T, strict=True):
            table.isetitem(used.index(place), _column(cells, decimal, as_text=False))
    for column, place in enumerate(used[:SAMPLE_COLUMNS]):  # frame numbers and labels come first
        stored = values[:, place]
        is_whole = place not in worded and _INTEGER.fullmatch(sample[0][place].strip())
        if is_whole and np.all((np.abs(stored) < 2**53) & (stored == np.rint(stored))):
            table.isetitem(column, stored.astype(np.int64))
    return _finished(table, [names[place] for place in used], layout, decimal, places)


def _worded_columns(sample: list[Row], decimal: str) -> list[int]:
    """The columns of names, dates or remarks, which stand before or after the numbers."""
    width = min(map(len, sample))
    outer = {*range(min(SAMPLE_COLUMNS, width)), width - 1}
    return [
        place
        for place in sorted(outer)
        if any(
            _LEADING_ZERO.fullmatch(row[place]) or to_number(row[place].strip(), decimal) is None
            for row in sample
        )
    ]


def _used_columns(names: list[str], layout: Layout, is_filled: Callable[[int], bool]) -> list[int]:
    """The columns with a name or a value. With no names, a cell is known by its place, so gaps stay too."""
    used = [place for place, name in enumerate(names) if name or is_filled(place)]
    return list(range(used[0], used[-1] + 1)) if used and layout.numeric and not layout.header else used


def _is_footer(row: Row, first: Row) -> bool:
    """Whether a last row is a total, or a remark under a column of numbers."""
    if plain_name(row[0]) in SUMMARIES and plain_name(first[0]) not in SUMMARIES:
        return any(map(is_number, row[1:]))
    return is_number(first[0]) and row[0][:1].isalpha() and is_word(row[0].strip()) and not has_text(row[1:])


def _checked_width(path: Path, body: list[Row], places: list[int], layout: Layout) -> int:
    """The number of columns. A row of text may end early, but a row of numbers that does has lost values."""
    header = layout.header or []
    if not body:
        return len(header)
    usual = Counter(map(len, body)).most_common(1)[0][0]
    is_comment = header[:1] == ["#"] and len(header) == usual + 1
    width = max(usual if layout.numeric or not header else 0, len(header) - is_comment)
    least = (
        max(len(row) - (not row[-1].strip()) for row in body if len(row) == usual) if layout.numeric else 0
    )
    for place, row in zip(places, body, strict=True):
        if has_text(row[width:]) or len(row) < least:
            raise InputError(
                f"{path} has {len(row)} values on line {place + 1}, but {width} columns. The file is "
                "cut short, or a value holds the separator. Correct that line, or export the table again."
            )
    if layout.numeric and header and usual > len(header) + 1 and has_text(body[0][len(header) + 1 :]):
        raise InputError(
            f"{path} names {len(header)} columns, but its rows have {usual} values. If commas mark "
            "its decimals, save it with semicolons between the values; otherwise name each column."
        )
    return width


def _decimal_mark(path: Path, rows: list[Row], separator: str) -> str:
    cells = [cell.strip() for row in rows[:SAMPLE_ROWS] for cell in row[:SAMPLE_COLUMNS]]
    marks = decimal_marks(cells)
    if len(marks) == 1:
        return marks.pop()
    doubtful = next((cell for cell in cells if "," in cell and is_number(cell)), None)
    if doubtful is None:
        return "."
    if separator == ";" and not marks:
        return ","
    raise InputError(
        f"{path} has numbers such as '{doubtful}', whose comma may mark decimals or thousands. "
        "Save the table with one decimal mark and no thousands separators."
    )


def _column(cells: np.ndarray, decimal: str, as_text: bool) -> Any:
    stripped = list(map(str.strip, cells))
    if not as_text and stripped and not any(map(_LEADING_ZERO.fullmatch, stripped)):
        if all(map(_INTEGER.fullmatch, stripped)):
            return np.array(stripped, np.int64)
        if decimal == "." and "_" not in "".join(stripped):  # Python reads 1_2 as 12
            with suppress(ValueError):
                return np.array([float(cell or "nan") for cell in stripped])
        numbers = [to_number(cell, decimal) for cell in stripped]
        if None not in numbers and not all(map(is_missing, stripped)):
            return np.array(numbers, float)
    return pd.array([unguard(cell) for cell in cells], dtype=object)


def _column_names(layout: Layout, width: int) -> list[str]:
    names = [unguard(name) for name in layout.header or []]
    if layout.numeric and names and names[0].startswith("#") and (names[0] != "#" or len(names) > width):
        names = [names[0].lstrip("# "), *names[1:]][names[0] == "#" :]  # numpy writes its header as a comment
    if layout.lacks_corner:
        names.insert(0, "")
    return names + [""] * (width - len(names))


def _finished(
    table: pd.DataFrame, names: list[str], layout: Layout, decimal: str, places: Sequence[int]
) -> pd.DataFrame:
    table.columns = distinct(names) if layout.header else pd.RangeIndex(table.shape[1])
    skipped = places[-1] - places[0] + 1 - len(places) if places else 0
    notes = [f"{skipped} empty rows inside the table were skipped."] if skipped else []
    notes += [f"The row '{some(row, 3)}' under the header was skipped." for row in layout.subheaders]
    table.attrs = {"notes": notes, "subheaders": layout.subheaders, "decimal": decimal}
    return table


def distinct(names: list[str]) -> list[str]:
    """Names with a number added to each repeat, so that every column can be looked up."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
