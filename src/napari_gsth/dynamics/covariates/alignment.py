"""Puts a covariate on the recording's frames, and sorts its values into conditions."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from natsort import natsorted

from ...clock import ROUNDING_FRAMES
from .covariate import GAP, MOST_LEVELS, Covariate, Frames, Kind, are_conditions, bin_means

REST = "(rest)"

# Bins of a measured value. Trials are fewer than frames, so they get half as many.
ANGLE_BINS, NUMBER_BINS = 24, 16
# This share of a number's values at each end lies outside its bins, lest a glitch set their range.
OUTLYING = 0.005

# Calcium answers even a flash for about this long.
SHORTEST_RESPONSE_S, SHORTEST_RESPONSE_FRAMES = 0.5, 2
# Among shorter spans, any length is within a frame of a multiple of the shortest.
SHORTEST_BEAT = 5


class Trials(NamedTuple):
    start: np.ndarray
    stop: np.ndarray
    value: np.ndarray

    def where(self, kept: np.ndarray) -> "Trials":
        return Trials(self.start[kept], self.stop[kept], self.value[kept])


@dataclass(frozen=True, eq=False)
class Aligned:
    """A covariate on the frames of a result."""

    name: str
    kind: Kind
    unit: str
    values: np.ndarray
    """For each frame, NaN where unknown. For a category, the place of its word among `labels`."""
    centres: np.ndarray
    """The value of each condition: a level, or the middle of a bin."""
    labels: tuple[str, ...]
    """The name of each condition."""
    edges: np.ndarray | None = None
    """The edges of the bins. None where the conditions are levels."""
    period: float | None = None
    """The value at which the conditions come full circle: a turn, or half of one for orientations."""
    trials: Trials | None = None
    """The frames at which each span starts and stops. None for a measurement that varies freely."""
    by_trial: bool = False
    """Whether whole trials are compared, rather than frames."""
    frame_rate: float | None = None
    rest: tuple[str | float, np.ndarray] | None = None
    """A level that was taken for the rest between trials, as it was logged, and a mask of its frames."""

    def condition_of(self, values: np.ndarray) -> np.ndarray:
        """The place of each value among the conditions, or -1."""
        if self.edges is None:
            return np.where(np.isin(values, self.centres), np.searchsorted(self.centres, values), -1)
        inside = (values >= self.edges[0]) & (values <= self.edges[-1])
        return np.where(inside, np.searchsorted(self.edges[1:-1], values, "right"), -1)

    @property
    def condition(self) -> np.ndarray:
        return self.condition_of(self.values)

    def readable(self, values: np.ndarray) -> np.ndarray:
        """Values with a category's words in place of their numbers."""
        if self.kind != "category":
            return values
        return np.array([*self.labels, np.nan], object)[self.condition_of(values)]

    @property
    def logged(self) -> np.ndarray:
        """Each frame's value as a table shows it."""
        values = self.readable(self.values).copy()
        if self.rest:
            values[self.rest[1]] = self.rest[0]
        return values

    @property
    def title(self) -> str:
        said = self.unit.lower() in self.name.lower() or "°" in self.name
        return self.name if said else f"{self.name} ({self.unit})"

    def within(self, values: np.ndarray) -> np.ndarray:
        """Angles brought into the range of the conditions."""
        lowest = (self.centres if self.edges is None else self.edges)[0]
        return _within(values, lowest, self.period) if self.period else values

    def target(self, values: np.ndarray) -> np.ndarray:
        """Known values as they are decoded: conditions as their names, and angles as complex numbers."""
        if self.kind == "category" or (self.edges is None and (self.by_trial or len(self.centres) == 2)):
            return np.array(self.labels)[self.condition_of(values)]
        return self.measured(values)

    def measured(self, values: np.ndarray) -> np.ndarray:
        """Numbers as they are, and angles as complex numbers."""
        return np.exp(2j * np.pi * values / self.period) if self.period else values

    @property
    def shortest_response(self) -> int:
        """In frames."""
        if not self.frame_rate:
            return SHORTEST_RESPONSE_FRAMES
        return max(round(SHORTEST_RESPONSE_S * self.frame_rate), 1)

    def timing(self, label: str = "trial") -> "Aligned":
        """The trials against the rest between them, whatever their conditions."""
        assert self.trials is not None
        start, stop, _ = self.trials
        trials = Trials(start, np.maximum(stop, start + self.shortest_response), np.ones(len(start)))
        values = _painted(trials, np.zeros(len(self.values)))
        labels, rate = (REST, label), self.frame_rate
        return Aligned(
            self.name, "category", "", values, np.arange(2.0), labels, trials=trials, frame_rate=rate
        )


