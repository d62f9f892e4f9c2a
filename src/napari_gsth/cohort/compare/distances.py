"""Distances between persistence diagrams. `Bars` are the finite (birth, death) rows of one dimension."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ...compiled import entry
from ...progress import parallel_map

Bars = np.ndarray

_ANGLES = np.linspace(-np.pi / 2, np.pi / 2, 10, endpoint=False)
_SLICES = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


def bars_of(diagram: np.ndarray, dimension: int) -> Bars:
    """One dimension of a diagram, without the bars that never end or have no length."""
    bars = diagram[diagram[:, 0] == dimension, 1:]
    return bars[np.isfinite(bars).all(axis=1) & (bars[:, 1] > bars[:, 0])]


def lengths(bars: Bars) -> np.ndarray:
    return bars[:, 1] - bars[:, 0]


def wasserstein(first: Bars, second: Bars) -> float:
    """The exact 2-Wasserstein distance, with Euclidean distance between points.

    Every bar starts at the diagonal, and the assignment finds the pairs that save most on that.
    On diagrams of a few dozen bars this is tens of times faster than Hera's auction.
    """
    if _born_at_zero(first, second):
        return float(np.sqrt(_cheapest_alignment(np.sort(first[:, 1]), np.sort(second[:, 1]))))
    alone = lengths(first) ** 2 / 2, lengths(second) ** 2 / 2
    together = cdist(first, second, "sqeuclidean")
    change = np.minimum(together - alone[0][:, None] - alone[1], 0)
    rows, columns = linear_sum_assignment(change)
    paired = change[rows, columns] < 0
    rows, columns = rows[paired], columns[paired]
    alone[0][rows] = alone[1][columns] = 0
    return float(np.sqrt(together[rows, columns].sum() + alone[0].sum() + alone[1].sum()))


def bottleneck(first: Bars, second: Bars) -> float:
    """The exact bottleneck distance. On diagrams of a few dozen bars it is over ten times faster than Hera's.

    One matching serves the long bars of both diagrams if each has its own (Mendelsohn and Dulmage 1958).
    """
    if not _born_at_zero(first, second):
        apart = cdist(first, second, "chebyshev")
        return max(_least_reach(apart, lengths(first) / 2), _least_reach(apart.T.copy(), lengths(second) / 2))
    # Here a bar that is left out costs more than all shorter ones, so the longest match in turn.
    deaths = np.zeros((2, max(len(first), len(second))))
    deaths[0, : len(first)], deaths[1, : len(second)] = first[:, 1], second[:, 1]
    deaths.sort(axis=1)
    return float(np.minimum(np.abs(deaths[0] - deaths[1]), deaths.max(axis=0) / 2).max(initial=0))


def _born_at_zero(first: Bars, second: Bars) -> bool:
    """True of components. Such bars lie on one line, where the best matching keeps their order."""
    return not (first[:, 0].any() or second[:, 0].any())


@entry
def _cheapest_alignment(first: np.ndarray, second: np.ndarray) -> float:
    """The least sum of squared moves between two sorted lists of deaths, as for an edit distance."""
    costs = np.zeros(len(second) + 1)
    costs[1:] = np.cumsum(second**2 / 2)
    for death in first:
        corner = costs[0]
        costs[0] += death**2 / 2
        for place, other in enumerate(second):
            apart = min(costs[place + 1] + death**2 / 2, costs[place] + other**2 / 2)
            corner, costs[place + 1] = costs[place + 1], min(corner + (death - other) ** 2, apart)
    return costs[-1]


@entry
def _least_reach(apart: np.ndarray, alone: np.ndarray) -> float:
    """The least distance within which each row has a column of its own, or else costs no more `alone`.

    Rows join longest first, each by the chain of exchanges whose worst step is least.
    """
    reach, owners = 0.0, np.full(apart.shape[1], -1)
    for row in np.argsort(-alone):
        if alone[row] <= reach:
            break
        costs, before = apart[row].copy(), np.full(len(owners), -1)
        waiting = np.ones(len(owners), np.bool_)
        while True:
            column, least = -1, alone[row]
            for other in range(len(owners)):
                if waiting[other] and costs[other] < least:
                    column, least = other, costs[other]
            if column < 0:
                return float(alone[row])
            reach, waiting[column] = max(reach, least), False
            if owners[column] < 0:
                break
            for other in range(len(owners)):
                if waiting[other] and apart[owners[column], other] < costs[other]:
                    costs[other], before[other] = apart[owners[column], other], column
        while before[column] >= 0:
            owners[column], column = owners[before[column]], before[column]
        owners[column] = row
    return reach


def pairwise(
    measure: Callable[[Bars, Bars], float], rows: Sequence[Bars], columns: Sequence[Bars], doing: str
) -> np.ndarray:
    """A symmetric measure of every pair. Where rows and columns are one list, each pair is measured once."""
    return _by_rows(
        lambda row, count: [measure(rows[row], one) for one in columns[:count]], rows, columns, doing
    )


def sliced_wasserstein(rows: Sequence[Bars], columns: Sequence[Bars]) -> np.ndarray:
    """The sliced Wasserstein distance of every pair, a row at a time, where gudhi takes a pair."""
    known, known_shadows = _projections(columns)

    def one_row(row: int, count: int) -> np.ndarray:
        own, shadows = (part.repeat(count, axis=0) for part in _projections([rows[row]]))
        first, second = np.dstack([own, known_shadows[:count]]), np.dstack([known[:count], shadows])
        return np.abs(np.sort(first) - np.sort(second)).sum(axis=2).mean(axis=1)

    return _by_rows(one_row, rows, columns, "Sliced Wasserstein distances")


def _projections(diagrams: Sequence[Bars]) -> tuple[np.ndarray, np.ndarray]:
    """Diagrams x directions x bars: where each bar lies along each line, and its nearest on the diagonal.

    Diagrams are filled up with bars of no length, which change no distance.
    """
    bars = np.zeros((len(diagrams), 2, max(map(len, diagrams))), np.float32)
    for filled, diagram in zip(bars, diagrams, strict=True):
        filled[:, : len(diagram)] = diagram.T
    return _SLICES @ bars, _SLICES.sum(axis=1, keepdims=True) * bars.mean(axis=1, keepdims=True)


def _by_rows(
    one_row: Callable[[int, int], ArrayLike], rows: Sequence[Bars], columns: Sequence[Bars], doing: str
) -> np.ndarray:
    """`one_row(row, count)` measures a row against the first `count` columns."""
    square, matrix = rows is columns, np.zeros((len(rows), len(columns)))

    def fill(row: int) -> None:
        count = row + 1 if square else len(columns)
        matrix[row, :count] = one_row(row, count)

    list(parallel_map(fill, range(len(rows)), doing))
    return matrix + np.tril(matrix, -1).T if square else matrix


def coordinates(distances: np.ndarray) -> np.ndarray:
    """Principal coordinates, widest first: points whose distances come closest to these (Gower 1966)."""
    products = -0.5 * distances**2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(products)
    return (vectors * np.sqrt(values.clip(0)))[:, ::-1]
