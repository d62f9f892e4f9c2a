"""Movies in NWB files."""

from pathlib import Path

import numpy as np

from ...errors import InputError
from ..containers.hdf5 import open_hdf5, text
from ..containers.nwb import MOVIE_TYPES, frame_rate_of, movies_in, objects_of_type, spacing_of
from ..refusals import pick_dataset
from .hdf5 import stack_of
from .stack import Stack


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    with open_hdf5(path) as file:
        movies = movies_in(file)
        outside = [
            node["external_file"]
            for node in objects_of_type(file, *MOVIE_TYPES).values()
            if "external_file" in node
        ]
        if outside and not movies:
            raise InputError(
                f"{path} holds no movie: it only points to {text(np.ravel(outside[0])[0])}. Open that file."
            )
        name, notes = pick_dataset(path, list(movies), dataset, "movie")
        series = movies[name]
        data = series["data"]
        coloured = text(series.attrs["neurodata_type"]) == "ImageSeries" and data.shape[-1] == 3
        axes = "TXY" + ("S" if coloured else "Z") * (data.ndim - 3)
        notes += (
            f"NWB stores x before y, so frames were transposed. To undo that, give --axes TYX{axes[3:]}.",
        )
        return stack_of(path, data, axes, frame_rate_of(series), *spacing_of(series), notes)
