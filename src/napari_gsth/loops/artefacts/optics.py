"""One model of a swing image S, in terms of the mean image M:

    S = gain * M + offset + shift . grad M + blur : grad grad M + focus * dM/dz + the cells' own light

The first five terms are the microscope's. They treat all cells alike, and the tissue between the cells as
they treat the cells. Activity does neither.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.special import fdtrc

from ...imaging.labels import cell_pixels, typical_diameter
from ...imaging.pixels import box_mean
from ...imaging.traces import near_cells
from ...progress import checkpoint, track
from .swing import DOING, Footage, Swing

Cause = Literal["brightness", "stripes", "warping", "focus"]

# Shift and blur must account for this share of the typical cell's swing. Activity gives under 0.05, and
# large warps as little as a third. They are fitted within one diameter of a cell, but no further than this.
WARPED_SHARE = 0.2
MOST_MARGIN_PX = 30
# The model of gain and of offset is right to within these shares of their sizes. Real cells differ by more.
GAIN_ERROR, OFFSET_ERROR = 0.12, 0.03
# The cells' own light must also be clear of chance at this level.
CHANCE = 0.001
# A gain is not the lamp's if the tissue between the cells has less than this share of it, beyond chance.
SHARED_GAIN = 0.7
# Where less than this share of the field lies between cells, they are treated like regions.
LEAST_BETWEEN = 0.02
# A moving focus has one time course, which holds this share of the cells' swing. The detail between the
# cells swings by this share of what they do, and no more than this share of that is of one sign.
ONE_COURSE, FOCUS_DETAIL, ONE_SIGN = 0.85, 0.05, 0.6


class _Fit(NamedTuple):
    """Gain and offset, fitted to the real or the imaginary part of the swing."""

    gained: np.ndarray
    """Parts x cells: the swing that the gain explains."""
    own: np.ndarray
    """The same for the swing that neither explains."""
    agreement: np.ndarray
    """For each part, between the cells: the swing's detail times what the gain foretells, summed."""
    foretold: float
    """The sum of the latter's squares."""


