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
from .blocks import BLOCK, multiply, new_blocks
from .scattering import COEFFICIENTS, EXACT_DEGREE, LOW_PASS_STEPS, Wavelets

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

# Of the wavelets' polynomials. The three fastest are exact, and the others within 2.1% of their peaks.
DEGREE = 11

SPARE_COMPONENTS = 12
POWER_ITERATIONS = 5


def frame_components(
    adjacency: sparse.csr_array, signals: Table, features: Features, *, seed: int
) -> np.ndarray:
    """Frames x components, strongest first. The coefficients of all frames are never held at once."""
    rng = np.random.default_rng(seed)
    describe, width = _describer(adjacency, features)
    sketch = _count_sketch(width, max(MAX_VALUES // len(signals), NARROWEST_SKETCH), rng)
    table = np.empty((width if sketch is None else sketch.shape[0], len(signals)), np.float32)

    def fill(start: int) -> None:
        block, part = describe(signals[start : start + BLOCK]), table[:, start : start + BLOCK]
        part[:] = (block if sketch is None else multiply(sketch, block))[:, : part.shape[1]]

    list(parallel_map(fill, range(0, len(signals), BLOCK), "Scattering"))
    table -= table.mean(1, keepdims=True)
    return _principal_components(table.T, COMPONENTS[features], rng)


def _describer(
    adjacency: sparse.csr_array, features: Features
) -> tuple[Callable[[np.ndarray], np.ndarray], int]:
    """A function from up to BLOCK frames x cells to a block of their features, and how many those are."""
    cells = adjacency.shape[0]
    if features == "traces":
        return (lambda frames: np.pad(frames, ((0, BLOCK - len(frames)), (0, 0))).T), cells
    order = reverse_cuthill_mckee(adjacency, symmetric_mode=True)
    wavelets = Wavelets(adjacency[order][:, order], EXACT_DEGREE if features == "published" else DEGREE)
    if features == "published":
        return (
            lambda frames: wavelets.coefficients(frames[:, order]).reshape(-1, BLOCK)
        ), COEFFICIENTS * cells
    walk = wavelets.walk
    pool_cells, steps = (1, SMALL_GRAPH_STEPS) if cells <= SMALL_GRAPH else (POOL_CELLS, LOW_PASS_STEPS)
    low_pass = _pools(walk, pool_cells) * np.float32(LOW_PASS_WEIGHT)
    while steps and low_pass.nnz <= MOST_ENTRIES * cells:
        low_pass, steps = low_pass @ walk, steps - 1
        low_pass.data[low_pass.data < FAINTEST_WEIGHT * low_pass.data.max(initial=0)] = 0
        low_pass.eliminate_zeros()
    width = cells + COEFFICIENTS * low_pass.shape[0]

    def signed(frames: np.ndarray) -> np.ndarray:
        block = new_blocks(1, width)[0]
        pooled = block[cells:].reshape(COEFFICIENTS, low_pass.shape[0], BLOCK)
        for index, layer in wavelets.layers(frames.take(order, axis=1)):
            if index == 0:
                block[:cells] = layer
            pooled[index] = multiply(low_pass, multiply(walk, layer, steps))
        return block

    return signed, width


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
