"""The shortest path with a given signature, by A* search.

Each edge has a 64-bit *signature*, and a path's is the XOR of its edges'. A *state* is a point together
with the signature of a path that leads to it.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import as_int, inner, inner_entry
from .bitsets import NONE


class Graph(NamedTuple):
    """The edges below some number, with a signature for each."""

    starts: np.ndarray  # for each point, where its edges begin in `incident`
    incident: np.ndarray  # (edge, far end), each point's in order; may go on past the edges in use
    lengths: np.ndarray
    signatures: np.ndarray  # there are as many edges in use as signatures


class _Search(NamedTuple):
    width: int  # the states of point p are numbered from p * width
    to_goal: np.ndarray  # for each point, the straight way to the goal
    counts: np.ndarray  # for each point, its states
    signatures: np.ndarray
    previous: np.ndarray
    heap: np.ndarray  # the open states, least estimate first
    places: np.ndarray  # where each state is in the heap; NONE once closed
    walked: np.ndarray  # the length of the best path to the state
    estimates: np.ndarray  # that length plus the straight way to the goal


def shortest_path(
    graph: Graph, start: int, goal: int, signature: int, to_goal: np.ndarray, width: int
) -> np.ndarray:
    """The points from `start` to `goal`, keeping `width` states at each point. Empty if that is too few."""
    size = len(to_goal) * width
    search = _Search(
        width,
        to_goal,
        np.zeros(len(to_goal), np.int64),
        *np.empty((4, size), np.int64),
        *np.empty((2, size)),
    )
    states, state = [], _search(search, graph, start, goal, signature)
    while state != NONE:
        states.append(state)
        state = search.previous[state]
    return np.array(states[::-1], np.int64) // width


@inner_entry
def _search(search: _Search, graph: Graph, start: int, goal: int, signature: int) -> int:
    """The state in which the path arrives, or NONE."""
    n_open = _reach(search, as_int(0), start, as_int(0), as_int(NONE), 0.0)
    while n_open:
        state = _close_first(search, n_open)
        n_open -= 1
        point = state // search.width
        if point == goal and search.signatures[state] == signature:
            return state
        for place in range(graph.starts[point], graph.starts[point + 1]):
            edge, other = graph.incident[place, 0], as_int(graph.incident[place, 1])
            if edge >= len(graph.signatures):
                break
            walked = search.walked[state] + graph.lengths[edge]
            n_open = _reach(
                search, n_open, other, search.signatures[state] ^ graph.signatures[edge], state, walked
            )
    return NONE


@inner
def _reach(search: _Search, n_open: int, point: int, signature: int, via: int, walked: float) -> int:
    """Note a path to a state, if it is the best so far. Gives the number of open states."""
    state = point * search.width
    stop = state + search.counts[point]
    while state < stop and search.signatures[state] != signature:
        state += 1
    if state == stop:
        if search.counts[point] == search.width:
            return n_open
        search.counts[point] += 1
        search.signatures[state], search.places[state] = signature, n_open
        n_open += 1
    elif search.places[state] == NONE or walked >= search.walked[state]:
        return n_open
    search.walked[state], search.previous[state] = walked, via
    search.estimates[state] = walked + search.to_goal[point]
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
