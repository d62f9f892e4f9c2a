"""Turn a sheet into a table: its names, and the rows of values among its marks, comments and totals."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import repeat
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd

from ...errors import InputError
from ..refusals import some
from .headings import counts_rows, names_time
from .layout import SAMPLE_COLUMNS, SAMPLE_ROWS, Layout, Row, find_layout, has_text, heads_of, split_rows
from .lines import Lines, filled_lines
from .sheets import Sheet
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
# A few clocks, an event and its kind.
_MOST_MARK_CELLS = 6
_LEADING_ZERO = re.compile(r"0\d+")


def parse_sheet(path: Path, sheet: Sheet, text: bool | Collection[str], with_marks: bool) -> pd.DataFrame:
    """The table that `read_table` describes."""
    lines = filled_lines(path, sheet)
    if not len(lines):
        raise InputError(f"{path} holds no table. Export it again.")
    within = int(np.searchsorted(lines.width[:SAMPLE_ROWS].cumsum(), _SAMPLE_VALUES))
    sample = heads_of(split_rows(lines.text[: max(within, 10)], sheet.separator))
    layout = find_layout(sample, lambda row: _cells_of(lines.text[row], sheet))
    sample, inside = sample[layout.start :][:_SPELLING_ROWS], lines[layout.start :]
    body, notes = inside, list(sheet.notes)
    if layout.numeric and len(body):
        body = _without_footers(_without_comments(body, layout), sample[0], sheet, notes)
    marks: list[tuple[int, str]] = []
    if with_marks and len(body) and len(layout.number_columns) > 1:
        filled = [len(head) - head.count("") for head in sample]
        typical = _cells_of(inside.text[filled.index(mode(filled))], sheet)
        body, marks = _without_marks(body, typical, sheet, layout)
    if len(body) and (empty := np.ptp(inside.number) + 1 - len(inside)):
        notes.append(f"{empty} empty rows inside the table were skipped.")
    notes += [
        f"The row '{some(filter(None, row), 3)}' under the header was skipped." for row in layout.subheaders
    ]

    names = _column_names(layout, _checked_width(path, body, layout, sheet.separator))
    decimal = _decimal_mark(path, sample, sheet.separator)
    table = read_body(path, body, len(names), sheet.separator, decimal, _text_columns(names, text, sample))
    used = _used_columns(table, names, layout)
    table = table.iloc[:, used]
    table.columns = distinct([names[n] for n in used]) if layout.header else pd.RangeIndex(len(used))
    subheaders = [[row[n] if n < len(row) else "" for n in used] for row in layout.subheaders]
    table.attrs = {"notes": notes, "subheaders": subheaders, "decimal": decimal, "marks": marks}
    above = lines.number[layout.start - 1] if layout.start else 0
    is_read = np.isin(np.arange(above, len(sheet.lines)) + 1, body.number)
    table.attrs["is_read"] = is_read.tobytes()  # pandas would copy a list at each step
    return table


def _cells_of(line: str, sheet: Sheet) -> Row:
    return next(split_rows([line], sheet.separator))


def _text_columns(names: list[str], text: bool | Collection[str], sample: list[Row]) -> set[int]:
    """Those that the caller wants as text, and those with numbers such as 007."""
    wanted = {plain_name(name) for name in (names if text is True else text or ())}
    named = {place for place, name in enumerate(names) if wanted and plain_name(name) in wanted}
    cells = (pair for row in sample for pair in enumerate(row))
    return named | {place for place, cell in cells if _LEADING_ZERO.fullmatch(cell)}


def _used_columns(table: pd.DataFrame, names: list[str], layout: Layout) -> list[int]:
    """Those with a name or a value. Without a header a cell is known by its place, so gaps stay too."""
    unnamed = table.iloc[:, [n for n, name in enumerate(names) if not name]]
    is_blank = (unnamed.isna() | (unnamed == "")).all().to_dict()
    used = [n for n in range(len(names)) if not is_blank.get(n)]
    return list(range(used[0], used[-1] + 1)) if used and layout.numeric and not layout.header else used


def _without_comments(body: Lines, layout: Layout) -> Lines:
    """In a first column of names, '# 1' is a name."""
    is_comment = np.fromiter(map(str.startswith, body.text, repeat("# ")), bool)
    if 0 not in layout.number_columns:
        is_comment &= body.width != len(layout.header or ())
    return body[~is_comment]


def _without_footers(body: Lines, first: Row, sheet: Sheet, notes: list[str]) -> Lines:
    while len(body) > 1 and _is_footer(last := _cells_of(body.text[-1], sheet), first):
        notes.append(f"The row '{last[0].strip()}' under the table was skipped.")
        body = body[:-1]
    return body


def _without_marks(
    body: Lines, typical: Row, sheet: Sheet, layout: Layout
) -> tuple[Lines, list[tuple[int, str]]]:
    """The rows of values, and the events that others note. A header that is written again is dropped."""
    worded = {place for place, cell in enumerate(typical) if is_word(cell.strip())}
    header = layout.header or []
    clocks = {0} | {
        place for place, name in enumerate(header[:SAMPLE_COLUMNS]) if names_time(name) or counts_rows(name)
    }
    heading = next(filter(is_word, header), None)
    too_many = min(len(typical) - typical.count(""), _MOST_MARK_CELLS + 1)

    def mark_in(line: str) -> str:
        cells = [cell.strip() for cell in _cells_of(line, sheet)]
        if len(cells) - cells.count("") >= too_many:
            return ""
        values = [n for n, cell in enumerate(cells) if is_number(cell) and n not in clocks]
        if len(values) > (1 if _is_remark(cells[0]) else 0):  # 'KCl, 121.1' has its time second
            return ""
        return " ".join(unguard(cell) for n, cell in enumerate(cells) if n not in worded and _is_remark(cell))

    # Most rows show by their first cells that they are too full for a mark.
    separator = re.escape(sheet.separator)
    is_full = re.compile(rf'(?:[^{separator}"\s][^{separator}"]*+(?:{separator} *|$)){{{too_many}}}').match
    dropped: list[int] = []
    marks = []
    for row, line in enumerate(body.text):
        if heading and heading in line[:200] and _cells_of(line, sheet) == header:
            dropped.append(row)
        elif not is_full(line) and (mark := mark_in(line)):
            marks.append((row - len(dropped), mark))
            dropped.append(row)
    return body[np.delete(np.arange(len(body)), dropped)], marks


def _is_remark(cell: str) -> bool:
    return is_word(cell) and not is_moment(cell) and any(map(str.isalpha, cell))


def _is_footer(row: Row, first: Row) -> bool:
    """Whether a last row is a total, or a remark under a column of numbers."""
    if plain_name(row[0]) in SUMMARIES and plain_name(first[0]) not in SUMMARIES:
        return any(map(is_number, row[1:]))
    return is_number(first[0]) and row[0][:1].isalpha() and is_word(row[0].strip()) and not has_text(row[1:])


def _checked_width(path: Path, body: Lines, layout: Layout, separator: str) -> int:
    """The number of columns. A row of text may end early, but a row of numbers that does has lost values."""
    header = layout.header or []
    if not len(body):
        return len(header)
    usual = mode(body.width.tolist())
    named = usual if header[:1] == ["#"] and len(header) == usual + 1 else len(header)
    width = max(usual if layout.numeric or not header else 0, named)
    least = body.reach[body.width == usual].max() if layout.numeric else 0
    if len(wrong := body[(body.reach > width) | (body.width < least)]):
        raise InputError(
            f"{path} has {wrong.width[0]} values on line {wrong.number[0]}, but {width} columns. The file is "
            "cut short, or a value holds the separator. Correct that line, or export the table again."
        )
    if layout.numeric and header and body.reach[0] > named + 1:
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
    cells = [cell for row in rows for cell in row]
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
        # numpy writes its header as a comment.
        names = names[1:] if names[0] == "#" else [names[0].lstrip("# "), *names[1:]]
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
