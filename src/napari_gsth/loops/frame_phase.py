"""From the phase of windows to the phase of frames, and the frames during which a loop runs."""

from itertools import compress

import numpy as np

from ..annotations import runs
from .delay_embedding import Windows
from .laps import FAIRLY_REGULAR, REGULAR, TURN, Stretches, count_laps
from .longest_bar import CircularCoordinate
from .loop import Kind
from .statistics import travel, typical_lap
from .tuning import HARMONICS, lap_spans, local_mean, mean_lap, tuning_by_lap

# The loop runs where the components match the mean lap at least this well, as a share of the match
# where it is good. The match is taken over a lap and a half.
MATCH, GOOD, MATCH_LAPS = 0.55, 0.75, 1.5

# Between irregular laps the tissue is within this share of a lap's usual distance from rest.
STIRRING = 0.4

# The mean lap is learnt where the phase keeps this share of its pace over so many laps, as a lone pass does.
LEAST_ADVANCE, ADVANCE_LAPS = 0.25, 3

# Coherences of two laps' patterns. Unrelated ones have about a third, in eight components.
ALIKE, UNLIKE = 0.8, 0.5

PACE_MARKS = 12


def frame_phase(
    windows: Windows, circle: CircularCoordinate, stretches: Stretches
) -> tuple[np.ndarray, np.ndarray, float]:
    """Each frame's phase, not wrapped and growing; whether its window is active; and a lap's frames."""
    travelled = travel(circle.phase, circle.active)
    period = typical_lap(travelled, circle.active, windows.stretch) * (
        windows.centres[1] - windows.centres[0]
    )
    forward = circle.phase * direction(circle)
    phase, active = np.zeros(stretches[-1][1]), np.zeros(stretches[-1][1], bool)
    for start, stop in stretches:
        inside = (windows.centres >= start) & (windows.centres < stop) & (windows.sizes > 0)
        if (known := inside & circle.active).any():
            frames, times = np.arange(start, stop), windows.centres[known]
            # No window is centred near the ends, so there the phase goes on at its usual pace.
            beyond = frames - frames.clip(times[0], times[-1])
            phase[start:stop] = np.interp(frames, times, np.unwrap(forward[known])) + beyond * TURN / period
            if start:  # go on from the turn in which the last stretch ended
                phase[start:stop] += TURN * np.ceil((phase[:start].max() - phase[start]) / TURN)
            active[start:stop] = np.interp(frames, windows.centres[inside], circle.active[inside]) >= 0.5
    return phase, active, period


def direction(circle: CircularCoordinate) -> int:
    """1 if the circle's phase grows with time, else -1."""
    agreement = np.diff(travel(circle.phase, circle.active)) @ np.sin(np.diff(circle.phase))
    return 1 if agreement >= 0 else -1


def follow(
    components: np.ndarray,
    windows: Windows,
    circle: CircularCoordinate,
    stretches: Stretches,
    keeps_time: bool,
) -> tuple[np.ndarray, np.ndarray, Kind]:
    """Each frame's phase in [0, 2 pi), whether the loop runs in it, and the kind of loop.

    The quiet part of a rhythm's lap belongs to the lap. The pauses between irregular laps do not.
    """
    phase, active, period = frame_phase(windows, circle, stretches)
    running = _matching(components, phase, active, period)
    regularity = count_laps(np.where(running, phase, np.nan), stretches).regularity
    rhythmic = regularity >= (FAIRLY_REGULAR if keeps_time else REGULAR)
    if rhythmic:
        running = _without_scraps(_without_holes(running, period / 2), phase, TURN)
    else:
        running = _without_scraps(active & _stirring(components, phase, active), phase, TURN / 4)
    return _evened(phase, running) % TURN, running, "rhythm" if rhythmic else "sequence"


