"""Bruker Prairie View series: TIFF files, and an XML file that says which is which."""

from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from ...errors import InputError
from ..units import positive
from .stack import MISSING, Planes, Stack, on_grid

# A stage returns to a position to well within this, and two fields of view lie further apart.
_SAME_POSITION_UM = 20


class _Image(NamedTuple):
    place: tuple[int, int, int, int]  # position, time, plane, channel
    file: str
    page: int
    seconds: float


def description_of(path: Path) -> Path | None:
    """The XML file of the series that this folder holds, or that this TIFF belongs to."""
    stem, cycle, _ = path.name.partition("_Cycle")
    if not (cycle or path.is_dir()):
        return None
    candidates = sorted(path.glob("*.xml")) if path.is_dir() else [path.with_name(f"{stem}.xml")]
    for candidate in filter(Path.is_file, candidates):
        with candidate.open("rb") as file:
            if b"<PVScan" in file.read(400):
                return candidate
    return None


def open_stack(xml: Path) -> Stack:
    from .tiff_pages import opened, read_page

    folder, scan = xml.parent, ElementTree.parse(xml).getroot()
    sequences = [sequence for sequence in scan.iter("Sequence") if sequence.find("Frame/File") is not None]
    images = _images(scan, sequences)
    present = {path.name for path in folder.iterdir()}
    held = [image for image in images if image.file in present]
    if not held:
        raise InputError(
            f"{folder} holds no TIFF that {xml.name} lists. Convert the raw files in Prairie View."
        )
    channels = {image.place[-1] for image in held}
    images = [image for image in images if image.place[-1] in channels]
    numbers = on_grid([image.place for image in images])
    times = [images[number].seconds if number != MISSING else np.nan for number in numbers[0, :, 0, 0]]
    numbers[~np.array([image.file in present for image in images])[numbers]] = MISSING
    with opened(folder / held[0].file) as tiff:
        shape, dtype = tiff.pages.first.shape, tiff.pages.first.dtype

    def fill(wanted: list[int], out: np.ndarray) -> None:
        slots = zip((images[number] for number in wanted), out, strict=True)
        for name, group in groupby(slots, lambda slot: slot[0].file):
            with opened(folder / name) as tiff:
                for image, plane in group:
                    read_page(tiff.pages[image.page], plane)

    return Stack(
        Planes(numbers, shape, dtype, fill),
        "PTZCYX",
        None,
        positive(_state(scan, "micronsPerPixel", "XAxis")),
        positive(_state(scan, "micronsPerPixel", "ZAxis")),
        (f"The files were put in order by {xml.name}.",),
        frozenset(folder / image.file for image in held),
        times=np.array(times),
    )


def _images(scan: Element, sequences: list[Element]) -> list[_Image]:
    """A sequence is one volume if it is a Z series, and otherwise a run of time points."""
    images = []
    stages: list[np.ndarray] = []
    clocks: Counter[int] = Counter()
    for turn, sequence in enumerate(sequences):
        frames = sequence.findall("Frame")
        position = _position(stages, scan, sequence)
        is_volume = "ZSeries" in sequence.get("type", "")
        backwards = is_volume and sequence.get("bidirectionalZ") == "True" and turn % 2
        for index, frame in enumerate(frames[::-1] if backwards else frames):
            time, plane = (clocks[position], index) if is_volume else (clocks[position] + index, 0)
            seconds = float((frames[0] if is_volume else frame).get("absoluteTime", "nan"))
            for file in frame.iter("File"):
                place = position, time, plane, int(file.get("channel", 1))
                images.append(_Image(place, file.get("filename", ""), int(file.get("page", 1)) - 1, seconds))
        clocks[position] += 1 if is_volume else len(frames)
    return images


def _position(stages: list[np.ndarray], scan: Element, sequence: Element) -> int:
    """The number of the stage position at which a sequence was taken. A new one joins `stages`."""
    stated = (
        _state(sequence, "positionCurrent", axis) or _state(scan, "positionCurrent", axis)
        for axis in ("XAxis", "YAxis")
    )
    stage = np.array([float(value or 0) for value in stated])
    for number, known in enumerate(stages):
        if np.abs(known - stage).max() < _SAME_POSITION_UM:
            return number
    stages.append(stage)
    return len(stages) - 1


def _state(element: Element, key: str, axis: str) -> str | None:
    """The first value of a setting under the element, as Prairie View 5 or 4 writes it."""
    for query in (f"PVStateValue[@key='{key}']/*[@index='{axis}']", f"Key[@key='{key}_{axis}']"):
        if (found := element.find(f".//{query}")) is not None:
            return next((part.get("value") for part in found.iter() if "value" in part.attrib), None)
    return None
