"""Tables of stimuli and behaviour: samples on a clock, one row a frame, or one row a trial."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ...dynamics.covariates.covariate import Covariate, Frames
from ...errors import InputError
from ..refusals import some
from .covariates_timing import read_timing
from .covariates_values import is_bookkeeping, move_units, read_values
from .table import as_table, read_table


def read_covariates(
    source: str | PathLike[str] | pd.DataFrame, frames: Frames, name: str = "the table"
) -> tuple[list[Covariate], list[str]]:
    """The covariates in a file or a DataFrame, which goes by `name`, and notes on what was left out."""
    if isinstance(source, pd.DataFrame):
        covariates, notes = table_covariates(as_table(source), {}, Path(name), frames)
        return [replace(one, name="trials") if one.name == name else one for one in covariates], notes
    path = Path(source)
    if path.suffix.lower() == ".nwb":
        from .covariates_nwb import nwb_covariates

        covariates, notes = nwb_covariates(path, frames)
        if not covariates:
            raise InputError(
                f"{path} holds no trials or behaviour. {' '.join(notes) or 'Choose another file.'}"
            )
        return [replace(one, base="own") for one in covariates], notes
    table = read_table(path)
    rows = table.attrs["subheaders"]
    units = {name: unit.strip(" ()[]") for row in rows for name, unit in zip(table, row, strict=False)}
    return table_covariates(table, units, path, frames)


def table_covariates(
    table: pd.DataFrame, units: dict[str, str], path: Path, frames: Frames
) -> tuple[list[Covariate], list[str]]:
    if table.empty:
        raise InputError(f"{path} has no rows under its header. Export it again.")
    if isinstance(table.columns, pd.RangeIndex):
        if table.shape[1] > 1:
            raise InputError(
                f"{path} has no header, so its times cannot be told from its values. "
                "Name its columns, as in time_s,speed or start_s,stop_s,direction_deg."
            )
        table.columns = [path.stem]
    units = move_units(table) | units
    timing = read_timing(table, units, path, frames)
    covariates, notes = [], list(timing.notes)
    for column in table.columns.drop(list(timing.columns)):
        if is_bookkeeping(column, table[column]):
            continue
        kind, unit, values, note = read_values(table, column, units.get(column, ""), path)
        notes += note
        if kind is not None:
            values = np.append(values, "" if kind == "category" else np.nan)[timing.rows]
            covariates.append(Covariate(column, kind, values, timing.start, timing.stop, timing.base, unit))
    varying = [one for one in covariates if len(pd.unique(one.values[one.known])) > 1]
    if timing.stop is not None and not varying:  # trials that are all alike are set against the rest
        alike = np.full(len(timing.start), path.stem, object)
        unnamed = Covariate(path.stem, "category", alike, timing.start, timing.stop, timing.base)
        return [
            next((one for one in covariates if one.kind == "category" and one.known.all()), unnamed)
        ], notes
    # One value with blanks between marks when something is on.
    kept = varying + [
        one for one in covariates if one not in varying and timing.stop is None and 0 < one.known.mean() < 0.9
    ]
    if not kept:
        raise InputError(
            f"{path} has the columns {some(table.columns)}, and none is a covariate that varies. "
            "Give a column of values beside the times, or start_s and stop_s for trials."
        )
    if constant := [one.name for one in covariates if one not in kept]:
        notes.append(f"In {path.name}, these never change and were left out: {some(constant)}.")
    return kept, notes
