"""A recording that arrives as traces, already extracted."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..annotations import Interval
from ..errors import InputError
from .cells.outlines import Drawing, paint_regions
from .movies.stack import check_frame_size

MAX_CELLS = 1_000_000
MAX_VALUES = 2_000_000_000
"""Frames x cells. A run holds up to five float32 copies, which of this many values take 40 GB."""


@dataclass(frozen=True, eq=False)
class TraceTable:
    """`traces` and `neuropil` are frames x cells, float32, and NaN where a value is missing.

    `positions` is cells x (z,) y, x in pixels. In the image `labels`, column k has the label k + 1.
    `times` and `ticks` are as a `Movie`'s. `marks` are the events that the file itself notes.
    """

    traces: np.ndarray
    positions: np.ndarray | None = None
    names: tuple[str, ...] = ()
    labels: np.ndarray | None = None
    mean_image: np.ndarray | None = None
    frame_rate: float | None = None
    pixel_size_um: float | None = None
    notes: tuple[str, ...] = ()
    neuropil: np.ndarray | None = None
    times: np.ndarray | None = None
    z_step_um: float | None = None
    marks: tuple[Interval, ...] = ()
    ticks: np.ndarray | None = None


def check_size(frames: int, cells: int, source: Path | str = "It") -> None:
    if cells > MAX_CELLS or frames * cells > MAX_VALUES:
        raise InputError(
            f"{source} has {cells:,} cells and {frames:,} frames. The limits are {MAX_CELLS:,} cells and "
            f"{MAX_VALUES:,} cells x frames. Choose a range of frames, or larger regions."
        )


def numbered(count: int) -> tuple[str, ...]:
    """Names for cells that have none."""
    return tuple(str(number) for number in range(1, count + 1))


def with_regions(table: TraceTable, drawing: Drawing, path: Path) -> TraceTable:
    """The table with the names, positions and label image of its cells' regions."""
    regions, shape = drawing.regions, drawing.canvas
    check_frame_size(shape, path)
    labels, notes = paint_regions(
        regions, shape, "keep their traces, but have no pixel of their own in the picture"
    )
    middle = np.array(shape) / 2
    positions = np.array([region.pixels.mean(axis=0) if len(region.pixels) else middle for region in regions])
    names = tuple(region.name for region in regions)
    return replace(
        table, positions=positions, names=names, labels=labels, notes=(*drawing.notes, *table.notes, *notes)
    )
