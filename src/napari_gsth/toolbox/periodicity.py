"""The periodicity of the traces, of one trace, or of the movie itself."""

import math

import numpy as np
import pandas as pd

from ..errors import InputError
from ..imaging.baseline import fill_gaps
from ..imaging.motion import blank_frames
from ..imaging.pixels import level_and_spread
from ..progress import parallel_map
from ..settings.toolbox import PeriodicitySettings
from ..topology.periodicity import sliding_windows
from .coordinates import coordinates
from .findings import Findings, Material
from .pictures import frame_chunks, movie_of, unbroken

# A movie is averaged into about so many blocks of pixels, which keeps its rhythms and sheds its noise.
MOVIE_BLOCKS = 1024
SAVED_WINDOWS = 1000


def periodicity_findings(material: Material, settings: PeriodicitySettings) -> Findings:
    stretches = unbroken(material.frames)
    rows = np.searchsorted(material.frames, max(stretches, key=len))
    windows = sliding_windows(_signal(material, settings, rows), settings.window_frames)
    first, last = material.frames[rows[[0, -1]]]
    note = f"Periodicity was scored on frames {first} to {last}, the longest unbroken stretch."
    saved = windows.points[:: max(len(windows.points) // SAVED_WINDOWS, 1)]
    return Findings(
        tables={
            "periodicity": pd.DataFrame(windows.diagram, columns=["dimension", "birth", "death"]),
            "periodicity_windows": pd.DataFrame(coordinates(saved, "window", 3)).assign(
                window_frames=windows.window_frames
            ),
        },
        scores={"periodicity": windows.periodic, "quasi_periodicity": windows.quasi_periodic},
        notes=(note,) if len(stretches) > 1 else (),
    )


def _signal(material: Material, settings: PeriodicitySettings, rows: np.ndarray) -> np.ndarray:
    signals = material.signals[rows[0] : rows[-1] + 1]
    if settings.cell is not None:
        if settings.cell not in material.graph:
            raise InputError(
                f"No analysed cell has the label {settings.cell}. Choose another to score for periodicity."
            )
        return signals[:, list(material.graph).index(settings.cell)]
    if settings.source == "movie":
        return _binned_movie(material, material.frames[rows])
    return signals.mean(1) if settings.source == "mean" else signals


def _binned_movie(material: Material, frames: np.ndarray) -> np.ndarray:
    movie = movie_of(material, "The periodicity of the pixels")
    side = math.ceil(math.sqrt(math.prod(movie.shape[1:]) / MOVIE_BLOCKS))

    def binned(chunk: np.ndarray) -> tuple[np.ndarray, list[float]]:
        values = np.asarray(movie[int(chunk[0]) : int(chunk[-1]) + 1], np.float32)
        spread = [level_and_spread(image.reshape(-1, *image.shape[-2:]))[1] for image in values]
        for axis in (-2, -1):
            values = np.add.reduceat(values, range(0, values.shape[axis], side), axis=axis)
        return values.reshape(len(values), -1), spread

    blocks, spread = zip(*parallel_map(binned, frame_chunks(movie, frames), "Binning the movie"), strict=True)
    # Black in place of pixels that left the field, or of whole frames, could beat in time.
    return fill_gaps(np.concatenate(blocks), blank_frames(np.concatenate(spread)))
