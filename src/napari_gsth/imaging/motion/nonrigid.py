"""Motion that bends the tissue: a smooth field of shifts in each frame, on top of the rigid one.

The field is bilinear between the nodes of a coarse grid, and is fitted by the Lucas-Kanade method under a
Gaussian-process prior. The prior is the one under which half of the pixels, like the black squares of a
chessboard, best foretell the other half. Noise and activity foretell nothing, so a still movie stays still.
"""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from ...progress import parallel_map, track
from ...settings.imaging import MotionSettings
from ..frames import Frames, chunks, read_volumes, sample_runs, volume_shape
from ..pixels import box_mean, level_and_spread, move_back, shrink, tents, warp_back
from .correction import Motion
from .registration import DETAIL_REACH, MIN_PLANES_FOR_DEPTH, WORKING_SIDE
from .rigid import rigid_motion

# Nodes lie no nearer than this, which is a few cells, and no side has more of them.
NODE_SPACING_PX, MOST_NODES = 24, 9
SQUARE_PX = 12
# The priors that are tried: the field's length scale in nodes, and its variance in square pixels.
LENGTHS, VARIANCES = (1.5, 3, 6), np.logspace(-3, 1, 5)
# Bending is corrected where it is this large (root mean square), and this many standard errors from none.
MIN_BEND_PX, SURE_ERRORS = 0.2, 2
FEWEST_FRAMES = 10
# Where the local brightness varies by more than this share, cells show only as they fire, and a wave that
# steps from one to the next looks like a bend. Steady anatomy gives 0.1 to 0.45.
MOST_UNSTEADY = 0.6
# The reference is made anew this often, and each frame then takes this many Gauss-Newton steps.
ROUNDS, STEPS = 4, 3


