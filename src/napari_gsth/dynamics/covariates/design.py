"""What is compared with a covariate: one response a trial, or one a short bin of time."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ...lazy_table import Table, by_columns
from ..grid import Grid
from .alignment import Aligned
from .chance import memory_of, shifted_and_stretched

# How finely a test resolves a measured value: so many cosines of its rank, or half as many harmonics.
FUNCTIONS = 8

# Bins of time are as long as keeps this share of the covariate's variance, and leaves this many bins.
KEPT_VARIANCE, FEWEST_BINS = 0.9, 500

# The latest that a response is sought after its trial.
LONGEST_DELAY_S, LONGEST_DELAY_FRAMES = 2.0, 10
DELAY_CELLS = 500

FEWEST_ROWS = 6


@dataclass(frozen=True, eq=False)
class Design:
    """Its rows are trials or bins, in the order of time."""

    covariate: Aligned
    average: sparse.csr_array
    """Rows x analysed frames: the share of each frame in each row."""
    basis: np.ndarray
    """Rows x functions of the covariate, the smoothest first."""
    weights: np.ndarray
    """How much each function counts in a test."""
    values: np.ndarray
    """The covariate in each analysed frame of a response, NaN in the others."""
    trial_values: np.ndarray | None = None
    delay_frames: int = 0
    window_frames: int = 0

    @cached_property
    def _memory(self) -> int:
        return memory_of(self.basis, self.weights)

    def copies(self, seed: int, draws: range) -> np.ndarray:
        """Draws x rows x functions, as chance would have them. Trials with no memory can be shuffled."""
        count = len(self.basis)
        if self.covariate.by_trial and self._memory == 1:
            rows = [np.random.default_rng([seed, draw]).permutation(count) for draw in draws]
        else:
            rows = [shifted_and_stretched(count, self._memory, seed, draw) for draw in draws]
        return self.basis[np.array(rows)]

    def responses(self, signals: Table) -> np.ndarray:
        """Rows x columns, from analysed frames x columns."""
        return by_columns(lambda columns: self.average @ signals[:, columns], signals)

    @property
    def testable(self) -> bool:
        return len(self.basis) >= FEWEST_ROWS and len(np.unique(self.values[np.isfinite(self.values)])) > 1


def make_design(covariate: Aligned, grid: Grid, signals: Table, delay_s: float | None) -> Design:
    """`signals` has the grid's rows. With no `delay_s`, trials get the one that they suggest."""
    if not covariate.by_trial:
        return time_design(covariate, grid)
    window = response_frames(covariate)
    if delay_s is None or covariate.frame_rate is None:
        return trial_design(covariate, grid, _delay(covariate, grid, signals, window), window)
    return trial_design(covariate, grid, round(delay_s * covariate.frame_rate), window)


def response_frames(covariate: Aligned) -> int:
    """One length for all trials, that of the briefest condition: a longer mean would be a steadier one."""
    assert covariate.trials is not None
    start, stop, value = covariate.trials
    conditions = covariate.condition_of(value)
    briefest = min(np.median((stop - start)[conditions == one]) for one in np.unique(conditions))
    return max(int(briefest), min(covariate.shortest_response, int(np.median(np.diff(start)))), 1)


def trial_design(covariate: Aligned, grid: Grid, delay: int, window: int) -> Design:
    """The trials whose response was analysed whole."""
    assert covariate.trials is not None
    rows = rows_after(covariate.trials.start, delay + np.arange(window), grid)
    whole = (rows >= 0).all(1)
    members, value = rows[whole], covariate.trials.value[whole]
    values = np.full(len(grid.places), np.nan)
    values[members] = value[:, None]
    basis, weights = functions_of(covariate, value, complete=covariate.edges is None)
    return Design(covariate, _averaging(members, len(values)), basis, weights, values, value, delay, window)


