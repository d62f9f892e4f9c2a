"""A recording that arrives as traces, already extracted."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class TraceTable:
    """`traces` and `neuropil` are frames x cells, float32, and NaN where a value is missing.

    `positions` is cells x (z,) y, x in pixels. In the image `labels`, the cell of column k has the label k + 1.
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


def numbered(count: int) -> tuple[str, ...]:
    """Names for cells that have none."""
    return tuple(str(number) for number in range(1, count + 1))
