"""Turn a sheet's lines into columns of numbers and of text.

pandas reads the values. The rows are counted first, since pandas fills one that was cut short with NaN.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import parallel_map, track
from ..refusals import some
from .layout import SAMPLE_COLUMNS, SAMPLE_ROWS, Layout, Row, find_layout, has_text, split_rows
from .sheets import Sheet
from .spelling import (
    MISSING,
    SUMMARIES,
    decimal_marks,
    is_missing,
    is_number,
    is_word,
    plain_name,
    to_number,
    unguard,
)

# pandas reads so many values between two chances to cancel. It pays for each column of each block.
_BLOCK_VALUES, _BLOCK_ROWS = 2**22, 100
_SAMPLE_VALUES = 2**18
_LEADING_ZERO = re.compile(r"0\d+")
_MISSING_SPELT = ["NaN", *(spell(word) for word in MISSING for spell in (str.lower, str.upper, str.title))]


class _Line(NamedTuple):
    """A row that is not empty. `width` counts its cells, and `reach` those up to the last with text."""

    number: int
    text: str
    width: int
    reach: int


def parse_sheet(path: Path, sheet: Sheet, text: bool | Collection[str]) -> pd.DataFrame:
    def cells_of(lines: list[_Line]) -> list[Row]:
        return list(split_rows((line.text for line in lines), sheet.separator))

    lines = list(_filled_lines(path, sheet))
    if not lines:
        raise InputError(f"{path} holds no table. Export it again.")
    widest = max(line.width for line in lines)
    sample = cells_of(lines[: np.clip(_SAMPLE_VALUES // widest, 10, SAMPLE_ROWS)])
    layout = find_layout(sample)
    sample, notes = sample[layout.start :], list(sheet.notes)
    body = [line for line in lines[layout.start :] if not (layout.numeric and line.text.startswith("# "))]
    while layout.numeric and len(body) > 1 and _is_footer(last := cells_of(body[-1:])[0], sample[0]):
        notes.append(f"The row '{last[0].strip()}' under the table was skipped.")
        body.pop()
    if body and (empty := body[-1].number - body[0].number + 1 - len(body)):
        notes.append(f"{empty} empty rows inside the table were skipped.")
    notes += [f"The row '{some(row, 3)}' under the header was skipped." for row in layout.subheaders]

    names = _column_names(layout, _checked_width(path, body, layout, sheet.separator))
    decimal = _decimal_mark(path, sample, sheet.separator)
    wanted = {plain_name(name) for name in (names if text is True else text or ())}
    as_text = {place for place, name in enumerate(names) if wanted and plain_name(name) in wanted}
    as_text |= {
        n for row in sample for n, cell in enumerate(row[:SAMPLE_COLUMNS]) if _LEADING_ZERO.fullmatch(cell)
    }
    table = _read_values(path, body, len(names), sheet.separator, decimal, as_text)
    used = [n for n, name in enumerate(names) if name or not (table[n].isna() | (table[n] == "")).all()]
    if used and layout.numeric and not layout.header:  # a cell is known by its place, so gaps stay too
        used = list(range(used[0], used[-1] + 1))
    table = table[used]
    table.columns = distinct([names[n] for n in used]) if layout.header else pd.RangeIndex(len(used))
    table.attrs = {"notes": notes, "subheaders": layout.subheaders, "decimal": decimal}
    return table


def _filled_lines(path: Path, sheet: Sheet) -> Iterator[_Line]:
    """A quotation mark that is never closed swallows the rows after it, and so a row added at the end."""
    reader = split_rows(track([*sheet.lines, "end"], f"Reading {path.name}"), sheet.separator)
    start = 0
    for number, cells in enumerate(reader, 1):
        if reader.line_num > len(sheet.lines):
            break
        if has_text(cells):
            reach = next(n for n in range(len(cells), 0, -1) if cells[n - 1].strip())
            yield _Line(number, "".join(sheet.lines[start : reader.line_num]), len(cells), reach)
        start = reader.line_num
    if start < len(sheet.lines):
        raise InputError(
            f"{path} has a quotation mark in row {number} that is never closed. "
            "Correct that row, or export the table again."
        )


def _read_values(
    path: Path, body: list[_Line], width: int, separator: str, decimal: str, as_text: set[int]
) -> pd.DataFrame:
    """Columns that pandas finds no plain numbers in are read again as text, and then cell by cell."""

    def read(lines: list[_Line], **options: Any) -> pd.DataFrame:
        text = "".join(line.text.rstrip("\r\n") + "\n" for line in lines)
        return pd.read_csv(
            BytesIO(text.encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(max(width, *(line.width for line in lines))),
            skipinitialspace=True,
            low_memory=False,
            **options,
        )

    if not body:
        return pd.DataFrame(columns=range(width), dtype=object)
    step = max(_BLOCK_VALUES // width, _BLOCK_ROWS)
    blocks = [body[start : start + step] for start in range(0, len(body), step)]
    numbers = {"decimal": decimal, "na_values": _MISSING_SPELT, "keep_default_na": False}
    # A copy gathers the columns into one array, which makes a wide table quick to index.
    parts = parallel_map(lambda block: read(block, **numbers).copy(), blocks, f"Reading {path.name}")
    table = pd.concat(parts, ignore_index=True).iloc[:, :width]
    if worded := [n for n, dtype in table.dtypes.items() if dtype.kind not in "if" or n in as_text]:
        parts = (read(block, dtype=object, na_filter=False)[worded] for block in track(blocks, None))
        texts = pd.concat(parts, ignore_index=True)
        columns = {n: _column(texts[n], decimal, n in as_text) for n in track(worded, None)}
        table = pd.concat([table.drop(columns=worded), pd.DataFrame(columns)], axis=1)
    return table


def _column(cells: pd.Series, decimal: str, as_text: bool) -> pd.Series:
    numbers = [None] if as_text else [to_number(cell.strip(), decimal) for cell in cells]
    if None in numbers or all(is_missing(cell.strip()) for cell in cells):
        return pd.Series([unguard(cell) for cell in cells], dtype=object)
    return pd.Series(numbers, dtype=float)


def _is_footer(row: Row, first: Row) -> bool:
    """Whether a last row is a total, or a remark under a column of numbers."""
    if plain_name(row[0]) in SUMMARIES and plain_name(first[0]) not in SUMMARIES:
        return any(map(is_number, row[1:]))
    return is_number(first[0]) and row[0][:1].isalpha() and is_word(row[0].strip()) and not has_text(row[1:])


def _checked_width(path: Path, body: list[_Line], layout: Layout, separator: str) -> int:
    """The number of columns. A row of text may end early, but a row of numbers that does has lost values."""
    header = layout.header or []
    if not body:
        return len(header)
    usual = Counter(line.width for line in body).most_common(1)[0][0]
    named = len(header) - (header[:1] == ["#"] and len(header) == usual + 1)
    width = max(usual if layout.numeric or not header else 0, named)
    least = max(line.reach for line in body if line.width == usual) if layout.numeric else 0
    for line in body:
        if line.reach > width or line.width < least:
            raise InputError(
                f"{path} has {line.width} values on line {line.number}, but {width} columns. The file is "
                "cut short, or a value holds the separator. Correct that line, or export the table again."
            )
    if layout.numeric and header and body[0].reach > named + 1:
        raise InputError(
            f"{path} names {named} columns, but its rows have {usual} values. If commas mark "
            "its decimals, save it with semicolons between the values; otherwise name each column."
        )
    if layout.numeric and separator == " " and named > usual:
        raise InputError(
            f"{path} names {named} columns, but its rows have {usual} values. Spaces separate them, "
            "so take the spaces out of the names, or save the table with commas or tabs."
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


def _column_names(layout: Layout, width: int) -> list[str]:
    names = [unguard(name) for name in layout.header or []]
    if layout.numeric and names and names[0].startswith("#") and (names[0] != "#" or len(names) > width):
        names = [names[0].lstrip("# "), *names[1:]][names[0] == "#" :]  # numpy writes its header as a comment
    if layout.lacks_corner:
        names.insert(0, "")
    return names + [""] * (width - len(names))


def distinct(names: list[str]) -> list[str]:
    """Names with a number added to each repeat, so that every column can be looked up."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
