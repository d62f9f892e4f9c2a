"""Places in an image that look like a cell of a given radius: a bright disc, or a ring round a dark nucleus.

Rays leave each pixel in all directions. A cell is where nearly every ray meets the same thing, so a
dendrite, a vessel or a bright neighbour, which only some rays meet, counts for little. Steps in brightness
are measured against the contrast nearby, so dim cells score as well as bright ones.
"""

from itertools import product

import numpy as np
from numba import njit
from scipy import sparse

from ..pixels import FAST, box_mean
from .spots import SPOT

# Images are resampled so that the cells sought have this radius.
RADIUS = 5
BLUR_RADII = 0.14
# Light that varies over more than this many radii is background.
BACKGROUND_RADII = 2
# Where a ray reads the cell's body and its surroundings, in radii.
BODY, OUTSIDE = 0.7, 1.25
# Each ray may find the outline nearer or farther, because cells are not round.
STRETCHES = (0.82, 1.0, 1.2)
RAYS = 16
# A step counts fully once it exceeds both what the slopes nearby rise over this many radii,
# and this many standard deviations of the noise.
SLOPE_RADII = 0.5
NOISE_SIGMAS = 3.5
# The slope nearby is taken as no less than the geometric mean within this many radii.
DISTRICT_RADII = 7
# A disc loses this share of what its centre outshines its body, so a speck is not taken for a larger cell.
POINTEDNESS = 0.5
# A ring's outer edge counts less than its nucleus, because bright neuropil hides it.
RING_EDGE = 0.5
# Brings a clear ring's score to that of a clear disc, about 0.9.
RING_WEIGHT = 0.71
MIN_SCORE = 0.3

_ANGLES = 2 * np.pi * np.arange(RAYS) / RAYS
_DISTANCES = RADIUS * np.outer(STRETCHES, [BODY, OUTSIDE])
# Rays x (row, column) x stretches x (body, outside).
_STEPS = np.round(np.multiply.outer(np.c_[np.sin(_ANGLES), np.cos(_ANGLES)], _DISTANCES)).astype(np.int64)
_MARGIN = int(_STEPS.max())


def find_spots(image: np.ndarray, noise: np.ndarray, radius: float) -> np.ndarray:
    """The best matches to a cell in a float32 2-D image with this `noise`, and the decoys in its negative."""
    spacing = radius / RADIUS
    detail, noise = _resampled(image, noise, spacing)
    unit = np.square(SLOPE_RADII * RADIUS * _slope(detail)) + np.square(noise)
    padded, core = np.pad(detail, _MARGIN, mode="reflect"), box_mean(detail[None], 1)[0]
    found = []
    for sign in np.array([1, -1], np.float32):
        scores, contrasts = _scores(sign * padded, sign * core, unit, _STEPS)
        ring, y, x = where = _summits(scores)
        spots = np.zeros(len(y), SPOT)
        spots["y"], spots["x"], spots["radius"] = y * spacing, x * spacing, radius
        spots["score"], spots["contrast"] = scores[where], contrasts[where]
        spots["noise"] = noise[y, x]
        spots["ring"], spots["decoy"] = ring, sign < 0
        found.append(spots)
    return np.concatenate(found)


