"""What an optional analysis is given, what it hands back, and how it is shown."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd

from ..annotations import Annotations
from ..result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Findings:
    frame_columns: dict[str, np.ndarray] = field(default_factory=dict)
    """One value for each analysed frame. `state` takes the place of the trajectory's H0 classes."""
    cell_columns: dict[str, np.ndarray] = field(default_factory=dict)
    """One value for each node of the graph."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    features: dict[str, np.ndarray] = field(default_factory=dict)
    """Descriptions of each analysed frame, for later analyses. They are not saved."""

    def __or__(self, other: "Findings") -> "Findings":
        return Findings(
            self.frame_columns | other.frame_columns,
            self.cell_columns | other.cell_columns,
            self.tables | other.tables,
            self.scores | other.scores,
            tuple(dict.fromkeys(self.notes + other.notes)),
            self.features | other.features,
        )


@dataclass(frozen=True, eq=False)
class Material:
    """`signals`, `components` and `trajectory` have a row for each of `frames`, those that are analysed."""

    movie: Any
    """Lazy, steady, T[Z]YX with all `n_frames`; None for a table."""
    labels: np.ndarray | None
    graph: nx.Graph
    n_frames: int
    frames: np.ndarray
    signals: np.ndarray
    """Normalised traces, with a column for each node of the graph."""
    components: np.ndarray
    """Principal components of the scattering features."""
    trajectory: np.ndarray
    frame_rate: float | None
    annotations: Annotations
    seed: int
    earlier: Findings = field(default_factory=Findings)
    """What the analyses listed before this one have found."""


@dataclass(frozen=True, eq=False)
class Part:
    """An analysis as the report and the window show it."""

    title: str
    sentence: str
    figure: Callable[[Result], "Figure"] | None
    """Called only when the figure is to be seen. None where there is nothing to draw."""
    method: str
    """Its share of the methods paragraph."""
    found: bool = False
    """The sentence states a finding that passed a test, and so is repeated at the head of the report."""
    table: pd.DataFrame | None = None
    """A few rows to show beneath the figure, with their values worded for the reader."""
