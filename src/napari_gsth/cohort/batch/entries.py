"""What the user has typed into a batch's tables, which are written anew at every run."""

from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

from ...errors import InputError
from ...io.tables.table import read_table
from ..sheet import Row

Rows = dict[tuple[str, ...], Row]
"""A table's rows as text, each under the values of its key columns."""


def read_rows(path: Path, keys: list[str]) -> Rows:
    """The rows of an earlier table, however a spreadsheet has saved it since."""
    if not path.is_file() or not path.stat().st_size:
        return {}
    table = read_table(path, text=True).rename(columns=str)
    if table.empty:
        return {}
    if lost := [key for key in keys if key not in table]:
        raise InputError(
            f"{path} has lost its column '{lost[0]}', so what you typed into it cannot be kept. "
            "Put that column back, or move the file elsewhere."
        )
    rows: Rows = {}
    for row in table.to_dict("records"):
        key = tuple(row[name] for name in keys)
        while key in rows:  # a row that the user copied, or added without a name
            key += ("",)
        rows[key] = {str(name): text for name, text in row.items()}
    return rows


def entries(row: Row, generated: Collection[str]) -> Row:
    """The cells of the columns that the batch does not fill."""
    return {name: text for name, text in row.items() if name not in generated}


def merged(typed: Row, given: Row, given_before: Mapping[str, str]) -> Row:
    """The table's own values, and the sheet's where the sheet has changed or the table has none."""
    return typed | {
        name: text
        for name, text in given.items()
        if not typed.get(name) or text != given_before.get(name, "")
    }


def table_of(rows: list[dict], columns: list[str]) -> pd.DataFrame:
    """These columns first, and then all others. Whole numbers stay whole beside empty cells."""
    names = dict.fromkeys([*columns, *(name for row in rows for name in row)])
    return pd.DataFrame(rows, columns=list(names), dtype=object)
