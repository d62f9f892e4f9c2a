"""The settings of stimuli and behaviour."""

from pathlib import Path

from .analysis import AnalysisSettings
from .section import Section, setting


class CovariateSettings(Section):
    files: tuple[Path, ...] = setting(
        (), "Stimuli and behaviour", "A table of trials or of samples, or an NWB file. There may be several."
    )
    offset_s: float = setting(
        0.0, "Clock offset (s)", "Added to the times in those files to give the recording's time."
    )
    delay_s: float | None = setting(
        None,
        "Response delay (s)",
        "From the start of a trial to that of its response. Estimated where not given.",
        advanced=True,
        ge=0,
        le=3600,
    )


class TuningSettings(AnalysisSettings):
    enabled: bool = setting(
        True,
        "Relate to covariates",
        "Tuning of the cells, and what the loops follow, where there are covariates.",
    )
    false_discovery_rate: float = setting(
        0.05,
        "False discovery rate",
        "The share of a covariate's tuned cells that may be so by chance.",
        advanced=True,
        gt=0,
        le=0.25,
    )
