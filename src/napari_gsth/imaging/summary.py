"""Images that sum up a movie: its anatomy, and where it is active. One pass, in bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..progress import parallel_map, track
from .frames import CHUNK_PIXELS, Frames, chunks, volume_shape
from .motion import Motion, check_motion, read_steady
from .pixels import box_mean, level_and_spread

# Frames are averaged in bins, which lifts transients out of shot noise. Longer bins would average
# a fast rhythm away, and a short movie needs all its frames as samples.
MAX_BIN_FRAMES = 6
WANTED_BINS = 120
# Activity is measured against the mean of this many bins, so that bleaching and drift are not activity.
BLOCK_BINS = 40
# What is shared over a square of this reach is background. It is wider than a cell at usual zooms.
MIN_BACKGROUND_REACH = 10
BACKGROUND_SHARE = 1 / 25

# Fewer samples than this show neither activity nor each pixel's noise.
MIN_SAMPLES = 8
# Light changes where its background varies this many times more than noise alone would make it.
CHANGE_OVER_NOISE = 3.0

# Where less than this share of a pixel's variance is shared with its neighbours, the share is itself noise.
LEAST_SHARED = 0.1


@dataclass(frozen=True)
class Summary:
    """Images of the shape of one frame.

    `correlation` is each pixel's correlation over time with its neighbours, and `peak` its highest rise
    over its own baseline, both after removing the background. `noise` is the standard deviation of what
    a pixel does not share with its neighbours, in one of the `samples` averages of frames that were used.
    `seen` marks the pixels that were ever measured.
    `changes` says whether the light varies over areas wider than a cell.
    """

    mean: np.ndarray
    correlation: np.ndarray
    peak: np.ndarray
    noise: np.ndarray
    seen: np.ndarray
    samples: int
    changes: bool


@dataclass
class _Totals:
    """Sums over bins.

    `moments` holds centred sums: of squares, of products with the next column and the next row,
    of the background's squares, and of products with the background.
    """

    bins: int
    background_squares: float
    light: np.ndarray
    seen: np.ndarray
    moments: np.ndarray
    peak: np.ndarray

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "_Totals":
        light, seen, peak = np.zeros((3, *shape), np.float32)
        return cls(0, 0.0, light, seen, np.zeros((5, *shape), np.float32), peak)

    def add(self, other: "_Totals") -> None:
        self.bins += other.bins
        self.background_squares += other.background_squares
        self.light += other.light
        self.seen += other.seen
        self.moments += other.moments
        np.maximum(self.peak, other.peak, out=self.peak)


def summarize(movie: Frames, motion: Motion | None = None) -> Summary:
    """The images in which cells are sought, from one pass over a movie.

    Parameters
    ----------
    movie
        A T[Z]YX array, in memory or not.
    motion
        From `estimate_motion`. It is undone, and its bad frames are left out.

    Returns
    -------
    Summary
        The mean, local correlation, peak and noise of each pixel.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(100, 3, (200, 32, 32))
    >>> summary = summarize(noise)
    >>> round(summary.mean.mean()), round(summary.noise.mean())
    (100, 3)
    """
    check_motion(movie, motion)
    frames = movie.shape[0]
    bin_frames = int(np.clip(frames // WANTED_BINS, 1, MAX_BIN_FRAMES))
    edges = np.linspace(0, frames, max(round(frames / (bin_frames * BLOCK_BINS)), 1) + 1).astype(int).tolist()
    blocks = list(pairwise(edges))

    def add_up(block: tuple[int, int]) -> _Totals:
        return _block_totals(_bins(movie, motion, *block, bin_frames), volume_shape(movie))

    totals = _Totals.empty(volume_shape(movie))
    doing = "Summarising the movie"
    # Each thread holds some twenty images, which is too much where one frame fills a chunk.
    large = totals.light.size > CHUNK_PIXELS
    for part in map(add_up, track(blocks, doing)) if large else parallel_map(add_up, blocks, doing):
        totals.add(part)
    return _images(totals, movie.shape[1:])


def _bins(
    movie: Frames, motion: Motion | None, start: int, stop: int, bin_frames: int
) -> Iterator[np.ndarray]:
    """Means of runs of good frames, NaN where any of them misses the pixel."""
    total, count = np.zeros(volume_shape(movie), np.float32), 0
    for frames in track(chunks(movie, start, stop), None):
        for frame, volume in enumerate(read_steady(movie, motion, frames), frames.start):
            if (motion is not None and motion.bad_frames[frame]) or not level_and_spread(volume)[1] > 0:
                continue
            total += volume
            count += 1
            if count == bin_frames:
                yield total / np.float32(count)
                total[:], count = 0, 0


def _background_reach(shape: tuple[int, ...]) -> int:
    return max(MIN_BACKGROUND_REACH, round(BACKGROUND_SHARE * min(shape[-2:])))


def _block_totals(bins: Iterator[np.ndarray], shape: tuple[int, int, int]) -> _Totals:
    totals = _Totals.empty(shape)
    reach, backgrounds = _background_reach(shape), []
    total, back_total, smooth_total, highest = np.zeros((4, *shape), np.float32)
    first = np.full(shape, np.nan, np.float32)
    for image in bins:
        _change_from_first(image, first, totals)
        background = box_mean(image, reach)
        backgrounds.append(background[:, ::reach, ::reach].copy())
        image -= background
        smooth = box_mean(image, 1)
        total += image
        back_total += background
        smooth_total += smooth
        np.maximum(highest, smooth, out=highest)
        _add_products(totals.moments, image, background)
        totals.bins += 1
    if totals.bins:
        totals.background_squares = float(totals.bins * np.var(backgrounds, axis=0).mean())
        totals.peak[:] = highest - smooth_total / totals.bins
        of_means = np.zeros_like(totals.moments)
        _add_products(of_means, total, back_total)
        totals.moments -= of_means / totals.bins
    return totals


def _change_from_first(image: np.ndarray, first: np.ndarray, totals: _Totals) -> None:
    """Add the image to the sums for the mean, then make it the change since each pixel was first seen.

    Changes are small numbers, so their squares keep their precision in float32.
    """
    missing = ~np.isfinite(image)
    np.copyto(first, image, where=~np.isfinite(first))
    image[missing] = 0
    totals.light += image
    totals.seen += ~missing
    image -= first
    image[missing] = 0


def _add_products(moments: np.ndarray, image: np.ndarray, background: np.ndarray) -> None:
    squares, right, below, background_squares, background_products = moments
    squares += image * image
    right[..., :-1] += image[..., :-1] * image[..., 1:]
    below[:, :-1] += image[:, :-1] * image[:, 1:]
    background_squares += background * background
    background_products += background * image


def _images(totals: _Totals, shape: tuple[int, ...]) -> Summary:
    seen = totals.seen > 0
    mean = totals.light / np.maximum(totals.seen, 1)
    mean[~seen] = np.median(mean[seen]) if seen.any() else 0
    squares, right, below, background_squares, background_products = totals.moments
    size = np.sqrt(squares.clip(0))
    correlation = _neighbour_correlation(size, right, below)
    noise = size * np.sqrt((1 - correlation.clip(0)) / max(totals.bins - 1, 1))
    # Removing the background gives a pixel between cells the negative of their activity: discount that.
    opposed = np.minimum(background_products, 0) / np.maximum(
        size * np.sqrt(background_squares.clip(0)), 1e-30
    )
    own = 1 - (box_mean(opposed**2, 1) / np.maximum(box_mean(correlation, 1), LEAST_SHARED)).clip(0, 1)
    averaged = np.prod(np.minimum(shape[-2:], 2 * _background_reach(shape) + 1))
    from_noise = np.square(noise).mean() * totals.bins / averaged
    changes = totals.bins >= MIN_SAMPLES and totals.background_squares > CHANGE_OVER_NOISE * from_noise
    mean, correlation, peak, noise = (
        image.reshape(shape) for image in (mean, own * correlation, own * totals.peak, noise)
    )
    return Summary(mean, correlation, peak, noise, seen.reshape(shape), totals.bins, bool(changes))


def _neighbour_correlation(size: np.ndarray, right: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Each pixel's mean correlation with the four next to it, from the sums of their products."""
    total, neighbours = np.zeros((2, *size.shape), np.float32)
    for products, here, there in (
        (right, np.s_[..., :-1], np.s_[..., 1:]),
        (below, np.s_[:, :-1], np.s_[:, 1:]),
    ):
        pair = np.clip(products[here] / np.maximum(size[here] * size[there], 1e-30), -1, 1)
        for side in (here, there):
            total[side] += pair
            neighbours[side] += 1
    return total / np.maximum(neighbours, 1)
