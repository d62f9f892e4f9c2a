"""ScanImage TIFFs, from version 3.8 on. Their pages interleave channels, planes and flyback frames."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from ...errors import InputError
from ...progress import track
from ..refusals import cut_short
from ..units import positive, rate_from_interval
from .stack import MISSING, Stack, in_order
from .tiff_calibration import resolution_um
from .tiff_pages import as_planes, chained, opened, tag_values

_SETTING = re.compile(r"(?:^|[\r\n])\s*(?:scanimage\.)?(?:SI\d?|state\.acq)\.([\w.]+) ?= ?([^\r\n]*)")
_TIMESTAMP = re.compile(r"frameTimestamps?(?:_sec|\(s\))? *= *([\d.]+)", re.IGNORECASE)
_DESCRIPTION_TAG = 270


@dataclass(frozen=True)
class _Scanning:
    """`fast` says that planes are scanned in turn, over and over, rather than each to its end.

    `repeats` counts the pages in a row of one plane, and `flyback` those saved while the focus returns.
    `first_scan` is how many scans of the acquisition come before this file, where it says so.
    `offsets` are the saved channels' dark levels, where ScanImage measured them and left them in.
    """

    channels: int
    planes: int
    fast: bool
    repeats: int
    flyback: int
    frame_rate: float | None
    z_step_um: float | None
    has_fields: bool
    first_scan: int | None
    offsets: tuple[float | None, ...]

    @property
    def period(self) -> int:
        """Scans from the start of one volume to the next."""
        return self.planes * self.repeats + self.flyback


def _read_scanning(page: Any) -> _Scanning:
    """Each version of ScanImage names the settings differently. The newest name comes first."""
    texts = dict(_SETTING.findall(f"{page.software}\n{page.description}"))

    def get(names: str, default: Any = None) -> Any:
        values = (tifffile.matlabstr2py(texts[name]) for name in names.split() if texts.get(name))
        return next((value for value in values if value != []), default)

    saved = get("hChannels.channelSave channelsSave")
    channels = sum(get(f"savingChannel{n}", 0) for n in range(1, 5)) if saved is None else np.size(saved)
    averaged = int(
        get("hScan2D.logAverageFactor acqNumAveragedFrames loggingAverageFactor numAvgFramesSave", 1)
    )
    slices = get("hStackManager.actualNumSlices hStackManager.slicesPerAcq") or get(
        "hStackManager.numSlices stackNumSlices numberOfZSlices"
    )
    planes = int(positive(slices) or 1) if get("hStackManager.enable", True) else 1
    mode = get("hStackManager.stackMode")
    fast = mode == "fast" if mode else bool(get("hFastZ.enable fastZEnable"))
    scans = get("hStackManager.framesPerSlice", None if fast else get("acqNumFrames numberOfFrames"))
    repeats = max(int(positive(scans) or 1) // averaged, 1)
    flyback = 0
    if total := positive(get("hStackManager.numFramesPerVolumeWithFlyback")):
        flyback = max(int(total) // averaged - planes * repeats, 0)
    elif fast and get("hFastZ.discardFlybackFrames fastZDiscardFlybackFrames", True):
        flyback = int(get("hFastZ.numDiscardFlybackFrames fastZNumDiscardFrames", 0))
    rate = positive(get("hRoiManager.scanFrameRate scanFrameRate frameRate"))
    rate = rate or rate_from_interval(get("hRoiManager.scanFramePeriod scanFramePeriod"))
    step = get("hStackManager.actualStackZStepSize hStackManager.stackZStepSize stackZStepSize zStepSize", 0)
    if get("hFastZ.useArbitraryZs") or get("hStackManager.stackDefinition") == "arbitrary":
        depths = np.unique(get("hStackManager.zs hStackManager.arbitraryZs hFastZ.userZs", 0))
        step = np.ptp(depths) / max(len(depths) - 1, 1)
    dark, subtracted = (np.ravel(get(f"hChannels.channel{name}", 0)) for name in ("Offset", "SubtractOffset"))
    left_in = dict(enumerate(np.where(subtracted, 0, dark).tolist(), 1))
    number = re.search(r"frameNumberAcquisition\W+(\d+)", page.description)
    return _Scanning(
        max(channels, 1),
        planes,
        fast,
        repeats,
        flyback,
        frame_rate=rate and rate / averaged,
        z_step_um=positive(abs(step)),
        has_fields=bool(get("hRoiManager.mroiEnable")),
        first_scan=(int(number[1]) - 1) // averaged if number else None,
        offsets=tuple(left_in.get(channel) or None for channel in np.ravel(saved)),
    )


def open_files(paths: Sequence[Path]) -> Stack:
    """Acquisitions in order. A volume may begin in one file and end in the next."""
    pages: list[Any] = []
    with opened(paths[0]) as tiff:
        header, first = _read_scanning(tiff.pages.first), tiff.pages.first
        shape, dtype, pixel_size = first.shape, first.dtype, resolution_um(first)
    scans, stamps = in_order((0, header.channels)), []
    for path in track(paths, "Opening the movie"):
        with opened(path) as tiff:
            own = _read_scanning(tiff.pages.first)
            if (tiff.pages.first.shape, own.channels, own.planes) != (shape, header.channels, header.planes):
                raise InputError(
                    f"{path} was not scanned like {paths[0].name}. Keep one recording in a folder."
                )
            found, intact = chained(tiff)
        if not intact:
            raise cut_short(path, len(found) // (header.channels * header.planes))
        numbers = len(pages) + in_order((len(found) // header.channels, header.channels))
        scans = np.vstack([scans, _absent_scans(len(scans), own), numbers])
        pages += found
        stamps.append(_page_times(found, header))
    numbers, axes, rate, notes = _arrange(scans, header)
    if header.has_fields:
        notes.append(
            "The scan has several fields, stacked in each frame. Distances between fields mean nothing."
        )
    planes = as_planes(pages, numbers, shape, dtype)
    stack = Stack(planes, axes + "YX", rate, pixel_size, header.z_step_um, tuple(notes), frozenset(paths))
    if "T" in axes:
        firsts = numbers[tuple(slice(None) if axis == "T" else 0 for axis in axes)]
        stack = replace(stack, times=np.where(firsts == MISSING, np.nan, np.concatenate(stamps)[firsts]))
    return replace(stack, join=open_files, camera_offsets=header.offsets)


def files_of_acquisition(path: Path) -> list[Path]:
    """ScanImage splits a long acquisition into NAME_00001_00001.tif, NAME_00001_00002.tif and so on."""
    match = re.fullmatch(r"(.*_\d{3,}_)\d{3,}", path.stem)
    alike = re.compile(rf"{re.escape(match[1])}\d+{path.suffix}") if match else None
    files = sorted(file for file in path.parent.iterdir() if alike.fullmatch(file.name)) if alike else []
    if len(files) < 2:
        return [path]
    with opened(files[1]) as tiff:  # the names may also be those of acquisitions, each from its own scan 0
        return files if _read_scanning(tiff.pages.first).first_scan else [path]


def _page_times(pages: list[Any], header: _Scanning) -> np.ndarray:
    """Each page's timestamp. All are read only where the first and the last show that time was lost."""

    def read(pages: list[Any]) -> np.ndarray:
        found = (_TIMESTAMP.search(text or "") for text in tag_values(pages, _DESCRIPTION_TAG))
        return np.array([float(match[1]) if match else np.nan for match in found])

    first, last = read([pages[0], pages[-1]])
    even = first + np.arange(len(pages)) // header.channels / (header.frame_rate or np.inf)
    if abs(last - even[-1]) * (header.frame_rate or np.inf) > 0.5:
        return read(pages[:: header.channels]).repeat(header.channels)[: len(pages)]
    return even


