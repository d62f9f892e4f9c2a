"""Frame rate and pixel size in a TIFF's headers."""

from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from tifffile import RESUNIT

from ..units import micrometres, positive, rate_from_interval, rate_from_times
from .stack import Stack

Calibration = tuple[float | None, float | None, float | None]
"""Frame rate, pixel size and z step."""

# Coarser than this, a resolution is a screen's or a printer's (300 dots an inch are 85 µm).
_COARSEST_PIXEL_UM = 40
# Timestamps jitter. Further than this from the stated interval, they show that it was not kept.
_STAMP_JITTER = 0.05
_RESOLUTION_UNITS = {RESUNIT.CENTIMETER: "cm", RESUNIT.MILLIMETER: "mm", RESUNIT.MICROMETER: "um"}


def calibrated(stack: Stack, tiff: Any, series_name: str = "") -> Stack:
    """The stack with each figure from the most specific header that states it."""
    sources = [
        _ome(tiff, series_name),
        _micro_manager(tiff),
        _lsm(tiff),
        _stk(tiff),
        _fluoview(tiff),
        _imagej(tiff),
        (None, None if tiff.is_ome or tiff.is_imagej else resolution_um(tiff.pages.first), None),
    ]
    rate, pixel_size, z_step = (next(filter(None, values), None) for values in zip(*sources, strict=True))
    return replace(stack, frame_rate=rate, pixel_size_um=pixel_size, z_step_um=z_step)


def resolution_um(page: Any) -> float | None:
    size = _pixel_size(page, _RESOLUTION_UNITS.get(page.resolutionunit))
    return size if size and size < _COARSEST_PIXEL_UM else None


def _pixel_size(page: Any, unit: str | None) -> float | None:
    pixels, length = page.tags.valueof("XResolution", (0, 0))[:2]
    return micrometres(length / pixels, unit) if pixels else None


def _imagej(tiff: Any) -> Calibration:
    """`fps` is not read: it is the speed of playback."""
    header = tiff.imagej_metadata or {}
    return (
        rate_from_interval(header.get("finterval"), header.get("tunit", "s")),
        _pixel_size(tiff.pages.first, header.get("unit")),
        micrometres(header.get("spacing"), header.get("zunit", header.get("unit"))),
    )


def _ome(tiff: Any, series_name: str) -> Calibration:
    try:
        images = ElementTree.fromstring(tiff.ome_metadata or "").findall("{*}Image")
    except ElementTree.ParseError:
        return None, None, None
    named = [image for image in images if image.get("Name") == series_name] or images
    if not named or (pixels := named[0].find("{*}Pixels")) is None:
        return None, None, None
    planes = [plane for plane in pixels.findall("{*}Plane") if plane.get("DeltaT")]
    times = {int(plane.get("TheT", 0)): float(plane.attrib["DeltaT"]) for plane in reversed(planes)}
    measured = (
        rate_from_times([times[t] for t in sorted(times)], planes[0].get("DeltaTUnit", "s"))
        if planes
        else None
    )
    stated = rate_from_interval(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
    return (
        stated if stated and (not measured or abs(measured / stated - 1) < _STAMP_JITTER) else measured,
        micrometres(pixels.get("PhysicalSizeX"), pixels.get("PhysicalSizeXUnit", "um")),
        micrometres(pixels.get("PhysicalSizeZ"), pixels.get("PhysicalSizeZUnit", "um")),
    )


def _micro_manager(tiff: Any) -> Calibration:
    summary = (tiff.micromanager_metadata or {}).get("Summary") or {}
    interval = positive(summary.get("Interval_ms")) or 0
    return (
        rate_from_interval(interval, "ms") if interval > 1 else None,  # 0 and 1 mean 'as fast as it can'
        positive(summary.get("PixelSize_um")),
        positive(abs(summary.get("z-step_um") or 0)),
    )


def _lsm(tiff: Any) -> Calibration:
    header = tiff.lsm_metadata or {}
    stamps = header.get("TimeStamps", ())
    one_a_frame = len(stamps) == header.get("DimensionTime")
    return (
        (rate_from_times(stamps) if one_a_frame else None) or rate_from_interval(header.get("TimeIntervall")),
        micrometres(header.get("VoxelSizeX"), "m"),
        micrometres(header.get("VoxelSizeZ"), "m"),
    )


def _stk(tiff: Any) -> Calibration:
    header = tiff.stk_metadata or {}
    unit = header.get("CalibrationUnits") if header.get("SpatialCalibration") else None
    return (
        rate_from_times(header.get("TimeCreated", ()), "ms"),
        micrometres(header.get("XCalibration"), unit),
        None,
    )


def _fluoview(tiff: Any) -> Calibration:
    dimensions = (tiff.fluoview_metadata or {}).get("Dimensions", ())
    steps = {name.upper().replace("TIME", "T"): (step, unit) for name, _, _, step, unit in dimensions}
    time, x, z = (steps.get(letter, (None, None)) for letter in "TXZ")
    return rate_from_interval(*time), micrometres(*x), micrometres(*z)
