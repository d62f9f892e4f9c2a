"""Permutation tests between groups, with effect sizes, corrected for all the measures and pairs tested."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...progress import track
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
    relabellings = design.relabellings(rng)
    rows, standardised, welch = [], [], []
    for measure, values in track(measures.items(), "Testing the groups"):
        means = design.means(values)
        present = np.isfinite(means).all(axis=1)
        groups = [means[present & (design.labels == label)] for label in range(len(design.groups))]
        if min(map(len, groups)) < 2:
            continue
        r_squared, shares = _explained(means, present, design, relabellings)
        if shares.std() < _TIE:
            continue
        standardised.append((shares - shares.mean()) / shares.std())
        # Relabelling within pairs, or between groups of one size, weighs the groups' spreads rightly.
        balanced = (design.blocks[present] >= 0).mean() > 0.5 or len(set(map(len, groups))) == 1
        welch.append(0.0 if balanced else welch_p_value(groups))
        row = {"comparison": name, "measure": measure, "units": int(present.sum()), "paired": design.paired}
        row |= {"permutations": len(shares), "r_squared": r_squared}
        row["p_value"] = max(np.mean(shares >= shares[0] - _TIE), welch[-1])
        row["p_least"] = np.mean(shares >= shares.max() - _TIE)
        two_numbers = len(design.groups) == 2 and means.shape[1] == 1
        rows.append(row | (_difference(means[:, 0], present, design) if two_numbers else {}))
    adjusted = np.maximum(_step_down(np.array(standardised)), holm(np.array(welch)))
    return [row | {"p_adjusted": max(p, row["p_value"])} for row, p in zip(rows, adjusted, strict=True)]


def _explained(
    means: np.ndarray, present: np.ndarray, design: Design, relabellings: np.ndarray
) -> tuple[float, np.ndarray]:
    """The share of the variation within blocks that lies between groups, and each relabelling's statistic.

    The statistic is that share with each group's own variance in place of a pooled one (Brown and Forsythe
    1974). In groups of one size the two are equal. In others, a small group that varies more, as when its
    animals have fewer recordings, would often pass for a different one.
    """
    centred = np.zeros_like(means)
    for units in design.block_units():
        if len(units := units[present[units]]):
            centred[units] = means[units] - means[units].mean(axis=0)
    total = np.square(centred).sum()
    if total <= _TIE**2 * np.square(means[present]).sum():
        return 0.0, np.zeros(len(relabellings))
    products, count, groups = centred @ centred.T, present.sum(), len(design.groups)
    sizes, between, squares = np.empty((3, groups, len(relabellings)))
    for label in range(groups):
        inside = (relabellings == label).astype(float)
        sizes[label], squares[label] = inside @ present, inside @ products.diagonal()
        between[label] = (inside @ products * inside).sum(axis=1) / np.maximum(sizes[label], 1)
    within, apart = squares - between, between.sum(axis=0)
    # Where some units lack the measure, a relabelling may leave a group too few to have a variance.
    variances = np.where(sizes > 1, within / np.maximum(sizes - 1, 1), within.sum(axis=0) / (count - groups))
    spread = ((1 - sizes / count) * variances).sum(axis=0) * (count - groups) / (groups - 1)
    return apart[0] / total, apart / (apart + spread)


def _step_down(statistics: np.ndarray) -> np.ndarray:
    """Westfall and Young's adjusted p-values, from measures x relabellings with the true one first."""
    adjusted = np.empty(len(statistics))
    if len(statistics):
        order = np.argsort(statistics[:, 0])
        largest = np.maximum.accumulate(statistics[order], axis=0)
        p_values = (largest >= statistics[order, :1] - _TIE).mean(axis=1)
        adjusted[order] = np.maximum.accumulate(p_values[::-1])[::-1]
    return adjusted


def _difference(values: np.ndarray, present: np.ndarray, design: Design) -> dict[str, float]:
    """The second group less the first, with its interval, and Hedges' g.

    Where most units are paired it comes from the whole pairs, and otherwise from all units, after Welch.
    """
    sides = [values[present & (design.labels == label)] for label in (0, 1)]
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
