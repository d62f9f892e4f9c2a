"""Movies in NWB files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError
from ..containers.hdf5 import open_hdf5, text
from ..containers.nwb import MOVIE_TYPES, clock_of, in_units, movies_in, objects_of_type, spacing_of
from ..refusals import pick_dataset
from .hdf5 import stack_of
from .stack import Proxy, Stack, check_plane_count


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
        stack, stated = stack_of(path, data, axes, None, *spacing_of(series), notes), dict(data.attrs)
        check_plane_count(data.shape[:1])
        rate, times = clock_of(series, len(data))
    blank = in_units(np.full(1, stack.blank or 0, stack.array.dtype), stated)
    array = Proxy(stack.array.shape, blank.dtype, lambda key: in_units(stack.array[key], stated))
    return replace(
        stack, array=array, frame_rate=rate, times=times, blank=None if stack.blank is None else blank[0]
    )
