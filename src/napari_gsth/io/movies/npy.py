"""Movies in NumPy's .npy files."""

from pathlib import Path

from ..containers.npy import open_array
from .stack import Stack


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    array = open_array(path)
    return Stack(array, "Q" * len(array.shape))
