"""Saving a result with its report."""

from pathlib import Path

from ..io.results.folder import write_result
from ..progress import checkpoint
from ..result import Result


def save_result(result: Result, folder: str | Path) -> None:
    """Write a result folder with its report, whole or not at all.

    Parameters
    ----------
    result
        What `analyze` or `load_result` returned.
    folder
        It is made where missing. An earlier result in it is replaced, and no other file.

    Returns
    -------
    None

    Examples
    --------
    >>> import numpy as np, napari_gsth as gsth
    >>> result = gsth.analyze(np.random.default_rng(0).normal(size=(30, 5)))
    >>> gsth.save_result(result, "noise-result")
    """
    from .page import render_report

    checkpoint("Writing the report")
    write_result(result, folder, render_report(result))
