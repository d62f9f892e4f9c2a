"""Read the cells of a table's rows with pandas, as columns of numbers and of text."""

from contextlib import suppress
from io import BytesIO
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...progress import parallel_map, track
from .layout import SAMPLE_COLUMNS
from .lines import Lines
from .spelling import MISSING, is_missing, to_number, unguard

# A thread reads so many values between two chances to cancel. pandas pays for each column of each block.
_BLOCK_VALUES, _BLOCK_ROWS = 2**22, 100
# So many values stay in the processor's cache.
_STREAM_VALUES = 2**16
_WIDE = 8 * SAMPLE_COLUMNS
_NUMBERS = {
    "na_values": ["NaN", *(spell(word) for word in MISSING for spell in (str.lower, str.upper, str.title))],
    "keep_default_na": False,
}


def read_body(
    path: Path, body: Lines, width: int, separator: str, decimal: str, as_text: set[int]
) -> pd.DataFrame:
    """The first `width` columns, numbered from 0. Those in `as_text` stay text, even if they hold numbers."""
    doing = f"Reading {path.name}"
    if not len(body):
        return pd.DataFrame(columns=range(width), dtype=object)
    stored = max(width, body.width.max())
    middle = range(SAMPLE_COLUMNS, stored - SAMPLE_COLUMNS)
    if stored >= _WIDE and np.all(body.width == stored) and as_text.isdisjoint(middle):
        with suppress(ValueError):  # the middle holds more than plain numbers
            return _read_wide(body, middle, separator, decimal, as_text, doing).iloc[:, :width]
    return _read_columns(body.text, list(range(stored)), separator, decimal, as_text, doing).iloc[:, :width]


def _read_wide(
    body: Lines, middle: range, separator: str, decimal: str, as_text: set[int], doing: str
) -> pd.DataFrame:
    """Names, clocks and remarks stand at the two ends of a row, and the `middle` is read as one long column.

    With thousands of columns, pandas spends more time and memory on each column than on its values.
    """
    numbers = np.empty((len(body), len(middle)))
    step = max(_STREAM_VALUES // len(middle), 1)
    at = separator if separator != " " else None

    def read_stream(start: int) -> list[str]:
        middles, ends = [], []
        for line in body.text[start : start + step]:
            *left, rest = line.split(at, SAMPLE_COLUMNS)
            between, *right = rest.rsplit(at, SAMPLE_COLUMNS)
            middles.append(between + separator)
            ends.append(separator.join(left + right))
        stream = pd.read_csv(
            BytesIO("".join(middles).encode()),
            lineterminator=separator,
            sep="\0",
            names=[0],
            low_memory=False,
            decimal=decimal,
            skip_blank_lines=at is None,
            skipinitialspace=at is not None,
            **_NUMBERS,
        )[0]
        if stream.dtype.kind not in "if":
            raise ValueError("text among the numbers")
        numbers[start : start + step] = stream.to_numpy().reshape(len(ends), len(middle))
        return ends

    def read_block(starts: range) -> list[str]:
        return [row for start in starts for row in read_stream(start)]

    starts, streams = range(0, len(body), step), _BLOCK_VALUES // _STREAM_VALUES
    blocks = [starts[first : first + streams] for first in range(0, len(starts), streams)]
    rows = [row for ends in parallel_map(read_block, blocks, doing) for row in ends]
    outer = [*range(middle.start), *range(middle.stop, middle.stop + SAMPLE_COLUMNS)]
    ends = _read_columns(np.array(rows, object), outer, separator, decimal, as_text, None)
    inner = pd.DataFrame(numbers, columns=middle, copy=False)
    return pd.concat([ends.iloc[:, :SAMPLE_COLUMNS], inner, ends.iloc[:, SAMPLE_COLUMNS:]], axis=1)


def _read_columns(
    rows: np.ndarray, names: list[int], separator: str, decimal: str, as_text: set[int], doing: str | None
) -> pd.DataFrame:
    """Columns that pandas finds no plain numbers in are read again as text, and then cell by cell."""

    def read(block: np.ndarray, **options: Any) -> pd.DataFrame:
        return pd.read_csv(
            BytesIO("\n".join(map(str.rstrip, block, repeat("\r\n"))).encode()),
            sep=r"\s+" if separator == " " else separator,
            names=names,
            skipinitialspace=True,
            low_memory=False,
            **options,
        )

    step = max(_BLOCK_VALUES // len(names), _BLOCK_ROWS)
    blocks = [rows[start : start + step] for start in range(0, len(rows), step)]
    # A copy gathers the columns into one array, which makes a wide table quick to index.
    parts = parallel_map(lambda block: read(block, decimal=decimal, **_NUMBERS).copy(), blocks, doing)
    table = pd.concat(parts, ignore_index=True)
    if worded := [n for n, dtype in table.dtypes.items() if dtype.kind not in "if" or n in as_text]:
        kinds = dict.fromkeys(worded, object)
        parts = (read(block, dtype=kinds, na_filter=False)[worded] for block in track(blocks, None))
        texts = pd.concat(parts, ignore_index=True)
        columns = {n: _column(texts[n], decimal, n in as_text) for n in track(worded, None)}
        table = pd.concat([table.drop(columns=worded), pd.DataFrame(columns)], axis=1)[names]
    return table


def _column(cells: pd.Series, decimal: str, as_text: bool) -> pd.Series:
    numbers = [None] if as_text else [to_number(cell.strip(), decimal) for cell in cells]
    if None in numbers or all(is_missing(cell.strip()) for cell in cells):
        return pd.Series([unguard(cell) for cell in cells], dtype=object)
    return pd.Series(numbers, dtype=float)
