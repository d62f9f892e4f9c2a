"""Exact Vietoris-Rips persistence in dimension 1, mod 2, in one sweep over the edges.

No triangle is ever listed. The triangles that a new edge uv completes are those with a point of its
*lune*, the common neighbours of u and v. Each live class keeps a cocycle: a set of edges that holds an
even number of the sides of every triangle.

- An empty lune: the edge joins two components, or else gives birth to a class whose cocycle is that edge.
- Otherwise one point of the lune, the *apex*, settles which cocycles the edge must join. Every other point
  has to agree, which `(row[u] ^ row[v]) & lune` tests for 64 triangles in each machine word.
- The classes on which a triangle disagrees are a *relation*: their sum is now filled. The youngest dies,
  and its cocycle is added to the others', which makes them cocycles again.

docs/exact-cycles.md gives the argument in full.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import as_int, inner, inner_entry, step
from ...errors import InputError
from ...progress import checkpoint
from ..union_find import root
from .bitsets import NONE, add, first_common, holds, lowest, words_for
from .cocycles import FULL, Cocycles, add_edge, clear, room_for_cocycles, substitute, touching
from .filtration import Edges, ends, sorted_edges

MERGES, GIVES_BIRTH = -1, -2  # in place of an apex, for an edge whose lune is empty
BIRTH, DEATH, RELATION_START, RELATION_STOP = range(4)  # columns of `classes`
N_CLASSES, N_RELATED = range(2)  # entries of `counts`
OUT_OF_ROOM = -1

# The most that the cocycles of the live classes may take.
COCYCLE_BYTES = 500_000_000
# Room for so many rows a point is tried first. Noise needs fewer than 32.
USUAL_ROWS = 256
# Rows of cocycles read between two checkpoints: a few hundredths of a second.
EFFORT_PER_SLICE = 1_000_000


class Record(NamedTuple):
    """What a finished sweep leaves: enough to rebuild the cycle and the cocycle of any class."""

    n_points: int
    edges: Edges
    apexes: np.ndarray  # for each edge
    classes: np.ndarray  # by age: the edges of birth and death, and the span of the relation in `related`
    related: np.ndarray  # the relations in order of time, each with its dying class first


class Sweep(NamedTuple):
    """A sweep in progress. The first three are as in `Record`."""

    apexes: np.ndarray
    classes: np.ndarray
    related: np.ndarray
    counts: np.ndarray
    neighbours: np.ndarray  # a bit set for each point
    parents: np.ndarray  # the components, as a union-find forest
    found: np.ndarray  # what `touching` gave for the current edge
    odd: np.ndarray  # some of those classes
    cocycles: Cocycles


def persistence(distances: np.ndarray) -> Record:
    """Sweep a distance matrix. It must be finite, symmetric, C-ordered float64, which is not checked."""
    n, edges = len(distances), sorted_edges(distances)
    most = min(n**3 + 1, COCYCLE_BYTES // (n // 8 + 64))  # a row is a bit a point, and its bookkeeping
    # Large arrays get huge pages, so that room which is hardly touched still costs megabytes in each call.
    for room in sorted({min(USUAL_ROWS * n + 1, most), most}):
        sweep, done = _new_sweep(n, len(edges.lengths), room), 0
        while 0 <= (done := _advance(sweep, edges, done, EFFORT_PER_SLICE)) < len(edges.lengths):
            checkpoint("Finding loops", done, len(edges.lengths))
        if done != OUT_OF_ROOM:
            break
    else:
        raise InputError(
            f"These {n:,} points have too many loops at once to follow in {COCYCLE_BYTES // 10**6} MB. "
            f"Set max_points to {n // 2:,}, or reduce the points to fewer dimensions."
        )
    record = _record_of(sweep, edges)
    return record._replace(classes=record.classes.copy(), related=record.related.copy())  # frees the room


@step
def small_persistence(distances: np.ndarray) -> Record:
    """The same for compiled code, in one go."""
    edges, room = sorted_edges(distances), 32 * len(distances) + 1  # several times what noise needs
    while True:
        sweep = _new_sweep(len(distances), len(edges.lengths), room)
        if _advance(sweep, edges, as_int(0), as_int(1 << 62)) != OUT_OF_ROOM:
            return _record_of(sweep, edges)
        room *= 4


@step
def _new_sweep(n_points: int, n_edges: int, room: int) -> Sweep:
    """Room for so many classes and rows of cocycles."""
    return Sweep(
        np.empty(n_edges, np.int32),
        np.empty((room, 4), np.int32),
        np.empty(room, np.int32),
        np.empty(2, np.int64),
        np.empty((n_points, words_for(n_points)), np.int64),
        np.empty(n_points, np.int64),
        np.empty((room, 3), np.int32),
        np.empty(room, np.int32),
        room_for_cocycles(n_points, room),
    )


@step
def _record_of(sweep: Sweep, edges: Edges) -> Record:
    classes, related = sweep.classes[: sweep.counts[N_CLASSES]], sweep.related[: sweep.counts[N_RELATED]]
    return Record(len(sweep.parents), edges, sweep.apexes, classes, related)


@inner_entry
def _advance(sweep: Sweep, edges: Edges, start: int, effort: int) -> int:
    """Add edges from `start` until about `effort` rows are read. Gives the next edge, or OUT_OF_ROOM."""
    if start == 0:
        clear(sweep.cocycles)
        sweep.counts[N_CLASSES] = sweep.counts[N_RELATED] = 0
        for point in range(len(sweep.parents)):
            sweep.parents[point] = point
            for word in range(sweep.neighbours.shape[1]):
                sweep.neighbours[point, word] = 0
    for edge in range(start, len(edges.lengths)):
        u, v = ends(edges, edge)
        apex = first_common(sweep.neighbours, u, v)
        if apex != NONE:
            sweep.apexes[edge] = apex
            effort -= 1 + _fill_lune(sweep, edge, u, v, apex)
        elif _merge(sweep.parents, u, v):
            sweep.apexes[edge] = MERGES
        else:
            sweep.apexes[edge] = GIVES_BIRTH
            _give_birth(sweep, edge, u, v)
        add(sweep.neighbours, u, v)
        add(sweep.neighbours, v, u)
        if sweep.cocycles.pool[FULL]:
            return OUT_OF_ROOM
        if effort < 0:
            return edge + 1
    return len(edges.lengths)


@inner
def _merge(parents: np.ndarray, u: int, v: int) -> bool:
    """Join the components of two points. False if they were one already."""
    u, v = root(parents, u), root(parents, v)
    parents[u] = v
    return u != v


@inner
def _give_birth(sweep: Sweep, edge: int, u: int, v: int) -> None:
    born = sweep.counts[N_CLASSES]
    if born == len(sweep.classes):
        sweep.cocycles.pool[FULL] = 1
        return
    sweep.counts[N_CLASSES] += 1
    sweep.classes[born, BIRTH] = edge
    sweep.cocycles.first_of_class[born] = 0
    sweep.odd[0] = born
    add_edge(sweep.cocycles, sweep.odd[:1], u, v)


@inner
def _fill_lune(sweep: Sweep, edge: int, u: int, v: int, apex: int) -> int:
    """Add the triangles on a new edge. Gives the effort that it took."""
    effort = 0
    while not sweep.cocycles.pool[FULL]:
        count = touching(sweep.cocycles, u, v, sweep.found)
        effort += count
        dissenter = _dissenter(sweep, count, u, v, apex)
        if dissenter == NONE:
            n_odd = 0
            for i in range(count):
                sweep.odd[n_odd] = sweep.found[i, 0]
                n_odd += _parity(sweep, i, apex)
            add_edge(sweep.cocycles, sweep.odd[:n_odd], u, v)
            break
        _kill_youngest(sweep, count, edge, apex, dissenter)
        effort += count * len(sweep.parents)
    return effort


@inner
def _parity(sweep: Sweep, i: int, point: int) -> int:
    """The value of the i-th class found on the path from u through `point` to v."""
    rows = sweep.cocycles.rows
    return holds(rows, sweep.found[i, 1], point) ^ holds(rows, sweep.found[i, 2], point)


@inner
def _dissenter(sweep: Sweep, count: int, u: int, v: int, apex: int) -> int:
    """A point of the lune that disagrees with the apex on some class, or NONE."""
    rows, near = sweep.cocycles.rows, sweep.neighbours
    for i in range(count):
        at_u, at_v, expected = sweep.found[i, 1], sweep.found[i, 2], -_parity(sweep, i, apex)
        dissent = 0
        for word in range(near.shape[1]):  # with no exit, so that it compiles to vector instructions
            dissent |= (rows[at_u, word] ^ rows[at_v, word] ^ expected) & near[u, word] & near[v, word]
        if dissent:
            for word in range(near.shape[1]):
                dissent = (rows[at_u, word] ^ rows[at_v, word] ^ expected) & near[u, word] & near[v, word]
                if dissent:
                    return lowest(word, dissent)
    return NONE


@inner
def _kill_youngest(sweep: Sweep, count: int, edge: int, apex: int, dissenter: int) -> None:
    """Record the relation that two points of a lune disagree on, and apply it."""
    start = stop = sweep.counts[N_RELATED]
    if start + count > len(sweep.related):
        sweep.cocycles.pool[FULL] = 1
        return
    for i in range(count):
        if _parity(sweep, i, apex) != _parity(sweep, i, dissenter):
            sweep.related[stop] = sweep.found[i, 0]
            stop += 1
    substitute(sweep.cocycles, sweep.related[start:stop])
    dying = sweep.related[start]
    sweep.classes[dying, DEATH] = edge
    sweep.classes[dying, RELATION_START], sweep.classes[dying, RELATION_STOP] = start, stop
    sweep.counts[N_RELATED] = stop
