"""The cubical persistence of every frame of a movie."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from .. import drawing
from ..imaging.frames import Frames
from ..progress import track
from ..result import Result
from ..settings import Settings
from ..settings.toolbox import CubicalSettings
from ..topology.cubical import placed_bars
from .coordinates import coordinates
from .findings import Findings, Material, Part
from .pictures import Pictures, movie_of, preparation, prepare, shapes_figure

# A frame's diagram is described by the lengths of its longest bars in each dimension.
DESCRIBED_BARS = 32
# The work on one volume cannot be stopped, so its size bounds the wait for Cancel.
MOST_VOXELS = 150_000
MOST_MARKS = 3000


def run(material: Material, settings: CubicalSettings) -> Findings:
    frames, rows = np.unique(material.frames, return_inverse=True)
    found = cubical_series(movie_of(material, "The shape of each frame"), settings, frames)
    columns = {name: values[rows] for name, values in found.frame_columns.items()}
    return replace(found, frame_columns=columns, features={"cubical": found.features["cubical"][rows]})


def cubical_series(
    movie: Frames, settings: CubicalSettings | dict | None = None, frames: np.ndarray | None = None
) -> Findings:
    """Compute the cubical persistence of every frame of a movie, a few frames at a time, on every core.

    Parameters
    ----------
    movie
        A TYX or TZYX array, which may be lazy, such as `open_movie(path).data`.
    settings
        As in `Settings().toolbox.cubical`, or a dict of them. By default, the bright features of each frame
        are followed, after the mean image is taken off and the rest smoothed.
    frames
        Rising numbers of the frames to use. All where not given.

    Returns
    -------
    Findings
        `frame_columns` has `cubical_total`, the summed length of a frame's bars; `cubical_largest`; and the
        trajectory `cubical_1` to `cubical_3`. `tables["cubical_features"]` lists the longest bars with their
        pixels, and `features["cubical"]` has a row of bar lengths for each frame.

    Examples
    --------
    >>> import numpy as np
    >>> from napari_gsth import cubical_series
    >>> movie = np.zeros((3, 8, 8))
    >>> movie[:, 2, 2], movie[1, 5, 5] = 10, 4
    >>> found = cubical_series(movie, {"image": "raw", "smoothing_px": 0})
    >>> found.frame_columns["cubical_total"]
    array([10., 14., 10.])
    """
    if not isinstance(settings, CubicalSettings):
        settings = Settings().updated({"toolbox": {"cubical": settings or {}}}).toolbox.cubical
    pictures = prepare(movie, frames, settings)
    sign, size = -1 if settings.features == "bright" else 1, pictures.background.size
    step = math.ceil(math.sqrt(size / MOST_VOXELS)) if pictures.background.ndim == 3 else 1

    def shapes_of(numbers: np.ndarray, images: np.ndarray) -> list[tuple]:
        return [
            _frame_shape(frame, image[..., ::step, ::step], sign, settings.points_per_frame)
            for frame, image in zip(track(numbers, None), images, strict=True)
        ]

    shapes = chain.from_iterable(pictures.map(shapes_of, "Following each frame's shape"))
    totals, longest, listed = zip(*shapes, strict=True)
    described = np.reshape(longest, (len(longest), -1))
    series = {"cubical_total": np.array(totals), "cubical_largest": described.max(1)}
    scores = {f"{name}_mean": values.mean() for name, values in series.items()}
    scores["cubical_total_variation"] = np.std(totals) / (np.mean(totals) or 1)
    thinned = f"The volumes are large, so their shape was taken from one row and column in {step}."
    return Findings(
        frame_columns=series | coordinates(described, "cubical", 3),
        tables={"cubical_features": _feature_table(np.vstack(listed), pictures, step)},
        scores={name: float(score) for name, score in scores.items()},
        notes=(thinned,) if step > 1 else (),
        features={"cubical": described},
    )


def _frame_shape(frame: int, picture: np.ndarray, sign: int, most_listed: int) -> tuple:
    """The total persistence; each dimension's longest bars; and rows of the table of features."""
    bars = placed_bars(sign * picture)
    longest = np.zeros((picture.ndim, DESCRIBED_BARS), np.float32)
    for dimension, row in enumerate(longest):
        lengths = bars.lengths[bars.dimensions == dimension]
        lengths = lengths[_longest(lengths, DESCRIBED_BARS)]
        row[: len(lengths)] = lengths
    chosen = _longest(bars.lengths, most_listed)
    pixels = bars.pixels[chosen]
    listed = np.column_stack(
        [np.full(len(chosen), frame), bars.dimensions[chosen], picture.take(pixels), pixels]
    )
    return float(bars.lengths.sum(dtype=float)), longest, listed


def _longest(lengths: np.ndarray, count: int) -> np.ndarray:
    chosen = np.argpartition(-lengths, count)[:count] if len(lengths) > count else np.arange(len(lengths))
    return chosen[np.argsort(-lengths[chosen])]


def _feature_table(listed: np.ndarray, pictures: Pictures, step: int) -> pd.DataFrame:
    table = pd.DataFrame(listed[:, :4], columns=["frame", "dimension", "birth", "death"])
    shape = pictures.background[..., ::step, ::step].shape
    for end, pixels in zip(("birth", "death"), listed[:, 4:].astype(int).T, strict=True):
        places = np.unravel_index(pixels, shape)
        for axis, place, crop in zip("zyx"[-len(shape) :], places, pictures.box, strict=True):
            table[f"{end}_{axis}"] = crop.start + place * (1 if axis == "z" else step)
    return table.astype({"frame": int, "dimension": int, "birth": np.float32, "death": np.float32})


def describe(result: Result) -> Part:
    settings = result.settings.toolbox.cubical
    return Part(
        "The shape of each frame",
        f"Total persistence adds up how far all of a frame's {settings.features} spots and rings stand out, "
        "and the largest bar follows the strongest one. Frames of like shape lie close on the trajectory.",
        _figure,
        f"Cubical persistence of the {'super' if settings.features == 'bright' else 'sub'}level sets was "
        f"computed for {preparation(settings)}.",
    )


def _figure(result: Result) -> drawing.Figure:
    """Where features are born, the trajectory of the diagrams, and persistence over time."""
    series = {"cubical_largest": "Largest (intensity)", "cubical_total": "Total (intensity)"}
    figure, axes = shapes_figure(result, "cubical", series)
    bars = result.toolbox["cubical_features"].astype(float)
    strongest = bars.loc[(bars["death"] - bars["birth"]).abs().nlargest(MOST_MARKS).index]
    x, y = strongest[["birth_x", "birth_y"]].to_numpy().T * (result.summary.pixel_size_um or 1)
    drawing.draw_tissue(axes, result, np.zeros((len(result.cells), 4)))
    axes.plot(x, y, ".", color="#ffd633", markersize=3, markeredgewidth=0, alpha=0.5, rasterized=True)
    axes.title.set_text("Where the longest bars are born")
    return figure
