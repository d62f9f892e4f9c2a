"""Geometric scattering of signals on the cell graph (Gao, Wolf and Hirn, 2019).

With the lazy walk P = (I + A D^-1) / 2 and wavelets W_j = P^(2^(j-1)) - P^(2^j), j = 1..5, a frame x
gives P^16 x, P^16 |W_j x|, and P^16 |W_k |W_j x|| for j < k: 16 numbers a cell. No power of P is ever
formed. The walk is applied step by step to a block of frames, so the cost is linear in the edges.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import ArrayLike
from scipy import sparse

from ..compiled import fastmath_entry
from ..errors import InputError
from ..progress import checkpoint, parallel_map
from ..topology.arguments import real_array

if TYPE_CHECKING:
    import networkx as nx

SCALES = 5
LOW_PASS_STEPS = 16
COEFFICIENTS = 1 + SCALES + SCALES * (SCALES - 1) // 2

BLOCK = 64
"""Frames walked together. Known at compile time, so that a row of the block stays in vector registers."""


def scatter(graph: "nx.Graph | ArrayLike | sparse.sparray", signals: ArrayLike) -> np.ndarray:
    """The 16 geometric scattering coefficients of each frame and cell.

    Parameters
    ----------
    graph : networkx.Graph or (cells, cells) array
        One node a cell, whose edges may have a `weight`; or an adjacency matrix, dense or sparse.
    signals : (frames, cells) array
        Columns are in the order of `graph.nodes`, or of the matrix's rows.

    Returns
    -------
    (frames, cells, 16) float32 array
        Order zero, then j = 1..5, then (j, k) = (1, 2), (1, 3) ... (4, 5).

    References
    ----------
    Gao, Wolf and Hirn (2019). Geometric scattering for graph data analysis. Proceedings of the 36th
    International Conference on Machine Learning, PMLR 97, 2122-2131.

    Examples
    --------
    Order zero spreads a signal over the graph, here three cells that all touch.

    >>> coefficients = scatter([[0, 1, 1], [1, 0, 1], [1, 1, 0]], [[3, 0, 0]])
    >>> coefficients.shape, coefficients[0, :, 0].round(3).tolist()
    ((1, 3, 16), [1.0, 1.0, 1.0])
    """
    walk, signals = lazy_walk(_adjacency(graph)), real_array(signals, "signals")
    if signals.ndim != 2 or signals.shape[1] != walk.shape[0] or not signals.size:
        raise InputError(
            f"The signals have shape {signals.shape}, but the graph has {walk.shape[0]} cells. "
            "Give one row a frame and one column a cell."
        )
    if not np.isfinite(signals).all():
        raise InputError("The signals hold NaN or infinity. Fill or drop those frames first.")
    out = np.empty((*signals.shape, COEFFICIENTS), np.float32)

    def fill(start: int) -> None:
        part = out[start : start + BLOCK]
        for index, layer in enumerate(coefficients(walk, as_block(signals[start : start + BLOCK]))):
            part[..., index] = layer.T[: len(part)]

    list(parallel_map(fill, range(0, len(signals), BLOCK), "Scattering"))
    return out


def _adjacency(graph: "nx.Graph | ArrayLike | sparse.sparray") -> sparse.csr_array:
    import networkx as nx

    matrix: Any = graph
    if isinstance(graph, nx.Graph):
        matrix = nx.to_scipy_sparse_array(graph, dtype=float) if len(graph) else np.empty((0, 0))
    elif not sparse.issparse(graph):
        matrix = real_array(matrix, "adjacency matrix")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"The adjacency matrix has shape {matrix.shape}. Give cells x cells.")
    adjacency = sparse.csr_array(matrix, dtype=float)
    if not np.isfinite(adjacency.data).all() or (adjacency.data < 0).any():
        raise InputError("An edge's weight is negative, NaN or infinite. Give weights of 0 or more.")
    return adjacency


def lazy_walk(adjacency: sparse.csr_array) -> sparse.csr_array:
    """P = (I + A D^-1) / 2. A cell with no neighbours keeps its own signal."""
    degree = adjacency.sum(0)
    alone = degree == 0
    walk = (sparse.diags_array(1.0 + alone) + adjacency @ sparse.diags_array(1 / (degree + alone))) / 2
    return sparse.csr_array(walk, dtype=np.float32)


def as_block(signals: np.ndarray) -> np.ndarray:
    """Up to BLOCK frames x cells as cells x BLOCK, padded with zeros."""
    block = np.zeros((signals.shape[1], BLOCK), np.float32)
    block[:, : len(signals)] = signals.T
    return block


def coefficients(walk: sparse.csr_array, block: np.ndarray) -> Iterator[np.ndarray]:
    """The 16 coefficients of a block, one at a time."""
    return (diffuse(walk, layer, LOW_PASS_STEPS) for layer in layers(walk, block))


def layers(walk: sparse.csr_array, block: np.ndarray) -> Iterator[np.ndarray]:
    """The same before the low-pass: x, each |W_j x|, and each |W_k |W_j x||."""
    yield block
    first = list(_moduli(walk, block, 1))
    yield from first
    for j, layer in enumerate(first[:-1], 1):
        yield from _moduli(walk, layer, j + 1)


def diffuse(walk: sparse.csr_array, block: np.ndarray, steps: int = 1) -> np.ndarray:
    """P^steps applied to a block. For one step, the matrix need not be square."""
    checkpoint()
    rows, columns = walk.indptr.astype(np.uint32), walk.indices.astype(np.uint32)
    return _walk(rows, columns, walk.data, block, steps) if steps else block


def _moduli(walk: sparse.csr_array, block: np.ndarray, first_scale: int) -> Iterator[np.ndarray]:
    """|W_j x| from this j on."""
    fine = diffuse(walk, block, 2 ** (first_scale - 1))
    for j in range(first_scale, SCALES + 1):
        coarse = diffuse(walk, fine, 2 ** (j - 1))
        fine -= coarse
        yield np.abs(fine, out=fine)
        fine = coarse


@intrinsic
def _row_on_the_stack(_: Any) -> tuple[Any, Callable[..., Any]]:
    """Room for BLOCK float32. The compiler keeps it in registers, which makes the walk four times as fast."""

    def allocate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(types.float32), size=BLOCK)

    return types.CPointer(types.float32)(), allocate


@fastmath_entry
def _walk(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, block: np.ndarray, steps: int
) -> np.ndarray:
    """Indices are unsigned, as the check for a negative one would keep the loops from being vectorised."""
    total: Any = _row_on_the_stack()  # type: ignore[call-arg]
    now, buffers = block, np.empty((2, len(rows) - 1, BLOCK), np.float32)
    for step in range(steps):
        after = buffers[step % 2]
        source, target = now.ravel(), after.ravel()
        for cell in range(len(after)):
            for frame in range(BLOCK):
                total[frame] = 0
            for entry in range(rows[cell], rows[cell + 1]):
                weight, neighbour = weights[entry], np.uint64(columns[entry]) * np.uint64(BLOCK)
                for frame in range(BLOCK):
                    total[frame] += weight * source[neighbour + np.uint64(frame)]
            for frame in range(BLOCK):
                target[np.uint64(cell * BLOCK + frame)] = total[frame]
        now = after
    return now
