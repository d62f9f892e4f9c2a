"""The lift of a class's cocycle from mod 2 to whole numbers of turns.

It starts from what is known: 1 on the edge of birth, and 0 on earlier edges, on the spanning tree and on
the births of the other live classes. A triangle with two known sides then settles its third. All values
are forced, so mod 2 they are the sweep's cocycle. Over the integers, triangles may disagree.
"""

import numpy as np

from ...compiled import inner, is_set, step
from .bitsets import NONE, add, first_common, words_for
from .filtration import ends
from .persistence import BIRTH, DEATH, MERGES, Record

# Just under a third of a turn, to allow for rounding.
LONG_SIDE = 0.33


@step
def lift(record: Record, bar: int, stop: int) -> np.ndarray:
    """Turns from point to point on the edges before `stop`; NaN where there is none, or none is forced."""
    n, birth = record.n_points, record.classes[bar, BIRTH]
    turns, known = np.empty((n, n), np.float32), np.empty((n, words_for(n)), np.int64)
    for u in range(n):
        for v in range(n):
            turns[u, v] = np.nan
        for word in range(known.shape[1]):
            known[u, word] = 0
    for i in range(bar, len(record.classes)):
        if record.classes[i, BIRTH] < stop <= record.classes[i, DEATH]:
            u, v = ends(record.edges, record.classes[i, BIRTH])
            _settle(turns, known, u, v, 1.0 if i == bar else 0.0)
    waiting, count = np.empty(stop, np.int32), 0
    for edge in range(len(record.apexes)):
        u, v = ends(record.edges, edge)
        if edge < birth or record.apexes[edge] == MERGES:
            _settle(turns, known, u, v, 0.0)
        elif edge < stop and np.isnan(turns[u, v]):
            waiting[count] = edge
            count += 1
    while True:
        left = _settle_by_triangles(record, turns, known, waiting[:count])
        if left == count:
            return turns
        count = left


@inner
def _settle_by_triangles(record: Record, turns: np.ndarray, known: np.ndarray, waiting: np.ndarray) -> int:
    """Settle the edges that can be, and move the others to the front. Gives how many those are."""
    left = 0
    for i in range(len(waiting)):
        u, v = ends(record.edges, waiting[i])
        apex = first_common(known, u, v)
        if apex == NONE:
            waiting[left] = waiting[i]
            left += 1
        else:
            _settle(turns, known, u, v, np.float64(turns[u, apex] - turns[v, apex]))
    return left


@inner
def _settle(turns: np.ndarray, known: np.ndarray, u: int, v: int, value: float) -> None:
    turns[u, v], turns[v, u] = value, -value
    add(known, u, v)
    add(known, v, u)


@inner
def is_cocycle(turns: np.ndarray, positions: np.ndarray, cancelled: np.ndarray) -> bool:
    """Whether the turns add up to 0 round every triangle.

    The sum is a whole number that smoothing leaves as it is. So a triangle can fail only if one of
    its smoothed sides spans a third of a turn, and few do.
    """
    for u in range(len(turns)):
        if is_set(cancelled):
            break
        for v in range(u):
            if abs(turns[u, v] + positions[v] - positions[u]) > LONG_SIDE:
                failures = 0
                for w in range(len(turns)):
                    failures += abs(turns[u, v] + turns[v, w] - turns[u, w]) > 0
                if failures:
                    return False
    return True
