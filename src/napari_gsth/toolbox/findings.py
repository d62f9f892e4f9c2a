"""What an optional analysis is given, what it hands back, and how it is shown."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ..annotations import Annotations
from ..cell_graph import CellGraph
from ..clock import Clock
from ..dynamics.transients import Transients, find_transients
from ..lazy_table import Table
from ..loops.centres import PhaseCentre
from ..loops.laps import Stretches
from ..loops.loop import Loop
from ..loops.participation import Participation
from ..result import Artefact, Nodes, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..dynamics.covariates.responses import Responses

# Where loops hold this share of the variance, the traces' slow swings are activity, and no background.
RECURRING = 0.1


@dataclass(frozen=True, eq=False)
class MappedLoop:
    loop: Loop
    cells: Participation
    artefact: Artefact | None
    significant: bool
    centres: list[PhaseCentre]
    influence: np.ndarray


class Statement(NamedTuple):
    """A sentence for the head of the findings, where the strongest stands first."""

    sentence: str
    strength: float
    """The share of all cells' variance that it accounts for, from 0 to 1."""
    topic: str = "loops"
    """Or the name of the analysis that made it, which `run_toolbox` fills in."""


@dataclass(frozen=True, eq=False)
class Findings:
    frame_columns: dict[str, np.ndarray] = field(default_factory=dict)
    """One value for each row of the material. `state` takes the place of the trajectory's H0 classes."""
    cell_columns: dict[str, np.ndarray] = field(default_factory=dict)
    """One value for each node of the graph."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    features: dict[str, np.ndarray] = field(default_factory=dict)
    """Descriptions of each analysed frame, for later analyses. They are not saved."""
    statements: tuple[Statement, ...] = ()

    def __or__(self, other: "Findings") -> "Findings":
        return Findings(
            self.frame_columns | other.frame_columns,
            self.cell_columns | other.cell_columns,
            self.tables | other.tables,
            self.scores | other.scores,
            tuple(dict.fromkeys(self.notes + other.notes)),
            self.features | other.features,
            self.statements + other.statements,
        )


@dataclass(frozen=True, eq=False)
class Material:
    """The analysed part of a recording, as rows that are one typical frame apart within each stretch."""

    movie: Any
    """Lazy, steady, T[Z]YX with all `n_frames`; None for a table."""
    labels: np.ndarray | None
    graph: CellGraph
    n_frames: int
    frames: np.ndarray
    """The nearest frame to each row. One repeats where the camera dropped a frame."""
    places: np.ndarray
    """The same with fractions, where a row was interpolated."""
    stretches: Stretches
    """Nothing may span two of them: between them lies a pause, or frames that were left out."""
    clock: Clock | None
    positions: np.ndarray | None
    """Cells x (z,) y, x in pixels, or None where they are not known."""
    spacing: np.ndarray
    """The length of a pixel along each of those axes, in µm where `pixel_size_um` is known."""
    pixel_size_um: float | None
    nodes: Nodes
    delta_f: Table
    loops: list[MappedLoop]
    """In the order of their ids, which count from 1."""
    alpha: float
    signals: Table
    """Normalised traces, with a column for each node of the graph."""
    components: np.ndarray
    """Principal components of the scattering features."""
    trajectory: np.ndarray
    frame_rate: float | None
    annotations: Annotations
    seed: int
    covariates: "Responses | None" = None
    scores_only: bool = False
    """Whether what gives no score may be left out, as for Compare."""
    earlier: Findings = field(default_factory=Findings)
    """What the analyses listed before this one have found."""
    _kept: dict[str, Transients] = field(default_factory=dict, repr=False)

    @property
    def transients(self) -> Transients:
        """Found once, for all the analyses that ask."""
        if not self._kept:
            shares = [
                np.mean(one.cells.strength**2 * one.cells.member) for one in self.loops if one.significant
            ]
            recurs = sum(shares) > RECURRING
            self._kept["transients"] = find_transients(
                self.delta_f, self.stretches, self.artefacts, recurs=recurs
            )
        return self._kept["transients"]

    @property
    def artefacts(self) -> tuple[np.ndarray, ...]:
        """The phase of each loop that is an artefact."""
        return tuple(one.loop.phase for one in self.loops if one.artefact)

    @property
    def isotropic_positions(self) -> np.ndarray | None:
        """The positions with every axis in pixels along x, so that distances in a volume are true."""
        return None if self.positions is None else self.positions * self.spacing / self.spacing[-1]

    @property
    def times(self) -> np.ndarray | None:
        """Each row's seconds on the recording's own clock."""
        return None if self.clock is None else self.clock.seconds(self.places)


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
