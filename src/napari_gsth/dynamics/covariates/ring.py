"""The ring of mean responses to conditions, which the tissue need never travel round.

Two things are tested, and both must hold. Order: the means lie nearer a circle than the same cloud does
after a random rotation among the conditions, which keeps how much they differ and in how many dimensions.
Hole: cells join each condition to the next, all the way round, as they do not for a line, an arc or groups.
"""

from dataclasses import dataclass

import numpy as np

from ...lazy_table import Table
from ...loops.laps import TURN
from ...progress import track
from ...topology.rips.cycles import Loops, find_loops
from .design import Design
from .tuning import tuning_curves

FEWEST_CONDITIONS = 4
# Two features that add up make a square of their four combinations, so words in no order need more.
FEWEST_WORDS = 6
FEWEST_REPEATS = 2

RESAMPLES, ROTATIONS_AT_ONCE = 399, 200
MOST_CELLS = 2000

# Calcium carries over, so conditions shown in the order of a ring would draw one whatever the cells prefer.
# That is the case where the step round the ring from trial to trial is this steady.
IN_SEQUENCE = 0.5


@dataclass(frozen=True, eq=False)
class ResponseRing:
    bars: Loops
    """Of the mean responses. The longest is the ring."""
    cycle: np.ndarray
    """One analysed frame for each condition on the representative cycle, in the order of the phase."""
    phase: np.ndarray
    """For each analysed frame, that of its trial's response; NaN between responses."""
    p_order: float
    """Corrected for the orders that were tried."""
    p_hole: float


def may_form_ring(design: Design) -> bool:
    """Whether these are trials of enough angles or words. Any other number is a line."""
    covariate = design.covariate
    if design.trial_values is None or not (covariate.period or covariate.kind == "category"):
        return False
    return len(_repeated(design)[0]) >= (FEWEST_CONDITIONS if covariate.period else FEWEST_WORDS)


