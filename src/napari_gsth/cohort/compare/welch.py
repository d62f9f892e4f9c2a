"""A test of equal means that holds where the groups differ in spread, as relabelling does not.

Relabelling mixes a few widely spread animals with many close ones, and so understates their spread.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtri, fdtrc

# A few animals may lie close by chance, and Welch's degrees of freedom then come out too high. So they are
# taken with each group's variance in turn at this upper confidence bound. With the variances as measured,
# three animals against nine differ falsely in one of twelve scores 20% of the time; with this, 5%.
VARIANCE_CONFIDENCE = 0.9


def welch_p_value(groups: Sequence[np.ndarray]) -> float:
    """The p-value of Brown and Forsythe's statistic, for groups of units x values. For two it is Welch's t².

    Its degrees of freedom are Satterthwaite's. Those above are multiplied by the values' effective dimension,
    tr(S)² / tr(S²). Those below are not, since one odd animal changes all the points of a curve together.
    """
    sizes = np.array([len(group) for group in groups])
    shares, means = sizes / sizes.sum(), np.array([group.mean(axis=0) for group in groups])
    between = sizes @ np.square(means - shares @ means).sum(axis=1)
    scales = np.sqrt((1 - shares) / (sizes - 1))
    residuals = [(group - mean) * scale for group, mean, scale in zip(groups, means, scales, strict=True)]
    errors = np.array([np.square(own).sum() for own in residuals])
    if not errors.any():
        return float(between == 0)
    stacked = np.vstack(residuals)
    dimension = errors.sum() ** 2 / np.square(stacked @ stacked.T).sum()
    variances = errors / (1 - shares)
    above = errors.sum() ** 2 / ((1 - 2 * shares) @ variances**2 + (shares @ variances) ** 2)
    freedoms = sizes - 1
    doubt = freedoms / chdtri(freedoms, VARIANCE_CONFIDENCE) - 1
    bounds = np.vstack([errors, errors + np.diag(errors * doubt)])
    below = (bounds.sum(axis=1) ** 2 / (bounds**2 / freedoms).sum(axis=1)).min()
    return float(fdtrc(dimension * above, below, between / errors.sum()))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return adjusted.clip(max=1)
