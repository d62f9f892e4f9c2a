"""A cell's 3-D shape from one picture of it, learnt with a loss on the shape's topology."""

from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn
from torch.nn import functional

from ..errors import InputError
from ..progress import track
from .diagrams import cubical_diagrams, wasserstein
from .training import Model, seeded, tensor, train

WIDTH = 16
RATE = 0.01
# Volumes are shrunk to about this side for their diagrams, and so many of each batch have theirs taken.
DIAGRAM_SIDE, DIAGRAMS_IN_BATCH = 16, 2
MOST_SIDE = 256


def topological_loss(likelihood: Tensor, truth: Tensor) -> Tensor:
    """The squared Wasserstein distances between the superlevel diagrams of two images or volumes, summed.

    Both are framed with zeros, and a pixel that outshines them is added. So every piece makes a finite bar.
    """
    diagrams = []
    for image in (likelihood, truth):
        framed = functional.pad(image, (2, 1) * image.ndim)
        framed[(0,) * image.ndim] = 2
        diagrams.append(cubical_diagrams(-framed))
    return torch.stack([wasserstein(*pair) ** 2 for pair in zip(*diagrams, strict=True)]).sum()


class ShapeReconstructor(Model):
    """Predicts which voxels a cell fills from a 2-D picture of it and its mask.

    A small U-Net gives each pixel a column of likelihoods. Its loss is the cross-entropy, plus the distance
    between the persistence diagrams of the predicted and the true shape, as in Waibel and colleagues [1]_.

    Parameters
    ----------
    random_state : int or None
        The same seed gives the same model.
    topology : float
        The weight of the topological term. At 0 only voxels are compared.
    steps, batch_size : int
        How many batches it is trained on, and of how many cells.

    References
    ----------
    .. [1] Waibel, Atwell, Meier, Marr and Rieck (2022). Capturing shape information with multi-scale
       topological loss terms for 3D reconstruction. MICCAI.

    Examples
    --------
    >>> import numpy as np
    >>> from napari_gsth import learn
    >>> distance = np.linalg.norm(np.indices((8, 8, 8)) - 3.5, axis=0)
    >>> balls = np.array([distance < radius for radius in (2, 3, 4)])
    >>> pictures, masks = balls.sum(axis=1), balls.any(axis=1)
    >>> model = learn.ShapeReconstructor(random_state=0, steps=5).fit(pictures, masks, balls)
    >>> model.predict(pictures, masks).shape
    (3, 8, 8, 8)
    """

    def __init__(
        self, random_state: Any = None, *, topology: float = 0.01, steps: int = 400, batch_size: int = 8
    ) -> None:
        self.random_state, self.topology = random_state, topology
        self.steps, self.batch_size = steps, batch_size

    def fit(self, pictures: ArrayLike, masks: ArrayLike, shapes: ArrayLike) -> Self:
        """Learn from pictures and masks (cells x YX) and shapes (cells x ZYX, not zero inside the cell)."""
        inputs, shapes = _inputs(pictures, masks), np.asarray(shapes) != 0
        if shapes.ndim != 4 or shapes[:, :1].shape != inputs[:, :1].shape or shapes.shape[1] > MOST_SIDE:
            raise InputError(
                f"The shapes have the shape {shapes.shape}. Give a volume for each picture, of its rows and "
                f"columns and up to {MOST_SIDE} planes."
            )
        if min(self.steps, self.batch_size) < 1:
            raise InputError("Training needs at least one step, and one cell in a batch.")
        pooling = [-(-side // DIAGRAM_SIDE) for side in shapes.shape[1:]]
        with seeded(self.random_state) as rng:
            self._start(planes=shapes.shape[1])
            network: Any = self.network_
            network.mean.fill_(float(inputs[:, 0].mean()))
            network.scale.fill_(float(inputs[:, 0].std()) or 1)

            def loss() -> Tensor:
                chosen, flips = rng.randint(len(shapes), size=self.batch_size), rng.rand(2) < 0.5
                seen, truth = (
                    tensor(each[chosen]).flip((2 + np.flatnonzero(flips)).tolist())
                    for each in (inputs, shapes)
                )
                odds = network(seen)
                error = functional.binary_cross_entropy_with_logits(odds, truth)
                if not self.topology:
                    return error
                small = (
                    functional.avg_pool3d(each[:DIAGRAMS_IN_BATCH], pooling, ceil_mode=True)
                    for each in (odds.sigmoid(), truth)
                )
                return error + self.topology * torch.stack(list(map(topological_loss, *small))).mean()

            train(network, loss, self.steps, RATE, "Learning shapes")
        return self

    def predict_proba(self, pictures: ArrayLike, masks: ArrayLike) -> np.ndarray:
        """Cells x ZYX: the likelihood that each voxel is inside the cell. It is zero outside the mask."""
        check_is_fitted(self)
        inputs = _inputs(pictures, masks)
        with torch.no_grad():
            batches = track(np.array_split(inputs, -(-len(inputs) // self.batch_size)), "Predicting shapes")
            likely = [self.network_(tensor(batch)).sigmoid().cpu().numpy() for batch in batches]
        return np.concatenate(likely) * inputs[:, 1:]

    def predict(self, pictures: ArrayLike, masks: ArrayLike) -> np.ndarray:
        """Cells x ZYX: True inside the cell."""
        return self.predict_proba(pictures, masks) > 0.5

    def _build(self, **layout: Any) -> nn.Module:
        return _UNet(layout["planes"])


def _inputs(pictures: ArrayLike, masks: ArrayLike) -> np.ndarray:
    """Cells x (picture, mask) x YX."""
    try:
        inputs = np.stack([np.asarray(pictures), np.asarray(masks) != 0], axis=1).astype(np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The pictures and masks must be arrays of numbers, of one shape: {error}."
        ) from error
    if (
        inputs.ndim != 4
        or not inputs.size
        or max(inputs.shape[2:]) > MOST_SIDE
        or not np.isfinite(inputs).all()
    ):
        raise InputError(
            f"The pictures have the shape {np.shape(pictures)}. Give cells x rows x columns, all finite, "
            f"each cut out round one cell and up to {MOST_SIDE} pixels wide."
        )
    return inputs


class _UNet(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, planes: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(()))
        self.register_buffer("scale", torch.ones(()))
        self.down = nn.ModuleList(
            [_block(2, WIDTH, 1), _block(WIDTH, 2 * WIDTH, 2), _block(2 * WIDTH, 2 * WIDTH, 2)]
        )
        self.up = nn.ModuleList([_block(4 * WIDTH, 2 * WIDTH, 1), _block(3 * WIDTH, 2 * WIDTH, 1)])
        self.column = nn.Conv2d(2 * WIDTH, planes, 1)

    def forward(self, inputs: Tensor) -> Tensor:
        values, levels = torch.stack([(inputs[:, 0] - self.mean) / self.scale, inputs[:, 1]], 1), []
        for block in self.down:
            levels.append(values := block(values))
        for block, finer in zip(self.up, levels[-2::-1], strict=True):
            values = block(torch.cat([functional.interpolate(values, finer.shape[2:]), finer], 1))
        return self.column(values)


def _block(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU())
