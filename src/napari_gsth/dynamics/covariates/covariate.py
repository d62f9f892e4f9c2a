"""A stimulus or a behaviour as it was logged, and the recording's clock that it is to be put on."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ...clock import Clock
from ...errors import InputError

Kind = Literal["number", "angle", "category"]
TimeBase = Literal["own", "recording", "frames"]
"""Seconds on a clock of its own, which the offset moves; seconds on the recording's; or the file's frames."""

MOST_LEVELS = 50
"""A number that takes no more values than this, each several times, is a set of conditions."""
MOST_CATEGORIES = 200

# Samples further apart than this many of their usual intervals have a gap between them.
GAP = 3

# Faster samples are averaged down to this many a frame, which is enough to move them by any offset.
SAMPLES_A_FRAME = 2


@dataclass(frozen=True, eq=False)
class Frames:
    """The frames of a result, as a log may refer to them."""

    clock: Clock | None
    numbers: np.ndarray
    """Counted from the file's first frame, even where that was not read."""
    stops_early: bool = False
    """The file may go on after the last of them."""

    @property
    def rate(self) -> float | None:
        return self.clock.frame_rate if self.clock else None

    def ticks(self, base: TimeBase, offset_s: float = 0.0) -> tuple[np.ndarray, float]:
        """Where the frames lie on a covariate's clock, and the length of one."""
        if base == "frames":
            return self.numbers, float(np.diff(self.numbers).mean())
        if self.clock is None:
            raise InputError(
                "The covariates are in seconds, but the frame rate is unknown. Set the frame rate."
            )
        return self.clock.times - (offset_s if base == "own" else 0), 1 / self.clock.frame_rate


@dataclass(frozen=True, eq=False)
class Covariate:
    """Samples taken at the times `start`, or, with `stop`, values that hold over spans such as trials."""

    name: str
    kind: Kind
    values: np.ndarray
    """Floats in the covariate's unit and NaN, or for a category text and ""."""
    start: np.ndarray
    stop: np.ndarray | None = None
    base: TimeBase = "own"
    unit: str = ""
    """For an angle, "deg" or "rad"."""
    source: str = ""
    """The path of its file, or what else it came from."""
    stamp: str = ""
    """Changes with the contents of that source."""

    @property
    def turn(self) -> float:
        return 360.0 if self.unit == "deg" else 2 * np.pi

    @property
    def known(self) -> np.ndarray:
        return self.values != "" if self.kind == "category" else np.isfinite(self.values)

    @property
    def extent(self) -> tuple[float, float]:
        return float(self.start.min()), float((self.start if self.stop is None else self.stop).max())

    def later(self, by: float) -> "Covariate":
        return replace(self, start=self.start + by, stop=None if self.stop is None else self.stop + by)

    def linear(self) -> np.ndarray:
        """Values that can be averaged: an angle becomes a point on the complex unit circle."""
        return np.exp(2j * np.pi / self.turn * self.values) if self.kind == "angle" else self.values

    def from_linear(self, values: np.ndarray) -> np.ndarray:
        return self.wrapped(np.angle(values) * self.turn / (2 * np.pi)) if self.kind == "angle" else values

    def wrapped(self, angles: np.ndarray) -> np.ndarray:
        """Angles within one turn, which starts at zero unless the log's own angles are signed."""
        rounding = 1e-4 * self.turn  # 6.2831 is a whole turn, and so zero
        low = (-self.turn / 2 if (self.values < -rounding).any() else 0) - rounding
        return angles - self.turn * np.floor((angles - low) / self.turn)


def are_conditions(values: np.ndarray) -> bool:
    """Whether finite numbers are a few levels that recur, rather than a measurement."""
    return len(pd.unique(values)) <= min(MOST_LEVELS, max(len(values) / 2, 2))


def bin_means(bins: np.ndarray, values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the finite real or complex values in each bin, NaN where it has none; and their number."""
    known = np.isfinite(values)
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, bins[known], values[known])
    sizes = np.bincount(bins[known], minlength=count)
    return np.divide(sums, sizes, out=np.full_like(sums, np.nan), where=sizes > 0), sizes


def condensed(covariate: Covariate, frames: Frames) -> Covariate:
    """As it is analysed and saved: levels as the spans that they hold, and fast samples averaged."""
    times, values, known = covariate.start, covariate.values, covariate.known
    if covariate.stop is not None:
        return replace(covariate, values=values[known], start=times[known], stop=covariate.stop[known])
    frame, step = frames.ticks(covariate.base)[1], float(np.median(np.diff(times)))
    if covariate.kind == "category" or are_conditions(values[known]):
        spans = _held(covariate, step, frame)
        # Pulses shorter than a frame, such as licks, would fall between frames unless they are averaged.
        if covariate.kind == "category" or np.quantile(spans.stop - spans.start, 0.25) >= 0.99 * frame:
            return spans
    if frame < 2 * SAMPLES_A_FRAME * step:
        return covariate
    bins = np.unique(times * SAMPLES_A_FRAME // frame, return_inverse=True)[1]
    means = bin_means(bins, covariate.linear(), bins[-1] + 1)[0]
    return replace(
        covariate, values=covariate.from_linear(means), start=bin_means(bins, times, len(means))[0]
    )


def _held(covariate: Covariate, step: float, frame: float) -> Covariate:
    """Each value holds until the next. A log of every sample may have gaps, but a log of changes has none."""
    times, values, known = covariate.start, covariate.values, covariate.known
    changed = (values[1:] != values[:-1]) & (known[1:] | known[:-1])
    gap = (np.diff(times) > GAP * max(step, frame)) & (changed.mean() < 0.5)
    first = np.flatnonzero(np.append(True, changed | gap))
    ends = np.append(np.where(gap, times[:-1] + step, times[1:]), times[-1] + step)
    last = np.append(first[1:], len(times)) - 1
    first, last, lead = first[known[first]], last[known[first]], min(frame, step) / 2
    return replace(covariate, values=values[first], start=times[first] - lead, stop=ends[last] - lead)
