"""Rigid motion: one shift for each frame."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ...progress import parallel_map
from ...settings.imaging import MotionSettings
from ..frames import MAX_SHIFT_SHARE, Frames, blank_frames, chunks, read_volumes, sample_runs, volume_shape
from ..pixels import level_and_spread
from .correction import Motion
from .registration import STRONG_SIGMAS, Match, Registration

# Smaller frames hold too few landmarks to be registered.
MIN_SIDE = 16
# Interpolation blurs a frame more than a shift below this does.
MIN_SHIFT_PX = 0.2
# Where less than this share of the frames move, small shifts are outliers of the estimate: only jerks count.
RESTLESS_SHARE = 0.1
MIN_JERK_PX = 0.6
# A shift counts as motion where it is this many standard errors from zero.
SURE_ERRORS = 5.0
# A match that is not strong must lie this near to those of the frames around it.
MAX_WEAK_JUMP_PX = 2.0
# Anatomy shows in every frame. Where fewer than this share match, what matches is activity.
MIN_MATCHED_SHARE = 0.75
# A frame that matches nothing is lost if that is rare. If it is common, the tissue is just dim at rest.
MAX_LOST_SHARE = 0.05


def rigid_motion(movie: Frames, settings: MotionSettings) -> Motion:
    """The subpixel shift of each frame; exactly zero where the movie is still."""
    shape = volume_shape(movie)
    if movie.shape[0] < 2 or min(shape[1:]) < MIN_SIDE:
        return Motion.none(movie)
    registration = Registration(shape, settings.max_shift_px or MAX_SHIFT_SHARE * min(shape[1:]))
    sample = _sample_spectra(movie, registration)
    if len(sample) > 1:
        registration.learn(sample)
    del sample

    def measure(frames: slice) -> list[tuple[Match, float]]:
        spectra = (_spectrum_and_spread(volume, registration) for volume in read_volumes(movie, frames))
        return [(registration.match(spectrum), spread) for spectrum, spread in spectra]

    found = [pair for part in parallel_map(measure, chunks(movie), "Measuring motion") for pair in part]
    blank = blank_frames(np.array([spread for _, spread in found]))
    if (settled := _settled([match for match, _ in found], blank)) is None:
        return replace(Motion.none(movie), bad_frames=blank, landmarks=False)
    shifts, lost = settled
    return Motion(shifts[:, 4 - len(movie.shape) :].astype(np.float32), blank | lost)


def _spectrum_and_spread(volume: np.ndarray, registration: Registration) -> tuple[np.ndarray, float]:
    level, spread = level_and_spread(volume)
    return registration.spectrum(volume, level if spread >= 0 else 0.0), spread


def _sample_spectra(movie: Frames, registration: Registration) -> list[np.ndarray]:
    def read(frames: slice) -> list[tuple[np.ndarray, float]]:
        return [_spectrum_and_spread(volume, registration) for volume in read_volumes(movie, frames)]

    found = [
        pair for run in parallel_map(read, sample_runs(movie), "Making a reference image") for pair in run
    ]
    blank = blank_frames(np.array([spread for _, spread in found]))
    return [spectrum for (spectrum, _), skip in zip(found, blank, strict=True) if not skip]


def _settled(matches: list[Match], blank: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The shifts worth applying, relative to the usual position, and a mask of the frames that are lost.

    None where too few frames match.
    """
    shifts, errors = np.array([m.shift for m in matches]), np.array([m.error for m in matches])
    sigmas = np.array([m.sigmas for m in matches])
    matched = np.flatnonzero(np.array([m.found for m in matches]) & ~blank)
    matched = matched[_believable(matched, shifts[matched], sigmas[matched] >= STRONG_SIGMAS)]
    if matched.size < max(MIN_MATCHED_SHARE * np.sum(~blank), 2):
        return None
    shifts = shifts[matched] - np.median(shifts[matched], axis=0)
    shifts[~_moved(shifts, errors[matched])] = 0
    lost = ~blank
    lost[matched] = False
    lost &= np.median(sigmas) >= 2 * STRONG_SIGMAS and lost.mean() <= MAX_LOST_SHARE
    return _interpolated(np.arange(len(blank)), matched, shifts), lost


def _believable(frames: np.ndarray, shifts: np.ndarray, strong: np.ndarray) -> np.ndarray:
    """Strong matches, and weak ones near them. Where most are weak, they can only vouch for one another."""
    if 2 * strong.sum() > len(strong):
        expected = _interpolated(frames, frames[strong], shifts[strong])
    else:
        expected = ndimage.median_filter(shifts, (5, 1), mode="mirror")
    return strong | (np.abs(shifts - expected).max(axis=1) < MAX_WEAK_JUMP_PX)


def _interpolated(frames: np.ndarray, known: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(frames, known, along) for along in shifts.T])


def _moved(shifts: np.ndarray, errors: np.ndarray) -> np.ndarray:
    sure = np.where(np.abs(shifts) > SURE_ERRORS * errors, np.abs(shifts), 0).max(axis=1)
    restless = np.mean(sure > MIN_SHIFT_PX) >= RESTLESS_SHARE
    return sure > (MIN_SHIFT_PX if restless else MIN_JERK_PX)
