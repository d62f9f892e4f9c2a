"""A short representative cycle for a class of a finished sweep.

A cycle represents a bar if it is the edge of birth plus a path of earlier edges, and every class that
outlives the bar counts it an even number of times: then it is filled at the death. The shortest such path
is found by A* search over (point, signature), where a signature sums up the count of each such class.
"""

from typing import NamedTuple

import numpy as np

from .bitsets import NONE
from .compiled import entry, inner, step
from .filtration import ends
from .rips import BIRTH, GIVES_BIRTH, MERGES, RELATION_START, RELATION_STOP, Record

# A search among many holes could meet a point with ever more signatures. It keeps the nearest few.
SIGNATURES_PER_POINT = 16


class Graph(NamedTuple):
    """The edges up to the last birth, arranged for searching."""

    starts: np.ndarray  # for each point, where its edges begin in `incident`
    incident: np.ndarray  # (edge, far end), each point's in order of length
    sides: np.ndarray  # for an edge with an apex, the other two edges of that triangle
    keys: np.ndarray  # 64 random bits for each class; a signature is the XOR of those counted oddly


def search_graph(record: Record) -> Graph:
    """What `closed_path` needs, for all the classes of a sweep that has any."""
    keys = np.random.default_rng(0).integers(1 << 64, size=len(record.classes), dtype=np.uint64)
    return Graph(*_arrange(record), keys.view(np.int64))


def closed_path(record: Record, graph: Graph, distances: np.ndarray, bar: int) -> np.ndarray:
    """The points round a representative. It begins with the edge of birth, the way that the phase grows."""
    path = _shortest_path(record, graph, distances, bar, SIGNATURES_PER_POINT)
    return path if len(path) else _path_along_tree(record, bar)


def odd_edges(path: np.ndarray) -> np.ndarray:
    """The cycle of a closed path: its edges in order, without those that it takes there and back."""
    points = path.tolist()
    edges: dict[tuple[int, int], tuple[int, int]] = {}
    for u, v in zip(points, points[1:] + points[:1], strict=True):
        if edges.pop((min(u, v), max(u, v)), None) is None:
            edges[min(u, v), max(u, v)] = u, v
    return np.array(list(edges.values()))


@entry
def _arrange(record: Record) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n, count = record.n_points, record.classes[-1, BIRTH]
    starts, numbers = np.zeros(n + 2, np.int64), np.empty((n, n), np.int32)
    incident, sides = np.empty((2 * count, 2), np.int32), np.empty((count, 2), np.int32)
    for edge in range(count):
        for point in ends(record.edges, edge):
            starts[point + 2] += 1
    for point in range(n):
        starts[point + 2] += starts[point + 1]
    for edge in range(count):
        u, v = ends(record.edges, edge)
        for point, other in ((u, v), (v, u)):
            numbers[point, other] = edge
            incident[starts[point + 1], 0], incident[starts[point + 1], 1] = edge, other
            starts[point + 1] += 1
        apex = record.apexes[edge]
        if apex >= 0:
            sides[edge, 0], sides[edge, 1] = numbers[u, apex], numbers[v, apex]
    return starts, incident, sides


@step
def _signatures(record: Record, graph: Graph, bar: int) -> np.ndarray:
    """The signature of each edge up to the birth, just after the bar's death."""
    classes = record.classes
    of_class, of_edge = np.empty(bar + 1, np.int64), np.empty(classes[bar, BIRTH] + 1, np.int64)
    for i in range(bar + 1):
        of_class[i] = graph.keys[i]
        if classes[i, RELATION_START] <= classes[bar, RELATION_START]:  # dead: the sum of older classes
            of_class[i] = 0
            for place in range(classes[i, RELATION_START] + 1, classes[i, RELATION_STOP]):
                of_class[i] ^= of_class[record.related[place]]
        of_edge[classes[i, BIRTH]] = of_class[i]
    for edge in range(len(of_edge)):
        if record.apexes[edge] == MERGES:
            of_edge[edge] = 0
        elif record.apexes[edge] != GIVES_BIRTH:
            of_edge[edge] = of_edge[graph.sides[edge, 0]] ^ of_edge[graph.sides[edge, 1]]
    return of_edge


class _Search(NamedTuple):
    """A *state* is a point with a signature. Those of point p are numbered from p * width."""

    counts: np.ndarray  # for each point, its states
    signatures: np.ndarray
    walked: np.ndarray  # the length of the best path to the state
    previous: np.ndarray
    estimates: np.ndarray  # that length plus the straight way to the goal
    heap: np.ndarray  # the open states, least estimate first
    places: np.ndarray  # where each state is in the heap; NONE once closed


