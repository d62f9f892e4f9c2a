"""A stack seen as T[Z]YX, read only when it is indexed."""

import math
import operator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..refusals import reading


@dataclass(frozen=True, eq=False)
class LazyFrames:
    """Indexing gives numpy arrays, from any thread. `roles` are those of `settle_axes`."""

    array: Any = field(repr=False)
    roles: tuple[int | str, ...]
    frames: range
    source: str

    @property
    def shape(self) -> tuple[int, ...]:
        space = (self.array.shape[self.roles.index(axis)] for axis in "ZYX" if axis in self.roles)
        return (len(self.frames), *map(int, space))

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(self.array.dtype).newbyteorder("=")

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __len__(self) -> int:
        return len(self.frames)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[:], dtype)

    def __getitem__(self, key: Any) -> np.ndarray:
        time, *space = (key or (slice(None),)) if isinstance(key, tuple) else (key,)
        if time is Ellipsis or time is None:
            return self[:][key]
        if isinstance(time, slice):
            return self._read(self.frames[time], space)
        if np.ndim(time) == 0:
            frame = self.frames[operator.index(time)]
            return self._read(range(frame, frame + 1), space)[0]
        chosen = np.arange(len(self))[time]
        block = np.array([self[frame] for frame in chosen], self.dtype).reshape(-1, *self.shape[1:])
        basic = all(np.ndim(index) == 0 for index in space)
        return block[(slice(None) if basic else np.arange(len(block)), *space)]

    def _read(self, frames: range, space: list[Any]) -> np.ndarray:
        if not frames:
            return np.empty((0, *self.shape[1:]), self.dtype)[:, *space]
        if frames.step < 0:
            return self._read(frames[::-1], space)[::-1]
        wanted = {"T": slice(frames[0], frames[-1] + 1, frames.step)}
        if "Z" in self.roles and space and isinstance(space[0], int | np.integer):
            plane = range(self.shape[1])[space[0]]  # a viewer shows one plane, and should not wait for all
            wanted["Z"], space = slice(plane, plane + 1), [0, *space[1:]]
        key = tuple(wanted.get(role, slice(None)) if isinstance(role, str) else role for role in self.roles)
        with reading(self.source):
            block = np.asarray(self.array[key])
        kept = [role for role in self.roles if isinstance(role, str)]
        block = block.transpose([kept.index(axis) for axis in "TZYX" if axis in kept])
        return np.ascontiguousarray(block, self.dtype)[:, *space]
