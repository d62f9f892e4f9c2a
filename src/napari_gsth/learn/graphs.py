"""A graph neural network with a topological layer (TOGL), which sees pieces and cycles of any size."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import networkx as nx
import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from ..errors import InputError
from ..topology.graphs import lower_star_pairs
from .training import Model, seeded, tensor, train

WIDTH, FILTRATIONS = 16, 4
RATE = 0.02
# Graphs are drawn into a batch until it has about this many nodes.
BATCH_NODES = 10_000


class GraphClassifier(ClassifierMixin, Model):
    """Classifies whole graphs by their nodes' features, their neighbourhoods and their topology.

    Between two rounds of message passing, it learns four functions on the nodes, and takes the persistence
    of the graph under each. A node is told its own H0 bar, and the graph its pieces and its cycles.

    Parameters
    ----------
    random_state : int or None
        The same seed gives the same classifier.
    topology : bool
        Without the topological layer, it is a plain message-passing network.
    steps : int
        How many batches it is trained on.

    Attributes
    ----------
    classes_ : array
        The labels, in the order of the columns of `predict_proba`.

    References
    ----------
    Horn, De Brouwer, Moor, Moreau, Rieck and Borgwardt (2022). Topological graph neural networks. ICLR.

    Examples
    --------
    Every node of these graphs has two neighbours, so message passing alone cannot tell them apart.

    >>> import networkx as nx
    >>> from napari_gsth import learn
    >>> one, two = nx.cycle_graph(8), nx.disjoint_union(nx.cycle_graph(4), nx.cycle_graph(4))
    >>> model = learn.GraphClassifier(random_state=0).fit([one, two], ["one ring", "two rings"])
    >>> model.predict([two]).tolist()
    ['two rings']
    """

    def __init__(self, random_state: Any = None, *, topology: bool = True, steps: int = 150) -> None:
        self.random_state, self.topology, self.steps = random_state, topology, steps

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.layout_["classes"])

    def fit(self, X: Sequence[nx.Graph], y: ArrayLike) -> Self:
        """Learn from networkx graphs, whose nodes may each have a number or a vector named `features`."""
        graphs, (classes, labels) = _arrays(X), np.unique(np.asarray(y), return_inverse=True)
        if labels.shape != (len(graphs),) or len(classes) < 2:
            raise InputError("Give one label for each graph, and graphs of at least two classes.")
        features = np.vstack([graph.features for graph in graphs])
        size = max(BATCH_NODES * len(graphs) // len(features), 2)
        whole = _Batch.of(graphs) if size >= len(graphs) else None
        weights = tensor(1 / np.bincount(labels))  # a small class counts as much as a large one
        with seeded(self.random_state) as rng:
            self._start(features=features.shape[1], classes=classes.tolist())
            network: Any = self.network_
            network.mean.copy_(tensor(features.mean(0)))
            network.scale.copy_(tensor(np.where(np.ptp(features, axis=0) > 0, features.std(0), 1)))

            def loss() -> Tensor:
                drawn = np.arange(len(graphs)) if whole else rng.choice(len(graphs), size, replace=False)
                scores = network(whole or _Batch.of([graphs[one] for one in drawn]))
                return nn.functional.cross_entropy(scores, tensor(labels[drawn], torch.int64), weights)

            train(network, loss, self.steps, RATE, "Training the graph classifier")
        return self

    def predict_proba(self, X: Sequence[nx.Graph]) -> np.ndarray:
        """Graphs x classes."""
        check_is_fitted(self)
        graphs = _arrays(X)
        if graphs[0].features.shape[1] != self.layout_["features"]:
            raise InputError(f"Each node needs {self.layout_['features'] - 1} features, as in training.")
        with torch.no_grad():
            scores = torch.cat([self.network_(_Batch.of([graph])) for graph in graphs])
        return scores.softmax(1).cpu().numpy()

    def predict(self, X: Sequence[nx.Graph]) -> np.ndarray:
        """The likeliest class of each graph."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def _build(self, **layout: Any) -> nn.Module:
        return _Network(layout["features"], len(layout["classes"]), self.topology)


class _Graph(NamedTuple):
    features: np.ndarray
    """Nodes x features, of which the first is the degree."""
    edges: np.ndarray


