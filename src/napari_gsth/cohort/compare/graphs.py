"""How well a graph neural network tells the groups apart, from the cell graph and what each cell does."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd

from ... import learn
from ...progress import track
from .learning import OUTER_FOLDS, accuracy, animal_folds
from .prediction import Prediction
from .samples import Sample


def predict_from_graphs(
    table: pd.DataFrame, samples: Sequence[Sample], truth: pd.Series, sizes_compare: bool, seed: int
) -> Prediction:
    """Held-out predictions of the groups in `truth`, and a final network's for the other samples."""
    features = pd.concat([pd.DataFrame(sample.cells) for sample in samples]).dropna(axis=1, how="all").columns
    features = features.drop([] if sizes_compare else ["transient_size"], errors="ignore")
    graphs = np.fromiter((_graph(sample, features) for sample in samples), object)
    known, new = truth.index.to_numpy(), table.index.difference(truth.index)
    targets, animals = pd.factorize(truth)[0], pd.factorize(table["pair"][known])[0]
    folds = animal_folds(targets, animals, OUTER_FOLDS, True, seed)
    predicted = pd.Series("", table.index, object)
    fits = [(known[train], known[test]) for train, test in folds]
    for train, test in track([*fits, (known, new)] if len(new) else fits, "Cross-validating the graphs"):
        network = learn.GraphClassifier(seed).fit(list(graphs[train]), truth[train].to_numpy(str))
        predicted[test] = network.predict(list(graphs[test]))
    scored = accuracy(truth.to_numpy(str), predicted[known].to_numpy(str), animals, len(folds), [])
    return Prediction(scored, truth, predicted, list(features), [])


def _graph(sample: Sample, features: pd.Index) -> nx.Graph:
    graph = nx.Graph()
    values = pd.DataFrame(sample.cells).reindex(columns=features).fillna(0).to_numpy()
    graph.add_nodes_from((place, {"features": row}) for place, row in enumerate(values))
    graph.add_edges_from(sample.edges.tolist())
    return graph
