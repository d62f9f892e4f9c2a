"""Cells from Cellpose, an optional dependency."""

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any
from urllib.request import urlretrieve

import numpy as np

from ...errors import InputError, import_without_triton
from ...progress import checkpoint, track
from ...settings.imaging import CellSettings
from ..labels import Segmentation, typical_diameter
from ..summary import Summary
from .stitching import stitch_planes

MODELS_URL = "https://huggingface.co/mouseland/cellpose-sam/resolve/main/"


def cellpose_cells(summary: Summary, settings: CellSettings) -> Segmentation:
    """Cells in the mean image, from a named Cellpose model or a model file."""
    image, gpu = summary.mean, settings.gpu
    checkpoint("Loading Cellpose")
    models = cellpose_models()
    path, notes = _model_file(models, settings.cellpose_model)
    network = _load(models, path, gpu)
    if gpu and not network.gpu:
        notes += ("Cellpose found no GPU that PyTorch can use, so it ran on the CPU.",)
    planes = image.reshape(-1, *image.shape[-2:])
    sections, count = np.zeros(planes.shape, np.int32), 0
    for plane in track(range(len(planes)), "Running Cellpose"):
        # On a CPU, larger batches are no faster and only delay Cancel.
        batch = 8 if network.gpu else 1
        found, _, _ = network.eval(planes[plane], diameter=settings.diameter_px, batch_size=batch)
        sections[plane] = np.where(found > 0, found.astype(np.int32) + count, 0)
        count += int(found.max())
    labels = stitch_planes(sections).reshape(image.shape)
    return Segmentation(labels, "cells", typical_diameter(labels), notes)


def cellpose_models() -> ModuleType:
    return import_without_triton("cellpose.models", "cellpose", "Finding cells with Cellpose")


def _model_file(models: ModuleType, model: str) -> tuple[Path, tuple[str, ...]]:
    """Cellpose itself would swap an unknown model for its default, and download 1.2 GB, without a word."""
    if Path(model).expanduser().is_file():
        return Path(model).expanduser(), ()
    path = Path(models.MODEL_DIR) / model
    if path.is_file():
        return path, ()
    if model not in models.MODEL_NAMES:
        raise InputError(
            f"The Cellpose model '{model}' is neither a file nor a known name. Give a model file's path, "
            f"or one of: {', '.join([*models.MODEL_NAMES, *models.get_user_models()])}."
        )
    _download(model, path)
    return path, (f"The Cellpose model '{model}' was downloaded to {path}.",)


def _download(model: str, path: Path) -> None:
    """Cellpose's own download cannot be cancelled, keeps a file that was cut short, and switches off
    the checking of certificates for the whole process.
    """
    doing = f"Downloading the Cellpose model {model} (up to 1.2 GB, once)"

    def report(blocks: int, block_bytes: int, total_bytes: int) -> None:
        if blocks % (2**20 // block_bytes) == 0:
            checkpoint(doing, blocks * block_bytes >> 20, max(total_bytes, 0) >> 20)

    checkpoint(doing)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as scratch:
            Path(urlretrieve(MODELS_URL + model, Path(scratch) / model, report)[0]).replace(path)
    except OSError as error:
        raise InputError(
            f"The Cellpose model '{model}' could not be downloaded to {path} ({error}). Try again, "
            f"or copy {MODELS_URL}{model} there, or use the built-in segmenter."
        ) from error


def _load(models: ModuleType, path: Path, gpu: bool) -> Any:
    # Most processors lack arithmetic on Cellpose's 16-bit weights, and take many times as long over them.
    gpu = models.assign_device(gpu=gpu)[1]
    try:
        network = models.CellposeModel(gpu=gpu, pretrained_model=str(path), use_bfloat16=gpu)
    except (ValueError, RuntimeError, TypeError, NameError, EOFError, pickle.UnpicklingError) as error:
        raise InputError(
            f"Cellpose cannot load the model {path}: {str(error).partition(chr(10))[0]} "
            "Use a model that was trained with Cellpose 4."
        ) from error
    # One tile takes seconds on a CPU, so Cancel is looked for between the network's layers.
    for layer in network.net.modules():
        layer.register_forward_pre_hook(lambda *_: checkpoint())
    return network
