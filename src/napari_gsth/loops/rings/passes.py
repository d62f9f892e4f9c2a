"""The sign test on the path: does the activity go round the ring more often than across it?

Without a hole, one of two things is so. The ring is filled, and the path cuts across it at least as often as
it passes a typical spoke. Or it has a gap, which the path jumps no more often than it jumps between any other
two far places. Both must be refuted, so the p-value is the larger of the two (an intersection-union test).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from ..laps import TURN
from .path import Path

SPOKES = 48
"""They overlap. Lengths along the ring are counted in the steps of 7.5 degrees between them."""
SPOKE_WIDTH = 4
GAP_WIDTH = 3
"""A gap is sought with narrower spokes, which a bump that fades now and then can still be seen to pass."""
LONGEST_STEP = 10
"""A path that is next seen on the ring further away than this has cut across."""

# Of the pairs among five sectors, five are far apart. A gap is one more, and so has a sixth of the jumps.
GAP_SHARE = 1 / 6

# Direction is judged over quarter turns, which noise seldom makes.
QUARTER = SPOKES // 4


class Passes(NamedTuple):
    typical: int
    """How often the path passes a spoke, either way, on average."""
    fewest: int
    """The same for the least travelled spoke."""
    across: int
    forward: float
    """The share of the quarter turns in which the phase grows."""
    evenness: float
    """The first decile of the spokes' mean stays, over the last."""

    @property
    def one_way(self) -> float:
        return max(self.forward, 1 - self.forward)

    @property
    def p_value(self) -> float:
        filled = bdtrc(self.typical - 1, self.typical + self.across, 1 / 2)
        broken = bdtrc(self.fewest - 1, self.fewest + self.across, GAP_SHARE)
        return float(max(filled, broken))


def count_passes(path: Path, stretch: np.ndarray) -> list[Passes]:
    """The passes along each of the path's angles. Nothing counts across a pause, or across silence."""
    silent = path.faint & path.fades
    followed = np.diff((stretch + np.cumsum(silent))[path.on], prepend=-1) == 0
    steps, even_steps = (_steps(angles[path.on]) for angles in (path.angles, path.by_length))
    long = (np.abs(steps) > LONGEST_STEP).any(0)
    across, run = int((followed & long).sum()), np.cumsum(~followed | long)
    passes = []
    for step, even_step, places in zip(steps, even_steps, _spokes(path.by_length[~silent]), strict=True):
        typical = int(_crossings(step, run, SPOKE_WIDTH).sum(0).mean())
        fewest = int(_crossings(step, run, GAP_WIDTH).sum(0).min())
        backward, forward = _crossings(step, run, QUARTER).sum(1).tolist()
        evenness = _evenness(places, _crossings(even_step, run, SPOKE_WIDTH).sum(0))
        passes.append(Passes(typical, fewest, across, forward / max(forward + backward, 1), evenness))
    return passes


def _spokes(angles: np.ndarray) -> np.ndarray:
    """Angles x moments: the spoke that begins nearest."""
    return np.rint(angles.T * SPOKES / TURN).astype(int) % SPOKES


def _steps(angles: np.ndarray) -> np.ndarray:
    """The shorter way to each moment's spoke from the last one's, starting at spoke 0."""
    return (np.diff(_spokes(angles), prepend=0) + SPOKES // 2) % SPOKES - SPOKES // 2


def _evenness(places: np.ndarray, passes: np.ndarray) -> float:
    counts = np.bincount(places, minlength=SPOKES)
    time = np.sum([np.roll(counts, -step) for step in range(SPOKE_WIDTH + 1)], axis=0)
    short, long = np.quantile(time / passes.clip(1), (0.1, 0.9))
    return float(short / (long or 1))


def _crossings(steps: np.ndarray, run: np.ndarray, width: int) -> np.ndarray:
    """(Backward, forward) x spokes: how often one unbroken run goes from one edge of a spoke to the other."""
    walked = np.cumsum(np.repeat(np.sign(steps), np.abs(steps)))
    runs = np.repeat(run, np.abs(steps))
    # The step that opens a run was not seen. Only its end is part of the run.
    opening = np.repeat(np.diff(run, prepend=-1) > 0, np.abs(steps))
    opening[np.cumsum(np.abs(steps))[steps != 0] - 1] = False
    counts = np.zeros((2, SPOKES), int)
    for offset in range(width):
        at_edge = ~opening & (walked % width == offset)
        edges = walked[at_edge]
        moves = np.diff(edges) * (np.diff(runs[at_edge]) == 0)
        np.add.at(counts, ((moves > 0).astype(int), np.minimum(edges[1:], edges[:-1]) % SPOKES), moves != 0)
    return counts
