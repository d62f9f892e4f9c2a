"""Writes docs/settings.md from the settings model."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from napari_gsth.settings import AUTOMATIC, PUBLISHED, Settings

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"

INTRODUCTION = """\
# Settings

<!-- Written by scripts/settings_page.py. Edit the model, not this page. -->

One model gives the window's forms, the command's options and `settings.toml`. To change a setting:

| Where | How |
|---|---|
| Command | `--set graph.method=nearest`, or `--config FILE.toml` |
| File | `method = "nearest"` under `[graph]`. Paths start from the file's folder |
| Python | `Settings(graph={"method": "nearest"})` |

`auto` leaves a value to the file or the data. A result's `settings.toml` records what those came to under
`[chosen]`. That table is not read back: fixing a window that a search found would drop the correction for
the search. The seed repeats every choice.
"""


def shown(value: object) -> str:
    return AUTOMATIC if value is None else "none" if value == () else str(value).lower()


def choices(annotation: object) -> tuple[str, ...]:
    return tuple(map(str, get_args(annotation))) if get_origin(annotation) is Literal else ()


def section(model: BaseModel, title: str, prefix: str) -> Iterator[str]:
    fields = type(model).model_fields
    inner = [name for name in fields if isinstance(getattr(model, name), BaseModel)]
    if len(inner) < len(fields):
        yield f"\n## {title}\n\n| Setting | Default | Meaning |\n|---|---|---|"
    for name, field in fields.items():
        if name not in inner:
            published = PUBLISHED.get(prefix.rstrip("."), {}).get(name, field.default)
            preset = "" if published == field.default else f" Published preset: `{shown(published)}`."
            options = ", ".join(f"`{choice}`" for choice in choices(field.annotation))
            meaning = f"{field.description}{f' One of {options}.' if options else ''}{preset}"
            yield f"| `{prefix}{name}` | `{shown(field.default)}` | {meaning} |"
    for name in inner:
        yield from section(getattr(model, name), fields[name].title or name, f"{prefix}{name}.")


def page() -> str:
    return INTRODUCTION + "\n".join(section(Settings(), "General", "")) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
