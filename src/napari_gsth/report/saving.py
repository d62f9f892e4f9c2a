"""Saving a result with its report, and running again into one without losing the user's work."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..annotations import Annotations, Interval
from ..errors import InputError
from ..io.movies.movie import Movie
from ..io.results.folder import check_destination, write_result
from ..io.results.saved_edits import Earlier, read_earlier
from ..io.tables.intervals import read_intervals
from ..pipeline import Pipeline
from ..pipeline.notes import same_loops, with_notes_carried
from ..progress import checkpoint
from ..result import Result
from ..settings import Settings

KEPT_OUTLINES = "The outlines saved in this folder were kept, since you have worked on its cells."
LOST_OUTLINES = (
    "The outlines saved in this folder were damaged, so the cells were found anew. "
    "Check your groups and rejected cells, and make any corrections again."
)


def save_result(result: Result, folder: str | Path) -> None:
    """Write a result folder with its report, whole or not at all."""
    from .page import render_report

    checkpoint("Writing the report")
    write_result(result, folder, render_report(result))


def analyze_into(folder: Path, source: Any, settings: Settings, intervals: Path | None = None) -> Result:
    """Analyse a recording and save the result, keeping the annotations and edited cells of an earlier one.

    Intervals in the table `intervals` replace earlier ones of the same name. Where the earlier work
    would be lost, or would come to mean other cells or moments, the run is refused.
    """
    check_destination(folder)
    asked = Pipeline(source, settings)
    frame_rate = asked.run("input").frame_rate
    earlier = read_earlier(folder, frame_rate)
    given = () if intervals is None else read_intervals(intervals, frame_rate)
    asked = replace(asked, annotations=_carried(earlier, asked, given))
    pipeline, warnings = _with_earlier_cells(earlier, asked)
    result = pipeline.result()
    ids = {} if earlier.noted is None else same_loops(earlier.noted, result)
    # A batch knows that a result is up to date by the fingerprint of what was asked for.
    recorded = {"fingerprint": asked.fingerprint, "warnings": [*warnings, *result.summary.warnings]}
    result = replace(
        result,
        summary=result.summary.model_copy(update=recorded),
        settings=settings,
        annotations=with_notes_carried(result.annotations, ids),
    )
    save_result(result, folder)
    return result


def _carried(earlier: Earlier, asked: Pipeline, given: tuple[Interval, ...]) -> Annotations:
    replaced = {interval.name for interval in given}
    others = tuple(interval for interval in earlier.annotations.intervals if interval.name not in replaced)
    kept = earlier.annotations.model_copy(update={"intervals": others})
    if (kept != Annotations() or earlier.has_own_outlines) and not earlier.is_of(asked.path, asked.settings):
        raise _other_recording(earlier)
    if earlier.settings is not None:
        try:
            kept = kept.shifted(earlier.settings.input.start_frame - asked.settings.input.start_frame)
        except InputError as error:
            raise InputError(f"{earlier.folder / 'annotations.csv'}: {error}") from error
    return kept.model_copy(update={"intervals": kept.intervals + given})


def _with_earlier_cells(earlier: Earlier, asked: Pipeline) -> tuple[Pipeline, list[str]]:
    """The run with the saved outlines, where new ones would undo edits or renumber cells; and warnings."""
    recording, summary = asked.run("input"), earlier.summary
    worked_on = earlier.has_own_outlines or earlier.annotations.names_cells
    if not isinstance(recording, Movie) or not (worked_on or (summary and summary.own_outlines)):
        return asked, []
    if earlier.labels is None:
        return asked, [LOST_OUTLINES]
    if earlier.labels.shape != recording.data.shape[1:]:
        raise _other_recording(earlier)
    if not earlier.has_own_outlines and np.array_equal(asked.run("cells").labels, earlier.labels):
        return asked, []
    wanted = asked.settings.cells.model_dump(exclude_defaults=True)
    if not wanted.items() <= (earlier.settings or Settings()).cells.model_dump().items():
        raise InputError(
            f"{earlier.folder} holds cells that you edited, rejected or grouped, and the new settings for "
            "cells would discard them. Choose another folder, or delete this one to start afresh."
        )
    settings = asked.settings
    if summary is not None and summary.nodes == "regions":
        settings = settings.updated({"cells": {"method": "regions"}})
    return replace(asked, settings=settings, labels=earlier.labels), [KEPT_OUTLINES]


def _other_recording(earlier: Earlier) -> InputError:
    return InputError(
        f"{earlier.folder} holds your annotations or edited cells of another recording. "
        "Choose another folder, or delete this one to start afresh."
    )
