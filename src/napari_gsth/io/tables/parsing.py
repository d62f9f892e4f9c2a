"""Turn a sheet into a table: its names, and the rows of values among its marks, comments and totals.

Each row's cells are counted before pandas reads them, since it fills a row that was cut short with NaN.
"""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ..refusals import some
from .headings import counts_rows, names_time
from .layout import SAMPLE_COLUMNS, SAMPLE_ROWS, Layout, Row, find_layout, has_text, split_rows
from .sheets import MANY_CELLS, Line, Sheet, filled_lines
from .spelling import (
    SUMMARIES,
    decimal_marks,
    is_moment,
    is_number,
    is_word,
    plain_name,
    unguard,
)
from .values import read_body

# The layout is judged by so many cells, and the spelling of numbers by so many rows of them.
_SAMPLE_VALUES, _SPELLING_ROWS = 2**18, 200
_LEADING_ZERO = re.compile(r"0\d+")


def parse_sheet(path: Path, sheet: Sheet, text: bool | Collection[str], with_marks: bool) -> pd.DataFrame:
    lines = list(filled_lines(path, sheet))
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
        body, marks = _without_marks(body, sample, sheet, layout)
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
    table = read_body(path, body, len(names), sheet.separator, decimal, as_text)
    unnamed = table.iloc[:, [n for n, name in enumerate(names) if not name]]
    is_blank = (unnamed.isna() | (unnamed == "")).all().to_dict()
    used = [n for n in range(len(names)) if not is_blank.get(n)]
    if used and layout.numeric and not layout.header:  # a cell is known by its place, so gaps stay too
        used = list(range(used[0], used[-1] + 1))
    table = table.iloc[:, used]
    table.columns = distinct([names[n] for n in used]) if layout.header else pd.RangeIndex(len(used))
    subheaders = [[row[n] if n < len(row) else "" for n in used] for row in layout.subheaders]
    table.attrs = {"notes": notes, "subheaders": subheaders, "decimal": decimal, "marks": marks}
    first = lines[layout.start - 1].number + 1 if layout.start else 1
    if (count := len(sheet.lines) + 1 - first) > len(body):
        table.attrs["rows"] = tuple(line.number - first for line in body), count
    return table


def _cells_of(lines: list[Line], sheet: Sheet) -> list[Row]:
    return list(split_rows((line.text for line in lines), sheet.separator))


def _is_comment(line: Line, layout: Layout) -> bool:
    """In a first column of names, '# 1' is a name."""
    is_name = 0 not in layout.number_columns and line.width == len(layout.header or ())
    return layout.numeric and line.text.startswith("# ") and not is_name


def _without_marks(
    body: list[Line], sample: list[Row], sheet: Sheet, layout: Layout
) -> tuple[list[Line], list[tuple[int, str]]]:
    """The rows of values, and the events that others note. A header that is written again is dropped."""
    filled = [len(row) - row.count("") for row in sample]
    usual = Counter(filled).most_common(1)[0][0]
    model = sample[filled.index(usual)]
    worded = {place for place, cell in enumerate(model) if is_word(cell.strip())}
    header = layout.header or []
    clocks = {0} | {
        place for place, name in enumerate(header[:SAMPLE_COLUMNS]) if names_time(name) or counts_rows(name)
    }
    heading = next(filter(is_word, header), None)
    rows: list[Line] = []
    marks = []
    for line in body:
        if heading and heading in line.text[:200] and _cells_of([line], sheet) == [header]:
            continue
        if line.filled < min(usual, MANY_CELLS):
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


def _is_footer(row: Row, first: Row) -> bool:
    """Whether a last row is a total, or a remark under a column of numbers."""
    if plain_name(row[0]) in SUMMARIES and plain_name(first[0]) not in SUMMARIES:
        return any(map(is_number, row[1:]))
    return is_number(first[0]) and row[0][:1].isalpha() and is_word(row[0].strip()) and not has_text(row[1:])


def _checked_width(path: Path, body: list[Line], layout: Layout, separator: str) -> int:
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
