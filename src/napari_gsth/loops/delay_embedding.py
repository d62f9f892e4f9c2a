"""Delay windows: each moment described by the stretch of activity round it, as a point on a sphere.

A rhythm that all cells share goes out and back along a line, but its windows go round a circle.
Windows are centred, which removes drift, and reduced to four dimensions, where noise fills the
sphere and a recurring pattern keeps to a ring.

Arrays of components have time as their last axis here, so that the kernels' loops are long and vectorised.
Some indices are unsigned for the same reason: numba then leaves out its check for a negative one.
"""

from typing import NamedTuple

import numpy as np

from ..compiled import as_int, fastmath_step

LAGS = 8
DIMENSIONS = 4

# A window is at most this share of the recording, so that there is room for several laps.
LONGEST_SHARE = 1 / 3

# Windows overlap more in a short recording, so that there are about this many of them.
WANTED_WINDOWS = 160

# This many windows, evenly spread, are enough to choose four directions from.
FITTED_WINDOWS = 1000

# Beyond this many, lagged covariances skip some windows. Those that are left still cover every frame.
PREDICTING_WINDOWS = 2000

# Windows above this quantile of size are scaled down to it, so that one jump cannot steer the embedding.
LOUD = 0.7

PREDICTED_DELAYS = (1.0, 1.5, 2.0)
"""In windows."""

ITERATIONS = 10


class Embedding(NamedTuple):
    """One way to embed a recording.

    A plain embedding keeps the directions in which windows vary most. A predictive embedding keeps those that
    foretell later windows best, which shows a rhythm behind stronger activity that does not recur.
    """

    window_frames: float
    predictive: bool


class Windows(NamedTuple):
    points: np.ndarray
    """Windows x DIMENSIONS, of unit length."""
    sizes: np.ndarray
    """Their lengths before scaling; 0 for a window that would span a gap."""
    centres: np.ndarray
    """The frame at the middle of each, with fractions."""
    stretch: np.ndarray
    """The stretch that holds each, counted from 0. One that spans a gap has a negative number of its own."""
    series: np.ndarray
    """Components x bins of time. Window i is `series[:, i : i + overlap : overlap // LAGS]`, centred."""
    scales: np.ndarray
    """What each window is multiplied by before it is reduced."""
    overlap: int
    """How many windows start within one window's length."""
    predictive: bool


def embeddings(frames: int, longest_stretch: int, window_frames: int | None) -> list[Embedding]:
    """The embeddings to search: windows that grow by a factor of root two, or the one that the user chose."""
    if window_frames is not None:
        return [
            Embedding(window_frames, predictive)
            for predictive in (False, True)
            if window_frames < longest_stretch
        ]
    longest = min(frames * LONGEST_SHARE, 0.8 * longest_stretch)
    lengths = [length for step in range(40) if (length := LAGS * 2 ** (step / 2)) <= longest]
    return [Embedding(length, False) for length in lengths] + [
        Embedding(length, True) for length in lengths[1::2]
    ]


def running_totals(components: np.ndarray) -> np.ndarray:
    """Each component's sums of the first 0, 1, 2 ... frames: a mean over any span is one subtraction.

    They are smoothed over three frames, which all but removes a flicker too fast to follow.
    """
    totals = np.zeros((components.shape[1], len(components) + 1))
    np.cumsum(components.T, axis=1, out=totals[:, 1:])
    totals[:, 1:-1] += np.diff(components.T) / 4
    return totals


