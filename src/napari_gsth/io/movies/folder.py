"""A folder that holds one recording: a file a frame or a volume, or consecutive parts of a movie."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...progress import track
from ..refusals import pick_dataset, reading
from ..timing import PAUSE_FRAMES, timing_of
from . import bruker, thorimage
from .catalogue import open_stack
from .file_names import FileSeries, series_in
from .gaps import without_gaps
from .sidecars import miniscopes_in
from .stack import MISSING, Planes, Stack, on_grid

# Fewer files than this are too few time points for any analysis, so they are parts of one movie.
_FEWEST_VOLUMES = 8


def open_folder(folder: Path, dataset: str | None, axes: str | None) -> Stack:
    if (xml := bruker.description_of(folder)) is not None:
        return bruker.open_stack(xml)
    if devices := {device.name: device for device in miniscopes_in(folder)}:
        name, notes = pick_dataset(folder, list(devices), dataset, "miniscope")
        stack = open_folder(devices[name], None, axes)
        return replace(stack, notes=(*notes, *stack.notes))
    if thorimage.description_of(folder) and (raw := min(folder.glob("Image_*.raw"), default=None)):
        return open_stack(raw)
    found = series_in(folder)
    name, notes = pick_dataset(folder, list(found), dataset, "movie or series of frames")
    series = found[name]
    first = open_stack(series.files[0])
    if len(series.files) == 1 or {file.resolve() for file in series.files} <= {
        file.resolve() for file in first.files
    }:
        return replace(first, notes=first.notes if len(first.files) > 1 else (*notes, *first.notes))
    if first.join is not None:
        stack = first.join(series.files)
    elif _holds_parts(folder, series, first, axes):
        stack = _join_parts(series)
    else:
        stack = _join_frames(folder, series, first, axes)
    joined = (
        f"{len(series.files)} files were joined in the order of their numbers, from {series.files[0].name}."
    )
    return replace(stack, notes=(*notes, joined, *series.gaps(), *stack.notes), files=frozenset(series.files))


def _stacked_axis(stack: Stack) -> int | None:
    """The axis along which a file holds several frames, or several images of no stated kind."""
    sized = enumerate(zip(stack.frame_axes, stack.array.shape, strict=True))
    return next((axis for axis, (letter, size) in sized if letter in "TQ" and size > 1), None)


def _holds_parts(folder: Path, series: FileSeries, first: Stack, axes: str | None) -> bool:
    """Whether the images within each file follow each other in time, rather than in depth."""
    axis = _stacked_axis(first)
    if axis is None or first.axes[axis] == "T":
        return axis is not None
    if axes:
        return "Z" not in axes.upper() or "Z" in series.roles
    if "T" in series.roles:
        return False
    if len(series.files) >= _FEWEST_VOLUMES and open_stack(series.files[-1]).array.shape == first.array.shape:
        raise InputError(
            f"{folder} holds {len(series.files)} files of shape {first.array.shape}, which may be volumes or "
            "parts of one movie. Give --axes TZYX for a volume a file, or --axes TYX to join them end to end."
        )
    return True


def _whole_part(path: Path) -> Stack:
    part = open_stack(path)
    return without_gaps(part, part.axes, path)


def _join_parts(series: FileSeries) -> Stack:
    parts = [_whole_part(path) for path in track(series.files, "Opening the movie")]
    first = parts[0]
    axis = _stacked_axis(first) or 0
    shape = first.array.shape[:axis] + first.array.shape[axis + 1 :]
    sources, places = [], []
    clocks: dict[tuple[object, ...], int] = {}
    for path, part, place in zip(series.files, parts, series.places("PZC"), strict=True):
        held = part.array.shape
        _check_like(
            path, held if held == shape else held[:axis] + held[axis + 1 :], part.array.dtype, shape, first
        )
        for frame in range(1 if held == shape else held[axis]):
            clocks[place] = clocks.get(place, 0) + 1
            sources.append((part, None if held == shape else frame))
            places.append((clocks[place], *place))

    def fill(wanted: list[int], out: np.ndarray) -> None:
        for _, group in groupby(enumerate(wanted), lambda slot: (id(sources[slot[1]][0]), slot[1] - slot[0])):
            slots = list(group)
            (row, number), count = slots[0], len(slots)
            part, frame = sources[number]
            key = [slice(None)] * len(shape)
            if frame is not None:
                key.insert(axis, slice(frame, frame + count))
            block = np.asarray(part.array[tuple(key)])
            out[row : row + count] = block if frame is None else np.moveaxis(block, axis, 0)

    axes = first.frame_axes
    planes = Planes(on_grid(places), shape, first.array.dtype, fill)
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    times, ticks = _joined_clock(series, parts, axis)
    return replace(
        first,
        array=planes,
        axes="TPZC" + axes[:axis] + axes[axis + 1 :],
        notes=notes,
        times=times,
        ticks=ticks,
    )


def _joined_clock(series: FileSeries, parts: list[Stack], axis: int) -> tuple[np.ndarray, np.ndarray]:
    """The `times` and `ticks` of the first channel's parts. Trials have pauses between them."""
    places = series.places("PZC")
    own = [part for part, place in zip(parts, places, strict=True) if place == places[0]]
    numbers = series.ticks()
    steps = np.ones(len(own)) if numbers is None or len(numbers) < 2 else np.diff(numbers)
    lost = [False, *(steps > 1.5 * np.median(steps))]
    stamps, ticks, start = [], [], 0.0
    for part, follows_gap in zip(own, lost, strict=False):
        count = part.array.shape[axis] if len(part.axes) == len(own[0].axes) else 1
        uneven = timing_of(count, counts=part.ticks).ticks
        if follows_gap or "run" in series.roles:
            start += PAUSE_FRAMES
        ticks.append(start + (np.arange(count) if uneven is None else uneven))
        start = ticks[-1][-1] + 1
        stamps.append(
            part.times if part.times is not None and len(part.times) == count else np.full(count, np.nan)
        )
    return np.concatenate(stamps), np.concatenate(ticks)


