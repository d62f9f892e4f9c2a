"""What the models share: the device, a seeded start, the training loop, and files of weights."""

import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from ..errors import InputError, import_without_triton
from ..progress import track


def device() -> torch.device:
    """A GPU where there is one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tensor(values: Any, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.tensor(np.asarray(values), dtype=dtype, device=device())


@contextmanager
def seeded(random_state: Any) -> Iterator[np.random.RandomState]:
    """Seed PyTorch for this block, and leave the user's own generator as it was."""
    rng = check_random_state(random_state)
    with torch.random.fork_rng():
        torch.manual_seed(rng.randint(2**31))
        yield rng


def train(network: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, doing: str) -> None:
    """Adam, with a rate that rises and then falls. Each step shows progress, and may be cancelled."""
    import_without_triton("torch._dynamo", "learn", "Training")  # which every optimiser imports
    optimiser = torch.optim.Adam(network.train().parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps + 1, pct_start=0.11)
    for _ in track(range(steps), doing):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()
    network.eval()


class Model(BaseEstimator):
    """An estimator whose fitted state is `network_`, and the plain values in `layout_` that build it."""

    network_: nn.Module
    layout_: dict[str, Any]

    def _build(self, **layout: Any) -> nn.Module:
        raise NotImplementedError

    def _start(self, **layout: Any) -> None:
        self.layout_, self.network_ = layout, self._build(**layout).to(device())

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The weights, and under "model" the parameters as JSON."""
        check_is_fitted(self)
        plain = {name: value for name, value in self.get_params().items() if name != "random_state"}
        about = json.dumps({"class": type(self).__name__, "parameters": plain, "layout": self.layout_})
        weights = {
            f"weights/{name}": value.cpu().numpy() for name, value in self.network_.state_dict().items()
        }
        return {"model": np.array(about)} | weights

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        try:
            about = json.loads(str(arrays["model"]))
            if about["class"] != cls.__name__:
                raise ValueError(f"it is a {about['class']}")
            model = cls(**about["parameters"])
            model._start(**about["layout"])
            names = model.network_.state_dict()
            model.network_.load_state_dict({name: torch.tensor(arrays[f"weights/{name}"]) for name in names})
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"This is no saved {cls.__name__} ({error}). Choose another file.") from error
        model.network_.eval()
        return model

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fitted model as NumPy arrays in an .npz file. It holds no code."""
        arrays: dict[str, Any] = self.to_arrays()
        with Path(path).open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read what `save` wrote, without running anything from the file."""
        try:
            with np.load(path, allow_pickle=False) as arrays:
                return cls.from_arrays(arrays)
        except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} cannot be read as a model: {error}") from error
