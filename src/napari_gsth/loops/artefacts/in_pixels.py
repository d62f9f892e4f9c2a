"""What a loop is made of in the pixels, where traces cannot tell the microscope from the cells.

Activity brightens a cell more than the tissue around it. Flicker and stray light brighten whole lines of
the picture, tissue that warps or blurs only moves light about, and interleaved planes replace the picture.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage

from ...imaging.frames import Frames, chunks, volume_shape
from ...imaging.labels import cell_pixels, typical_diameter
from ...imaging.motion import Motion, read_steady
from ...imaging.motion.registration import DETAIL_REACH
from ...imaging.pixels import box_mean
from ...imaging.traces import near_cells
from ...progress import parallel_map, track

Cause = Literal["brightness", "stripes", "warping", "planes"]

# So many pixels of the movie are read (1,000 frames of 512 x 512), but no fewer than so many laps.
MOST_PIXELS = 2**28
FEWEST_LAPS = 4

# The share of the typical cell's swing that a cause must account for. Activity gives under 0.05 for warping,
# and large warps are underestimated. For light it gives the background's dF/F over the cell's.
WARPED_SHARE = 0.25
LIT_SHARE = 0.75
# Warping is fitted within one diameter of a cell, but no further than this from a large region.
MOST_MARGIN_PX = 30
# No lamp swings by more than this share of its mean. A background that does is near zero, as in dF/F.
DEEPEST_FLICKER = 0.5

# An interleaved frame clearly shares its detail, and how it differs from the mean, with the frame one lap
# later. It shares less than this part of either with the next frame.
SHARED_WITH_NEXT = 0.3
CLEAR_ERRORS = 10
COMPARED_FRAMES = 60
COMPARED_PX = 256

_DOING = "Looking for artefacts"


@dataclass(frozen=True, eq=False)
class Footage:
    """A movie with its motion, and its labels and mean image as ZYX."""

    movie: Frames
    motion: Motion
    labels: np.ndarray
    mean: np.ndarray

    @classmethod
    def of(cls, movie: Frames, motion: Motion, labels: np.ndarray, mean: np.ndarray) -> "Footage":
        return cls(movie, motion, labels.reshape(volume_shape(movie)), mean.reshape(volume_shape(movie)))

    def changes(self, frames: slice) -> np.ndarray:
        """The steady frames less the mean image, and zero where a pixel is missing."""
        change = np.subtract(read_steady(self.movie, self.motion, frames), self.mean, dtype=np.float32)
        change[~np.isfinite(change)] = 0
        return change


def cause_in_pixels(
    footage: Footage, frames: np.ndarray, phase: np.ndarray, lap: int, cells: np.ndarray
) -> Cause | None:
    """What, other than activity, makes the cells with these labels follow a loop of `lap` frames.

    `phase` is the loop's in each of the `frames`.
    """
    if _is_interleaved(footage, frames[0], lap):
        return "planes"
    read = slice(max(MOST_PIXELS // footage.mean.size, FEWEST_LAPS * lap))
    warped, whole, *lines = _shares(footage, _swing_image(footage, frames[read], phase[read]), cells)
    if max(lines) >= LIT_SHARE:
        return "brightness" if whole >= LIT_SHARE * max(lines) else "stripes"
    return "warping" if warped >= WARPED_SHARE else None


def _swing_image(footage: Footage, frames: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """Each pixel's covariance with exp(i phase), apart from a slow trend."""
    hands, slow = np.column_stack([np.cos(phase), np.sin(phase)]), np.vander(frames / frames[-1], 3)
    weights = np.zeros((frames[-1] + 1, 2), np.float32)
    weights[frames] = (hands - slow @ np.linalg.lstsq(slow, hands)[0]) / len(frames)
    parts = [part for part in chunks(footage.movie, frames[0], len(weights)) if weights[part].any()]

    def weigh(part: slice) -> np.ndarray:
        return np.tensordot(weights[part], footage.changes(part), (0, 0))

    real, imaginary = np.asarray(sum(parallel_map(weigh, parts, _DOING)))
    return real + 1j * imaginary


