"""One round of the search: score every embedding, test the best, and follow its loop through the frames."""

from typing import NamedTuple

import numpy as np

from ..lazy_table import Table
from ..progress import track
from ..topology.rips.cycles import Loops, find_loops
from .delay_embedding import Embedding, Windows, running_totals
from .evidence import evidence_in
from .frame_phase import direction, follow, frame_phase
from .high_pass import HighPass
from .kinetics import may_be_kinetics
from .laps import Stretches, count_laps, winding
from .longest_bar import CircularCoordinate
from .loop import Loop
from .phase_locking import foretold, unexplained
from .significance import max_t_test
from .statistics import STATISTICS, TIMING_STATISTICS
from .surrogates import Surrogates
from .tuning import HARMONICS, cell_tuning, mean_lap, repeats

SEARCHED_COMPONENTS = 8

# A score for timing that noise seldom reaches in any embedding. A loop without it has only order to show.
KEEPS_TIME = 4.0

# An embedding shows the same loop as another, or its fundamental, if it foretells this much of its phase.
SAME_LOOP = 0.6

# In trials that hardly hold a lap, surrogates have no pace at all, and a few lucky windows would beat them.
# One lap that keeps the last one's pace gives more than this.
LEAST_PACE = 1.0

# Among many cells, one or two fire in step with something by chance.
FEWEST_CELLS = 3


class Trial(NamedTuple):
    draws: int
    alpha: float
    factor: int
    """By which the p-value is multiplied."""
    seed: tuple[int, int]
    high_pass: HighPass
    verdict_only: bool


def best_loop(
    components: np.ndarray,
    signals: Table,
    stretches: Stretches,
    searched: list[Embedding],
    earlier: list[Loop],
    trial: Trial,
) -> tuple[Loop, Loops] | None:
    """The loop of the best embedding that shows no earlier loop, and that embedding's bars."""
    strongest = strongest_of(components)
    totals = running_totals(strongest)
    evidence, candidates = np.zeros((len(searched), len(STATISTICS))), {}
    for place, embedding in enumerate(track(searched, "Looking for loops")):
        (statistics,), windows, circle = evidence_in(totals, stretches, [embedding])
        if circle is None or not statistics.any():
            continue
        phase, active, period = frame_phase(windows, circle, stretches)
        phase[~active] = np.nan
        if statistics[0] < LEAST_PACE:
            statistics[0] = 0
        if repeats(components, phase, period):
            evidence[place] = unexplained(statistics, phase, earlier, signals, stretches)
        if evidence[place].any():
            candidates[place] = phase
    if not candidates:
        return None
    clearest = max(candidates, key=lambda place: evidence[place, TIMING_STATISTICS])
    if evidence[clearest, TIMING_STATISTICS] and may_be_kinetics(strongest, signals, candidates[clearest]):
        evidence[:, TIMING_STATISTICS] = 0
    level = trial.alpha / trial.factor
    surrogates = Surrogates(strongest, stretches, trial.high_pass)
    scores, p_values = max_t_test(
        evidence,
        surrogates,
        stretches,
        searched,
        draws=trial.draws,
        level=level,
        seed=trial.seed,
        verdict_only=trial.verdict_only,
    )
    best, keeps_time = max(candidates, key=lambda place: scores[place].max()), False
    p_value = p_values[best]
    if p_value <= level:
        # A harmonic, or a phase that wavers between two rhythms, makes more laps and so can score highest.
        clarity = {place: _clarity(strongest, phase, stretches) for place, phase in candidates.items()}
        timed = scores[:, :TIMING_STATISTICS].max(1) >= KEEPS_TIME
        rhythms = [place for place in candidates if timed[place] and p_values[place] <= level]
        best = max([best, *rhythms], key=clarity.__getitem__)
        kin = [place for place, phase in candidates.items() if foretold(candidates[best], phase) > SAME_LOOP]
        p_value, keeps_time = p_values[best], bool(timed[[best, *kin]].any())
        if keeps_time:
            best = max([best, *kin], key=clarity.__getitem__)
    p_value = min(max([trial.factor * p_value, *(loop.p_value or 0 for loop in earlier)]), 1)
    found = _loop_of(strongest, signals, stretches, searched[best], float(p_value), keeps_time)
    # In the frames in which it runs, a loop may yet prove to be what an earlier one left.
    if found and unexplained(evidence[best], found[0].phase, earlier, signals, stretches).any():
        return found
    return None


def _clarity(components: np.ndarray, phase: np.ndarray, stretches: Stretches) -> float:
    """The variance of a phase's mean lap, times its regularity: other activity can bend a phase to itself."""
    active = np.isfinite(phase)
    lap = mean_lap(components, np.nan_to_num(phase), active, HARMONICS)
    return float(np.square(lap[active]).sum()) * count_laps(phase, stretches).regularity


def _loop_of(
    components: np.ndarray,
    signals: Table,
    stretches: Stretches,
    embedding: Embedding,
    p_value: float,
    keeps_time: bool,
) -> tuple[Loop, Loops] | None:
    _, windows, circle = evidence_in(running_totals(components), stretches, [embedding])
    assert circle is not None
    phase, running, kind = follow(components, windows, circle, stretches, keeps_time)
    wanted = running | (kind == "sequence")  # whose cycle passes through its rests
    bars, cycle = _bars_and_cycle(windows, circle, wanted)
    running[cycle] = True
    phase[~running] = np.nan
    cells = cell_tuning(signals, phase)
    if cells.member.sum() < min(FEWEST_CELLS, signals.shape[1] / 4):
        return None
    laps, window = count_laps(phase, stretches), round(embedding.window_frames)
    return Loop(bars[0].birth, bars[0].death, cycle, phase, laps, window, p_value, kind, cells), bars


def _bars_and_cycle(
    windows: Windows, circle: CircularCoordinate, wanted: np.ndarray
) -> tuple[Loops, np.ndarray]:
    """The landmarks' bars, and the frames of the longest one's cycle, in the order in which the phase grows.

    Other activity can lie on the same circle. So where the cycle strays from the `wanted` frames, each
    landmark gives way to its nearest window among them, if their longest bar then still goes round once.
    """
    frames, points = np.rint(windows.centres).astype(int), windows.points
    bars = find_loops(points[circle.landmarks])
    path = circle.landmarks[bars[0].path]
    own = np.flatnonzero(wanted[frames] & circle.active)
    if len(own) and not wanted[frames[path]].all():
        moved = np.unique(own[(points[circle.landmarks] @ points[own].T).argmax(1)])
        others = find_loops(points[moved])
        if others and abs(turns := winding(circle.phase[moved[others[0].path]])) == 1:
            bars, path = others, moved[others[0].path][::turns]
    return bars, frames[path[:: direction(circle)]]


def strongest_of(components: np.ndarray) -> np.ndarray:
    return components[:, :SEARCHED_COMPONENTS] / (components[:, 0].std() or 1)
