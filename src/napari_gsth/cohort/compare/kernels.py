"""The ways of measuring how far apart diagrams are, among which the learners choose."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from gudhi.representations import PersistenceWeightedGaussianKernel
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ...errors import InputError
from ...progress import track
from .curves import landscapes, persistence_image, places, scale_grid
from .distances import Bars, bars_of, bottleneck, lengths, pairwise, sliced_wasserstein

NEIGHBOURS = "nearest neighbours by bottleneck distance"
FEATURES = "scores"
BLEND = "all kernels together"

# The kernel matrix of this many diagrams takes 0.8 GB.
MOST_DIAGRAMS = 10_000
# A candidate whose distances would take longer is left out. The cost is estimated from the number
# of bars and never timed, so that a fit is the same on every machine.
BUDGET_SECONDS = 12.0
IMAGE_PIXELS = 28
# Images have logarithmic axes over this range, since short bars are many and long ones few.
IMAGE_RANGE = 100.0

SquaredDistances = dict[str, np.ndarray]
"""For each candidate, squared distances from diagrams (rows) to the known ones, about 1 on average."""


def _between_vectors(vectors: Callable[[list[Bars]], np.ndarray], new: list[Bars], known: list[Bars]) -> Any:
    return euclidean_distances(vectors(new), None if new is known else vectors(known), squared=True)


def _by_images(new: list[Bars], known: list[Bars]) -> np.ndarray:
    origin = np.array([scale_grid(known)[0], 0])
    reach = np.quantile([(places(bars) - origin).max(axis=0, initial=0) for bars in known], 0.99, axis=0)
    reach[reach == 0] = 1

    def image(bars: Bars) -> np.ndarray:
        shares = ((places(bars) - origin) / reach).clip(0, 1)
        warped = np.log1p(IMAGE_RANGE * shares) / np.log1p(IMAGE_RANGE)
        # The root evens out the noise of crowded and empty pixels, as it does for counts.
        return np.sqrt(persistence_image(warped, np.sqrt(lengths(bars) / reach[1]), IMAGE_PIXELS)).ravel()

    return _between_vectors(
        lambda diagrams: np.array([image(bars) for bars in track(diagrams, "Drawing images")]), new, known
    )


def _by_landscapes(new: list[Bars], known: list[Bars]) -> np.ndarray:
    grid = scale_grid(known)
    return _between_vectors(lambda diagrams: landscapes(diagrams, grid), new, known)


def _by_sliced_wasserstein(new: list[Bars], known: list[Bars]) -> np.ndarray:
    # This distance is itself a squared distance in a Hilbert space (Carrière, Cuturi and Oudot 2017).
    return sliced_wasserstein(new, known)


def _by_weighted_gaussians(new: list[Bars], known: list[Bars]) -> np.ndarray:
    width = np.ptp(scale_grid(known)) / 10
    kernel = PersistenceWeightedGaussianKernel(width, lambda bar: bar[1] - bar[0])

    def inner(first: Bars, second: Bars) -> float:
        return kernel(first, second) if len(first) and len(second) else 0.0

    own = [np.array([inner(bars, bars) for bars in diagrams]) for diagrams in (new, known)]
    return (own[0][:, None] + own[1] - 2 * pairwise(inner, new, known, "Gaussian kernels")).clip(0)


def _by_bottleneck(new: list[Bars], known: list[Bars]) -> np.ndarray:
    return pairwise(bottleneck, new, known, "Bottleneck distances") ** 2


# Each candidate, and roughly how many seconds it takes for n diagrams of so many bars each.
_CANDIDATES: dict[str, tuple[Callable[..., np.ndarray], Callable[[int, float], float]]] = {
    "persistence images": (_by_images, lambda n, bars: 0),
    "landscapes": (_by_landscapes, lambda n, bars: n * (1e-4 + 2e-6 * bars)),
    "sliced Wasserstein kernel": (_by_sliced_wasserstein, lambda n, bars: n**2 / 2 * (1.5e-4 + 5e-7 * bars)),
    "persistence-weighted Gaussian kernel": (
        _by_weighted_gaussians,
        lambda n, bars: n**2 / 2 * (5e-4 + 2e-6 * bars + 2e-8 * bars**2),
    ),
    NEIGHBOURS: (_by_bottleneck, lambda n, bars: n**2 / 2 * (1e-4 + 2e-5 * bars)),
}


class Candidates:
    """Distances to a known set of diagrams, by each candidate that is quick enough. It sees no labels."""

    def __init__(self, diagrams: Sequence[Any], features: Any = None) -> None:
        if not 2 <= len(diagrams) <= MOST_DIAGRAMS:
            raise InputError(f"Learning takes 2 to {MOST_DIAGRAMS:,} diagrams, not {len(diagrams):,}.")
        rows = [_checked(diagram) for diagram in diagrams]
        dimensions = np.unique(np.concatenate([np.unique(diagram[:, 0]) for diagram in rows]))
        self._known = {int(dim): [bars_of(diagram, dim) for diagram in rows] for dim in dimensions}
        sizes = [float(np.mean([len(bars) for bars in known])) for known in self._known.values()]
        self.names = [
            name
            for name, (_, seconds) in _CANDIDATES.items()
            if sum(seconds(len(rows), bars) for bars in sizes) <= BUDGET_SECONDS
        ]
        self.left_out = [name for name in _CANDIDATES if name not in self.names]
        self._kernels = [name for name in self.names if name != NEIGHBOURS]
        self._count = len(rows)
        self._scales: dict[tuple[str, int], float] = {}
        self._scaler = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
        self._features = None if features is None else self._scaler.fit_transform(_table(features, len(rows)))

    def among_known(self) -> SquaredDistances:
        """Distances among the known diagrams. They set the scale of `to_known`, so this comes first."""
        return self._measured(self._known, self._count, self._features, self.names)

    def to_known(self, diagrams: Sequence[Any], features: Any, candidate: str) -> np.ndarray:
        """One candidate's distances from new diagrams."""
        if (features is None) != (self._features is None):
            raise InputError("Give features to both fit and predict, or to neither.")
        rows = [_checked(diagram) for diagram in diagrams]
        new = {dim: [bars_of(diagram, dim) for diagram in rows] for dim in self._known}
        scaled = None if features is None else self._scaler.transform(_table(features, len(rows)))
        needed = self._kernels if candidate == BLEND else {candidate} & set(self.names)
        return self._measured(new, len(rows), scaled, list(needed))[candidate]

    def _measured(self, new: dict[int, list[Bars]], count: int, features: Any, names: list[str]) -> Any:
        distances = {name: np.zeros((count, self._count), np.float32) for name in names}
        for name, (dim, known) in product(names, self._known.items()):
            distances[name] += self._scaled(name, dim, _CANDIDATES[name][0](new[dim], known)) / len(new)
        kernels = [distances[name] for name in names if name != NEIGHBOURS]
        blend = [np.mean(kernels, axis=0)] if kernels else []
        if features is not None:
            between = euclidean_distances(features, self._features, squared=True)
            distances[FEATURES] = self._scaled(FEATURES, 0, between)
            blend.append(distances[FEATURES])
        if len(kernels) + (features is not None) < 2:
            return distances
        # The blend comes first, and so wins the ties that small experiments are full of.
        return {BLEND: np.mean(blend, axis=0)} | distances

    def _scaled(self, name: str, dimension: int, distances: np.ndarray) -> np.ndarray:
        return distances / self._scales.setdefault((name, dimension), float(distances.mean()) or 1.0)


def _checked(diagram: Any) -> np.ndarray:
    rows = _numbers(diagram, "A diagram")
    if rows.size == 0:
        return np.empty((0, 3))
    if rows.ndim != 2 or rows.shape[1] != 3 or np.isnan(rows).any():
        raise InputError(
            f"A diagram has shape {rows.shape} or holds NaN. Give a list of diagrams, "
            "each with rows of dimension, birth, death."
        )
    return rows


def _table(features: Any, count: int) -> np.ndarray:
    table = _numbers(features, "The table of features")
    if table.ndim != 2 or len(table) != count:
        raise InputError(f"The features have shape {table.shape}. Give one row for each of {count} diagrams.")
    return np.where(np.isfinite(table), table, np.nan)


def _numbers(values: Any, what: str) -> np.ndarray:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} is not an array of numbers: {error}.") from error