def _arrays(graphs: Sequence[nx.Graph]) -> list[_Graph]:
    if not len(graphs) or not all(isinstance(graph, nx.Graph) and len(graph) for graph in graphs):
        raise InputError("Give a list of networkx graphs, each with at least one node.")
    found = []
    for graph in graphs:
        places = {node: place for place, node in enumerate(graph)}
        edges = np.array([(places[u], places[v]) for u, v in graph.edges() if u != v], int).reshape(-1, 2)
        try:
            own = np.array([np.ravel(row) for _, row in graph.nodes(data="features", default=())], float)
        except (TypeError, ValueError) as error:
            raise InputError("The features of every node must be equally many numbers.") from error
        found.append(_Graph(np.column_stack([np.bincount(edges.ravel(), minlength=len(own)), own]), edges))
    if len({one.features.shape[1] for one in found}) > 1 or not all(
        np.isfinite(one.features).all() for one in found
    ):
        raise InputError("Every node of every graph must have equally many features, all finite.")
    return found


class _Batch(NamedTuple):
    """Several graphs as one."""

    features: Tensor
    edges: np.ndarray
    neighbours: Tensor
    """A sparse matrix that averages over each node's neighbours."""
    graph: Tensor
    """The graph of each node."""
    sizes: Tensor

    @classmethod
    def of(cls, graphs: list[_Graph]) -> "_Batch":
        sizes = np.array([len(graph.features) for graph in graphs])
        features = np.vstack([graph.features for graph in graphs])
        edges = np.vstack(
            [one.edges + first for one, first in zip(graphs, sizes.cumsum() - sizes, strict=True)]
        )
        both_ways = np.vstack([edges, edges[:, ::-1]]).T
        shares = tensor(1 / features[both_ways[0], 0])
        neighbours = torch.sparse_coo_tensor(
            tensor(both_ways, torch.int64), shares, (len(features),) * 2, check_invariants=False
        )
        graph = tensor(np.repeat(np.arange(len(sizes)), sizes), torch.int64)
        return cls(tensor(features), edges, neighbours.coalesce(), graph, tensor(sizes))

    def totals(self, values: Tensor) -> Tensor:
        """Sums over the nodes of each graph."""
        return values.new_zeros(len(self.sizes), values.shape[1]).index_add(0, self.graph, values)


class _TopologicalLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.filtrations = nn.Sequential(nn.Linear(WIDTH, FILTRATIONS), nn.Sigmoid())
        self.bars = nn.Sequential(nn.Linear(3 * FILTRATIONS, WIDTH), nn.ReLU())

    def forward(self, nodes: Tensor, batch: _Batch) -> tuple[Tensor, Tensor]:
        """The nodes with their H0 bars added, and for each graph a summary of the bars that never die."""
        births = self.filtrations(nodes)
        killers, closed = lower_star_pairs(births.detach().cpu().numpy(), batch.edges)
        lasting, cycles = tensor(killers < 0), tensor(closed)
        deaths = births.gather(0, tensor(killers.clip(0), torch.int64)) * (1 - lasting) + lasting
        # Counts may differ a thousandfold between graphs, and by one where it matters.
        endless = [count * weight for count in (lasting, cycles) for weight in (1, births)]
        summary = batch.totals(torch.hstack(endless)).log1p()
        return nodes + self.bars(torch.hstack([births, deaths, lasting])), summary


class _Network(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, features: int, classes: int, topology: bool) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.first, self.second = nn.Linear(2 * features, WIDTH), nn.Linear(2 * WIDTH, WIDTH)
        self.topological = _TopologicalLayer() if topology else None
        width = WIDTH + 4 * FILTRATIONS if topology else WIDTH
        self.decide = nn.Sequential(nn.Linear(width, WIDTH), nn.Tanh(), nn.Linear(WIDTH, classes))

    def forward(self, batch: _Batch) -> Tensor:
        def pass_messages(layer: nn.Module, nodes: Tensor) -> Tensor:
            return layer(torch.hstack([nodes, batch.neighbours @ nodes])).relu()

        nodes, summaries = pass_messages(self.first, (batch.features - self.mean) / self.scale), []
        if self.topological is not None:
            nodes, summary = self.topological(nodes, batch)
            summaries.append(summary)
        means = batch.totals(pass_messages(self.second, nodes)) / batch.sizes[:, None]
        return self.decide(torch.hstack([means, *summaries]))