def functions_of(
    covariate: Aligned, values: np.ndarray, complete: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Functions that a tuning curve is a sum of, and their weights. `complete` ones can fit any levels."""
    levels = np.unique(values)
    if covariate.kind == "category":
        return (values[:, None] == levels[1:]).astype(float), np.ones(len(levels[1:]))
    orders = np.arange(1, len(levels) if complete else min(len(levels), FUNCTIONS + 1))
    if covariate.period is None:
        quantiles = (pd.Series(values).rank().to_numpy() - 0.5) / len(values)
        return np.cos(np.pi * orders * quantiles[:, None]), 1 / orders
    # Orientation is the second harmonic of direction, so it counts as much as the first.
    harmonics = (orders + 1) // 2
    angles = 2 * np.pi / covariate.period * (values - levels[:1])[:, None] * harmonics
    return np.cos(angles - np.pi / 2 * (orders % 2 == 0)), np.minimum(2 / harmonics, 1) ** 2


def time_design(covariate: Aligned, grid: Grid) -> Design:
    """Bins of the frames in which the covariate is known."""
    values = covariate.values[grid.frames]
    known = np.flatnonzero(np.isfinite(values))
    basis, weights = functions_of(covariate, values[known])
    if len(weights):
        basis -= basis.mean(0)
        # Calcium outlasts its cause, which matters where the covariate is brief.
        fading = pd.Series(basis[:, 0]).ewm(com=2 * covariate.shortest_response, adjust=False).mean()
        basis = np.column_stack([basis, fading])
        weights = np.append(weights, 0.5)
    width, variance = 1, basis.var(0) @ weights if len(weights) else 0
    while len(basis) >= 2 * FEWEST_BINS:
        coarser = (basis[:-1:2] + basis[1::2]) / 2
        if coarser.var(0) @ weights < KEPT_VARIANCE * variance:
            break
        basis, width = coarser, 2 * width
    members = known[: len(basis) * width].reshape(-1, width)
    return Design(covariate, _averaging(members, len(values)), basis, weights, values)


def rows_after(frames: np.ndarray, steps: np.ndarray, grid: Grid) -> np.ndarray:
    """Frames x steps: the row that lies so many after each frame, or -1 if it is not of the same stretch."""
    starts, stops = np.transpose(grid.stretches)
    first = grid.rows[np.searchsorted(grid.analysed, frames).clip(max=len(grid.rows) - 1), None]
    rows, stretch = first + steps, np.searchsorted(starts, first, "right") - 1
    inside = np.isin(frames, grid.analysed)[:, None] & (rows >= starts[stretch]) & (rows < stops[stretch])
    return np.where(inside, rows, -1)


def _delay(covariate: Aligned, grid: Grid, signals: Table, window: int) -> int:
    """The delay at which cells vary most from trial to trial. Blind to the conditions, it biases no test."""
    assert covariate.trials is not None
    start, rate = covariate.trials.start, covariate.frame_rate
    longest = LONGEST_DELAY_S * rate if rate else LONGEST_DELAY_FRAMES
    delays = np.arange(max(int(min(longest, np.median(np.diff(start)) - window / 2)), 0) + 1)
    last = rows_after(start, delays + window - 1, grid)
    filmed = np.count_nonzero(last >= 0, axis=0)
    last = last[:, filmed >= 0.8 * filmed[0]]
    last = last[last[:, -1] >= 0]
    if not len(last):
        return 0
    some_cells = signals[:, :: math.ceil(signals.shape[1] / DELAY_CELLS)]
    totals = np.cumulative_sum(some_cells, axis=0, include_initial=True)
    return int(np.argmax([(totals[rows + 1] - totals[rows + 1 - window]).var(0).sum() for rows in last.T]))


def _averaging(members: np.ndarray, n_frames: int) -> sparse.csr_array:
    rows, width = members.shape
    shares = np.full(members.size, 1 / width, np.float32)
    return sparse.csr_array((shares, members.ravel(), np.arange(rows + 1) * width), shape=(rows, n_frames))
