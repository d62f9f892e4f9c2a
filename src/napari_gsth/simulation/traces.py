"""Traces whose loops are known: kinds that hold none, and kinds that hold one or two.

Every cell fires at random now and then. Its indicator rises and decays at a pace of its own,
its transients vary in size, and the camera adds noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from ..loops.laps import TURN

FIELD_PX = 300.0
RESTING_RATE = 0.015
"""Firings a frame."""

NULL_KINDS = (
    "camera noise",
    "rare transients",
    "smooth noise",
    "random walk",
    "bleaching",
    "patches",
    "assemblies",
    "bursts",
    "up and down states",
    "rising activity",
    "separate drifts",
    "baseline removed",
    "band-pass filtered",
    "ideally filtered",
)
FILTERED = NULL_KINDS[-2:]
"""Assemblies, with only a band of one to three octaves left."""
LOOP_KINDS = (
    "wave",
    "synchronous",
    "alternating",
    "minority",
    "episode",
    "resuming",
    "drifting",
    "irregular",
    "two-peaked",
    "on a background",
    "two rhythms",
)


@dataclass(frozen=True, eq=False)
class PlantedLoop:
    phase: np.ndarray
    """Each frame's phase, not wrapped."""
    running: np.ndarray
    cell_phase: np.ndarray
    members: np.ndarray

    @property
    def laps(self) -> float:
        return float(np.diff(self.phase)[self.running[1:]].sum() / TURN)


@dataclass(frozen=True, eq=False)
class SimulatedTraces:
    traces: np.ndarray
    """Frames x cells."""
    positions: np.ndarray
    """Cells x (x, y)."""
    loops: tuple[PlantedLoop, ...] = ()


def simulate_traces(
    kind: str,
    *,
    seed: int = 0,
    frames: int = 800,
    cells: int = 120,
    period_frames: float | None = None,
    strength: float = 0.5,
    noise: float = 0.3,
) -> SimulatedTraces:
    """One recording of a kind in NULL_KINDS or LOOP_KINDS.

    `strength` is a member's firing rate at its peak, and `noise` is in units of one transient.
    Without `period_frames`, the pattern makes 12 to 25 laps.
    """
    rng = np.random.default_rng([seed, *kind.encode()])
    positions = rng.uniform(0, FIELD_PX, (cells, 2))
    rate = np.full((frames, cells), RESTING_RATE, np.float32)
    loops: tuple[PlantedLoop, ...] = ()
    if kind in NULL_KINDS:
        rate = _random_firing(kind, rate, positions, rng)
    else:
        loops = _plant(kind, frames, positions, period_frames or frames / rng.uniform(12, 25), rng)
        for loop in loops:
            rate += strength * _firing_on(loop, two_peaks=kind == "two-peaked")
    traces = _indicator(rng.poisson(rate) * rng.lognormal(0, 0.3, rate.shape), rng)
    traces += rng.normal(0, noise, rate.shape)
    if kind in ("smooth noise", "random walk", "baseline removed", "on a background"):
        traces += _background(frames, positions, rng, smooth=kind != "random walk")
    if kind == "baseline removed":
        traces -= uniform_filter1d(traces, rng.integers(40, 150), axis=0)
    if kind in FILTERED:
        traces = _band_passed(traces, rng, ideal=kind == "ideally filtered")
    if kind == "separate drifts":
        traces += _drifts(frames, cells, rng, smooth=rng.random() < 0.5)
    if kind in ("bleaching", "on a background"):
        time = np.arange(frames)[:, None] / frames
        gain = np.where(time > rng.uniform(0.2, 0.8), rng.uniform(0.8, 1.25), 1)
        traces = (traces + 10) * gain * (0.4 + 0.6 * np.exp(-time / rng.uniform(0.2, 0.6, cells)))
    return SimulatedTraces(traces.astype(np.float32), positions, loops)


