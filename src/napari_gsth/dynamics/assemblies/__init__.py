"""Assemblies: groups of cells that fire together, again and again, more than time-shifted copies do.

Groups are proposed from the principal components of the cells' rises. A group's strength is the variance of
its summed activity, over that of as many independent cells. No group of shifted cells can be stronger than
their largest eigenvalue, so that is a null which allows for any search.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...lazy_table import Table
from ...loops.laps import Stretches
from ...settings.events import Grouping
from ..clustering import MOST_GROUPS, Clusters, check_request, checked_table, cluster, separation
from ..transients import (
    CLEAR,
    FAINT,
    SAMPLED_CELLS,
    Transients,
    columns_of,
    evenly,
    find_transients,
    follows,
    noise_of,
    peaks,
    shared_light,
    skewness_of,
)
from .rises import RISE_BINS, Bins, Rises, unit

Array = np.ndarray

ALPHA = 0.01
FEWEST_CELLS, FEWEST_TIMES = 3, 3
MOST_ASSEMBLIES = 30
# The cells that a jolt dims brighten again within so many of the transients' scales.
JOLT_SCALES = 5
# A member's correlation with its assembly is at least this share of the typical member's.
FOLLOWS = 0.4
# The shifted copies of a group that keeps time match it now and then. This correlation counts all the same.
CLOSE = 0.3
# Groups whose activities correlate so well, once their noise is allowed for, are one.
SAME = 0.8


@dataclass(frozen=True, eq=False)
class Ensembles(Clusters):
    """`labels` gives the ensemble that each cell follows best, or -1."""

    weights: Array
    """Cells x ensembles: a member's correlation with the other members, and 0 for other cells."""
    p_values: Array
    times: list[Array]
    """For each ensemble, the frames at which it fires."""

    @property
    def members(self) -> Array:
        return self.weights > 0


def find_ensembles(
    traces: Array, method: Grouping = "varimax", count: int | None = None, seed: int = 0
) -> Ensembles:
    """Find the groups of cells that fire together more than time-shifted copies of them do.

    Parameters
    ----------
    traces : array of shape (frames, cells)
        Raw fluorescence, dF/F or z-scores. A cell's brightness plays no part.
    method : {"varimax", "louvain", "kmeans", "hierarchical", "dbscan"}
        How groups are proposed: by rotating the significant principal components [1]_, or by clustering
        the cells. Whichever proposes them, they are tested alike.
    count : int, optional
        How many groups to propose. Those that fail the test are still dropped.
    seed : int
        Seeds the shifts and the clustering.

    Returns
    -------
    Ensembles
        `labels` gives the ensemble that each cell follows best, from 0 for the largest, or -1 for none.
        `members` is cells x ensembles, since a cell may be in several. Each ensemble has an entry in
        `p_values`, and its frames in `times`.

    Raises
    ------
    InputError
        If `traces` is no table of finite numbers, or another argument is out of range.

    References
    ----------
    .. [1] Mölter, Avitan and Goodhill (2018). Detecting neural assemblies in calcium imaging data.
       BMC Biology 16, 143.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> bursts, traces = 4 * (rng.random((2, 600, 1)) < 0.05), rng.normal(size=(600, 50))
    >>> traces[:, :20] += bursts[0]
    >>> traces[:, 15:30] += bursts[1]
    >>> found = find_ensembles(traces)
    >>> sorted(found.members.sum(axis=0).tolist()), int((found.labels < 0).sum())
    ([15, 20], 20)
    """
    table = checked_table(traces)
    table = table - table.mean(0)
    stretches = [(0, len(table))]
    return find_assemblies(table, stretches, find_transients(table, stretches), method, count, seed)


class _Group(NamedTuple):
    weights: Array
    p_value: float
    times: Array