@fastmath_step
def delay_embed(totals: np.ndarray, joins: np.ndarray, length: float, predictive: bool) -> Windows:
    """The windows of one embedding, from running totals and the frames at which later stretches start."""
    frames, lag = totals.shape[1] - 1, length / LAGS
    stride = as_int(max(min(WANTED_WINDOWS * lag / frames + 0.5, min(lag, 4.0)), 1.0))
    step = lag / stride
    series = np.empty((len(totals), as_int((frames - lag) / step) + 1), np.float32)
    for k in range(len(series)):
        _bin(totals[k], step, stride, series[k])
        if predictive:
            _half_whiten(series[k], stride)
    count = max(series.shape[1] - (LAGS - 1) * stride, 0)
    centres, stretch, join = np.empty(count), np.empty(count, np.int64), 0
    for i in range(count):
        centres[i] = centre = i * step + (length - 1) / 2
        reach = length / 2 + 1  # with a frame of smoothing
        while join < len(joins) and joins[join] - 0.5 <= centre - reach:
            join += 1
        stretch[i] = join if join == len(joins) or joins[join] - 0.5 >= centre + reach else -1 - i
    means, scales = _means_and_scales(series, stride, stretch)
    if predictive:
        rows = _lagged_covariances(series, means, scales, stride)
    else:
        rows = _thinned(series, means, scales, stride, as_int(0), 1 + count // FITTED_WINDOWS)
    points, sizes = _projected(_product(rows, rows), series, scales, stride, predictive)
    return Windows(points, sizes, centres, stretch, series, scales, LAGS * stride, predictive)


@fastmath_step
def _means_and_scales(series: np.ndarray, stride: int, stretch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The components' means in each window, and scales that take loud windows to 1 and those at gaps to 0."""
    means, scales = np.empty((len(series), len(stretch)), np.float32), np.empty(len(stretch), np.float32)
    squares = np.empty(len(scales))
    for i in range(len(squares)):
        squares[i] = 0
    for k in range(len(series)):
        signal, mean = series[k], means[k]
        for i in range(len(squares)):
            total = square = np.float32(0)
            for lag in range(LAGS):
                total += signal[np.uint64(i + lag * stride)]
            mean[i] = centre = total / np.float32(LAGS)
            for lag in range(LAGS):
                offset = signal[np.uint64(i + lag * stride)] - centre
                square += offset * offset
            squares[i] += square
    clear, count = np.empty(len(squares)), 0
    for i in range(len(squares)):
        clear[count] = squares[i]
        count += stretch[i] >= 0
    loud = quantile(clear[:count], LOUD) + 1e-24
    for i in range(len(squares)):
        scales[i] = (stretch[i] >= 0) / np.sqrt(max(squares[i], loud))
    return means, scales


@fastmath_step
def _bin(totals: np.ndarray, step: float, stride: int, signal: np.ndarray) -> None:
    """Means over `stride` steps, one a step. A step need not be a whole number of frames."""
    reached = np.empty(len(signal) + stride)
    for i in range(len(reached)):
        time = min(i * step, len(totals) - 1 - 1e-7)
        frame = np.uint32(time)
        reached[i] = totals[frame] + (time - frame) * (totals[np.uint64(frame + 1)] - totals[frame])
    for i in range(len(signal)):
        signal[i] = (reached[np.uint64(i + stride)] - reached[i]) / (step * stride)


@fastmath_step
def _half_whiten(signal: np.ndarray, stride: int) -> None:
    """Bring a component halfway to the size of the others, so that a weak one has a chance."""
    later, changes = signal[stride:], 0.0
    for i in range(len(later)):
        changes += (later[i] - signal[i]) * (later[i] - signal[i])
    scale = np.float32(1 / np.sqrt(np.sqrt(changes) + 1e-12))
    for i in range(len(signal)):
        signal[i] *= scale


@fastmath_step
def quantile(values: np.ndarray, share: float) -> float:
    """The value at this share of the sorted values, or 0 of none.

    This is quickselect, with no branch on a value. numba's `partition` is slower, to run and to compile.
    """
    kept, place, pick = np.empty(len(values)), as_int(share * (len(values) - 1)), 0
    while len(values):
        pick = (pick + 40503) & 0xFFFF  # golden steps, so that no usual order of the values is slow
        pivot, below, above = values[pick * len(values) >> 16], 0, 0
        for i in range(len(values)):
            below += values[i] < pivot
            above += values[i] > pivot
        if below <= place < len(values) - above:
            return pivot
        side, count = 1.0, 0
        if place >= below:
            side, place = -1.0, place - (len(values) - above)
        for i in range(len(values)):
            kept[np.uint64(count)] = value = values[i]
            count += side * value < side * pivot
        values = kept[:count]
    return 0.0


@fastmath_step
def _lagged_covariances(series: np.ndarray, means: np.ndarray, scales: np.ndarray, stride: int) -> np.ndarray:
    """The covariances of windows with later ones, and their transposes, one above another."""
    every, size = min(1 + len(scales) // PREDICTING_WINDOWS, LAGS // 2), LAGS * len(series)
    earlier = _thinned(series, means, scales, stride, as_int(0), every)
    crosses = np.empty((2 * len(PREDICTED_DELAYS) * size, size), np.float32)
    for place in range(len(PREDICTED_DELAYS)):
        delay = as_int(PREDICTED_DELAYS[place] * LAGS * stride)
        later = earlier[delay:] if every == 1 else _thinned(series, means, scales, stride, delay, every)
        cross = _product(earlier[: len(later)], later)
        for i in range(size):
            for j in range(size):
                crosses[2 * place * size + i, j] = crosses[(2 * place + 1) * size + j, i] = cross[i, j]
    return crosses


@fastmath_step
def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.dot(left.T, right)


@fastmath_step
def _thinned(
    series: np.ndarray, means: np.ndarray, scales: np.ndarray, stride: int, first: int, every: int
) -> np.ndarray:
    """One window of `every` so many, and not always the same one, which could keep step with a rhythm.

    A row has the components at the first lag, then at the second...
    """
    rows = np.empty((max(len(scales) - first, 0) // every, LAGS * len(series)), np.float32)
    for row in range(len(rows)):
        i = first + row * every + row % every
        scale = scales[i]
        for k in range(len(series)):
            mean = means[k, i]
            for lag in range(LAGS):
                rows[row, np.uint64(lag * len(series) + k)] = scale * (
                    series[k, np.uint64(i + lag * stride)] - mean
                )
    return rows


@fastmath_step
def _projected(
    matrix: np.ndarray, series: np.ndarray, scales: np.ndarray, stride: int, weighted: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Project the windows on the matrix's leading axes, and from there onto the sphere. Also their sizes."""
    axes, strengths = _leading_axes(matrix)
    along, taps = np.empty((DIMENSIONS, len(scales)), np.float32), np.empty(LAGS, np.float32)
    for axis in range(DIMENSIONS):
        weight, out = np.sqrt(np.sqrt(strengths[axis])) if weighted else np.float32(1), along[axis]
        for i in range(len(out)):
            out[i] = 0
        for k in range(len(series)):
            for lag in range(LAGS):
                taps[lag] = weight * axes[axis, lag * len(series) + k]
            add_filtered(series[k], stride, taps, out)
    points, sizes = np.empty((len(scales), DIMENSIONS)), np.empty(len(scales))
    for i in range(len(sizes)):
        square = np.float32(0)
        for axis in range(DIMENSIONS):
            square += along[axis, i] * along[axis, i]
        sizes[i] = np.sqrt(np.float64(square)) * scales[i]
        scale = scales[i] / (sizes[i] + 1e-30)
        for axis in range(DIMENSIONS):
            points[i, axis] = scale * along[axis, i]
    return points, sizes


@fastmath_step
def add_filtered(signal: np.ndarray, stride: int, taps: np.ndarray, out: np.ndarray) -> None:
    """Add to `out` the dot product of LAGS `taps` with each centred window of one component."""
    centred, mean = np.empty(LAGS, np.float32), np.float32(0)
    for lag in range(LAGS):
        mean += taps[lag] / np.float32(LAGS)
    for lag in range(LAGS):
        centred[lag] = taps[lag] - mean
    for i in range(len(out)):
        total, first = out[i], signal[i]
        for lag in range(1, LAGS):
            total += centred[lag] * (signal[np.uint64(i + lag * stride)] - first)
        out[i] = total


@fastmath_step
def _leading_axes(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rough leading eigenvectors and eigenvalues, by subspace iteration, far cheaper than LAPACK's."""
    size = len(matrix)
    axes, strengths = np.empty((DIMENSIONS, size), np.float32), np.empty(DIMENSIONS, np.float32)
    moved = np.empty(size, np.float32)
    for axis in range(DIMENSIONS):
        for i in range(size):
            axes[axis, i] = ((i + 3) * (i + 7 * axis + 1) * (axis + 11)) % 29 - 14  # any irregular start
    for _ in range(ITERATIONS):
        for axis in range(DIMENSIONS):
            for i in range(size):
                moved[i] = dot(matrix[i], axes[axis])
            for earlier in range(axis):
                shared = dot(moved, axes[earlier])
                for i in range(size):
                    moved[i] -= shared * axes[earlier, i]
            strengths[axis] = np.sqrt(dot(moved, moved))
            scale = np.float32(1) / (strengths[axis] + np.float32(1e-12))
            for i in range(size):
                axes[axis, i] = moved[i] * scale
    return axes, strengths


@fastmath_step
def dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
