"""A short representative cycle for a class of a finished sweep.

A cycle represents a bar if it is the edge of birth plus a path of earlier edges, and the cocycle of every
class that outlives the bar counts it an even number of times: then it is filled at the death. Each such
class has a random 64-bit key, and an edge's *signature* is the XOR of the keys of the cocycles that hold it.
So the path must have the signature of the edge of birth, and we look for the shortest that has.
"""

from itertools import pairwise

import numpy as np

from ...compiled import inner_entry
from ...progress import checkpoint
from .filtration import ends
from .paths import Graph, shortest_path
from .persistence import BIRTH, GIVES_BIRTH, MERGES, RELATION_START, RELATION_STOP, Record

# A search among many holes could meet a point with ever more signatures. It keeps the first few.
SIGNATURES_PER_POINT = 16

State = tuple[int, int]
"""A point, and the signature of a path to it."""


class Tracer:
    """Traces the cycles of a sweep that has at least one class."""

    def __init__(self, record: Record, distances: np.ndarray) -> None:
        self._record, self._distances = record, distances
        n, count = record.n_points, record.classes[-1, BIRTH]
        self._starts, self._incident = np.zeros(n + 2, np.int64), np.empty((2 * count, 2), np.int32)
        self._sides = np.empty((count, 2), np.int32)
        _arrange(record, np.empty((n, n), np.int32), self._starts, self._incident, self._sides)
        self._keys = np.random.default_rng(0).integers(-(1 << 63), 1 << 63, len(record.classes))

    def closed_path(self, bar: int) -> np.ndarray:
        """The points round a representative, ending with the edge of birth the way that the phase grows."""
        record = self._record
        signatures = np.empty(record.classes[bar, BIRTH] + 1, np.int64)
        _sign(record, self._sides, self._keys[: bar + 1].copy(), signatures)
        graph = Graph(self._starts, self._incident, record.edges.lengths, signatures[:-1])
        goal, start = map(int, ends(record.edges, record.classes[bar, BIRTH]))
        path = shortest_path(graph, start, goal, signatures[-1], self._distances[goal], SIGNATURES_PER_POINT)
        if len(path):
            return path
        return np.array([point for point, _ in _tightened(graph, _along_tree(record, bar, signatures))])


def odd_edges(path: np.ndarray) -> np.ndarray:
    """The cycle of a closed path: its edges in order, without those that it takes there and back."""
    points = path.tolist()
    edges: dict[tuple[int, int], tuple[int, int]] = {}
    for u, v in zip(points, points[1:] + points[:1], strict=True):
        if edges.pop((min(u, v), max(u, v)), None) is None:
            edges[min(u, v), max(u, v)] = u, v
    return np.array(list(edges.values()))


@inner_entry
def _arrange(
    record: Record, numbers: np.ndarray, starts: np.ndarray, incident: np.ndarray, sides: np.ndarray
) -> None:
    """Fill in `Graph.starts`, `Graph.incident` and the sides at each apex, up to the last birth."""
    n, count = record.n_points, len(sides)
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


@inner_entry
def _sign(record: Record, sides: np.ndarray, of_class: np.ndarray, of_edge: np.ndarray) -> None:
    """Fill in the signature of each edge up to a bar's birth, just after its death.

    `of_class` has the keys of the classes up to the bar's, and is overwritten.
    """
    classes, bar = record.classes, len(of_class) - 1
    for i in range(bar + 1):
        if classes[i, RELATION_START] <= classes[bar, RELATION_START]:  # dead: the sum of older classes
            of_class[i] = 0
            for place in range(classes[i, RELATION_START] + 1, classes[i, RELATION_STOP]):
                of_class[i] ^= of_class[record.related[place]]
        of_edge[classes[i, BIRTH]] = of_class[i]
    for edge in range(len(of_edge)):
        if record.apexes[edge] == MERGES:
            of_edge[edge] = 0
        elif record.apexes[edge] != GIVES_BIRTH:
            of_edge[edge] = of_edge[sides[edge, 0]] ^ of_edge[sides[edge, 1]]


def _along_tree(record: Record, bar: int, signatures: np.ndarray) -> list[State]:
    """A path that always exists: through the spanning tree and the other births of the bar's relation."""
    import networkx as nx

    tree = nx.Graph([ends(record.edges, edge) for edge in np.flatnonzero(record.apexes == MERGES).tolist()])
    relation = record.related[record.classes[bar, RELATION_START] : record.classes[bar, RELATION_STOP]]
    births = record.classes[relation, BIRTH].tolist()
    path, signature = [], 0
    for here, there in pairwise([*births, births[0]]):
        points = nx.shortest_path(tree, ends(record.edges, here)[1], ends(record.edges, there)[0])
        path += [(int(point), signature) for point in points]
        signature ^= int(signatures[there])
    return path


def _tightened(graph: Graph, path: list[State]) -> list[State]:
    """Take the shortest way among the edges that touch the path, until that gains nothing."""
    import networkx as nx

    length = np.inf
    while True:
        checkpoint()
        corridor = nx.Graph()
        for point, signature in path:
            edges, others = graph.incident[graph.starts[point] : graph.starts[point + 1]].T
            edges = edges[edges < len(graph.signatures)]
            beyond = zip(others.tolist(), (graph.signatures[edges] ^ signature).tolist(), strict=False)
            for state, weight in zip(beyond, graph.lengths[edges].tolist(), strict=True):
                corridor.add_edge((point, signature), state, weight=weight)
        before, (length, path) = length, nx.bidirectional_dijkstra(corridor, path[0], path[-1])
        if length >= before:
            return path
