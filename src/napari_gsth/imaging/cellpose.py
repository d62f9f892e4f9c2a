"""Cells from Cellpose, an optional dependency."""

from pathlib import Path
from types import ModuleType

import numpy as np

from napari_gsth.errors import InputError, import_extra
from napari_gsth.progress import checkpoint

DEFAULT_MODEL = "cpsam"


def cellpose_labels(
    image: np.ndarray, *, model: str = DEFAULT_MODEL, diameter_px: float | None = None, gpu: bool = False
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Labels of a [Z]YX image from a named Cellpose model or a model file, and notes for the user."""
    models = import_extra("cellpose.models", "cellpose", "Finding cells with Cellpose")
    _check_model(models, model)
    network = models.CellposeModel(gpu=gpu, pretrained_model=model)
    checkpoint("Running Cellpose")
    volume = {"z_axis": 0, "stitch_threshold": 0.25} if image.ndim == 3 else {}
    labels, _, _ = network.eval(image, diameter=diameter_px, **volume)
    return np.asarray(labels, np.int32).reshape(image.shape), ()


def _check_model(models: ModuleType, model: str) -> None:
    """Cellpose would fall back to its default model without a word."""
    names = [*models.MODEL_NAMES, *models.get_user_models()]
    if model not in names and not Path(model).is_file():
        raise InputError(
            f"The Cellpose model '{model}' is neither a file nor a known name. "
            f"Give the path of a model file, or one of: {', '.join(names)}."
        )
