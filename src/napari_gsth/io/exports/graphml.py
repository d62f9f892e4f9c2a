"""The cell graph for Cytoscape, Gephi, igraph and networkx."""

from pathlib import Path

import networkx as nx
import pandas as pd

from ...result import Result
from ..atomic import replacing_file


def write_graphml(result: Result, path: str | Path) -> None:
    """Nodes are the cells' labels, with the columns of `cells.csv` and the names of their groups.

    The graph itself carries each loop's sentence, which says whether its columns mean anything.
    """
    summary = result.summary
    graph = nx.Graph(name=summary.name, finding=summary.finding)
    graph.graph |= {f"loop{loop.id}": loop.sentence for loop in result.loops}
    if summary.pixel_size_um:
        graph.graph["pixel_size_um"] = summary.pixel_size_um
    for label, columns in result.cells.set_index("label").to_dict("index").items():
        graph.add_node(label, **{name: value for name, value in columns.items() if pd.notna(value)})
    for group in result.annotations.groups:
        nx.set_node_attributes(graph, dict.fromkeys(group.labels, True), f"group {group.name}")
    graph.add_weighted_edges_from(result.edges[["source", "target", "weight"]].itertuples(index=False))
    with replacing_file(Path(path)) as scratch:
        nx.write_graphml(graph, scratch)
