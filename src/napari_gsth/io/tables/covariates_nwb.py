"""The trials, stimuli and behaviour inside an NWB file, on its session's clock."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...dynamics.covariates.covariate import Covariate, Frames
from ...errors import InputError
from ..containers.hdf5 import members, open_hdf5, text
from ..containers.nwb import clock_of, in_units
from ..refusals import reading
from .covariates import table_covariates
from .table import as_table

_SERIES = ("TimeSeries", "SpatialSeries", "AbstractFeatureSeries", "IndexSeries", "OptogeneticSeries")
# A series of more columns than this is a signal of the brain, or a picture.
_WIDEST = 4
# Five hours at 1 kHz. A longer series is a voltage or a sound.
_LONGEST = 20_000_000


def nwb_covariates(path: Path, frames: Frames) -> tuple[list[Covariate], list[str]]:
    """What cannot be read as a covariate is named in a note, since the user did not ask for it."""
    covariates, notes = [], []
    with reading(path), open_hdf5(path) as file:
        for name, table in _tables(file):
            try:
                found, remarks = table_covariates(
                    as_table(table), table.attrs.get("units", {}), Path(name), frames
                )
            except InputError as error:
                found, remarks = [], [f"A part of {path.name} is not used as a covariate. {error}"]
            covariates += [replace(one, base="recording") for one in found]
            notes += remarks
    return covariates, notes


def _tables(file: Any) -> Iterator[tuple[str, pd.DataFrame]]:
    for place, node in members(file).items():
        kind, name = text(node.attrs.get("neurodata_type")), place.rpartition("/")[2]
        if kind == "TimeIntervals" and name != "invalid_times" and len(node["start_time"]):
            yield name, _intervals(node, name)
        elif kind == "IntervalSeries" and len(node["data"]):
            times, marks = _times(node), node["data"][()]
            starts, stops = times[marks > 0], times[marks < 0]
            yield name, pd.DataFrame({"start_s": starts[: len(stops)], "stop_s": stops[: len(starts)]})
        elif kind in _SERIES and "ophys" not in place and not place.startswith("stimulus/templates"):
            data = node["data"]
            if 1 <= data.ndim <= 2 and 1 < len(data) <= _LONGEST and data.size <= _WIDEST * len(data):
                yield name, _samples(node, name, kind)


def _intervals(node: Any, name: str) -> pd.DataFrame:
    table = pd.DataFrame({"start_s": node["start_time"][()], "stop_s": node["stop_time"][()]})
    for column in map(text, node.attrs["colnames"]):
        data = node[column]
        if column == "tags":
            tags = np.split(_values(data), node["tags_index"][:-1])
            table[name] = [" + ".join(some) for some in tags]
        elif column not in ("start_time", "stop_time") and f"{column}_index" not in node and _is_plain(data):
            table[column] = _values(data)
            _state_unit(table, column, text(data.attrs.get("description")))
    return table.dropna(subset=["start_s", "stop_s"])


def _samples(node: Any, name: str, kind: str) -> pd.DataFrame:
    data = node["data"]
    values = _values(data).reshape(len(data), -1)
    if values.dtype.kind != "O":
        values = in_units(values, data.attrs)
    parts = (
        map(text, node["features"][()])
        if "features" in node
        else "xyzw"
        if kind == "SpatialSeries"
        else "1234"
    )
    names = [name] if values.shape[1] == 1 else [f"{name}_{part}" for part in parts][: values.shape[1]]
    table = pd.DataFrame(values, columns=names)
    if kind == "IndexSeries":  # the numbers of pictures
        table[name] = [f"{name} {number:.0f}" for number in values[:, 0]]
    table.insert(0, "time_s", pd.Series(_times(node)))
    table.attrs["units"] = dict.fromkeys(names, text(data.attrs.get("unit", "")))
    return table.dropna(subset="time_s")


def _times(node: Any) -> np.ndarray:
    times = clock_of(node, len(node["data"]))[1]
    return np.full(len(node["data"]), np.nan) if times is None else times


def _is_plain(data: Any) -> bool:
    """Whether a column holds one number or word a row, and no references."""
    return data.ndim == 1 and not data.dtype.names and (data.dtype.kind != "O" or isinstance(data[0], bytes))


def _values(data: Any) -> np.ndarray:
    return data.asstr()[()].astype(object) if data.dtype.kind in "OS" else data[()]


def _state_unit(table: pd.DataFrame, column: str, description: str) -> None:
    """A column of trials has no unit but what its description says."""
    said = description.lower()
    if " per " not in said and "/" not in said:
        unit = next((unit for unit in ("degrees", "radians") if unit in said), "")
        table.attrs.setdefault("units", {})[column] = unit
