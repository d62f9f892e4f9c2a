"""Tell a table of traces from the tables that describe recordings, by its first rows."""

from pathlib import Path

from .headings import counts_rows, names_time, namesakes
from .layout import SAMPLE_ROWS, find_layout, has_text, heads_of, split_rows
from .sheets import read_sheet
from .spelling import is_number, plain_name

_KINDS = {
    "a table of positions": [{"x", "y"}, {"x_µm", "y_µm"}, {"x_um", "y_um"}],
    "a list of edges": [{"source", "target"}],
    "a table of intervals": [{"start_frame"}, {"start_s"}, {"start", "stop"}],
    "a sheet of recordings": [{"group"}, {"recording"}],
}
# So many columns of numbers are cells or frames, whatever else a table has. Three are if they are numbered.
_MANY_COLUMNS, _NUMBERED_COLUMNS = 8, 3


def other_kind(path: Path) -> str | None:
    """What a table is, if it plainly holds no traces."""
    lines, separator, _ = read_sheet(path, top_only=True)
    rows = list(filter(has_text, split_rows(lines[:SAMPLE_ROWS], separator)))
    if not rows:
        return None
    layout = find_layout(heads_of(rows), rows.__getitem__)
    header = layout.header or []
    numeric = [header[place] for place in layout.number_columns if place < len(header)]
    if len(layout.number_columns) >= _MANY_COLUMNS or len(namesakes(numeric)) >= _NUMBERED_COLUMNS:
        return None
    names = set(map(plain_name, header))
    is_timed = any(names_time(name) or counts_rows(name) for name in header)
    for kind, forms in _KINDS.items():
        if any(columns <= names for columns in forms) and not is_timed:
            return kind
    if len(layout.number_columns) > 1:
        return None
    if len(rows) > 2 and (len(rows[-1]) > 1 or is_number(rows[-1][0].strip())):
        return "a table with fewer than two columns of numbers"
    return "text" if path.suffix.lower() == ".txt" else None
