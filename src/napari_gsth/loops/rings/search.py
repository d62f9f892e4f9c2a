"""The search for rings: fit a shape, test the path on it, find its bar, and try the other cells."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ...progress import checkpoint
from ...topology.diagrams import persistence_diagram
from ...topology.rips.cycles import find_loops
from ..laps import TURN, Stretches
from ..longest_bar import evenly_spread
from ..loop import Loop, LoopSearch
from ..phase_locking import in_step
from .activity import Activity, smoothed_activity
from .passes import count_passes
from .path import Path, follow
from .ring import NO_LAPS, Cloud, Ring, with_loops
from .shapes import Shape, denoised, fit_shapes, tuning_strength

FEWEST_CELLS, FEWEST_FRAMES = 5, 100

# By the number of angles: a curve's p-value is multiplied by 3 and a torus's by 15, so together they spend
# two fifths of the significance level. Rhythms and sequences spend half, and the ring of stimuli a tenth.
CORRECTIONS = {1: 3, 2: 15}
LEAST_P_VALUE = 0.001
"""The test's model of the path is too rough to vouch for less."""

# Switching between a few held states draws a polygon, but only hurries along its sides.
LEAST_EVENNESS = 0.13

# A ring is travelled both ways if no more than this share of its quarter turns go one way.
ONE_WAY = 0.75

# A cell is left out of later searches if it follows an earlier loop's phase this closely.
TAKEN = 0.4

CLOUD_POINTS = 750
LANDMARKS = {1: 60, 2: 150}
BARS_TRIED = 4
# A torus's H2 bar is this many times as long as any other.
CLEAR_VOID = 2.0


def search_rings(
    search: LoopSearch,
    components: np.ndarray,
    signals: np.ndarray,
    stretches: Stretches,
    *,
    alpha: float = 0.05,
    max_loops: int = 4,
) -> LoopSearch:
    """The search for rhythms and sequences, with the significant rings after its significant loops.

    Each further try, among the cells that are left, doubles the p-value.
    """
    if len(signals) < FEWEST_FRAMES or signals.shape[1] < FEWEST_CELLS:
        return search
    loops = [loop for loop in search.loops if loop.passes(alpha)]
    free = np.ones(signals.shape[1], bool)
    with threadpool_limits(1):  # the products are small
        activity = smoothed_activity(components, signals, stretches)
        for tried in range(max_loops):
            checkpoint("Looking for rings")
            for ring in _significant_rings(activity, free, alpha, 2**tried):
                loops = _joined(loops, ring)[:max_loops]
            left = free & ~_taken(activity, loops)
            if not FEWEST_CELLS <= left.sum() < free.sum():
                break
            free = left
    rings = [loop for loop in loops if isinstance(loop, Ring)]
    return with_loops(search, loops, rings[0].cloud.bars) if rings else search


def _significant_rings(activity: Activity, free: np.ndarray, alpha: float, correction: int) -> list[Ring]:
    """The two rings of a torus, or else one ring, or none."""
    for shape in fit_shapes(activity, free):
        path = follow(activity, shape)
        passes = count_passes(path, activity.stretch)
        p_value = max(one.p_value for one in passes) * CORRECTIONS[len(passes)] * correction
        if p_value > alpha or min(one.evenness for one in passes) < LEAST_EVENNESS:
            continue
        moments, cloud = _cloud(path, shape)
        rings, used = [], -1
        for angle, one in zip(path.angles.T, passes, strict=True):
            if one.forward < 0.5:
                angle, one = -angle % TURN, one._replace(forward=1 - one.forward)
            turns = [_winding(angle[moments[bar.path]]) for bar in cloud.bars[:BARS_TRIED]]
            once = [index for index, turn in enumerate(turns) if abs(turn) == 1 and index != used]
            if not once:
                break
            bar, used = cloud.bars[once[0]], once[0]
            cycle = activity.frames[moments[bar.path[:: turns[used]]]]
            phase = activity.in_frames(np.where(path.quiet, np.nan, angle))
            rings.append(
                Ring(
                    bar.birth,
                    bar.death,
                    cycle,
                    phase,
                    NO_LAPS,
                    1,
                    max(p_value, LEAST_P_VALUE),
                    "ring",
                    travel=one,
                    cloud=cloud,
                )
            )
        else:
            return rings if len(rings) == 1 else _named_torus(activity, rings, cloud)
    return []


def _cloud(path: Path, shape: Shape) -> tuple[np.ndarray, Cloud]:
    """Moments on the shape, as many from seldom visited phases as they can give, and their bars."""
    on = np.flatnonzero(path.on)
    nodes = path.nodes[on]
    share = max(CLOUD_POINTS // int(np.prod(shape.size)), 2)
    groups = np.split(on[np.argsort(nodes, kind="stable")], np.cumsum(np.bincount(nodes))[:-1])
    moments = np.sort(np.concatenate([group[evenly_spread(len(group), share)] for group in groups]))
    points = denoised(path.points[moments])
    return moments, Cloud(points, find_loops(points, max_points=LANDMARKS[len(shape.size)]))


def _winding(phases: np.ndarray) -> int:
    return round(np.angle(np.exp(1j * (np.roll(phases, -1) - phases))).sum() / TURN)


def _named_torus(activity: Activity, rings: list[Ring], cloud: Cloud) -> list[Ring]:
    """Two rings are a torus if most of their cells follow both, and their cloud encloses one clear void."""
    first, second = (_taken(activity, [ring]) for ring in rings)
    if (first & second).sum() <= (first ^ second).sum():
        return rings
    diagram = persistence_diagram(cloud.points[cloud.bars.landmarks], "rips", 2)
    voids = np.vstack([diagram[diagram[:, 0] == 2, 1:], np.zeros((2, 2))])
    longest, next_longest = np.diff(voids[:2]).ravel()
    if longest <= CLEAR_VOID * next_longest:
        return rings
    cloud = replace(cloud, void=tuple(voids[0].tolist()))
    return [replace(ring, cloud=cloud) for ring in rings]


def _taken(activity: Activity, loops: list[Loop]) -> np.ndarray:
    """Which cells follow one of these loops."""
    taken = np.zeros(activity.sample.shape[1], bool)
    for loop in loops:
        phase = loop.phase[activity.frames[activity.sampled]]
        if (running := np.isfinite(phase)).any():
            taken |= tuning_strength(activity.sample[running], phase[running]) > TAKEN
    return taken


def _joined(loops: list[Loop], ring: Ring) -> list[Loop]:
    """One structure is one finding.

    A rhythm or a sequence also runs round a ring, and stays what it is. But a path that turns both ways
    has spells in which it happens to go one way, and these are the ring's.
    """
    twins = [loop for loop in loops if in_step(ring.phase, loop.phase) or in_step(-ring.phase, loop.phase)]
    lasting = any(loop.kind != "sequence" and np.isfinite(loop.phase).mean() > ONE_WAY for loop in twins)
    if twins and (lasting or ring.travel.forward > ONE_WAY or any(loop.kind == "ring" for loop in twins)):
        return loops
    return [*(loop for loop in loops if loop not in twins), ring]
