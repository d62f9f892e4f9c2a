"""What every section of the settings has in common."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @property
    def named_files(self) -> list[Path]:
        """The files that these settings name, alone, in a tuple or in an inner section."""
        found: list[Path] = []
        for _, value in self:
            several = value.named_files if isinstance(value, Section) else value
            found += several if isinstance(several, tuple | list) else [several]
        return [file for file in found if isinstance(file, Path)]


def setting(default: Any, title: str, description: str, *, advanced: bool = False, **limits: Any) -> Any:
    """A field whose title and description label the form, the help and the manual.

    A default of None means "automatic". Advanced settings are folded away in the window.
    """
    return Field(
        default, title=title, description=description, json_schema_extra={"advanced": advanced}, **limits
    )
