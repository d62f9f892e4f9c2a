"""A text file, or one sheet of a workbook, as lines of text."""

import zipfile
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import pandas as pd

from ...errors import InputError
from ..refusals import pick_dataset
from .layout import SAMPLE_ROWS, find_separator

# About 25 million numbers. A workbook is a zip, so its size on disk says little.
MAX_UNPACKED_BYTES = 10**9
# A table has too few letters to tell code pages apart by their look, so the first of these that fits counts.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
# A workbook is known by its first bytes, since ImageJ and others call their text .xls.
_ZIP, _BINARY_WORKBOOK = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_TOP_BYTES = 2**22


class Sheet(NamedTuple):
    lines: list[str]
    separator: str
    notes: tuple[str, ...] = ()


def read_sheet(path: Path, name: str | None = None, *, top_only: bool = False) -> Sheet:
    with path.open("rb") as file:
        stored = file.read(_TOP_BYTES if top_only else None)
    if stored.startswith((_ZIP, _BINARY_WORKBOOK)):
        return _read_workbook(path, name, SAMPLE_ROWS if top_only else None)
    lines = _lines(stored, _encoding_of(stored, path))
    if lines and lines[0].lower().startswith("sep="):  # Excel's hint, which is no part of the table
        lines[0] = "\n"
    return Sheet(lines, find_separator(lines))


def _encoding_of(stored: bytes, path: Path) -> str:
    fitting = charset_normalizer.from_bytes(stored, cp_isolation=_ENCODINGS, threshold=float("inf"))
    found = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if found is None or "\0" in str(found):
        raise InputError(f"{path} is damaged, or is not text. Save it as 'CSV UTF-8' or as .xlsx.")
    return "utf_8_sig" if found.encoding == "utf_8" else found.encoding


def _read_workbook(path: Path, name: str | None, rows: int | None) -> Sheet:
    """The named sheet, or else the first visible one that holds a table."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path} is over 1 GB unpacked, which is the limit. Save it as CSV or .npy.")
    with pd.ExcelFile(path, engine="calamine") as workbook:
        stated = workbook.book.sheets_metadata
        visible = [one.name for one in stated if one.visible == one.visible.Visible]
        names = [one for one in workbook.sheet_names if one in visible]
        sheets = pd.read_excel(workbook, names, header=None, dtype=object, nrows=rows, na_filter=False)
    tables = [one for one in names if ((sheets[one] != "").sum(axis=1) > 1).any()]
    name, notes = pick_dataset(path, tables or names, name, "sheet")
    text = sheets[name].to_csv(sep="\t", header=False, index=False)
    return Sheet(_lines(text.encode(), "utf_8"), "\t", notes)


def _lines(stored: bytes, encoding: str) -> list[str]:
    """Unlike `str.splitlines`, this ends a line at nothing but a carriage return or a line feed."""
    return TextIOWrapper(BytesIO(stored), encoding, newline="").readlines()
