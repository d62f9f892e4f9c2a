"""Traces whose events are known: patches and waves among cells that also fire on their own."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

EVENT_KINDS = ("patches", "circles", "planes", "collisions", "crossings", "trains", "bursts")
FIELD_PX = 300.0
FAILURES = 0.1


@dataclass(frozen=True, eq=False)
class PlantedEvent:
    cells: np.ndarray
    onsets: np.ndarray
    origin: np.ndarray | None = None
    speed: float | None = None
    heading: np.ndarray | None = None

    def overlap(self, cells: np.ndarray, onsets: np.ndarray, frames: float) -> float:
        """Jaccard's index with a found event, counting the cells whose onset is right to within `frames`."""
        _, ours, theirs = np.intersect1d(self.cells, cells, return_indices=True)
        right = np.count_nonzero(abs(self.onsets[ours] - onsets[theirs]) <= frames)
        return right / (len(self.cells) + len(cells) - len(ours))


@dataclass(frozen=True, eq=False)
class SimulatedEvents:
    traces: np.ndarray
    """Frames x cells."""
    positions: np.ndarray
    """Cells x (x, y), or (x, y, z). Origins and headings are in the same order."""
    events: list[PlantedEvent]


def simulate_events(
    kind: str,
    *,
    seed: int = 0,
    count: int = 12,
    cells: int = 250,
    dimensions: int = 2,
    speed: float = 8.0,
    rise: float = 0.5,
    decay: float = 5.0,
    resting_rate: float = 0.004,
    noise: float = 0.3,
) -> SimulatedEvents:
    """`count` occasions of a kind in EVENT_KINDS, at random times and places.

    Collisions are two circles that end where they meet, and crossings two planes that pass through each
    other. In a train, a plane enters before the last has left. Bursts are a fifth of the cells, anywhere.
    `speed` is in pixels a frame and varies by a third; `rise` and `decay` are in frames. A lone transient
    has the size 1, and those of an event about 3. Each cell misses one event in ten.
    """
    rng = np.random.default_rng([seed, *kind.encode()])
    positions = rng.uniform(0, FIELD_PX, (cells, dimensions))
    events: list[PlantedEvent] = []
    start = 4 * decay
    for _ in range(count):
        planted = _occasion(kind, positions, speed, decay, rng)
        for event in planted:
            fires = rng.random(len(event.cells)) > FAILURES
            onsets = np.rint(start + event.onsets + rng.normal(0, max(rise, 0.5), len(fires))).astype(int)
            events.append(
                PlantedEvent(event.cells[fires], onsets[fires], event.origin, event.speed, event.heading)
            )
        start += max(event.onsets.max(initial=0) for event in planted) + decay * (4 + rng.exponential(8))
    firings = rng.poisson(resting_rate, (int(start), cells)).astype(np.float32)
    for event in events:
        firings[event.onsets, event.cells] += rng.gamma(6, 0.5, len(event.cells))
    calcium = gaussian_filter1d(firings, rise, axis=0) if rise > 0.5 else firings
    for frame in range(1, len(calcium)):
        calcium[frame] += np.float32(np.exp(-1 / decay)) * calcium[frame - 1]
    calcium *= rng.uniform(0.6, 1.4, cells).astype(np.float32)
    calcium += np.float32(noise) * rng.standard_normal(calcium.shape, np.float32)
    return SimulatedEvents(calcium, positions, events)


def _occasion(
    kind: str, positions: np.ndarray, typical: float, decay: float, rng: np.random.Generator
) -> list[PlantedEvent]:
    everyone, dimensions = np.arange(len(positions)), positions.shape[1]
    speed, centre = typical * rng.uniform(2 / 3, 4 / 3), FIELD_PX * (0.2 + 0.6 * rng.random((dimensions,)))
    heading, aside = np.linalg.qr(rng.normal(size=(dimensions, 2)))[0].T * rng.choice([-1, 1])

    def plane(heading: np.ndarray, delay: float = 0) -> PlantedEvent:
        along = positions @ heading
        return PlantedEvent(everyone, delay + (along - along.min()) / speed, None, speed, heading)

    def circle(centre: np.ndarray, cells: np.ndarray) -> PlantedEvent:
        return PlantedEvent(cells, np.linalg.norm(positions[cells] - centre, axis=1) / speed, centre, speed)

    nearest = np.argsort(np.linalg.norm(positions - centre, axis=1))
    if kind in ("patches", "bursts"):
        cells = nearest[: rng.integers(12, 30)] if kind == "patches" else rng.permutation(everyone)[::5]
        return [PlantedEvent(cells, np.zeros(len(cells)))]
    if kind == "circles":
        return [circle(centre, nearest[: int(len(positions) * rng.uniform(0.25, 0.8))])]
    if kind == "collisions":
        side, middle = (positions - FIELD_PX / 2) @ heading > 0, np.full(dimensions, FIELD_PX / 2)
        return [
            circle(middle + heading * sign * FIELD_PX / 3, everyone[side == (sign > 0)]) for sign in (1, -1)
        ]
    if kind == "crossings":
        return [plane(heading), plane(aside, rng.uniform(0, FIELD_PX / 2 / speed))]
    if kind == "trains":
        return [plane(heading), plane(heading, max(FIELD_PX / 2 / speed, 3 * decay))]
    return [plane(heading)]
