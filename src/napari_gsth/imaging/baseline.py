"""From fluorescence to dF/F. Traces are frames x cells: raw, already dF/F, or z-scores."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..progress import parallel_map
from ..settings import Settings

# Columns are taken this many values at a time, so that a large table is never copied whole.
BLOCK_VALUES = 2**21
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


def for_column_blocks(work: Callable[[slice], None], traces: np.ndarray, doing: str | None) -> None:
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
        _between(block, np.interp(np.flatnonzero(lost), kept, np.arange(kept.size)), kept) if kept.size else 0
    )


def _between(values: np.ndarray, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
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
    frames = len(traces)
    window = window_frames or int(np.clip(frames * WINDOW_SHARE, MIN_WINDOW_FRAMES, MAX_WINDOW_FRAMES))
    step = max(min(window, frames) // STEPS_IN_WINDOW, 1)
    steps, reach = frames // step, max(window // step // 2, 1)
    coarse = traces[: steps * step].reshape(steps, step, -1).mean(axis=1, dtype=np.float32)
    lowest = ndimage.minimum_filter1d(coarse, 2 * reach + 1, axis=0, mode="nearest")
    resting = ndimage.maximum_filter1d(lowest, 2 * reach + 1, axis=0, mode="nearest")
    if steps > 3 * reach:
        _follow_to_edge(resting, coarse, reach)
        _follow_to_edge(resting[::-1], coarse[::-1], reach)
    return _between(resting, np.clip((np.arange(frames) + 0.5) / step - 0.5, 0, steps - 1), np.arange(steps))


def _follow_to_edge(resting: np.ndarray, coarse: np.ndarray, reach: int) -> None:
    """An opening cuts off the bright start of a bleaching trace like an event: carry its slope on instead."""
    slope = (resting[reach] - resting[3 * reach]) / (2 * reach)
    line = resting[reach] + slope * np.arange(reach, 0, -1, dtype=np.float32)[:, None]
    ceiling = np.minimum.accumulate(coarse[:reach])
    resting[:reach] = np.maximum(resting[:reach], np.minimum(line, ceiling))


def is_fluorescence(traces: np.ndarray) -> bool:
    """Whether gap-free traces stay so far above zero that `delta_f` divides by their baseline."""
    return _levels(traces) is not None


def _levels(traces: np.ndarray) -> np.ndarray | None:
    """Each cell's lowest level, NaN where that is near zero; None if the table is not fluorescence."""
    # A single frame of a few photons may be black, so the level is taken over a few.
    step = int(np.clip(len(traces) // MIN_WINDOW_FRAMES, 1, LEVEL_FRAMES))
    low = traces[: len(traces) // step * step].reshape(len(traces) // step, step, -1).mean(axis=1).min(axis=0)
    high = traces.max(axis=0)
    bright, varies = low * MAX_DELTA_F > high - low, high > traces.min(axis=0)
    if not varies.any() or bright[varies].mean() < MIN_BRIGHT_SHARE:
        return None
    return np.where(bright, low, np.nan)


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
    traces = fill_gaps(traces)
    levels = _levels(traces)
    typical = None if levels is None else np.nanmedian(levels)
    change = np.empty(traces.shape, np.float32)

    def convert(cells: slice) -> None:
        block = np.ascontiguousarray(traces[:, cells])
        resting = running_baseline(block, window_frames)
        np.subtract(block, resting, out=change[:, cells])
        if levels is not None:
            change[:, cells] /= np.where(np.isnan(levels[cells]), typical, np.fmax(resting, levels[cells]))

    for_column_blocks(convert, traces, "Finding baselines")
    return change


def quality(traces: np.ndarray) -> np.ndarray:
    """For each cell, the share of its variance that is signal: 0 for noise or a flat trace, 1 for no noise.

    Signal is what carries over from one frame to the next, once the baseline is removed.
    """
    traces = fill_gaps(traces)
    score = np.zeros(traces.shape[1], np.float32)

    def measure(cells: slice) -> None:
        block = traces[:, cells] - running_baseline(traces[:, cells])
        block -= block.mean(axis=0)
        carried, total = np.einsum("ij,ij->j", block[1:], block[:-1]), np.einsum("ij,ij->j", block, block)
        np.divide(carried, total, out=score[cells], where=total > 0)

    for_column_blocks(measure, traces, "Scoring traces")
    return np.clip(score, 0, 1)


def signal_to_noise(change: np.ndarray) -> np.ndarray:
    """Each gap-free trace's 99th percentile over its median, in standard deviations of the noise.

    Noise alone gives about 2.3. The noise is taken from the typical step between frames.
    """
    ratio = np.zeros(change.shape[1], np.float32)

    def measure(cells: slice) -> None:
        middle, high = np.percentile(change[:, cells], [50, 99], axis=0)
        # For Gaussian noise, the median size of a step is 0.954 standard deviations.
        noise = np.median(np.abs(np.diff(change[:, cells], axis=0)), axis=0) / 0.954
        np.divide(high - middle, noise, out=ratio[cells], where=noise > 0, casting="unsafe")

    for_column_blocks(measure, change, "Scoring traces")
    return ratio
