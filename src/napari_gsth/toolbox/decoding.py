"""Decoding the user's intervals, or a table of measured values."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from .. import drawing
from ..dynamics.decoding import decode
from ..errors import InputError
from ..io.tables.spelling import plain_name
from ..io.tables.table import find_column, numbers_in, read_table
from ..result import Result
from ..settings.toolbox import DecodingSettings
from .findings import Findings, Material, Part

OUTSIDE = "(no interval)"
# Columns that only count the rows.
CLOCKS = ("frame", "frames", "index", "time", "time_s", "t")
MOST_LABELS = 12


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


def run(material: Material, settings: DecodingSettings) -> Findings:
    target = target_of(material, settings)
    descriptions = {"scattering": material.components, "trajectory": material.trajectory}
    features = (descriptions | material.earlier.features)[settings.features]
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


def describe(result: Result) -> Part:
    settings, measured = result.settings.toolbox.decoding, "decoding_r2" in result.summary.scores
    model = "Ridge regression" if measured else "Linear discriminant analysis"
    measure = "R²" if measured else "balanced accuracy"
    unnamed = "the values" if settings.values else "the intervals"
    target = f"“{settings.target}”" if settings.target else unnamed
    features = f"the {settings.features} features"
    if settings.features == "trajectory":
        features = f"the {drawing.embedding_name(result)} trajectory"
    score, chance, p_value = result.toolbox["decoding_score"].iloc[0]
    verdict = "better" if p_value <= result.settings.loops.alpha else "no better"
    return Part(
        "Decoding",
        f"From {features}, {target} can be predicted {verdict} than by chance: {measure} {score:.2f}, "
        f"against {chance:.2f} (p = {p_value:.2g}).",
        _figure,
        f"{model} predicted {target} from {features}, cross-validated in {settings.blocks} blocks of time; "
        f"chance came from {len(result.toolbox['decoding_chance'])} copies of the target, shifted and "
        "stretched in time.",
    )


def _figure(result: Result) -> drawing.Figure:
    """The score among those of chance, and the truth and the prediction over time."""
    table = result.toolbox["decoding"].set_index("frame")[["actual", "predicted"]]
    measured = "decoding_r2" in result.summary.scores
    measure = "R²" if measured else "Balanced accuracy"
    figure, boxes = drawing.upper_row(1.6 if measured else 0.6, 2)
    chance = drawing.panel(figure, boxes[0], measure, "Shifted copies", "The score (line) and chance")
    chance.hist(result.toolbox["decoding_chance"]["score"], 20, color=drawing.FAINT)
    chance.axvline(result.toolbox["decoding_score"]["score"][0], color=drawing.INK)
    if measured:
        table = table.reindex(result.frames.index)
        name = f"{result.settings.toolbox.decoding.target or 'Value'} (as given)"
        drawing.draw_series(
            drawing.time_panel(figure, result, 1.5, name),
            result,
            {key: table[key].to_numpy() for key in table},
        )
        axes = drawing.panel(figure, boxes[1], "Actual (as given)", "Predicted (as given)", "Each frame")
        axes.plot(
            table["actual"],
            table["predicted"],
            ".",
            color=drawing.group_colour(0),
            markersize=2,
            rasterized=True,
        )
    else:
        _draw_labels(figure, boxes[1], result, table.astype(str))
    return figure


def _draw_labels(figure: drawing.Figure, box: drawing.Box, result: Result, table: pd.DataFrame) -> None:
    names = table["actual"].value_counts().index[:MOST_LABELS]
    every_frame = table.reindex(result.frames.index)
    bands = {
        key.capitalize(): drawing.group_colours(names.get_indexer(every_frame[key]))
        for key in ("predicted", "actual")
    }
    drawing.draw_strip(figure, result, bands)
    right = (table["actual"] == table["predicted"]).groupby(table["actual"]).mean()[names]
    axes = drawing.panel(
        figure,
        (box[0] + 0.9, box[1], box[2] - 0.9, box[3]),
        "Frames predicted rightly (%)",
        title="Each label",
    )
    axes.barh(range(len(names)), 100 * right, color=drawing.group_colours(np.arange(len(names))))
    axes.set_yticks(range(len(names)), [drawing.literal(name, 20) for name in names])
    axes.set(xlim=(0, 100), ylim=(max(len(names), 4) - 0.5, -0.5))