def _resampled(image: np.ndarray, noise: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """The image at the standard scale and without its background, and the step that its noise can make."""
    blur = max(BLUR_RADII * RADIUS * spacing, 0.5)
    rows, columns = (_resampling(side, spacing, blur) for side in image.shape)
    detail, noise = (np.ascontiguousarray(rows @ (columns @ each.T).T) for each in (image, noise))
    detail -= _smooth(detail, BACKGROUND_RADII * RADIUS)
    noise *= NOISE_SIGMAS / (2 * np.sqrt(np.pi) * blur)
    rounding = 1e-5 * float(np.abs(image).max()) + 1e-15
    return detail, noise + np.float32(rounding)


def _slope(detail: np.ndarray) -> np.ndarray:
    """The mean slope near each pixel. It has a floor, or the faintest ripple would count in a flat place."""
    down, across = np.gradient(detail)
    slope = _smooth(np.sqrt(down * down + across * across), RADIUS + 1)
    usual = box_mean(np.log(np.abs(slope[None]) + np.float32(1e-20)), DISTRICT_RADII * RADIUS)[0]
    return np.maximum(slope, np.exp(usual))


def _smooth(image: np.ndarray, reach: int) -> np.ndarray:
    return box_mean(box_mean(image[None], reach), reach)[0]


def _resampling(side: int, spacing: float, blur: float) -> sparse.csr_array:
    """A matrix that blurs an axis and reads it every `spacing` pixels."""
    places = np.arange(max(int((side - 1) / spacing) + 1, 2))[:, None] * spacing
    reach = int(3 * blur + 1)
    pixels = np.round(places).astype(int) + np.arange(-reach, reach + 1)
    weights = np.exp(-0.5 * ((pixels - places) / blur) ** 2)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    starts = np.arange(len(places) + 1) * pixels.shape[1]
    return sparse.csr_array((weights.ravel(), pixels.clip(0, side - 1).ravel(), starts), (len(places), side))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _steps_along_ray(
    padded: np.ndarray, y: int, core: np.ndarray, ray: np.ndarray, steps: np.ndarray
) -> None:
    """For one row, three steps: down from a disc, up from a nucleus to its ring, and down from the ring."""
    disc, nucleus, rim = steps[0], steps[1], steps[2]
    steps[:] = -1e30
    for stretch in range(len(STRETCHES)):
        body = padded[y + _MARGIN + ray[0, stretch, 0], _MARGIN + ray[1, stretch, 0] :]
        outside = padded[y + _MARGIN + ray[0, stretch, 1], _MARGIN + ray[1, stretch, 1] :]
        for x in range(len(core)):
            point = np.float32(POINTEDNESS) * max(core[x] - body[x], np.float32(0))
            disc[x] = max(disc[x], min(body[x], core[x]) - point - outside[x])
        for x in range(len(core)):
            nucleus[x] = max(nucleus[x], body[x] - core[x])
        for x in range(len(core)):
            rim[x] = max(rim[x], body[x] - outside[x])


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def _scores(
    padded: np.ndarray, core: np.ndarray, unit: np.ndarray, rays: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The score and contrast of each pixel as a disc and as a ring. Rays that disagree lower the score."""
    rows, columns = core.shape
    scores, contrasts = np.empty((2, rows, columns), np.float32), np.empty((2, rows, columns), np.float32)
    steps = np.empty((3, columns), np.float32)
    for y in range(rows):
        size, mean, square = np.zeros((3, 3, columns), np.float32)
        for ray in rays:
            _steps_along_ray(padded, y, core[y], ray, steps)
            for kind in range(3):
                for x in range(columns):
                    step = steps[kind, x]
                    counted = step / np.sqrt(step * step + unit[y, x])
                    size[kind, x] += step * np.float32(1 / RAYS)
                    mean[kind, x] += counted * np.float32(1 / RAYS)
                    square[kind, x] += counted * counted * np.float32(1 / RAYS)
        for x in range(columns):
            disc = mean[0, x] - np.sqrt(max(square[0, x] - mean[0, x] ** 2, np.float32(0)))
            nucleus = mean[1, x] - np.sqrt(max(square[1, x] - mean[1, x] ** 2, np.float32(0)))
            scores[0, y, x] = disc
            scores[1, y, x] = np.float32(RING_WEIGHT) * (nucleus + np.float32(RING_EDGE) * mean[2, x])
            contrasts[0, y, x], contrasts[1, y, x] = size[2, x], max(size[1, x], size[2, x])
    return scores, contrasts


def _summits(scores: np.ndarray) -> tuple[np.ndarray, ...]:
    """The indices of the local maxima in each image of scores."""
    kind, y, x = np.unravel_index(np.flatnonzero(scores > MIN_SCORE), scores.shape)
    for dy, dx in product((-1, 1, 0), repeat=2):
        beside = scores[kind, (y + dy).clip(0, scores.shape[1] - 1), (x + dx).clip(0, scores.shape[2] - 1)]
        higher = scores[kind, y, x] >= beside
        kind, y, x = kind[higher], y[higher], x[higher]
    return kind, y, x
