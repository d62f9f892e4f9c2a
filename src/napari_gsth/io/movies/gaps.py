"""Time points that a movie lists, but whose images it does not hold."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..refusals import some
from .stack import MISSING, Planes, Stack


def whole_frames(numbers: np.ndarray, roles: Sequence[int | str]) -> np.ndarray:
    """A mask of the time points that have every plane. A number among the `roles` picks one index."""
    roles = roles[: numbers.ndim]
    held = numbers[tuple(slice(None) if isinstance(role, str) else role for role in roles)] != MISSING
    kept = [role for role in roles if isinstance(role, str)]
    return np.atleast_1d(held.all(axis=tuple(axis for axis, role in enumerate(kept) if role != "T")))


def without_gaps(stack: Stack, roles: Sequence[int | str], source: Path | str) -> Stack:
    """The stack without the time points that lack a plane of the chosen channel and position."""
    planes = stack.array
    if not isinstance(planes, Planes) or (whole := whole_frames(planes.numbers, roles)).all():
        return stack
    kept = np.flatnonzero(whole)
    if len(kept) < 2:
        raise InputError(
            f"{source} is not a time-lapse: only {len(kept)} of its {len(whole)} frames have all their "
            "images. Copy the whole recording again, or choose another channel or position."
        )
    steps, rate = np.diff(kept), stack.frame_rate
    if steps[0] > 1 and np.all(steps == steps[0]):
        note = f"Images were taken at one time point in {steps[0]}, and those are the frames."
        rate = rate and rate / int(steps[0])
    elif kept[-1] == len(kept) - 1:
        note = f"The recording ends early: {len(kept)} of the {len(whole)} frames that it lists are whole."
    else:
        note = f"There is a gap: frames {some(np.flatnonzero(~whole))} lack images."
    numbers = planes.numbers.compress(whole, roles.index("T"))
    return replace(
        stack,
        array=replace(planes, numbers=numbers),
        frame_rate=rate,
        times=stack.times[whole] if stack.times is not None and len(stack.times) == len(whole) else None,
        ticks=stack.ticks[whole] if stack.ticks is not None and len(stack.ticks) == len(whole) else kept,
        notes=(*stack.notes, note),
    )


def check_written(data: Any, blank: float, source: Path | str) -> None:
    """Refuse a movie that was given its full length beforehand, and then was not written to its end."""

    def is_blank(frame: int) -> bool:
        pixels = data[frame]
        return bool(np.all((pixels == blank) | np.isnan(pixels)))

    # One blank frame may be a black one, which writers need not store either.
    if is_blank(-1) and is_blank(-2):
        readable = bisect_left(range(len(data)), True, key=is_blank)
        raise InputError(
            f"{source} is cut short: only {readable} of its {len(data)} frames are readable, and the rest "
            "were never written. Copy it again, or end it there with --set input.stop_frame=N."
        )
