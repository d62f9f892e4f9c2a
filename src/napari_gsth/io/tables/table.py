"""Read any table as people and spreadsheets save it, and write one that a spreadsheet cannot misread."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ..containers.npy import read_array
from ..refusals import existing, reading
from .headings import label
from .parsing import distinct, parse_sheet
from .sheets import read_sheet
from .spelling import guard, plain_name, to_number

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
# Text takes several times its size in memory while it is parsed. Larger tables belong in a .npy file.
MAX_TABLE_BYTES = 2 * 10**9
ROWS_AT_ONCE = 20_000


def read_table(
    path: str | PathLike[str],
    *,
    text: bool | Collection[str] = False,
    sheet: str | None = None,
    marks: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV or Excel table, whatever its separator, decimal mark, titles and empty rows.

    Columns keep their names, without outer spaces; look them up with `find_column`, which ignores case.
    With no header they are numbered from 0. A column is numeric if all of it is, unless it has numbers such
    as 007 or is among `text` (True for all columns). Empty cells are NaN among numbers and "" among text.
    `attrs` holds `notes` for the log, and the `subheaders` (rows of units, say) under the header. Its
    `is_read` has a byte for each of the file's rows below those, which is 0 for one that was skipped.
    With `marks`, rows that only note an event go there as (the next row's number, the text).
    """
    path = existing(path)
    with reading(path):
        if path.is_dir() or path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(
                f"{path} is not a table of at most {MAX_TABLE_BYTES // 10**9} GB. "
                "Choose a CSV or Excel file, or save large traces as a .npy file."
            )
        return parse_sheet(path, read_sheet(path, sheet), text, marks)


def read_table_or_array(path: Path) -> pd.DataFrame:
    """A .npy file counts as a table with no header."""
    if path.suffix.lower() != ".npy":
        return read_table(path)
    with reading(path := existing(path)):
        return as_table(pd.DataFrame(read_array(path)))


def as_table(frame: pd.DataFrame) -> pd.DataFrame:
    """A user's DataFrame as `read_table` would give it. An index with a name, or of times, is a column."""
    if frame.index.dtype.kind in "mM":
        frame = frame.rename_axis(frame.index.name or "time")
    frame = frame.reset_index(drop=frame.index.name is None, allow_duplicates=True)
    columns = {
        place: cells.to_numpy(float, na_value=np.nan)
        if cells.dtype.kind in "buif"
        else cells.map(str, na_action="ignore").astype(object).fillna("")
        for place, (_, cells) in enumerate(frame.items())
    }
    table = pd.DataFrame(columns)
    is_named = not frame.columns.equals(pd.RangeIndex(table.shape[1]))
    table.columns = distinct(list(map(str, frame.columns))) if is_named else pd.RangeIndex(table.shape[1])
    table.attrs = {"notes": [], "subheaders": [], "marks": [], "decimal": "."}
    return table


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a CSV file without the index. Text that a spreadsheet would run gets a leading apostrophe."""
    guarded = frame.copy(deep=False)
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            guarded.isetitem(place, frame.iloc[:, place].astype(object).map(guard))
    # With this line end, text that holds a lone carriage return is quoted too.
    guarded = guarded.rename(columns=guard)
    is_plain = (
        not frame.empty
        and all(dtype in (np.int32, np.int64, np.float64) for dtype in frame.dtypes)
        and frame.notna().all(axis=None)
    )
    guarded.head(0 if is_plain else len(frame)).to_csv(
        path, index=False, encoding="utf-8", lineterminator="\r\n"
    )
    if is_plain:
        _append_numbers(frame, path)


def _append_numbers(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """What pandas would write, but sooner: the onsets of a large recording are millions of rows."""
    row = ",".join(["%r"] * frame.shape[1]) + "\r\n"
    with Path(path).open("a", encoding="utf-8", newline="") as file:
        for start in range(0, len(frame), ROWS_AT_ONCE):
            values = frame.iloc[start : start + ROWS_AT_ONCE].to_numpy(object)
            file.write(row * len(values) % tuple(values.ravel()))


def find_column(table: pd.DataFrame, *spellings: str) -> Any:
    """The column named by the first spelling that fits, whatever its case and spaces, or None."""
    columns = {plain_name(column).replace("_", ""): column for column in reversed(table.columns)}
    wanted = (plain_name(spelling).replace("_", "") for spelling in spellings)
    return next((columns[name] for name in wanted if name in columns), None)


def words_under(table: pd.DataFrame) -> dict[Any, list[str]]:
    """The words between each column's name and its values, such as its unit, in lower case."""
    below = zip(table.columns, zip(*table.attrs["subheaders"], strict=True), strict=False)
    return {column: plain_name(" ".join(cells)).split("_") for column, cells in below}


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
        raise InputError(
            f"{path} has {found} in column {label(column)}, row {row + 1} of the data, "
            "where a number belongs. Correct that cell, or remove its row or column."
        )
    return values


def frames_in(table: pd.DataFrame, column: Any, path: Path) -> np.ndarray:
    """A column of whole frames, as floats."""
    values = numbers_in(table, column, path)
    if len(broken := values[values % 1 != 0]):
        raise InputError(
            f"{path} has {broken[0]:g} in column '{column}', which is not a whole frame. "
            "If these are seconds, end the column's name with _s."
        )
    return values
