"""How a loop's activity crosses the tissue, in the form that the layers and the video draw."""

import numpy as np

from ..imaging.labels import rows_of
from ..result import LoopSummary, Result

LAP_STEPS = 48
# However many frames a lap has, it plays in about this time.
LAP_SECONDS = 3.0
# An arrow spans this share of its edge, at most of a typical one, so that it covers neither cell.
ARROW_SHARE = 0.55


def flow_edges(result: Result, loop: LoopSummary, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The loop's edges as (source, target) rows of `numbers`, and their strengths."""
    flow = result.flow[result.flow["loop"] == loop.id]
    rows = rows_of(numbers, flow[["source", "target"]].to_numpy(int))
    present = (rows >= 0).all(axis=1)
    return rows[present], flow["strength"].to_numpy(float)[present]


def segments(places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """(Start, direction) of each edge, as napari's Vectors take them."""
    return np.stack([places[rows[:, 0]], places[rows[:, 1]] - places[rows[:, 0]]], axis=1)


def arrows(places: np.ndarray, rows: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """(Start, direction) of an arrow a cell: the edge out of it that best follows the travel there."""
    steps = segments(places, rows)[:, 1]
    headings = steps / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-9)
    travel = np.zeros_like(places)
    for end in rows.T:
        np.add.at(travel, end, headings * strength[:, None])
    best_first = np.argsort(-(headings * travel[rows[:, 0]]).sum(axis=1), kind="stable")
    chosen = best_first[np.unique(rows[best_first, 0], return_index=True)[1]]
    lengths = np.linalg.norm(steps[chosen], axis=1, keepdims=True)
    shafts = headings[chosen] * ARROW_SHARE * np.minimum(lengths, np.median(lengths) if len(chosen) else 0)
    return np.stack([places[rows[chosen]].mean(axis=1) - shafts / 2, shafts], axis=1)


def average_lap(result: Result, loop: LoopSummary) -> tuple[range, np.ndarray]:
    """The frames of a lap of typical length, and for each the cells' mean rise at its phase.

    Laid over a real lap, the average keeps step with the movie and with every plot's marker.
    """
    start, stop = min(loop.lap_frames, key=lambda lap: abs(lap[1] - lap[0] - (loop.period_frames or 0)))
    phase = result.frames[loop.phase_column][start:stop].ffill().bfill().to_numpy(float)
    lap = result.average_lap(loop, LAP_STEPS)
    steps = np.round(phase / (2 * np.pi) * LAP_STEPS).astype(int) % LAP_STEPS
    return range(start, stop), (lap - lap.min(axis=0))[steps]
