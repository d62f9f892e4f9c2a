"""Permutation tests between groups, with effect sizes, corrected for all the measures and pairs tested."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...progress import parallel_map
from .design import Design
from .welch import holm, welch_p_value

ALL_GROUPS = "all groups"
CONFIDENCE = 0.95
COLUMNS = [
    *("comparison", "measure", "units", "paired", "permutations", "r_squared"),
    *("difference", "difference_low", "difference_high", "hedges_g", "p_value", "p_adjusted"),
    "p_least",
]

# Relabellings that mirror one another tie, up to rounding.
_TIE = 1e-9
RELABELLINGS_AT_ONCE = 250

Measures = Mapping[str, np.ndarray]
"""For each name, samples x values: one number, a curve, or principal coordinates. NaN where it has none."""


class Change(NamedTuple):
    """Two groups at an earlier time, and the groups that hold the same animals later."""

    name: str
    earlier: tuple[str, str]
    later: tuple[str, str]


def permutation_tests(
    samples: pd.DataFrame,
    measures: Measures,
    pairs: Sequence[tuple[str, str]],
    overall: Sequence[str] = (),
    seed: int = 0,
    changes: Sequence[Change] = (),
) -> pd.DataFrame:
    """Test each measure among the `overall` groups together, between each pair, and in each change.

    `samples` has the columns group, animal and pair. Adjusted p-values hold the chance of any false
    finding: Westfall and Young's step-down across the measures, then Bonferroni's across the rest,
    none of which is called significant unless the overall test is. Unpaired groups of unequal size must pass
    Welch's test too, with Holm's adjustment. `p_least` is the adjusted p-value that no relabelling could
    go below.
    """
    rng = np.random.default_rng(seed)
    rows = _test(Design.of(samples, overall), measures, ALL_GROUPS, rng) if overall else []
    gate = min((row["p_adjusted"] for row in rows), default=0.0)
    designs = {f"{second} vs {first}": Design.of(samples, (first, second)) for first, second in pairs}
    for name, earlier, later in changes:
        designs[name] = replace(Design.of(samples, later), earlier=Design.of(samples, earlier).members)
    for name, design in designs.items():
        for row in _test(design, measures, name, rng):
            shared = {key: min(row[key] * len(designs), 1.0) for key in ("p_adjusted", "p_least")}
            rows.append(row | shared | {"p_adjusted": max(shared["p_adjusted"], gate)})
    return pd.DataFrame(rows, columns=COLUMNS)


def mean_band(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean over the first axis, and the half-width of its Student's t interval (NaN for one row)."""
    count, mean = len(values), values.mean(axis=0)
    if count < 2:
        return mean, mean * np.nan
    return mean, _half_width(values.var(axis=0, ddof=1) / count, count - 1)


def _test(design: Design, measures: Measures, name: str, rng: np.random.Generator) -> list[dict]:
    if np.bincount(design.labels, minlength=len(design.groups)).min() < 2:
        return []
    candidates = {measure: _Measure.of(design, values) for measure, values in measures.items()}
    if not (varied := {measure: one for measure, one in candidates.items() if one is not None}):
        return []
    relabellings, labels = design.relabellings(rng), np.arange(len(design.groups) - 1)[:, None, None]

    statistics = np.empty((len(varied), len(relabellings)))

    def fill(first: int) -> None:
        some = slice(first, first + RELABELLINGS_AT_ONCE)
        inside = (relabellings[some] == labels).astype(float)
        statistics[:, some] = [one.statistic(inside) for one in varied.values()]

    list(parallel_map(fill, range(0, len(relabellings), RELABELLINGS_AT_ONCE), "Testing the groups"))
    rows, tested, welch = [], [], []
    for (measure, one), shares in zip(varied.items(), statistics, strict=True):
        if shares.std() < _TIE:
            continue
        tested.append(shares)
        # Relabelling within pairs, or between groups of one size, weighs the groups' spreads rightly.
        balanced = (design.blocks[one.present] >= 0).mean() > 0.5 or len(set(map(len, one.groups))) == 1
        welch.append(0.0 if balanced else welch_p_value(one.groups))
        row = {"comparison": name, "measure": measure, "units": int(one.present.sum())}
        row |= {"paired": design.paired, "permutations": len(shares), "r_squared": one.r_squared}
        row["p_value"] = max(np.mean(shares >= shares[0] - _TIE), welch[-1])
        row["p_least"] = np.mean(shares >= shares.max() - _TIE)
        two_numbers = len(design.groups) == 2 and one.groups[0].shape[1] == 1
        rows.append(row | (_difference(one, design) if two_numbers else {}))
    adjusted = np.maximum(_step_down(tested), holm(np.array(welch)))
    return [row | {"p_adjusted": max(p, row["p_value"])} for row, p in zip(rows, adjusted, strict=True)]


