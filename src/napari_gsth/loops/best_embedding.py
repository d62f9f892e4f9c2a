"""One round of the search: score every embedding, test the best, and follow its loop through the frames."""

from typing import NamedTuple

import numpy as np

from ..progress import track
from ..topology.rips.cycles import Loops, find_loops
from .delay_embedding import Embedding, running_totals
from .frame_phase import HARMONICS, direction, follow, frame_phase
from .high_pass import HighPass
from .laps import Stretches, count_laps
from .loop import Loop
from .phase_locking import follows_from, harmonic, returns_with, shares_cells
from .significance import embed_with_phase, max_t_test
from .statistics import LEAST_SPREAD, STATISTICS, TIMING_STATISTICS, loop_statistics
from .surrogates import Surrogates
from .tuning import mean_lap, repeats

SEARCHED_COMPONENTS = 8

# A score for timing that noise seldom reaches in any embedding. A loop without it has only order to show.
KEEPS_TIME = 4.0

# A long window can impose a beat on irregular laps, but its phase then explains much less.
EXPLAINS_AS_MUCH = 0.6


class Trial(NamedTuple):
    draws: int
    alpha: float
    factor: int
    """By which the p-value is multiplied."""
    seed: tuple[int, int]
    high_pass: HighPass


def best_loop(
    components: np.ndarray,
    signals: np.ndarray,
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
        windows, circle = embed_with_phase(totals, stretches, embedding)
        statistics = loop_statistics(windows, circle)
        if circle is None or not statistics.any():
            continue
        phase, active, period = frame_phase(windows, circle, stretches)
        phase[~active] = np.nan
        if repeats(components, phase, period):
            evidence[place] = _unexplained(statistics, phase, earlier, signals)
        if evidence[place].any():
            candidates[place] = phase
    if not candidates:
        return None
    level = trial.alpha / trial.factor
    surrogates = Surrogates(strongest, trial.high_pass)
    scores, p_values = max_t_test(
        evidence, surrogates, stretches, searched, draws=trial.draws, level=level, seed=trial.seed
    )
    passed = {place: phase for place, phase in candidates.items() if p_values[place] <= level}
    best, keeps_time = max(candidates, key=lambda place: scores[place].max()), False
    if passed:
        best, keeps_time = _clearest(best, passed, evidence, scores, strongest)
    p_value = min(max([trial.factor * p_values[best], *(loop.p_value or 0 for loop in earlier)]), 1)
    return _loop_of(strongest, stretches, searched[best], float(p_value), keeps_time)


def _clearest(
    best: int, phases: dict[int, np.ndarray], evidence: np.ndarray, scores: np.ndarray, components: np.ndarray
) -> tuple[int, bool]:
    """The embedding that shows the best embedding's loop most truly, and whether that loop keeps time."""
    explained = {place: _explained(components, phase) for place, phase in phases.items()}
    # A harmonic makes more laps, so it can score higher. Its fundamental explains more.
    slower = [place for place, phase in phases.items() if harmonic(phases[best], phase) > 1]
    best = max([best, *slower], key=explained.__getitem__)
    # Where laps keep time, the embedding that shows it best has also counted them best.
    timed = [
        place
        for place, phase in phases.items()
        if scores[place, :TIMING_STATISTICS].max() >= KEEPS_TIME
        and explained[place] >= EXPLAINS_AS_MUCH * explained[best]
        and harmonic(phase, phases[best]) == 1
    ]
    timing = (evidence / LEAST_SPREAD)[:, :TIMING_STATISTICS].sum(1)
    return max(timed, key=timing.__getitem__, default=best), bool(timed)


def _explained(components: np.ndarray, phase: np.ndarray) -> float:
    active = np.isfinite(phase)
    return float(np.square(mean_lap(components, np.nan_to_num(phase), active, HARMONICS)[active]).sum())


def _unexplained(
    evidence: np.ndarray, phase: np.ndarray, earlier: list[Loop], signals: np.ndarray
) -> np.ndarray:
    """The part of an embedding's evidence that earlier loops do not account for.

    What a wave leaves behind still travels, so in its cells only a timing of its own makes a new loop.
    """
    hosts = [loop for loop in earlier if shares_cells(phase, loop, signals)]
    if follows_from(phase, earlier) or any(returns_with(phase, loop) for loop in hosts):
        return np.zeros_like(evidence)
    return evidence * (np.arange(len(STATISTICS)) < TIMING_STATISTICS) if hosts else evidence


def _loop_of(
    components: np.ndarray, stretches: Stretches, embedding: Embedding, p_value: float, keeps_time: bool
) -> tuple[Loop, Loops]:
    windows, circle = embed_with_phase(running_totals(components), stretches, embedding)
    assert circle is not None
    bars = find_loops(windows.points[circle.landmarks])
    cycle = np.rint(windows.centres[circle.landmarks[bars[0].path[:: direction(circle)]]]).astype(int)
    phase, kind = follow(components, windows, circle, stretches, cycle, keeps_time)
    laps = count_laps(phase, stretches)
    window = round(embedding.window_frames)
    return Loop(bars[0].birth, bars[0].death, cycle, phase, laps, window, p_value, kind), bars


def strongest_of(components: np.ndarray) -> np.ndarray:
    return components[:, :SEARCHED_COMPONENTS] / (components[:, 0].std() or 1)
