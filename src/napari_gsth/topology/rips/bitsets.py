"""Sets of points for compiled code: each is one row of a table of 64-bit words."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ...compiled import inner

NONE = -1


@inner
def words_for(n_points: int) -> int:
    return (n_points + 63) >> 6


@inner
def holds(sets: np.ndarray, row: int, point: int) -> int:
    """1 if the set holds the point, else 0."""
    return (sets[row, point >> 6] >> (point & 63)) & 1


@inner
def add(sets: np.ndarray, row: int, point: int) -> None:
    sets[row, point >> 6] |= 1 << (point & 63)


@inner
def lowest(word: int, bits: int) -> int:
    """The lowest point among `bits`, the non-zero content of word number `word`."""
    return (word << 6) + trailing_zeros(bits)  # type: ignore[call-arg]


@inner
def first_common(sets: np.ndarray, u: int, v: int) -> int:
    """The lowest point that both sets hold, or NONE."""
    for word in range(sets.shape[1]):
        both = sets[u, word] & sets[v, word]
        if both:
            return lowest(word, both)
    return NONE
