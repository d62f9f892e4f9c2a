"""From fluorescence to dF/F. Traces are frames x cells: raw, already dF/F, or z-scores."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..progress import parallel_map
from ..settings import Settings

# Columns are taken this many values at a time, so that a large table is never copied whole.
BLOCK_VALUES = 2**21
# Arithmetic goes in tiles that the processor's cache holds.
TILE_VALUES = 2**16
# Without a window from the user: long enough to span a slow event, short enough to follow bleaching.
WINDOW_SHARE = 1 / 4
MIN_WINDOW_FRAMES = 50
MAX_WINDOW_FRAMES = 2000
# The baseline is drawn through means of short runs of frames, so that noise does not pull it down.
STEPS_IN_WINDOW = 25
# No indicator brightens more than this. A trace that seems to has lost its baseline to an offset.
MAX_DELTA_F = 20.0
# A table is fluorescence where at least this share of its cells stay well above zero.
MIN_BRIGHT_SHARE = 0.9
LEVEL_FRAMES = 8


def for_column_blocks(
    work: Callable[[slice], None], traces: "np.ndarray | DeltaF", doing: str | None
) -> None:
    """Call `work` with slices that cover the cells, on several threads."""
    step = max(BLOCK_VALUES // max(len(traces), 1), 16)
    blocks = [slice(first, first + step) for first in range(0, traces.shape[1], step)]
    for _ in parallel_map(work, blocks, doing):
        pass


def fill_gaps(traces: np.ndarray, bad_frames: np.ndarray | None = None) -> np.ndarray:
    """Float32 traces with missing values and bad frames interpolated. A cell never seen is all zeros.

    Float32 traces without a gap are returned as they are, not copied.
    """
    traces = np.asarray(traces, np.float32)
    bad = np.zeros(len(traces), bool) if bad_frames is None else np.asarray(bad_frames, bool)
    if not bad.any() and np.isfinite(traces.sum()):
        return traces
    filled = np.empty(traces.shape, np.float32)

    def fill(cells: slice) -> None:
        block = filled[:, cells]
        block[:] = traces[:, cells]
        missing = ~np.isfinite(block)
        lost = bad | missing.all(axis=1)
        own_gaps = missing[~lost].any(axis=0)
        block[missing] = 0
        _interpolate(block, lost)
        for cell in np.flatnonzero(own_gaps):
            _interpolate(block[:, cell : cell + 1], lost | missing[:, cell])

    for_column_blocks(fill, traces, "Filling gaps")
    return filled


def _interpolate(block: np.ndarray, lost: np.ndarray) -> None:
    kept = np.flatnonzero(~lost)
    block[lost] = (
        _lines(block, np.interp(np.flatnonzero(lost), kept, np.arange(kept.size)), kept) if kept.size else 0
    )


def _lines(values: np.ndarray, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Straight lines through `values[rows]`, read at fractional `places` along `rows`."""
    before = np.clip(places.astype(int), 0, max(len(rows) - 2, 0))
    low, line = values[rows[before]], values[rows[np.minimum(before + 1, len(rows) - 1)]]
    line -= low
    line *= (places - before).astype(np.float32)[:, None]
    line += low
    return line


def running_baseline(traces: np.ndarray, window_frames: int | None = None) -> np.ndarray:
    """The resting level under gap-free traces: what is left when events shorter than the window are cut off.

    This is a morphological opening, which follows bleaching and steps in gain without lag.
    """
    step, reach = _steps(len(traces), window_frames)
    return _at_frames(_opening(_means(traces, step), reach), step, np.arange(len(traces)))


