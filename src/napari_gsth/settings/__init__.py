"""One model of every setting. The forms, the options, the help and the saved file all come from it."""

import tomllib
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pydantic import Field, ValidationError, model_validator

from ..errors import InputError
from ..wording import html_list
from .covariates import CovariateSettings
from .imaging import CellSettings, MotionSettings, TraceSettings
from .input import InputSettings
from .section import Section, setting
from .stages import (
    GraphSettings,
    LoopSettings,
    ScatteringSettings,
    SelectionSettings,
    TrajectorySettings,
)
from .toolbox import ToolboxSettings

__all__ = ["Preset", "Settings"]

Preset = Literal["default", "published"]

PUBLISHED: dict[str, dict[str, Any]] = {
    "traces": {"neuropil": 0.0, "unmix": False, "camera_offset": 0.0},
    "scattering": {"normalisation": "across cells", "features": "published"},
    "loops": {"test": False},
    "trajectory": {"method": "phate", "neighbours": 20, "quick": False},
}

MAX_FILE_BYTES = 1_000_000

AUTOMATIC = "auto"
"""Stands for None in a settings file, since TOML has no null."""


class Settings(Section):
    """Every setting of a run. A preset supplies the values that are not given.

    Parameters
    ----------
    **sections
        `preset`, `seed`, and a dict for each stage, such as `graph={"method": "nearest"}`.

    Examples
    --------
    >>> Settings(preset="published", input={"frame_rate": 7}).loops.test
    False
    >>> Settings().updated({"seed": 3})
    Settings(seed=3)
    """

    preset: Preset = setting(
        "default", "Preset", "Default finds and tests loops. Published is the original recipe, untested."
    )
    seed: int = setting(0, "Seed", "The same seed gives the same result.", advanced=True, ge=0, lt=2**31)
    input: InputSettings = Field(default=InputSettings(), title="Recording")
    motion: MotionSettings = Field(default=MotionSettings(), title="Motion")
    cells: CellSettings = Field(default=CellSettings(), title="Cells")
    traces: TraceSettings = Field(default=TraceSettings(), title="Traces")
    covariates: CovariateSettings = Field(default=CovariateSettings(), title="Stimuli and behaviour")
    selection: SelectionSettings = Field(default=SelectionSettings(), title="Selection")
    graph: GraphSettings = Field(default=GraphSettings(), title="Cell graph")
    scattering: ScatteringSettings = Field(default=ScatteringSettings(), title="Scattering")
    loops: LoopSettings = Field(default=LoopSettings(), title="Loops")
    trajectory: TrajectorySettings = Field(default=TrajectorySettings(), title="Trajectory")
    toolbox: ToolboxSettings = Field(default=ToolboxSettings(), title="Toolbox")

    def __init__(self, **sections: Any) -> None:
        try:
            super().__init__(**sections)
        except ValidationError as error:
            raise _refusal(error, "The settings") from error

    # `model_validate` then passes it by, so that a file's faults are given the file's name.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: Any) -> Any:
        published = isinstance(values, Mapping) and values.get("preset") == "published"
        return _merged(PUBLISHED, values) if published else values

    @classmethod
    def of(cls, given: "Settings | Mapping[str, Any] | str | PathLike[str] | None") -> "Settings":
        """Settings from a dict, nested or with dotted names, or from a file. None gives the defaults."""
        if isinstance(given, Settings):
            return given
        if isinstance(given, str | PathLike):
            return cls.from_file(given)
        if not isinstance(given, Mapping | None):
            raise InputError("Give the settings as a `Settings`, a dict, or the path of a settings file.")
        return cls().updated_flat({str(name): value for name, value in (given or {}).items()})

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        """Only what differs from the defaults."""
        yield from self.model_dump(mode="json", exclude_defaults=True).items()

    def _repr_html_(self) -> str:
        changed = _flattened(dict(self.__repr_args__()))
        return html_list("Settings", [f"{name} = {value}" for name, value in changed.items()] or ["Defaults"])

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """A checked copy with nested changes, such as `{"input": {"frame_rate": 7}}`.

        A change of preset resets the settings that presets differ in.
        """
        values = self.model_dump()
        if changes.get("preset", self.preset) != self.preset:
            for section, names in PUBLISHED.items():
                values[section] = {name: old for name, old in values[section].items() if name not in names}
        return _validated(_merged(values, changes), "The settings")

    def updated_flat(self, changes: Mapping[str, Any]) -> "Settings":
        """The same for dotted names, such as `input.frame_rate`. Values may be text as a user types it."""
        nested: dict[str, Any] = {}
        defaults = Settings().flat()
        for name, value in changes.items():
            if value == AUTOMATIC and defaults.get(name, AUTOMATIC) is None:
                value = None
            elif isinstance(value, str) and isinstance(defaults.get(name), list):
                value = [part.strip() for part in value.split(",") if part.strip()]
            for key in reversed(name.split(".")):
                value = {key: value}
            nested = _merged(nested, value)
        return self.updated(nested)

    def flat(self) -> dict[str, Any]:
        """Plain values under dotted names, such as `loops.alpha`."""
        return _flattened(self.model_dump(mode="json"))

    def to_toml(self, chosen: Mapping[str, Any] | None = None) -> str:
        """The settings file, with a record of what automatic settings came to under `[chosen]`."""
        values = _swapped(self.model_dump(mode="json"), None, AUTOMATIC)
        return tomli_w.dumps(values | ({"chosen": dict(chosen)} if chosen else {}))

    @classmethod
    def from_file(cls, path: str | PathLike[str]) -> "Settings":
        """Read a settings file. Paths in it are relative to its folder.

        `[chosen]` is passed over: fixing a window that was found by a search would drop the
        correction for that search, and the seed repeats every choice anyway.
        """
        path = Path(path)
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
            values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError, RecursionError) as error:
            raise InputError(
                f"{path} cannot be read as settings: {error}. Start from the settings.toml of a result."
            ) from error
        values.pop("chosen", None)
        return _validated(_without_automatic(values), str(path)).anchored(path.parent)

    def anchored(self, folder: Path) -> "Settings":
        """A copy whose relative paths start from `folder`, so that they hold wherever it is used."""

        def anchor(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: anchor(inner) for name, inner in value.items()}
            if isinstance(value, tuple):
                return tuple(map(anchor, value))
            return (folder / value).resolve() if isinstance(value, Path) else value

        return Settings.model_validate(anchor(self.model_dump()))


def _validated(values: Mapping[str, Any], where: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise _refusal(error, where) from error


def _refusal(error: ValidationError, where: str) -> InputError:
    faults = "; ".join(
        f"{'.'.join(map(str, fault['loc']))} = {fault['input']!r}: "
        + ("there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"].lower())
        for fault in error.errors()
    )
    return InputError(f"{where}: {faults}. Correct it or leave it out.")


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for name, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(name), Mapping)
        merged[name] = _merged(base[name], value) if nested else value
    return merged


def _flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in values.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _swapped(value: Any, old: Any, new: Any) -> Any:
    if isinstance(value, dict):
        return {name: _swapped(inner, old, new) for name, inner in value.items()}
    return new if value is old else value


def _without_automatic(values: Mapping[str, Any], defaults: Any = None) -> dict[str, Any]:
    """Drop the "auto" that stands for None; where "auto" is one of a setting's choices it stays."""
    defaults = defaults or Settings()
    return {
        name: _without_automatic(value, getattr(defaults, name, None)) if isinstance(value, dict) else value
        for name, value in values.items()
        if not (value == AUTOMATIC and getattr(defaults, name, AUTOMATIC) is None)
    }
