"""The periodicity of the traces, of one trace, or of the movie itself."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from .. import drawing
from ..errors import InputError
from ..imaging.baseline import fill_gaps
from ..imaging.motion import blank_frames
from ..imaging.pixels import level_and_spread
from ..lazy_table import LazyTable, Table, part_of
from ..progress import parallel_map
from ..result import Result
from ..settings.toolbox import PeriodicitySettings
from ..topology.periodicity import sliding_windows
from ..wording import duration
from .coordinates import coordinates
from .findings import Findings, Material, Part
from .pictures import frame_chunks, movie_of

# A movie is averaged into about so many blocks of pixels, which keeps its rhythms and sheds its noise.
MOVIE_BLOCKS = 1024
SAVED_WINDOWS = 1000


def run(material: Material, settings: PeriodicitySettings) -> Findings:
    rows = slice(*max(material.stretches, key=np.ptp))
    windows = sliding_windows(_signal(material, settings, rows), settings.window_frames)
    first, last = material.frames[rows][[0, -1]]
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
        notes=(note,) if len(material.stretches) > 1 else (),
    )


def _signal(material: Material, settings: PeriodicitySettings, rows: slice) -> Table:
    signals = material.signals
    if settings.cell is not None:
        if settings.cell not in material.graph.labels:
            raise InputError(
                f"No analysed cell has the label {settings.cell}. Choose another to score for periodicity."
            )
        return part_of(signals, rows, np.flatnonzero(material.graph.labels == settings.cell))
    if settings.source == "movie":
        frames, places = np.unique(material.frames[rows], return_inverse=True)
        return _binned_movie(material, frames)[places]
    cells = signals.shape[1]
    if settings.source == "mean":
        return (signals @ np.full(cells, 1 / cells, np.float32))[rows]
    return LazyTable(
        (rows.stop - rows.start, cells), lambda some, columns: part_of(signals, rows, columns)[some]
    )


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


def describe(result: Result) -> Part:
    settings, scores = result.settings.toolbox.periodicity, result.summary.scores
    sources = {"cells": "all traces together", "mean": "the mean trace", "movie": "the movie's pixels"}
    source = f"the trace of cell {settings.cell}" if settings.cell else sources[settings.source]
    window = duration(result.toolbox["periodicity_windows"]["window_frames"][0], result.summary.frame_rate)
    return Part(
        "Periodicity",
        f"For {source}, periodicity is {scores['periodicity']:.2f} and quasi-periodicity "
        f"{scores['quasi_periodicity']:.2f}. One clean rhythm scores about 1 and 0, and two that never lock "
        "about 0.6 and 0.4. These scores are no test: slow noise can reach 0.6 and 0.2.",
        _figure,
        f"Periodicity and quasi-periodicity of {source} were scored from the Rips persistence (mod 3) of "
        f"centred unit sliding windows of {window} (Tralie and Perea).",
    )


def _figure(result: Result) -> drawing.Figure:
    """The sliding windows from two sides, and their diagram."""
    windows, figure = result.toolbox["periodicity_windows"], drawing.new_figure(3.5)
    sides = [
        drawing.panel(figure, box, title="Windows") for box in ((0.4, 0.5, 2.4, 2.7), (3.3, 0.5, 3.0, 2.7))
    ]
    colours = drawing.colour_by(sides[1], np.linspace(0, 100, len(windows)), "Time (% of the stretch)")
    for second, axes in enumerate(sides, 1):
        drawing.draw_dots(axes, windows.filter(regex=r"_\d").to_numpy(float), colours, (0, second))
        axes.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3))
    axes = drawing.panel(figure, (7.1, 0.5, 2.7, 2.7), title="Persistence diagram")
    drawing.draw_diagram(axes, result.toolbox["periodicity"].to_numpy(float))
    return figure