def _join_frames(folder: Path, series: FileSeries, first: Stack, axes: str | None) -> Stack:
    places, letters = series.places("TPZC"), "TPZC"
    if series.unnamed_grid() and (not axes or set(axes.upper()) & set("ZCP")):
        letters = "Q" * len(places[0][0]) + "PZC"
        places = [(*place[0], *place[1:]) for place in places]
    numbers = on_grid(places)
    if (numbers != MISSING).sum() < len(places):
        raise InputError(
            f"{folder} holds two files with the same number, such as 1 and 01. Remove one of them."
        )
    shape = first.array.shape

    def read(path: Path) -> np.ndarray:
        array = open_stack(path).array
        _check_like(path, array.shape, array.dtype, shape, first)
        with reading(path):
            return array[(slice(None),) * len(shape)]

    def fill(wanted: list[int], out: np.ndarray) -> None:
        for number, plane in zip(wanted, out, strict=True):
            plane[...] = read(series.files[number])

    # The smallest and the largest file are the likeliest to be cut short, or of another kind.
    sizes = [path.stat().st_size for path in series.files]
    for odd in (np.argmin(sizes), np.argmax(sizes)):
        read(series.files[odd])
    sized = zip(first.frame_axes, shape, strict=True)
    inner = "".join("Z" if letter == "Q" and size > 1 else letter for letter, size in sized)
    note = "Each file is a time point, so its images were taken for planes."
    return replace(
        first,
        array=Planes(numbers, shape, first.array.dtype, fill),
        axes=letters + inner,
        notes=() if _stacked_axis(first) is None else (note,),
        times=None,
        ticks=series.ticks() if (trials := series.trial_ticks()) is None else trials,
    )


def _check_like(
    path: Path, shape: tuple[int, ...], dtype: np.dtype, expected: tuple[int, ...], first: Stack
) -> None:
    if shape != expected or dtype.name != first.array.dtype.name:
        raise InputError(
            f"{path} holds {dtype.name} images of shape {shape}, but the files before it hold "
            f"{first.array.dtype.name} of shape {expected}. Keep one recording in a folder."
        )
