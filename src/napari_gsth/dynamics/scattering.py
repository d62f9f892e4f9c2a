"""Geometric scattering of signals on the cell graph (Gao, Wolf and Hirn, 2019).

With the lazy walk P = (I + A D^-1) / 2 and wavelets W_j = P^(2^(j-1)) - P^(2^j), j = 1..5, a frame x
gives P^16 x, P^16 |W_j x|, and P^16 |W_k |W_j x|| for j < k: 16 numbers a cell. No power of P is ever
formed. With M = A D^-1, P^n = sum over k from -n to n of binom(2n, n + k) / 4^n T_|k|(M), so one Chebyshev
recurrence on a block of frames gives all five wavelets (Hammond, Vandergheynst and Gribonval, 2011).
"""

from collections.abc import Iterator
from math import comb
from threading import local
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..errors import InputError
from ..progress import checkpoint, parallel_map
from ..topology.arguments import real_array
from .blocks import BLOCK, filter_moduli, multiply, new_blocks

if TYPE_CHECKING:
    import networkx as nx

SCALES = 5
LOW_PASS_STEPS = 16
COEFFICIENTS = 1 + SCALES + SCALES * (SCALES - 1) // 2

EXACT_DEGREE = 2**SCALES
"""Of the slowest wavelet as a polynomial. The kernel needs one less than a multiple of three."""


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
    adjacency, signals = _adjacency(graph), real_array(signals, "signals")
    if signals.ndim != 2 or signals.shape[1] != adjacency.shape[0] or not signals.size:
        raise InputError(
            f"The signals have shape {signals.shape}, but the graph has {adjacency.shape[0]} cells. "
            "Give one row a frame and one column a cell."
        )
    if not np.isfinite(signals).all():
        raise InputError("The signals hold NaN or infinity. Fill or drop those frames first.")
    wavelets, out = Wavelets(adjacency), np.empty((*signals.shape, COEFFICIENTS), np.float32)

    def fill(start: int) -> None:
        part = out[start : start + BLOCK]
        part[:] = wavelets.coefficients(signals[start : start + BLOCK]).T[: len(part)]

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


class Wavelets:
    """The wavelets of one graph, as polynomials of this degree. Several threads may use them at once.

    A block is cells x BLOCK frames. It is quickest where neighbours are near each other in the cells' order.
    """

    def __init__(self, adjacency: sparse.csr_array, degree: int = EXACT_DEGREE) -> None:
        degrees = adjacency.sum(0)
        alone = degrees == 0  # such a cell keeps its own signal
        hop = sparse.diags_array(1.0 * alone) + adjacency @ sparse.diags_array(1 / (degrees + alone))
        self.walk = sparse.csr_array((sparse.eye_array(len(degrees)) + hop) / 2, dtype=np.float32)
        self._hop = sparse.csr_array(hop, dtype=np.float32)
        self._bandwidth = int(np.abs(np.subtract(*self._hop.nonzero())).max(initial=1))
        self._terms = -np.diff([_chebyshev_terms(2**j, degree) for j in range(SCALES + 1)], axis=0).astype(
            np.float32
        )
        self._thread = local()

    def coefficients(self, frames: np.ndarray) -> np.ndarray:
        """The 16 blocks of coefficients of up to BLOCK frames x cells."""
        blocks = np.empty((COEFFICIENTS, frames.shape[1], BLOCK), np.float32)
        for place, layer in self.layers(frames):
            blocks[place] = multiply(self.walk, layer, LOW_PASS_STEPS)
        return blocks

    def layers(self, frames: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """x, each |W_j x| and each |W_k |W_j x||, after its place among the 16. Later ones overwrite them."""
        if not hasattr(self._thread, "blocks"):
            self._thread.blocks = new_blocks(2 + SCALES, frames.shape[1])
        work, moduli = np.split(self._thread.blocks, [2])
        work[0, :, : len(frames)], work[0, :, len(frames) :] = frames.T, 0
        yield 0, work[0]
        yield from enumerate(self._moduli(work, moduli), 1)
        place = COEFFICIENTS
        for j in range(SCALES - 1, 0, -1):  # each takes the room of the slower scales, which are done with
            work[0], place = moduli[j - 1], place - (SCALES - j)
            yield from enumerate(self._moduli(work, moduli[j:]), place)

    def _moduli(self, work: np.ndarray, out: np.ndarray) -> np.ndarray:
        """|W_j x| of the first block of `work`, for as many of the slowest scales as `out` has blocks."""
        checkpoint()
        filter_moduli(self._hop, self._bandwidth, self._terms[-len(out) :], work, out)
        return out


def _chebyshev_terms(power: int, degree: int) -> np.ndarray:
    """Of P^power. The last takes in those beyond it, so that a constant stays constant."""
    terms = np.array([comb(2 * power, power + k) / 4**power * (2 if k else 1) for k in range(degree + 1)])
    terms[-1] += (1 - terms.sum()) * (power > degree)
    return terms
