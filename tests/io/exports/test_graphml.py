import networkx as nx
import pytest

from napari_gsth.io.exports.graphml import write_graphml


def test_networkx_reads_back_the_edges_places_phases_and_groups(result, tmp_path):
    write_graphml(result, tmp_path / "cells.graphml")
    graph = nx.read_graphml(tmp_path / "cells.graphml", node_type=int)
    assert set(map(frozenset, graph.edges)) == set(map(frozenset, result.edges[["source", "target"]].values))
    for column in ("x", "y", "loop1_phase"):
        assert list(nx.get_node_attributes(graph, column).values()) == pytest.approx(result.cells[column])
    assert nx.get_node_attributes(graph, "group <left>") == {2: True, 3: True}
    assert graph.graph["loop1"] == result.loops[0].sentence
