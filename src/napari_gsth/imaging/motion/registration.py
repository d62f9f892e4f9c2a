"""How far one frame lies from a reference image, and how sure that figure is.

Frames are compared by cross-correlation, with each spatial frequency weighted by the inverse of its
variance over time (the maximum-likelihood weighting of Knapp and Carter). Activity is part of that
variance, so a wave of brightness counts for little and steady anatomy for much.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from ...progress import parallel_map
from ..pixels import box_mean, shrink

# Larger frames are shrunk to about this side: the shift stays precise, and the transforms get cheap.
WORKING_SIDE = 256
# Brightness that varies over more pixels than this is light or activity, not landmarks.
DETAIL_REACH = 6
# A blur of this width keeps a camera's fixed pattern of pixels from anchoring a moving frame.
BLUR_PX = 0.8
# Likewise in depth, where the finest detail is mostly the ends of the stack.
BLUR_PLANES = 2.0
# Fewer planes than this are too far apart, or too few, to show motion in depth.
MIN_PLANES_FOR_DEPTH = 8
# The highest of thousands of chance correlations is about four standard deviations.
MIN_PEAK_SIGMAS = 5.0
# A match weaker than this may be chance, or one firing cell laid on another.
STRONG_SIGMAS = 8.0
REFERENCE_ROUNDS = 3
# Light never shows the negative of its anatomy. Where more frames than this do, the anatomy was subtracted,
# as in a movie of dF/F, and whatever matches is one cell's firing laid on another's.
MAX_OPPOSED_SHARE = 0.025
# With steady anatomy, the weakest tenth of the frames match about 0.9 times as well as the strongest.
# Below this share, cells show only while they fire, so shifts must be too small to reach another cell.
MIN_STEADINESS = 0.45
UNSTEADY_REACH = 3
# An image repeats where a shifted copy correlates with it this well.
MIN_REPEAT = 0.35
# Landmarks have edges in several directions within this distance. Cells make 0.5 to 0.9 of an image's
# edges of that kind, blood vessels 0.3, and wave fronts less than 0.06.
LANDMARK_PX = 6.0
MIN_CORNER_SHARE = 0.1
# Frequencies are pooled in this many bands along each axis; their disagreement gives the error.
BANDS = 6


@dataclass(frozen=True)
class Match:
    """A ZYX `shift` with its standard `error` (infinite where nothing matched), in pixels of the movie.

    `sigmas` is the height of the correlation's peak, in standard deviations of a chance correlation.
    `opposed` says that the frame is more like the reference's negative than like the reference.
    """

    shift: np.ndarray
    error: np.ndarray
    sigmas: float
    opposed: bool

    @property
    def found(self) -> bool:
        return bool(np.isfinite(self.error[0]))


class Registration:
    """Compares volumes of one shape with a reference that it learns from a sample of them."""

    def __init__(self, shape: tuple[int, int, int], max_shift_px: float) -> None:
        self._factor = max(min(shape[1:]) // WORKING_SIDE, 1)
        self._scale = np.array([1, self._factor, self._factor])
        small = np.array(shape) // self._scale
        deep = shape[0] >= MIN_PLANES_FOR_DEPTH
        self._size = (shape[0], *(fft.next_fast_len(int(side), real=True) for side in small[1:]))
        reach = np.minimum(np.ceil(max_shift_px / self._scale), small // 3).astype(int) * [deep, 1, 1]
        self._offsets = [np.arange(-steps, steps + 1) for steps in reach]
        self._free = reach > 0
        z, y, x = np.ix_(
            _taper(small[0], min(small[0] / 3, 8)), *(_taper(side, min(side / 8, 16)) for side in small[1:])
        )
        self._taper = ((z if deep else 1) * y * x).astype(np.float32)
        self._waves = (
            2 * np.pi * fft.fftfreq(self._size[0]),
            2 * np.pi * fft.fftfreq(self._size[1]),
            2 * np.pi * fft.rfftfreq(self._size[2]),
        )
        self._bands = _bands(self._waves)
        self._filter = np.zeros([len(wave) for wave in self._waves], np.complex64)

    def spectrum(self, volume: np.ndarray, level: float) -> np.ndarray:
        """The Fourier transform of a frame's fine detail. Missing pixels count as `level`."""
        detail = shrink(volume, self._factor, level)
        detail -= box_mean(detail, DETAIL_REACH)
        detail *= self._taper
        if len(detail) == 1:
            return fft.rfft2(detail, self._size[1:])
        return fft.rfftn(detail, self._size)

    def learn(self, spectra: list[np.ndarray]) -> None:
        """Align the sample to its own mean, and keep that mean as the reference."""
        aligned, shifts, sigmas = self._align(spectra)
        if len(aligned) > 1 and (reach := self._safe_reach(aligned, shifts, sigmas)):
            self._offsets = [steps[np.abs(steps) <= reach] for steps in self._offsets]
            aligned, shifts, _ = self._align(spectra)
        if len(aligned) > 1 and self._has_landmarks(aligned, shifts):
            mean, weight = self._mean_and_weight(aligned, shifts)
            self._filter = mean.conj() * weight

    def match(self, spectrum: np.ndarray) -> Match:
        """Where a frame lies relative to the reference."""
        return self._peak(spectrum * self._filter)

    def _align(self, spectra: list[np.ndarray]) -> tuple[list[np.ndarray], np.ndarray, list[float]]:
        """The frames that match the others, their shifts, and how well each of all the frames matches.

        The rest would only find themselves in the reference.
        """
        shifts = np.zeros((len(spectra), 3))
        for _ in range(REFERENCE_ROUNDS):
            matches = self._match_to_others(spectra, shifts)
            if np.mean([match.opposed for match in matches]) > MAX_OPPOSED_SHARE:
                return [], shifts[:0], []
            before, shifts = shifts, np.array([match.shift for match in matches])
            shifts -= np.median(shifts, axis=0)
            if np.abs(shifts - before).max() < 0.1:
                break
        alike = [index for index, match in enumerate(matches) if match.found]
        return [spectra[index] for index in alike], shifts[alike], [match.sigmas for match in matches]

    def _safe_reach(self, spectra: list[np.ndarray], shifts: np.ndarray, sigmas: list[float]) -> float | None:
        """A limit on shifts, where a longer one might lay one cell on another."""
        weak, strong = np.quantile(sigmas, [0.1, 0.9])
        limits: list[float] = [UNSTEADY_REACH] if weak < max(MIN_STEADINESS * strong, STRONG_SIGMAS) else []
        if repeat := self._repeat_distance(spectra, shifts):
            # In a regular array of cells, a wave that steps from one to the next looks like a shift.
            limits.append(max(repeat / 3, 1))
        return min(limits, default=None)

    def _repeat_distance(self, spectra: list[np.ndarray], shifts: np.ndarray) -> float | None:
        """The shortest shift at which the aligned sample matches itself again, if there is one."""
        mean, _ = self._mean_and_weight(spectra, shifts)
        own = self._correlation(np.abs(mean) ** 2)[len(self._offsets[0]) // 2]
        peaks = (own == ndimage.maximum_filter(own, 3)) & (own > MIN_REPEAT * own.max())
        distances = np.hypot(*np.ix_(*self._offsets[1:]))[1:-1, 1:-1][peaks[1:-1, 1:-1]]
        return float(distances[distances > 0].min()) if distances.any() else None

    def _has_landmarks(self, spectra: list[np.ndarray], shifts: np.ndarray) -> bool:
        """Whether the aligned sample shows spots or corners, as tissue does.

        Over a featureless field a wave can be aligned with itself, but what then stands still is a front.
        Gradients of two halves of the sample are multiplied, so that noise cancels.
        """

        def gradient(part: slice) -> tuple[np.ndarray, ...]:
            image = fft.irfftn(sum(map(self._moved_back, spectra[part], shifts[part])), self._size)
            return np.gradient(ndimage.gaussian_filter(image, LANDMARK_PX / 4, axes=(1, 2)), axis=(1, 2))

        (ay, ax), (by, bx) = gradient(slice(len(spectra) // 2)), gradient(slice(len(spectra) // 2, None))
        products = [ay * by, ax * bx, (ay * bx + ax * by) / 2]
        yy, xx, xy = ndimage.gaussian_filter(products, LANDMARK_PX, axes=(2, 3))
        # These are the sum and the difference of the structure tensor's eigenvalues.
        edges, one_way = yy + xx, np.hypot(yy - xx, 2 * xy)
        return np.maximum(edges - one_way, 0).sum() > MIN_CORNER_SHARE * np.maximum(edges, 0).sum()

    def _match_to_others(self, spectra: list[np.ndarray], shifts: np.ndarray) -> list[Match]:
        mean, weight = self._mean_and_weight(spectra, shifts)

        def match(index: int) -> Match:
            # A frame's own noise in the mean would hold it where it is.
            others = mean - self._moved_back(spectra[index], shifts[index]) / len(spectra)
            return self._peak(spectra[index] * others.conj() * weight)

        return list(parallel_map(match, range(len(spectra)), None))

    def _moved_back(self, spectrum: np.ndarray, shift: np.ndarray) -> np.ndarray:
        turns = zip(self._waves, shift / self._scale, strict=True)
        z, y, x = np.ix_(*(np.exp(1j * wave * step).astype(np.complex64) for wave, step in turns))
        return spectrum * (z * y) * x

    def _mean_and_weight(
        self, spectra: list[np.ndarray], shifts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        mean = sum(map(self._moved_back, spectra, shifts)) / len(spectra)
        steady = np.abs(mean) ** 2
        power = sum(np.abs(spectrum) ** 2 for spectrum in spectra) / len(spectra)
        varying = ndimage.uniform_filter(power - steady, 3, mode=("wrap", "wrap", "mirror"))
        # The floor keeps the weights finite in a movie without noise.
        varying = np.maximum(varying, 0) + 1e-3 * np.median(power) + 1e-7 * np.mean(power) + 1e-30
        z, y, x = np.ix_(*self._waves)
        weight = np.exp(-((z * self._free[0] * BLUR_PLANES) ** 2 + (y**2 + x**2) * BLUR_PX**2) / 2) / varying
        return np.asarray(mean), weight.astype(np.float32)

    def _correlation(self, cross: np.ndarray) -> np.ndarray:
        """The correlation at the searched offsets. Only their planes and rows are transformed back."""
        z, y, x = self._offsets
        planes = fft.ifft(cross, axis=0, norm="forward")[z] if len(cross) > 1 else cross
        rows = fft.ifft(planes, axis=1, norm="forward")[:, y]
        return fft.irfft(rows, self._size[2], norm="forward")[..., x]

    def _peak(self, cross: np.ndarray) -> Match:
        correlation = self._correlation(cross)
        best = np.unravel_index(correlation.argmax(), correlation.shape)
        shift = np.array([offsets[at] for offsets, at in zip(self._offsets, best, strict=True)], float)
        chance = np.sqrt(2 * np.square(cross.view(np.float32)).sum(dtype=float))
        sigmas = float(correlation[best] / chance) if chance > 0 else 0.0
        opposed = bool(-correlation.min() > max(correlation[best], MIN_PEAK_SIGMAS * chance))
        error = self._refine(cross, shift) if sigmas >= MIN_PEAK_SIGMAS else None
        if error is None:
            return Match(np.zeros(3), np.full(3, np.inf), sigmas, opposed)
        return Match(shift * self._scale, error * self._scale, sigmas, opposed)

    def _refine(self, cross: np.ndarray, shift: np.ndarray) -> np.ndarray | None:
        """Move `shift` to the top of the peak by Newton's method. Returns its error; None if no peak."""
        free, error = self._free, np.zeros(3)
        for _ in range(4):
            slopes, curvature = _slopes_and_curvature(cross, self._waves, self._bands, shift)
            curvature = curvature[free][:, free]
            if np.linalg.eigvalsh(curvature)[0] <= 0:
                return None
            pulls = np.linalg.solve(curvature, slopes[:, free].T)
            step = pulls.sum(axis=1)
            shift[free] += np.clip(step, -0.5, 0.5)
            if np.abs(step).max() < 0.05:
                error[free] = np.linalg.norm(pulls, axis=1)
                return error
        return None


def _taper(side: int, width: float) -> np.ndarray:
    """Fades both ends of an axis, which would otherwise match themselves at zero shift."""
    inward = np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5
    return np.sin(np.pi / 2 * np.minimum(inward / width, 1)) ** 2


def _slopes_and_curvature(
    cross: np.ndarray, waves: tuple[np.ndarray, ...], bands: tuple[np.ndarray, ...], shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The correlation's gradient at `shift` from each band of frequencies, and minus its Hessian.

    The correlation is the sum of cross * exp(i k . shift), so each derivative multiplies its terms by i k.
    """
    turn_z, turn_y, turn_x = (np.exp(1j * wave * step) for wave, step in zip(waves, shift, strict=True))
    # The half spectrum stands for both halves, except in its first column.
    turn_x[0] /= 2
    rows, columns = bands
    sums = cross.reshape(-1, len(turn_x)) @ (turn_x[:, None].astype(np.complex64) * columns)
    sums *= np.outer(turn_z, turn_y).reshape(-1, 1).astype(np.complex64)
    sums = (rows @ sums.view(np.float32)).view(np.complex64)
    # Powers of (1, z, y, zz, zy, yy) x bands of rows x powers of x x bands of columns.
    sums = sums.reshape(6, BANDS, 3, BANDS).swapaxes(1, 2).reshape(6, 3, -1)
    second = sums.real.sum(axis=2)[[[3, 4, 1], [4, 5, 2], [1, 2, 0]], [[0, 0, 1], [0, 0, 1], [1, 1, 2]]]
    return -sums.imag[[1, 2, 0], [0, 0, 1]].T, second


def _bands(waves: tuple[np.ndarray, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Matrices that sum a spectrum's rows, and its columns, in bands and weighted by powers of the frequency.

    Bands are narrow at low frequencies, where most of the weight lies.
    """
    (z, y), x = np.meshgrid(*waves[:2], indexing="ij"), waves[2]
    of_row = ((1 + np.sign(y) * np.sqrt(np.abs(y) / np.pi)) / 2 * BANDS).astype(int) % BANDS
    of_column = np.digitize(np.arange(len(x)), len(x) * np.arange(1, BANDS) ** 2 // BANDS**2)
    rows = [power * (of_row == band) for power in (1, z, y, z * z, z * y, y * y) for band in range(BANDS)]
    columns = [x**power * (of_column == band) for power in range(3) for band in range(BANDS)]
    return np.array(rows, np.float32).reshape(len(rows), -1), np.stack(columns, 1, dtype=np.float32)