def response_ring(design: Design, signals: Table, level: float, seed: int = 0) -> ResponseRing | None:
    """The best candidate among the mean responses of trials, or None where they show no hole.

    Enough rotations are drawn for the order to pass at `level`.
    """
    covariate, rng = design.covariate, np.random.default_rng([seed, 1])
    shown, trials, condition = _repeated(design)
    responses = _informative(design.responses(signals)[trials], condition)
    if responses.shape[1] < 2:
        return None
    means = tuning_curves(responses, condition, len(shown))
    if covariate.period:
        angles = TURN * covariate.centres[shown] / covariate.period
        orders = [angles % TURN, 2 * angles % TURN]
    else:
        orders = [_order_in_plane(_principal_coordinates(means))]
    order = max(orders, key=lambda angles: _along_circle(means - means.mean(0), angles))
    p_hole = _hole_p_value(means, order, rng)
    if p_hole > 0.5 or abs(np.exp(1j * np.diff(order[condition])).mean()) > IN_SEQUENCE:
        return None
    places, place = _places(order)
    bars = find_loops(_principal_coordinates(tuning_curves(responses, place[condition], len(places))))
    path = bars[0].path if len(bars) else np.zeros(1, int)
    winding = round(np.angle(np.exp(1j * (np.roll(places[path], -1) - places[path]))).sum() / TURN)
    if abs(winding) != 1:
        return None
    p_order = _order_p_value(means, order if covariate.period else None, level / len(orders), rng)
    phases = _held_out_phases(responses, order[condition])
    misses = np.where(place[condition] == path[::winding, None], -np.cos(phases - order[condition]), np.inf)
    frames = design.average[trials].indices.reshape(len(trials), -1)
    phase = np.full(len(signals), np.nan)
    phase[frames] = phases[:, None]
    cycle = frames[misses.argmin(1), frames.shape[1] // 2]
    return ResponseRing(bars, cycle, phase, min(len(orders) * p_order, 1), p_hole)


def _repeated(design: Design) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The conditions that were shown often enough, their trials, and each trial's place among them."""
    assert design.trial_values is not None
    condition = design.covariate.condition_of(design.trial_values)
    shown = np.flatnonzero(np.bincount(condition[condition >= 0]) >= FEWEST_REPEATS)
    trials = np.flatnonzero(np.isin(condition, shown))
    return shown, trials, np.searchsorted(shown, condition[trials])


def _informative(responses: np.ndarray, condition: np.ndarray) -> np.ndarray:
    """Each cell's responses at unit variance, shrunk by the share of its curve that is noise."""
    responses = responses - responses.mean(0, dtype=float)
    count = condition.max() + 1
    fitted = tuning_curves(responses, condition, count)[condition]
    between = np.square(fitted).sum(0) / (count - 1)
    within = np.square(responses - fitted).sum(0) / (len(responses) - count)
    shares = 1 - within / np.maximum(between, 1e-24)
    kept = np.argsort(-shares)[:MOST_CELLS]
    kept = kept[(shares[kept] > 0) & (between[kept] > 1e-12)]
    return responses[:, kept] * shares[kept] / responses[:, kept].std(0)


def _principal_coordinates(means: np.ndarray) -> np.ndarray:
    """The same cloud in the fewest dimensions, centred and with a typical radius of 1."""
    left, sizes, _ = np.linalg.svd(means - means.mean(0), full_matrices=False)
    return (left * sizes * np.sqrt(len(means) / (sizes @ sizes)))[:, : len(means) - 1]


def _order_in_plane(clouds: np.ndarray) -> np.ndarray:
    """Evenly spaced angles, in the order in which the points lie round their first two coordinates."""
    plane = clouds[..., :2] / np.linalg.norm(clouds[..., :2], axis=-2, keepdims=True)
    return np.arctan2(plane[..., 1], plane[..., 0]).argsort().argsort() * TURN / clouds.shape[-2]


def _places(order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct angles, and each condition's place among them, which it may share."""
    steps, place = np.unique(np.rint(order / TURN * 360) % 360, return_inverse=True)
    return np.radians(steps), place


def _along_circle(clouds: np.ndarray, angles: np.ndarray) -> np.ndarray:
    return np.square(abs(np.exp(1j * angles)[..., None, :] @ clouds)).sum((-1, -2))


def _order_p_value(
    means: np.ndarray, order: np.ndarray | None, level: float, rng: np.random.Generator
) -> float:
    """A rotation test of the variance along the circle. With no `order`, each cloud gets its own best."""
    cloud = _principal_coordinates(means)
    sizes = np.linalg.norm(cloud, axis=0)

    def along_circle(clouds: np.ndarray) -> np.ndarray:
        return _along_circle(clouds, _order_in_plane(clouds) if order is None else order)

    beaten, batches = 0, int(np.ceil(5 / level / ROTATIONS_AT_ONCE))
    for _ in track(range(batches), "Testing the ring of responses"):
        noise = rng.normal(size=(ROTATIONS_AT_ONCE, *cloud.shape))
        rotated = np.linalg.qr(noise - noise.mean(1, keepdims=True))[0] * sizes
        beaten += int(np.sum(along_circle(rotated) >= along_circle(cloud)))
    return (beaten + 1) / (batches * ROTATIONS_AT_ONCE + 1)


def _hole_p_value(means: np.ndarray, order: np.ndarray, rng: np.random.Generator) -> float:
    """The share of bootstrap samples of the cells in which the ring is broken at some step.

    At every step, some cells must answer to both neighbours more than to what lies a third of a turn ahead
    and behind, and more so than to two that lie across the ring. Distances would not do: the two ends of an
    arc are alike in the many cells that answer to neither.
    """
    places, place = _places(order)
    steps = np.diff(places, append=places[0] + TURN)
    if steps.max() > 0.3 * TURN:
        return 1.0
    first = tuning_curves(means, place, len(places))
    second, turns = np.roll(first, -1, axis=0), (places - (places + steps / 2)[:, None]) / TURN % 1
    ahead, behind = (first[abs(turns - third).argmin(1)] for third in (1 / 3, 2 / 3))

    def shared(pair: list[np.ndarray], others: list[np.ndarray]) -> np.ndarray:
        return np.square((np.minimum(*pair) - np.maximum(*others)).clip(0))

    across = shared([first, ahead], [second, behind]) + shared([second, behind], [first, ahead])
    joined = shared([first, second], [ahead, behind]) - across
    resampled = rng.exponential(size=(RESAMPLES, means.shape[1])) @ joined.T
    return (np.count_nonzero(resampled.min(1) <= 0) + 1) / (RESAMPLES + 1)


def _held_out_phases(responses: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Each trial's angle in the ring's plane as the other trials give it, so no trial is told its own."""
    circle = np.exp(1j * angles) - np.exp(1j * angles).mean()
    points = responses @ (circle @ responses) - np.square(responses).sum(1) * circle
    plane = np.column_stack([points.real, points.imag, np.ones(len(points))])
    return np.angle(plane @ np.linalg.lstsq(plane, np.exp(1j * angles))[0]) % TURN
