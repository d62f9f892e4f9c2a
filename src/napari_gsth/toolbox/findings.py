"""What an optional analysis is given, and what it hands back."""

from dataclasses import dataclass, field
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ..annotations import Annotations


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
    """Descriptions of each analysed frame, for decoding. They are not saved."""

    def __or__(self, other: "Findings") -> "Findings":
        return Findings(
            self.frame_columns | other.frame_columns,
            self.cell_columns | other.cell_columns,
            self.tables | other.tables,
            self.scores | other.scores,
            tuple(dict.fromkeys(self.notes + other.notes)),
            self.features | other.features,
        )
