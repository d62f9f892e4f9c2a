"""The front of an event: its cells start together, or as a plane or a circle reaches them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from ...compiled import fastmath_entry

Array = np.ndarray

# A front travels if onsets in a random order would fit as well less often than this...
TRAVEL_P = 0.002
# ...and it explains this share of the variance of their ranks...
EXPLAINED = 1 / 3
# ...and it takes this many frames. A scan alone reaches the last row up to a frame after the first.
SHORTEST_TRAVEL = 2.0
# Whole frames cannot time an onset better than this.
ROUNDING = 0.4
FITTED_CELLS = 400
# The rounds of reweighting for a plane, for a plane among one cell's neighbours, and for a circle.
PLANE_ROUNDS, LOCAL_ROUNDS, CIRCLE_ROUNDS = 3, 2, 6


@dataclass(frozen=True, eq=False)
class Front:
    """The onset at x is `start + slowness @ x + radial * |x - centre|`.

    A plane has no `radial` term, and a circle no `slowness`.
    """

    start: float
    slowness: Array
    radial: float
    centre: Array
    scatter: float
    """The robust standard deviation of the onsets about the front."""

    def onsets(self, places: Array) -> Array:
        if self.radial:
            return self.start + self.radial * _lengths(places - self.centre)
        return self.start + places @ self.slowness

    @property
    def speed(self) -> float:
        return 1 / max(self.radial or float(self.slowness @ self.slowness) ** 0.5, 1e-12)

    def heading(self, places: Array) -> Array:
        """The mean over these places of the unit vector along which the front moves."""
        if not self.radial:
            return self.slowness * self.speed
        outwards = places - self.centre
        return 1 / _lengths(outwards) @ outwards / len(places)

    def origin(self, places: Array) -> Array:
        """The circle's centre or, where the front comes from far away, the places that it reaches first."""
        first = places[earliest(self.onsets(places), max(len(places) // 50, 2))].mean(0)
        if not self.radial:
            return first
        reach = _lengths(places - places.mean(0)).max() / 2
        return first if np.linalg.norm(self.centre - first) > reach else self.centre


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.square(vectors) @ np.ones(vectors.shape[1]) + 1e-12)


def earliest(onsets: Array, count: int) -> Array:
    """The indices of so many, in no order."""
    return np.argpartition(onsets, count - 1)[:count]


def median(values: Array) -> Array:
    """Along the first axis. On few values, numpy's own spends far longer checking than sorting."""
    ordered = np.sort(values, axis=0)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def spread(residuals: Array) -> float:
    """The standard deviation about zero, by the median."""
    return max(float(median(abs(residuals))) / 0.6745, ROUNDING)


def thinned(values: Array) -> Array:
    """Evenly spaced rows, enough to fit or judge a front by."""
    return values[:: len(values) // FITTED_CELLS + 1]


def fit_front(places: Array, onsets: Array) -> Front:
    """The plane or, if it fits clearly better, the circle. Stray onsets carry little weight."""
    places, onsets = thinned(places), thinned(onsets)
    (count, axes), fit = places.shape, _Fit(places, onsets)
    bounds = np.array([0, count])
    (plane,), off_plane = fit.run(bounds, PLANE_ROUNDS, np.zeros(axes))
    if count >= 3 * (axes + 1):
        centre = median(places[earliest(onsets, max(count // 8, 3))])
        longest = float((fit.places.max(1) - fit.places.min(1)).max()) / 2
        (circle,), off_circle = fit.run(bounds, CIRCLE_ROUNDS, centre, longest, plane[0])
        # Twice the log-likelihood ratio, for errors from Student's t with four degrees of freedom.
        variance = 4 * min(plane[0], circle[0]) ** 2
        gain = 5 * np.log((variance + off_plane**2) / (variance + off_circle**2)).sum()
        if circle[2] > 0 and gain > np.log(count):
            return Front(circle[1], circle[3:], circle[2], centre, circle[0])
    return Front(plane[1], plane[3:], 0.0, np.zeros(axes), plane[0])


def local_slowness(places: Array, onsets: Array, neighbours: Array) -> tuple[Array, float]:
    """For a front of any shape: the gradient of the onsets about some cells, and the scatter that is left.

    `neighbours` has a row of indices for each of those cells, padded with -1.
    """
    around, bounds = neighbours[neighbours >= 0], np.append(0, np.cumsum((neighbours >= 0).sum(1)))
    fit = _Fit(places.take(around, axis=0), onsets.take(around))
    planes = fit.run(bounds, LOCAL_ROUNDS, np.zeros(places.shape[1]))[0]
    return planes[:, 3:], float(median(planes[:, 0]))


def travels(front: Front, places: Array, onsets: Array, share: float = 1.0) -> bool:
    """An F test of the rank correlation between the onsets and a front that holds this share of them."""
    places, onsets = thinned(places), thinned(onsets)
    fitted, count = front.onsets(places), len(onsets)
    lower, upper = np.interp([(count - 1) / 4, (count - 1) * 3 / 4], np.arange(count), np.sort(fitted))
    if 2 * (upper - lower) < SHORTEST_TRAVEL:  # the quartiles of an even crossing are half its length apart
        return False
    used = np.linalg.matrix_rank(places - places[0]) + (front.radial > 0)
    free = count - used - 1
    if free < 1:
        return False
    seen, foreseen = _ranks(onsets), _ranks(fitted)
    # A perfect order is no rarer than the number of orders allows.
    explained = min(max(seen @ foreseen, 0) ** 2, 1 - 2 / count**2)
    p_value = fdtrc(used, free, explained / used / (1 - explained) * free)
    return bool(explained > EXPLAINED * share**2 and p_value < TRAVEL_P)


def _ranks(values: Array) -> Array:
    """Of mean 0 and length 1. Ties share a rank."""
    ranks = np.searchsorted(np.sort(values), values)
    centred = ranks - ranks.sum() / len(ranks)
    return centred / max(centred @ centred, 1e-12) ** 0.5


class _Fit:
    """The arrays in which `_fit` works."""

    def __init__(self, places: Array, onsets: Array) -> None:
        self.places = np.array(places.T, float, order="C")
        self.columns = np.empty((3 + len(self.places), len(onsets)))
        self.columns[0] = onsets

    def run(
        self, bounds: Array, rounds: int, centre: Array, longest: float = 0.0, to_beat: float = 0.0
    ) -> tuple[Array, Array]:
        """Rows of `scatter, start, radial, *slowness`, and the size of each onset's error."""
        size, count = self.columns.shape
        fronts, normal = np.empty((len(bounds) - 1, size)), np.empty((size, size))
        weights, errors = np.ones(count), np.empty(count)
        _fit(
            self.places,
            self.columns,
            bounds,
            rounds,
            centre,
            longest,
            to_beat,
            normal,
            weights,
            errors,
            fronts,
        )
        return fronts, errors


@fastmath_entry
def _fit(
    places: Array,
    columns: Array,
    bounds: Array,
    rounds: int,
    centre: Array,
    longest: float,
    to_beat: float,
    normal: Array,
    weights: Array,
    errors: Array,
    fronts: Array,
) -> None:
    """Iteratively reweighted least squares, with Cauchy's weights, of the points between each two `bounds`.

    The rows of `columns` are the onsets, and the predictors of a front's start, radial term and slowness.
    Where `longest` is not 0 the front is a circle. Its `centre` then takes a Gauss-Newton step of at most
    that length between rounds, while the scatter promises to fall below `to_beat`.
    """
    axes, size, circle = len(places), len(columns), longest > 0
    for front in range(len(fronts)):
        first = bounds[front]
        points = range(np.uint64(first), np.uint64(bounds[front + 1]))
        for turn in range(2 * rounds - 1 if circle else rounds):
            moving = circle and turn % 2 == 1
            if circle or turn == 0:
                for point in points:
                    distance = 1e-12
                    for axis in range(axes):
                        distance += (places[axis, point] - centre[axis]) ** 2
                    distance = np.sqrt(distance)
                    columns[1, point], columns[2, point] = 1.0, distance * circle
                    for axis in range(axes):
                        inwards = moving * (centre[axis] - places[axis, point]) / distance
                        along = places[axis, point] - places[axis, first]
                        columns[3 + axis, point] = inwards if circle else along
            ridge = 1e-30  # so that a constant column gets no slope
            for one in range(1, size):
                for other in range(one + 1):
                    total = 0.0
                    for point in points:
                        total += weights[point] * columns[one, point] * columns[other, point]
                    normal[one, other] = normal[other, one] = total
                ridge += 1e-9 * normal[one, one] * (one > 1)
            for pivot in range(1, size):  # Gauss-Jordan elimination
                normal[pivot, pivot] += ridge * (pivot > 1)
                for one in range(1, size):
                    factor = (one != pivot) * normal[one, pivot] / normal[pivot, pivot]
                    for other in range(size):
                        normal[one, other] -= factor * normal[pivot, other]
            for one in range(1, size):
                normal[one, 0] /= normal[one, one]
            if moving:
                radial, length = normal[2, 0] if normal[2, 0] > 1e-9 else 1e-9, 0.0
                for axis in range(axes):
                    length += (normal[3 + axis, 0] / radial) ** 2
                length = np.sqrt(length)
                if length <= 0.005 * longest:
                    break
                for axis in range(axes):
                    centre[axis] += (
                        normal[3 + axis, 0] / radial * (longest / length if length > longest else 1)
                    )
                continue
            low = high = 0.0
            for point in points:
                error = columns[0, point]
                for one in range(1, size):
                    error -= normal[one, 0] * columns[one, point]
                errors[point] = abs(error)
                high += 2 * abs(error) / len(points)
            for _ in range(12):  # the median, by bisection from twice the mean
                middle, below = (low + high) / 2, 0
                for point in points:
                    below += errors[point] <= middle
                low, high = (low, middle) if below > len(points) // 2 else (middle, high)
            fronts[front, 0] = scatter = high / 0.6745 if high / 0.6745 > ROUNDING else ROUNDING
            for one in range(1, size):
                fronts[front, one] = normal[one, 0]
                fronts[front, 1] -= normal[one, 0] * places[one - 3, first] if one >= 3 else 0
            if circle and turn >= 4 and scatter > to_beat:
                break
            for point in points:
                weights[point] = 1 / (1 + (errors[point] / (2.4 * scatter)) ** 2)
