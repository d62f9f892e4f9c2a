"""Populations that encode a hidden variable: kinds with a ring of states, and kinds with no hole.

None keeps time or prefers a direction, so none is a rhythm or a sequence. Each recording draws its own
tuning width, pace, indicator and noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

from ..loops.laps import TURN
from .traces import FIELD_PX, RESTING_RATE

RING_KINDS = (
    "heading",
    "fading",
    "minority",
    "uneven",
    "broad",
    "flat-topped",
    "saccades",
    "distracted",
    "resting",
)
HOLE_FREE_KINDS = (
    "line",
    "arc",
    "square",
    "disc",
    "corridor",
    "volume",
    "sphere",
    "tree",
    "mixed signals",
    "held states",
    "overlapping assemblies",
    "random stimuli",
    "new waves",
)


@dataclass(frozen=True, eq=False)
class SimulatedPopulation:
    traces: np.ndarray
    """Frames x cells."""
    positions: np.ndarray
    """Cells x (x, y)."""
    angles: np.ndarray
    """Rings x frames: the hidden angles, not wrapped."""
    preferred: np.ndarray
    """Rings x cells; NaN where a cell is not tuned."""


def simulate_population(
    kind: str, *, seed: int = 0, frames: int = 4000, cells: int = 60, strength: float = 1.0
) -> SimulatedPopulation:
    """One recording of a kind in RING_KINDS or HOLE_FREE_KINDS, or of "torus" or "two rings".

    `strength` is a typical tuned cell's firing rate at its peak, in firings a frame.
    """
    rng = np.random.default_rng([seed, *kind.encode()])
    positions = rng.uniform(0, FIELD_PX, (cells, 2))
    angles, preferred = np.empty((0, frames)), np.empty((0, cells))
    if kind in HOLE_FREE_KINDS:
        firing = _without_hole(kind, frames, positions, rng)
    else:
        count = 1 if kind in RING_KINDS else 2
        angles = np.array([_heading(kind, frames, rng) for _ in range(count)])
        preferred = rng.uniform(0, TURN, (count, cells))
        firing = _on_rings(kind, angles, preferred, rng)
    if kind == "fading" or (kind in HOLE_FREE_KINDS and rng.random() < 0.3):
        firing = firing * np.exp(0.7 * _drift(frames, 50, rng))[:, None]
    if kind == "resting":
        firing = firing * (_drift(frames, 150, rng) > -0.3)[:, None]
    rate = RESTING_RATE + strength * rng.lognormal(0, 0.3, cells) * firing
    calcium = lfilter([1], [1, -np.exp(-1 / rng.uniform(0.5, 6))], rng.poisson(rate), axis=0)
    traces = calcium + rng.normal(0, rng.uniform(0.1, 0.5), rate.shape)
    return SimulatedPopulation(traces.astype(np.float32), positions, angles, preferred)


def _drift(frames: int, memory: float, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise of unit variance."""
    drift = gaussian_filter1d(rng.normal(size=frames), memory / 2, mode="wrap")
    return drift / drift.std()


def wander(frames: int, pace: float, rng: np.random.Generator) -> np.ndarray:
    """A path that turns back at random and rests a fifth of the time, at about `pace` a frame."""
    velocity = _drift(frames, rng.uniform(4, 12), rng) * (_drift(frames, 60, rng) > -0.85)
    return np.cumsum(velocity * pace * rng.uniform(0.7, 1.4)) + rng.uniform(0, 100)


def _between_walls(frames: int, length: float, pace: float, rng: np.random.Generator) -> np.ndarray:
    return np.abs(wander(frames, pace, rng) % (2 * length) - length)


def _heading(kind: str, frames: int, rng: np.random.Generator) -> np.ndarray:
    if kind == "saccades":
        turns = rng.normal(0, 0.8, frames) * (rng.random(frames) < 0.08)
        return gaussian_filter1d(np.cumsum(turns), 1.5)
    angle = wander(frames, 0.12, rng)
    return angle + 0.5 * np.sin(angle) if kind == "uneven" else angle


def bump(offset: np.ndarray, width: float | np.ndarray) -> np.ndarray:
    return np.exp((np.cos(offset.astype(np.float32)) - 1) / np.square(width))


