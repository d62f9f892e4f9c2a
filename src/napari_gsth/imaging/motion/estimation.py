"""Measuring a movie's motion."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...settings import Settings
from ...settings.imaging import MotionSettings
from ..frames import Frames, check_movie
from .correction import Motion, steady
from .nonrigid import nonrigid_motion
from .rigid import rigid_motion
from .scanning import scan_offset

METHODS: dict[str, Callable[[Frames, MotionSettings], Motion]] = {
    "nonrigid": nonrigid_motion,
    "rigid": rigid_motion,
}
"""One for each choice of `MotionSettings.method`."""


def estimate_motion(movie: Frames, *, max_shift_px: float | None = None, **options: Any) -> Motion:
    """How far the tissue has moved in each frame, to a fraction of a pixel.

    Frames are registered to their own mean by generalised cross-correlation [1]_. Bending, and the
    offset between the lines of a bidirectional scan, are measured too, and kept only where they are clear.

    Parameters
    ----------
    movie
        A T[Z]YX array, in memory or not.
    max_shift_px
        The furthest that a frame is expected to move. By default a fifth of its shorter side.
    **options
        The other settings under `motion`: `method` and `scan_offset_px`.

    Returns
    -------
    Motion
        The shifts, which are exactly zero where the movie is still, and the frames that match nothing.

    References
    ----------
    .. [1] Knapp and Carter (1976). The generalized correlation method for estimation of time delay.
       IEEE Transactions on Acoustics, Speech, and Signal Processing 24, 320-327.

    Examples
    --------
    >>> import numpy as np
    >>> from napari_gsth.simulation.movies import simulate_movie
    >>> movie = simulate_movie("spikes", frames=20).data
    >>> movie[7] = np.roll(movie[7], (3, -2), axis=(0, 1))
    >>> estimate_motion(movie).shifts[6:9].round()
    array([[ 0.,  0.],
           [ 3., -2.],
           [ 0.,  0.]], dtype=float32)
    """
    check_movie(movie)
    if max_shift_px == 0:
        return Motion.none(movie)
    settings = Settings().updated({"motion": {"max_shift_px": max_shift_px, **options}}).motion
    offset = scan_offset(movie) if settings.scan_offset_px is None else settings.scan_offset_px
    aligned = steady(movie, replace(Motion.none(movie), scan_offset_px=offset))
    return replace(METHODS[settings.method](aligned, settings), scan_offset_px=offset)
