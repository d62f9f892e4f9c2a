"""The single numbers by which recordings are compared, and their names in words."""

import re
from collections.abc import Sequence

import pandas as pd

from .distances import bars_of, lengths
from .samples import Sample

_UNITS = {
    "s": "s",
    "seconds": "s",
    "frames": "frames",
    "hz": "Hz",
    "um": "µm",
    "um2": "µm²",
    "px": "pixels",
    "um_per_s": "µm/s",
    "px_per_s": "pixels/s",
    "px_per_frame": "pixels/frame",
    "um_per_frame": "µm/frame",
}
# These end in the name of a covariate, whose unit is not theirs.
_OF_A_COVARIATE = ("share_tuned_to_", "tuning_strength_for_", "decoding_accuracy_of_", "decoding_r2_of_")
_ENDING = re.compile(f"(.+?)_({'|'.join(_UNITS)})")
_MEANINGS = {
    "event_size_cells": "cells in an event",
    "neighbours_kept": "neighbours kept by the embedding",
    "period": "period of the rhythm",
    "pass": "length of a sequence",
    "interval": "time between laps",
}


def score_table(samples: Sequence[Sample], sizes_compare: bool) -> pd.DataFrame:
    """One row a sample. A score is NaN where a sample has none, such as a period without a rhythm."""
    unit = "seconds" if all(sample.summary.frame_rate for sample in samples) else "frames"
    scores = pd.DataFrame([_scores(sample, unit) for sample in samples], dtype=float)
    # These would compare the lamps, and the lenses.
    unfair = [] if sizes_compare else ["transient_size"]
    if len({sample.summary.pixel_size_um for sample in samples} - {None}) > 1:
        unfair += [name for name in scores.columns if _name_and_unit(name)[1].startswith("px")]
    return scores.drop(columns=unfair, errors="ignore")


def plain(measure: str) -> str:
    """Such as "wave speed (µm/s)" for wave_speed_um_per_s."""
    name, unit = _name_and_unit(measure)
    words = _MEANINGS.get(name, name).replace("_", " ")
    return f"{words} ({_UNITS[unit]})" if unit else words


def _name_and_unit(measure: str) -> tuple[str, str]:
    parts = _ENDING.fullmatch(measure)
    if parts is None or parts[1].endswith("_per") or measure.startswith(_OF_A_COVARIATE):
        return measure, ""
    return parts[1], parts[2]


def _scores(sample: Sample, unit: str) -> dict[str, float | None]:
    """A loop's scores are those of the strongest significant one of the kinds that have them."""
    summary = sample.summary
    loops = [loop for loop in summary.loops if loop.significant]
    scores: dict[str, float | None] = {**summary.scores, **sample.correlations}
    scores["longest_bar"] = float(lengths(bars_of(sample.diagram, 1)).max(initial=0))
    for loop in reversed(loops):
        if loop.kind != "ring":
            # A rhythm's period is the time between laps, and a sequence's the length of one.
            name = "period" if loop.kind == "rhythm" else "pass"
            scores[f"{name}_{unit}"] = getattr(loop, f"period_{unit}")
            scores[f"interval_{unit}"] = getattr(loop, f"interval_{unit}")
            scores["regularity"] = loop.regularity
        scores["share_of_cells_on_the_loop"] = loop.n_cells / summary.n_cells
        scores["variance_explained_by_the_loop"] = loop.variance_explained
    return scores
