"""The objects in NWB files.

They are read with h5py, by the NWB schema: pynwb is slow to import, and is not needed to find a series.
"""

from typing import Any

import numpy as np

from ..units import micrometres, positive
from .hdf5 import members, text

MOVIE_TYPES = ("TwoPhotonSeries", "OnePhotonSeries", "ImageSeries")
# The unit is metres unless a writer changes it, and many leave it while they give micrometres.
_COARSEST_UM = 10_000


def objects_of_type(file: Any, *types: str) -> dict[str, Any]:
    """The file's objects of these types by their path, in the order of the types."""
    typed = [(text(node.attrs.get("neurodata_type")), name, node) for name, node in members(file).items()]
    return {name: node for wanted in types for kind, name, node in typed if kind == wanted}


def movies_in(file: Any) -> dict[str, Any]:
    """Series that hold their own pixels, leaving out stimuli."""
    series = objects_of_type(file, *MOVIE_TYPES).items()
    return {
        name: node
        for name, node in series
        if "data" in node and node["data"].ndim > 2 and node["data"].size and not name.startswith("stimulus")
    }


def clock_of(series: Any, frames: int) -> tuple[float | None, np.ndarray | None]:
    """The rate that a series states, and its frames' seconds on the session's clock."""
    if "timestamps" in series:
        return None, series["timestamps"][()]
    rate = positive(series["starting_time"].attrs.get("rate")) if "starting_time" in series else None
    return rate, series["starting_time"][()] + np.arange(frames) / rate if rate else None


def in_units(values: np.ndarray, stated: Any) -> np.ndarray:
    """Stored values times the `conversion` plus the `offset` among the attributes of their dataset."""
    conversion, offset = np.nan_to_num([stated.get("conversion", 1), stated.get("offset", 0)], nan=0).tolist()
    return (
        values
        if (conversion or 1, offset) == (1, 0)
        else values.astype(np.float32) * (conversion or 1) + offset
    )


def spacing_of(owner: Any) -> tuple[float | None, float | None]:
    """The pixel size and z step of the imaging plane that a series or a segmentation links to."""
    spacing = owner.get("imaging_plane/grid_spacing")
    if spacing is None:
        return None, None
    sizes = [micrometres(size, text(spacing.attrs.get("unit", "meters"))) for size in spacing[()]]
    sizes = [size if size and size < _COARSEST_UM else None for size in sizes]
    return sizes[0], sizes[2] if len(sizes) > 2 else None
