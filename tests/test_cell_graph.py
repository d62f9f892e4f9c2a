import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.cell_graph import CellGraph

LABELS = [7, 2, 9, 4, 11]


@given(st.lists(st.tuples(st.integers(1, 12), st.integers(1, 12), st.floats(0.1, 5)), max_size=60))
def test_the_graph_is_that_of_networkx_without_strays_and_self_links(edges):
    expected = nx.empty_graph(LABELS)
    expected.add_weighted_edges_from(edge for edge in edges if len({*edge[:2]} & {*LABELS}) == 2)
    graph = CellGraph.of(LABELS, np.reshape(edges, (-1, 3)))
    assert np.array_equal(graph.adjacency.toarray(), nx.to_numpy_array(expected))
    assert sorted(map(sorted, graph.edges.tolist())) == sorted(map(sorted, expected.edges))
