"""The tables and scores of the covariates."""

from functools import cache

import numpy as np
import pandas as pd

from ..dynamics.covariates.design import Design
from ..dynamics.covariates.relations import relate
from ..dynamics.covariates.responses import Responses
from ..dynamics.covariates.saved import INDEX, index_of, log_of, table_name
from ..dynamics.covariates.tuning import Tuning, curves_of_each, preferred_values, tuning_test, turns_of
from ..dynamics.decoding import FEWEST_PER_BLOCK, confusion_matrix, cross_validate
from .covariate_wording import LEAST_STRENGTH, RELATION_LEVEL, relation_sentences, tuning_sentences
from .findings import Findings, Material, Statement

BLOCKS = 5


def covariate_findings(material: Material, responses: Responses, rate: float) -> Findings:
    """`rate` is the false discovery rate among each covariate's tuned cells."""
    if not responses.logs:
        return Findings(notes=responses.notes)

    @cache
    def test(design: Design) -> Tuning:
        return tuning_test(design, responses.signals, material.seed)

    labels = material.graph.labels
    tables: dict[str, pd.DataFrame] = {}
    scores: dict[str, float] = {}
    tunings, rows = [], []
    for place, curves in enumerate(curves_of_each(responses.designs, material.delta_f)):
        design, timing = responses.designs[place], responses.timings[place]
        covariate, tested = design.covariate, test(design)
        tuned = tested.q_value <= rate
        responsive = test(timing).q_value <= rate if timing else None
        tunings.append(
            pd.DataFrame(
                {
                    "label": labels,
                    "covariate": covariate.name,
                    "preferred": covariate.readable(preferred_values(covariate, curves)),
                    "strength": tested.strength,
                    "p_value": tested.p_value,
                    "significant": tuned,
                    "q_value": tested.q_value,
                    "responsive": np.nan if responsive is None else responsive.astype(float),
                }
            )
        )
        decoded, confusion = _decoded(design, material.components)
        rows.append(
            {
                "n_trials": len(design.basis) if covariate.by_trial else 0,
                "delay_frames": design.delay_frames,
                "window_frames": design.window_frames,
                "tested": design.testable,
                "n_tuned": tuned.sum(),
                "median_strength": np.median(tested.strength[tuned]) if tuned.any() else np.nan,
                "turns": turns_of(covariate, curves[:, tuned]),
                "n_responsive": np.nan if responsive is None else responsive.sum(),
                **decoded,
            }
        )
        tables[table_name(place)] = log_of(responses.logs[place])
        by_condition = pd.DataFrame(curves.T, pd.Index(labels, name="label"), covariate.labels)
        tables[table_name(place, "curves")] = by_condition.reset_index(allow_duplicates=True)
        if confusion is not None:
            tables[table_name(place, "confusion")] = confusion.reset_index(
                names="actual", allow_duplicates=True
            )
        if design.testable:
            own = {"share_tuned_to": tuned.mean(), "tuning_strength_for": tested.strength.mean()}
            own |= {f"{measure}_of": decoded[measure] for measure in ("decoding_accuracy", "decoding_r2")}
            scores |= {
                f"{what}_{covariate.name}": float(value) for what, value in own.items() if np.isfinite(value)
            }
    index = pd.concat([index_of(responses.logs), pd.DataFrame(rows)], axis=1)
    tuning, relations = pd.concat(tunings, ignore_index=True), _relations(material, responses)
    titles = {
        number: f"{'Ring' if one.loop.kind == 'ring' else 'Loop'} {number}"
        for number, one in enumerate(material.loops, 1)
    }
    explained = (tuning["strength"] ** 2 * tuning["significant"]).groupby(tuning["covariate"]).mean().max()
    statements = [Statement(tuning_sentences(index, len(labels), material.nodes, rate), explained)]
    if followed := relation_sentences(relations, titles):
        statements.append(Statement(followed, 0))
    tables = {INDEX: index, "tuning": tuning, "relations": relations} | tables
    return Findings(tables=tables, scores=scores, notes=responses.notes, statements=tuple(statements))


def _relations(material: Material, responses: Responses) -> pd.DataFrame:
    """Every loop against every covariate. Only a loop that passed its own test can follow anything."""
    pairs = list(zip(responses.designs, responses.timings, strict=True))
    tested = [one for one in {*responses.designs, *responses.timings} if one and one.testable]
    tests = max(len(tested) * sum(one.significant for one in material.loops), 1)
    copies = int(2 * tests / RELATION_LEVEL) - 1

    @cache
    def relation(number: int, design: Design) -> tuple[float, float, bool, int]:
        mapped = material.loops[number - 1]
        found = relate(mapped.loop.phase, design, copies, material.seed)
        p_value = min(found.p_value * tests, 1)
        follows = mapped.significant and p_value <= RELATION_LEVEL and found.strength >= LEAST_STRENGTH
        return found.strength, p_value, follows, found.turns

    rows = []
    for number in range(1, len(material.loops) + 1):
        for design, timing in pairs:
            # A ring of responses has a phase only in its trials, and so keeps their time by construction.
            is_free = material.loops[number - 1].loop.covariate is None
            locking, _, locked, _ = relation(number, timing) if timing and is_free else (np.nan, 1, False, 0)
            rows.append(
                (number, design.covariate.name, *relation(number, design), locking if locked else np.nan)
            )
    columns = {"loop": int, "covariate": object, "strength": float, "p_value": float, "significant": bool}
    columns |= {"turns": int, "trial_locking": float}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)


def _decoded(design: Design, components: np.ndarray) -> tuple[dict[str, float], pd.DataFrame | None]:
    """How well held-out trials or frames are predicted, and for conditions the confusion matrix."""
    covariate, scores = design.covariate, dict.fromkeys(("decoding_accuracy", "decoding_r2"), np.nan)
    if design.trial_values is None:
        known = np.isfinite(design.values)
        features, values = components[known], design.values[known]
    else:
        features, values = design.average @ components, design.trial_values
    if not design.testable or len(values) < 2 * FEWEST_PER_BLOCK:
        return scores, None
    target = covariate.target(values)
    predicted, (score,) = cross_validate(features, target, min(BLOCKS, len(values) // FEWEST_PER_BLOCK))
    if target.dtype.kind in "fc":
        return scores | {"decoding_r2": score}, None
    return scores | {"decoding_accuracy": score}, confusion_matrix(target, predicted, covariate.labels)
