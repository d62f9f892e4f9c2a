"""Distances between persistence diagrams. `Bars` are the finite (birth, death) rows of one dimension."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ..progress import parallel_map

Bars = np.ndarray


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
    alone = lengths(first) ** 2 / 2, lengths(second) ** 2 / 2
    together = cdist(first, second, "sqeuclidean")
    change = np.minimum(together - alone[0][:, None] - alone[1], 0)
    rows, columns = linear_sum_assignment(change)
    paired = change[rows, columns] < 0
    rows, columns = rows[paired], columns[paired]
    alone[0][rows] = alone[1][columns] = 0
    return float(np.sqrt(together[rows, columns].sum() + alone[0].sum() + alone[1].sum()))


def bottleneck(first: Bars, second: Bars) -> float:
    """The bottleneck distance, to within 1%."""
    if first[:, 0].any() or second[:, 0].any():
        from gudhi.hera import bottleneck_distance

        return float(bottleneck_distance(first, second))
    # Bars that are all born at 0, as components are, match best in order of length.
    deaths = np.zeros((2, max(len(first), len(second))))
    deaths[0, : len(first)], deaths[1, : len(second)] = first[:, 1], second[:, 1]
    deaths.sort(axis=1)
    return float(np.minimum(np.abs(deaths[0] - deaths[1]), deaths.max(axis=0) / 2).max(initial=0))


def pairwise(
    measure: Callable[[Bars, Bars], float], rows: Sequence[Bars], columns: Sequence[Bars], doing: str
) -> np.ndarray:
    """A symmetric measure of every pair. Where rows and columns are one list, each pair is measured once."""
    square = rows is columns

    def one_row(row: int) -> list[float]:
        return [measure(rows[row], other) for other in (columns[: row + 1] if square else columns)]

    matrix = np.zeros((len(rows), len(columns)))
    for row, values in enumerate(parallel_map(one_row, range(len(rows)), doing)):
        matrix[row, : len(values)] = values
    return matrix + np.tril(matrix, -1).T if square else matrix


def coordinates(distances: np.ndarray) -> np.ndarray:
    """Principal coordinates, widest first: points whose distances come closest to these (Gower 1966)."""
    products = -0.5 * distances**2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(products)
    return (vectors * np.sqrt(values.clip(0)))[:, ::-1]
