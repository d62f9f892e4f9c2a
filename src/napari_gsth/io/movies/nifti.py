"""NIfTI images, whose axes run x, y, z, time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import import_extra
from ..units import micrometres, rate_from_interval
from .stack import RawArray, Stack


@dataclass(frozen=True)
class _Decoded:
    """nibabel's proxy, with the dtype that its values have once they are scaled."""

    proxy: Any
    shape: tuple[int, ...]
    dtype: np.dtype

    def __getitem__(self, key: tuple[int | slice, ...]) -> np.ndarray:
        return self.proxy[key[::-1]].T


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    nibabel = import_extra("nibabel", "nifti", f"Reading {path.name}")
    zipped = path.suffix.lower() == ".gz"
    # A gzip stream that is kept open goes on from where it was, instead of from its start.
    image = nibabel.load(path, mmap=False, keep_file_open=zipped)
    proxy = image.dataobj
    if not zipped:
        RawArray(path, proxy.offset, proxy.shape, proxy.dtype, fortran_order=True).check_whole()
    space, time = image.header.get_xyzt_units()
    x, _, z, interval = (*image.header.get_zooms(), None, None)[:4]
    array = _Decoded(proxy, proxy.shape[::-1], proxy[(slice(1),) * proxy.ndim].dtype)
    axes = "XYZTCQQ"[: proxy.ndim][::-1]
    return Stack(
        array, axes, rate_from_interval(interval, time), micrometres(x, space), micrometres(z, space)
    )
