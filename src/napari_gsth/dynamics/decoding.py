"""Predicts a label or a value of each frame from its features, and says what chance would give."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import InputError
from ..progress import parallel_map
from .covariates.chance import memory_of, shifted_and_stretched
from .covariates.tuning import tuning_curves

CHANCE_DRAWS = 99
FEWEST_PER_BLOCK = 5
MOST_CLASSES = 200
# Frames beside a block resemble those in it, so this share of its length on each side is not trained on.
GUARD = 0.1
# The share by which the features' covariance is drawn towards a sphere.
SHRINKAGE = 0.05


@dataclass(frozen=True, eq=False)
class Decoding:
    predicted: np.ndarray
    """For each frame, by a model that saw nothing of that frame's block."""
    score: float
    """Balanced accuracy for labels, R squared for values."""
    chance: np.ndarray
    """The scores of copies of the target that were shifted and stretched in time."""
    guess: float
    """The score of always giving one answer. Held-out blocks push `chance` below it where targets drift."""

    @property
    def chance_level(self) -> float:
        return max(float(np.median(self.chance)), self.guess)

    @property
    def p_value(self) -> float:
        if self.score <= self.guess:
            return 1.0
        return float((1 + np.count_nonzero(self.chance >= self.score)) / (1 + len(self.chance)))


def decode(features: ArrayLike, target: ArrayLike, blocks: int = 5, seed: int = 0) -> Decoding:
    """Predict a label or a value of each frame, with a linear model cross-validated in blocks of time.

    Labels get a linear discriminant and values a ridge regression. Chance is the same fit to 99 copies of
    the target that are shifted and stretched in time, so it holds for slow and for regular targets.

    Parameters
    ----------
    features : array_like, shape (frames, features)
        Traces, principal components or any other description of each frame.
    target : array_like, shape (frames,)
        Floats are a measured value. Text, integers and booleans are labels, of which there may be 200.
        Complex numbers are points in a plane: give an angle as `np.exp(1j * radians)`.
    blocks : int
        The number of consecutive blocks of frames. Each is predicted from the others.
    seed : int
        Seeds the shifts and stretches.

    Returns
    -------
    Decoding
        `predicted` for each frame; `score`, which is balanced accuracy for labels and R squared for values;
        its `chance_level` and `p_value`; and the copies' scores, `chance`.

    Raises
    ------
    InputError
        If the shapes differ, a value is missing, the target is constant, or the blocks are too short.

    Examples
    --------
    >>> import numpy as np
    >>> from napari_gsth import decode
    >>> light = np.arange(300) % 40 < 10
    >>> traces = np.random.default_rng(0).normal(size=(300, 4)) + 3 * light[:, None]
    >>> decoded = decode(traces, light)
    >>> decoded.score > 0.95, decoded.p_value
    (True, 0.01)
    """
    features, target = _checked(features, target, blocks, seed)
    measured, distinct = target.dtype.kind in "fc", len(np.unique(target))
    if not 2 <= distinct <= (len(target) if measured else MOST_CLASSES):
        raise InputError(
            f"What is to be predicted takes {distinct} different values. "
            f"Give a value that varies, or 2 to {MOST_CLASSES} labels."
        )
    codes = target if measured else np.unique(target, return_inverse=True)[1]
    columns = codes[:, None] if measured else codes[:, None] == np.arange(distinct)
    columns = np.hstack([columns.real, columns.imag]) if codes.dtype.kind == "c" else columns
    memory = memory_of(columns, np.ones(columns.shape[1]))

    def by_chance(draw: int) -> float:
        return cross_validate(features, codes[shifted_and_stretched(len(codes), memory, seed, draw)], blocks)[
            1
        ]

    chance = np.array(list(parallel_map(by_chance, range(CHANCE_DRAWS), "Decoding")))
    return Decoding(*cross_validate(features, target, blocks), chance, 0.0 if measured else 1 / distinct)


