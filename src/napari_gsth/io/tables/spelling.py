"""Numbers, names and text as people and spreadsheets spell them."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from functools import lru_cache
from typing import Any

MISSING = frozenset(
    ["", "na", "n/a", "nan", "-nan", "null", "none", "#n/a", "#num!", "#div/0!", "-", "--", "<na>"]
)

SUMMARIES = frozenset(
    ["average", "avg", "mean", "median", "err", "sem", "sd", "std", "stdev", "total", "sum"]
)

_NEEDS_GUARD = re.compile(r"'*(?:[-=+@\s]|# ).*|.*\s|.*\xa0.*", re.DOTALL)
_GAPS = "' \u00a0\u202f\u2019"


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}{_GAPS}]\d{{3}})+)"
    return re.compile(
        rf"[-+\u2212]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[-+\u2212]?\d+)?|inf|infinity)",
        re.IGNORECASE | re.ASCII,
    )


_SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}
_TO_PYTHON = {
    decimal: str.maketrans({decimal: ".", "\u2212": "-", **dict.fromkeys(thousands + _GAPS)})
    for decimal, thousands in (".,", ",.")
}


# A number with marks around it, as in (0.5), 0.5-, [3] or 12%; or a spreadsheet's failure to compute one.
_MISSPELT = re.compile(r"[^\w#]*\d[\d.,]*(?:e[-+]?\d+)?\W*|#[a-z/0]+[!?]|#{3,}", re.IGNORECASE)
_MOMENT = re.compile(r"\d:\d\d|\d([-/.])\d\d?\1\d\d|\d([-/. ])[a-z]{3,9}\2\d\d", re.IGNORECASE)
# Digits first, and no more letters than a unit has. 20240105_fish.tif is a name.
_QUANTITY = re.compile(r"\W*\d[\W\d]*(?:[^\W\d_][\W\d]*){0,6}")


def is_missing(text: str) -> bool:
    return text.lower() in MISSING


def is_number(text: str) -> bool:
    """Whether the text is a number with either decimal mark."""
    return bool(_SPELLINGS["."].fullmatch(text) or _SPELLINGS[","].fullmatch(text))


def is_word(text: str) -> bool:
    return not is_number(text) and not is_missing(text) and not _MISSPELT.fullmatch(text)


def is_moment(text: str) -> bool:
    """Whether the text holds a date or a time of day."""
    return bool(_MOMENT.search(text))


def is_quantity(text: str) -> bool:
    """Whether the text is meant as a number, with or without marks and a unit."""
    return bool(_QUANTITY.fullmatch(text) or _MISSPELT.fullmatch(text)) and not is_moment(text)


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that the texts prove. '1,234' proves neither; '0,5' and '1.234,5' prove the comma."""
    marks: set[str] = set()
    for text in texts:
        point, comma = (bool(spelling.fullmatch(text)) for spelling in _SPELLINGS.values())
        if point != comma:
            marks.add("." if point else ",")
    return marks


def to_number(text: str, decimal: str) -> float | None:
    """The text's value, NaN where it marks a missing one, or None where it is no number."""
    if _SPELLINGS[decimal].fullmatch(text):
        return float(text.translate(_TO_PYTHON[decimal]))
    return float("nan") if is_missing(text) else None


@lru_cache(maxsize=2**17, typed=True)  # each column of a table is asked for many times
def plain_name(name: Hashable) -> str:
    """A column's name in lower case, its words joined by underscores: 'Start (s)' is 'start_s'."""
    return "_".join(re.findall(r"[^\W_]+", str(name).lower()))


def split_humps(name: str) -> str:
    """'startTime' is 'start Time'."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def guard(value: Any) -> Any:
    """Text with a leading apostrophe if a spreadsheet would run it, or a reader trim or skip it."""
    return f"'{value}" if isinstance(value, str) and _needs_guard(value) else value


def unguard(cell: str) -> str:
    """Text as it was before `guard`. Other text is trimmed, and its accents are composed."""
    if cell.startswith("'") and _needs_guard(cell[1:]):
        return cell[1:]
    return unicodedata.normalize("NFC", cell.strip().replace("\xa0", " "))


def _needs_guard(text: str) -> bool:
    return bool(_NEEDS_GUARD.fullmatch(text)) or not unicodedata.is_normalized("NFC", text)
