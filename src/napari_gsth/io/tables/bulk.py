"""The numbers of a large table, through pandas' parser.

pandas pays for every column, and a table may have 100,000. So it is given the values as one long column.
"""

from collections.abc import Collection, Sequence
from csv import QUOTE_NONE
from io import StringIO

import numpy as np
import pandas as pd

from ...progress import parallel_map
from .layout import split_rows
from .spelling import MISSING

# About a hundredth of a second's work.
_BLOCK_CHARACTERS = 2**20
_MISSING_SPELT = ["NaN", *(spell(word) for word in MISSING for spell in (str.lower, str.upper, str.title))]


def parse_numbers(
    lines: Sequence[str], separator: str, decimal: str, worded: Collection[int], doing: str
) -> np.ndarray:
    """The rows as floats, with zeros in the `worded` columns. Text elsewhere raises ValueError."""
    step = max(_BLOCK_CHARACTERS // len(lines[0]), 1)
    width = _one_a_line(lines[0], separator, worded).count("\n") + 1
    values = np.empty((len(lines), width))

    def fill(start: int) -> None:
        rows = [_one_a_line(line, separator, worded) for line in lines[start : start + step]]
        if any(row.count("\n") + 1 != width for row in rows):
            raise ValueError("the rows differ in length")
        # After a first zero, pandas can take the column neither for True and False nor for several.
        column = pd.read_csv(
            StringIO("\n".join(["0", *rows, ""])),
            sep=";",
            header=None,
            dtype=float,
            decimal=decimal,
            quoting=QUOTE_NONE,
            na_values=_MISSING_SPELT,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        )
        values[start : start + step] = column.to_numpy()[1:].reshape(len(rows), width)

    list(parallel_map(fill, range(0, len(lines), step), doing))
    return values


def _one_a_line(line: str, separator: str, worded: Collection[int]) -> str:
    if not worded and separator != " " and '"' not in line:
        return line.rstrip("\r\n").replace(separator, "\n")
    (cells,) = split_rows([line], separator)
    for place in worded:
        cells[place : place + 1] = ["0"] * (place < len(cells))
    return "\n".join(cells)