def _indicator(firings: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    cells = firings.shape[1]
    rise, decay = rng.uniform(0.5, 1, cells), np.exp(-1 / rng.uniform(2, 6, cells))
    calcium, light, traces = np.zeros(cells), np.zeros(cells), np.empty(firings.shape)
    for frame, fired in enumerate(firings):
        calcium = calcium * decay + fired
        light += rise * (calcium - light)
        traces[frame] = light
    return traces * rng.uniform(0.6, 1.4, cells)


def _band_passed(traces: np.ndarray, rng: np.random.Generator, *, ideal: bool) -> np.ndarray:
    """The gain is all or nothing, or that of a third-order Butterworth filter run both ways."""
    low = rng.uniform(0.01, 0.04)
    high, frequencies = low * 2 ** rng.uniform(1, 3), np.fft.rfftfreq(len(traces))[:, None].clip(1e-9)
    outside = np.abs(frequencies - low * high / frequencies) / (high - low)
    gain = outside < 1 if ideal else 1 / (1 + outside**6)
    return np.fft.irfft(np.fft.rfft(traces, axis=0) * gain, len(traces), axis=0)


def _patch(positions: np.ndarray, radius: float, rng: np.random.Generator) -> np.ndarray:
    return np.exp(-0.5 * (np.linalg.norm(positions - rng.uniform(0, FIELD_PX, 2), axis=1) / radius) ** 2)


def _background(frames: int, positions: np.ndarray, rng: np.random.Generator, *, smooth: bool) -> np.ndarray:
    """A few broad patches whose brightness wanders."""
    patches = np.array([_patch(positions, 80, rng) for _ in range(rng.integers(1, 6))])
    return _drifts(frames, len(patches), rng, smooth=smooth) @ patches


def _drifts(frames: int, count: int, rng: np.random.Generator, *, smooth: bool) -> np.ndarray:
    """Independent smooth noises or random walks, of unit variance."""
    steps = rng.normal(size=(frames, count))
    drifts = gaussian_filter1d(steps, rng.uniform(3, 25), axis=0, mode="wrap") if smooth else steps.cumsum(0)
    return drifts / drifts.std(0)


def _random_firing(
    kind: str, rate: np.ndarray, positions: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    frames, cells = rate.shape
    if kind == "camera noise":
        return rate * 0
    if kind == "rare transients":
        return rate + 12.0 * (rng.random(rate.shape) < rng.lognormal(np.log(0.002), 1, cells))
    if kind == "rising activity":
        return rate * np.where(np.arange(frames) > rng.uniform(0.5, 0.8) * frames, 12, 1)[:, None]
    if kind == "up and down states":
        up = np.cumsum(rng.random(frames) < 1 / rng.uniform(10, 40)) % 2
        return rate + 0.25 * up[:, None]
    if kind in ("patches", "assemblies", "bursts", *FILTERED):
        groups = (
            rng.random((1, cells)) < 0.9
            if kind == "bursts"
            else rng.random((rng.integers(2, 6), cells)) < 0.2
        )
        length = rng.integers(1, 7)
        for start in rng.integers(0, frames, frames // rng.integers(20, 60)):
            who = _patch(positions, 25, rng) if kind == "patches" else rng.choice(groups)
            rate[start : start + length] += who * rng.lognormal(1, 0.3) / length
    return rate


def _plant(
    kind: str, frames: int, positions: np.ndarray, period: float, rng: np.random.Generator
) -> tuple[PlantedLoop, ...]:
    cells, time = len(positions), np.arange(frames) / frames
    heading = rng.uniform(0, TURN)
    ahead = positions @ (np.cos(heading), np.sin(heading))
    cell_phase = (ahead - ahead.min()) / np.ptp(ahead) * TURN * rng.uniform(0.6, 1)
    members, running = np.ones(cells, bool), np.ones(frames, bool)
    # Living rhythms are not clocks: the pace wavers by about a twentieth from lap to lap.
    waver = gaussian_filter1d(rng.normal(size=frames), period / 3)
    speed = TURN / period * np.exp(0.05 * waver / waver.std())
    if kind == "synchronous":
        cell_phase = np.zeros(cells)
    elif kind in ("alternating", "two-peaked"):
        cell_phase = (
            rng.integers(0, 2, cells) * rng.uniform(2, np.pi) if kind == "alternating" else cell_phase / 3
        )
    elif kind == "minority":
        members = rng.permutation(cells) < max(cells // 5, 6)
    elif kind == "episode":
        speed, running = speed * 1.5, abs(time - rng.uniform(0.3, 0.7)) < 0.2
    elif kind == "resuming":
        running = abs(time - rng.uniform(0.4, 0.6)) > 0.15
    elif kind == "drifting":
        speed *= np.geomspace(1.4, 0.7, frames)
    elif kind == "irregular":
        cell_phase, speed = 1 + cell_phase * (TURN - 2) / TURN, _waves_and_pauses(frames, period, rng)
    elif kind == "two rhythms":
        members = ahead < np.median(ahead)
        other_phase = TURN * np.arange(frames) / period * rng.uniform(1.3, 1.7)
        other = PlantedLoop(other_phase, running, rng.uniform(0, TURN, cells), ~members)
        return PlantedLoop(np.cumsum(speed), running, 2 * cell_phase, members), other
    return (PlantedLoop(np.cumsum(speed), running, cell_phase, members),)


def _waves_and_pauses(frames: int, period: float, rng: np.random.Generator) -> np.ndarray:
    speed, length, start = np.zeros(frames), int(period / 2), 0
    while (start := start + int(rng.exponential(period / 2))) + length <= frames:
        speed[start : start + length] = TURN / length
        start += length
    return speed


def _firing_on(loop: PlantedLoop, *, two_peaks: bool) -> np.ndarray:
    """From 0 to 1, frames x cells: a cell fires for about a fifth of each lap."""
    offset = np.cos((loop.phase[:, None] - loop.cell_phase).astype(np.float32))
    firing = np.maximum(offset, 0) ** 5 + two_peaks * 0.5 * np.maximum(-offset, 0) ** 5
    moving = loop.running & (np.gradient(loop.phase) > 0)
    return firing * moving[:, None] * loop.members
