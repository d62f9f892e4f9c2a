"""Decoding a covariate, or the user's intervals, frame by frame."""

from __future__ import annotations

import numpy as np
import pandas as pd
from natsort import natsorted, ns

from .. import drawing
from ..dynamics.covariates.design import Design
from ..dynamics.decoding import CHANCE_DRAWS, confusion_matrix, decode
from ..errors import InputError
from ..io.tables.spelling import plain_name
from ..result import Result
from ..settings.toolbox import DecodingSettings
from ..wording import p_text
from .findings import Findings, Material, Part

OUTSIDE = "(no interval)"
MOST_LABELS = 12


def run(material: Material, settings: DecodingSettings) -> Findings:
    descriptions = {"scattering": material.components, "trajectory": material.trajectory}
    if (features := (descriptions | material.earlier.features).get(settings.features)) is None:
        raise InputError(f"It needs the {settings.features} features, which could not be made.")
    period = None
    if (design := _chosen(material, settings)) is None:
        name, known = settings.target or "", np.ones(len(features), bool)
        actual = target = _interval_labels(material, settings.target)
    else:
        covariate, name = design.covariate, design.covariate.name
        if settings.values is None:
            known = np.isfinite(design.values)
            actual, target = design.values[known], covariate.target(design.values[known])
        else:
            known = pd.notna(logged := covariate.logged[material.frames])
            actual = logged[known]
            target = actual.astype(str) if covariate.kind == "category" else covariate.measured(actual)
        period = covariate.period if target.dtype.kind == "c" else None
        actual = actual if period else target
    decoded = decode(features[known], target, settings.blocks, material.seed)
    predicted, measured = decoded.predicted, target.dtype.kind in "fc"
    if period:
        predicted = covariate.within(np.angle(predicted) / (2 * np.pi) * period)
    outcome = {"score": decoded.score, "chance_level": decoded.chance_level, "p_value": decoded.p_value}
    tables = {
        "decoding": pd.DataFrame({"frame": material.frames[known], "actual": actual, "predicted": predicted}),
        "decoding_chance": pd.DataFrame({"score": decoded.chance}),
        "decoding_score": pd.DataFrame([outcome | {"target": name}]),
    }
    if not measured:
        counts = confusion_matrix(actual, predicted, _in_order(actual))
        tables["decoding_confusion"] = counts.reset_index(names="actual", allow_duplicates=True)
    return Findings(tables=tables, scores={"decoding_r2" if measured else "decoding_accuracy": decoded.score})


def _chosen(material: Material, settings: DecodingSettings) -> Design | None:
    """The covariate to predict, or None for the intervals."""
    responses, intervals = material.covariates, material.annotations.interval_names
    pairs = zip(responses.logs, responses.designs, strict=True) if responses else ()
    offered = {
        log.name: design
        for log, design in pairs
        if settings.values is None or log.source == str(settings.values)
    }
    by_default = settings.target is None and _given_names(material)
    if settings.values is None and (by_default or settings.target in intervals):
        return None
    named = [name for name in offered if plain_name(name) == plain_name(settings.target or name)]
    if settings.target in offered or len(named) == 1:
        return offered.get(settings.target or "") or offered[named[0]]
    if named:
        raise InputError(
            f"The covariates are {', '.join(offered)}. Name the one to predict in toolbox.decoding.target."
        )
    called = f" named '{settings.target}'" if settings.target else ""
    raise InputError(
        f"There is no interval or covariate{called} to decode. The annotations have: "
        f"{', '.join(intervals) or 'none'}. The covariates are: {', '.join(offered) or 'none'}."
    )


def _in_order(labels: np.ndarray) -> list[str]:
    return natsorted(np.unique(labels).tolist(), alg=ns.REAL)


def _given_names(material: Material) -> list[str]:
    """Intervals that were derived from the activity can of course be predicted from it."""
    return list(dict.fromkeys(one.name for one in material.annotations.intervals if not one.derived))