@entry
def _shortest_path(record: Record, graph: Graph, distances: np.ndarray, bar: int, width: int) -> np.ndarray:
    """The shortest representative that keeps to `width` signatures at each point; empty if there is none."""
    birth, size = np.int64(record.classes[bar, BIRTH]), record.n_points * width
    search = _Search(
        np.zeros(record.n_points, np.int64),
        np.empty(size, np.int64),
        np.empty(size),
        np.empty(size, np.int64),
        np.empty(size),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
    )
    last = _search(search, record, graph, _signatures(record, graph, bar), distances, birth, width)
    count, state = 0, last
    while state != NONE:
        count, state = count + 1, search.previous[state]
    path, state = np.empty(count, np.int64), last
    for i in range(count):
        path[(count - i) % count], state = state // width, search.previous[state]
    return path


@inner
def _search(
    search: _Search,
    record: Record,
    graph: Graph,
    signatures: np.ndarray,
    distances: np.ndarray,
    birth: int,
    width: int,
) -> int:
    """Walk on from the edge of birth, back to its first end with signature 0. Gives that state, or NONE."""
    goal, start = ends(record.edges, birth)
    n_open = _reach(search, 0, width, start, signatures[birth], NONE, 0.0, 0.0)
    while n_open:
        state = _close_first(search, n_open)
        n_open -= 1
        point = state // width
        if point == goal and search.signatures[state] == 0:
            return state
        for place in range(graph.starts[point], graph.starts[point + 1]):
            edge, other = graph.incident[place, 0], np.int64(graph.incident[place, 1])
            if edge >= birth:
                break
            signature = search.signatures[state] ^ signatures[edge]
            walked = search.walked[state] + record.edges.lengths[edge]
            n_open = _reach(search, n_open, width, other, signature, state, walked, distances[goal, other])
    return NONE


@inner
def _reach(
    search: _Search, n_open: int, width: int, point: int, signature: int, via: int, walked: float, left: float
) -> int:
    """Note a path to a state, if it is the best so far. Gives the number of open states."""
    state, stop = point * width, point * width + search.counts[point]
    while state < stop and search.signatures[state] != signature:
        state += 1
    if state == stop:
        if search.counts[point] == width:
            return n_open
        search.counts[point] += 1
        search.signatures[state], search.places[state] = signature, n_open
        n_open += 1
    elif search.places[state] == NONE or walked >= search.walked[state]:
        return n_open
    search.walked[state], search.estimates[state], search.previous[state] = walked, walked + left, via
    _rise(search, state, search.places[state])
    return n_open


@inner
def _rise(search: _Search, state: int, place: int) -> None:
    """Put a state in the heap, at the free `place` or above it."""
    while place and search.estimates[search.heap[(place - 1) >> 1]] > search.estimates[state]:
        parent = search.heap[(place - 1) >> 1]
        search.heap[place], search.places[parent] = parent, place
        place = (place - 1) >> 1
    search.heap[place], search.places[state] = state, place


@inner
def _close_first(search: _Search, n_open: int) -> int:
    """Take the state of least estimate out of the heap."""
    heap, first, place = search.heap, search.heap[0], 0
    while 2 * place + 2 < n_open:
        child = 2 * place + 1
        child += search.estimates[heap[child + 1]] < search.estimates[heap[child]]
        heap[place], search.places[heap[child]] = heap[child], place
        place = child
    if place < n_open - 1:
        _rise(search, heap[n_open - 1], place)
    search.places[first] = NONE
    return first


def _path_along_tree(record: Record, bar: int) -> np.ndarray:
    """A representative that always exists: the births of the bar's relation, joined through the tree."""
    import networkx as nx

    merges = np.flatnonzero(record.apexes == MERGES)
    tree = nx.Graph([ends(record.edges, edge) for edge in merges])
    relation = record.related[record.classes[bar, RELATION_START] : record.classes[bar, RELATION_STOP]]
    births = [ends(record.edges, edge) for edge in record.classes[relation, BIRTH]]
    path = []
    for (_, here), (there, _) in zip(births, births[1:] + births[:1], strict=True):
        path += nx.shortest_path(tree, here, there)
    return np.roll(np.array(path, np.int64), 1)
