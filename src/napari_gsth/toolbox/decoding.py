"""Decoding the user's intervals, or a table of measured values."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..dynamics.decoding import decode
from ..errors import InputError
from ..io.tables.spelling import plain_name
from ..io.tables.table import find_column, numbers_in, read_table
from ..settings.toolbox import DecodingSettings
from .findings import Findings, Material

OUTSIDE = "(no interval)"
# Columns that only count the rows.
CLOCKS = ("frame", "frames", "index", "time", "time_s", "t")


def target_of(material: Material, settings: DecodingSettings) -> pd.Series:
    """What is to be predicted for each analysed frame: floats or text, missing where it is not known."""
    if settings.values is not None:
        return _from_file(settings.values, settings.target, material.n_frames).iloc[material.frames]
    notes = material.annotations
    names = notes.interval_names
    if not names or settings.target not in (None, *names):
        named = f" named '{settings.target}'" if settings.target else ""
        raise InputError(
            f"There is no interval{named} to decode. The annotations have: {', '.join(names) or 'none'}. "
            "Add one, or give a table of measured values."
        )
    labels = np.full(material.n_frames, "", object)
    for name in [settings.target] if settings.target else names:
        inside = notes.frames_of([name], material.n_frames)
        labels[inside] += np.where(labels[inside] == "", "", " + ").astype(object) + name
    return pd.Series(np.where(labels == "", OUTSIDE, labels)).iloc[material.frames]


def decoding_findings(
    material: Material, features: np.ndarray, target: pd.Series, settings: DecodingSettings
) -> Findings:
    known = target.notna().to_numpy()
    actual = target.to_numpy()[known]
    decoded = decode(features[known], actual, settings.blocks, material.seed)
    measure = "decoding_r2" if actual.dtype.kind == "f" else "decoding_accuracy"
    outcome = {"score": decoded.score, "chance_level": decoded.chance_level, "p_value": decoded.p_value}
    predictions = {"frame": material.frames[known], "actual": actual, "predicted": decoded.predicted}
    return Findings(
        tables={
            "decoding": pd.DataFrame(predictions),
            "decoding_chance": pd.DataFrame({"score": decoded.chance}),
            "decoding_score": pd.DataFrame([outcome]),
        },
        scores={measure: decoded.score},
    )


def _from_file(path: Path, name: str | None, n_frames: int) -> pd.Series:
    table = read_table(path)
    offered = [column for column in table if plain_name(column) not in CLOCKS]
    column = find_column(table, name) if name else offered[0] if len(offered) == 1 else None
    if column is None:
        raise InputError(
            f"{path} has the columns {', '.join(map(str, table.columns))}. "
            "Name the one to predict in toolbox.decoding.target."
        )
    # A column with any number in it is measured, so a slip of the keyboard is refused and not made a label.
    if pd.to_numeric(table[column], errors="coerce").notna().any():
        values = pd.Series(numbers_in(table, column, path, complete=False))
    else:
        values = table[column].mask(table[column] == "").astype(object)
    if (counter := find_column(table, "frame")) is not None:
        frames = pd.Index(numbers_in(table, counter, path))
        if not frames.is_unique or not frames.isin(range(n_frames)).all():
            raise InputError(
                f"{path} must name each frame at most once, from 0 to {n_frames - 1}. Renumber them."
            )
        return values.set_axis(frames.astype(int)).reindex(range(n_frames))
    if len(values) != n_frames:
        raise InputError(
            f"{path} has {len(values):,} rows, but the recording has {n_frames:,} frames. "
            "Give one row a frame, or add a column named frame that counts from 0."
        )
    return values