def _interval_labels(material: Material, only: str | None) -> np.ndarray:
    notes, labels = material.annotations, np.full(material.n_frames, "", object)
    for name in [only] if only else _given_names(material):
        inside = notes.frames_of([name], material.n_frames)
        labels[inside] += np.where(labels[inside] == "", "", " + ").astype(object) + name
    return np.where(labels == "", OUTSIDE, labels)[material.frames].astype(str)


def describe(result: Result) -> Part:
    settings, measured = result.settings.toolbox.decoding, "decoding_r2" in result.summary.scores
    model = "Ridge regression" if measured else "Linear discriminant analysis"
    measure = "R²" if measured else "balanced accuracy"
    unnamed = "the values" if settings.values else "the intervals"
    target = f"“{name}”" if (name := _target(result)) else unnamed
    features = f"the {settings.features} features"
    if settings.features == "trajectory":
        features = f"the {drawing.embedding_name(result)} trajectory"
    score, chance, p_value = result.toolbox["decoding_score"].iloc[0, :3]
    passed = p_value <= result.settings.loops.alpha
    return Part(
        "Decoding",
        f"From {features}, {target} can be predicted {'better' if passed else 'no better'} than by chance: "
        f"{measure} {score:.2f}, against {chance:.2f} ({p_text(p_value, 1 / (CHANCE_DRAWS + 1))}).",
        _figure,
        f"{model} predicted {target} from {features}, cross-validated in {settings.blocks} blocks of time; "
        f"chance came from {len(result.toolbox['decoding_chance'])} copies of the target, shifted and "
        "stretched in time.",
        found=bool(passed),
    )


def _target(result: Result) -> str | None:
    saved = result.toolbox["decoding_score"].iloc[0].dropna().get("target")
    return result.settings.toolbox.decoding.target or saved


def _figure(result: Result) -> drawing.Figure:
    """The score among those of chance, and the truth and the prediction over time."""
    table = result.toolbox["decoding"].drop_duplicates("frame").set_index("frame")[["actual", "predicted"]]
    measured = "decoding_r2" in result.summary.scores
    measure = "R²" if measured else "Balanced accuracy"
    figure, boxes = drawing.upper_row(1.6 if measured else 1.0, 2)
    chance = drawing.panel(figure, boxes[0], measure, "Shifted copies", "The score (line) and chance")
    chance.hist(result.toolbox["decoding_chance"]["score"], 20, color=drawing.FAINT)
    chance.axvline(result.toolbox["decoding_score"]["score"][0], color=drawing.INK)
    if not measured:
        _draw_labels(figure, boxes[1], result, table.astype(str))
        return figure
    table = table.reindex(result.frames.index)
    series = drawing.time_panel(figure, result, 1.5, f"{_target(result) or 'Value'} (as given)")
    drawing.draw_series(series, result, {key: table[key].to_numpy() for key in table})
    axes = drawing.panel(figure, boxes[1], "Actual (as given)", "Predicted (as given)", "Each frame")
    axes.plot(*table.to_numpy().T, ".", color=drawing.group_colour(0), markersize=2, rasterized=True)
    return figure


def _draw_labels(figure: drawing.Figure, box: drawing.Box, result: Result, table: pd.DataFrame) -> None:
    commonest = table["actual"].value_counts().index[:MOST_LABELS]
    every_frame = table.reindex(result.frames.index)
    bands = {
        key.capitalize(): drawing.group_colours(commonest.get_indexer(every_frame[key]))
        for key in ("predicted", "actual")
    }
    drawing.draw_strip(figure, result, bands)
    actual, predicted = table.to_numpy(str).T
    axes = drawing.panel(figure, (box[0] + 0.5, box[1], box[2] - 0.5, box[3]), title="Confusion matrix")
    drawing.draw_confusion(axes, confusion_matrix(actual, predicted, _in_order(actual)))
