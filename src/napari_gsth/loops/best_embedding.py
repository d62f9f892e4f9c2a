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
from .phase_locking import harmonic, is_fundamental, is_new
from .significance import embed_with_phase, max_t_test
from .statistics import LEAST_SPREAD, STATISTICS, TIMING_STATISTICS, loop_statistics
from .surrogates import Surrogates
from .tuning import cell_tuning, mean_lap, repeats

SEARCHED_COMPONENTS = 8

# A score for timing that noise seldom reaches in any embedding. A loop without it has only order to show.
KEEPS_TIME = 4.0

# A long window can impose a beat on irregular laps, but its phase then explains much less.
EXPLAINS_AS_MUCH = 0.6

# Among many cells, one or two fire in step with something by chance.
FEWEST_CELLS = 3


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
        if repeats(components, phase, period) and is_new(phase, earlier, signals):
            evidence[place], candidates[place] = statistics, phase
    if not candidates:
        return None
    level = trial.alpha / trial.factor
    surrogates = Surrogates(strongest, trial.high_pass)
    scores, p_values = max_t_test(
        evidence, surrogates, stretches, searched, draws=trial.draws, level=level, seed=trial.seed
    )
    best, keeps_time = max(candidates, key=lambda place: scores[place].max()), False
    p_value = min(max([trial.factor * p_values[best], *(loop.p_value or 0 for loop in earlier)]), 1)
    if p_value <= trial.alpha:
        best, keeps_time = _clearest(best, candidates, evidence, scores, strongest)
    return _loop_of(strongest, signals, stretches, searched[best], float(p_value), keeps_time)


def _clearest(
    best: int, phases: dict[int, np.ndarray], evidence: np.ndarray, scores: np.ndarray, components: np.ndarray
) -> tuple[int, bool]:
    """The embedding that shows the best embedding's loop most truly, and whether that loop keeps time."""
    explained = {place: _explained(components, phase) for place, phase in phases.items()}
    # A harmonic makes more laps, so it can score higher. Its fundamental explains more.
    slower = [place for place, phase in phases.items() if is_fundamental(phase, phases[best])]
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


def _loop_of(
    components: np.ndarray,
    signals: np.ndarray,
    stretches: Stretches,
    embedding: Embedding,
    p_value: float,
    keeps_time: bool,
) -> tuple[Loop, Loops] | None:
    windows, circle = embed_with_phase(running_totals(components), stretches, embedding)
    assert circle is not None
    bars = find_loops(windows.points[circle.landmarks])
    cycle = np.rint(windows.centres[circle.landmarks[bars[0].path[:: direction(circle)]]]).astype(int)
    phase, kind = follow(components, windows, circle, stretches, cycle, keeps_time)
    cells = cell_tuning(signals, phase)
    if cells.member.sum() < min(FEWEST_CELLS, signals.shape[1] / 4):
        return None
    laps, window = count_laps(phase, stretches), round(embedding.window_frames)
    return Loop(bars[0].birth, bars[0].death, cycle, phase, laps, window, p_value, kind, cells), bars


def strongest_of(components: np.ndarray) -> np.ndarray:
    return components[:, :SEARCHED_COMPONENTS] / (components[:, 0].std() or 1)
