"""The user's own cell graph, as an edge list or an adjacency matrix."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ..refusals import some
from .table import find_column, numbers_in, read_table_or_array

_ENDS = (
    ("source", "target"),
    ("from", "to"),
    ("pre", "post"),
    ("cell1", "cell2"),
    ("cell a", "cell b"),
    ("node1", "node2"),
    ("i", "j"),
    ("u", "v"),
)


def read_edges(path: str | PathLike[str], labels: Any, names: Sequence[str] | None = None) -> np.ndarray:
    """Rows of (source label, target label, weight), each pair of cells once.

    An edge list gives cells by label or by name. A matrix has a row and a column for each cell, in the order
    of `labels` unless its header says otherwise. The graph has no direction: where both directions are given,
    the larger weight counts. Edges from a cell to itself, and weights of zero, are left out.
    """
    path = Path(path)
    labels = np.asarray(labels, int)
    table = read_table_or_array(path)
    cells = _Cells(path, labels, names)
    if [dtype.kind for dtype in table.dtypes] == ["O", "O"] and cells.lookup(list(table.columns)) is not None:
        table = pd.DataFrame([list(table.columns), *table.to_numpy()])  # a first edge, not a header
    if (matrix := _as_matrix(table, cells)) is not None:
        order, weights = matrix
        rows, columns = np.nonzero(weights)
        return _undirected(path, order[rows], order[columns], weights[rows, columns])
    source, target, weight = _list_columns(table, path, len(labels))
    weights = np.ones(len(table)) if weight is None else numbers_in(table, weight, path)
    codes, named = pd.factorize(pd.concat([table[source], table[target]]), use_na_sentinel=False)
    ends = cells.labels_of(named.tolist())[codes]
    return _undirected(path, ends[: len(table)], ends[len(table) :], weights)


class _Cells:
    """Looks cells up by name or by label."""

    def __init__(self, path: Path, labels: np.ndarray, names: Sequence[str] | None) -> None:
        self.path, self.labels = path, labels
        self._by_name = dict(zip(names, labels, strict=True)) if names is not None and len(names) else {}
        self._by_label = {str(label): label for label in labels}

    def lookup(self, cells: Sequence[Any]) -> np.ndarray | None:
        keys = [_key(cell) for cell in cells]
        known = next((known for known in (self._by_name, self._by_label) if known.keys() >= set(keys)), None)
        return None if known is None else np.array([known[key] for key in keys], int)

    def labels_of(self, cells: Sequence[Any]) -> np.ndarray:
        if (found := self.lookup(cells)) is not None:
            return found
        keys = dict.fromkeys(map(_key, cells))
        unknown = [f"'{key}'" for key in keys if key not in self._by_name and key not in self._by_label]
        raise InputError(
            f"{self.path} has edges to cells that the recording does not have: {some(unknown or keys)}. "
            f"Give all cells by name, or all by label; labels count from 1, and here are {some(self.labels)}."
        )


def _key(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _as_matrix(table: pd.DataFrame, cells: _Cells) -> tuple[np.ndarray, np.ndarray] | None:
    """The labels in the order of a square table's rows, and its weights; or None for an edge list."""
    count = len(table)
    if table.shape[1] not in (count, count + 1) or count < 2:
        return None
    columns = list(table.columns[-count:])
    headed = not isinstance(table.columns, pd.RangeIndex)
    order = cells.lookup(columns) if headed else None
    if order is None:
        listed = headed and _named_ends(table) is not None and (count != len(cells.labels) or count <= 4)
        # Two or three edges make a square table too, but only a matrix holds zeros.
        if listed or (table.shape[1] <= 3 and not (table[columns] == 0).any(axis=None)):
            return None
        if count != len(cells.labels):
            raise InputError(
                f"{cells.path} is a {count} x {count} matrix, but there are {len(cells.labels)} cells. "
                "Give it a row and a column for each cell."
            )
        # Columns that are merely numbered, as 0, 1 or V1, V2 or cell1, cell2, go by their order.
        numbers = [re.sub(r"^\D*", "", str(column)) for column in columns]
        worded = not any(numbers == [str(n + first) for n in range(count)] for first in (0, 1))
        order = cells.labels_of(columns) if worded else cells.labels
    weights = np.nan_to_num(
        np.column_stack([numbers_in(table, column, cells.path, complete=False) for column in columns]),
        posinf=np.inf,
    )
    rows = cells.lookup(list(table.iloc[:, 0])) if table.shape[1] > count else None
    if rows is not None and set(rows) == set(order):
        weights = weights[np.argsort(rows)[np.argsort(np.argsort(order))]]
    return order, weights


def _named_ends(table: pd.DataFrame) -> tuple[Any, Any] | None:
    pairs = ((find_column(table, source), find_column(table, target)) for source, target in _ENDS)
    return next((pair for pair in pairs if None not in pair), None)


def _list_columns(table: pd.DataFrame, path: Path, count: int) -> tuple[Any, Any, Any]:
    weight = find_column(table, "weight", "weights", "strength", "w", "value", "correlation", "synapses")
    if ends := _named_ends(table):
        return *ends, weight
    columns = [column for column in table.columns if column not in ("", weight)]
    if len(columns) == 2:
        return columns[0], columns[1], weight
    if len(columns) == 3 and not isinstance(columns[2], str):
        return columns[0], columns[1], columns[2]
    raise InputError(
        f"{path} has {len(table)} rows and the columns {some(table.columns)}. A graph is a list with the "
        f"columns source,target or source,target,weight, or a matrix of {count} x {count} cells."
    )


def _undirected(path: Path, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    edges = pd.DataFrame(
        {"low": np.minimum(sources, targets), "high": np.maximum(sources, targets), "weight": weights}
    )
    edges = edges[(edges.low != edges.high) & (edges.weight != 0)]
    if len(wrong := edges[(edges.weight < 0) | np.isinf(edges.weight)]):
        low, high, weight = wrong.iloc[0]
        raise InputError(
            f"{path} gives the cells {low:.0f} and {high:.0f} the weight {weight:g}. Weights must be "
            "positive and finite: set the others to 0, or take their absolute values."
        )
    if edges.empty:
        raise InputError(f"{path} holds no edge between two cells. Check that it is the right file.")
    return edges.groupby(["low", "high"], as_index=False).max().to_numpy(float)
