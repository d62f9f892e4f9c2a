"""Excel workbooks."""

import zipfile
from contextlib import closing
from pathlib import Path

import openpyxl

from ...errors import InputError
from ...progress import checkpoint
from ..movies.stack import pick_dataset

# About 25 million numbers, which take minutes to parse. A workbook is a zip, so its size on disk says little.
MAX_UNPACKED_BYTES = 10**9


def read_sheet(
    path: Path, sheet: str | None, max_rows: int | None = None
) -> tuple[list[list[str]], list[str]]:
    """The rows, as text, of the named sheet or else the first that holds a table; and notes."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{path} is over 1 GB unpacked, which is the limit. Save it as CSV or .npy.")
    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
        sheets = {page.title: page for page in workbook.worksheets if page.sheet_state == "visible"}
        for page in sheets.values():
            page.reset_dimensions()  # formatting alone can stretch a sheet to a million rows
        tables = [
            name
            for name, page in sheets.items()
            if any(
                sum(cell is not None for cell in row) > 1
                for row in page.iter_rows(max_row=200, values_only=True)
            )
        ]
        name, notes = pick_dataset(path, tables or list(sheets), sheet, "sheet")
        rows = []
        for row in sheets[name].iter_rows(max_row=max_rows, values_only=True):
            checkpoint(f"Reading {path.name}")
            cells = ["" if cell is None else str(cell) for cell in row]
            rows.append(cells if any(cells) else [])
    width = max(map(len, rows), default=0)
    return [row and row + [""] * (width - len(row)) for row in rows], list(notes)
