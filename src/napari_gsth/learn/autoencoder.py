"""A topological autoencoder: a map to few dimensions that keeps which points are joined to which."""

from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import minimum_spanning_tree
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from ..errors import InputError
from ..topology.rips.cycles import checked_table
from .training import Model, seeded, tensor, train

WIDTH = 64
RATE = 0.01


class TopologicalAutoencoder(TransformerMixin, Model):
    """An autoencoder whose code keeps the 0-dimensional persistence of each batch of points.

    The edges at which a batch's components merge form its minimum spanning tree. Beside the error of
    reconstruction, the loss asks that the tree of the points has the same lengths among their codes, and
    the tree of the codes the same lengths among the points.

    Parameters
    ----------
    n_components : int
        The dimensions of the code.
    random_state : int or None
        The same seed gives the same map.
    topology : float
        The weight of the topological term. At 0 this is a plain autoencoder.
    steps, batch_size : int
        How many batches it is trained on, and of how many points. The time does not grow with the data.

    References
    ----------
    Moor, Horn, Rieck and Borgwardt (2020). Topological autoencoders. ICML.

    Examples
    --------
    >>> import numpy as np
    >>> from napari_gsth import learn
    >>> points = np.random.default_rng(0).normal(size=(100, 6))
    >>> model = learn.TopologicalAutoencoder(2, random_state=0, steps=20).fit(points)
    >>> model.save("map.npz")
    >>> learn.TopologicalAutoencoder.load("map.npz").transform(points[:5]).shape
    (5, 2)
    """

    def __init__(
        self,
        n_components: int = 2,
        random_state: Any = None,
        *,
        topology: float = 1.0,
        steps: int = 2000,
        batch_size: int = 64,
    ) -> None:
        self.n_components, self.random_state = n_components, random_state
        self.topology, self.steps, self.batch_size = topology, steps, batch_size

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn the map from points x features."""
        points = tensor(checked_table(X))
        if min(len(points) - 1, self.batch_size - 1, self.n_components, self.steps) < 1:
            raise InputError(
                "An autoencoder needs two points or more, in batches of two or more, and a code."
            )
        with seeded(self.random_state) as rng:
            self._start(features=points.shape[1])
            network: Any = self.network_
            network.mean.copy_(points.mean(0))
            network.scale.fill_(float(points.var(0).mean().sqrt()) or 1)
            points = network.standardised(points)

            def loss() -> Tensor:
                batch = points[rng.randint(len(points), size=self.batch_size)]
                code = network.encoder(batch)
                error = (network.decoder(code) - batch).square().mean()
                if not self.topology:
                    return error
                # On this scale a typical point lies at 1 from the mean, whatever the number of features.
                return error + self.topology * _topological_loss(batch / batch.shape[1] ** 0.5, code)

            train(network, loss, self.steps, RATE, "Training the autoencoder")
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The code of each point, whether or not it was trained on."""
        check_is_fitted(self)
        points, network = tensor(checked_table(X)), self.network_
        if points.shape[1] != (features := self.layout_["features"]):
            raise InputError(f"The points have {points.shape[1]} features, but the map takes {features}.")
        with torch.no_grad():
            return network(points).cpu().numpy().astype(float)

    def _build(self, **layout: Any) -> nn.Module:
        return _Network(layout["features"], self.n_components)


class _Network(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, features: int, components: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(()))
        self.encoder = _perceptron(features, WIDTH, WIDTH, components)
        self.decoder = _perceptron(components, WIDTH, WIDTH, features)

    def standardised(self, points: Tensor) -> Tensor:
        return (points - self.mean) / self.scale

    def forward(self, points: Tensor) -> Tensor:
        return self.encoder(self.standardised(points))


def _perceptron(*widths: int) -> nn.Module:
    layers = [layer for sizes in pairwise(widths) for layer in (nn.Linear(*sizes), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def _topological_loss(points: Tensor, code: Tensor) -> Tensor:
    spaces = torch.cdist(points, points), torch.cdist(code, code)
    # To scipy, a length of 0 is no edge. Adding 1 to all leaves the tree as it is.
    trees = [minimum_spanning_tree(distances.detach().cpu().numpy() + 1).nonzero() for distances in spaces]
    first, second = np.hstack(trees)
    return (spaces[0][first, second] - spaces[1][first, second]).square().mean()