def align(covariate: Covariate, frames: Frames, offset_s: float = 0.0) -> Aligned:
    """A condensed covariate on the frames. `offset_s` is added to the times of one with its own clock."""
    ticks, frame = frames.ticks(covariate.base, offset_s)
    numbers, words = _as_numbers(covariate)
    trials, by_trial, rest = None, False, None
    if covariate.stop is None:
        values = _resampled(covariate, ticks, frame)
    else:
        spans = _spans(covariate.start, covariate.stop, numbers, ticks, frame)
        trials, by_trial = _as_trials(spans)
        logged, values = (_painted(some, np.full(len(ticks), np.nan)) for some in (spans, trials))
        if (resting := np.isfinite(logged) & np.isnan(values)).any():
            level = float(logged[resting][0])
            rest = words[int(level)] if words else level, resting
    seen = trials.value if trials else values[np.isfinite(values)]
    period, low = _period(covariate, seen)
    if covariate.kind == "angle" and len(seen):
        values, seen = (
            _within(angles, low, period or covariate.turn, bool(trials)) for angles in (values, seen)
        )
        trials = trials and trials._replace(value=seen)
    if words or not len(seen) or (trials and are_conditions(seen)):
        centres, edges = np.unique(seen), None
    else:
        edges = _edges(seen, low, period, by_trial)
        centres = (edges[1:] + edges[:-1]) / 2
    labels = tuple(words[int(one)] for one in centres) if words else _labels(centres)
    name, kind, unit = covariate.name, covariate.kind, covariate.unit
    aligned = Aligned(
        name, kind, unit, values, centres, labels, edges, period, trials, by_trial, frames.rate, rest
    )
    if words:
        codes = trials and trials._replace(value=aligned.condition_of(seen).astype(float))
        values = np.where(aligned.condition >= 0, aligned.condition, np.nan)
        aligned = replace(aligned, values=values, centres=np.arange(len(centres), dtype=float), trials=codes)
    always_alike = len(np.unique(numbers[np.isfinite(numbers)])) == 1
    return aligned.timing(labels[0]) if trials and len(seen) and always_alike else aligned


def _labels(values: np.ndarray) -> tuple[str, ...]:
    """With four digits, or as many as tell the conditions apart."""
    for digits in range(4, 18):
        rounded = [float(f"{round(value, 12):.{digits}g}") + 0.0 for value in values]
        if len(set(rounded)) == len(rounded):
            break
    return tuple(str(value).removesuffix(".0") for value in rounded)


def _as_numbers(covariate: Covariate) -> tuple[np.ndarray, list[str]]:
    if covariate.kind != "category":
        return covariate.values, []
    words = natsorted(set(covariate.values) - {""})
    places = {word: place for place, word in enumerate(words)}
    return np.array([places.get(word, np.nan) for word in covariate.values], float), words


def _resampled(covariate: Covariate, ticks: np.ndarray, frame: float) -> np.ndarray:
    """The mean of the samples round each frame; where there are not several, the line between two."""
    times, values = covariate.start, covariate.linear()
    nearest = np.searchsorted((ticks[1:] + ticks[:-1]) / 2, times)
    near = np.abs(times - ticks[nearest]) <= frame / 2
    means, sizes = bin_means(nearest[near], values[near], len(ticks))
    steps = np.diff(times, prepend=-np.inf, append=np.inf)
    bridged = steps[np.searchsorted(times, ticks)] <= GAP * max(np.median(steps[1:-1]), frame)
    between = np.interp(ticks, times, values)
    return covariate.from_linear(np.where(bridged & (sizes < 2) & np.isfinite(between), between, means))


