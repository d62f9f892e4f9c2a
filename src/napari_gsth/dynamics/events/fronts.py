"""The front of an event: its cells start together, or as a plane or a circle reaches them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from ...compiled import entry

Array = np.ndarray

# A front travels if onsets in a random order would fit as well less often than this...
TRAVEL_P = 0.002
# ...and it takes this many frames. A scan alone reaches the last row up to a frame after the first.
SHORTEST_TRAVEL = 2.0
# Whole frames cannot time an onset better than this.
ROUNDING = 0.4
FITTED_CELLS = 400
STEPS = 6


@dataclass(frozen=True, eq=False)
class Front:
    """Onsets are `start + slowness @ x` for a plane, and `start + slowness * |x - centre|` for a circle."""

    start: float
    slowness: Array
    centre: Array | None
    scatter: float
    """The robust standard deviation of the onsets about the front."""

    def onsets(self, places: Array) -> Array:
        return self.start + _predictors(places, self.centre) @ self.slowness

    @property
    def speed(self) -> float:
        return 1 / max(float(np.linalg.norm(self.slowness)), 1e-12)

    def heading(self, places: Array) -> Array:
        """The mean over these places of the unit vector along which the front moves."""
        if self.centre is None:
            return self.slowness * self.speed
        return ((places - self.centre) / _predictors(places, self.centre)).mean(0)

    def origin(self, places: Array) -> Array:
        """The circle's centre or, where the front comes from far away, the places that it reaches first."""
        first = places[np.argsort(self.onsets(places))[: max(len(places) // 50, 2)]].mean(0)
        reach = np.linalg.norm(places - places.mean(0), axis=1).max() / 2
        return first if self.centre is None or np.linalg.norm(self.centre - first) > reach else self.centre


def spread(residuals: Array) -> float:
    """The standard deviation about zero, by the median."""
    middle = len(residuals) // 2
    return max(float(np.partition(abs(residuals), middle)[middle]) / 0.6745, ROUNDING)


def fit_front(places: Array, onsets: Array) -> Front:
    """The plane or, if it fits clearly better, the circle. Stray onsets carry little weight."""
    step = len(onsets) // FITTED_CELLS + 1
    places, onsets = np.array(places[::step], float, order="C"), np.array(onsets[::step], float)
    plane = _linear(places, None, onsets, np.ones(len(onsets)), 3)
    if len(onsets) < 3 * (places.shape[1] + 1):
        return plane
    circle = _circle(places, onsets, plane.scatter)
    scale = min(plane.scatter, circle.scatter)
    gain = _loss(plane, places, onsets, scale) - _loss(circle, places, onsets, scale)
    return circle if circle.slowness[0] > 0 and gain > np.log(len(onsets)) else plane


def travels(front: Front, places: Array, onsets: Array) -> bool:
    """An F test of the rank correlation between the onsets and the front's."""
    fitted, count = front.onsets(places), len(onsets)
    used = np.linalg.matrix_rank(places - places[0]) + (front.centre is not None)
    # The quartiles of an even crossing are half its length apart.
    if count < used + 2 or 2 * np.ptp(np.quantile(fitted, [0.25, 0.75])) < SHORTEST_TRAVEL:
        return False
    # A perfect order is no rarer than the number of orders allows.
    seen, foreseen = (np.searchsorted(np.sort(values), values) for values in (onsets, fitted))
    explained = min(max(np.corrcoef(seen, foreseen)[0, 1], 0) ** 2, 1 - 2 / count**2)
    free = count - used - 1
    return bool(explained > 1 / 3 and fdtrc(used, free, explained / used / (1 - explained) * free) < TRAVEL_P)


def _predictors(places: Array, centre: Array | None) -> Array:
    if centre is None:
        return places
    return np.sqrt(np.square(places - centre).sum(1, keepdims=True) + 1e-12)


def _linear(places: Array, centre: Array | None, onsets: Array, weights: Array, steps: int = 1) -> Front:
    columns = _predictors(places, centre)
    solution, scatter = _reweighted(columns, onsets, weights, steps)
    return Front(solution[0], solution[1:], centre, scatter)


def _circle(places: Array, onsets: Array, to_beat: float) -> Front:
    """Gauss-Newton steps of the centre, from the middle of the earliest cells, while it shows promise."""
    earliest = np.sort(places[np.argsort(onsets)[: max(len(onsets) // 8, 3)]], axis=0)
    centre = (earliest[len(earliest) // 2] + earliest[(len(earliest) - 1) // 2]) / 2
    weights, longest = np.ones(len(onsets)), np.ptp(places, axis=0).max() / 2
    for step in range(STEPS):
        front = _linear(places, centre, onsets, weights)
        if step >= 2 and front.scatter > to_beat:
            break
        distance = _predictors(places, centre)
        columns = np.concatenate([distance, (centre - places) / distance], axis=1)
        slopes = _reweighted(columns, onsets, weights.copy(), 1)[0][1:]
        move = slopes[1:] / max(slopes[0], 1e-9)
        length = np.sqrt(move @ move)
        if length <= 0.005 * longest:
            break
        centre = centre + move * min(1, longest / length)
    return front


@entry
def _reweighted(columns: Array, values: Array, weights: Array, steps: int) -> tuple[Array, float]:
    """Iteratively reweighted least squares: the intercept and slopes, and the scatter about them.

    Cauchy's weights are left in `weights`. A constant column gets no slope. Numpy spends far longer calling
    than computing on such small arrays, and numba's own solver and median are slow to compile.
    """
    count, size = columns.shape[0], columns.shape[1] + 1
    row, errors, solution, scatter = np.zeros(size + 1), np.zeros(count), np.zeros(size), 0.0
    for _ in range(steps):
        normal = np.zeros((size, size + 1))
        for point in range(count):
            row[0], row[size] = 1.0, values[point]
            for one in range(1, size):
                row[one] = columns[point, one - 1] - columns[0, one - 1]
            for one in range(size):
                for other in range(size + 1):
                    normal[one, other] += weights[point] * row[one] * row[other]
        ridge = 1e-30
        for one in range(1, size):
            ridge += 1e-9 * normal[one, one]
        for pivot in range(size):  # Gauss-Jordan
            normal[pivot, pivot] += ridge * (pivot > 0)
            for one in range(size):
                factor = (one != pivot) * normal[one, pivot] / normal[pivot, pivot]
                for other in range(size + 1):
                    normal[one, other] -= factor * normal[pivot, other]
        solution[0] = normal[0, size] / normal[0, 0]
        for one in range(1, size):
            solution[one] = normal[one, size] / normal[one, one]
            solution[0] -= solution[one] * columns[0, one - 1]
        low, high = 0.0, 0.0
        for point in range(count):
            error = values[point] - solution[0]
            for one in range(1, size):
                error -= solution[one] * columns[point, one - 1]
            errors[point] = abs(error)
            high = max(high, errors[point])
        for _ in range(16):  # the median, by bisection
            middle, below = (low + high) / 2, 0
            for point in range(count):
                below += errors[point] <= middle
            low, high = (low, middle) if below > count // 2 else (middle, high)
        scatter = max(high / 0.6745, ROUNDING)
        for point in range(count):
            weights[point] = 1 / (1 + (errors[point] / (2.4 * scatter)) ** 2)
    return solution, scatter


def local_slowness(places: Array, onsets: Array, neighbours: Array) -> tuple[Array, float]:
    """For a front of any shape: the gradient of the onsets about some cells, and the scatter that is left.

    `neighbours` has a row of indices for each of those cells, padded with -1.
    """
    gradients, scatters, places, onsets = [], [], np.array(places, float, order="C"), np.array(onsets, float)
    for around in neighbours:
        around = around[around >= 0]
        front = _linear(places[around], None, onsets[around], np.ones(len(around)), 2)
        gradients.append(front.slowness)
        scatters.append(front.scatter)
    return np.array(gradients), float(np.median(scatters))


def _loss(front: Front, places: Array, onsets: Array, scale: float) -> float:
    """Twice the negative log-likelihood of Student's t with four degrees of freedom."""
    return float(5 * np.log1p(np.square((onsets - front.onsets(places)) / scale) / 4).sum())
