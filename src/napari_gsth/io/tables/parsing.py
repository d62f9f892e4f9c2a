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
from .headings import counts_rows, names_time
from .layout import SAMPLE_COLUMNS, SAMPLE_ROWS, Layout, Row, find_layout, has_text, split_rows
from .sheets import Sheet
from .spelling import (
    MISSING,
    SUMMARIES,
    decimal_marks,
    is_missing,
    is_moment,
    is_number,
    is_word,
    plain_name,
    to_number,
    unguard,
)

# pandas reads so many values between two chances to cancel. It pays for each column of each block.
_BLOCK_VALUES, _BLOCK_ROWS = 2**22, 100
_SAMPLE_VALUES, _SPELLING_ROWS = 2**18, 200
# A few clocks, an event and its kind.
_MOST_MARK_CELLS = 6
_LEADING_ZERO = re.compile(r"0\d+")
_MISSING_SPELT = ["NaN", *(spell(word) for word in MISSING for spell in (str.lower, str.upper, str.title))]


class _Line(NamedTuple):
    """A row that is not empty. `width` counts its cells, and `reach` those up to the last with text."""

    number: int
    text: str
    width: int
    reach: int
    filled: int


def parse_sheet(path: Path, sheet: Sheet, text: bool | Collection[str], with_marks: bool) -> pd.DataFrame:
    lines = list(_filled_lines(path, sheet))
    if not lines:
        raise InputError(f"{path} holds no table. Export it again.")
    within = int(np.searchsorted(np.cumsum([line.width for line in lines[:SAMPLE_ROWS]]), _SAMPLE_VALUES))
    sample = _cells_of(lines[: max(within, 10)], sheet)
    layout = find_layout(sample)
    sample, notes = sample[layout.start :][:_SPELLING_ROWS], list(sheet.notes)
    body = [line for line in lines[layout.start :] if not _is_comment(line, layout)]
    while layout.numeric and len(body) > 1 and _is_footer(last := _cells_of(body[-1:], sheet)[0], sample[0]):
        notes.append(f"The row '{last[0].strip()}' under the table was skipped.")
        body.pop()
    marks: list[tuple[int, str]] = []
    if with_marks and body and len(layout.number_columns) > 1:
        body, marks = _without_marks(body, sheet, layout)
    if body and (empty := lines[-1].number - lines[layout.start].number + 1 - (len(lines) - layout.start)):
        notes.append(f"{empty} empty rows inside the table were skipped.")
    notes += [
        f"The row '{some(filter(None, row), 3)}' under the header was skipped." for row in layout.subheaders
    ]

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
    subheaders = [[row[n] if n < len(row) else "" for n in used] for row in layout.subheaders]
    table.attrs = {"notes": notes, "subheaders": subheaders, "decimal": decimal, "marks": marks}
    first = lines[layout.start - 1].number + 1 if layout.start else 1
    if (count := len(sheet.lines) + 1 - first) > len(body):
        table.attrs["rows"] = tuple(line.number - first for line in body), count
    return table


def _cells_of(lines: list[_Line], sheet: Sheet) -> list[Row]:
    return list(split_rows((line.text for line in lines), sheet.separator))


def _is_comment(line: _Line, layout: Layout) -> bool:
    """In a first column of names, '# 1' is a name."""
    is_name = 0 not in layout.number_columns and line.width == len(layout.header or ())
    return layout.numeric and line.text.startswith("# ") and not is_name


def _without_marks(
    body: list[_Line], sheet: Sheet, layout: Layout
) -> tuple[list[_Line], list[tuple[int, str]]]:
    """The rows of values, and the events that others note. A header that is written again is dropped."""
    usual = Counter(line.filled for line in body).most_common(1)[0][0]
    model = _cells_of([next(line for line in body if line.filled == usual)], sheet)[0]
    worded = {place for place, cell in enumerate(model) if is_word(cell.strip())}
    header = layout.header or []
    clocks = {0} | {
        place for place, name in enumerate(header[:SAMPLE_COLUMNS]) if names_time(name) or counts_rows(name)
    }
    heading = next(filter(is_word, header), None)
    rows: list[_Line] = []
    marks = []
    for line in body:
        if heading and heading in line.text[:200] and _cells_of([line], sheet) == [header]:
            continue
        if line.filled < usual and line.filled <= _MOST_MARK_CELLS:
            cells = [cell.strip() for cell in _cells_of([line], sheet)[0]]
            words = [c for n, c in enumerate(cells) if n not in worded and _is_remark(c)]
            values = [n for n, cell in enumerate(cells) if is_number(cell) and n not in clocks]
            if words and len(values) <= _is_remark(cells[0]):  # 'KCl, 121.1' has its time second
                marks.append((len(rows), " ".join(map(unguard, words))))
                continue
        rows.append(line)
    return rows, marks


def _is_remark(cell: str) -> bool:
    return is_word(cell) and not is_moment(cell) and any(map(str.isalpha, cell))


def _filled_lines(path: Path, sheet: Sheet) -> Iterator[_Line]:
    """A quotation mark that is never closed swallows the rows after it, and so a row added at the end."""
    reader = split_rows(track([*sheet.lines, "end"], f"Reading {path.name}"), sheet.separator)
    start = 0
    for number, cells in enumerate(reader, 1):
        if reader.line_num > len(sheet.lines):
            break
        if has_text(cells):
            reach = next(n for n in range(len(cells), 0, -1) if cells[n - 1].strip())
            yield _Line(
                number,
                "".join(sheet.lines[start : reader.line_num]),
                len(cells),
                reach,
                len(cells) - cells.count(""),
            )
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
    cells = [cell.strip() for row in rows for cell in row[:SAMPLE_COLUMNS]]
    if not any("," in cell for cell in cells):
        return "."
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
    names += [""] * (width - len(names))
    for other in filter(None, (layout.above_header, *layout.subheaders)):
        names = _qualified(names, other)
    return names


def _qualified(names: list[str], other: Row) -> list[str]:
    """Names that repeat, told apart by a second row, as 'Area, Mean, Area, Mean' under 'ROI 1,, ROI 2,'."""
    own, added = _filled_forward(names), _filled_forward(other + [""] * len(names))
    counts = Counter(own)
    joined = [
        f"{name} {more}".strip() if counts[name] > 1 else name for name, more in zip(own, added, strict=False)
    ]
    is_better = len(counts) + 1 < len(names) == len(set(joined)) and not any(map(is_number, other))
    return joined if is_better else names


def _filled_forward(row: Row) -> Row:
    """A merged cell is saved as its text and then as blanks."""
    filled = [""]
    for cell in row:
        filled.append(cell.strip() or filled[-1])
    return filled[1:]


def distinct(names: list[str]) -> list[str]:
    """Names with a number added to each repeat, so that every column can be looked up."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
