"""A batch's index page, its table of recordings and its table of loops."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ...io.tables.spelling import plain_name
from ...result import LoopSummary
from ..pages import render, write_files
from ..sheet import RECORDING
from .jobs import Outcome
from .planning import OVERVIEW_FILES, Plan

MARKER = ".gsth-batch"
_SUMMARY_COLUMNS = {"n_frames", "n_cells", "nodes", "frame_rate"}
_LOOP_COLUMNS = [name for name in LoopSummary.model_fields if name not in ("id", "runs", "lap_frames")]


def write_overview(plan: Plan, outcomes: Sequence[Outcome]) -> None:
    own = {"recording", "status", "finding", "warnings", "source"} | _SUMMARY_COLUMNS
    own |= {name for one in outcomes if one.summary for name in one.summary.scores}
    # A sheet may be an earlier recordings.csv with groups filled in, whose findings are out of date.
    details = list(dict.fromkeys(name for one in outcomes for name in one.job.details if name not in own))
    details = [name for name in details if plain_name(name).replace("_", " ") not in RECORDING]
    page = render("batch.html", plan=plan, outcomes=outcomes, details=details, tally=tally(outcomes))
    recordings = pd.DataFrame([_recording_row(one, details) for one in outcomes]).convert_dtypes()
    loops = pd.DataFrame(
        [
            _named(one, details) | loop.model_dump() | {"loop": loop.id}
            for one in outcomes
            for loop in (one.summary.loops if one.summary else ())
        ],
        columns=list(dict.fromkeys(["recording", *details, "loop", *_LOOP_COLUMNS])),
    )
    write_files(plan.out, MARKER, dict(zip(OVERVIEW_FILES, (page, recordings, loops), strict=True)))


def tally(outcomes: Sequence[Outcome]) -> str:
    """Such as "20 recordings: 17 done, 2 up to date, 1 failed."."""
    counts = Counter(outcome.status for outcome in outcomes)
    parts = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    return f"{len(outcomes)} recording{'s' * (len(outcomes) != 1)}: {parts}."


def _named(outcome: Outcome, details: list[str]) -> dict[str, Any]:
    return {"recording": outcome.job.folder.name} | {name: outcome.job.details.get(name) for name in details}


def _recording_row(outcome: Outcome, details: list[str]) -> dict[str, Any]:
    row = _named(outcome, details) | {"status": outcome.status, "finding": outcome.finding}
    row["source"] = str(outcome.job.source)
    if summary := outcome.summary:
        row |= summary.model_dump(include=_SUMMARY_COLUMNS) | summary.scores
        row["warnings"] = " ".join(summary.warnings)
    return row
