"""The numbers of a large table, through numpy's parser."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np

from ..progress import track
from .spelling import MISSING

# About a hundredth of a second's work, so that a block that must be parsed twice costs little.
_BLOCK_CHARACTERS = 2**19


def parse_numbers(
    lines: Sequence[str], separator: str, decimal: str, worded: Collection[int], doing: str
) -> np.ndarray:
    """The rows as floats, with zeros in the `worded` columns. Text elsewhere raises ValueError."""
    step = max(_BLOCK_CHARACTERS // len(lines[0]), 1)
    # Each remedy costs more than the one before, and a table that needed one will need it again.
    remedies = [_unchanged, _with_gaps_filled, _with_missing_as_nan]

    def parse(block: list[str]) -> np.ndarray:
        while remedies:
            with suppress(ValueError):
                return np.loadtxt(
                    [remedies[0](line, separator) for line in block],
                    delimiter=separator.strip(" ") or None,
                    converters=dict.fromkeys(worded, lambda _: 0),
                    comments=None,
                    quotechar='"',
                    ndmin=2,
                )
            del remedies[0]
        raise ValueError("a value is no plain number")

    for start in track(range(0, len(lines), step), doing):
        block = [line.replace(decimal, ".") for line in lines[start : start + step]]
        numbers = parse(block)
        if start == 0:
            values = np.empty((len(lines), numbers.shape[1]))
        if numbers.shape != (len(block), values.shape[1]):
            raise ValueError("the rows differ in length")
        values[start : start + step] = numbers
    return values


def _unchanged(line: str, separator: str) -> str:
    return line


def _with_gaps_filled(line: str, separator: str) -> str:
    if separator == " ":
        return line
    gap, filled = separator * 2, f"{separator}nan{separator}"
    line = separator + line.rstrip("\r\n") + separator
    while gap in line:
        line = line.replace(gap, filled)
    return line[1:-1]


def _with_missing_as_nan(line: str, separator: str) -> str:
    words = "|".join(re.escape(word) for word in MISSING if word)
    edge = re.escape(separator)
    line = separator + _with_gaps_filled(line, separator).rstrip("\r\n") + separator
    return re.sub(rf"{edge}(?i:{words})(?={edge})", f"{separator}nan", line)[1:-1]