def _on_rings(kind: str, angles: np.ndarray, preferred: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """From 0 to 1, frames x cells. Cells that are not tuned get NaN in `preferred`."""
    frames, cells = angles.shape[1], preferred.shape[1]
    if kind == "uneven":
        preferred += 0.5 * np.cos(preferred)
    offsets = angles[:, :, None] - preferred[:, None]
    firing = bump(offsets, rng.uniform(0.4, 0.7) * rng.lognormal(0, 0.2, cells))
    if kind == "broad":
        firing = (1 + np.cos(offsets)) / 2
    elif kind == "flat-topped":
        firing = 0.7 * (np.cos(offsets) > np.cos(rng.uniform(0.5, 1.1, cells)))
    elif kind == "torus":
        return 2 * bump(offsets, rng.uniform(0.7, 0.9)).prod(0)
    first = (
        rng.permutation(cells) < {"minority": 0.3, "distracted": 0.6, "two rings": 0.5}.get(kind, 1) * cells
    )
    preferred[0, ~first] = np.nan
    others = np.zeros((frames, 1))
    if kind == "two rings":
        preferred[1, first], others = np.nan, firing[1]
    elif kind == "distracted":  # the other cells follow running and arousal
        drives = np.column_stack([_drift(frames, memory, rng).clip(0) for memory in (15, 60)])
        others = drives @ rng.uniform(0, 0.6, (2, cells))
    return np.where(first, firing[0], others)


def _without_hole(kind: str, frames: int, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    cells = len(positions)
    if kind == "arc":
        angle = _between_walls(frames, rng.uniform(0.6, 0.78) * TURN, 0.12, rng)
        return bump(angle[:, None] - rng.uniform(0, TURN, cells), rng.uniform(0.4, 0.7))
    if kind == "mixed signals":
        drives = np.column_stack(
            [_drift(frames, rng.uniform(10, 50), rng) for _ in range(rng.integers(2, 4))]
        )
        return (0.6 + 0.2 * drives @ rng.normal(size=(drives.shape[1], cells))).clip(0)
    if kind == "held states":
        count, switches = rng.integers(3, 7), np.cumsum(rng.random(frames) < 1 / rng.uniform(20, 80))
        return rng.gamma(0.7, 0.5, (count, cells))[rng.integers(count, size=frames)[switches]]
    if kind == "overlapping assemblies":  # each shares cells with the next, and the last with the first
        count = rng.integers(3, 9)
        groups = (rng.uniform(0, count, cells) - np.arange(count)[:, None]) % count < 1.5
        return lfilter(np.ones(rng.integers(3, 10)), 1, rng.random((frames, count)) < 0.01, axis=0) @ groups
    if kind == "random stimuli":  # eight directions, with or without rests between them
        trial, within = np.divmod(np.arange(frames), rng.integers(12, 40))
        shown = within <= rng.choice([0.5, 1]) * within.max()
        angle = TURN / 8 * rng.integers(8, size=frames)[trial]
        return bump(angle[:, None] - rng.uniform(0, TURN, cells), rng.uniform(0.4, 0.7)) * shown[:, None]
    if kind == "new waves":
        wave = np.cumsum(rng.random(frames) < 1 / 60)
        age = np.arange(frames) - np.searchsorted(wave, wave)
        ahead = (
            np.exp(1j * rng.uniform(0, TURN, frames))[wave, None] * ((positions / FIELD_PX - 0.5) @ (1, 1j))
        ).real
        return np.exp(-np.square((ahead + 0.8 - age[:, None] / rng.uniform(12, 30)) / 0.15))
    places, fields = _places(kind, frames, cells, rng)
    return np.exp(-np.square(cdist(places, fields) / rng.uniform(0.18, 0.45)))


def _places(kind: str, frames: int, cells: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """An animal's path and its cells' place fields, in a space about one unit wide."""
    if kind == "tree":  # the arm is drawn anew at each pass through the fork
        walk, arms = wander(frames, 0.06, rng), int(rng.integers(3, 6))
        arm = np.eye(arms)[rng.integers(arms, size=frames + cells)]
        passes = np.cumsum(np.diff(walk // 2, prepend=0) != 0)
        return (1 - np.abs(walk % 2 - 1))[:, None] * arm[passes - 1], rng.random((cells, 1)) * arm[-cells:]
    if kind == "sphere":
        points = np.vstack(
            [np.column_stack([_drift(frames, 40, rng) for _ in "xyz"]), rng.normal(size=(cells, 3))]
        )
        points *= 0.35 / np.linalg.norm(points, axis=1, keepdims=True)
        return points[:frames], points[frames:]
    sides = {"line": [rng.uniform(1, 3)], "corridor": [rng.uniform(1.5, 3), 0.6], "volume": [0.8] * 3}.get(
        kind, [1, 1]
    )
    path = np.column_stack([_between_walls(frames, side, 0.04, rng) for side in sides])
    points = np.vstack([path, rng.uniform(0, sides, (cells, len(sides)))])
    if kind == "disc":
        square = 2 * points - 1
        points = square * np.sqrt(1 - square[:, ::-1] ** 2 / 2) / 2
    return points[:frames], points[frames:]


def locking(found: np.ndarray, true: np.ndarray) -> float:
    """1 where two sets of angles agree, up to a rotation and a reflection. NaN is left out."""
    return max(float(abs(np.nanmean(np.exp(1j * (sign * found - true))))) for sign in (1, -1))
