"""Visual cortex that is shown drifting gratings while the animal runs now and then."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from ..errors import InputError
from ..io.tables.table import write_table
from ..loops.laps import TURN
from .movies import FRAME_RATE, SimulatedMovie, simulate_movie
from .samples import write_movie

Tuning = Literal["orientation", "direction", "unrelated", "groups", "mixed", "line", "arc", "none"]
TUNINGS: tuple[Tuning, ...] = get_args(Tuning)
"""Only the first two make a ring of mean responses. In the last, the responses do not even differ."""
Order = Literal["random", "fixed", "blocks"]

SHOWN_S, APART_S = 1.5, 3.5
RESTING_RATE, PEAK_RATE = 0.01, 0.7
"""Firings a frame."""
TUNED_SHARE, RUNNING_SHARE = 0.75, 0.2
WHEEL_RATE = 20.0
DECAY_FRAMES = 3.0


@dataclass(frozen=True, eq=False)
class SimulatedGratings:
    rates: np.ndarray
    """Firings, frames x cells."""
    traces: np.ndarray
    positions: np.ndarray
    """Cells x (x, y)."""
    trials: pd.DataFrame
    """`start_s, stop_s, direction_deg`."""
    running: pd.DataFrame
    """`time_s, speed`, on a faster clock that starts earlier."""
    preferred_deg: np.ndarray
    """NaN for the cells that are not tuned."""
    follows_speed: np.ndarray
    frame_rate: float = FRAME_RATE


def simulate_gratings(
    tuning: Tuning = "orientation",
    *,
    seed: int = 0,
    cells: int | np.ndarray = 120,
    directions: int = 12,
    repeats: int = 6,
    order: Order = "random",
    drift: float = 0.0,
) -> SimulatedGratings:
    """`cells` is their number, or their (x, y). Preferred orientations form a pinwheel.

    `drift` adds slow changes that all cells share in part, with this spread in units of one transient.
    """
    if tuning not in TUNINGS:
        raise InputError(f"There is no tuning '{tuning}' to simulate. Choose one of: {', '.join(TUNINGS)}.")
    rng = np.random.default_rng([seed, *tuning.encode()])
    positions = rng.uniform(0, 300, (cells, 2)) if isinstance(cells, int) else cells
    count, shown = len(positions), np.tile(np.arange(directions), (repeats, 1))
    shown = {"random": rng.permuted(shown, axis=1), "fixed": shown, "blocks": shown.T}[order].ravel()
    start = APART_S * (1 + np.arange(len(shown)))
    trials = pd.DataFrame(
        {"start_s": start, "stop_s": start + SHOWN_S, "direction_deg": 360 * shown / directions}
    )
    times = np.arange(round((start[-1] + APART_S) * FRAME_RATE)) / FRAME_RATE
    wheel = np.arange(-WHEEL_RATE, (times[-1] + 1) * WHEEL_RATE) / WHEEL_RATE
    speed = (8 * _slow(rng, len(wheel), 2 * WHEEL_RATE)[:, 0]).clip(0).round(2)

    x, y = (positions - positions.mean(0)).T
    preferred = (np.arctan2(y, x) + rng.normal(0, 0.2, count)) % TURN
    if tuning != "direction":
        preferred = preferred / 2 + TURN / 2 * rng.integers(2, size=count)
    tuned = (rng.random(count) < TUNED_SHARE) & (tuning != "none")
    curves = np.where(tuned, _curves(tuning, directions, preferred, rng), 0.2 * (rng.random(count) < 0.5))
    follows_speed = rng.random(count) < RUNNING_SHARE
    rates = RESTING_RATE + np.outer(np.interp(times, wheel, speed) / 60, follows_speed)
    for first, direction in zip(start, shown, strict=True):
        rates[(times >= first) & (times < first + SHOWN_S)] += (
            PEAK_RATE * rng.lognormal(0, 0.25) * curves[direction]
        )
    firings = rng.poisson(rates).astype(np.float32)
    traces = pd.DataFrame(firings).ewm(com=DECAY_FRAMES, adjust=False).mean().to_numpy() * (1 + DECAY_FRAMES)
    traces += rng.normal(0, 0.3, traces.shape)
    traces += drift * _slow(rng, len(times), 10 * FRAME_RATE, 6) @ rng.normal(0, 6**-0.5, (6, count))
    running = pd.DataFrame({"time_s": wheel, "speed": speed})
    preferred_deg = np.where(tuned, np.degrees(preferred), np.nan)
    return SimulatedGratings(
        firings, traces.astype(np.float32), positions, trials, running, preferred_deg, follows_speed
    )


def gratings_sample() -> tuple[SimulatedMovie, tuple[pd.DataFrame, pd.DataFrame]]:
    """The sample: a movie, with its table of trials and its running speed."""
    made: list[SimulatedGratings] = []

    def firings(positions: np.ndarray) -> np.ndarray:
        made.append(simulate_gratings(seed=1, cells=positions[:, ::-1], repeats=5))
        return made[0].rates

    movie = simulate_movie(firings, shape=(56, 72), diameter_px=6.5, coverage=0.4)
    return movie, (made[0].trials, made[0].running)


def write_gratings(folder: Path) -> tuple[Path, Path, Path]:
    """Save the sample's movie, trials and running speed in this folder."""
    movie, tables = gratings_sample()
    paths = folder / "gratings.tif", folder / "gratings_trials.csv", folder / "gratings_running.csv"
    write_movie(movie, "gratings", paths[0])
    for table, path in zip(tables, paths[1:], strict=True):
        write_table(table, path)
    return paths


def _curves(tuning: Tuning, directions: int, preferred: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Directions x cells, from 0 to about 1."""
    along, cells = np.arange(directions)[:, None] / directions, len(preferred)
    turns = 1 if tuning == "direction" else 2
    curves = np.exp(rng.uniform(1.5, 3, cells) * (np.cos(turns * (TURN * along - preferred)) - 1))
    if tuning == "unrelated":
        return rng.permuted(curves, axis=0)
    if tuning == "groups":  # a few patterns, each of which some of the directions call up
        patterns = rng.random((rng.integers(2, 6), cells)) < 0.4
        return patterns[rng.permutation(directions) % len(patterns)].astype(float)
    if tuning == "mixed":  # each direction has its own blend of a few patterns
        features = rng.integers(2, 5)
        return (
            0.4
            + 0.3 * rng.normal(size=(directions, features)) @ rng.normal(0, features**-0.5, (features, cells))
        ).clip(0)
    if tuning == "line":  # cells prefer left or right, or upright or level, and nothing between
        return 0.5 + 0.5 * np.cos(rng.integers(1, 3) * TURN * along) * rng.choice((-1, 1), cells)
    if tuning == "arc":  # the last direction is as far from the first as can be
        return np.exp(-(((along - rng.uniform(0, along.max(), cells)) / rng.uniform(0.1, 0.3)) ** 2))
    return curves


def _slow(rng: np.random.Generator, samples: int, width: float, columns: int = 1) -> np.ndarray:
    noise = gaussian_filter1d(rng.normal(size=(samples, columns)), width, axis=0)
    return noise / noise.std(0)
