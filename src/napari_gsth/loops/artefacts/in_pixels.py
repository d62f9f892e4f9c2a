"""What other than activity makes a loop, where traces cannot tell the microscope from the cells."""

from typing import Literal

import numpy as np

from ...imaging.frames import chunks
from ...imaging.labels import cell_pixels
from ...imaging.motion.registration import DETAIL_REACH
from ...imaging.pixels import box_mean
from ...progress import track
from ..laps import TURN
from .optics import Cause, Optics
from .swing import DOING, Footage, measure_swing

# So many pixels of the movie are read (1,000 frames of 512 x 512), or until the phase has turned so often.
MOST_PIXELS = 2**28
FEWEST_TURNS = 4
# The model takes some 300 bytes a pixel, so in a large volume it is fitted to a few planes.
MODELLED_PIXELS = 2**21

# An interleaved frame clearly shares its detail, and how it differs from the mean, with the frame one lap
# later. It shares less than this part of either with the next frame.
SHARED_WITH_NEXT = 0.3
CLEAR_ERRORS = 10
COMPARED_FRAMES = 60
COMPARED_PX = 256


def cause_in_pixels(
    footage: Footage,
    frames: np.ndarray,
    phase: np.ndarray,
    cells: np.ndarray,
    spreads: np.ndarray,
    multiple: int = 1,
) -> Cause | Literal["planes"] | None:
    """What, other than activity, makes the cells with these labels follow a phase.

    `phase` has a value for each of the `frames`. `spreads` is the standard deviation of every label's trace.
    The model of the pixels is fitted at this `multiple` of the phase.
    """
    turns = np.unwrap(phase) / TURN
    pace = abs(turns[-1] - turns[0]) / len(frames)
    if pace and _is_interleaved(footage, frames[0], round(1 / pace)):
        return "planes"
    enough = np.searchsorted(np.maximum.accumulate(np.abs(turns - turns[0])), FEWEST_TURNS)
    read = slice(max(MOST_PIXELS // footage.mean.size, enough))
    part = footage.around(cells, MODELLED_PIXELS)
    if part is not footage:
        numbers, kept = cell_pixels(footage.labels)[0], cell_pixels(part.labels)[0]
        cells, spreads = np.intersect1d(cells, kept), spreads[np.isin(numbers, kept)]
    return Optics(part, measure_swing(part, frames[read], multiple * phase[read]), spreads).cause(cells)


def _is_interleaved(footage: Footage, first: int, lap: int) -> bool:
    if len(footage.mean) > 1 or not 2 <= lap <= COMPARED_FRAMES:
        return False
    top, left = (max(side - COMPARED_PX, 0) // 2 for side in footage.mean.shape[1:])
    middle = np.s_[..., 0, top : top + COMPARED_PX, left : left + COMPARED_PX]
    parts = chunks(footage.movie, first, min(first + COMPARED_FRAMES + lap, footage.movie.shape[0]))
    changes = np.concatenate([footage.changes(part)[0][middle].copy() for part in track(parts, DOING)])
    images = changes + footage.mean[middle].astype(np.float32)
    details = images - box_mean(images, DETAIL_REACH)
    return _skips_a_lap(details, lap) and _skips_a_lap(changes, lap)


def _skips_a_lap(images: np.ndarray, lap: int) -> bool:
    following, next_lap = (np.array(list(map(np.vdot, images, images[lag:]))) for lag in (1, lap))
    is_clear = next_lap.mean() > CLEAR_ERRORS * next_lap.std() / np.sqrt(len(next_lap))
    return bool(is_clear and following.mean() < SHARED_WITH_NEXT * next_lap.mean())
