"""From fluorescence to dF/F. Traces are frames x cells: raw, already dF/F, or z-scores."""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..lazy_table import Index, LazyTable, Table, by_columns, over_columns, part_of
from ..settings import Settings
from .resting import bridge_dips, long_rises, opening, sharpen_steps, typical_steps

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

    list(over_columns(fill, traces, "Filling gaps"))
    return filled


def _interpolate(block: np.ndarray, lost: np.ndarray) -> None:
    if lost.all():
        block[:] = 0
    elif lost.any():
        kept = np.flatnonzero(~lost)
        block[lost] = _lines(block[kept], np.interp(np.flatnonzero(lost), kept, np.arange(kept.size)))


def _lines(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Straight lines from row to row, read at fractional `places`."""
    before = places.astype(int)
    low, line = values[before], values[np.minimum(before + 1, len(values) - 1)]
    line -= low
    line *= (places - before).astype(np.float32)[:, None]
    line += low
    return line


def running_baseline(traces: np.ndarray, window_frames: int | None = None) -> np.ndarray:
    """What is left of each gap-free trace, taken alone, when rises shorter than the window are cut off."""
    step, reach = _spacing(len(traces), window_frames)
    return _lines(opening(_means(traces, step), reach), _places(len(traces), step))


def _spacing(frames: int, window_frames: int | None) -> tuple[int, int]:
    """The frames from one knot of the baseline to the next, and the knots in half a window."""
    window = window_frames or int(np.clip(frames * WINDOW_SHARE, MIN_WINDOW_FRAMES, MAX_WINDOW_FRAMES))
    step = max(min(window, frames) // STEPS_IN_WINDOW, 1)
    return step, max(window // step // 2, 1)


def _means(traces: np.ndarray, step: int) -> np.ndarray:
    count = len(traces) // step
    return traces[: count * step].reshape(count, step, traces.shape[1]).mean(axis=1, dtype=np.float32)


def _places(frames: int, step: int) -> np.ndarray:
    """Where each frame lies among the knots."""
    return np.clip((np.arange(frames) + 0.5) / step - 0.5, 0, frames // step - 1)


@dataclass(frozen=True, eq=False)
class Baseline:
    """The resting level of a table of gap-free float32 traces, from which any part of its dF/F follows."""

    traces: np.ndarray
    knots: np.ndarray
    """The resting level, every few frames."""
    places: np.ndarray
    """Where each frame lies among the knots."""
    floors: np.ndarray | None
    """The least that each cell is divided by. None where the table is not fluorescence."""
    dark: np.ndarray
    """A mask of the cells that come near zero. They are divided by their floor, the typical cell's."""

    @classmethod
    def fit(cls, traces: np.ndarray, window_frames: int | None = None) -> "Baseline":
        """Long rises are kept out of the baseline unless a window is given."""
        step, reach = _spacing(len(traces), window_frames)
        knots = np.empty((len(traces) // step, traces.shape[1]), np.float32)
        # A single frame of a few photons may be black, so the lowest level is taken over a few.
        few = int(np.clip(len(traces) // MIN_WINDOW_FRAMES, 1, LEVEL_FRAMES))

        def measure(cells: slice) -> np.ndarray:
            block = traces[:, cells]
            means = _means(block, step)
            knots[:, cells], steps = opening(means, reach), typical_steps(means)
            bridge_dips(knots[:, cells], steps, reach)
            return np.array(
                [steps, _means(block, few).min(axis=0), block.min(axis=0), block.max(axis=0)], np.float32
            )

        steps, low, lowest, highest = by_columns(measure, traces, "Finding baselines")
        bright, varies = low * MAX_DELTA_F > highest - low, highest > lowest
        is_fluorescence = bool(varies.any() and bright[varies].mean() >= MIN_BRIGHT_SHARE)
        if window_frames is None and (raised := long_rises(knots, steps, reach, is_fluorescence)).any():
            np.minimum(knots, fill_gaps(np.where(raised, np.nan, knots)), out=knots)
        places = _places(len(traces), step)
        sharpen_steps(knots, steps, traces, places)
        floors = np.where(bright, low, np.median(low[bright])) if is_fluorescence else None
        return cls(traces, knots, places, floors, ~bright)

    @property
    def delta_f(self) -> LazyTable:
        return LazyTable(self.traces.shape, self._part)

    def _part(self, rows: Index, cells: Index) -> np.ndarray:
        frames, knots = np.arange(len(self.traces))[rows], np.ascontiguousarray(self.knots[:, cells])
        change = np.empty((len(frames), knots.shape[1]), np.float32)
        height = TILE_VALUES // (knots.shape[1] + 1) + 1
        for start in range(0, len(frames), height):
            some, tile = frames[start : start + height], change[start : start + height]
            resting = _lines(knots, self.places[some])
            np.subtract(part_of(self.traces, some, cells), resting, out=tile)
            if self.floors is not None:
                resting[:, self.dark[cells]] = 0
                tile /= np.maximum(resting, self.floors[cells], out=resting)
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
        Rises and abrupt dips that are shorter than this are no part of the baseline. By default it is a
        quarter of the recording, from 50 to 2,000 frames, and a longer rise is kept too if it is abrupt.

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
    return np.asarray(Baseline.fit(fill_gaps(traces), window_frames).delta_f)


def quality(change: Table) -> np.ndarray:
    """The share of each dF/F's variance that is signal: 0 for noise or a flat trace, 1 without noise.

    Signal is what carries over from one frame to the next.
    """

    def measure(cells: slice) -> np.ndarray:
        block = change[:, cells]
        block = block - block.mean(axis=0)
        carried, total = np.einsum("ij,ij->j", block[1:], block[:-1]), np.einsum("ij,ij->j", block, block)
        return carried / np.where(total > 0, total, np.inf)

    return by_columns(measure, change, "Scoring traces").clip(0, 1)


def signal_to_noise(change: Table) -> np.ndarray:
    """Each gap-free trace's 99th percentile over its median, in standard deviations of the noise.

    Noise alone gives about 2.3. The noise is taken from the typical step between frames.
    """

    def measure(cells: slice) -> np.ndarray:
        rows = change[:, cells].T.copy()
        # For Gaussian noise, the median size of a step is 0.954 standard deviations.
        noise = _quantile(np.abs(np.diff(rows, append=rows[:, :1])), 0.5) / 0.954
        return (_quantile(rows, 0.99) - _quantile(rows, 0.5)) / np.where(noise > 0, noise, np.inf)

    return by_columns(measure, change, "Scoring traces")


def _quantile(rows: np.ndarray, share: float) -> np.ndarray:
    """Of each row, which it reorders. numpy's own selects several ranks at once, which is not vectorised."""
    rank, between = divmod(share * (rows.shape[1] - 1), 1)
    rows.partition(int(rank))
    low = rows[:, int(rank)].copy()
    return low + np.float32(between) * (rows[:, int(rank) + 1 :].min(axis=1) - low) if between else low
