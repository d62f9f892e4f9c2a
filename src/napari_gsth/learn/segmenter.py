"""Training the cell detector, whose weights the package then runs in numpy."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .shapes import DIAGRAMS_IN_BATCH, topological_loss
from .training import device, tensor, train

Batch = tuple[np.ndarray, np.ndarray]
"""Views, and at half their resolution the confidence wanted, its weight, the way to the centre, the rays."""


class Detector(nn.Module):
    """The network of `imaging.segmentation.network`, starting from weights in that module's layout."""

    def __init__(self, weights: dict[str, np.ndarray], dilations: Sequence[int]) -> None:
        super().__init__()
        self.weights = nn.ParameterDict({name: tensor(values) for name, values in weights.items()})
        self.dilations = dilations

    def forward(self, views: Tensor) -> Tensor:
        """From views x rows x columns x channels to predictions in the same order."""
        values = self._convolve(views.permute(0, 3, 1, 2), 0, stride=2, padding=1).relu()
        for layer, gap in enumerate(self.dilations, 1):
            values = values + self._convolve(values, layer, padding=gap, dilation=gap).relu()
            if f"context{layer}" in self.weights:
                values = values + (values.mean((2, 3)) @ self.weights[f"context{layer}"].T)[..., None, None]
        return self._convolve(values, len(self.dilations) + 1).permute(0, 2, 3, 1)

    def _convolve(
        self, values: Tensor, layer: int, stride: int = 1, padding: int = 0, dilation: int = 1
    ) -> Tensor:
        kernel = self.weights[f"kernel{layer}"].permute(3, 2, 0, 1)
        return functional.conv2d(values, kernel, self.weights[f"bias{layer}"], stride, padding, dilation)

    def loss(self, batch: Batch, topology: float = 0.0) -> Tensor:
        """The confidence's cross-entropy, the error of ways and rays, and the topological term.

        That term asks for one summit of confidence in each cell, and none elsewhere.
        """
        predicted, wanted = self(tensor(batch[0])).float(), tensor(batch[1])
        odds, centres, known = predicted[..., 0], wanted[..., 0], wanted[..., 1]
        errors = (predicted[..., 1:] - wanted[..., 2:]).abs()
        misfit = (known * centres * (errors[..., :2].mean(-1) + 2 * errors[..., 2:].mean(-1))).mean()
        total = functional.binary_cross_entropy_with_logits(odds, centres, known) + 2 * misfit
        if not topology:
            return total
        maps = ((known * each)[:DIAGRAMS_IN_BATCH] for each in (odds.sigmoid(), centres))
        return total + topology * torch.stack(list(map(topological_loss, *maps))).mean()

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: values.detach().cpu().numpy() for name, values in self.weights.items()}


def fine_tune(
    detector: Detector, batch: Callable[[], Batch], steps: int, rate: float, topology: float
) -> None:
    train(
        detector.to(device()),
        lambda: detector.loss(batch(), topology),
        steps,
        rate,
        "Learning from your cells",
    )
