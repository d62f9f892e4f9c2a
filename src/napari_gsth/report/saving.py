"""Saving a result together with its report."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..annotations import Annotations
from ..io.intervals import read_intervals
from ..io.results import check_destination, is_result, load_annotations, write_result
from ..pipeline import Pipeline
from ..progress import checkpoint
from ..result import Result
from ..settings import Settings


def save_result(result: Result, folder: str | Path) -> None:
    """Write a result folder with its report, whole or not at all."""
    from .page import render_report

    checkpoint("Writing the report")
    write_result(result, folder, render_report(result))


def analyze_into(folder: Path, source: Any, settings: Settings, intervals: Path | None = None) -> Result:
    """Analyse a recording and save the result. Annotations in an earlier result there are carried over.

    Intervals in the table `intervals` replace earlier ones of the same name.
    """
    check_destination(folder)
    pipeline = Pipeline(source, settings)
    frame_rate = pipeline.run("input").frame_rate
    annotations = load_annotations(folder, frame_rate) if is_result(folder) else Annotations()
    if intervals is not None:
        given = read_intervals(intervals, frame_rate)
        names = {interval.name for interval in given}
        kept = tuple(interval for interval in annotations.intervals if interval.name not in names)
        annotations = annotations.model_copy(update={"intervals": kept + given})
    result = replace(pipeline, annotations=annotations).result()
    save_result(result, folder)
    return result
