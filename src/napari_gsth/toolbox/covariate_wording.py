"""What is said of the covariates: the sentences, the methods, and the report's table."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..dynamics.covariates.saved import INDEX
from ..result import Result
from ..wording import duration
from .findings import Part

RELATION_LEVEL = 0.01
"""The chance that any loop is said to follow any covariate that it does not."""
# In a long recording, a stimulus that barely nudges a loop's phase would pass that test.
LEAST_STRENGTH, WEAK = 0.25, 0.5
MOST_NAMED = 5


def tuning_sentences(index: pd.DataFrame, n_cells: int, nodes: str, rate: float) -> str:
    tuned = index[index["n_tuned"] > 0].sort_values("n_tuned", ascending=False, kind="stable")
    to = [f"to {row.covariate} (median strength {row.median_strength:.2f})" for row in tuned.itertuples()]
    counts = [f"{count} {what}" for count, what in zip(tuned["n_tuned"], to, strict=True)]
    if counts:
        count = tuned["n_tuned"].iloc[0]
        counts[0] = f"{count} of {n_cells} {nodes} {'is' if count == 1 else 'are'} tuned {to[0]}"
        sentence = f"{_listed(counts, 'and')}, at a false discovery rate of {100 * rate:g}%."
    elif tested := list(map(str, index["covariate"][index["tested"]])):
        sentence = f"No {nodes} were found to be tuned to {_listed(tested, 'or')}."
    else:
        sentence = f"Tuning to {_listed(list(map(str, index['covariate'])), 'and')} could not be tested."
    if (responsive := index["n_responsive"].max()) > 0:
        sentence += f" The trials as such change the activity of {responsive:.0f} of the {nodes}."
    return sentence


def relation_sentences(relations: pd.DataFrame, titles: Mapping[int, str]) -> str:
    sentences = []
    for number, rows in relations.groupby("loop"):
        followed = rows[rows["significant"].astype(bool)].sort_values("strength", ascending=False)
        strengths = [(f"{row.covariate}", row.strength, row.turns) for row in followed.itertuples()]
        if np.isfinite(locking := rows["trial_locking"].max()):
            strengths = sorted(
                [*strengths, ("the timing of the trials", locking, 0)], key=lambda one: -one[1]
            )
        if named := [
            f"{name} ({'weakly, ' if strength < WEAK else ''}{strength:.2f}"
            f"{', going round twice for each turn' if turns == 2 else ''})"
            for name, strength, turns in strengths
        ]:
            sentences.append(f"{titles[int(number)]} follows {_listed(named, 'and')}.")
    return " ".join(sentences)


def covariate_part(result: Result) -> Part:
    from ..drawing.covariate_sheet import covariate_sheet

    summary, index = result.summary, result.toolbox[INDEX]
    rate = result.settings.toolbox.covariates.false_discovery_rate
    followed = relation_sentences(result.toolbox["relations"], {loop.id: loop.title for loop in result.loops})
    sentence = f"{tuning_sentences(index, summary.n_cells, summary.nodes, rate)} {followed}".strip()
    return Part(
        "Stimuli and behaviour", sentence, covariate_sheet, _method(result, rate), table=_table(result)
    )


def _listed(items: list[str], joint: str) -> str:
    if len(items) > MOST_NAMED:
        items = [*items[: MOST_NAMED - 1], f"{len(items) - MOST_NAMED + 1} more covariates"]
    return f" {joint} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _method(result: Result, rate: float) -> str:
    index, frame_rate = result.toolbox[INDEX], result.summary.frame_rate
    offset = result.settings.covariates.offset_s
    names = _listed(list(map(str, index["covariate"])), "and")
    is_moved = offset and (index["clock"] == "own").any()
    moved = f", after adding {offset:g} s to the logs' times" if is_moved else ""
    sentences = [f"Covariates ({names}) were aligned with the frames{moved}."]
    for (delay, window), rows in index[index["n_trials"] > 0].groupby(["delay_frames", "window_frames"]):
        after = f"{duration(delay, frame_rate)} after its start" if delay else "its start"
        sentences.append(
            f"For {_listed(list(map(str, rows['covariate'])), 'and')}, a trial's response was the mean over "
            f"{duration(window, frame_rate)} from {after}."
        )
    sentences.append(
        "Each cell's detrended activity was regressed on functions of each covariate, and the fit compared "
        "with that of copies of the covariate shifted and stretched in time (for trials, along their "
        "sequence), pooled over cells; for each covariate, the false discovery rate was held at "
        f"{100 * rate:g}% (Benjamini-Hochberg)."
    )
    if result.loops:
        sentences.append(
            "Loop phases were tested against the same kind of copies, at a family-wise error rate of "
            f"{RELATION_LEVEL:.0%} (Bonferroni)."
        )
    if any(loop.covariate for loop in result.loops):
        sentences.append(
            "The ring of mean responses was tested by random rotations among the conditions, and its hole by "
            "a bootstrap over cells; each trial's phase was estimated from the other trials."
        )
    sentences.append(
        "Each covariate was decoded from the principal components of the scattering features by a linear "
        "model, cross-validated in blocks of time."
    )
    return " ".join(sentences)


def _table(result: Result) -> pd.DataFrame:
    rows = []
    for covariate, row in zip(result.covariates.values(), result.toolbox[INDEX].itertuples(), strict=True):
        decoded = "" if np.isnan(row.decoding_r2) else f"R² {max(row.decoding_r2, 0):.2f}"
        if (confusion := result.covariates.confusion(covariate.name)) is not None:
            decoded = f"{row.decoding_accuracy:.0%} right, {1 / len(confusion):.0%} by guessing"
        rows.append(
            {
                "Covariate": covariate.name,
                "Kind": covariate.kind + (f", {row.n_trials} trials" if row.n_trials else ""),
                "Tuned": f"{row.n_tuned} of {result.summary.n_cells}" if row.tested else "not tested",
                "Their median strength": f"{row.median_strength:.2f}" if row.n_tuned else "",
                "Decoding": decoded,
            }
        )
    return pd.DataFrame(rows)
