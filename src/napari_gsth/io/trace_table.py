"""A recording that arrives as traces, already extracted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..annotations import Interval
from .cells.outlines import Region, paint_regions
from .movies.stack import check_frame_size


@dataclass(frozen=True, eq=False)
class TraceTable:
    """`traces` and `neuropil` are frames x cells, float32, and NaN where a value is missing.

    `positions` is cells x (z,) y, x in pixels. In the image `labels`, column k has the label k + 1.
    `times` are as a `Movie`'s. `marks` are the events that the file itself notes, such as a drug's arrival.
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


def numbered(count: int) -> tuple[str, ...]:
    """Names for cells that have none."""
    return tuple(str(number) for number in range(1, count + 1))


def with_regions(
    table: TraceTable, regions: Sequence[Region], shape: tuple[int, ...], path: Path
) -> TraceTable:
    """The table with the names, positions and label image of its cells' regions."""
    check_frame_size(shape, path)
    labels, notes = paint_regions(regions, shape)
    middle = np.array(shape) / 2
    positions = np.array([region.pixels.mean(axis=0) if len(region.pixels) else middle for region in regions])
    names = tuple(region.name for region in regions)
    return replace(table, positions=positions, names=names, labels=labels, notes=(*table.notes, *notes))
