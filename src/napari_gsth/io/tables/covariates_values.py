"""Whether a column holds numbers, angles or categories."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...dynamics.covariates.covariate import MOST_CATEGORIES, Kind
from ..refusals import some
from .spelling import is_missing, is_word, plain_name, split_humps, to_number
from .table import numbers_in

_ANGLES = {"deg": r"deg|degs|degrees?", "rad": r"rad|rads|radians?"}
# Degrees Celsius, degrees a second and cycles a degree go round nothing.
_NO_ANGLE = r"temp\w*|c|f|celsius|per|s|sec|ms|speed|vel|velocity|cycles?|cyc|sf|freq\w*|size|diameter"
_COUNTER = (
    r"(unnamed|index|idx|id|row|n|no|nr|trials?|samples?|frames?|sweep|repeat|rep|repetition|block|counter)"
    r"(_?(\d+|n|no|nr|num|number|id|index|idx|count))?|(\w+_)?(times?|timestamps?|date)(_\w+)?|"
)


def words_of(name: str) -> list[str]:
    """'headingDeg' and 'Heading (°)' are both heading, deg."""
    return plain_name(split_humps(re.sub("[°º]", " deg ", name))).split("_")


def is_bookkeeping(name: str, cells: pd.Series) -> bool:
    """Whether a column only counts or stamps the rows: it says so, and it never goes down."""
    cells = cells[cells != ""].dropna()
    if not re.fullmatch(_COUNTER, "_".join(words_of(name))):
        return False
    if cells.dtype.kind not in "if":
        return bool(cells.str.contains(r"\d[-:/.]\d").all())
    return cells.is_monotonic_increasing or cells.is_monotonic_decreasing


def move_units(table: pd.DataFrame) -> dict[str, str]:
    """Take a unit out of the cells of each column whose numbers all have it, as in 45° or 2.5 s."""
    units = {}
    for column in table.columns[[dtype.kind not in "if" for dtype in table.dtypes]]:
        texts = pd.Series(table[column].unique(), dtype=object)
        parts = texts.str.extract(r"^\s*([-+]?[\d.,]+) ?([^\d_]*?)\s*$").dropna()
        if parts[1].nunique() == 1 and (unit := parts.iloc[0, 1]) and 2 * len(parts) > len(texts):
            table[column] = table[column].replace(dict(zip(texts[parts.index], parts[0], strict=True)))
            units[column] = unit
    return units


def read_values(
    table: pd.DataFrame, column: str, unit: str, path: Path
) -> tuple[Kind | None, str, np.ndarray, list[str]]:
    """A column's kind, or None if it is no covariate; its unit; its values; and notes."""
    cells, notes = table[column], []
    if cells.dtype.kind not in "if":
        cells = cells.astype(str).str.strip()
        counts = cells.value_counts()
        decimal = table.attrs.get("decimal", ".")
        words = counts[[to_number(text, decimal) is None for text in counts.index]]
        numbers = sum(not is_missing(text) for text in counts.index.drop(words.index))
        if len(words) >= numbers:
            return _categories(cells, column, path)
        # A word that recurs among numbers names trials without a value. One that does not is a slip.
        if blanks := [text for text, count in words.items() if count > 1 and is_word(text)]:
            notes.append(f"In {path.name}, {column} is taken to have no value where it says {some(blanks)}.")
        table = cells.mask(cells.isin(blanks), "").to_frame()
        table.attrs["decimal"] = decimal
    values = numbers_in(table, column, path, complete=False)
    values = np.where(np.isfinite(values), values, np.nan)
    words_said = words_of(f"{column} {unit}")
    if not any(re.fullmatch(_NO_ANGLE, word) for word in words_said):
        for angular, spellings in _ANGLES.items():
            if any(re.fullmatch(spellings, word) for word in words_said):
                return "angle", angular, values, notes
    return "number", unit, values, notes


def _categories(cells: pd.Series, column: str, path: Path) -> tuple[Kind | None, str, np.ndarray, list[str]]:
    """'none' is a condition like any other. Words that differ only in case are one."""
    cells = cells.mask(cells.str.lower().isin(["nan", "na", "n/a", "#n/a", "<na>"]), "")
    first = {word.casefold(): word for word in cells.value_counts().index[::-1]}
    first |= {word: word.title() for word in first.keys() & {"true", "false"}}  # as a saved result reads back
    values = cells.str.casefold().map(first).to_numpy(object)
    distinct, known = len(first.keys() - {""}), np.count_nonzero(values != "")
    if distinct > MOST_CATEGORIES or distinct == known > 2:
        cause = f"more than {MOST_CATEGORIES} different words" if distinct < known else "no word twice"
        return None, "", values, [f"In {path.name}, {column} has {cause}, and was left out."]
    return "category", "", values, []
