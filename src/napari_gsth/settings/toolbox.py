"""The settings of the toolbox, and its registry of analyses."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from .analysis import AnalysisSettings
from .covariates import TuningSettings
from .events import EnsembleSettings, EventSettings, TransientSettings
from .section import Section, setting

Clustering = Literal["kmeans", "hierarchical", "dbscan", "louvain"]

_METHOD = "DBSCAN may leave some out. It and Louvain only come as near to a given number as they can."


class StateSettings(AnalysisSettings):
    enabled: bool = setting(False, "Find states", "Group the frames in which the tissue looks alike.")
    method: Clustering = setting("kmeans", "Method", _METHOD)
    count: int | None = setting(
        None, "Number of states", "Where not given, the count that separates them best.", ge=2, le=50
    )


class VoidSettings(AnalysisSettings):
    enabled: bool = setting(
        False, "Count loops and voids", "Betti numbers up to H2, counting the bars above a confidence band."
    )
    filtration: Literal["rips", "alpha"] = setting(
        "alpha", "Complex", "Alpha is quick in three dimensions. Rips works in any number."
    )
    space: Literal["scattering", "trajectory"] = setting(
        "scattering", "Space", "The scattering features' leading components, or the embedded trajectory."
    )
    dimensions: int = setting(
        3, "Components", "How many scattering components. Alpha takes up to 4.", advanced=True, ge=2, le=20
    )
    confidence: float = setting(
        0.95, "Confidence", "How sure the band is to hold the sampling error.", advanced=True, ge=0.5, le=0.99
    )


class PeriodicitySettings(AnalysisSettings):
    enabled: bool = setting(
        False, "Score periodicity", "Tell one rhythm (a circle) from two that never lock (a torus)."
    )
    source: Literal["cells", "mean", "movie"] = setting(
        "cells", "Signal", "All the traces together, their mean, or the movie's own pixels."
    )
    cell: int | None = setting(
        None, "Only this cell", "The label of one cell, whose trace is scored instead.", advanced=True, ge=1
    )
    window_frames: int | None = setting(
        None,
        "Window (frames)",
        "Length of the sliding window. Estimated where not given.",
        advanced=True,
        ge=3,
    )

    @property
    def reads_movie(self) -> bool:
        return self.source == "movie" and self.cell is None


class FrameSettings(AnalysisSettings):
    """How frames are prepared for the analyses that need no cells."""

    image: Literal["change", "raw"] = setting(
        "change", "Image", "Change is each frame minus the mean image, which leaves the activity."
    )
    smoothing_px: float = setting(
        1.0, "Smoothing (px)", "Width (sigma) of a blur that keeps noise from counting.", ge=0, le=50
    )
    mask: Path | None = setting(
        None, "Mask", "An image or ROI file. Only pixels that it marks are used.", advanced=True
    )

    @property
    def reads_movie(self) -> bool:
        return True


class CubicalSettings(FrameSettings):
    enabled: bool = setting(
        False, "Follow each frame's shape", "Cubical persistence of every frame: its spots, rings and shells."
    )
    features: Literal["bright", "dark"] = setting(
        "bright", "Features", "Bright follows peaks and bright rings; dark follows pits and dark rings."
    )
    points_per_frame: int = setting(
        10,
        "Points a frame",
        "How many of each frame's longest bars are listed.",
        advanced=True,
        ge=1,
        le=1000,
    )


class SweepSettings(FrameSettings):
    enabled: bool = setting(
        False,
        "Sweep lines",
        "Describe frames and cell shapes by the pieces that each row and column crosses.",
    )
    thresholds: int = setting(
        3, "Thresholds", "How many levels of brightness are swept.", advanced=True, ge=1, le=16
    )


class DecodingSettings(AnalysisSettings):
    enabled: bool = setting(
        False, "Decode", "Predict an annotation or a measured value for each frame, beside the chance level."
    )
    target: str | None = setting(
        None,
        "What to predict",
        "A covariate, or an interval's name. Where not given, all the intervals, or else the only covariate.",
    )
    values: Path | None = setting(
        None,
        "Measured values",
        "One more file of covariates, whose numbers are measurements. Replaces the intervals.",
    )
    features: Literal["scattering", "trajectory", "cubical", "sweep"] = setting(
        "scattering", "Predict from", "Cubical and sweep switch those analyses on, and need a movie."
    )
    blocks: int = setting(
        5, "Blocks of time", "Each block is predicted from the others.", advanced=True, ge=2, le=20
    )

    @property
    def reads_movie(self) -> bool:
        return self.features in ("cubical", "sweep")

    @property
    def reads_intervals(self) -> bool:
        return self.values is None


class ToolboxSettings(Section):
    """The registry of the analyses, in the order in which they run and are shown."""

    covariates: TuningSettings = Field(default=TuningSettings(), title="Stimuli and behaviour")
    events: EventSettings = Field(default=EventSettings(), title="Events")
    ensembles: EnsembleSettings = Field(default=EnsembleSettings(), title="Ensembles")
    transients: TransientSettings = Field(default=TransientSettings(), title="Transients")
    states: StateSettings = Field(default=StateSettings(), title="States")
    voids: VoidSettings = Field(default=VoidSettings(), title="Voids and Betti numbers")
    periodicity: PeriodicitySettings = Field(default=PeriodicitySettings(), title="Periodicity")
    cubical: CubicalSettings = Field(default=CubicalSettings(), title="Shape of each frame")
    sweep: SweepSettings = Field(default=SweepSettings(), title="Line sweep")
    decoding: DecodingSettings = Field(default=DecodingSettings(), title="Decoding")

    def running(self) -> dict[str, AnalysisSettings]:
        """The analyses that are switched on, and the one whose features are to be decoded."""
        needed = self.decoding.features if self.decoding.enabled else None
        return {name: own for name, own in self if own.enabled or name == needed}
