"""The search for loops: test the best view, take its loop out of the components, and look again."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ..progress import track
from .cycles import Loops, find_loops
from .evidence import KINDS, LEAST_SPREAD, TIMING_KINDS, weigh
from .following import HARMONICS, direction, follow, frame_phase
from .kinship import HIGHEST_HARMONIC, follows_from, harmonic, returns_with, shares_cells
from .laps import Stretches, count_laps
from .loops import Loop, LoopSearch, numbered_diagram
from .rings import LANDMARKS
from .significance import judge, sight
from .tuning import cell_tuning, mean_lap, repeats
from .windows import LAGS, View, look, running_totals, views

SEARCHED_COMPONENTS = 8

SHORTEST_PERIOD = 4
LAPS_NEEDED = 5
"""About the fewest laps with which a clear pattern passes the test."""
FEWEST_FRAMES = 40

# Among many cells, one or two fire in step with something by chance.
FEWEST_CELLS = 3

# The least share of a loop's travel that is net progress.
ADVANCE = 0.6

# A score for timing that noise seldom reaches in any view. A loop without it has only order to show.
KEEPS_TIME = 4.0

# A long window can impose a beat on irregular laps, but its phase then explains much less.
EXPLAINS_AS_MUCH = 0.6

# A direction of the components belongs to a loop if the loop explains this share of its variance.
OWNED = 0.2

# What is left at this share of the components' size is rounding error, which can be perfectly rhythmic.
NEGLIGIBLE = 1e-4


class _Test(NamedTuple):
    draws: int
    alpha: float
    factor: int
    """By which the p-value is multiplied."""
    seed: tuple[int, int]


def search_loops(
    components: np.ndarray,
    signals: np.ndarray,
    stretches: Stretches,
    *,
    alpha: float = 0.05,
    window_frames: int | None = None,
    surrogates: int = 199,
    max_loops: int = 4,
    seed: int = 0,
) -> LoopSearch:
    """The significant loops of frames x components, strongest first; with none, the best candidate.

    `signals` are the cells' traces, which tell a second rhythm from a part of the first.
    The k-th loop's p-value is multiplied by 2^k. As 1/2 + 1/4 + ... < 1, the chance of any false loop
    stays under `alpha` however many are sought.
    """
    frames, longest = len(components), max(stop - start for start, stop in stretches)
    searched = views(frames, longest, window_frames) if frames >= FEWEST_FRAMES else []
    rest = _joined(components, stretches)
    loops: list[Loop] = []
    diagrams: list[Loops] = []
    with threadpool_limits(1):  # the products are small, and the surrogates have the threads
        for place in range(1, max_loops + 1):
            draws = max((surrogates + 1) * 2 ** (place - 1), int(np.ceil(2 ** (place + 1) / alpha))) - 1
            test = _Test(draws, alpha, 2**place, (seed, place))
            found = _best_loop(rest, signals, stretches, searched, loops, test)
            if found is None or not _is_sound(found[0], signals) or (loops and not _passes(found[0], alpha)):
                break
            loops.append(found[0])
            diagrams.append(found[1])
            if not _passes(found[0], alpha):
                break
            rest = _without(rest, found[0])
    window = loops[0].window_frames if loops and _passes(loops[0], alpha) else window_frames or LAGS
    bars = diagrams[0] if diagrams else _plain_bars(rest, stretches)
    slowest = min(
        frames / LAPS_NEEDED, longest, 2 * max((view.window_frames for view in searched), default=0)
    )
    return LoopSearch(loops, numbered_diagram(bars, loops), window, (SHORTEST_PERIOD, slowest))


def _passes(loop: Loop, alpha: float) -> bool:
    return loop.p_value is not None and loop.p_value <= alpha


def _is_sound(loop: Loop, signals: np.ndarray) -> bool:
    """Whether a loop has cells, and a phase that goes round more than it goes to and fro."""
    steps = np.angle(np.exp(1j * np.diff(loop.phase)))
    members = cell_tuning(signals, loop.phase).member.sum()
    advances = np.nansum(steps) >= ADVANCE * np.nansum(np.abs(steps))
    return bool(advances and members >= min(FEWEST_CELLS, signals.shape[1] / 4))


def _best_loop(
    components: np.ndarray,
    signals: np.ndarray,
    stretches: Stretches,
    searched: list[View],
    earlier: list[Loop],
    test: _Test,
) -> tuple[Loop, Loops] | None:
    """The loop of the best view that shows no earlier loop, and that view's bars."""
    strongest = _strongest(components)
    totals = running_totals(strongest)
    evidence, candidates = np.zeros((len(searched), len(KINDS))), {}
    for place, view in enumerate(track(searched, "Looking for loops")):
        windows, ring = sight(totals, stretches, view)
        weighed = weigh(windows, ring)
        if ring is None or not weighed.any():
            continue
        phase, active, period = frame_phase(windows, ring, stretches)
        phase[~active] = np.nan
        if repeats(components, phase, period):
            evidence[place] = _news(weighed, phase, earlier, signals)
        if evidence[place].any():
            candidates[place] = phase
    if not candidates:
        return None
    level = test.alpha / test.factor
    scores, p_values = judge(
        evidence, strongest, stretches, searched, draws=test.draws, level=level, seed=test.seed
    )
    passed = {place: phase for place, phase in candidates.items() if p_values[place] <= level}
    best, keeps_time = max(candidates, key=lambda place: scores[place].max()), False
    if passed:
        best, keeps_time = _clearest(best, passed, evidence, scores, strongest)
    p_value = min(max([test.factor * p_values[best], *(loop.p_value or 0 for loop in earlier)]), 1)
    return _loop_of(strongest, stretches, searched[best], float(p_value), keeps_time)


