"""What the user adds to a recording: named intervals, groups of cells, and notes on loops."""

from collections.abc import Collection

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from .errors import InputError

DETACHED = 0
"""The loop id of a note whose loop was not found again."""


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Interval(_Frozen):
    """Frames `start` up to, but not including, `stop`. Several intervals may share a name.

    Examples
    --------
    >>> Interval(name="drug", start=100, stop=250).stop
    250
    """

    name: str = Field(min_length=1)
    start: int = Field(ge=0)
    stop: int
    derived: bool = False
    """It was made from the activity itself, as a lap or an event is, and so is no trial."""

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
    """Everything made by hand, apart from the label image.

    Parameters
    ----------
    intervals
        Named runs of frames, from `start` up to but not including `stop`.
    groups
        Named sets of cells, by their `labels`.
    notes
        A name and a remark for a loop.
    rejected
        The labels of cells to leave out of a run.

    Examples
    --------
    >>> Annotations(intervals=[{"name": "drug", "start": 2, "stop": 4}]).frames_of(["drug"], 5).tolist()
    [False, False, True, True, False]
    """

    intervals: tuple[Interval, ...] = ()
    groups: tuple[CellGroup, ...] = ()
    notes: tuple[LoopNote, ...] = ()
    rejected: tuple[int, ...] = ()

    @property
    def interval_names(self) -> list[str]:
        """Each name once, in the order of its first interval."""
        return list(dict.fromkeys(interval.name for interval in self.intervals))

    @property
    def names_cells(self) -> bool:
        """Whether anything here would lose its meaning if the cells were numbered anew."""
        return bool(self.groups or self.rejected)

    def note_on(self, loop: int) -> LoopNote:
        return next((note for note in self.notes if note.loop == loop), LoopNote(loop=loop))

    def shifted(self, frames: int) -> "Annotations":
        """Frames count from the first that is read, so intervals must follow when that changes."""
        if early := [one for one in self.intervals if one.start + frames < 0]:
            raise InputError(
                f"The interval '{early[0].name}' begins before the first frame to be read. "
                "Delete it first, or start earlier."
            )
        moved = tuple(
            one.model_copy(update={"start": one.start + frames, "stop": one.stop + frames})
            for one in self.intervals
        )
        return self.model_copy(update={"intervals": moved})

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
