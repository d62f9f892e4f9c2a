"""The loops of a point cloud: exact Vietoris-Rips H1, with a cycle and a phase for every bar."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from ...compiled import cancellable
from ...errors import InputError
from ...progress import checkpoint, track
from ..arguments import real_array
from .circular import blend_phase, class_phase
from .filtration import ends
from .landmarks import COORDINATES_PER_SLICE, choose_landmarks, distances_between
from .persistence import BIRTH, DEATH, MERGES, persistence
from .representatives import Tracer, odd_edges

# Memory grows with the square of the points taken whole. So many keep a run well under 1 GB.
DEFAULT_MAX_POINTS = 4000
# So many take about 3 GB.
MOST_POINTS = 10_000
# Distances held at once while points are compared with landmarks.
DISTANCES_PER_SLICE = 2_000_000
# Beyond this, the square of a distance overflows.
LARGEST_VALUE = 1e150


@dataclass(frozen=True, eq=False)
class Cycle:
    """A bar, with a cycle that is complete exactly at its birth and filled exactly at its death.

    `edges` (k x 2) and `path` hold indices of the points. `path` goes once round, the way that the bar's
    phase grows, and does not repeat its first point at the end. In the rare cycle of several rings, it
    goes between them and back by the same edges, which are not in `edges`.
    """

    birth: float
    death: float
    edges: np.ndarray
    path: np.ndarray


class Loops(Sequence[Cycle]):
    """The bars of a cloud, longest first. A bar's cycle is traced when it is first asked for.

    Attributes
    ----------
    diagram : (k, 2) array of birth and death.
    merges : the lengths at which components merge (the finite deaths of H0), rising; 0 for a repeated point.
    landmarks : indices of the points that were used: all of them, unless there were too many.
    error_bound : how far `diagram` can be from that of all the points, in bottleneck distance.
    """

    def __init__(self, cloud: np.ndarray, distances: bool, max_points: int) -> None:
        self._cloud, self._holds_distances = cloud, distances
        self.landmarks, radius = np.arange(len(cloud)), 0.0
        if len(cloud) > max_points:
            self.landmarks, radius = choose_landmarks(cloud, max_points, distances=distances)
        self.error_bound = 2 * radius
        self._distances = np.empty((len(self.landmarks), len(self.landmarks)))
        for rows in track(self._slices(len(self.landmarks)), None):
            self._distances[rows] = self._to_landmarks(self.landmarks[rows])
        self._record = persistence(self._distances)
        lengths = self._record.edges.lengths
        bars = lengths[self._record.classes[:, [BIRTH, DEATH]]]
        lives = bars[:, 1] - bars[:, 0]
        self._classes = np.argsort(-lives, kind="stable")[: np.count_nonzero(lives)]
        self.diagram = bars[self._classes]
        self.merges = lengths[self._record.apexes == MERGES]
        self._cycles: dict[int, Cycle] = {}

    def __len__(self) -> int:
        return len(self.diagram)

    def __repr__(self) -> str:
        return f"<Loops: {len(self)} bars of {len(self._cloud)} points, error bound {self.error_bound:.3g}>"

    @overload
    def __getitem__(self, index: int) -> Cycle: ...
    @overload
    def __getitem__(self, index: slice) -> list[Cycle]: ...
    def __getitem__(self, index: int | slice) -> Cycle | list[Cycle]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        bar = int(self._classes[index])
        if bar not in self._cycles:
            checkpoint()
            path = self.landmarks[self._tracer.closed_path(bar)]
            birth, death = self.diagram[index].tolist()
            self._cycles[bar] = Cycle(birth, death, odd_edges(path), path)
        return self._cycles[bar]

    @property
    def critical_edges(self) -> np.ndarray:
        """(k, 2, 2): for each bar, the two points of the edge of its birth, and those of its death."""
        return self._ends(self._record.classes[self._classes][:, [BIRTH, DEATH]])

    @property
    def merging_edges(self) -> np.ndarray:
        """(k, 2): the two points of the edge at each of `merges`. They form the minimum spanning tree."""
        return self._ends(np.flatnonzero(self._record.apexes == MERGES))

    def _ends(self, edges: np.ndarray) -> np.ndarray:
        return self.landmarks[np.stack(ends(self._record.edges, edges), axis=-1)]  # type: ignore[arg-type]

    def phase(self, index: int) -> np.ndarray:
        """Where every point lies round a bar's loop, in radians from 0 to 2 pi. Point 0 has phase 0."""
        known, _ = cancellable(class_phase, self._record, int(self._classes[index]))
        if len(self.landmarks) == len(self._cloud):
            return known
        points, phase = np.arange(len(self._cloud)), np.empty(len(self._cloud))
        widest = self._distances.max()
        for rows in track(self._slices(len(points)), "Giving each frame a phase"):
            distances = self._to_landmarks(points[rows]).T / widest
            blend_phase(distances.astype(np.float32, order="C"), known, phase[rows])
        return phase

    def lifts(self, index: int) -> bool:
        """Whether a bar's cocycle lifts to the integers up to its death.

        It does not in a shape such as the projective plane. `phase` then comes from a smaller scale,
        at which it does, and may jump between points that are nearer than the death.
        """
        return cancellable(class_phase, self._record, int(self._classes[index]))[1]

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self._record, self._distances)

    def _slices(self, n_points: int) -> list[slice]:
        width = 1 if self._holds_distances else self._cloud.shape[1]
        distances = min(DISTANCES_PER_SLICE, 4 * COORDINATES_PER_SLICE // width)
        stride = max(1, distances // max(1, len(self.landmarks)))
        return [slice(start, start + stride) for start in range(0, n_points, stride)]

    def _to_landmarks(self, points: np.ndarray) -> np.ndarray:
        if self._holds_distances:
            return self._cloud[np.ix_(points, self.landmarks)]
        return distances_between(self._cloud[points], self._cloud[self.landmarks])


def find_loops(points: ArrayLike, *, distances: bool = False, max_points: int = DEFAULT_MAX_POINTS) -> Loops:
    """Exact Vietoris-Rips persistence in dimension 1 (mod 2), with representative cycles.

    Parameters
    ----------
    points : (n, d) or (n, n) array
        One row a point, or with `distances` a symmetric matrix with a diagonal of zeros.
    distances : bool
        Whether `points` holds the distances between points.
    max_points : int
        Of more points than this, so many greedy landmarks are used; see `Loops.error_bound`. At most 10,000.

    Returns
    -------
    Loops
        The bars of positive length, longest first. Births and deaths are lengths of edges, not radii.
        `loops[i].path` is a bar's cycle, and `loops.phase(i)` its circular coordinate.

    References
    ----------
    de Silva, Morozov and Vejdemo-Johansson (2011). Persistent cohomology and circular coordinates.
    Discrete & Computational Geometry 45, 737-759.

    Examples
    --------
    The sides of a unit square close a loop, and its diagonals fill it.

    >>> loops = find_loops([[0, 0], [1, 0], [1, 1], [0, 1]])
    >>> loops.diagram.round(2).tolist()
    [[1.0, 1.41]]
    >>> sorted(loops[0].path.tolist())
    [0, 1, 2, 3]
    """
    if not isinstance(max_points, int | np.integer) or not 1 <= max_points <= MOST_POINTS:
        raise InputError(f"max_points is {max_points!r}. Give a whole number from 1 to {MOST_POINTS:,}.")
    cloud = checked_table(points)
    return Loops(_checked_distances(cloud) if distances else cloud, distances, int(max_points))


def checked_table(points: ArrayLike) -> np.ndarray:
    cloud = real_array(points, "points").astype(np.float64, order="C")
    if cloud.shape in ((0,), (0, 0)):
        return np.empty((0, 1))
    if cloud.ndim != 2 or cloud.shape[1] == 0:
        raise InputError(f"The points have shape {cloud.shape}. Give a table with one row a point.")
    usable = (np.abs(cloud) <= LARGEST_VALUE).all(axis=1)
    if not usable.all():
        raise InputError(
            f"Point {usable.argmin()} holds NaN, infinity or a value beyond {LARGEST_VALUE:g}. "
            "Remove such points, or fill in their values."
        )
    return cloud


def _checked_distances(matrix: np.ndarray) -> np.ndarray:
    """The matrix made exactly symmetric, if no more than rounding is wrong with it."""
    if not len(matrix):
        return matrix
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"The distance matrix has shape {matrix.shape}. Give a square matrix.")
    rounding = 1e-6 * matrix.max()  # libraries compute distances in single precision, or by dot products
    if max(-matrix.min(), matrix.diagonal().max(), (matrix - matrix.T).max()) > rounding:
        raise InputError(
            "The matrix is not one of distances. Give one that is symmetric, "
            "with no negative entry and with zeros on its diagonal."
        )
    matrix = np.abs(np.maximum(matrix, matrix.T), order="C")
    np.fill_diagonal(matrix, 0)
    return matrix
