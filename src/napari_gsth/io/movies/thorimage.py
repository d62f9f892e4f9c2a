"""ThorImage's experiments: Experiment.xml beside TIFF files, or beside one file of raw pixels."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ...errors import InputError
from ..containers.npy import RawArray
from ..units import positive, rate_from_interval
from .stack import Proxy, Stack

DESCRIPTION = "Experiment.xml"
_OWN_FILE = re.compile(r"Experiment\.xml|Chan[A-D](_\d+){4}\.tiff?|Image_.*\.(raw|tiff?)")
_ALL_CHANNELS = 4


def description_of(path: Path) -> Path | None:
    """The XML file of the experiment that this folder holds, or that this file belongs to."""
    if not path.is_dir() and not _OWN_FILE.fullmatch(path.name):
        return None
    xml = (path if path.is_dir() else path.parent) / DESCRIPTION
    return xml if xml.is_file() and b"<ThorImageExperiment" in xml.read_bytes()[:400] else None


class _Experiment:
    def __init__(self, xml: Path) -> None:
        self.root = ElementTree.parse(xml).getroot()
        self.has_camera = self.root.find("Modality[@primaryDetectorType='0']") is not None
        self.streams = bool(self.number("Streaming", "enable"))
        self.is_volume = self.streams and bool(self.number("Streaming", "zFastEnable"))
        self.planes = int(self.number("ZStage", "steps") or 1) if self.is_volume else 1
        self.flyback = int(self.number("Streaming", "flybackFrames")) if self.is_volume else 0

    def number(self, tag: str, name: str) -> float:
        element = self.root.find(f".//{tag}")
        return abs(float((element is not None and element.get(name)) or 0))

    @property
    def frame_shape(self) -> tuple[int, int]:
        tag, rows, columns = ("Camera", "height", "width") if self.has_camera else ("LSM", "pixelY", "pixelX")
        return int(self.number(tag, rows)), int(self.number(tag, columns))

    @property
    def frame_rate(self) -> float | None:
        """Of the scanner's frames or volumes. Frames are not averaged while the focus moves."""
        averaged = self.number("LSM", "averageNum") if self.number("LSM", "averageMode") else 1
        if self.streams:
            scans = self.planes + self.flyback if self.is_volume else averaged
            return positive(self.number("LSM", "frameRate") / scans)
        scans = averaged * (self.number("ZStage", "enable") * self.number("ZStage", "steps") or 1)
        fastest = scans / (self.number("LSM", "frameRate") or np.inf)
        return rate_from_interval(max(self.number("Timelapse", "intervalSec"), fastest))


def calibrated(stack: Stack, xml: Path) -> Stack:
    experiment = _Experiment(xml)
    stack = replace(stack, z_step_um=positive(experiment.number("ZStage", "stepSizeUM")))
    if experiment.has_camera:  # the scanner's settings are saved all the same
        return stack
    width = experiment.number("LSM", "pixelWidthUM") or experiment.number("LSM", "pixelSizeUM")
    return replace(stack, frame_rate=experiment.frame_rate, pixel_size_um=positive(width))


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    """The .raw file. Where several channels were on, its frames may have room for all four."""
    if (xml := description_of(path)) is None:
        raise InputError(f"{path} does not state its shape. Put ThorImage's {DESCRIPTION} beside it.")
    experiment = _Experiment(xml)
    rows, columns = experiment.frame_shape
    named = len(experiment.root.findall("Wavelengths/Wavelength"))
    switches = int(experiment.number("ChannelEnable", "Set")) or 2 ** max(named, 1) - 1
    enabled = [channel for channel in range(_ALL_CHANNELS) if switches >> channel & 1]
    stated, images = experiment.number("Streaming", "frames"), path.stat().st_size // (2 * rows * columns)
    saves_all = experiment.root.find("RawData[@onlyEnabledChannels='0']") is not None and len(enabled) > 1
    if saves_all or images == stated * _ALL_CHANNELS:
        channels = _ALL_CHANNELS
    else:
        channels, enabled = len(enabled), list(range(len(enabled)))
    period = experiment.planes + experiment.flyback
    raw = RawArray(path, 0, (images // (channels * period), period, channels, rows, columns), np.dtype("<u2"))

    def read(key: Any) -> np.ndarray:
        volumes = raw[key[0], slice(experiment.planes), *[slice(None)] * 3].take(enabled, axis=-3)
        return volumes[..., *key[1:]]

    notes = []
    if experiment.flyback:
        notes.append(f"{experiment.flyback} flyback frames of each volume were left out.")
    if images < stated * channels:
        notes.append(f"The recording ends early: {images // channels} of {stated:.0f} scans are stored.")
    shape = (raw.shape[0], experiment.planes, len(enabled), rows, columns)
    return Stack(Proxy(shape, raw.dtype, read), "TZCYX", notes=tuple(notes))