class Optics:
    """The model of one loop's swing. `spreads` has the standard deviation of each cell's trace."""

    def __init__(self, footage: Footage, swing: Swing, spreads: np.ndarray) -> None:
        self._labels, self._mean = footage.labels, swing.mean
        self._width = min(round(typical_diameter(footage.labels) or 0), MOST_MARGIN_PX)
        between = ~near_cells(footage.labels) & swing.seen
        self._regions = footage.regions or between.mean() < LEAST_BETWEEN
        self._between = (swing.seen if self._regions else between).astype(np.float32)
        # Stray light and neuropil vary over a few cells. Among regions, so does activity.
        self._reach = min(between.shape[1:]) // 3 if self._regions else max(2 * self._width, 8)
        self._nearby = box_mean(self._between, self._reach) + np.float32(1e-6)
        self._numbers, self._pixels, self._ranks = cell_pixels(footage.labels)
        pixels, cells = (each[swing.seen.flat[self._pixels]] for each in (self._pixels, self._ranks))
        weights = 1 / (np.bincount(cells)[cells] * np.where(spreads > 0, spreads, np.inf)[cells])
        self._in_cells = sparse.csr_array((weights, (cells, pixels)), (len(spreads), between.size))
        # The phase is counted from when the cells swing most, which makes one time course the real part.
        whole = swing.parts.mean(axis=0)
        turn = np.complex64(np.exp(-0.5j * np.angle(np.square(self._in_cells @ whole.ravel()).sum())))
        self._parts, self._swing = swing.parts * turn, whole * turn

    def cause(self, cells: np.ndarray) -> Cause | None:
        """The term that makes the cells with these labels swing, or None if their own light does."""
        ranks = np.searchsorted(self._numbers, cells)
        if np.median([self._warped_share(rank) for rank in track(ranks, DOING)]) >= WARPED_SHARE:
            return "warping"
        if self._is_light():
            offset = self._swing - self._detail(self._swing.real) - 1j * self._detail(self._swing.imag)
            offset = offset[self._between > 0]
            return "brightness" if abs(offset.mean()) > offset.std() else "stripes"
        return "focus" if self._is_focus(ranks) else None

    def _warped_share(self, rank: int) -> float:
        """How much of a cell's swing is shift and blur, fitted beside gain, offset and its outline."""
        planes, *within = np.unravel_index(self._pixels[self._ranks == rank], self._labels.shape)
        down, across = (slice(max(at.min() - self._width, 0), at.max() + 1 + self._width) for at in within)
        window = np.bincount(planes).argmax(), down, across
        inside = self._labels[window] == self._numbers[rank]
        swing, mean = self._swing[window], self._mean[window] - self._mean[window].mean(dtype=float)

        def smooth(image: np.ndarray, order: tuple[int, int] = (0, 0)) -> np.ndarray:
            return ndimage.gaussian_filter(image, max(self._width / 10, 1), order, mode="nearest").ravel()

        moved = np.column_stack([smooth(mean, order) for order in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))])
        others = [
            np.ones(mean.size),
            *np.indices(mean.shape).reshape(2, -1),
            smooth(mean),
            smooth(inside * 1.0),
        ]
        amounts = np.linalg.lstsq(np.column_stack([*others, moved]), smooth(swing))[0][len(others) :]
        # As in its trace, a cell counts for what it does beyond its surroundings.
        weights = inside.ravel() - (0.0 if self._regions else inside.mean())
        return np.real(weights @ moved @ amounts / (weights @ swing.ravel() or np.inf))

    def _is_light(self) -> bool:
        """Whether gain and offset leave the cells nothing of their own, and hold between the cells too."""
        real, imaginary = self._fit(self._parts.real, wide=True), self._fit(self._parts.imag, wide=False)
        gained, own = np.hstack([real.gained, imaginary.gained]), np.hstack([real.own, imaginary.own])
        total = self._in_cells @ self._swing.ravel()
        total = np.r_[total.real, total.imag]
        gain, offset = gained.mean(axis=0), total - (gained + own).mean(axis=0)
        slack = OFFSET_ERROR**2 * total @ total
        shared = (real.agreement + imaginary.agreement) / (real.foretold + imaginary.foretold or np.inf)
        unshared = (1 - GAIN_ERROR) * gained - np.outer(shared, gain)
        return not (
            _exceeds(own, GAIN_ERROR**2 * gain @ gain + slack)
            or (shared.mean() < SHARED_GAIN and _exceeds(unshared, slack))
            # The camera's zero is unknown, so gain and offset could cancel between the cells. No lamp does.
            or offset @ total <= OFFSET_ERROR * total @ total
        )

    def _fit(self, parts: np.ndarray, wide: bool) -> _Fit:
        """Rows are scanned or exposed in turn, so the gain may follow the swing of each row.

        That swing is the gain times the row's light above the camera's zero, hence the third term.
        """
        rows, level = self._line_means(parts.mean(axis=0), 2), self._line_means(self._mean, 2)
        rows, texture = rows - rows.mean(), self._mean - level
        terms = np.array(
            [self._detail(term, wide) for term in (self._mean, rows * texture, rows * level * texture)]
        )
        details = np.array([self._detail(part, wide) for part in parts])
        known, swings = (self._in_cells @ each.reshape(len(each), -1).T for each in (terms, details))
        sizes = np.linalg.norm(known, axis=0) + 1e-30
        gains = np.linalg.lstsq(known / sizes, swings)[0] / sizes[:, None]
        # The brightest detail between the cells may be cells that were missed.
        contrast = np.abs(box_mean(terms[0] * self._between, 1))
        plain = self._between * (contrast <= np.quantile(contrast[self._between > 0], 0.9))
        foretold = box_mean(np.tensordot(gains.mean(axis=1).astype(np.float32), terms, 1) * plain, 1)
        agreement = np.array([np.vdot(box_mean(detail * plain, 1), foretold) for detail in details])
        return _Fit((known @ gains).T, (swings - known @ gains).T, agreement, np.vdot(foretold, foretold))

    def _detail(self, image: np.ndarray, wide: bool = True) -> np.ndarray:
        """An image less its offset, as measured between the cells.

        Each row has an offset. Stray light has one time course, so only a `wide` offset also has
        a term for each column and a smooth one. The three are fitted in turn (backfitting).
        """
        checkpoint()
        image = image - self._line_means(image, 2)
        for _ in range(3 * wide):
            image -= self._line_means(image, 1)
            image -= box_mean(image * self._between, self._reach) / self._nearby
            image -= self._line_means(image, 2)
        return image

    def _line_means(self, image: np.ndarray, axis: int) -> np.ndarray:
        counts = self._between.sum(axis=axis, keepdims=True)
        means = (image * self._between).sum(axis=axis, keepdims=True) / np.maximum(counts, 1)
        # A line with nothing between its cells takes after the nearest one that has.
        nearest = ndimage.distance_transform_edt(counts == 0, (image.size, 1, 1), False, True)
        return means[tuple(nearest)]

    def _is_focus(self, ranks: np.ndarray) -> bool:
        """dM/dz is unknown, but it is detail of both signs, between the cells as well as in them.

        Activity only adds light, so neighbouring fibres that fire in step swing the same way.
        """
        total = self._in_cells[ranks] @ self._swing.ravel()
        first, second = (box_mean(self._parts[at::2].real.mean(axis=0) * self._between, 1) for at in (0, 1))
        signed = box_mean(first * np.abs(second) + second * np.abs(first), max(2 * self._width, 16)) / 2
        detail = np.vdot(first, second)
        counts = total.real / self._in_cells[ranks].sum(axis=1).clip(1e-30)
        return bool(
            total.real @ total.real > ONE_COURSE * np.vdot(total, total).real
            and detail > FOCUS_DETAIL**2 * np.mean(counts**2) * self._between.sum()
            and np.abs(signed).sum() < ONE_SIGN * detail
        )


def _exceeds(samples: np.ndarray, least: float) -> bool:
    """Whether the rows' true mean is clearly not zero, and its squared length more than `least`.

    The columns may be many and correlated, so the F test takes its degrees of freedom from their covariance.
    """
    count, mean = len(samples), samples.mean(axis=0)
    gram = (samples - mean) @ (samples - mean).T / (count - 1)
    variance = np.trace(gram) + 1e-300
    # An unbiased estimate of the trace of the covariance's square, over the square of its trace.
    lumpy = (np.square(gram / variance).sum() - 1 / (count - 1)) * (count - 1) ** 2 / (count**2 - count - 2)
    freedom = 1 / np.clip(lumpy, 1 / len(mean), 1)
    p_value = fdtrc(freedom, freedom * (count - 1), count * (mean @ mean) / variance)
    return bool(p_value < CHANCE and mean @ mean - variance / count > least)
