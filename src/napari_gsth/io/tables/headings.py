"""What the name of a column says that it holds."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..units import seconds
from .spelling import plain_name

CELL_NAMES = re.compile(r"(?:cells?|rois?|neurons?|regions?|units?)(?:_?(?:id|name|no|number))?|name")
FRAME_NAME = re.compile(r"(?:frame|time|t|v|var|column)_?\d.*")
_CLOCK = re.compile(
    r"(?:(?:elapsed|relative|rel|abs|absolute|frame|real|sw|nidaq)_?)?"
    r"(?:time_?stamps?|times?|t|zeit|temps|tiempo|date_?time)(?:_([^\d]+))?"
)
_COUNTER = re.compile(
    r"(?:frames?|index|idx|slice|sample|row|volume|time_?point)(?:_?(?:no|nr|number|num|index|idx|id))?"
    r"|no|nr|unnamed_0|nd_t|t_index"
)


def names_time(column: Any, is_leading: bool = True) -> bool:
    """After the first cell, a bare 't' or 'min' is likelier the name of another."""
    name = plain_name(column)
    is_time = _CLOCK.fullmatch(name) or (len(name) > 1 and seconds(1, name))
    return bool(is_time) and (len(name) > 3 or is_leading or "_" in name)


def counts_rows(column: Any) -> bool:
    return bool(_COUNTER.fullmatch(plain_name(column)))


def stem(column: Any) -> str | None:
    """'cell' for cell12. Names that a program gives to any column, such as V12, have none."""
    name = plain_name(column)
    bare = re.sub(r"\d+", "", name)
    return bare if bare not in ("", name) and not FRAME_NAME.fullmatch(name) else None


def namesakes(columns: Iterable[Any]) -> set[Any]:
    """The columns that are named like another but for a number, as cells and frames are."""
    bare = {column: re.sub(r"\d+", "#", str(column)) for column in columns}
    counts = Counter(bare.values())
    return {column for column, name in bare.items() if counts[name] > 1}


def label(column: Any) -> str:
    """A column as a message names it."""
    return f"'{column}'" if isinstance(column, str) else str(column + 1)
