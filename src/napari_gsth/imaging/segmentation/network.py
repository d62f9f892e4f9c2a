"""A small convolutional network that marks the centres of cells and gives each a star-convex outline.

The outlines are those of StarDist (Schmidt, Weigert, Broaddus and Myers, MICCAI 2018). The weights come
from simulated fields alone: see scripts/imaging/train_detector.py.
"""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...errors import InputError
from ...progress import track
from ..pixels import box_mean

WEIGHTS = Path(__file__).with_name("network.npz")
# The hidden layers' gaps between the pixels that they read. Together they see four radii each way.
DILATIONS = (1, 1, 2, 3, 2, 1)
# After these layers each pixel is told the mean within this reach. A silent spot is less likely a cell
# in a field whose cells all fire, and a dark one in a field whose cells are all bright.
CONTEXT_LAYERS, CONTEXT_REACH = (2, 4), 24
RAYS = 16
# So many pixels are multiplied at once, which keeps their neighbourhoods in the processor's cache.
BATCH_PIXELS = 1024

Weights = dict[str, np.ndarray]


def predict(weights: Weights, view: np.ndarray) -> np.ndarray:
    """For every second row and column of a view: the log odds of a centre, the way to it, and the rays.

    The way (y, x) is in standard radii, and the rays' lengths are the logarithms of such.
    """
    values = np.maximum(_convolve(view, weights, 0, stride=2), 0)
    for layer, dilation in track(list(enumerate(DILATIONS, 1)), None):
        values += np.maximum(_convolve(values, weights, layer, dilation=dilation), 0)
        if layer in CONTEXT_LAYERS:
            around = box_mean(np.moveaxis(values, 2, 0).copy(), CONTEXT_REACH)
            values += np.tensordot(around, weights[f"context{layer}"], (0, 1))
    return _convolve(values, weights, len(DILATIONS) + 1)


def predict_twice(weights: Weights, view: np.ndarray) -> np.ndarray:
    """The mean of the predictions for a view and for it turned by half, whose errors differ."""
    turned = predict(weights, view[::-1, ::-1])[::-1, ::-1]
    turned[..., 1:3] *= -1
    turned[..., 3:] = np.roll(turned[..., 3:], RAYS // 2, axis=-1)
    return (predict(weights, view) + turned) / 2


def read_model(path: Path | None) -> Weights:
    """The built-in weights, or those that `learn_cells` saved, which also hold the cells' `radius`."""
    with np.load(WEIGHTS) as saved:
        weights = {name: saved[name].astype(np.float32) for name in saved}
    if path is None:
        return weights
    try:
        with np.load(path, allow_pickle=False) as saved:
            own = {name: saved[name].astype(np.float32) for name in (*weights, "radius")}
        if any(own[name].shape != weights[name].shape for name in weights) or not own["radius"].item() > 0:
            raise ValueError("its layers are of other sizes")
        if not all(np.isfinite(values).all() for values in own.values()):
            raise ValueError("some weights are not finite")
    except (OSError, KeyError, TypeError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(f"{path} is no model of cells ({error}). Choose another file.") from error
    return own


def _convolve(
    values: np.ndarray, weights: Weights, layer: int, stride: int = 1, dilation: int = 1
) -> np.ndarray:
    kernel, bias = weights[f"kernel{layer}"], weights[f"bias{layer}"]
    span = dilation * (len(kernel) - 1) + 1
    padded = np.pad(values, [((span - stride) // 2,) * 2] * 2 + [(0, 0)])
    windows = sliding_window_view(padded, (span, span), (0, 1))[::stride, ::stride, :, ::dilation, ::dilation]
    batches = np.array_split(np.moveaxis(windows, 2, -1), 1 + windows[..., 0, 0, 0].size // BATCH_PIXELS)
    return np.concatenate([np.tensordot(batch, kernel, 3) + bias for batch in batches])
