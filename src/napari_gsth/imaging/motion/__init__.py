"""The motion of a movie: measuring it, and undoing it as frames are read."""

from ..frames import blank_frames
from .correction import Motion, check_motion, read_steady, steady
from .estimation import estimate_motion

__all__ = ["Motion", "blank_frames", "check_motion", "estimate_motion", "read_steady", "steady"]
