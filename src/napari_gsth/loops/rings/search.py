"""The search for rings: fit a shape, test the path on it, find its bar, and try the other cells."""

import numpy as np

from ...lazy_table import Table
from ...progress import checkpoint, one_blas_thread
from ..laps import TURN, Stretches
from ..loop import Loop, LoopSearch
from ..phase_locking import in_step_either_way
from .activity import Activity, smoothed_activity
from .cloud import clear_void, cloud_of, cycles_round
from .passes import Passes, count_passes
from .path import Path, follow
from .ring import NO_LAPS, Ring, with_loops
from .shapes import fit_shapes, tuning_strength

FEWEST_CELLS, FEWEST_FRAMES = 5, 100

# By the number of angles: a curve's p-value is multiplied by 3 and a torus's by 15, so together they spend
# two fifths of the significance level. Rhythms and sequences spend half, and the ring of stimuli a tenth.
CORRECTIONS = {1: 3, 2: 15}
LEAST_P_VALUE = 0.001
"""The test's model of the path is too rough to vouch for less."""

# Switching between a few held states draws a polygon, but only hurries along its sides.
LEAST_EVENNESS = 0.13

# Shares of the quarter turns. Beyond the first, a rhythm or a sequence that was found describes the path
# better than a ring does. Beyond the second it is no ring at all, since it has one direction.
ONE_WAY, NEVER_BACK = 0.75, 0.9
# A rhythm that runs in this share of the frames is no chance spell.
LASTING = 0.75

# A cell is left out of later searches if it follows an earlier loop's phase this closely.
TAKEN = 0.4
# The cosine between the variances that two rings explain in each cell, from which on they share the cells.
SAME_CELLS = 0.5


def search_rings(
    search: LoopSearch,
    components: np.ndarray,
    signals: Table,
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
    with one_blas_thread():
        activity = smoothed_activity(components, signals, stretches)
        for tried in range(max_loops):
            checkpoint("Looking for rings")
            for ring in _significant_rings(activity, free, alpha, 2**tried):
                loops = _joined(loops, ring)[:max_loops]
            left = np.all([free, *(_strengths(activity, loop.phase) <= TAKEN for loop in loops)], axis=0)
            if not FEWEST_CELLS <= left.sum() < free.sum():
                break
            free = left
    rings = [loop for loop in loops if isinstance(loop, Ring)]
    return with_loops(search, loops, rings[0].cloud.bars) if rings else search


def _significant_rings(activity: Activity, free: np.ndarray, alpha: float, correction: int) -> list[Ring]:
    """A pair of rings, or else one ring, or none."""
    for shape in fit_shapes(activity, free):
        path = follow(activity, shape)
        passes = count_passes(path, activity.stretch)
        p_value = max(one.p_value for one in passes) * CORRECTIONS[len(passes)] * correction
        is_continuous = min(one.evenness for one in passes) >= LEAST_EVENNESS
        if p_value <= alpha and is_continuous and (rings := _rings(activity, path, passes, p_value)):
            return rings
    return []


def _rings(activity: Activity, path: Path, passes: list[Passes], p_value: float) -> list[Ring]:
    cloud = cloud_of(path)
    angles = path.angles * [1 if one.forward >= 0.5 else -1 for one in passes] % TURN
    phases = activity.in_frames(np.where(path.quiet[:, None], np.nan, angles)).T
    void = clear_void(cloud) if len(phases) == 2 and _in_the_same_cells(activity, phases) else None
    return [
        Ring(
            birth,
            death,
            activity.frames[cycle],
            phase,
            NO_LAPS,
            1,
            max(p_value, LEAST_P_VALUE),
            "ring",
            travel=one,
            cloud=cloud,
            void=void,
        )
        for (birth, death, cycle), phase, one in zip(
            cycles_round(cloud, angles), phases, passes, strict=False
        )
    ]


def _in_the_same_cells(activity: Activity, phases: np.ndarray) -> bool:
    """Whether it is the same cells that follow two phases, and not some the one and some the other."""
    first, second = (_strengths(activity, phase) ** 2 for phase in phases)
    return bool(first @ second > SAME_CELLS * np.linalg.norm(first) * np.linalg.norm(second))


def _strengths(activity: Activity, phase: np.ndarray) -> np.ndarray:
    """How closely each cell follows a phase."""
    return tuning_strength(activity.sample, phase[activity.frames[activity.sampled]])


def _joined(loops: list[Loop], ring: Ring) -> list[Loop]:
    """One structure is one finding.

    A rhythm or a sequence also runs round a ring, and stays what it is. But a path that turns both ways
    has spells in which it happens to go one way, and these are the ring's.
    """
    twins = [loop for loop in loops if in_step_either_way(ring.phase, loop.phase)]
    is_listed = any(
        loop.kind == "ring" or (loop.kind == "rhythm" and np.isfinite(loop.phase).mean() > LASTING)
        for loop in twins
    )
    if is_listed or ring.travel.one_way > (ONE_WAY if twins else NEVER_BACK):
        return loops
    return [*(loop for loop in loops if loop not in twins), ring]
