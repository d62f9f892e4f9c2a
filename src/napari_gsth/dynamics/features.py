"""Each frame as a few numbers: the principal components of its scattering features.

The published coefficients are all low-pass, so they average away neighbours that fire in turn.
The signed features put the frame itself beside them, which is the sum of all its signed wavelet bands.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra, reverse_cuthill_mckee

from ..lazy_table import Table
from ..progress import checkpoint, parallel_map
from ..settings.stages import Features
from .scattering import (
    BLOCK,
    COEFFICIENTS,
    LOW_PASS_STEPS,
    as_block,
    coefficients,
    diffuse,
    layers,
    lazy_walk,
)

COMPONENTS = {"signed": 20, "traces": 20, "published": 100}
"""The published recipe leaves this step to PHATE, which keeps 100."""

# A low-pass coefficient is an average over some fifty cells, so little is lost by pooling this many.
POOL_CELLS = 12

# In a graph of up to so many cells, that average is the mean of all. Adding weight to the mean alone would
# flatten a wave towards cells that fire at once, so its low-pass takes only so many steps, and is not pooled.
SMALL_GRAPH, SMALL_GRAPH_STEPS = 24, 2

# Low-pass coefficients count this much more than the frame. More would find fainter waves, but would
# lose faint patterns whose cells are scattered among others.
LOW_PASS_WEIGHT = 1.5

# Beyond this many values (256 MB), each block's features are added up with random signs into fewer
# columns. Such a count sketch keeps the distances between frames to within a few per cent.
MAX_VALUES = 2**26
NARROWEST_SKETCH = 2048

# Pooling and low-pass are quickest as one matrix. It leaves out weights under this share of its largest,
# and takes no more steps once it has so many entries a cell, as in a graph where all cells are near.
FAINTEST_WEIGHT, MOST_ENTRIES = 1e-3, 40

SPARE_COMPONENTS = 12
POWER_ITERATIONS = 5


def frame_components(
    adjacency: sparse.csr_array, signals: Table, features: Features, *, seed: int
) -> np.ndarray:
    """Frames x components, strongest first. The coefficients of all frames are never held at once."""
    rng = np.random.default_rng(seed)
    describe, width = _describer(adjacency, features)
    sketch = _count_sketch(width, max(MAX_VALUES // len(signals), NARROWEST_SKETCH), rng)
    table = np.empty((len(signals), width if sketch is None else sketch.shape[0]), np.float32)

    def fill(start: int) -> None:
        columns, rows = describe(as_block(signals[start : start + BLOCK])), table[start : start + BLOCK]
        rows[:] = (columns if sketch is None else sketch @ columns).T[: len(rows)]

    list(parallel_map(fill, range(0, len(signals), BLOCK), "Scattering"))
    table -= table.mean(0)
    return _principal_components(table, COMPONENTS[features], rng)


def _describer(
    adjacency: sparse.csr_array, features: Features
) -> tuple[Callable[[np.ndarray], np.ndarray], int]:
    """A function from a block of frames to its features, and how many those are."""
    cells = adjacency.shape[0]
    if features == "traces":
        return (lambda block: block), cells
    walk = lazy_walk(adjacency)
    if features == "published":
        return (lambda block: np.vstack(list(coefficients(walk, block)))), COEFFICIENTS * cells
    # With neighbours near each other in memory, a large graph is walked more than twice as fast.
    order = reverse_cuthill_mckee(walk, symmetric_mode=True)
    walk = walk[order][:, order]
    pool_cells, steps = (1, SMALL_GRAPH_STEPS) if cells <= SMALL_GRAPH else (POOL_CELLS, LOW_PASS_STEPS)
    low_pass = _pools(walk, pool_cells) * np.float32(LOW_PASS_WEIGHT)
    while steps and low_pass.nnz <= MOST_ENTRIES * cells:
        low_pass, steps = low_pass @ walk, steps - 1
        low_pass.data[low_pass.data < FAINTEST_WEIGHT * low_pass.data.max(initial=0)] = 0
        low_pass.eliminate_zeros()

    def signed(block: np.ndarray) -> np.ndarray:
        pooled = (diffuse(low_pass, diffuse(walk, layer, steps)) for layer in layers(walk, block[order]))
        return np.vstack([block, *pooled])

    return signed, cells + COEFFICIENTS * low_pass.shape[0]


def _pools(walk: sparse.csr_array, size: int) -> sparse.csr_array:
    """Orthonormal rows that each add up a cluster of nearby cells. Cells with no neighbour are in none."""
    cells = walk.shape[0]
    centres = np.flatnonzero(np.diff(walk.indptr) > 1)[::size]
    if not len(centres):
        return sparse.csr_array((0, cells), dtype=np.float32)
    _, _, nearest = dijkstra(walk, indices=centres, unweighted=True, min_only=True, return_predecessors=True)
    members = np.flatnonzero(nearest >= 0)
    pool = np.searchsorted(centres, nearest[members])
    weights = np.bincount(pool)[pool] ** -0.5
    return sparse.csr_array((weights, (pool, members)), shape=(len(centres), cells), dtype=np.float32)


def _count_sketch(width: int, limit: int, rng: np.random.Generator) -> sparse.csr_array | None:
    if width <= limit:
        return None
    signs = rng.choice(np.array([-1, 1], np.float32), width)
    return sparse.csr_array((signs, (rng.permutation(width) % limit, np.arange(width))), shape=(limit, width))


def _principal_components(table: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Randomised subspace iteration (Halko, Martinsson and Tropp, 2011), which can stop between passes."""
    basis = rng.standard_normal((len(table), min(count + SPARE_COMPONENTS, *table.shape)), np.float32)
    for done in range(POWER_ITERATIONS):
        checkpoint("Reducing the features", done, POWER_ITERATIONS)
        basis = np.linalg.qr(table @ (basis.T @ table).T)[0]
    reduced = (basis.T @ table).astype(float)
    variances, axes = np.linalg.eigh(reduced @ reduced.T)
    components = ((basis @ axes) * np.sqrt(variances.clip(0)))[:, ::-1][:, :count]
    # Rounding, and so the number of threads, would decide the signs, and with them the surrogates.
    return np.ascontiguousarray(components * np.where(components.max(0) < -components.min(0), -1, 1))
