"""scikit-learn estimators on persistence diagrams, which choose their own kernel by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold
from sklearn.svm import SVC, SVR
from sklearn.utils.validation import check_is_fitted

from ...errors import InputError
from ...progress import parallel_map, track
from .kernels import NEIGHBOURS, Candidates, Gaps
from .permutation import CONFIDENCE

OUTER_FOLDS = 5
INNER_FOLDS = 3
# Kernels are exp(-gap ** power): 0.5 is heavy-tailed and forgives outliers, 1 is Gaussian.
POWERS = (0.5, 1.0)
PENALTIES = (30.0, 3.0)
NEIGHBOUR_COUNTS = (1, 3, 7)


@dataclass(frozen=True)
class _Choice:
    candidate: str
    power: float = 0.0
    penalty: float = 0.0
    neighbours: int = 0


class _Model:
    """One choice, fitted to the squared distances among the known diagrams."""

    def __init__(
        self, choice: _Choice, gaps: np.ndarray, targets: np.ndarray, weights: np.ndarray, classify: bool
    ) -> None:
        self.choice, self._targets, self._classify = choice, targets, classify
        self._machine = None
        # A support vector regression has a tolerance in the targets' units.
        self._centre: float = 0 if classify else targets.mean()
        self._spread: float = 1 if classify else targets.std()
        if not choice.neighbours and np.ptp(targets) > 0:
            options = {"kernel": "precomputed", "C": choice.penalty}
            machine = SVC(**options) if classify else SVR(epsilon=0.02, **options)
            self._machine = machine.fit(self._kernel(gaps), (targets - self._centre) / self._spread, weights)

    def predict(self, gaps: np.ndarray) -> np.ndarray:
        if self._machine is not None:
            values = self._machine.predict(self._kernel(gaps)) * self._spread + self._centre
            return values.astype(self._targets.dtype)
        nearest = self._targets[np.argsort(gaps, axis=1, kind="stable")[:, : self.choice.neighbours or 1]]
        if not self._classify:
            return nearest.mean(axis=1)
        votes = (nearest[:, :, None] == nearest[:, None, :]).sum(axis=2)
        return nearest[np.arange(len(nearest)), votes.argmax(axis=1)]

    def _kernel(self, gaps: np.ndarray) -> np.ndarray:
        return np.exp(-(gaps**self.choice.power)).astype(float)


@dataclass(frozen=True, eq=False)
class Validation:
    """What nested cross-validation gave. Each prediction is by a model that never saw that animal."""

    predictions: np.ndarray
    score: float
    """Balanced accuracy, or R² for a regression. Each animal counts once, however many diagrams it has."""
    interval: tuple[float, float] | None
    """The 95% interval of an accuracy, for so many animals."""
    chance: float
    """The score of a guess that ignores the diagrams."""
    folds: int
    chosen: list[str]
    """The candidate that the search chose in each fold."""


class _DiagramSearch(BaseEstimator):
    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Sequence[Any], y: Any, groups: Any = None, features: Any = None) -> Self:
        """Choose a candidate by cross-validation, and fit it to all the diagrams.

        Parameters
        ----------
        X
            Diagrams, each with rows of dimension, birth, death. Bars that never end are passed over.
        groups
            The animal of each diagram. No animal is split between training and testing.
        features
            Further numbers for each diagram, one row each. NaN stands for a missing one.
        """
        self._fit(X, y, groups, features)
        return self

    def validate(self, X: Sequence[Any], y: Any, groups: Any = None, features: Any = None) -> Validation:
        """Fit, and score the whole search by nested cross-validation."""
        gaps, targets, animals = self._fit(X, y, groups, features)
        folds = self._split(targets, animals, OUTER_FOLDS)
        if not folds:
            raise InputError("Cross-validation needs at least two animals. Add recordings of others.")
        predictions, chosen = np.empty_like(targets), []
        for train, test in track(folds, "Cross-validating"):
            known = {name: matrix[np.ix_(train, train)] for name, matrix in gaps.items()}
            model = self._search(known, targets[train], animals[train], None)
            predictions[test] = model.predict(gaps[model.choice.candidate][np.ix_(test, train)])
            chosen.append(model.choice.candidate)
        score, chance, interval = (
            self._merit(targets, predictions, self._weights(targets, animals)),
            0.0,
            None,
        )
        if is_classifier(self):
            counts = [len(set(animals[targets == one])) for one in set(targets)]
            chance, interval = 1 / len(counts), _accuracy_interval(score, counts)
        return Validation(self._decoded(predictions), score, interval, chance, len(folds), chosen)

    def predict(self, X: Sequence[Any], features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self._decoded(self.model_.predict(self.candidates_.to_known(X, features, self.chosen_)))

    def _fit(self, X: Sequence[Any], y: Any, groups: Any, features: Any) -> tuple[Gaps, Any, Any]:
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        if not np.shape(y) == groups.shape == (len(X),):
            raise InputError(f"There are {len(X)} diagrams. Give one target, and one group, for each.")
        targets, animals = self._encoded(np.asarray(y)), pd.factorize(groups, use_na_sentinel=False)[0]
        self.candidates_ = Candidates(X, features)
        gaps = self.candidates_.among_known()
        self.model_ = self._search(gaps, targets, animals, "Choosing a model")
        self.chosen_, self.left_out_ = self.model_.choice.candidate, self.candidates_.left_out
        return gaps, targets, animals

    def _search(self, gaps: Gaps, targets: np.ndarray, animals: np.ndarray, doing: str | None) -> _Model:
        choices = [choice for candidate in gaps for choice in _choices(candidate)]
        folds, classify = self._split(targets, animals, INNER_FOLDS), is_classifier(self)

        weights = self._weights(targets, animals)
        fitted = [(train, self._weights(targets[train], animals[train]), test) for train, test in folds]

        def merit(choice: _Choice) -> float:
            matrix, predictions = gaps[choice.candidate], np.empty_like(targets)
            for train, own, test in track(fitted, None):
                model = _Model(choice, matrix[np.ix_(train, train)], targets[train], own, classify)
                predictions[test] = model.predict(matrix[np.ix_(test, train)])
            return self._merit(targets, predictions, weights)

        best = choices[int(np.argmax(list(parallel_map(merit, choices, doing)))) if folds else 0]
        return _Model(best, gaps[best.candidate], targets, weights, classify)

    def _weights(self, targets: np.ndarray, animals: np.ndarray) -> np.ndarray:
        """Weights that average 1, by which the classes count equally, and so do the animals in each."""
        classes = targets if is_classifier(self) else np.zeros_like(animals)
        units = np.unique([classes, animals], axis=1, return_inverse=True)[1].ravel()
        weights = 1 / np.bincount(units)[units]
        weights /= np.bincount(classes, weights)[classes]
        return weights / weights.mean()

    def _split(self, targets: np.ndarray, animals: np.ndarray, most: int) -> list[Any]:
        """Folds that keep each animal whole and, as far as that allows, hold each class equally."""
        count = min(most, len(np.unique(animals)))
        if count < 2:
            return []
        splitter = GroupKFold
        if is_classifier(self) and (rarest := np.unique(targets, return_counts=True)[1].min()) > 1:
            count, splitter = min(count, rarest), StratifiedGroupKFold
        # Before scikit-learn 1.8, the splitter's own shuffle undoes the balance of the classes.
        shuffled = np.random.default_rng(self.random_state).permutation(animals.max() + 1)[animals]
        folds = splitter(count).split(targets, targets, shuffled)
        return [(train, test) for train, test in folds if len(train) and len(test)]

    def _encoded(self, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _decoded(self, targets: np.ndarray) -> np.ndarray:
        return targets

    def _merit(self, targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        raise NotImplementedError


class DiagramClassifier(ClassifierMixin, _DiagramSearch):
    """Tells classes of persistence diagrams apart.

    The search covers support vector machines on persistence images, landscapes, the sliced Wasserstein
    and persistence-weighted Gaussian kernels and their blend, and nearest neighbours by bottleneck distance.
    After `fit`, `chosen_` names the winner, and `left_out_` those too slow for so many diagrams.
    """

    def _encoded(self, y: np.ndarray) -> np.ndarray:
        self.classes_, targets = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("All the diagrams are of one class. Give at least two.")
        return targets

    def _decoded(self, targets: np.ndarray) -> np.ndarray:
        return self.classes_[targets]

    def _merit(self, targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        return round(float(np.average(predictions == targets, weights=weights)), 12)  # so that ties stay ties


class DiagramRegressor(RegressorMixin, _DiagramSearch):
    """Predicts a number, such as age or dose, from persistence diagrams. See `DiagramClassifier`."""

    def _encoded(self, y: np.ndarray) -> np.ndarray:
        if y.dtype.kind not in "iufb" or not np.isfinite(y).all():
            raise InputError("A regression needs a number for every diagram. For names, use a classifier.")
        return y.astype(float)

    def _merit(self, targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> float:
        return float(r2_score(targets, predictions, sample_weight=weights))


def _accuracy_interval(accuracy: float, animals: list[int]) -> tuple[float, float]:
    """Clopper and Pearson's interval, for as many trials as classes of so many animals are worth."""
    trials, tail = len(animals) ** 2 / sum(1 / count for count in animals), (1 - CONFIDENCE) / 2
    right, wrong = accuracy * trials, (1 - accuracy) * trials
    low, high = (
        betaincinv(right, wrong + 1, tail) if right else 0,
        betaincinv(right + 1, wrong, 1 - tail) if wrong else 1,
    )
    return float(low), float(high)


def _choices(candidate: str) -> list[_Choice]:
    if candidate == NEIGHBOURS:
        return [_Choice(candidate, neighbours=count) for count in NEIGHBOUR_COUNTS]
    return [_Choice(candidate, power, penalty) for power in POWERS for penalty in PENALTIES]