def _clearest(
    best: int, phases: dict[int, np.ndarray], evidence: np.ndarray, scores: np.ndarray, components: np.ndarray
) -> tuple[int, bool]:
    """The view that shows the best view's loop most truly, and whether that loop keeps time."""
    explained = {place: _explained(components, phase) for place, phase in phases.items()}
    # A harmonic makes more laps, so it can score higher. Its fundamental explains more.
    slower = [place for place, phase in phases.items() if harmonic(phases[best], phase) > 1]
    best = max([best, *slower], key=explained.__getitem__)
    # Where laps keep time, the view that shows it best has also counted them best.
    timed = [
        place
        for place, phase in phases.items()
        if scores[place, :TIMING_KINDS].max() >= KEEPS_TIME
        and explained[place] >= EXPLAINS_AS_MUCH * explained[best]
        and harmonic(phase, phases[best]) == 1
    ]
    timing = (evidence / LEAST_SPREAD)[:, :TIMING_KINDS].sum(1)
    return max(timed, key=timing.__getitem__, default=best), bool(timed)


def _explained(components: np.ndarray, phase: np.ndarray) -> float:
    active = np.isfinite(phase)
    return float(np.square(mean_lap(components, np.nan_to_num(phase), active, HARMONICS)[active]).sum())


def _news(evidence: np.ndarray, phase: np.ndarray, earlier: list[Loop], signals: np.ndarray) -> np.ndarray:
    """The part of a view's evidence that earlier loops do not account for.

    What a wave leaves behind still travels, so in its cells only a timing of its own makes a new loop.
    """
    hosts = [loop for loop in earlier if shares_cells(phase, loop, signals)]
    if follows_from(phase, earlier) or any(returns_with(phase, loop) for loop in hosts):
        return np.zeros_like(evidence)
    return evidence * (np.arange(len(KINDS)) < TIMING_KINDS) if hosts else evidence


def _loop_of(
    components: np.ndarray, stretches: Stretches, view: View, p_value: float, keeps_time: bool
) -> tuple[Loop, Loops]:
    windows, ring = sight(running_totals(components), stretches, view)
    assert ring is not None
    bars = find_loops(windows.points[ring.landmarks])
    cycle = np.rint(windows.centres[ring.landmarks[bars[0].path[:: direction(ring)]]]).astype(int)
    phase, rhythmic = follow(components, windows, ring, stretches, cycle, keeps_time)
    laps = count_laps(phase, stretches)
    window = round(view.window_frames)
    return Loop(bars[0].birth, bars[0].death, cycle, phase, laps, window, p_value, rhythmic), bars


def _plain_bars(components: np.ndarray, stretches: Stretches) -> Loops:
    """Where nothing circles, the diagram is that of the shortest window."""
    windows = look(running_totals(_strongest(components)), stretches, View(LAGS, echo=False))
    return find_loops(windows.points[windows.sizes > 0], max_points=LANDMARKS)


def _strongest(components: np.ndarray) -> np.ndarray:
    return components[:, :SEARCHED_COMPONENTS] / (components[:, 0].std() or 1)


def _joined(components: np.ndarray, stretches: Stretches) -> np.ndarray:
    """The components with no step between stretches, which surrogates would scatter about as noise."""
    joined = components.astype(float)
    for start, stop in stretches[1:]:
        joined[start:stop] += joined[start - 1] - joined[start]
    return joined - joined.mean(0)


def _without(components: np.ndarray, loop: Loop) -> np.ndarray:
    """The principal components of what a loop leaves.

    Laps differ in strength, so subtracting the mean lap is not enough: the loop's own directions go too.
    """
    running = np.isfinite(loop.phase)
    lap = mean_lap(components, np.nan_to_num(loop.phase), running, HIGHEST_HARMONIC) * running[:, None]
    _, sizes, directions = np.linalg.svd(lap, full_matrices=False)
    owned = directions[sizes**2 > OWNED * running.sum() * (components[running] @ directions.T).var(0)]
    rest = components - lap
    rest -= rest @ owned.T @ owned
    left, sizes, _ = np.linalg.svd(rest - rest.mean(0), full_matrices=False)
    return left * np.where(sizes > NEGLIGIBLE * np.linalg.norm(components), sizes, 0)
