"""What the user adds to a recording: named intervals, groups of cells, and notes on loops."""

from collections.abc import Collection

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Interval(_Frozen):
    """Frames `start` up to, but not including, `stop`. Several intervals may share a name."""

    name: str = Field(min_length=1)
    start: int = Field(ge=0)
    stop: int

    @model_validator(mode="after")
    def _ends_after_start(self) -> "Interval":
        if self.stop <= self.start:
            raise ValueError(f"the interval '{self.name}' must end after it starts")
        return self


class CellGroup(_Frozen):
    name: str = Field(min_length=1)
    labels: tuple[int, ...]


class LoopNote(_Frozen):
    loop: int
    name: str = ""
    note: str = ""


class Annotations(_Frozen):
    """Everything made by hand, apart from the label image. `rejected` cells are left out of a run."""

    intervals: tuple[Interval, ...] = ()
    groups: tuple[CellGroup, ...] = ()
    notes: tuple[LoopNote, ...] = ()
    rejected: tuple[int, ...] = ()

    def frames_of(self, names: Collection[str], n_frames: int) -> np.ndarray:
        """A mask of the frames that lie in an interval of one of these names."""
        inside = np.zeros(n_frames, bool)
        for interval in self.intervals:
            if interval.name in names:
                inside[interval.start : interval.stop] = True
        return inside


def runs(mask: np.ndarray) -> list[tuple[int, int]]:
    """The (start, stop) of each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(np.asarray(mask, bool), prepend=False, append=False))
    return [(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]
