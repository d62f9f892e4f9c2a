import gudhi
import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.topology.graphs import lower_star_pairs


@given(st.integers(0, 10**6), st.integers(1, 15), st.integers(0, 25))
def test_a_graphs_bars_are_gudhis(seed, nodes, edges):
    graph, values = nx.gnm_random_graph(nodes, edges, seed), np.random.default_rng(seed).random(nodes)
    tree = gudhi.SimplexTree()
    for simplex in [*([node] for node in graph), *map(list, graph.edges)]:
        tree.insert(simplex, values[simplex].max())
    bars = tree.persistence(persistence_dim_max=True)
    killers, cycles = (
        part[:, 0] for part in lower_star_pairs(values[:, None], np.array(graph.edges, int).reshape(-1, 2))
    )
    deaths = np.where(killers < 0, np.inf, values[killers])
    ours = [(0, bar) for bar in zip(values, deaths, strict=True) if bar[1] > bar[0]]
    assert sorted(ours + [(1, (birth, np.inf)) for birth in np.repeat(values, cycles)]) == sorted(bars)
