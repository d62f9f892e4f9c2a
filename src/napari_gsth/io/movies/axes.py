"""The one place that decides which axis is time, and which channel and position are read."""

import math
from typing import Any

import numpy as np

from ...errors import InputError
from ..refusals import pick_index
from .stack import Stack

_LETTERS = "T (time), Z, Y, X, C (channel) and P (position)"
# A few samples across a block of several cells show along which axis an array is steady.
_SAMPLE_EDGE = 48
_SAMPLES = 12
# Ratios of variance between axes. In white noise they are within a few percent of 1.
_STEADIER, _CLEARLY_STEADIER = 1.2, 3
# Fields of view are seldom this many times taller than wide, or fewer pixels across.
_LONGEST_FIELD, _NARROWEST_FIELD = 8, 16


def settle_axes(
    stack: Stack, source: str, axes: str | None, channel: int, position: int
) -> tuple[tuple[int | str, ...], list[str]]:
    """For each axis of the stack, its letter in T[Z]YX or the one index that is read; and notes."""
    shape = tuple(stack.array.shape)
    notes: list[str] = []
    letters = _given(axes, shape, source) if axes else _inferred(stack, source, notes)
    sizes = {letter: size for letter, size in zip(letters, shape, strict=True) if size > 1}
    if "T" not in sizes:
        raise _not_a_time_lapse(source, letters, shape)
    picks = {"P": pick_index(source, "position", position, sizes.get("P", 1), notes)}
    if "S" in sizes and "C" not in sizes:
        picks["S"] = _pick_colour(stack, letters, source, channel, notes)
    else:
        picks["C"] = pick_index(source, "channel", channel, sizes.get("C", 1), notes)

    def role(letter: str, size: int) -> int | str:
        if size == 1 and letter not in "YX":
            return 0
        return letter if letter in "TZYX" else picks.get(letter, 0)

    return tuple(map(role, letters, shape)), notes


def _given(axes: str, shape: tuple[int, ...], source: str) -> str:
    """The user's letters, which may leave out axes of length 1."""
    letters = axes.strip().upper().replace("R", "P").replace("M", "P")
    if set(letters) - set("TZYXCPS") or len(set(letters)) < len(letters) or not set("YX") <= set(letters):
        raise InputError(
            f"The axes '{axes}' do not describe {source}. Give --axes one letter an axis, Y and X "
            f"among them, out of {_LETTERS}. Its shape is {shape}."
        )
    if len(letters) == len(shape):
        return letters
    if len(letters) != sum(size > 1 for size in shape):
        raise InputError(
            f"The axes '{axes}' do not fit {source}, whose shape is {tuple(n for n in shape if n > 1)}. "
            "Give --axes one letter for each of these axes."
        )
    remaining = iter(letters)
    return "".join(next(remaining) if size > 1 else "Q" for size in shape)


def _inferred(stack: Stack, source: str, notes: list[str]) -> str:
    shape = tuple(stack.array.shape)
    letters = "".join(a if n > 1 or a in "YX" else "-" for a, n in zip(stack.axes, shape, strict=True))
    if not set("YX") & set(letters):
        if letters.count("Q") == 3 and "T" not in letters and _time_may_be_last(stack.array):
            raise _ask_for_axes(source, shape, "time may be its last axis", "TYX or --axes YXT")
        letters = letters[::-1].replace("Q", "X", 1).replace("Q", "Y", 1)[::-1]
    if not set("YX") <= set(letters):
        raise InputError(
            f"{source} has the shape {shape}, which is not a movie: it needs time, rows and columns."
        )
    named = [letter for letter in letters if letter != "-"]
    if "Q" not in letters and len(set(named)) == len(named):
        return letters
    if "T" in letters or len(set(named)) < len(named):
        example = "TZYX or --axes TCYX" if len(named) == 4 else "TZCYX"
        raise _ask_for_axes(source, shape, "it does not say what each axis is", example)
    notes.append(
        f"No axis is named as time, so the stack of {shape[letters.index('Q')]} images was taken for time. "
        "If that is wrong, give --axes."
    )
    return letters.replace("Q", "T")


