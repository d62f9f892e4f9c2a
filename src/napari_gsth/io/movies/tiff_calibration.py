"""Times, pixel size and the camera's offset in a TIFF's headers."""

from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np
from tifffile import RESUNIT

from ..timing import DAY, from_first
from ..units import micrometres, positive, rate_from_interval, seconds
from .stack import MAX_PLANES, Stack

MICRO_MANAGER_TAG = 51123
# Coarser than this, a resolution is a screen's or a printer's (300 dots an inch are 85 µm).
_COARSEST_PIXEL_UM = 40
_RESOLUTION_UNITS = {RESUNIT.CENTIMETER: "cm", RESUNIT.MILLIMETER: "mm", RESUNIT.MICROMETER: "um"}


class _Stated(NamedTuple):
    frame_rate: float | None = None
    pixel_size_um: float | None = None
    z_step_um: float | None = None
    times: np.ndarray | None = None


def calibrated(stack: Stack, tiff: Any, series_name: str = "") -> Stack:
    """The stack with each figure from the most specific header that states it."""
    plain = _Stated(pixel_size_um=None if tiff.is_ome or tiff.is_imagej else resolution_um(tiff.pages.first))
    headers = [
        _ome(tiff, series_name),
        _micro_manager(tiff),
        _lsm(tiff),
        _stk(tiff),
        _fluoview(tiff),
        _imagej(tiff),
        plain,
    ]
    best = (
        next((value for value in values if value is not None), None) for values in zip(*headers, strict=True)
    )
    return replace(stack, camera_offsets=(_camera_offset(tiff.pages.first),), **_Stated._make(best)._asdict())


def _camera_offset(page: Any) -> float | None:
    """Hamamatsu's, among Micro-Manager's properties. Other makers' 'Offset' is a setting, in its own unit."""
    properties = page.tags.valueof(MICRO_MANAGER_TAG) or {}
    stated = {positive(properties[name]) for name in properties if name.endswith("-CONVERSION FACTOR OFFSET")}
    return stated.pop() if len(stated) == 1 else None


def resolution_um(page: Any) -> float | None:
    size = _pixel_size(page, _RESOLUTION_UNITS.get(page.resolutionunit))
    return size if size and size < _COARSEST_PIXEL_UM else None


def _pixel_size(page: Any, unit: str | None) -> float | None:
    pixels, length = page.tags.valueof("XResolution", (0, 0))[:2]
    return micrometres(length / pixels, unit) if pixels else None


def _imagej(tiff: Any) -> _Stated:
    """`fps` is not read: it is the speed of playback."""
    header = tiff.imagej_metadata or {}
    return _Stated(
        rate_from_interval(header.get("finterval"), header.get("tunit", "s")),
        _pixel_size(tiff.pages.first, header.get("unit")),
        micrometres(header.get("spacing"), header.get("zunit", header.get("unit"))),
    )


def _ome(tiff: Any, series_name: str) -> _Stated:
    try:
        images = ElementTree.fromstring(tiff.ome_metadata or "").findall("{*}Image")
    except ElementTree.ParseError:
        return _Stated()
    named = [image for image in images if image.get("Name") == series_name] or images
    if not named or (pixels := named[0].find("{*}Pixels")) is None:
        return _Stated()
    stamps = {
        int(plane.get("TheT", 0)): float(plane.attrib["DeltaT"])
        * (seconds(1, plane.get("DeltaTUnit", "s")) or np.nan)
        for plane in reversed(pixels.findall("{*}Plane[@DeltaT]"))
    }
    frames = range(min(int(pixels.get("SizeT", 0)), MAX_PLANES))
    return _Stated(
        rate_from_interval(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s")),
        micrometres(pixels.get("PhysicalSizeX"), pixels.get("PhysicalSizeXUnit", "um")),
        micrometres(pixels.get("PhysicalSizeZ"), pixels.get("PhysicalSizeZUnit", "um")),
        np.array([stamps.get(frame, np.nan) for frame in frames]) if stamps else None,
    )


def _micro_manager(tiff: Any) -> _Stated:
    summary = (tiff.micromanager_metadata or {}).get("Summary") or {}
    interval = positive(summary.get("Interval_ms")) or 0
    return _Stated(
        rate_from_interval(interval, "ms") if interval > 1 else None,  # 0 and 1 mean 'as fast as it can'
        positive(summary.get("PixelSize_um")),
        positive(abs(summary.get("z-step_um") or 0)),
    )


def _lsm(tiff: Any) -> _Stated:
    header = tiff.lsm_metadata or {}
    return _Stated(
        rate_from_interval(header.get("TimeIntervall")),
        micrometres(header.get("VoxelSizeX"), "m"),
        micrometres(header.get("VoxelSizeZ"), "m"),
        from_first(header["TimeStamps"]) if "TimeStamps" in header else None,
    )


def _stk(tiff: Any) -> _Stated:
    header = tiff.stk_metadata or {}
    unit = header.get("CalibrationUnits") if header.get("SpatialCalibration") else None
    return _Stated(
        pixel_size_um=micrometres(header.get("XCalibration"), unit),
        times=from_first(header["TimeCreated"] / 1000, DAY) if "TimeCreated" in header else None,
    )


def _fluoview(tiff: Any) -> _Stated:
    dimensions = (tiff.fluoview_metadata or {}).get("Dimensions", ())
    steps = {name.upper().replace("TIME", "T"): (step, unit) for name, _, _, step, unit in dimensions}
    time, x, z = (steps.get(letter, (None, None)) for letter in "TXZ")
    return _Stated(rate_from_interval(*time), micrometres(*x), micrometres(*z))
