"""From a loop's phase back to the cells: who takes part, when, and which way the activity travels."""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from ..topology.laps import TURN
from ..topology.tuning import tuning, tuning_by_lap

# A cell's mean lap is a sine and two harmonics. Each counts if it stands this many standard errors clear of
# zero, judged from how the laps differ. With a dozen laps, about one outsider in a hundred passes.
STANDARD_ERRORS = (2.5, 3.0, 3.0)
PHASE_STEPS = 180

# With hundreds of laps, stray light alone would pass that. A member also has at least this participation.
LEAST_PARTICIPATION = 0.1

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


def participation(signals: np.ndarray, phase: np.ndarray, graph: nx.Graph) -> Participation:
    """How each cell (a column of `signals`, a node of `graph`) takes part in a loop."""
    weights = (np.isfinite(phase) / np.isfinite(phase).sum()).astype(np.float32)
    variance = np.einsum("i,ij,ij->j", weights, signals, signals) - (weights @ signals) ** 2
    multiples = np.arange(1, len(STANDARD_ERRORS) + 1)
    sines = np.array([tuning(signals, multiple * phase) for multiple in multiples])
    laps = [tuning_by_lap(signals, phase, multiple) for multiple in multiples]
    clear = np.abs(sines) > np.array(STANDARD_ERRORS)[:, None] * [_standard_error(one) for one in laps]
    sines[1:] *= clear[1:]
    strength = np.minimum(np.sqrt(2 * (np.abs(sines) ** 2).sum(0) / np.maximum(variance, 1e-12)), 1)
    member = clear.any(0) & (strength >= LEAST_PARTICIPATION)
    angles = np.linspace(0, TURN, PHASE_STEPS, endpoint=False)
    waves = np.exp(-1j * multiples[:, None] * angles)
    peak = angles[(sines.T.real @ waves.real - sines.T.imag @ waves.imag).argmax(1)]
    flow = _flow(graph, peak, sines[0], laps[0], strength * (member & clear[0]))
    return Participation(peak, strength, member, flow)


def state_contrast(signals: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How much more active each cell is in these frames than in the others, in standard deviations."""
    return (inside / inside.sum() - ~inside / (~inside).sum()).astype(np.float32) @ signals


def _standard_error(laps: np.ndarray) -> np.ndarray:
    return np.sqrt(laps.var(0) / max(len(laps) - 1, 1))


def _flow(
    graph: nx.Graph, peak: np.ndarray, sine: np.ndarray, laps: np.ndarray, strength: np.ndarray
) -> np.ndarray:
    labels = np.array(graph.nodes)
    source, target = nx.to_scipy_sparse_array(graph).nonzero()
    lag = np.angle(sine[target] * sine[source].conj())
    both = np.minimum(strength[source], strength[target])
    follows = (lag > 0) & (lag < LONGEST_LAG) & (np.sin(peak[target] - peak[source]) > 0)
    kept = np.flatnonzero((both > 0) & follows)
    source, target = source[kept], target[kept]
    # How early or late each cell is in each lap. What both ends of an edge share cancels.
    slips = (laps / np.where(strength > 0, sine, 1).astype(np.complex64)).imag
    sure = lag[kept] > LAG_ERRORS * _standard_error(slips[:, target] - slips[:, source])
    return np.column_stack([labels[source], labels[target], both[kept]])[sure]
