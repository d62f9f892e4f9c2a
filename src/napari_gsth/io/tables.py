"""Read any table as people and spreadsheets save it, and write one that a spreadsheet cannot misread."""

import re
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from napari_gsth.errors import InputError
from napari_gsth.io.layout import SAMPLE_ROWS, Layout, Row, find_layout, find_separator, split_rows
from napari_gsth.io.refusals import existing, reading
from napari_gsth.io.spelling import decimal_marks, is_missing, is_number, is_word, to_number
from napari_gsth.progress import checkpoint, track

EXCEL_SUFFIXES = (".xlsx", ".xlsm")
# Text takes several times its size in memory while it is parsed. Larger tables belong in a .npy file.
MAX_TABLE_BYTES = 2 * 10**9
# Below this many values, reading a table cell by cell is instant.
_BULK_VALUES = 20_000

_NEEDS_GUARD = re.compile(r"'*[-=+@\s].*|.*\s", re.DOTALL)
_LEADING_ZERO = re.compile(r"0\d+")
_INTEGER = re.compile(r"[-+]?\d{1,15}")


def read_table(
    path: str | PathLike[str], *, text: bool | Collection[str] = False, sheet: str | None = None
) -> pd.DataFrame:
    """Read a CSV, TSV or Excel table, whatever its separator, decimal mark, titles and empty rows.

    Columns keep their names, without outer spaces; look them up with `find_column`, which ignores case.
    With no header they are numbered from 0. A column is numeric if all of it is, unless it has numbers such
    as 007 or is among `text` (True for all columns). Empty cells are NaN among numbers and "" among text.
    `attrs` holds `notes` for the log, and the `subheaders` (rows of units, say) under the header.
    """
    path = existing(path)
    with reading(path):
        if path.is_dir() or path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(
                f"{path} is not a table of at most {MAX_TABLE_BYTES // 10**9} GB. "
                "Choose a CSV or Excel file, or save large traces as a .npy file."
            )
        if path.suffix.lower() not in EXCEL_SUFFIXES:
            return _read_text(path, text)
        from napari_gsth.io.formats.excel import read_sheet

        rows, notes = read_sheet(path, sheet)
        table = _from_rows(path, rows, ",", text)
        table.attrs["notes"] += notes
        return table


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a CSV file without the index. Text that a spreadsheet would run gets a leading apostrophe."""
    guarded = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            guarded.isetitem(place, frame.iloc[:, place].astype(object).map(_guard))
    # With this line end, text that holds a lone carriage return is quoted too.
    guarded.rename(columns=_guard).to_csv(path, index=False, encoding="utf-8", lineterminator="\r\n")


def plain_name(name: object) -> str:
    """A column's name in lower case, its words joined by underscores: 'Start (s)' is 'start_s'."""
    return "_".join(re.findall(r"[^\W_]+", str(name).lower()))


def find_column(table: pd.DataFrame, *spellings: str) -> Any:
    """The column named by the first spelling that fits, whatever its case and spaces, or None."""
    columns = {plain_name(column).replace("_", ""): column for column in reversed(table.columns)}
    wanted = (plain_name(spelling).replace("_", "") for spelling in spellings)
    return next((columns[name] for name in wanted if name in columns), None)


def numbers_in(table: pd.DataFrame, column: Any, path: Path, *, complete: bool = True) -> np.ndarray:
    """A column as floats. The first value that is no number, or is missing if `complete`, is refused."""
    cells = table[column]
    if cells.dtype.kind in "if":
        values, wrong = cells.to_numpy(float), np.zeros(len(cells), bool)
    else:
        parsed = [to_number(cell, table.attrs.get("decimal", ".")) for cell in cells]
        values, wrong = np.array(parsed, float), np.array([value is None for value in parsed], bool)
    if complete:
        wrong |= ~np.isfinite(values)
    if wrong.any():
        row = int(wrong.argmax())
        found = f"'{cells.iloc[row]}'" if isinstance(cells.iloc[row], str) else "no value"
        name = f"'{column}'" if isinstance(column, str) else column + 1
        raise InputError(
            f"{path} has {found} in column {name}, row {row + 1} of the data, where a number belongs. "
            "Correct that cell, or remove its row or column."
        )
    return values


