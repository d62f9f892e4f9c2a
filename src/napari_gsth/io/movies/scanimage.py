"""ScanImage TIFFs, from version 3.8 on. Their pages interleave channels, planes and flyback frames."""

import re
from collections.abc import Sequence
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
from .tiff_pages import Page, as_planes, chained, opened, stored_dtype

_SETTING = re.compile(r"(?:^|[\r\n])\s*(?:scanimage\.)?(?:SI\d?|state\.acq)\.([\w.]+) ?= ?([^\r\n]*)")


class _Header:
    """The acquisition's settings, which each version of ScanImage names differently."""

    def __init__(self, tiff: Any) -> None:
        first = tiff.pages.first
        self.texts = dict(_SETTING.findall(f"{first.software}\n{first.description}"))
        number = re.search(r"frameNumberAcquisition\W+(\d+)", first.description)
        self.first_scan = (int(number[1]) - 1) // self.averaged if number else None
        """How many scans of the acquisition come before this file, where it says so."""

    def get(self, *names: str, default: Any = None) -> Any:
        values = (tifffile.matlabstr2py(self.texts[name]) for name in names if self.texts.get(name))
        return next((value for value in values if value != []), default)

    @property
    def channels(self) -> int:
        saved = self.get("hChannels.channelSave", "channelsSave")
        switches = sum(self.get(f"savingChannel{number}", default=0) for number in range(1, 5))
        return max(switches if saved is None else np.size(saved), 1)

    @property
    def averaged(self) -> int:
        return int(
            self.get(
                "hScan2D.logAverageFactor",
                "acqNumAveragedFrames",
                "loggingAverageFactor",
                "numAvgFramesSave",
                default=1,
            )
        )

    @property
    def frame_rate(self) -> float | None:
        rate = positive(self.get("hRoiManager.scanFrameRate", "scanFrameRate", "frameRate"))
        rate = rate or rate_from_interval(self.get("hRoiManager.scanFramePeriod", "scanFramePeriod"))
        return rate and rate / self.averaged

    @property
    def planes(self) -> int:
        if not self.get("hStackManager.enable", default=True):
            return 1
        names = (
            "hStackManager.actualNumSlices",
            "hStackManager.numSlices",
            "stackNumSlices",
            "numberOfZSlices",
        )
        return max(int(self.get(*names, default=1)), 1)

    @property
    def fast(self) -> bool:
        """Whether planes are scanned in turn, over and over, rather than each to its end."""
        mode = self.get("hStackManager.stackMode")
        return mode == "fast" if mode else bool(self.get("hFastZ.enable", "fastZEnable"))

    @property
    def repeats(self) -> int:
        """Pages in a row of one plane."""
        older = () if self.fast else ("acqNumFrames", "numberOfFrames")
        count = positive(self.get("hStackManager.framesPerSlice", *older)) or 1
        return max(int(count) // self.averaged, 1)

    @property
    def flyback(self) -> int:
        """Frames saved while the focus returns to the top of the volume."""
        if total := positive(self.get("hStackManager.numFramesPerVolumeWithFlyback")):
            return max(int(total) // self.averaged - self.planes * self.repeats, 0)
        if not self.fast or not self.get(
            "hFastZ.discardFlybackFrames", "fastZDiscardFlybackFrames", default=True
        ):
            return 0
        return int(self.get("hFastZ.numDiscardFlybackFrames", "fastZNumDiscardFrames", default=0))

    @property
    def period(self) -> int:
        """Scans from the start of one volume to the next."""
        return self.planes * self.repeats + self.flyback

    @property
    def z_step_um(self) -> float | None:
        names = (
            "hStackManager.actualStackZStepSize",
            "hStackManager.stackZStepSize",
            "stackZStepSize",
            "zStepSize",
        )
        return positive(abs(self.get(*names, default=0)))


def open_files(paths: Sequence[Path]) -> Stack:
    """Acquisitions in order. A volume may begin in one file and end in the next."""
    pages: list[Page] = []
    with opened(paths[0]) as tiff:
        header, first = _Header(tiff), tiff.pages.first
        shape, dtype, pixel_size = first.shape, stored_dtype(first), resolution_um(first)
    scans = in_order((0, header.channels))
    for path in track(paths, "Opening the movie"):
        with opened(path) as tiff:
            own = _Header(tiff)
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
    numbers, axes, rate, notes = _arrange(scans, header)
    if header.get("hRoiManager.mroiEnable"):
        notes.append(
            "The scan has several fields, stacked in each frame. Distances between fields mean nothing."
        )
    planes = as_planes(pages, numbers, shape, dtype)
    return Stack(planes, axes + "YX", rate, pixel_size, header.z_step_um, tuple(notes), frozenset(paths))


def _absent_scans(before: int, header: _Header) -> np.ndarray:
    """Placeholders that keep a file's planes in step, after a lost file or an unfinished volume."""
    if header.first_scan is None or header.planes == 1 or not header.fast:
        return in_order((0, header.channels))
    count = (header.first_scan - before) % header.period
    return np.full_like(in_order((count, header.channels)), MISSING)


def _arrange(scans: np.ndarray, header: _Header) -> tuple[np.ndarray, str, float | None, list[str]]:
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