def find_assemblies(
    traces: Table,
    stretches: Stretches,
    transients: Transients,
    method: Grouping = "varimax",
    count: int | None = None,
    seed: int = 0,
    artefacts: tuple[Array, ...] = (),
) -> Ensembles:
    """As `find_ensembles`, given the transients. Firing that follows `artefacts` does not count."""
    check_request(method, Grouping, count, traces.shape[1], seed)
    bins, cells = Bins(traces.shape, stretches, transients.scale), traces.shape[1]
    sample = bins.levels(columns_of(traces, evenly(cells, SAMPLED_CELLS)))
    light = shared_light(bins.rises(sample), faint=True)
    rises, rng = Rises.of(traces, bins, light), np.random.default_rng(seed)
    # What is left of a light, or of the error in measuring it, is in nearly all cells.
    most = cells * (0.75 if transients.lit or light is not None else 1)
    null = rises.largest_shifted(seed)
    points = rises.components(max(count or 0, MOST_ASSEMBLIES), rng)
    strong = int((_p_value(np.square(points).sum(0), null) <= ALPHA).sum())
    proposed = _propose(points, strong, method, count, rng, seed)
    phases = [phase[bins.starts] for phase in artefacts]

    def tested(weights: Array, total: Array) -> _Group | None:
        members = np.flatnonzero(weights > 0)
        if not FEWEST_CELLS <= len(members) <= most:
            return None
        if (p_value := float(_p_value(total @ total / len(members), null))) > ALPHA:
            return None
        some = members[evenly(len(members), SAMPLED_CELLS)]
        own = bins.rises(levels := bins.levels(columns_of(traces, some)))
        in_deviations = total * (len(total) / len(members)) ** 0.5
        times = bins.starts[_activations(in_deviations, rises[some], own, phases)]
        times = times[~transients.are_jolts(times, len(members), JOLT_SCALES * transients.scale)]
        if len(times) < FEWEST_TIMES or _is_background(levels, own, total, transients.scale):
            return None
        return _Group(weights, p_value, times)

    def best(groups: list[_Group]) -> Array:
        return np.argmax([np.zeros(cells), *(group.weights for group in groups)], axis=0) - 1

    labels = proposed.labels
    for _ in range(2):  # the second time, the cells of groups that failed may join those that passed
        weights = _members(rises, labels, rng)
        kept = list(filter(None, map(tested, weights.T, rises.sums(weights > 0))))
        if len(kept) == weights.shape[1]:
            break
        labels = best(kept)
    sizes = np.bincount(best(kept) + 1, minlength=len(kept) + 1)[1:]
    kept = [kept[number] for number in np.argsort(-sizes, kind="stable") if sizes[number]][:count]
    return Ensembles(
        best(kept),
        proposed.separation,
        proposed.chance,
        proposed.tree,
        np.reshape([group.weights for group in kept], (len(kept), cells)).T,
        np.array([group.p_value for group in kept]),
        [group.times for group in kept],
    )


def _p_value(strength: Array, null: Array) -> Array:
    """By Gumbel's law for a maximum, fitted to the null's mean and spread."""
    spread = max(null.std(ddof=1), 0.01 * null.mean(), 1e-9) * np.sqrt(6) / np.pi
    return -np.expm1(-np.exp(np.minimum((null.mean() - strength) / spread - np.euler_gamma, 10)))


def _propose(
    points: Array, strong: int, method: Grouping, count: int | None, rng: np.random.Generator, seed: int
) -> Clusters:
    if method != "varimax":
        return cluster(points[:, : max(count or 0, MOST_GROUPS)], method, count, seed)
    if not strong:
        return Clusters(np.full(len(points), -1), 0.0, 0.0, None)
    points = points[:, : count or strong]
    labels, sample = _poles(points), rng.permutation(len(points))[:300]
    cloud = rng.standard_normal((len(sample), points.shape[1])) * points.std(0) + points.mean(0)
    return Clusters(
        labels, separation(points[sample], labels[sample]), separation(cloud, _poles(cloud)), None
    )


def _poles(points: Array) -> Array:
    """After a varimax rotation, the end of an axis that each row lies far along, or -1."""
    turn, sample = np.eye(points.shape[1]), points[np.argsort(-np.square(points).sum(1))[:5000]]
    for _ in range(30):
        turned = sample @ turn
        squares = np.square(turned)
        left, _, right = np.linalg.svd(sample.T @ (turned * (squares - squares.mean(0))))
        turn, last = left @ right, turn
        if abs(turn - last).max() < 1e-3:
            break
    poles = points @ np.hstack([turn, -turn])
    best = poles.argmax(1)
    return np.where(poles.max(1) >= np.sort(abs(poles), axis=0)[-min(3, len(poles))][best] / 2, best, -1)