def _absent_scans(before: int, header: _Scanning) -> np.ndarray:
    """Placeholders that keep a file's planes in step, after a lost file or an unfinished volume."""
    if header.first_scan is None or header.planes == 1 or not header.fast:
        return in_order((0, header.channels))
    count = (header.first_scan - before) % header.period
    return np.full_like(in_order((count, header.channels)), MISSING)


def _arrange(scans: np.ndarray, header: _Scanning) -> tuple[np.ndarray, str, float | None, list[str]]:
    """Page numbers on their axes, from scans x channels; the rate of the time axis; and notes."""
    planes, repeats, rate = header.planes, header.repeats, header.frame_rate
    if planes == 1:
        return scans, "TC", rate, []
    period = header.period
    count = len(scans) // period
    if count < 2 and not header.fast:
        if repeats == 1:
            return scans, "ZC", None, []
        repeats = min(repeats, len(scans))
        by_plane = scans[: len(scans) // repeats * repeats].reshape(-1, repeats, header.channels)
        return (
            by_plane,
            "PTC",
            rate,
            ["The planes were recorded one after another, so each counts as a position."],
        )
    notes = []
    if header.flyback:
        notes.append(f"{header.flyback} flyback frames of each volume were left out.")
    if repeats > 1:
        notes.append(f"Each plane was scanned {repeats} times in a row, and the first scan was used.")
    if len(scans) % period:
        notes.append("The last volume is incomplete, and was left out.")
    volumes = scans[: count * period].reshape(count, period, header.channels)[:, : planes * repeats : repeats]
    return volumes, "TZC", rate / period if rate and header.fast else None, notes
