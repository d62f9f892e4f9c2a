"""Laps, period and regularity, read off a phase."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

TURN = 2 * np.pi
NEAR_MEDIAN = 0.2

# Regular laps are a rhythm. So are fairly regular ones, if their timing is beyond chance.
REGULAR, FAIRLY_REGULAR = 0.85, 0.72

Stretches = list[tuple[int, int]]
"""The (start, stop) rows of each unbroken run of frames."""


@dataclass(frozen=True)
class Laps:
    count: float
    period_frames: float
    """The typical length of a lap, not counting frames off the loop."""
    regularity: float
    """1 less the typical change from one lap to the next, pauses included: 0 for random times."""
    whole: list[tuple[int, int]]
    """The (start, stop) frames of each whole lap."""
    interval_frames: float | None = None
    """The mean time from one lap's start to the next, pauses included, if any stretch has a whole lap."""


def count_laps(phase: np.ndarray, stretches: Stretches) -> Laps:
    """The laps of a phase that grows with time, and is NaN while the loop does not run."""
    count, lengths, spans, whole = 0.0, [], [], []
    for start, stop in stretches:
        frames = start + np.flatnonzero(np.isfinite(phase[start:stop]))
        if len(frames) < 2:
            continue
        turns = np.maximum.accumulate(np.unwrap(phase[frames])) / TURN
        count += turns[-1] - turns[0]
        marks = np.interp(np.arange(np.ceil(turns[0]), turns[-1]), turns, np.arange(len(frames)))
        lengths += np.diff(marks).tolist()
        spans += np.diff(np.interp(marks, np.arange(len(frames)), frames)).tolist()
        rows = np.ceil(marks).astype(int)
        whole += [(int(frames[first]), int(frames[after - 1]) + 1) for first, after in pairwise(rows)]
    period = _typical(np.array(lengths)) if lengths else np.isfinite(phase).sum() / max(count, 1)
    changes = [2 * abs(after - before) / (after + before) for before, after in pairwise(spans)]
    regularity = max(1 - np.median(changes), 0) if changes else 0
    interval = float(np.mean(spans)) if spans else None
    return Laps(float(count), float(period), float(regularity), whole, interval)


def winding(phases: np.ndarray) -> int:
    """How many times a closed path goes round."""
    return round(np.angle(np.exp(1j * (np.roll(phases, -1) - phases))).sum() / TURN)


def _typical(lengths: np.ndarray) -> float:
    """The mean of the laps near the median. An error in where one lap ends cancels in the next."""
    median = np.quantile(lengths, 0.5, method="nearest")
    return float(lengths[np.abs(lengths / median - 1) <= NEAR_MEDIAN].mean())
