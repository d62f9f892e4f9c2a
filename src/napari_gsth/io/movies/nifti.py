"""NIfTI images, whose axes run x, y, z, time."""

from pathlib import Path

from ...errors import import_extra
from ..containers.npy import RawArray
from ..units import micrometres, rate_from_interval
from .stack import Proxy, Stack


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    nibabel = import_extra("nibabel", "nifti", f"Reading {path.name}")
    zipped = path.suffix.lower() == ".gz"
    # A gzip stream that is kept open goes on from where it was, instead of from its start.
    image = nibabel.load(path, mmap=False, keep_file_open=zipped)
    proxy = image.dataobj
    if not zipped:
        RawArray(path, proxy.offset, proxy.shape, proxy.dtype, fortran_order=True)  # refuses a short file
    space, time = image.header.get_xyzt_units()
    x, _, z, interval = (*image.header.get_zooms(), None, None)[:4]
    scaled = proxy[(slice(1),) * proxy.ndim].dtype
    array = Proxy(proxy.shape[::-1], scaled, lambda key: proxy[key[::-1]].T)
    axes = "XYZTCQQ"[: proxy.ndim][::-1]
    return Stack(
        array, axes, rate_from_interval(interval, time), micrometres(x, space), micrometres(z, space)
    )
