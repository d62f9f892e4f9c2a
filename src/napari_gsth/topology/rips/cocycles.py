"""One cocycle mod 2 for each live class: a set of edges, kept as a bit set at each point that it touches.

A class that noise makes touches a few points, so thousands of them fit where full bit matrices would not.
Each bit set is a *row*. The rows at one point are chained, youngest class first, and so are the rows of
one class. Row 0 is empty: it ends every chain, and stands for a class at a point that it does not touch.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import as_int, inner, step
from .bitsets import NONE, add, words_for

OWNER, POINT, NEXT_AT_POINT, NEXT_OF_CLASS = range(4)  # columns of `links`
USED, FREED, FULL = range(3)  # entries of `pool`


class Cocycles(NamedTuple):
    rows: np.ndarray  # bit sets: the far ends of the class's edges at the point
    links: np.ndarray  # for each row: its class, its point, and the next row in each chain
    first_at_point: np.ndarray
    first_of_class: np.ndarray
    pool: np.ndarray  # rows ever used, the first of the chain of freed rows, and whether room ran out


@step
def room_for_cocycles(n_points: int, room: int) -> Cocycles:
    """Room for so many rows, to be cleared before use. Memory is touched only as they are used."""
    return Cocycles(
        np.empty((room, words_for(n_points)), np.int64),
        np.empty((room, 4), np.int32),
        np.empty(n_points, np.int32),
        np.empty(room, np.int32),
        np.empty(3, np.int64),
    )


@inner
def clear(cocycles: Cocycles) -> None:
    for point in range(len(cocycles.first_at_point)):
        cocycles.first_at_point[point] = 0
    for word in range(cocycles.rows.shape[1]):
        cocycles.rows[0, word] = 0
    cocycles.links[0, OWNER] = NONE
    cocycles.pool[USED], cocycles.pool[FREED], cocycles.pool[FULL] = 1, 0, 0


@inner
def touching(cocycles: Cocycles, u: int, v: int, found: np.ndarray) -> int:
    """List (class, row at u, row at v) for the classes at either point, youngest first. Gives the count."""
    links, count = cocycles.links, 0
    at_u, at_v = cocycles.first_at_point[u], cocycles.first_at_point[v]
    while at_u or at_v:
        owner = max(links[at_u, OWNER], links[at_v, OWNER])
        found[count, 0], found[count, 1], found[count, 2] = owner, 0, 0
        if links[at_u, OWNER] == owner:
            found[count, 1], at_u = at_u, links[at_u, NEXT_AT_POINT]
        if links[at_v, OWNER] == owner:
            found[count, 2], at_v = at_v, links[at_v, NEXT_AT_POINT]
        count += 1
    return count


@inner
def add_edge(cocycles: Cocycles, owners: np.ndarray, u: int, v: int) -> None:
    """Put an edge in the cocycles of some classes, given youngest first."""
    for _ in range(2):
        row = as_int(0)
        for i in range(len(owners)):
            row = _row(cocycles, as_int(owners[i]), u, row)
            add(cocycles.rows, row, v)
        u, v = v, u


@inner
def substitute(cocycles: Cocycles, relation: np.ndarray) -> None:
    """Add the first class's cocycle to those of the others, given youngest first, and free its rows."""
    rows, links, dying = cocycles.rows, cocycles.links, as_int(relation[0])
    source = as_int(cocycles.first_of_class[dying])
    while source and not cocycles.pool[FULL]:
        point, target = as_int(links[source, POINT]), source
        for i in range(1, len(relation)):
            target = _row(cocycles, as_int(relation[i]), point, target)
            for word in range(rows.shape[1]):
                rows[target, word] ^= rows[source, word]
        before, _ = _seek(cocycles, dying, point, as_int(0))
        _chain(cocycles, point, before, as_int(links[source, NEXT_AT_POINT]))
        links[source, NEXT_AT_POINT], cocycles.pool[FREED] = cocycles.pool[FREED], source
        source = as_int(links[source, NEXT_OF_CLASS])


@inner
def _seek(cocycles: Cocycles, owner: int, point: int, before: int) -> tuple[int, int]:
    """At a point, going on from the row `before`: the last row of a younger class (or 0), and the next."""
    row = as_int(cocycles.links[before, NEXT_AT_POINT] if before else cocycles.first_at_point[point])
    while cocycles.links[row, OWNER] > owner:
        before, row = row, as_int(cocycles.links[row, NEXT_AT_POINT])
    return before, row


@inner
def _chain(cocycles: Cocycles, point: int, before: int, row: int) -> None:
    if before:
        cocycles.links[before, NEXT_AT_POINT] = row
    else:
        cocycles.first_at_point[point] = row


@inner
def _row(cocycles: Cocycles, owner: int, point: int, before: int) -> int:
    """The row of a class at a point, made if need be. With no room left, FULL is set and all is void."""
    rows, links, pool = cocycles.rows, cocycles.links, cocycles.pool
    before, after = _seek(cocycles, owner, point, before)
    if links[after, OWNER] == owner:
        return after
    row = pool[FREED]
    if row:
        pool[FREED] = links[row, NEXT_AT_POINT]
    elif pool[USED] < len(rows):
        row = pool[USED]
        pool[USED] += 1
    else:
        pool[FULL] = 1
        return 0
    for word in range(rows.shape[1]):
        rows[row, word] = 0
    links[row, OWNER], links[row, POINT], links[row, NEXT_AT_POINT] = owner, point, after
    links[row, NEXT_OF_CLASS], cocycles.first_of_class[owner] = cocycles.first_of_class[owner], row
    _chain(cocycles, point, before, row)
    return row
