"""The times and calibration that acquisition programs write beside their images, and not into them."""

import glob
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..timing import timing_of
from ..units import positive
from . import thorimage
from .stack import Stack

SIDECARS = ("timeStamps.csv", "metaData.json", "timestamp.dat", "metadata.txt", thorimage.DESCRIPTION)
PLAYBACK_NOTE = "The frame rate is the video's speed of playback: check it."
_FRAME_KEY = re.compile(
    r'"(?:FrameKey-(\d+)-|Metadata-[^"]*_time(\d+)_).*?"ElapsedTime-ms": *"?([\d.]+)', re.DOTALL
)


def with_sidecars(stack: Stack) -> Stack:
    """The stack with what the files beside its own say of it."""
    first = min(stack.files, key=lambda file: (len(file.name), file.name), default=None)
    if first is None:
        return stack
    if PLAYBACK_NOTE in stack.notes:
        return _with_miniscope_clock(stack, first)
    if xml := thorimage.description_of(first):
        return thorimage.calibrated(stack, xml)
    if first.name.startswith("img_") and (log := first.with_name("metadata.txt")).is_file():
        return replace(stack, times=_micro_manager_stamps(log))
    return stack


def miniscopes_in(session: Path) -> list[Path]:
    """The folders of a Miniscope V4 session that hold its miniscopes' movies, and not its other cameras'."""
    if not (session / "metaData.json").is_file():
        return []
    return [device.parent for device in sorted(session.glob("*/metaData.json")) if not is_behaviour(device)]


def is_behaviour(file: Path) -> bool:
    """Whether a file is from the camera with which the Miniscope software films the animal."""
    settings = file.with_name("metaData.json")
    kind = re.search(rb'"deviceType": *"([^"]*)', settings.read_bytes()) if settings.is_file() else None
    if kind:
        return not kind[1].lower().startswith(b"miniscope")
    return "behavcam" in f"{file.parent.name}/{file.name}".lower()


def miniscope_stamps(folder: Path, frames: float) -> np.ndarray | None:
    """The seconds of a Miniscope's frames, of which there are about so many, if the folder has them."""
    if (v4 := folder / "timeStamps.csv").is_file():
        return np.array(re.findall(r"^\d+,(-?\d+)", v4.read_text(), re.MULTILINE), float) / 1000
    if not (v3 := folder / "timestamp.dat").is_file():
        return None
    # The file numbers its cameras, but does not say which is which. The count of frames does.
    camera, clock = np.loadtxt(v3, skiprows=1, usecols=(0, 2), ndmin=2, unpack=True)
    stamps = min((clock[camera == one] for one in np.unique(camera)), key=lambda own: abs(len(own) - frames))
    if len(stamps) > 1 and stamps[0] > stamps[1]:  # the first is taken before the clock is set to zero
        stamps[0] = np.nan
    return stamps / 1000


def _with_miniscope_clock(stack: Stack, first: Path) -> Stack:
    """The Miniscope software writes one speed of playback into every video."""
    frames = stack.array.shape[0]
    videos = len(list(first.parent.glob(re.sub(r"\d+", "[0-9]*", glob.escape(first.name)))))
    stamps, rate = miniscope_stamps(first.parent, frames * videos / len(stack.files)), None
    if stamps is not None and len(stamps) > 1:
        if first.stem in ("0", "msCam1") and timing_of(frames, counts=stack.ticks).ticks is None:
            stamps = stamps[:frames]  # the later videos may be missing, or not asked for
    elif (settings := first.with_name("metaData.json")).is_file():
        stated = json.loads(settings.read_text()).get("frameRate")
        stamps, rate = None, positive(str(stated).removesuffix("FPS"))
    if rate is None and stamps is None:
        return stack
    note = f"The frame rate is from the Miniscope's {'settings' if rate else 'timestamps'}."
    return replace(
        stack,
        frame_rate=rate,
        times=stamps,
        notes=tuple(note if one == PLAYBACK_NOTE else one for one in stack.notes),
    )


def _micro_manager_stamps(log: Path) -> np.ndarray:
    """It is read as text, since an acquisition that was stopped leaves its JSON unfinished."""
    found = _FRAME_KEY.findall(log.read_text(errors="replace"))
    stamps = {int(old or new): float(elapsed) / 1000 for old, new, elapsed in reversed(found)}
    return np.array([stamps[time] for time in sorted(stamps)])
