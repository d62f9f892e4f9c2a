"""The whole analysis as one call, which takes its arguments in the forms that a notebook has them in."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ..annotations import Annotations
from ..errors import InputError
from ..io.tables.intervals import read_intervals
from ..result import Result
from ..settings import Settings
from .covariates import files_and_tables
from .sources import Outlines
from .stages import Pipeline


def analyze(
    source: Any,
    settings: Settings | Mapping[str, Any] | str | PathLike[str] | None = None,
    *,
    positions: Any = None,
    labels: Any = None,
    frame_rate: float | None = None,
    annotations: Annotations | str | PathLike[str] | None = None,
    covariates: Any = None,
) -> Result:
    """Run the whole analysis on one recording.

    Parameters
    ----------
    source
        The path of a movie or a table, a TYX array, or traces as a frames x cells array or DataFrame.
        A DataFrame's column names stay with the cells. An array with more axes needs `input.axes`.
    settings
        A `Settings`, a dict such as `{"graph": {"method": "nearest"}}`, or the path of a settings file.
        Defaults where not given.
    positions
        For traces: a table's path, or an array or DataFrame with one row a cell and the columns x, y (and z).
    labels
        For a movie: a label image, or the path of a file of cells, to use instead of segmenting.
    frame_rate
        In hertz. Overrides the settings and the file.
    annotations
        Intervals and groups of cells, which `settings.selection` may name; or the path of a table of
        intervals.
    covariates
        Stimuli and behaviour: the path of a table of trials or samples, a DataFrame, or a list of these.

    Returns
    -------
    Result
        The findings, with their tables and plots. `save_result` writes it to a folder.

    Examples
    --------
    >>> import numpy as np, napari_gsth as gsth
    >>> rng = np.random.default_rng(0)
    >>> wave = np.sin(2 * np.pi * np.arange(200)[:, None] / 20 - np.linspace(0, 6, 12))
    >>> result = gsth.analyze(wave + rng.normal(0, 0.3, wave.shape), frame_rate=10)
    >>> round(result.loops[0].period_seconds, 1)
    2.0
    """
    changes: dict[str, dict[str, Any]] = {"input": {}, "cells": {}}
    if frame_rate is not None:
        changes["input"]["frame_rate"] = frame_rate
    if isinstance(positions, str | PathLike):
        changes["input"]["positions"], positions = positions, None
    if isinstance(labels, str | PathLike):
        changes["cells"]["labels"], labels = labels, None
    files, tables = files_and_tables(covariates)
    if files:
        changes["covariates"] = {"files": files}
    pipeline = Pipeline(
        source,
        Settings.of(settings).updated(changes).anchored(Path.cwd()),
        None if labels is None else Outlines(labels),
        positions=positions,
        covariates=tables,
    )
    if isinstance(annotations, str | PathLike):
        annotations = Annotations(intervals=read_intervals(annotations, pipeline.clock))
    elif not isinstance(annotations, Annotations | None):
        raise InputError("Give the annotations as an `Annotations`, or as the path of a table of intervals.")
    return replace(pipeline, annotations=annotations or Annotations()).with_marks().last_result()
