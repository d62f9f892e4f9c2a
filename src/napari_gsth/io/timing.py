"""From whatever a file says of time to each frame's time and the typical frame rate."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import InputError

DAY = 86400.0
# Frames that stand for a pause of unknown length: more than the analysis would bridge.
PAUSE_FRAMES = 10
# Three years of seconds. A clock that starts later than this tells the date.
_LATEST_START = 1e8
# How far a step may lie from the median one, and still be a single frame. Rounding alone gives a half.
_STEP_SPREAD = 0.6
# Stamps are coarser than a frame where more of them than this repeat.
_REPEATED_SHARE = 0.05
# A stated rate this close to the median step was kept, and is the more exact.
_KEPT_RATE = 0.002


class Timing(NamedTuple):
    """The fields of that name in a `Movie` or a `TraceTable`."""

    frame_rate: float | None = None
    times: np.ndarray | None = None
    ticks: np.ndarray | None = None

    def of_frames(self, kept: range) -> "Timing":
        """A step divides the frame rate."""
        return Timing(
            self.frame_rate and self.frame_rate / kept.step,
            None if self.times is None else self.times[kept],
            None if self.ticks is None else self.ticks[kept] / kept.step,
        )


def timing_of(frames: int, rate: float | None = None, stamps: Any = None, counts: Any = None) -> Timing:
    """Timestamps overrule the stated `rate`.

    `stamps` are in seconds, and NaN where unknown. If there is not one a frame, they give only a rate.
    `counts` are the frames' places on a clock of unknown unit, such as their numbers, and show the gaps.
    """
    if stamps is not None and (measured := _regular(np.array(stamps, float))):
        times, typical = measured[0], float(f"{1 / measured[1]:.9g}")
        if len(times) == frames:
            is_kept = rate and abs(np.median(np.diff(times)) * rate - 1) < _KEPT_RATE
            zero = times[0] if times[0] > _LATEST_START else 0
            return Timing(rate if is_kept else typical, times - zero)
        rate = rate or typical
    if counts is not None and len(counts) == frames and (measured := _regular(np.array(counts, float))):
        ticks = (measured[0] - measured[0][0]) / measured[1]
        if np.abs(ticks - np.arange(frames)).max() > 0.5:
            return Timing(rate, ticks / rate) if rate else Timing(ticks=ticks)
    return Timing(rate)


def from_first(stamps: Any, period: float | None = None) -> np.ndarray:
    """Seconds from the first frame, for a clock whose zero means nothing. It may wrap round at `period`."""
    stamps = np.array(stamps, float)
    known = np.isfinite(stamps)
    if period:
        stamps[known] = np.unwrap(stamps[known], period=period)
    return stamps - stamps[known][:1].sum()


def _regular(stamps: np.ndarray) -> tuple[np.ndarray, float] | None:
    """Times that never fall and lack none, and their typical interval; or None if the stamps show none."""
    known = np.flatnonzero(np.isfinite(stamps))
    steps = np.diff(stamps[known]) / np.diff(known)
    if not np.any(steps > 0):
        return None
    if np.mean(steps == 0) > _REPEATED_SHARE:
        stamps[known] = _spread_out(known, stamps[known])
        steps = np.diff(stamps[known]) / np.diff(known)
    if (interval := _typical_step(steps)) is None:
        return None
    even = np.arange(len(stamps)) * interval
    if len(known) < len(stamps):
        stamps = even + np.interp(np.arange(len(stamps)), known, stamps[known] - even[known])
    # A clock that starts again, as with each trial, goes on after a pause.
    steps = np.diff(stamps, prepend=stamps[0])
    stamps += np.cumsum(np.where(steps < -2 * interval, PAUSE_FRAMES * interval - steps, 0))
    return np.maximum.accumulate(stamps), interval


def _typical_step(steps: np.ndarray) -> float | None:
    """The mean of the steps of one frame: their median would turn 0.03, 0.03, 0.04 into 33 Hz.

    A dropped frame delays all later ones, and jitter only one. So a running median of the delay keeps the
    first and removes the second.
    """
    usual = np.sort(steps)[len(steps) // 2]
    delay = np.cumsum([0, *(steps - usual)])
    steady = np.median(sliding_window_view(np.pad(delay, 2, "edge"), 5), axis=1)
    single = steps[np.abs(np.diff(steady)) < _STEP_SPREAD * usual]
    return float(single.mean()) if len(single) > len(steps) / 3 and single.sum() > 0 else None


def _spread_out(frames: np.ndarray, stamps: np.ndarray) -> np.ndarray:
    """Stamps that are coarser than a frame, as a line through each run of them that has no pause."""
    steps = np.diff(stamps)
    pauses = np.flatnonzero((steps < 0) | (steps > 1.5 * np.median(steps[steps > 0]))) + 1
    runs = list(zip(np.split(frames, pauses), np.split(stamps, pauses), strict=True))
    slope = sum((n - n.mean()) @ (t - t.mean()) for n, t in runs) / max(
        sum(n.var() * len(n) for n, _ in runs), 1
    )
    return np.concatenate([t[0] + (n - n[0]) * slope for n, t in runs])


def kept_frames(count: int, frames: slice | None, source: str) -> tuple[range, list[str]]:
    """The frames that the user chose out of a recording's `count`, and a note if they are not all."""
    if frames is None or frames in (slice(None), slice(0, None)):
        return range(count), []
    kept = range(0) if frames.step is not None and frames.step < 1 else range(count)[frames]
    if len(kept) < 2:
        raise InputError(
            f"{source} has the frames 0 to {count - 1}, and the chosen range keeps {len(kept)} of them. "
            "Choose a range that runs forwards over at least 2 frames."
        )
    steps = f", in steps of {kept.step}," if kept.step > 1 else ""
    note = (
        f"Frames {kept[0]} to {kept[-1]} of {count}{steps} were used. Results count from the first of them."
    )
    return kept, [note] if len(kept) < count else []
