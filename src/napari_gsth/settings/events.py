"""The settings of events, ensembles and transients, which every run describes."""

from typing import Literal

from .analysis import AnalysisSettings
from .section import setting

Grouping = Literal["varimax", "kmeans", "hierarchical", "dbscan", "louvain"]


class EventSettings(AnalysisSettings):
    enabled: bool = setting(
        True, "Find events", "Waves, patches and bursts that are larger than chance gives."
    )
    window_frames: int | None = setting(
        None,
        "Window (frames)",
        "The longest delay between neighbours in one event. Estimated where not given.",
        advanced=True,
        ge=1,
        le=10_000,
    )
    false_discovery_rate: float = setting(
        0.02,
        "False discovery rate",
        "The share of the reported events that chance may explain.",
        advanced=True,
        ge=0.001,
        le=0.2,
    )


class EnsembleSettings(AnalysisSettings):
    enabled: bool = setting(
        True, "Find ensembles", "Groups of cells that fire together more than time-shifted copies do."
    )
    method: Grouping = setting(
        "varimax",
        "Method",
        "How groups are proposed for the test. Varimax rotates the principal components; the others cluster.",
        advanced=True,
    )
    count: int | None = setting(
        None,
        "Number of ensembles",
        "How many groups to propose. Those that fail the test are still dropped.",
        advanced=True,
        ge=2,
        le=50,
    )


class TransientSettings(AnalysisSettings):
    enabled: bool = setting(
        True, "Count transients", "Each cell's rate and size of transients, and correlation against distance."
    )
