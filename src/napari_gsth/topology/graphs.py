"""Persistence of functions on a graph's nodes, where an edge enters with the higher of its ends."""

import numpy as np

from ..compiled import entry
from .union_find import root


def lower_star_pairs(values: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two arrays of nodes x functions, for `values` of that shape and rows of two nodes.

    The first has the node at which each node's component dies, or -1 if it never does. The second has
    how many cycles each node closes as it enters.
    """
    killers, cycles = np.full(values.shape, -1), np.zeros(values.shape, int)
    for function in range(values.shape[1]):
        order = np.argsort(values[:, function], kind="stable")
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        first, second = ranks[edges.T]
        later, earlier = np.maximum(first, second), np.minimum(first, second)
        entering = np.argsort(later)
        dies, closes = _sweep(later[entering], earlier[entering], len(order))
        killers[order, function], cycles[order, function] = np.where(dies < 0, -1, order[dies]), closes
    return killers, cycles


@entry
def _sweep(later: np.ndarray, earlier: np.ndarray, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    parents, dies, closes = np.arange(nodes), np.full(nodes, -1), np.zeros(nodes, np.int64)
    for edge in range(len(later)):
        one, other = root(parents, later[edge]), root(parents, earlier[edge])
        if one == other:
            closes[later[edge]] += 1
        else:
            parents[max(one, other)], dies[max(one, other)] = min(one, other), later[edge]
    return dies, closes
