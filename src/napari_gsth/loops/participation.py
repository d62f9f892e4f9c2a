"""From a loop's phase back to the cells: who takes part, when, and which way the activity travels."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from .laps import TURN
from .tuning import CellTuning, cell_tuning, standard_error

PHASE_STEPS = 180

# Neighbours pass activity on if one follows the other by less than a quarter of a lap...
LONGEST_LAG = TURN / 4
# ...and by more than this many standard errors, so that cells that fire together get no arrows.
LAG_ERRORS = 2.0


@dataclass(frozen=True, eq=False)
class Participation:
    phase: np.ndarray
    """The loop's phase at which each cell is most active."""
    strength: np.ndarray
    """0 to 1: the correlation of the cell's trace with its mean lap, while the loop runs."""
    member: np.ndarray
    flow: np.ndarray
    """Rows of source label, target label and strength: the edges along which activity passes."""


def participation(
    signals: np.ndarray, phase: np.ndarray, graph: nx.Graph, cells: CellTuning | None = None
) -> Participation:
    """How each cell (a column of `signals`, a node of `graph`) takes part in a loop."""
    cells = cells or cell_tuning(signals, phase)
    angles = np.linspace(0, TURN, PHASE_STEPS, endpoint=False)
    waves = np.exp(-1j * np.arange(1, len(cells.sines) + 1)[:, None] * angles)
    peak = angles[(cells.sines.T.real @ waves.real - cells.sines.T.imag @ waves.imag).argmax(1)]
    return Participation(peak, cells.strength, cells.member, _flow(graph, peak, cells))


def state_contrast(signals: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How much more active each cell is in these frames than in the others, in standard deviations."""
    return (inside / inside.sum() - ~inside / (~inside).sum()).astype(np.float32) @ signals


def _flow(graph: nx.Graph, peak: np.ndarray, cells: CellTuning) -> np.ndarray:
    sine, strength = cells.sines[0], cells.strength * (cells.member & cells.once_a_lap)
    labels = np.array(graph.nodes)
    source, target = nx.to_scipy_sparse_array(graph).nonzero()
    lag = np.angle(sine[target] * sine[source].conj())
    both = np.minimum(strength[source], strength[target])
    follows = (lag > 0) & (lag < LONGEST_LAG) & (np.sin(peak[target] - peak[source]) > 0)
    kept = np.flatnonzero((both > 0) & follows)
    source, target = source[kept], target[kept]
    # How early or late each cell is in each lap. What both ends of an edge share cancels.
    slips = (cells.laps / np.where(strength > 0, sine, 1).astype(np.complex64)).imag
    sure = lag[kept] > LAG_ERRORS * standard_error(slips[:, target] - slips[:, source])
    return np.column_stack([labels[source], labels[target], both[kept]])[sure]