def _steps(frames: int, window_frames: int | None) -> tuple[int, int]:
    """The frames from one knot of the baseline to the next, and the knots in half a window."""
    window = window_frames or int(np.clip(frames * WINDOW_SHARE, MIN_WINDOW_FRAMES, MAX_WINDOW_FRAMES))
    step = max(min(window, frames) // STEPS_IN_WINDOW, 1)
    return step, max(window // step // 2, 1)


def _means(traces: np.ndarray, step: int) -> np.ndarray:
    count = len(traces) // step
    return traces[: count * step].reshape(count, step, traces.shape[1]).mean(axis=1, dtype=np.float32)


def _at_frames(knots: np.ndarray, step: int, frames: np.ndarray) -> np.ndarray:
    return _lines(knots, np.clip((frames + 0.5) / step - 0.5, 0, len(knots) - 1), np.arange(len(knots)))


def _opening(coarse: np.ndarray, reach: int) -> np.ndarray:
    resting = ndimage.grey_opening(coarse, (2 * reach + 1, 1), mode="nearest")
    if len(coarse) > 3 * reach:
        _follow_to_edge(resting, coarse, reach)
        _follow_to_edge(resting[::-1], coarse[::-1], reach)
    return resting


def _follow_to_edge(resting: np.ndarray, coarse: np.ndarray, reach: int) -> None:
    """An opening cuts off the bright start of a bleaching trace like an event: carry its slope on instead."""
    slope = (resting[reach] - resting[3 * reach]) / (2 * reach)
    line = resting[reach] + slope * np.arange(reach, 0, -1, dtype=np.float32)[:, None]
    ceiling = np.minimum.accumulate(coarse[:reach])
    resting[:reach] = np.maximum(resting[:reach], np.minimum(line, ceiling))


@dataclass(frozen=True, eq=False)
class DeltaF:
    """dF/F as frames x cells that are worked out when they are asked for, so that no second table is held.

    `change[frames, cells]` takes a slice, a mask or an array of numbers for each axis. A cell's values
    do not depend on which other frames or cells are asked for.
    """

    fluorescence: np.ndarray
    knots: np.ndarray
    """The baseline at every `step` frames."""
    step: int
    levels: np.ndarray | None
    """Each cell's lowest level, 0 where that is near zero. None where the table is not fluorescence."""

    @classmethod
    def of(cls, traces: np.ndarray, window_frames: int | None = None) -> "DeltaF":
        """From gap-free float32 traces, which are not copied."""
        step, reach = _steps(len(traces), window_frames)
        knots = np.empty((len(traces) // step, traces.shape[1]), np.float32)
        levels, varies = np.empty(traces.shape[1], np.float32), np.empty(traces.shape[1], bool)
        # A single frame of a few photons may be black, so the level is taken over a few.
        few = int(np.clip(len(traces) // MIN_WINDOW_FRAMES, 1, LEVEL_FRAMES))

        def measure(cells: slice) -> None:
            block = traces[:, cells]
            knots[:, cells] = _opening(_means(block, step), reach)
            low, high = _means(block, few).min(axis=0), block.max(axis=0)
            levels[cells] = np.where(low * MAX_DELTA_F > high - low, low, 0)
            varies[cells] = high > block.min(axis=0)

        for_column_blocks(measure, traces, "Finding baselines")
        is_fluorescence = varies.any() and (levels[varies] > 0).mean() >= MIN_BRIGHT_SHARE
        return cls(traces, knots, step, levels if is_fluorescence else None)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.fluorescence.shape

    def __len__(self) -> int:
        return len(self.fluorescence)

    @cached_property
    def _least_divisors(self) -> np.ndarray:
        assert self.levels is not None
        return np.where(self.levels > 0, self.levels, np.median(self.levels[self.levels > 0]))

    def __getitem__(self, where: tuple[slice | np.ndarray, slice | np.ndarray]) -> np.ndarray:
        frames, cells = np.arange(len(self))[where[0]], where[1]
        knots = np.ascontiguousarray(self.knots[:, cells])
        change = np.empty((len(frames), knots.shape[1]), np.float32)
        rows = TILE_VALUES // (knots.shape[1] + 1) + 1
        for start in range(0, len(frames), rows):
            some, tile = frames[start : start + rows], change[start : start + rows]
            resting = _at_frames(knots, self.step, some)
            light = (
                self.fluorescence[some, cells]
                if isinstance(cells, slice)
                else self.fluorescence[np.ix_(some, cells)]
            )
            np.subtract(light, resting, out=tile)
            if self.levels is not None:
                resting *= self.levels[cells] > 0
                tile /= np.maximum(resting, self._least_divisors[cells], out=resting)
        return change


def delta_f(traces: np.ndarray, *, window_frames: int | None = None) -> np.ndarray:
    """(F - baseline) / baseline, or F - baseline for traces that rest near or below zero.

    The choice is made for the whole table, so that its cells share a unit. The odd dark cell
    in a table of fluorescence is divided by the typical cell's level.

    Parameters
    ----------
    traces
        Frames x cells. Missing values are interpolated.
    window_frames
        Events shorter than this are no part of the baseline. By default a quarter of the recording,
        from 50 to 2,000 frames.

    Returns
    -------
    numpy.ndarray
        Frames x cells, float32.

    Examples
    --------
    >>> delta_f(np.array([[100], [100], [150], [100]])).ravel()
    array([0. , 0. , 0.5, 0. ], dtype=float32)
    """
    if np.ndim(traces) != 2 or not len(traces):
        raise InputError(f"The traces have the shape {np.shape(traces)}, but must be frames x cells.")
    window_frames = Settings().updated({"traces": {"baseline_frames": window_frames}}).traces.baseline_frames
    return DeltaF.of(fill_gaps(traces), window_frames)[:, :]


def quality(change: np.ndarray | DeltaF) -> np.ndarray:
    """The share of each dF/F's variance that is signal: 0 for noise or a flat trace, 1 without noise.

    Signal is what carries over from one frame to the next.
    """
    score = np.zeros(change.shape[1], np.float32)

    def measure(cells: slice) -> None:
        block = change[:, cells]
        block = block - block.mean(axis=0)
        carried, total = np.einsum("ij,ij->j", block[1:], block[:-1]), np.einsum("ij,ij->j", block, block)
        np.divide(carried, total, out=score[cells], where=total > 0)

    for_column_blocks(measure, change, "Scoring traces")
    return np.clip(score, 0, 1)


def signal_to_noise(change: np.ndarray | DeltaF) -> np.ndarray:
    """Each gap-free trace's 99th percentile over its median, in standard deviations of the noise.

    Noise alone gives about 2.3. The noise is taken from the typical step between frames.
    """
    ratio = np.zeros(change.shape[1], np.float32)

    def measure(cells: slice) -> None:
        rows = change[:, cells].T.copy()
        # For Gaussian noise, the median size of a step is 0.954 standard deviations.
        noise = _quantile(np.abs(np.diff(rows)), 0.5) / 0.954
        np.divide(_quantile(rows, 0.99) - _quantile(rows, 0.5), noise, out=ratio[cells], where=noise > 0)

    for_column_blocks(measure, change, "Scoring traces")
    return ratio


def _quantile(rows: np.ndarray, share: float) -> np.ndarray:
    """Of each row, which it reorders. numpy's own selects several ranks at once, which is not vectorised."""
    rank, between = divmod(share * (rows.shape[1] - 1), 1)
    rows.partition(int(rank))
    low = rows[:, int(rank)].copy()
    return low + np.float32(between) * (rows[:, int(rank) + 1 :].min(axis=1) - low) if between else low
