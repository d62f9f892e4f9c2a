"""The cloud of moments on a shape that has passed the test, and the bars that stand for the shape in it."""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from ...topology.diagrams import persistence_diagram
from ...topology.rips.cycles import Loops, find_loops
from ..laps import TURN
from ..longest_bar import evenly_spread
from .path import Path
from .shapes import denoised

# By the number of angles.
MOMENTS_AT_A_NODE = {1: 15, 2: 4}
LANDMARKS = {1: 60, 2: 150}

BARS_TRIED = 4
# A torus's H2 bar is this many times as long as any other.
CLEAR_VOID = 2.0


@dataclass(frozen=True, eq=False)
class Cloud:
    moments: np.ndarray
    """In the order of time."""
    points: np.ndarray
    """Their patterns, each moved to the mean of its neighbours."""
    bars: Loops
    angles: int
    """1 for a ring, 2 for a pair of them."""


def cloud_of(path: Path) -> Cloud:
    """As many moments from a seldom visited phase as from any other, if it has them."""
    on, angles = np.flatnonzero(path.on), path.angles.shape[1]
    nodes = path.nodes[on]
    groups = np.split(on[np.argsort(nodes, kind="stable")], np.cumsum(np.bincount(nodes))[:-1])
    moments = np.sort(
        np.concatenate([one[evenly_spread(len(one), MOMENTS_AT_A_NODE[angles])] for one in groups])
    )
    points = denoised(path.points[moments])
    return Cloud(moments, points, find_loops(points, max_points=LANDMARKS[angles]), angles)


def cycles_round(cloud: Cloud, angles: np.ndarray) -> list[tuple[float, float, np.ndarray]]:
    """For each column of `angles`, a long bar whose cycle goes once round it: birth, death and moments.

    A cycle runs the way that its angle grows. The list is empty unless each angle has a bar of its own.
    """
    bars = cloud.bars[:BARS_TRIED]
    paths = [cloud.moments[bar.path] for bar in bars]
    steps = [np.angle(np.exp(1j * (angles[np.roll(path, -1)] - angles[path]))) for path in paths]
    turns = [np.rint(step.sum(0) / TURN).astype(int) for step in steps]
    for chosen in permutations(range(len(bars)), cloud.angles):
        own = [turns[bar][angle] for angle, bar in enumerate(chosen)]
        if all(abs(turn) == 1 for turn in own):
            return [
                (bars[bar].birth, bars[bar].death, paths[bar][::turn])
                for bar, turn in zip(chosen, own, strict=True)
            ]
    return []


def clear_void(cloud: Cloud) -> tuple[float, float] | None:
    """The birth and death of the longest H2 bar, if it stands clear of the rest."""
    diagram = persistence_diagram(cloud.points[cloud.bars.landmarks], "rips", 2)
    (birth, death), runner_up = np.vstack([diagram[diagram[:, 0] == 2, 1:], np.zeros((2, 2))])[:2]
    return (float(birth), float(death)) if death - birth > CLEAR_VOID * np.ptp(runner_up) else None