def _guard(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _NEEDS_GUARD.fullmatch(value) else value


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.fullmatch(cell, 1) else cell.strip()


def _read_text(path: Path, text: bool | Collection[str]) -> pd.DataFrame:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        if "\0" in file.read(4096):
            raise InputError(f"{path} is not a table in UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx.")
        file.seek(0)
        lines = file.readlines()
    if lines and lines[0].lower().startswith("sep="):
        lines[0] = "\n"
    separator = find_separator(lines)
    if not text:
        with suppress(ValueError):
            return _in_bulk(path, lines, separator)
    rows = list(split_rows(track(lines, None), separator))
    return _from_rows(path, rows, separator, text)


def _in_bulk(path: Path, lines: list[str], separator: str) -> pd.DataFrame:
    """Read a large table of plain numbers with numpy's parser. Raises ValueError for any other table."""
    sample = list(islice(split_rows(lines, separator), SAMPLE_ROWS))
    filled = [place for place, row in enumerate(sample) if _has_text(row)]
    if not filled or len(lines) * len(sample[filled[-1]]) < _BULK_VALUES:
        raise ValueError("a small table")
    layout = find_layout([sample[place] for place in filled])
    rows = [sample[place] for place in filled[layout.start :]]
    body = [line.rstrip("\r\n" + separator) for line in lines[filled[layout.start] :]] if rows else []
    if not layout.numeric or any(_LEADING_ZERO.fullmatch(row[0]) for row in rows):
        raise ValueError("a table with text")
    decimal = _decimal_mark(path, rows, separator)
    numbers = (
        line.replace(",", ".") if decimal == "," != separator else line
        for line in track(body, None)
        if line.strip()
    )
    delimiter = None if separator == " " else separator
    values = np.loadtxt(numbers, delimiter=delimiter, comments=None, quotechar='"', ndmin=2)
    if decimal == "," and any("." in line for line in body):
        raise ValueError("points between thousands")
    names = _column_names(layout, values.shape[1], len(rows[0]))
    if any(names[values.shape[1] :]) and layout.header:
        raise ValueError("empty last columns")
    table = pd.DataFrame(values, copy=False)
    whole = [place for place, cell in enumerate(rows[0][: values.shape[1]]) if _INTEGER.fullmatch(cell)]
    whole = [place for place in whole[:SAMPLE_ROWS] if np.all(np.abs(np.modf(values[:, place])[0]) == 0)]
    for place in whole:
        if np.abs(values[:, place]).max() < 2**53:
            table.isetitem(place, values[:, place].astype(np.int64))
    empty = [not line.strip() for line in body]
    return _finished(table, names, layout, decimal, empty)


def _from_rows(path: Path, rows: list[Row], separator: str, text: bool | Collection[str]) -> pd.DataFrame:
    filled = [place for place, row in enumerate(rows) if _has_text(row)]
    if not filled:
        raise InputError(f"{path} holds no table. Export it again.")
    layout = find_layout([rows[place] for place in filled[:SAMPLE_ROWS]])
    filled = filled[layout.start :]
    while layout.numeric and filled and _is_footnote(rows[filled[-1]]):
        filled.pop()
    body = [rows[place] for place in filled]
    width = _check_widths(path, body, filled, layout)
    decimal = _decimal_mark(path, body, separator)
    names = _column_names(layout, width, width)
    as_text = set() if isinstance(text, bool) else {plain_name(name) for name in text}
    columns = {}
    for place, cells in enumerate(
        zip(*((row + [""] * width)[:width] for row in body), strict=True) if body else [()] * width
    ):
        checkpoint()
        if (
            _has_text(cells)
            or (layout.header and (names[place] or not body))
            or (layout.numeric and not layout.header and 0 < place < width - 1)
        ):
            columns[place] = _column(cells, decimal, text is True or plain_name(names[place]) in as_text)
    empty = [not _has_text(row) for row in rows[filled[0] : filled[-1] + 1]] if filled else []
    return _finished(pd.DataFrame(columns), [names[place] for place in columns], layout, decimal, empty)


def _has_text(cells: Collection[str]) -> bool:
    return any(cell.strip() for cell in cells)


def _is_footnote(row: Row) -> bool:
    return row[0].startswith("#") or (
        is_word(row[0].strip()) and row[0][:1].isalpha() and not _has_text(row[1:])
    )


def _check_widths(path: Path, body: list[Row], places: list[int], layout: Layout) -> int:
    """The number of columns. Rows of numbers must all have it: a short one has lost values."""
    header = layout.header or []
    if not body:
        return len(header)
    usual = sorted(map(len, body))[len(body) // 2]
    width = usual if layout.numeric or not header else len(header)
    needed = max(
        (
            len(row) - next((n for n, cell in enumerate(reversed(row)) if cell.strip()), 0)
            for row in body[:SAMPLE_ROWS]
        )
    )
    for place, row in zip(places, body, strict=True):
        if _has_text(row[max(width, len(header)) :]) or (layout.numeric and len(row) < min(width, needed)):
            raise InputError(
                f"{path} has {len(row)} values on line {place + 1}, but {width} columns. The file is cut short, "
                "or a value holds the separator. Correct that line, or export the table again."
            )
    return max(width, len(header))


def _decimal_mark(path: Path, rows: list[Row], separator: str) -> str:
    cells = [cell.strip() for row in rows[:SAMPLE_ROWS] for cell in row[:50]]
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


def _column(cells: tuple[str, ...], decimal: str, as_text: bool) -> Any:
    stripped = [cell.strip() for cell in cells]
    if not as_text and cells and not any(map(_LEADING_ZERO.fullmatch, stripped)):
        if all(map(_INTEGER.fullmatch, stripped)):
            return np.array(stripped, np.int64)
        if decimal == "." and "_" not in "".join(stripped):
            with suppress(ValueError):
                return np.array([cell or "nan" for cell in stripped], float)
        numbers = [to_number(cell, decimal) for cell in stripped]
        if None not in numbers and not all(map(is_missing, stripped)):
            return np.array(numbers, float)
    return pd.array([_unguard(cell) for cell in cells], dtype=object)


def _column_names(layout: Layout, width: int, row_width: int) -> list[str]:
    names = [_unguard(name) for name in layout.header or []]
    if names and names[0].startswith("#") and layout.numeric:
        names = names[1:] if names[0] == "#" and len(names) > width else [names[0].lstrip("# "), *names[1:]]
    if layout.header and len(names) == width - 1:  # R leaves out the name of its column of row names
        names.insert(0, "")
    return names + [""] * (width - len(names))


def _finished(
    table: pd.DataFrame, names: list[str], layout: Layout, decimal: str, empty: list[bool]
) -> pd.DataFrame:
    table.columns = _distinct(names[: table.shape[1]]) if layout.header else pd.RangeIndex(table.shape[1])
    skipped = sum(empty[: len(empty) - empty[::-1].index(False)]) if empty else 0
    notes = [f"{skipped} empty rows inside the table were skipped."] if skipped else []
    table.attrs = {"notes": notes, "subheaders": layout.subheaders, "decimal": decimal}
    return table


def _distinct(names: list[str]) -> list[str]:
    """Names with a number added to each repeat, so that every column can be looked up."""
    seen: dict[str, int] = {}
    distinct = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