def _spans(
    start: np.ndarray, stop: np.ndarray, values: np.ndarray, ticks: np.ndarray, frame: float
) -> Trials:
    """The frames that begin within each span, and at least one, for the spans that were recorded."""
    first, after = (np.searchsorted(ticks, times - ROUNDING_FRAMES * frame) for times in (start, stop))
    brief = np.append(ticks, np.inf)[first] - start < frame
    spans = Trials(first, np.maximum(after, first + 1), values)
    return spans.where(((after > first) | brief) & np.isfinite(values))


def _painted(spans: Trials, values: np.ndarray) -> np.ndarray:
    for start, stop, value in zip(*spans, strict=True):
        values[start:stop] = value
    return values


def _as_trials(spans: Trials) -> tuple[Trials, bool]:
    """The trials among spans, and whether they are those of an experiment and not bouts of a behaviour.

    Trials have rests between them, or else a set length.
    """
    if len(spans.start) < 4 or np.median(spans.start[1:] - spans.stop[:-1]) > 0:
        return spans, len(spans.start) >= 4
    levels, counts = np.unique(spans.value, return_counts=True)
    if len(levels) <= 2:  # a switch
        return spans, False
    # A level that comes between all the others, such as a grey screen, is the rest.
    has_rest = 2 * counts.max() >= len(spans.start) - 1 and len(spans.start) > 2 * len(levels)
    shown = spans.where(spans.value != levels[counts.argmax()]) if has_rest else spans
    lengths = shown.stop - shown.start
    beat = np.quantile(lengths, 0.25)
    # A condition that follows itself makes one span of two trials.
    repeats = np.maximum(np.rint(lengths / beat), 1).astype(int)
    on_beat = np.abs(lengths - repeats * beat) <= max(1, 0.1 * beat)
    if on_beat.mean() < 0.9 or np.median(repeats) > 2 or (beat < SHORTEST_BEAT and np.ptp(lengths[1:-1]) > 1):
        return spans, False
    span = np.repeat(np.arange(len(repeats)), repeats)
    place = np.arange(len(span)) - np.searchsorted(span, span)
    start, stop = (shown.start[span] + (place + end) * lengths[span] // repeats[span] for end in (0, 1))
    return Trials(start, stop, shown.value[span]), True


def _period(covariate: Covariate, values: np.ndarray) -> tuple[float | None, float]:
    """The period of values that go round a circle, or None; and the lowest value of their range."""
    if covariate.kind == "category" or len(levels := np.unique(values)) < 2:
        return None, float(values.min(initial=0))
    if covariate.kind == "number":  # 0, 45, ... 315 are degrees, whatever they are called
        return next((turn for turn in (360.0, 180.0) if _fills(levels, turn)), None), levels[0]
    turn, levels = covariate.turn, np.unique(covariate.wrapped(levels))
    gaps = np.diff(levels, append=levels[0] + turn)
    if gaps.max() < 0.499 * turn:
        return turn, -turn / 2 if levels[0] < -1e-4 * turn else 0.0
    low = np.roll(levels, -1)[gaps.argmax()]
    if low + turn - gaps.max() > turn * 1.001:  # the range passes through zero, so it begins below it
        low -= turn
    is_named_orientation = re.search("(?<![a-z])ori(?!g)", covariate.name.lower())
    is_axis = is_named_orientation or _fills(np.sort(_within(levels, low, turn)), turn / 2)
    return turn / 2 if is_axis else None, low


def _fills(levels: np.ndarray, period: float) -> bool:
    return 4 <= len(levels) <= MOST_LEVELS and np.allclose(np.diff(levels), period / len(levels), rtol=0.05)


def _within(angles: np.ndarray, low: float, period: float, rounded: bool = True) -> np.ndarray:
    """Angles in the period that begins at `low`. In levels that were `rounded`, 6.2831 is a whole turn."""
    turns = np.floor((angles - low) / period + (1e-4 if rounded else 1e-12))
    return (angles - period * turns).round(9).clip(low)


def _edges(values: np.ndarray, low: float, period: float | None, by_trial: bool) -> np.ndarray:
    bins = (ANGLE_BINS if period else NUMBER_BINS) // (2 if by_trial else 1)
    if period:
        return np.linspace(low, low + period, bins + 1)
    first, last = np.quantile(values, [OUTLYING, 1 - OUTLYING], method="nearest")
    if first == last:
        first, last = values.min(), values.max()
    return np.linspace(first, last, bins + 1)
