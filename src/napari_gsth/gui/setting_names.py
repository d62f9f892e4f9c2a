"""Settings as the window names them, and which of them describe a single recording."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic.fields import FieldInfo

from ..settings import Settings
from ..settings.section import Section

_OF_ONE_RECORDING: dict[str, Any] = {
    "input": True,
    "selection": True,
    "covariates": {"files", "offset_s"},
    "cells": {"labels"},
    "graph": {"edges"},
    "toolbox": {
        "periodicity": {"cell"},
        "cubical": {"mask"},
        "sweep": {"mask"},
        "decoding": {"target", "values"},
    },
}
_COMPARE_OPTIONS = {
    "--by": "Group by",
    "--predict": "Predict",
    "--annotations": "Intervals from",
    "--mixed-settings": "Allow mixed settings",
}


def all_fields(section: type[Section] = Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every section and setting, under its dotted name."""
    for name, field in section.model_fields.items():
        yield prefix + name, field
        if is_section(field):
            yield from all_fields(type(field.default), f"{prefix}{name}.")


def is_section(field: FieldInfo) -> bool:
    return isinstance(field.default, Section)


def for_any_recording(settings: Settings) -> Settings:
    """Without what was set for one recording, such as its frame rate."""
    return settings.updated(Settings().model_dump(include=_OF_ONE_RECORDING))


def differences(settings: Settings, others: Settings) -> list[str]:
    """Each setting that is not as in `others`, with its value."""
    usual = others.flat()
    return [f"{_titles()[name]} = {value}" for name, value in settings.flat().items() if value != usual[name]]


def in_window_words(text: str) -> str:
    """A message with settings and the command's options, such as --axes, named as the forms name them."""

    def title(found: re.Match[str]) -> str:
        word = found[1]
        known = _COMPARE_OPTIONS.get(word) or _titles().get(word.replace("--", "input.").replace("-", "_"))
        return f"“{known}”" if known else found[0]

    return re.sub(r"(?<![^\s(])(?:--set )?(--[a-z-]+|[a-z]+(\.[a-z_]+)+)", title, text)


@cache
def _titles() -> dict[str, str]:
    titles: dict[str, str] = {}
    for name, field in all_fields():
        section, title = name.rpartition(".")[0], field.title or name
        titles[name] = f"{titles[section]} > {title}" if section else title
    return titles