def nonrigid_motion(movie: Frames, settings: MotionSettings) -> Motion:
    """The rigid shifts, with warps where the tissue can be seen to bend. Each plane bends on its own."""
    motion, (planes, *sides) = rigid_motion(movie, settings), volume_shape(movie)
    if not motion.landmarks or planes >= MIN_PLANES_FOR_DEPTH or min(sides) < 2 * NODE_SPACING_PX:
        return motion
    factor = max(min(sides) // WORKING_SIDE, 1)
    nodes = [min(side // factor // NODE_SPACING_PX + 1, MOST_NODES) for side in sides]

    def details(frames: slice) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each good frame's fine detail, with its rigid shift."""
        found = zip(
            read_volumes(movie, frames), motion.shifts[frames], motion.bad_frames[frames], strict=True
        )
        return [(_detail(volume, factor), shift[-2:] / factor) for volume, shift, bad in found if not bad]

    sample = [pair for run in parallel_map(details, sample_runs(movie), "Looking for bends") for pair in run]
    if (reference := _learnt_reference(sample, nodes, factor)) is None:
        return motion
    del sample

    def fit(frames: slice) -> list[np.ndarray]:
        return [reference.warp_of(*pair) for pair in details(frames)]

    fitted = np.array([warp for part in parallel_map(fit, chunks(movie), "Measuring bends") for warp in part])
    warps = np.zeros((movie.shape[0], *fitted.shape[1:]), np.float32)
    warps[~motion.bad_frames] = factor * (fitted - np.median(fitted, axis=0))
    shifts, common = motion.shifts.copy(), warps.mean(axis=(1, 3, 4), keepdims=True)
    shifts[:, -2:] += common.reshape(-1, 2)
    return replace(motion, shifts=shifts, warps=warps - common)


def _detail(volume: np.ndarray, factor: int) -> np.ndarray:
    small = shrink(volume, factor, level_and_spread(volume)[0])
    return box_mean(small, 1) - box_mean(small, DETAIL_REACH)


def _moved_back(detail: np.ndarray, shift: np.ndarray, warp: np.ndarray) -> np.ndarray:
    moved = np.empty_like(detail)
    if warp.any():
        warp_back(detail, warp + shift[:, None, None], moved)
    else:
        move_back(detail, np.r_[0, shift], moved)
    return moved


class _Reference:
    """The mean of aligned frames, and the normal equations for a frame's warp (planes x 2 x nodes x nodes).

    A pixel counts by the inverse of its variance, so steady anatomy counts for more than active cells.
    """

    def __init__(self, aligned: np.ndarray, nodes: list[int]) -> None:
        self._shape = (aligned.shape[1], 2, *nodes)
        seen = np.isfinite(aligned)
        self._mean = np.sum(aligned, axis=0, where=seen) / seen.sum(axis=0, dtype=np.float32).clip(1)
        self._power = box_mean(self._mean**2, DETAIL_REACH) + np.float32(
            1e-3 * np.mean(self._mean**2) + 1e-30
        )
        variance = box_mean(np.mean([self._residual(frame) ** 2 for frame in aligned], axis=0), 2)
        slopes = np.stack(np.gradient(self._mean, axis=(1, 2)), axis=1)
        weights = seen.mean(axis=0, dtype=np.float32) / (variance + np.median(variance) + 1e-3 * self._power)
        self._pulls = slopes * weights[:, None]
        self._anatomy = (self._pulls * slopes).sum(axis=1)
        y, x = np.indices(self._mean.shape[1:]) // SQUARE_PX
        self._squares = np.array([(y + x) % 2, (y + x + 1) % 2], np.float32)
        self._rows, self._columns = map(tents, self._mean.shape[1:], nodes)
        rows, columns = (np.einsum("ia,ib->iab", each, each) for each in (self._rows, self._columns))
        products = self._pulls[:, :, None] * slopes[:, None] * self._squares[:, None, None, None]
        curvature = np.einsum("hzuvyx,yab,xcd->hzuacvbd", products, rows, columns, optimize=True)
        self.curvatures = curvature.reshape(2, len(slopes), *[np.prod(self._shape[1:])] * 2).astype(float)

    def unsteadiness(self, aligned: np.ndarray) -> float:
        """The coefficient of variation of the local gain over these frames, where there is anatomy."""
        gains = (self._gain(np.nan_to_num(frame)) for frame in aligned)
        squares = sum((gain / max(gain.mean(), 0.1) - 1) ** 2 for gain in gains) / len(aligned)
        return float(np.sqrt(np.average(squares, weights=self._anatomy + 1e-30)))

    def _gain(self, aligned: np.ndarray) -> np.ndarray:
        return box_mean(aligned * self._mean, DETAIL_REACH) / self._power

    def _residual(self, aligned: np.ndarray) -> np.ndarray:
        """What a frame has beyond the mean at the gain nearby. A wave of brightness is then no motion."""
        aligned = np.where(np.isfinite(aligned), aligned, self._mean)
        gain = self._gain(aligned)
        return (aligned - gain * self._mean) / np.float32(max(gain.mean(), 0.1))

    def _pull(self, residual: np.ndarray) -> np.ndarray:
        return -(self._rows.T @ (self._pulls * residual[:, None]) @ self._columns).reshape(len(residual), -1)

    def evidence(self, aligned: np.ndarray, warp: np.ndarray) -> np.ndarray:
        """For each half of the pixels: the right-hand side of the equations for the whole warp."""
        pulls = np.array(
            [self._pull(residual) for residual in self._residual(aligned) * self._squares[:, None]]
        )
        return pulls + np.matvec(self.curvatures, warp.reshape(len(warp), -1))

    def solver(self, prior: np.ndarray, half: int | None = None) -> np.ndarray:
        """The matrix that turns evidence into the most probable warp."""
        curvature = self.curvatures.sum(axis=0) if half is None else self.curvatures[half]
        return np.linalg.solve(np.eye(len(prior)) + prior @ curvature, prior[None])

    def use(self, prior: np.ndarray) -> None:
        self._solver, self._curvature = self.solver(prior), self.curvatures.sum(axis=0)

    def warp_of(self, detail: np.ndarray, shift: np.ndarray) -> np.ndarray:
        warp = np.zeros(self._shape)
        for _ in range(STEPS):
            pull = self._pull(self._residual(_moved_back(detail, shift, warp)))
            evidence = pull + np.matvec(self._curvature, warp.reshape(len(warp), -1))
            warp = np.matvec(self._solver, evidence).reshape(self._shape)
        return warp


def _learnt_reference(
    sample: list[tuple[np.ndarray, np.ndarray]], nodes: list[int], factor: int
) -> _Reference | None:
    """Align a sample of frames to their own mean. None where they do not bend."""
    if len(sample) < FEWEST_FRAMES:
        return None
    warps = np.zeros((len(sample), len(sample[0][0]), 2, *nodes))
    for _ in track(range(ROUNDS), "Looking for bends"):
        aligned = np.array([_moved_back(*pair, warp) for pair, warp in zip(sample, warps, strict=True)])
        reference = _Reference(aligned, nodes)
        evidence = np.array(list(map(reference.evidence, aligned, warps)))
        if (prior := _best_prior(reference, evidence - evidence.mean(axis=0), nodes)) is None:
            return None
        reference.use(prior)
        warps = np.matvec(reference.solver(prior), evidence.sum(axis=1)).reshape(warps.shape)
        warps -= warps.mean(axis=0)
        bend = factor * np.sqrt(warps.var(axis=(1, 3, 4)).sum(axis=1).mean())
        if bend < MIN_BEND_PX or reference.unsteadiness(aligned) > MOST_UNSTEADY:
            return None
    return reference


def _best_prior(reference: _Reference, evidence: np.ndarray, nodes: list[int]) -> np.ndarray | None:
    """By two-fold cross-validation. None unless it foretells clearly more than a rigid shift does."""
    distances = cdist(*[np.argwhere(np.ones(nodes))] * 2)
    fields = [size * np.exp(-0.5 * (distances / length) ** 2) for length, size in product(LENGTHS, VARIANCES)]
    priors = [np.kron(np.eye(2), 1 + field) for field in (0 * distances, *fields)]

    def foretold(prior: np.ndarray, half: int) -> np.ndarray:
        """By how much each frame's squared error falls in one half, under the warp of the other."""
        warps = np.matvec(reference.solver(prior, 1 - half), evidence[:, 1 - half])
        return np.sum(warps * (2 * evidence[:, half] - np.matvec(reference.curvatures[half], warps)), (1, 2))

    gains = np.array([foretold(prior, 0) + foretold(prior, 1) for prior in priors])
    best = gains.mean(axis=1).argmax()
    gain = gains[best] - gains[0]
    return priors[best] if gain.mean() > SURE_ERRORS * gain.std() / np.sqrt(len(gain)) else None
