"""PNG, JPEG and BMP images: a frame in a folder, or a label image."""

from pathlib import Path

import numpy as np
from PIL import Image

from .stack import Stack


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    """A palette image gives its indices, which are the stored values."""
    with Image.open(path) as image:
        pixels = np.asarray(image)
    return Stack(pixels, "YXS"[: pixels.ndim])
