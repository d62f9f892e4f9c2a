"""Predicts a label or a value of each frame from its features, and says what chance would give."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..errors import InputError
from ..progress import parallel_map, track
from .covariates.chance import memory_of, shifted_and_stretched
from .covariates.tuning import tuning_curves

CHANCE_DRAWS = 99
FEWEST_PER_BLOCK = 5
MOST_CLASSES = 200
# Frames beside a block resemble those in it, so this share of its length on each side is not trained on.
GUARD = 0.1
# Added to the variance of every feature, as a share of their mean variance.
RIDGE = 0.05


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
    columns = (
        np.column_stack([target.real, target.imag]) if measured else target[:, None] == np.unique(target)
    )
    memory = memory_of(columns, np.ones(columns.shape[1]))
    copies = [shifted_and_stretched(len(target), memory, seed, draw) for draw in range(CHANCE_DRAWS)]
    predicted, scores = cross_validate(features, target, blocks, copies)
    return Decoding(predicted, float(scores[0]), scores[1:], 0.0 if measured else 1 / distinct)


def cross_validate(
    features: np.ndarray, target: np.ndarray, blocks: int, copies: Sequence[np.ndarray] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """The prediction of each block from the others, and the scores: the target's first, then its copies'.

    A copy is given as the frames of the target that it takes, in order.
    """
    orders = np.array([np.arange(len(target)), *copies])
    if target.dtype.kind in "fc":
        predicted = _held_out(features, targets := target[orders], blocks)
        errors, variances = np.mean(abs(predicted - targets) ** 2, axis=1), targets.var(axis=1)
        return predicted[0], 1 - np.divide(errors, variances, out=np.ones_like(errors), where=variances > 0)
    names, codes = np.unique(target, return_inverse=True)
    predicted = _held_out(features, codes[orders], blocks)
    return names[predicted[0]], np.array(list(map(_balanced_accuracy, codes[orders], predicted)))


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


def _balanced_accuracy(codes: np.ndarray, predicted: np.ndarray) -> float:
    sizes = np.bincount(codes)
    return float(np.mean(np.bincount(codes, codes == predicted)[sizes > 0] / sizes[sizes > 0]))


def _held_out(features: np.ndarray, targets: np.ndarray, blocks: int) -> np.ndarray:
    """Predict each row of `targets`. They share the costly part of a fit, the inverse covariance."""
    features = features - features.mean(0, dtype=float)
    # One scale for all features leaves the weak principal components, which are mostly noise, weak.
    features /= np.linalg.norm(features) / np.sqrt(features.size) or 1
    if features.shape[1] > len(features):  # the same distances, in no more dimensions than there are frames
        features = np.transpose(np.linalg.qr(features.T, mode="r"))
    gram, predicted = features.T @ features, np.empty_like(targets)
    for block in track(np.array_split(np.arange(len(features)), blocks), "Decoding"):
        guard = int(np.ceil(GUARD * len(block)))
        hidden = slice(max(block[0] - guard, 0), block[-1] + 1 + guard)
        known = np.delete(np.arange(len(features)), hidden)
        centred = features[known]
        centred -= (mean := centred.mean(0))
        covariance = (gram - features[hidden].T @ features[hidden]) / len(known) - np.outer(mean, mean)
        inverse = np.linalg.inv(covariance + RIDGE * np.eye(len(mean)))
        model = _ridge_regression if targets.dtype.kind in "fc" else _linear_discriminant
        predicted[:, block] = model(centred, inverse, targets[:, known], features[block] - mean)
    return predicted


def _ridge_regression(
    known: np.ndarray, inverse: np.ndarray, targets: np.ndarray, unseen: np.ndarray
) -> np.ndarray:
    return targets.mean(1, keepdims=True) + targets @ known @ inverse @ unseen.T / len(known)


def _linear_discriminant(
    known: np.ndarray, inverse: np.ndarray, targets: np.ndarray, unseen: np.ndarray
) -> np.ndarray:
    """With equal priors, and the covariance pooled within the classes.

    That is the whole covariance less that of the class means, so Woodbury's identity gives its inverse.
    """

    def predict(codes: np.ndarray) -> np.ndarray:
        classes, places, sizes = np.unique(codes, return_inverse=True, return_counts=True)
        means = tuning_curves(known, places, len(classes))
        weights = means @ inverse
        weights = np.linalg.solve(np.eye(len(classes)) - weights @ means.T * sizes / len(known), weights)
        evidence = unseen @ weights.T - np.vecdot(means, weights) / 2
        return classes[np.where(sizes > 1, evidence, -np.inf).argmax(1)]

    return np.array(list(parallel_map(predict, targets, None)))
