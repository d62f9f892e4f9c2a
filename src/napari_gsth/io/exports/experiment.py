"""What NWB must know of an experiment, and a recording does not tell. Nothing here has a made-up default."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ...errors import InputError

_AGE = r"P(\d+Y)?(\d+M)?(\d+W)?(\d+(\.\d+)?D)?(T(\d+(\.\d+)?[HMS])+)?"


def _needed(title: str, description: str, example: str, **limits: Any) -> Any:
    return Field(title=title, description=description, examples=[example], **limits)


def _optional(title: str, description: str) -> Any:
    return Field(None, title=title, description=description)


class Experiment(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    description: str = _needed("Experiment", "What was done, in a sentence.", "moving gratings")
    start: datetime = _needed(
        "Start",
        "When the recording began, in this computer's time zone unless one is given.",
        "2025-03-14 09:30",
    )
    subject_id: str = _needed(
        "Subject", "Your name for the animal or the sample, without slashes.", "fish 12", pattern="^[^/]+$"
    )
    species: str = _needed("Species", "Its Latin binomial.", "Danio rerio", pattern="^[A-Z][a-z]* [a-z]+$")
    sex: Literal["M", "F", "U", "O", "XO", "XX"] = _needed(
        "Sex", "M, F, U for unknown or O for other; XO or XX for C. elegans.", "U"
    )
    age: str = _needed(
        "Age",
        "An ISO 8601 duration: P6D is 6 days, P12W is 12 weeks.",
        "P6D",
        pattern=f"^{_AGE}(/({_AGE})?)?$",
        min_length=3,
    )
    location: str = _needed(
        "Imaged area", "Where in the body. For mice, a name from the Allen atlas, such as VISp.", "hindbrain"
    )
    indicator: str = _needed("Indicator", "The calcium indicator.", "GCaMP6s")
    excitation_nm: float = _needed("Excitation (nm)", "The wavelength of the exciting light.", "920", ge=10)
    emission_nm: float = _needed("Emission (nm)", "The wavelength that was collected.", "510", ge=10)
    microscope: str = _needed("Microscope", "The kind or model of microscope.", "two-photon")
    experimenter: str | None = _optional("Experimenter", "As 'Last name, First name'.")
    institution: str | None = _optional("Institution", "Where the experiment was done.")
    subject_description: str | None = _optional(
        "About the subject", "Its strain or genotype, or how it was prepared."
    )

    @field_validator("start")
    @classmethod
    def _in_the_past(cls, start: datetime) -> datetime:
        start = start if start.tzinfo else start.astimezone()
        if not start.year > 1980 or start > datetime.now().astimezone():
            raise ValueError("it must lie in the past, and after 1980")
        return start

    @classmethod
    def from_text(cls, typed: Mapping[str, str]) -> "Experiment":
        """From what was typed into a form. Blank means not given."""
        try:
            return cls.model_validate({name: text.strip() for name, text in typed.items() if text.strip()})
        except ValidationError as error:
            faults = [
                (cls.model_fields[str(fault["loc"][0])], fault["type"] == "missing")
                for fault in error.errors()
            ]
            missing = ", ".join(str(field.title) for field, absent in faults if absent)
            sentences = [f"Fill in: {missing}."] if missing else []
            sentences += [
                f"Correct “{field.title}”. {field.description}" for field, absent in faults if not absent
            ]
            raise InputError(" ".join(["NWB needs facts that only you know.", *sentences])) from error