def _time_may_be_last(array: Any) -> bool:
    """Whether three unnamed axes give reason to ask. Anatomy stays put, so a movie varies least in time."""
    first, middle, last = (size for size in array.shape if size > 1)
    key = tuple(
        slice(
            max(n - _SAMPLE_EDGE, 0) // 2,
            min((n + _SAMPLE_EDGE) // 2, n),
            max(min(n, _SAMPLE_EDGE) // _SAMPLES, 1),
        )
        for n in array.shape
    )
    block = _without_blanks(np.asarray(array[key], float).squeeze())
    spread = [np.ma.filled(block.var(axis, ddof=1).mean(), 0) for axis in range(3)]
    if 0 < spread[2] < min(spread[:2]) / _CLEARLY_STEADIER:
        return first < _LONGEST_FIELD * middle  # a long movie of a narrow field may be steady across it
    if spread[0] < min(spread[1:]) / _STEADIER or min(first, middle) < _NARROWEST_FIELD:
        return False
    oblong_first, oblong_last = abs(math.log2(first / middle)), abs(math.log2(middle / last))
    return first == middle != last or (oblong_last > oblong_first + 1.3 and _has_structure(block))


def _without_blanks(block: np.ndarray) -> np.ma.MaskedArray:
    """Missing values, black frames and black borders are masked: they would outweigh the anatomy."""
    missing = ~np.isfinite(block)
    dark = missing | (block == 0)
    for plane in ((1, 2), (0, 2), (0, 1)):
        missing |= dark.all(plane, keepdims=True)
    return np.ma.masked_array(np.where(missing, 0, block), missing)


def _has_structure(block: np.ma.MaskedArray) -> bool:
    """Whether neighbours along any axis are more alike than in white noise, which says nothing of axes."""
    steps = [np.ma.filled(np.ma.diff(block, axis=axis).var() / 2, 0) for axis in range(3)]
    return bool(min(steps) < np.ma.filled(block.var(), 0) / _STEADIER)


def _ask_for_axes(source: str, shape: tuple[int, ...], cause: str, example: str) -> InputError:
    return InputError(
        f"{source} has the shape {tuple(n for n in shape if n > 1)}, and {cause}. "
        f"Name its axes, for example --axes {example}. The letters are {_LETTERS}."
    )


def _not_a_time_lapse(source: str, letters: str, shape: tuple[int, ...]) -> InputError:
    for axis, stack, images in (("Z", "a Z stack", "planes"), ("C", "an image", "channels")):
        if axis in letters and (count := shape[letters.index(axis)]) > 1:
            as_time = "".join(a for a, n in zip(letters, shape, strict=True) if n > 1).replace(axis, "T")
            return InputError(
                f"{source} is not a time-lapse: it is {stack} of {count} {images} at one time point. "
                f"If the {images} are really frames, give --axes {as_time}."
            )
    return InputError(
        f"{source} is not a time-lapse: it holds a single frame. "
        "Choose the whole movie, or the folder that holds its frames."
    )


def _pick_colour(stack: Stack, letters: str, source: str, channel: int, notes: list[str]) -> int:
    """Colours are channels, unless the movie is grey, or one colour, that was merely saved as RGB."""
    shape = stack.array.shape
    key = tuple(slice(None) if a in "YXS" else n // 2 for a, n in zip(letters, shape, strict=True))
    colour_axis = [a for a in letters if a in "YXS"].index("S")
    colours = np.moveaxis(np.asarray(stack.array[key]), colour_axis, 0)[:3]
    lit = [index for index, colour in enumerate(colours) if colour.any()]
    if channel == 0 and (colours == colours[0]).all():
        notes.append("The movie is grey, saved as colour. One of its equal colours was used.")
        return 0
    if channel == 0 and len(lit) == 1:
        notes.append(
            f"Only the {('red', 'green', 'blue')[lit[0]]} of this colour movie holds light, and was used."
        )
        return lit[0]
    notes.append("The movie is in colour: channel 0 is red, 1 is green and 2 is blue.")
    return pick_index(source, "channel", channel, shape[letters.index("S")], notes)
