"""The cell graph: cells are nodes, named by their labels, and neighbours share an edge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

NO_EDGES = np.empty((0, 2))


@dataclass(frozen=True, eq=False)
class CellGraph:
    labels: np.ndarray
    """Of the nodes, in the order of the traces' columns."""
    pairs: np.ndarray
    """Edges x 2: places among `labels`, the lower first, in ascending order."""
    weights: np.ndarray

    @classmethod
    def of(cls, labels: ArrayLike, edges: ArrayLike = NO_EDGES) -> "CellGraph":
        """From rows of source label, target label and perhaps weight.

        Edges to unknown labels, or from a cell to itself, are left out. Of repeated ones, the last counts.
        """
        labels, edges = np.asarray(labels, np.int64), np.asarray(edges)[::-1]
        ends = np.sort(pd.Index(labels).get_indexer(edges[:, :2].astype(int).ravel()).reshape(-1, 2))
        known = np.flatnonzero((ends[:, 0] >= 0) & (ends[:, 0] != ends[:, 1]))
        kept = known[np.unique(ends[known] @ (len(labels), 1), return_index=True)[1]]
        return cls(
            labels, ends[kept], edges[kept, 2].astype(float) if edges.shape[1] > 2 else np.ones(len(kept))
        )

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def edges(self) -> np.ndarray:
        """Edges x 2: the labels at their ends."""
        return self.labels[self.pairs]

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """Cells x cells, symmetric, with the edges' weights."""
        upper = sparse.coo_array((self.weights, self.pairs.T), shape=(len(self), len(self)))
        return sparse.csr_array(upper + upper.T)
