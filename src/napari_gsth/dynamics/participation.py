"""From a loop's phase back to the cells: who takes part, when, and which way the activity travels."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from ..topology.kinship import tuning
from ..topology.laps import TURN

# A cell is a member if its mean lap stands this many standard errors clear of none, judged from how its laps
# differ. With a dozen laps, about one cell in a hundred that takes no part passes.
STANDARD_ERRORS = 2.5

# With hundreds of laps, stray light alone would pass that. A member also has at least this participation.
LEAST_PARTICIPATION = 0.1

# Neighbours pass activity on if one follows the other by less than a quarter of a lap...
LONGEST_LAG = TURN / 4
# ...and by more than this many standard errors, so that cells that fire together get no arrows.
LAG_ERRORS = 2.0

MOST_BLOCKS = 40


@dataclass(frozen=True, eq=False)
class Participation:
    phase: np.ndarray
    """The loop's phase at the middle of each cell's activity."""
    strength: np.ndarray
    """0 to 1: the correlation of the cell's trace with a sine of that phase, while the loop runs."""
    member: np.ndarray
    flow: np.ndarray
    """Rows of source label, target label and strength: the edges along which activity passes."""


def participation(signals: np.ndarray, phase: np.ndarray, graph: nx.Graph) -> Participation:
    """How each cell (a column of `signals`, a node of `graph`) takes part in a loop."""
    running = np.flatnonzero(np.isfinite(phase))
    covariance = tuning(signals, phase)
    weights = np.isfinite(phase).astype(np.float32) / len(running)
    variance = np.einsum("i,ij,ij->j", weights, signals, signals) - (weights @ signals) ** 2
    strength = np.minimum(np.abs(covariance) * np.sqrt(2 / np.maximum(variance, 1e-12)), 1)
    laps = _lap_by_lap(signals, phase, running)
    error = np.sqrt(laps.var(0) / max(len(laps) - 1, 1))
    member = (np.abs(covariance) > STANDARD_ERRORS * error) & (strength >= LEAST_PARTICIPATION)
    preferred = np.angle(covariance) % TURN
    return Participation(preferred, strength, member, _flow(graph, covariance, laps, strength * member))


def state_contrast(signals: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How much more active each cell is in these frames than in the others, in standard deviations."""
    return (inside / inside.sum() - ~inside / (~inside).sum()).astype(np.float32) @ signals


def _lap_by_lap(signals: np.ndarray, phase: np.ndarray, running: np.ndarray) -> np.ndarray:
    """Each cell's tuning in each lap, or in each block of laps where they are many."""
    turns = np.maximum.accumulate(np.unwrap(phase[running])) / TURN
    laps = max(int(turns[-1] - turns[0]), 1)
    together = -(-laps // MOST_BLOCKS)
    starts = np.searchsorted(turns, turns[0] + np.arange(together, laps - together + 1, together))
    spans = [slice(block[0], block[-1] + 1) for block in np.split(running, starts) if len(block)]
    return np.array([tuning(signals[span], phase[span]) for span in spans], np.complex64)


def _flow(graph: nx.Graph, covariance: np.ndarray, laps: np.ndarray, strength: np.ndarray) -> np.ndarray:
    labels = np.array(graph.nodes)
    source, target = nx.to_scipy_sparse_array(graph).nonzero()
    lag = np.angle(covariance[target] * covariance[source].conj())
    both = np.minimum(strength[source], strength[target])
    kept = np.flatnonzero((both > 0) & (lag > 0) & (lag < LONGEST_LAG))
    source, target = source[kept], target[kept]
    # How early or late each cell is in each lap. What both ends of an edge share cancels.
    slips = (laps / np.where(strength > 0, covariance, 1).astype(np.complex64)).imag
    error = np.sqrt((slips[:, target] - slips[:, source]).var(0) / max(len(laps) - 1, 1))
    return np.column_stack([labels[source], labels[target], both[kept]])[lag[kept] > LAG_ERRORS * error]
