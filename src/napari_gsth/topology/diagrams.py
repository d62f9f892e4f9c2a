"""Persistence diagrams of point clouds, as rows of dimension, birth, death."""

import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .rips.cycles import DEFAULT_MAX_POINTS, Loops, checked_table, find_loops
from .rips.landmarks import choose_landmarks

Filtration = Literal["rips", "alpha"]

# Rips H2 of a sphere or a torus takes seconds at this size, and grows with the fourth power of it.
RIPS_VOID_POINTS = 400
# A Delaunay triangulation grows exponentially with the number of coordinates.
MOST_ALPHA_COORDINATES = 6


def persistence_diagram(
    points: ArrayLike, filtration: Filtration = "rips", max_dimension: int = 1
) -> np.ndarray:
    """The persistence diagram (mod 2) of a cloud of points.

    Rips takes 4,000 points whole, or 400 for voids. Of more it takes so many landmarks, and warns
    how far the diagram can be from the exact one.

    Parameters
    ----------
    points : (n, d) array
        One row a point.
    filtration : {"rips", "alpha"}
        Rips gives lengths of edges. Alpha gives radii, and suits many points in up to 6 dimensions.
    max_dimension : {0, 1, 2}
        0 for components, 1 to add loops, 2 to add voids.

    Returns
    -------
    (bars, 3) array
        Rows of dimension, birth, death: by dimension, then longest first. One component never dies.

    Examples
    --------
    >>> persistence_diagram([[0, 0], [3, 0], [3, 4], [0, 4]]).tolist()
    [[0.0, 0.0, inf], [0.0, 0.0, 4.0], [0.0, 0.0, 3.0], [0.0, 0.0, 3.0], [1.0, 4.0, 5.0]]
    """
    if filtration not in ("rips", "alpha"):
        raise InputError(f"There is no filtration named {filtration!r}. Give 'rips' or 'alpha'.")
    if max_dimension not in (0, 1, 2):
        raise InputError(f"max_dimension is {max_dimension!r}. Give 0, 1 or 2.")
    cloud = checked_table(points)
    if not len(cloud):
        return np.empty((0, 3))
    if filtration == "alpha":
        return _alpha_diagram(cloud, int(max_dimension))
    if max_dimension == 2:
        return rips_with_voids(_within(cloud, RIPS_VOID_POINTS), field=2)
    rows = diagram_rows(find_loops(_within(cloud, DEFAULT_MAX_POINTS)))
    return rows[rows[:, 0] <= max_dimension]


def rips_with_voids(points: np.ndarray, field: int) -> np.ndarray:
    """Rips H0, H1 and H2 with coefficients modulo the prime `field`."""
    from gudhi.sklearn.rips_persistence import RipsPersistence

    # On circles, spheres and tori, collapsing edges first takes longer than it saves.
    persistence = RipsPersistence([0, 1, 2], num_collapses=0, homology_coeff_field=field)
    return stacked(persistence.fit_transform([points])[0])


def stacked(bars_by_dimension: Sequence[np.ndarray]) -> np.ndarray:
    """One diagram from the (birth, death) rows of dimensions 0, 1, ..., without the bars of no length."""
    rows = np.vstack(
        [
            np.column_stack([np.full(len(bars), dimension), np.reshape(bars, (-1, 2))])
            for dimension, bars in enumerate(bars_by_dimension)
        ]
    )
    rows = rows[rows[:, 2] > rows[:, 1]]
    return rows[np.lexsort((rows[:, 1] - rows[:, 2], rows[:, 0]))]


def lifetimes(diagram: np.ndarray, dimension: int) -> np.ndarray:
    """The lengths of one dimension's bars, in the diagram's order."""
    bars = diagram[diagram[:, 0] == dimension]
    return bars[:, 2] - bars[:, 1]


def _within(cloud: np.ndarray, most: int) -> np.ndarray:
    if len(cloud) <= most:
        return cloud
    chosen, radius = choose_landmarks(cloud, most)
    if radius > 0:
        warnings.warn(
            f"{most:,} landmarks stand for these {len(cloud):,} points, so births and deaths may be "
            f"off by up to {2 * radius:.3g}. The alpha filtration takes every point.",
            stacklevel=3,
        )
    return cloud[chosen]


def _alpha_diagram(cloud: np.ndarray, max_dimension: int) -> np.ndarray:
    import gudhi

    if cloud.shape[1] > MOST_ALPHA_COORDINATES:
        raise InputError(
            f"The points have {cloud.shape[1]} coordinates, and an alpha complex can take "
            f"{MOST_ALPHA_COORDINATES}. Use the 'rips' filtration, or reduce the points to fewer dimensions."
        )
    tree = gudhi.AlphaComplex(points=cloud).create_simplex_tree()
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    squared = [tree.persistence_intervals_in_dimension(dimension) for dimension in range(max_dimension + 1)]
    return stacked([np.sqrt(bars) for bars in squared])


def diagram_rows(bars: Loops) -> np.ndarray:
    """Rows of dimension, birth, death: H0, whose last class never dies, then H1, longest first."""
    deaths = np.append(np.inf, bars.merges[bars.merges > 0][::-1])
    components = np.column_stack([np.zeros((len(deaths), 2)), deaths])
    return np.vstack([components, np.column_stack([np.ones(len(bars)), bars.diagram])])
