"""The rule for keeping a user's work through a new run. The window, the command and the batch follow it.

Outlines that were edited are always kept. Others are kept where annotations name cells by number and a new
segmentation would number them anew. Intervals stay on their moments, and notes with their loops.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..annotations import Annotations, Interval
from ..errors import InputError
from ..io.movies.movie import Movie
from ..io.results.folder import check_destination
from ..io.results.saved_edits import SavedEdits, read_edits
from ..io.tables.intervals import read_intervals
from ..result import Result
from ..settings import Settings
from .notes import same_loops, with_notes_carried
from .sources import Outlines
from .stages import Pipeline

KEPT_OUTLINES = "The outlines saved in this folder were kept, since you have worked on its cells."
LOST_OUTLINES = (
    "The outlines saved in this folder were damaged, so the cells were found anew. "
    "Check your groups and rejected cells, and make any corrections again."
)
_AFRESH = "Choose another folder, or delete this one to start afresh."


def has_work_on_cells(outlines: Outlines | None, annotations: Annotations) -> bool:
    """Whether finding the cells again could lose something."""
    return (outlines is not None and outlines.edited) or annotations.names_cells


def must_keep(outlines: Outlines, annotations: Annotations, found: np.ndarray | None) -> bool:
    """Whether these outlines go before the labels that a new segmentation has found."""
    return outlines.edited or (annotations.names_cells and not outlines.equal(found))


def carried_over(annotations: Annotations, old: Settings, new: Settings) -> Annotations:
    """The annotations as they stand under new settings, whose frames may count from elsewhere."""
    return annotations.shifted(old.input.start_frame - new.input.start_frame)


def analyze_keeping_edits(
    folder: Path, source: Any, settings: Settings, intervals: Path | None = None
) -> Result:
    """The result to save in `folder`, with the annotations and edited cells of the one that is there.

    Intervals in the table `intervals` replace earlier ones of the same name. Where the earlier work
    would be lost, or would come to mean other cells or moments, the run is refused.
    """
    check_destination(folder)
    asked = Pipeline(source, settings)
    saved = read_edits(folder, asked.clock)
    given = () if intervals is None else read_intervals(intervals, asked.clock)
    asked = replace(asked, annotations=_annotations(saved, asked, given))
    if saved.summary is None:  # later, a mark that is missing was deleted
        asked = asked.with_marks()
    outlines, warnings = _outlines(saved, asked)
    result = replace(asked, outlines=outlines).last_result()
    ids = {} if saved.result is None else same_loops(saved.result, result)
    recorded = {"warnings": [*warnings, *result.summary.warnings]}
    return replace(
        result,
        summary=result.summary.model_copy(update=recorded),
        annotations=with_notes_carried(result.annotations, ids),
    )


def _annotations(saved: SavedEdits, asked: Pipeline, given: tuple[Interval, ...]) -> Annotations:
    replaced = {interval.name for interval in given}
    others = tuple(interval for interval in saved.annotations.intervals if interval.name not in replaced)
    kept = saved.annotations.model_copy(update={"intervals": others})
    if (kept != Annotations() or saved.has_own_outlines) and not saved.is_of(asked.path, asked.settings):
        raise _other_recording(saved)
    try:
        kept = carried_over(kept, saved.settings or asked.settings, asked.settings)
    except InputError as error:
        raise InputError(f"{saved.folder / 'annotations.csv'}: {error}") from error
    return kept.model_copy(update={"intervals": kept.intervals + given})


def _outlines(saved: SavedEdits, asked: Pipeline) -> tuple[Outlines | None, list[str]]:
    """The saved outlines, if they must be kept; and what to tell the user."""
    recording, summary = asked.run("input"), saved.summary
    if not isinstance(recording, Movie):
        return None, []
    if saved.labels is None:
        lost = saved.annotations.names_cells or (summary is not None and summary.own_outlines)
        return None, [LOST_OUTLINES] if lost else []
    cells = None if saved.result is None else saved.result.cells
    outlines = (summary and Outlines.of(summary, saved.labels, cells)) or Outlines(saved.labels)
    if not has_work_on_cells(outlines, saved.annotations):
        return None, []
    if outlines.labels.shape != recording.data.shape[1:]:
        raise _other_recording(saved)
    if not must_keep(outlines, saved.annotations, None if outlines.edited else asked.run("cells").labels):
        return None, []
    wanted = asked.settings.cells.model_dump(exclude_defaults=True)
    if not wanted.items() <= (saved.settings or Settings()).cells.model_dump().items():
        raise InputError(
            f"{saved.folder} holds cells that you edited, rejected or grouped, and the new settings for "
            f"cells would discard them. {_AFRESH}"
        )
    return outlines, [KEPT_OUTLINES]


def _other_recording(saved: SavedEdits) -> InputError:
    return InputError(
        f"{saved.folder} holds your annotations or edited cells of another recording. {_AFRESH}"
    )