def _matching(components: np.ndarray, phase: np.ndarray, active: np.ndarray, period: float) -> np.ndarray:
    seen = components - local_mean(components, period)
    # Two rhythms that run in turn can share one embedding, and their common mean lap would match both.
    advancing = local_mean(np.gradient(phase), ADVANCE_LAPS * period) > LEAST_ADVANCE * TURN / period
    own = active & advancing & ~_of_another_pattern(seen, np.where(active, phase, np.nan))
    active = own if own.any() else active
    expected = mean_lap(seen, phase, active, HARMONICS)
    expected -= local_mean(expected, period)
    # Components with much activity of other kinds say less about the loop.
    unexplained = (seen - expected)[active].var(0)
    weights = 1 / np.sqrt(unexplained + np.median(unexplained) + 1e-30)
    seen, expected = seen * weights, expected * weights
    shared, own, wanted = (
        local_mean(np.einsum("ij,ij->i", a, b), MATCH_LAPS * period)
        for a, b in ((seen, expected), (seen, seen), (expected, expected))
    )
    # Where the phase stands still nothing is expected, and a chance likeness must not count as a match.
    match = shared / np.sqrt(np.abs(own * np.maximum(wanted, np.median(wanted[active]))) + 1e-30)
    return match >= MATCH * np.quantile(match[active], GOOD)


def _of_another_pattern(components: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """The frames of laps that are like the lap before or after them, but unlike the most typical lap."""
    laps = tuning_by_lap(components, phase, 1)[1][0]
    laps /= np.linalg.norm(laps, axis=1, keepdims=True).clip(1e-30)
    coherence = np.abs(laps @ laps.conj().T)
    repeated = np.pad(np.diagonal(coherence, 1) > ALIKE, 1)
    unlike = coherence[np.square(coherence).sum(1).argmax()] < UNLIKE
    other = np.zeros(len(phase), bool)
    for span in compress(lap_spans(phase), unlike & (repeated[1:] | repeated[:-1])):
        other[span] = True
    return other


def _stirring(components: np.ndarray, phase: np.ndarray, active: np.ndarray) -> np.ndarray:
    """The frames whose place on the mean lap is well away from rest, the place where most time is spent."""
    lap = mean_lap(components, phase, active, 2 * HARMONICS)
    place = (phase % TURN * PACE_MARKS / TURN).astype(int)
    away = np.linalg.norm(lap - lap[place == np.bincount(place).argmax()].mean(0), axis=1)
    return away > STIRRING * np.quantile(away[active], GOOD)


def _without_holes(running: np.ndarray, longest: float) -> np.ndarray:
    filled = running.copy()
    for start, stop in runs(~running):
        filled[start:stop] = stop - start < longest
    return filled


def _without_scraps(running: np.ndarray, phase: np.ndarray, least_travel: float) -> np.ndarray:
    kept = running.copy()
    for start, stop in runs(running):
        kept[start:stop] = phase[stop - 1] - phase[start] >= least_travel
    return kept if kept.any() else np.ones_like(running)


def _evened(phase: np.ndarray, running: np.ndarray) -> np.ndarray:
    """The phase rescaled to grow evenly with time in a typical lap, and not with distance on the circle."""
    furthest = np.maximum.accumulate(phase[running])
    marks = np.arange(np.ceil(furthest[0] / TURN) * PACE_MARKS, furthest[-1] / TURN * PACE_MARKS)
    spent = np.diff(np.interp(marks * TURN / PACE_MARKS, furthest, np.arange(len(furthest))))
    if len(spent) < 2 * PACE_MARKS:
        return phase
    laps = spent[: len(spent) // PACE_MARKS * PACE_MARKS].reshape(-1, PACE_MARKS)
    typical = np.median(laps, axis=0)
    # A third of the evenness is given up, so that no step of the cycle grows towards half a turn.
    elapsed = np.append(0, np.cumsum(typical + typical.mean() / 2))
    return np.interp(phase % TURN, np.linspace(0, TURN, PACE_MARKS + 1), elapsed / elapsed[-1] * TURN)
