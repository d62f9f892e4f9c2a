"""Paths as the callers of `plan_batch` and `compare` give them."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from ..errors import InputError

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


def full_path(value: object, what: str) -> Path:
    if not isinstance(value, str | PathLike):
        raise InputError(f"Give {what} as a path, not as {type(value).__name__}.")
    return Path(value).expanduser().resolve()


def full_paths(values: Paths, what: str) -> list[Path]:
    """One path, or any collection of them."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return [full_path(value, what) for value in (values if several else [values])]  # type: ignore[union-attr]
