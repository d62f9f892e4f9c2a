"""TIFF files."""

from pathlib import Path

import tifffile

from napari_gsth.io.formats.stack import RawArray, Stack
from napari_gsth.io.units import micrometres, rate_from_interval


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        axes = "".join(axis if axis in "TZCYXS" else "Q" for axis in series.axes)
        header = tiff.imagej_metadata or {}
        if header and "T" not in axes:
            axes = axes.replace("Z", "Q")
        array = (
            series.asarray()
            if series.dataoffset is None
            else RawArray(path, series.dataoffset, series.shape, series.dtype.newbyteorder(tiff.byteorder))
        )
        pixel_size = micrometres(1 / (series.keyframe.resolution[0] or 1), header.get("unit"))
        return Stack(array, axes, rate_from_interval(header.get("finterval")), pixel_size)
