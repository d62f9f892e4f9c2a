"""scikit-learn estimators on persistence diagrams, which choose their own kernel by cross-validation."""

from collections.abc import Sequence
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy.special import betaincinv
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, StratifiedGroupKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR
from sklearn.utils.validation import check_is_fitted

from ...errors import InputError
from ...progress import checkpoint, thread_count, track
from .kernels import NEIGHBOURS, Candidates, SquaredDistances
from .permutation import CONFIDENCE

OUTER_FOLDS = 5
INNER_FOLDS = 3
# Kernels are exp(-squared_distance ** power): 0.5 is heavy-tailed and forgives outliers, 1 is Gaussian.
KERNEL_GRID = {"power": [0.5, 1.0], "penalty": [30.0, 3.0]}
NEIGHBOUR_GRID = {"neighbours": [1, 3, 7]}


@dataclass(eq=False)
class _Model(BaseEstimator):
    """One point of the grid. A sample is a diagram's place among the `distances`, and its animal."""

    distances: SquaredDistances
    classify: bool
    candidate: str
    power: float = 1.0
    penalty: float = 1.0
    neighbours: int = 0

    def __sklearn_clone__(self) -> "_Model":
        return _Model(**self.get_params())  # without a copy of the distances

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.known_, animals = X.T
        among = self.distances[self.candidate][np.ix_(self.known_, self.known_)]
        if self.neighbours or np.ptp(y) == 0:  # a fold of one class has no margin to find
            nearest = KNeighborsClassifier if self.classify else KNeighborsRegressor
            self.machine_ = nearest(np.clip(self.neighbours, 1, len(y)), metric="precomputed").fit(among, y)
        else:
            options = {"kernel": "precomputed", "C": self.penalty}
            self.machine_ = SVC(**options) if self.classify else SVR(epsilon=0.02, **options)
            self.machine_.fit(self._kernel(among), y, _weights(y, animals, self.classify))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_at(self.distances[self.candidate][np.ix_(X[:, 0], self.known_)])

    def predict_at(self, to_known: np.ndarray) -> np.ndarray:
        takes_kernel = isinstance(self.machine_, SVC | SVR)
        return self.machine_.predict(self._kernel(to_known) if takes_kernel else to_known)

    def _kernel(self, distances: np.ndarray) -> np.ndarray:
        return np.exp(-(distances**self.power))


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
        y
            The class or number of each diagram.
        groups
            The animal of each diagram. No animal is split between training and testing.
        features
            Further numbers for each diagram, one row each. NaN stands for a missing one.

        Returns
        -------
        The estimator itself.
        """
        self._fit(X, y, groups, features)
        return self

    def validate(self, X: Sequence[Any], y: Any, groups: Any = None, features: Any = None) -> Validation:
        """Fit, and score the whole search by nested cross-validation. The arguments are those of `fit`.

        Returns
        -------
        Validation
            The held-out `predictions`, their `score` with its `interval`, and the score of `chance`.
        """
        distances, samples, targets = self._fit(X, y, groups, features)
        animals = samples[:, 1]
        if not (folds := animal_folds(targets, animals, OUTER_FOLDS, is_classifier(self), self.random_state)):
            raise InputError("Cross-validation needs at least two animals. Add recordings of others.")
        held_out, chosen = np.empty_like(targets), []
        for train, test in track(folds, "Cross-validating"):
            model = self._search(distances, samples[train], targets[train])
            held_out[test] = model.predict(samples[test])
            chosen.append(model.candidate)
        if is_classifier(self):
            return accuracy(self._decoded(targets), self._decoded(held_out), animals, len(folds), chosen)
        score = r2_score(targets, held_out, sample_weight=_weights(targets, animals, False))
        return Validation(self._decoded(held_out), score, None, 0.0, len(folds), chosen)

    def predict(self, X: Sequence[Any], features: Any = None) -> np.ndarray:
        """The class or number of each new diagram. Give `features` if `fit` had them."""
        check_is_fitted(self)
        return self._decoded(self.model_.predict_at(self.candidates_.to_known(X, features, self.chosen_)))

    def _fit(self, X: Sequence[Any], y: Any, groups: Any, features: Any) -> tuple[SquaredDistances, Any, Any]:
        groups = np.arange(len(X)) if groups is None else np.asarray(groups)
        if not np.shape(y) == groups.shape == (len(X),):
            raise InputError(f"There are {len(X)} diagrams. Give one target, and one group, for each.")
        targets = self._encoded(np.asarray(y))
        samples = np.column_stack([np.arange(len(X)), pd.factorize(groups, use_na_sentinel=False)[0]])
        self.candidates_ = Candidates(X, features)
        distances = self.candidates_.among_known()
        checkpoint("Choosing a model")
        self.model_ = self._search(distances, samples, targets).set_params(distances={})
        self.chosen_, self.left_out_ = self.model_.candidate, self.candidates_.left_out
        return distances, samples, targets

    def _search(self, distances: SquaredDistances, samples: np.ndarray, targets: np.ndarray) -> _Model:
        classify, animals, context = is_classifier(self), samples[:, 1], copy_context()
        first = _Model(distances, classify, next(iter(distances)))
        if not (folds := animal_folds(targets, animals, INNER_FOLDS, classify, self.random_state)):
            return first.fit(samples, targets)
        weights = pd.Series(_weights(targets, animals, classify), samples[:, 0])

        def merit(model: _Model, X: np.ndarray, y: np.ndarray) -> float:
            """Less the summed loss, so that the mean over folds weighs every animal alike."""
            context.copy().run(checkpoint)
            predicted = model.predict(X)
            return -weights[X[:, 0]] @ (predicted != y if classify else (predicted - y) ** 2)

        search = GridSearchCV(
            first,
            [
                {"candidate": [one]} | (NEIGHBOUR_GRID if one == NEIGHBOURS else KERNEL_GRID)
                for one in distances
            ],
            scoring=merit,
            cv=folds,
            refit=lambda results: int(results["mean_test_score"].round(9).argmax()),  # so that ties stay ties
            n_jobs=thread_count(),
            error_score="raise",
        )
        with parallel_config("threading"):
            return search.fit(samples, targets).best_estimator_

    def _encoded(self, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _decoded(self, targets: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class DiagramClassifier(ClassifierMixin, _DiagramSearch):
    """Tells classes of persistence diagrams apart.

    A grid search covers support vector machines on persistence images, landscapes, the sliced Wasserstein
    and persistence-weighted Gaussian kernels and their blend, and nearest neighbours by bottleneck distance.

    Parameters
    ----------
    random_state
        Seeds the folds.

    Attributes
    ----------
    classes_
        The classes, sorted.
    chosen_
        The candidate that won the search.
    left_out_
        The candidates that were too slow for so many diagrams.

    References
    ----------
    Adams and colleagues (2017). Persistence images: a stable vector representation of persistent homology.
    Journal of Machine Learning Research 18, 218-252.

    Examples
    --------
    Each diagram here is one bar of H1, short or long.

    >>> diagrams = [[(1, 0.1, death)] for death in (0.15, 0.2, 0.25, 0.9, 1.0, 1.1)]
    >>> model = DiagramClassifier().fit(diagrams, ["noise"] * 3 + ["loop"] * 3)
    >>> model.predict([[(1, 0.1, 0.95)], [(1, 0.1, 0.18)]]).tolist()
    ['loop', 'noise']
    """

    def _encoded(self, y: np.ndarray) -> np.ndarray:
        self.classes_, targets = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("All the diagrams are of one class. Give at least two.")
        return targets

    def _decoded(self, targets: np.ndarray) -> np.ndarray:
        return self.classes_[targets]


class DiagramRegressor(RegressorMixin, _DiagramSearch):
    """Predicts a number, such as age or dose, from persistence diagrams.

    It searches the candidates of `DiagramClassifier`, for the least squared error.

    Parameters
    ----------
    random_state
        Seeds the folds.

    Attributes
    ----------
    chosen_
        The candidate that won the search.
    left_out_
        The candidates that were too slow for so many diagrams.

    Examples
    --------
    The one bar of each diagram grows with the dose.

    >>> doses = range(1, 10)
    >>> model = DiagramRegressor().fit([[(1, 0.1, 0.1 + dose / 10)] for dose in doses], doses)
    >>> round(model.predict([[(1, 0.1, 0.6)]])[0])
    5
    """

    def _encoded(self, y: np.ndarray) -> np.ndarray:
        if y.dtype.kind not in "iufb" or not np.isfinite(y).all():
            raise InputError("A regression needs a number for every diagram. For names, use a classifier.")
        # A support vector regression has a tolerance in the targets' units.
        self.centre_, self.spread_ = y.mean(), y.std() or 1.0
        return (y - self.centre_) / self.spread_

    def _decoded(self, targets: np.ndarray) -> np.ndarray:
        return targets * self.spread_ + self.centre_


def animal_folds(targets: np.ndarray, animals: np.ndarray, most: int, classify: bool, seed: int) -> list[Any]:
    """Folds that keep each animal whole and, as far as that allows, hold each class equally."""
    count, splitter = min(most, len(np.unique(animals))), GroupKFold
    if count < 2:
        return []
    if classify and (rarest := np.unique(targets, return_counts=True)[1].min()) > 1:
        count, splitter = min(count, rarest), StratifiedGroupKFold
    folds = splitter(count, shuffle=True, random_state=seed).split(targets, targets, animals)
    return [(train, test) for train, test in folds if len(train) and len(test)]


def accuracy(
    truth: np.ndarray, held_out: np.ndarray, animals: np.ndarray, folds: int, chosen: list[str]
) -> Validation:
    """The balanced accuracy of held-out predictions, in which each animal counts once."""
    classes = pd.factorize(truth)[0]
    score = round(float(np.average(truth == held_out, weights=_weights(classes, animals, True))), 12)
    counts = [len(set(animals[classes == one])) for one in set(classes)]
    return Validation(held_out, score, _interval(score, counts), 1 / len(counts), folds, chosen)


def _weights(targets: np.ndarray, animals: np.ndarray, classify: bool) -> np.ndarray:
    """Weights that average 1, by which the classes count equally, and so do the animals in each."""
    classes = targets if classify else np.zeros_like(animals)
    units = np.unique([classes, animals], axis=1, return_inverse=True)[1].ravel()
    weights = 1 / np.bincount(units)[units]
    weights /= np.bincount(classes, weights)[classes]
    return weights / weights.mean()


def _interval(score: float, animals: list[int]) -> tuple[float, float]:
    """Clopper and Pearson's interval, for as many trials as classes of so many animals are worth."""
    trials, tail = len(animals) ** 2 / sum(1 / count for count in animals), (1 - CONFIDENCE) / 2
    right, wrong = score * trials, (1 - score) * trials
    low = betaincinv(right, wrong + 1, tail) if right else 0
    high = betaincinv(right + 1, wrong, 1 - tail) if wrong else 1
    return float(low), float(high)
