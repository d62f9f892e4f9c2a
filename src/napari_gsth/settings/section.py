"""What every section of the settings has in common."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def setting(default: Any, title: str, description: str, *, advanced: bool = False, **limits: Any) -> Any:
    """A field whose title and description label the form, the help and the manual.

    A default of None means "automatic". Advanced settings are folded away in the window.
    """
    return Field(
        default, title=title, description=description, json_schema_extra={"advanced": advanced}, **limits
    )
