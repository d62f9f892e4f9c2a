"""From a loop's phase back to the cells: who takes part, when, and which way the activity travels."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from ..cell_graph import CellGraph
from ..lazy_table import Table
from .laps import TURN
from .tuning import CellTuning, cell_tuning, discovery_level, standard_error, variance_explained

PHASE_STEPS = 180

# Neighbours pass activity on if one follows the other by less than a quarter of a lap.
LONGEST_LAG = TURN / 4
FALSE_ARROWS = 0.05
"""The share of arrows that are expected between cells that fire together in truth."""
PROBES = 40
"""Draws of random lags, from which the error of the smoothed phase is taken."""


@dataclass(frozen=True, eq=False)
class Participation:
    phase: np.ndarray
    """The loop's phase at which each cell is most active."""
    strength: np.ndarray
    """0 to 1: the correlation of the cell's trace with its mean lap, while the loop runs."""
    member: np.ndarray
    flow: np.ndarray
    """Rows of source label, target label and strength: the edges along which activity passes."""
    variance_explained: float | None = None
    """The share of the members' variance that the phase foretells in frames that were not fitted."""


def participation(
    signals: Table,
    phase: np.ndarray,
    graph: CellGraph,
    cells: CellTuning | None = None,
    *,
    rests: bool = False,
) -> Participation:
    """How each cell (a column of `signals`, a node of `graph`) takes part in a loop.

    `cells` is their tuning, if that is known. `rests` says that the frames without a phase are the rests
    between the loop's passes, and so part of its pattern.
    """
    cells = cells or cell_tuning(signals, phase)
    angles = np.linspace(0, TURN, PHASE_STEPS, endpoint=False)
    waves = np.exp(-1j * np.arange(1, len(cells.sines) + 1)[:, None] * angles)
    peak = angles[(cells.sines.T.real @ waves.real - cells.sines.T.imag @ waves.imag).argmax(1)]
    explained = variance_explained(signals, phase, rests=rests, columns=cells.member)
    return Participation(peak, cells.strength, cells.member, _flow(graph, peak, cells), explained)


def state_contrast(signals: Table, inside: np.ndarray) -> np.ndarray:
    """How much more active each cell is in these frames than in the others, in standard deviations."""
    return (inside / inside.sum() - ~inside / (~inside).sum()).astype(np.float32) @ signals


def _flow(graph: CellGraph, peak: np.ndarray, cells: CellTuning) -> np.ndarray:
    sine, strength = cells.sines[0], cells.strength * (cells.member & cells.once_a_lap)
    labels = graph.labels
    source, target = graph.adjacency.nonzero()
    lag = np.angle(sine[target] * sine[source].conj())
    both = np.minimum(strength[source], strength[target])
    tested = np.flatnonzero((both > 0) & (lag > 0))  # each edge once, from its earlier end
    source, target, lag = source[tested], target[tested], lag[tested]
    # How early or late each cell is in each lap. What both ends of an edge share cancels.
    slips = (cells.laps / np.where(strength > 0, sine, 1).astype(np.complex64)).imag
    error = standard_error(slips[:, target] - slips[:, source]) + 1e-12
    p_values = 2 * stdtr(max(len(slips) - 1, 1), -lag / error)  # Student's t
    p_values = np.maximum(
        p_values, _travel_p_values(graph, np.exp(1j * np.angle(sine)) * (strength > 0), source, target)
    )
    sure = p_values <= discovery_level(p_values, FALSE_ARROWS)
    follows = (lag < LONGEST_LAG) & (np.sin(peak[target] - peak[source]) > 0)
    return np.column_stack([labels[source], labels[target], both[tested]])[sure & follows]


def _travel_p_values(
    graph: CellGraph, phasors: np.ndarray, source: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """For each edge, the t test that the phase of the tissue grows along it. A phasor of 0 is no member.

    A cell whose indicator fades slowly lags behind all its neighbours, in every lap. But such lags differ
    from cell to cell, while a wave's add up. So the phase is smoothed over two steps of the graph. Its error
    is that of random lags, as large as those by which cells differ from their neighbours, smoothed alike.
    """
    links, member = graph.adjacency.sign(), phasors != 0
    around = links @ phasors
    own_lags = np.angle(phasors * around.conj())[member & (around != 0)]
    scatter = np.sqrt(np.square(own_lags).sum() / max(len(own_lags), 1))
    smoothing = links + sparse.eye_array(len(graph))
    field = smoothing @ (smoothing @ phasors)
    probes = np.random.default_rng(0).standard_normal((len(graph), PROBES)) * member[:, None]
    errors = (smoothing @ (smoothing @ probes) / np.abs(field).clip(1e-12)[:, None]).astype(np.float32)
    error = scatter * np.sqrt(np.square(errors[target] - errors[source]).mean(1)) + 1e-12
    return 2 * stdtr(PROBES, -np.angle(field[target] * field[source].conj()) / error)
