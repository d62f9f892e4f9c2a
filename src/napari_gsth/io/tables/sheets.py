"""A text file, or one sheet of a workbook, as lines of text."""

import zipfile
from functools import partial
from io import StringIO
from itertools import filterfalse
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
_PIECE_BYTES, _TOP_BYTES = 2**16, 2**22


class Sheet(NamedTuple):
    lines: list[str]
    separator: str
    notes: tuple[str, ...] = ()


def read_sheet(path: Path, name: str | None = None, *, top_only: bool = False) -> Sheet:
    """With `top_only`, no more is read than shows the table's layout."""
    with path.open("rb") as file:
        top = file.read(_PIECE_BYTES)
        if top.startswith((_ZIP, _BINARY_WORKBOOK)):
            return _read_workbook(path, name, SAMPLE_ROWS if top_only else None)
        rest = () if top_only else iter(partial(file.read, _PIECE_BYTES), b"")
        telling = b"".join([top, *filterfalse(bytes.isascii, rest)])  # plain ASCII fits any encoding
    fitting = charset_normalizer.from_bytes(telling, cp_isolation=_ENCODINGS, threshold=float("inf"))
    encoding = min((match.encoding for match in fitting), key=_ENCODINGS.index, default=None)
    codec = "utf_8_sig" if encoding == "utf_8" else encoding  # which drops a byte-order mark
    with path.open(encoding=codec, errors="replace", newline="") as text:
        lines = text.readlines(_TOP_BYTES if top_only else -1)
    if encoding is None or any("\0" in line for line in lines):
        raise InputError(f"{path} is damaged, or is not text. Save it as 'CSV UTF-8' or as .xlsx.")
    if lines and lines[0].lower().startswith("sep="):  # Excel's hint, which is no part of the table
        lines[0] = "\n"
    return Sheet(lines, find_separator(lines))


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
    return Sheet(StringIO(text, newline="").readlines(), "\t", notes)