class _Measure(NamedTuple):
    """One measure of the units of a design."""

    present: np.ndarray
    """A mask of the units that have it."""
    groups: list[np.ndarray]
    """For each group, those units x values."""
    r_squared: float
    """The share of the variation within blocks that lies between the groups."""
    terms: np.ndarray
    """What is summed over a group's units: 1, the squared distance from the block's mean, and the offset."""

    @classmethod
    def of(cls, design: Design, values: np.ndarray) -> "_Measure | None":
        """None where a group has fewer than two units with it, or it does not vary within blocks."""
        means = design.means(values)
        present = np.isfinite(means).all(axis=1)
        members = [present & (design.labels == label) for label in range(len(design.groups))]
        if min(map(np.sum, members)) < 2:
            return None
        centred = np.zeros_like(means)
        for units in design.block_units():
            if len(units := units[present[units]]):
                centred[units] = means[units] - means[units].mean(axis=0)
        squares = np.square(centred).sum(axis=1)
        if squares.sum() <= _TIE**2 * np.square(means[present]).sum():
            return None
        between = sum(np.square(centred[units].sum(axis=0)).sum() / units.sum() for units in members)
        offsets = centred[:, centred.any(axis=0)]
        if offsets.shape[1] > len(offsets):  # the same distances, in no more dimensions than there are units
            offsets = np.transpose(np.linalg.qr(offsets.T, mode="r"))
        terms = np.column_stack([present, squares, offsets])
        return cls(present, [means[units] for units in members], between / squares.sum(), terms)

    def statistic(self, inside: np.ndarray) -> np.ndarray:
        """R² with each group's own variance (Brown and Forsythe 1974), for each relabelling.

        `inside` is groups x relabellings x units, without the last group, which has the other units.
        In groups of one size the two are equal. In others, by R² a small group that varies more, as when its
        animals have fewer recordings, would often pass for a different one.
        """
        count, groups, sums = self.present.sum(), len(self.groups), inside @ self.terms
        sums = np.vstack([sums, self.terms.sum(axis=0) - sums.sum(axis=0, keepdims=True)])
        sizes, squares, offsets = sums[..., 0], sums[..., 1], sums[..., 2:]
        between = np.vecdot(offsets, offsets) / np.maximum(sizes, 1)
        within, apart = squares - between, between.sum(axis=0)
        # Where some units lack the measure, a relabelling may leave a group too few to have a variance.
        pooled = within.sum(axis=0) / (count - groups)
        variances = np.where(sizes > 1, within / np.maximum(sizes - 1, 1), pooled)
        spread = ((1 - sizes / count) * variances).sum(axis=0) * (count - groups) / (groups - 1)
        return apart / (apart + spread)


def _step_down(statistics: list[np.ndarray]) -> np.ndarray:
    """Westfall and Young's adjusted p-values, from each measure's relabellings with the true one first."""
    order = np.argsort([(one[0] - one.mean()) / one.std() for one in statistics])
    largest, p_values = np.array(-np.inf), []
    for one in (statistics[place] for place in order):
        standardised = (one - one.mean()) / one.std()
        largest = np.maximum(largest, standardised)
        p_values.append(np.mean(largest >= standardised[0] - _TIE))
    adjusted = np.empty(len(statistics))
    adjusted[order] = np.maximum.accumulate(p_values[::-1])[::-1]
    return adjusted


def _difference(measure: _Measure, design: Design) -> dict[str, float]:
    """The second group less the first, with its interval, and Hedges' g.

    Where most units are paired it comes from the whole pairs, and otherwise from all units, after Welch.
    """
    sides, present = [group[:, 0] for group in measure.groups], measure.present
    counts = np.array([len(side) for side in sides])
    variances = np.array([side.var(ddof=1) for side in sides])
    blocks = [design.blocks[present & (design.labels == label)] for label in (0, 1)]
    pairs = np.setdiff1d(np.intersect1d(*blocks), [-1])
    if len(pairs) > 1 and np.isin(design.blocks[present], pairs).mean() > 0.5:
        changes = [sides[1][blocks[1] == pair].mean() - sides[0][blocks[0] == pair].mean() for pair in pairs]
        difference, half = map(float, mean_band(np.array(changes)))
    else:
        difference, errors = sides[1].mean() - sides[0].mean(), variances / counts
        freedom = errors.sum() ** 2 / (errors**2 / (counts - 1)).sum() if errors.any() else 1
        half = float(_half_width(errors.sum(), freedom))
    pooled = np.sqrt(np.average(variances, weights=counts - 1))
    small_sample = 1 - 3 / (4 * counts.sum() - 9)
    return {
        "difference": difference,
        "difference_low": difference - half,
        "difference_high": difference + half,
        "hedges_g": small_sample * difference / pooled if pooled > 0 else np.nan,
    }


def _half_width(squared_error: np.ndarray, freedom: float) -> np.ndarray:
    return stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(squared_error)