def _members(rises: Rises, labels: Array, rng: np.random.Generator) -> Array:
    """Cells x groups: how well each cell follows a group's other cells, or 0 if no better than chance.

    A second group must explain what the cell's first does not: its weight is a partial correlation.
    """
    cells = np.arange(len(labels))
    for _ in range(2):
        labels = _merged(rises, labels)
        inside = (labels[:, None] == np.unique(labels[labels >= 0])).astype(np.float32)
        if not inside.size:
            return inside
        sums = rises.sums(inside)
        dots, gram = rises.dot(sums), sums @ sums.T
        weights = (dots - inside) / np.sqrt(np.maximum(np.diag(gram) - inside * (2 * dots - 1), 1e-9))
        rolled = np.vstack([np.roll(unit(sums), rng.integers(len(sums.T)), axis=1) for _ in range(5)])
        chance = (rises[evenly(len(rises), 300)] @ rolled.T).reshape(-1, len(sums))
        typical = np.array(
            [np.median(column[own > 0]) for column, own in zip(weights.T, inside.T, strict=True)]
        )
        beyond_chance = FAINT * np.median(abs(chance), axis=0) / 0.6745
        least = np.maximum(np.minimum(beyond_chance, CLOSE), FOLLOWS * typical)
        first = np.where(weights > least, weights, 0).argmax(1)
        labels = np.where(weights[cells, first] > least[first], first, -1)
    own, between = weights[cells, first][:, None], (unit(sums) @ unit(sums).T)[first]
    partial = (weights - own * between) / np.sqrt(np.maximum((1 - own**2) * (1 - between**2), 1e-6))
    weights = np.where((partial > least) & (weights > least), np.minimum(partial, weights), 0)
    weights[cells, first] = own[:, 0]
    return weights * (labels >= 0)[:, None]


def _merged(rises: Rises, labels: Array) -> Array:
    """The labels, without groups of one cell, and with groups that fire alike made one."""
    names, sizes = np.unique(labels[labels >= 0], return_counts=True)
    names, sizes = names[sizes > 1], sizes[sizes > 1]
    sums = rises.sums(labels[:, None] == names)
    between = (sums @ sums.T - np.diag(sizes)) / (np.outer(sizes, sizes) - np.diag(sizes))
    within = np.sqrt(np.maximum(np.diag(between), 1e-9))
    merged = np.full(len(labels), -1)
    for name, alike in zip(names, between / np.outer(within, within), strict=True):
        merged[labels == name] = np.argmax(np.where((alike >= SAME) | (names == name), sizes, 0))
    return merged


def _activations(total: Array, rises: Array, raw: Array, artefacts: list[Array]) -> Array:
    """The bins at which a group's `total` rise peaks, in standard deviations of independent cells.

    A third of its members must rise there, and not only beside a light that falls.
    """
    heights = total[None] * (FAINT / max(CLEAR, np.sort(total)[-min(10, len(total))] / 2))
    row = peaks(heights)[1]
    for phase in artefacts:
        row = row[~follows(heights, phase, np.zeros_like(row), row)]
    joined = np.mean(rises[:, row] * np.sqrt(len(total)) > 1, axis=0) >= 1 / 3
    return row[joined & (np.median(raw[:, row], axis=0) > 0)]


def _is_background(levels: Array, rises: Array, total: Array, scale: int) -> bool:
    """Whether a group shares something slow that is faint in its members, or not skewed as firing is."""
    level = unit(unit(levels).sum(0, keepdims=True))
    slow = level[0, RISE_BINS:] @ level[0, :-RISE_BINS] > 0.5
    is_clear = rises >= CLEAR * noise_of(levels, levels, rises, RISE_BINS).on_floor[:, None]
    if (slow or scale > 1) and np.count_nonzero(is_clear.mean(0) > 1 / 3) < FEWEST_TIMES:
        return True
    return bool(slow and skewness_of(total[None]) < 0.4 and skewness_of(level) < 1.2)
