"""The sample of a compass: a bump of activity that follows an animal's heading round a circle of cells."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..loops.laps import TURN
from .movies import SimulatedMovie, simulate_movie
from .rings import bump, wander

FRAMES, SHAPE = 1600, (80, 80)
RADIANS_A_FRAME = 0.12
TUNING_RADIANS = 0.55
# Firings a frame.
RESTING_RATE, PEAK_RATE = 0.01, 0.6


def compass_sample(seed: int = 0) -> tuple[SimulatedMovie, pd.DataFrame]:
    """A movie in which each cell prefers the heading that points at it from the middle of the field.

    The animal turns both ways at no set pace. Its heading is the movie's `phase`, and is also given as a
    table of `time_s` and `heading_deg`, such as a tracking program would save.
    """
    rng = np.random.default_rng(seed)
    heading = wander(FRAMES, RADIANS_A_FRAME, rng) % TURN

    def firings(positions: np.ndarray) -> np.ndarray:
        preferred = np.arctan2(*(positions - np.divide(SHAPE, 2)).T)
        return rng.poisson(RESTING_RATE + PEAK_RATE * bump(heading[:, None] - preferred, TUNING_RADIANS))

    movie = replace(simulate_movie(firings, seed=seed, shape=SHAPE, coverage=0.4), phase=heading)
    return movie, pd.DataFrame(
        {"time_s": np.arange(FRAMES) / movie.frame_rate, "heading_deg": np.degrees(heading)}
    )
