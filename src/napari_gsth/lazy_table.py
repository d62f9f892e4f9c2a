"""Frames x cells tables that are too large to hold beside the table that they are worked out from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from .progress import parallel_map

Value = TypeVar("Value")
Index = slice | np.ndarray
"""A slice, a mask or an array of numbers."""

EVERY = slice(None)

MOST_HELD_VALUES = 2**26
"""256 MB. A smaller table is quicker to keep than to work out again."""

# A block of so many values stays in the processor's cache. One of fewer columns is slow to gather.
BLOCK_VALUES, FEWEST_COLUMNS = 2**18, 64


@dataclass(frozen=True, eq=False)
class LazyTable:
    """Float32 values that are worked out when they are read.

    It can be indexed on both axes, which are independent as in `np.ix_`, and multiplied with a matrix.
    """

    shape: tuple[int, ...]
    part: Callable[[Index, Index], np.ndarray]
    """From rows and columns to their values."""

    dtype = np.dtype(np.float32)
    __array_ufunc__ = None  # so that `array @ table` comes here, and no arithmetic makes a whole copy

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, where: Index | tuple[Index, Index]) -> np.ndarray:
        return self.part(*where) if isinstance(where, tuple) else self.part(where, EVERY)

    def __rmatmul__(self, weights: np.ndarray) -> np.ndarray:
        return by_columns(lambda cells: weights @ self[:, cells], self)

    def __matmul__(self, directions: np.ndarray) -> np.ndarray:
        return sum(
            over_columns(lambda cells: self[:, cells] @ directions[cells], self), np.zeros((), self.dtype)
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return self.write_to(np.empty(self.shape, dtype or self.dtype))

    def write_to(self, out: np.ndarray) -> np.ndarray:
        """Fill an array. It may be the table's source, if each column depends on its own alone."""
        list(over_columns(lambda cells: np.copyto(out[:, cells], self[:, cells]), self))
        return out


Table = np.ndarray | LazyTable


def held(table: LazyTable) -> Table:
    """The table as an array, unless that would be too large to hold."""
    return table if table.size > MOST_HELD_VALUES else np.asarray(table)


def part_of(table: Table, rows: Index, columns: Index) -> np.ndarray:
    """These rows of these columns, of either kind of table."""
    if isinstance(table, LazyTable) or isinstance(rows, slice) or isinstance(columns, slice):
        return table[rows, columns]
    return table[np.ix_(rows, columns)]


def over_columns(work: Callable[[slice], Value], table: Table, doing: str | None = None) -> Iterator[Value]:
    """Yield `work(columns)` for blocks of columns that cover the table, computed on several threads."""
    step = max(BLOCK_VALUES // max(len(table), 1), FEWEST_COLUMNS)
    return parallel_map(
        work, [slice(first, first + step) for first in range(0, table.shape[1] or 1, step)], doing
    )


def by_columns(work: Callable[[slice], np.ndarray], table: Table, doing: str | None = None) -> np.ndarray:
    """The same, joined along the last axis, which has a place for each column."""
    return np.concatenate(list(over_columns(work, table, doing)), axis=-1)
