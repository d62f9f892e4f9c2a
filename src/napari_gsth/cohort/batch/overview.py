"""A batch's index page, its table of recordings and its table of loops.

They cover every result in the folder, whichever run made it, and keep what the user typed into them.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...io.tables.spelling import plain_name
from ...result import LoopSummary, Summary
from ..pages import check_folder, render, write_files
from ..sheet import RECORDING, Row
from .entries import Rows, entries, merged, read_rows, table_of
from .jobs import Outcome, finding_of, is_stale
from .planning import OVERVIEW_FILES, Plan, saved_results

MARKER = ".gsth-batch"
_SUMMARY_COLUMNS = ["n_frames", "n_cells", "nodes", "frame_rate"]
_OWN_COLUMNS = {"recording", "status", "finding", "source", "warnings", *_SUMMARY_COLUMNS}
_LOOP_COLUMNS = [
    name for name in LoopSummary.model_fields if name not in ("id", "runs", "lap_frames", "centres")
]


class _Written(BaseModel):
    """What the batch put into its tables, to tell it from what the user did. The marker file holds it."""

    scores: set[str] = set()
    sheet: dict[str, Row] = {}


def write_overview(plan: Plan, outcomes: Sequence[Outcome]) -> None:
    check_folder(plan.out, MARKER, OVERVIEW_FILES)
    marker = plan.out / MARKER
    written = _Written.model_validate_json((marker.exists() and marker.read_bytes()) or "{}")
    earlier = read_rows(plan.out / "recordings.csv", ["recording"])
    saved = saved_results(plan.out)
    written.scores |= {name for summary in saved.values() for name in summary.scores}
    own = _OWN_COLUMNS | written.scores
    named = {one.job.folder.name: one for one in outcomes}
    states, summaries = _states(named, saved, earlier)
    details = {key: entries(earlier.get(key, {}), own) for key in states}
    for name, one in named.items():
        # A sheet may be an earlier recordings.csv with groups filled in, whose findings are out of date.
        given = entries(one.job.details, own | set(filter(_names_a_recording, one.job.details)))
        details[name,] = merged(details[name,], given, written.sheet.get(name, {}))
        written.sheet[name] = written.sheet.get(name, {}) | given
    columns = list(dict.fromkeys(name for row in details.values() for name in row))
    rows = [{"recording": key[0]} | details[key] | state for key, state in states.items()]
    page = render(
        "batch.html", plan=plan, rows=rows, summaries=summaries, details=columns, tally=_tally(rows)
    )
    recordings = table_of(rows, ["recording", *columns])
    loops = table_of(
        _loop_rows(plan.out / "loops.csv", summaries, details, earlier),
        ["recording", *columns, "loop", *_LOOP_COLUMNS],
    )
    files = dict(zip(OVERVIEW_FILES, (page, recordings, loops), strict=True))
    write_files(plan.out, MARKER, files | {MARKER: written.model_dump_json()})


def tally(outcomes: Sequence[Outcome]) -> str:
    """Such as "20 recordings: 17 done, 2 up to date, 1 failed."."""
    return _tally([{"status": outcome.status} for outcome in outcomes])


def _tally(rows: Sequence[dict[str, Any]]) -> str:
    counts = Counter(row["status"] for row in rows)
    parts = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    return f"{len(rows)} recording{'' if len(rows) == 1 else 's'}: {parts}."


def _names_a_recording(column: str) -> bool:
    return plain_name(column).replace("_", " ") in RECORDING


def _states(
    named: dict[str, Outcome], saved: dict[Path, Summary], earlier: Rows
) -> tuple[dict[tuple[str, ...], dict[str, Any]], dict[str, Summary]]:
    """The batch's own columns for every row, in the table's order, and the results that can be opened."""
    states: dict[tuple[str, ...], dict[str, Any]] = {}
    for key, row in earlier.items():
        failed = row.get("status") == "failed"
        states[key] = {"status": "failed" if failed else "no result"}
        states[key] |= {"finding": row.get("finding", "") if failed else "", "source": row.get("source", "")}
    summaries = {name: one.summary for name, one in named.items() if one.summary}
    for name, one in named.items():
        states[name,] = {"status": one.status, "finding": one.finding, "source": str(one.job.source)}
    for folder, summary in saved.items():
        if folder.name not in named:
            status = "out of date" if is_stale(folder, summary) else "done earlier"
            states[folder.name,] = {
                "status": status,
                "finding": finding_of(summary),
                "source": summary.source,
            }
            summaries[folder.name] = summary
    for name, summary in summaries.items():
        states[name,] |= {column: getattr(summary, column) for column in _SUMMARY_COLUMNS} | summary.scores
        states[name,]["warnings"] = " ".join(summary.warnings)
    return states, summaries


def _loop_rows(
    path: Path, summaries: dict[str, Summary], details: Rows, earlier: Rows
) -> list[dict[str, Any]]:
    """A row for each loop, and for each that is gone but had something typed beside it."""
    copied = {name for row in [*details.values(), *earlier.values()] for name in row}
    own = {"recording", "loop", *_LOOP_COLUMNS, *copied}
    typed = {key: entries(row, own) for key, row in read_rows(path, ["recording", "loop"]).items()}
    rows: dict[tuple[str, ...], dict[str, Any]] = {
        (name, str(loop.id)): details[name,] | loop.model_dump(include=set(_LOOP_COLUMNS))
        for name, summary in summaries.items()
        for loop in summary.loops
    }
    rows |= {key: rows.get(key, {}) | row for key, row in typed.items() if key in rows or any(row.values())}
    return [{"recording": key[0], "loop": key[1]} | row for key, row in rows.items()]
