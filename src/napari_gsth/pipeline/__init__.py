"""The stages in order, each rerun only when its inputs or settings change."""

from pathlib import Path
from typing import Any

from ..annotations import Annotations
from ..result import Result
from ..settings import Settings
from .sources import Outlines
from .stages import STAGES, Pipeline

__all__ = ["STAGES", "Pipeline", "analyze"]


def analyze(
    source: Any,
    settings: Settings | None = None,
    *,
    positions: Any = None,
    labels: Any = None,
    frame_rate: float | None = None,
    annotations: Annotations | None = None,
) -> Result:
    """Run the whole analysis on one recording. `save_result` writes what it returns.

    Parameters
    ----------
    source
        The path of a movie or a table, a TYX array, or a frames x cells array of traces. An array
        with more axes needs `settings.input.axes`.
    settings
        Defaults where not given.
    positions
        For traces: a table's path, or an array with one row a cell and the columns x, y (and z).
    labels
        For a movie: a label image, or the path of a file of cells, to use instead of segmenting.
    frame_rate
        In hertz. Overrides the settings and the file.
    annotations
        Intervals and groups of cells, which `settings.selection` may name.
    """
    changes: dict[str, dict[str, Any]] = {"input": {}, "cells": {}}
    if frame_rate is not None:
        changes["input"]["frame_rate"] = frame_rate
    if isinstance(positions, str | Path):
        changes["input"]["positions"], positions = positions, None
    if isinstance(labels, str | Path):
        changes["cells"]["labels"], labels = labels, None
    settings = (settings or Settings()).updated(changes).anchored(Path.cwd())
    outlines = None if labels is None else Outlines(labels)
    return Pipeline(source, settings, outlines, annotations or Annotations(), positions).result()
