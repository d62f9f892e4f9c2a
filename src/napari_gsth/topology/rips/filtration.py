"""The edges of a Vietoris-Rips filtration, in the order in which they appear."""

from typing import NamedTuple

import numpy as np

from ...compiled import entry, inner

# More buckets than this, filled at once, would not stay in the processor's cache.
MAX_BUCKETS = 2048
# Insertion sorts a run of this many edges faster than another round of buckets does.
SHORT_RUN = 24


class Edges(NamedTuple):
    """Edges by length, and equal lengths by their ends. An edge's number is its place here."""

    lengths: np.ndarray
    codes: np.ndarray  # both ends in one int32, so that sorting moves less memory


@inner
def ends(edges: Edges, edge: int) -> tuple[int, int]:
    code = edges.codes[edge]
    return (code >> 16) & 0xFFFF, code & 0xFFFF


@entry
def sorted_edges(distances: np.ndarray) -> Edges:
    """Every edge up to the enclosing radius, at which the complex is a cone and has no loop left."""
    n = len(distances)
    radius = _enclosing_radius(distances)
    lengths, codes = np.empty(n * (n - 1) // 2), np.empty(n * (n - 1) // 2, np.int32)
    count = 0
    for u in range(n):
        for v in range(u):
            lengths[count], codes[count] = distances[u, v], u << 16 | v
            count += distances[u, v] <= radius
    edges = Edges(lengths[:count], codes[:count])
    spare = Edges(np.empty(count), np.empty(count, np.int32))
    _sort_roughly(edges, spare, np.empty(MAX_BUCKETS + 1, np.int64), np.empty(count // 8 + 2, np.int64))
    _sort_by_insertion(edges)
    return edges


@inner
def _enclosing_radius(distances: np.ndarray) -> float:
    radius = np.inf
    for u in range(len(distances)):
        farthest = 0.0
        for v in range(len(distances)):
            farthest = max(farthest, distances[u, v])
            if farthest >= radius:
                break
        radius = min(radius, farthest)
    return radius


@inner
def _sort_roughly(edges: Edges, spare: Edges, limits: np.ndarray, runs: np.ndarray) -> None:
    """Split runs into buckets until each is short or of one length: linear time on ordinary data."""
    runs[0], runs[1], top = 0, len(edges.lengths), 2
    while top:
        top -= 2
        start, stop = runs[top], runs[top + 1]
        run = Edges(edges.lengths[start:stop], edges.codes[start:stop])
        begin = start
        for bucket in range(_split(run, spare, limits)):
            end = start + limits[bucket]
            if end - begin > SHORT_RUN:
                runs[top], runs[top + 1] = begin, end
                top += 2
            begin = end


@inner
def _split(run: Edges, spare: Edges, limits: np.ndarray) -> int:
    """Order a run by buckets of equal width. Gives their count, and the end of each in `limits`."""
    size, low, high = len(run.lengths), np.inf, 0.0
    for i in range(size):
        spare.lengths[i], spare.codes[i] = run.lengths[i], run.codes[i]
        low, high = min(low, run.lengths[i]), max(high, run.lengths[i])
    if low >= high:
        return 0
    last = min(size, MAX_BUCKETS) - 1
    for bucket in range(last + 2):
        limits[bucket] = 0
    for i in range(size):
        limits[int((spare.lengths[i] - low) / (high - low) * last) + 1] += 1
    for bucket in range(last):
        limits[bucket + 1] += limits[bucket]
    for i in range(size):
        bucket = int((spare.lengths[i] - low) / (high - low) * last)
        place = limits[bucket]
        run.lengths[place], run.codes[place] = spare.lengths[i], spare.codes[i]
        limits[bucket] = place + 1
    return last + 1


@inner
def _sort_by_insertion(edges: Edges) -> None:
    lengths, codes = edges
    for i in range(1, len(lengths)):
        length, code, place = lengths[i], codes[i], i
        while place > 0 and lengths[place - 1] > length:
            lengths[place], codes[place] = lengths[place - 1], codes[place - 1]
            place -= 1
        lengths[place], codes[place] = length, code