def cross_validate(features: np.ndarray, target: np.ndarray, blocks: int) -> tuple[np.ndarray, float]:
    """The prediction of each block from the others, and its score."""
    # One scale for all features leaves the weak principal components, which are mostly noise, weak.
    features = (features - features.mean(0)) / (np.sqrt(features.var(0).mean()) or 1)
    if target.dtype.kind in "fc":
        predicted = _held_out(features, target, blocks)
        return predicted, float(
            1 - np.mean(abs(predicted - target) ** 2) / target.var()
        ) if target.var() else 0.0
    names, codes = np.unique(target, return_inverse=True)
    predicted = _held_out(features, codes, blocks)
    return names[predicted], float(np.mean(np.bincount(codes, codes == predicted) / np.bincount(codes)))


def confusion_matrix(actual: np.ndarray, predicted: np.ndarray, order: Sequence[str]) -> pd.DataFrame:
    """How often each label that occurs (rows) was predicted as each (columns)."""
    labels = [label for label in dict.fromkeys(order) if label in actual]
    counts = pd.crosstab(actual, predicted).reindex(index=labels, columns=labels, fill_value=0)
    return counts.rename_axis(index=None, columns=None)


def _checked(features: ArrayLike, target: ArrayLike, blocks: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    try:
        values, truth = np.asarray(features, float), np.asarray(pd.Series(target).infer_objects())
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Give the features as numbers, frames x features, and the target as one value a frame: {error}"
        ) from error
    if values.ndim != 2 or not values.size or len(truth) != len(values):
        raise InputError(
            f"The features have shape {values.shape} and the target {truth.shape}. Give one row a frame."
        )
    if not np.isfinite(values).all() or pd.Series(truth).replace([np.inf, -np.inf], np.nan).isna().any():
        raise InputError("The features or the target hold NaN or infinity. Leave those frames out.")
    if not isinstance(blocks, Integral) or not 2 <= blocks <= len(truth) / FEWEST_PER_BLOCK:
        raise InputError(
            f"{len(truth)} frames cannot be decoded in {blocks!r} blocks. "
            f"Give 2 blocks or more, of at least {FEWEST_PER_BLOCK} frames each."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed is {seed!r}. Give a whole number from 0.")
    return values, truth.astype(str) if truth.dtype == object else truth


def _held_out(features: np.ndarray, target: np.ndarray, blocks: int) -> np.ndarray:
    predicted = np.empty_like(target)
    for block in np.array_split(np.arange(len(target)), blocks):
        guard = int(np.ceil(GUARD * len(block)))
        known = np.r_[: max(block[0] - guard, 0), block[-1] + 1 + guard : len(target)]
        predicted[block] = _predict(features[known], target[known], features[block])
    return predicted


def _predict(features: np.ndarray, target: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    """As scikit-learn's Ridge and LinearDiscriminantAnalysis, whose checks take most of 500 small fits."""
    identity = np.eye(features.shape[1])
    if target.dtype.kind in "fc":
        centred = features - features.mean(0)
        gram = centred.T @ centred + SHRINKAGE * len(target) * identity
        return target.mean() + (unseen - features.mean(0)) @ np.linalg.solve(gram, target @ centred)
    sizes = np.bincount(target)
    classes = np.flatnonzero(sizes > 1)
    if len(classes) < 2:
        return np.full(len(unseen), sizes.argmax())
    means = tuning_curves(features, target, len(sizes))
    within = (features - means[target]) / np.sqrt(len(classes) * sizes[target])[:, None]
    covariance = within.T @ within
    covariance = (1 - SHRINKAGE) * covariance + (
        SHRINKAGE * np.trace(covariance) / len(identity) + 1e-12
    ) * identity
    weights = np.linalg.solve(covariance, means[classes].T)
    return classes[(unseen @ weights - np.sum(means[classes].T * weights, axis=0) / 2).argmax(1)]