def _shares(footage: Footage, swing: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """How much of the typical cell's swing is moved light, and the light of its plane, rows and columns.

    Rows are scanned or exposed in turn, so a lamp's flicker scales each. Along columns, light is only added.
    """
    labels, mean = footage.labels, footage.mean
    numbers, pixels, ranks = cell_pixels(labels)
    width, free = min(round(typical_diameter(labels) or 0), MOST_MARGIN_PX), ~near_cells(labels)
    by_row, by_column = (
        np.stack([np.sum(image, axis, where=free) for image in (swing, mean, free)], -1) for axis in (2, 1)
    )
    found = []
    for rank in track(np.searchsorted(numbers, cells), _DOING):
        planes, *within = np.unravel_index(pixels[ranks == rank], labels.shape)
        z = np.bincount(planes).argmax()
        rows, columns = (slice(along.min(), along.max() + 1) for along in within)
        down, across = (slice(max(span.start - width, 0), span.stop + width) for span in (rows, columns))
        patch = z, down, across
        inside = labels[patch] == numbers[rank]
        own, level = swing[patch][inside].mean(), mean[patch][inside].mean()
        moved = _moved_light(swing[patch], mean[patch], inside, max(width / 10, 1))
        lit = _light(by_row[z], level), _light(by_row[z, rows], level), _light(by_column[z, columns], 0)
        found.append(np.real(np.array([moved, *lit]) / (own or np.inf)))
    return np.median(found, axis=0)


def _moved_light(swing: np.ndarray, mean: np.ndarray, inside: np.ndarray, blur_px: float) -> complex:
    """The part of a cell's swing that comes from shifting or blurring the mean image around it.

    Both are sums of that image's derivatives. Activity is fitted beside them, as the image itself
    and as the cell's outline.
    """

    def smooth(image: np.ndarray, order: tuple[int, int] = (0, 0)) -> np.ndarray:
        return ndimage.gaussian_filter(image, blur_px, order, mode="nearest").ravel()

    mean = mean - mean.mean(dtype=float)
    moved = np.column_stack([smooth(mean, order) for order in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))])
    active = [np.ones(mean.size), smooth(mean), smooth(inside * 1.0)]
    amounts = np.linalg.lstsq(np.column_stack([*active, moved]), smooth(swing))[0]
    return complex(moved[inside.ravel()].mean(axis=0) @ amounts[len(active) :])


def _light(lines: np.ndarray, level: float) -> complex:
    """The swing of a cell this bright, under the light that is added to these lines or scales them.

    Each line has the sums of the swing and the mean between its cells, and their count of pixels.
    """
    swing, mean, _ = lines.sum(axis=0) / (lines[:, 2].sum() or 1)
    added, resting = complex(swing), mean.real
    return added * max(level / resting, 1) if 2 * abs(added) < DEEPEST_FLICKER * resting else added


def _is_interleaved(footage: Footage, first: int, lap: int) -> bool:
    if len(footage.mean) > 1 or not 2 <= lap <= COMPARED_FRAMES:
        return False
    top, left = (max(side - COMPARED_PX, 0) // 2 for side in footage.mean.shape[1:])
    middle = np.s_[..., 0, top : top + COMPARED_PX, left : left + COMPARED_PX]
    parts = chunks(footage.movie, first, min(first + COMPARED_FRAMES + lap, footage.movie.shape[0]))
    changes = np.concatenate([footage.changes(part)[middle].copy() for part in track(parts, _DOING)])
    images = changes + footage.mean[middle].astype(np.float32)
    details = images - box_mean(images, DETAIL_REACH)
    return _skips_a_lap(details, lap) and _skips_a_lap(changes, lap)


def _skips_a_lap(images: np.ndarray, lap: int) -> bool:
    following, next_lap = (np.array(list(map(np.vdot, images, images[lag:]))) for lag in (1, lap))
    is_clear = next_lap.mean() > CLEAR_ERRORS * next_lap.std() / np.sqrt(len(next_lap))
    return bool(is_clear and following.mean() < SHARED_WITH_NEXT * next_lap.mean())
