"""A recording's own time, in which frames may be dropped or paused between, and which may start late."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

# A time written to a few decimals may lie a hair after the frame that it means.
ROUNDING_FRAMES = 0.02


@dataclass(frozen=True, eq=False)
class Clock:
    times: np.ndarray
    """When each frame begins, in seconds. They never fall."""
    frame_rate: float
    """One over the typical interval, at which the clock runs on beyond the last frame."""

    @classmethod
    def of(cls, times: np.ndarray | None, rate: float | None, frames: int, first: int = 0) -> "Clock | None":
        """Without timestamps the file's frame 0 is at 0 s, and `first` is the first frame that was read."""
        if rate is None:
            return None
        return cls((first + np.arange(frames)) / rate if times is None else times, rate)

    @classmethod
    def in_frames(cls, ticks: np.ndarray | None) -> "Clock | None":
        """A clock that counts typical frames, for a recording that shows its gaps but has no frame rate."""
        return None if ticks is None else cls(ticks, 1.0)

    def seconds(self, frames: ArrayLike) -> np.ndarray:
        """The time at these frames, which need be neither whole nor within the recording."""
        inside = np.clip(frames, 0, len(self.times) - 1)
        return np.interp(inside, np.arange(len(self.times)), self.times) + (frames - inside) / self.frame_rate

    def span(self, start: int, stop: int) -> tuple[float, float]:
        """When the frames from `start` up to `stop` begin and end. A pause after them is no part of it."""
        first, last, following = self.seconds([start, stop - 1, stop])
        return float(first), float(min(last + 1 / self.frame_rate, following))

    def frames_within(self, start_s: float, stop_s: float) -> range:
        """The frames that begin within a span. One that is briefer than a frame keeps the next.

        It is empty for a span in which nothing was filmed: before the first frame, or in a pause.
        """
        first, after = self._next_frame(start_s), self._next_frame(stop_s)
        return range(first, max(after, first + int((self.seconds(first) - start_s) * self.frame_rate < 1)))

    def _next_frame(self, second: float) -> int:
        second -= ROUNDING_FRAMES / self.frame_rate
        beyond = np.floor((second - self.times[-1]) * self.frame_rate).clip(0)
        return int(np.searchsorted(self.times, second) + beyond)
