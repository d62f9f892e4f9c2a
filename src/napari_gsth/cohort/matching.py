"""Cuts recordings to one size where size could pass for a difference between the groups.

A trajectory at unit size, on a fixed number of landmarks, does not grow with its recording. But more
frames fill it out and more cells make it cleaner, and no rescaling undoes that.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..progress import track
from .samples import Sample, part_of

# Groups whose typical sizes are within these ratios count as alike.
ALIKE_FRAMES, ALIKE_CELLS = 1.1, 1.25
# One stunted recording does not drag the rest below this share of the smallest group's typical size.
LEAST_SHARE = 0.5


@dataclass(frozen=True)
class Size:
    """The most that any sample keeps. None where the groups are alike in it."""

    frames: int | None = None
    cells: int | None = None

    @classmethod
    def common_to(cls, table: pd.DataFrame) -> "Size":
        return cls(_common(table, "n_frames", ALIKE_FRAMES), _common(table, "n_cells", ALIKE_CELLS))

    def __bool__(self) -> bool:
        return bool(self.frames or self.cells)

    @property
    def what(self) -> str:
        return " and ".join(["length"] * bool(self.frames) + ["number of cells"] * bool(self.cells))

    @property
    def limits(self) -> str:
        frames, cells = f"its first {self.frames} frames", f"{self.cells} cells from the middle of its field"
        return " and ".join([frames] * bool(self.frames) + [cells] * bool(self.cells))


def cut_to(size: Size, samples: list[Sample], seed: int) -> list[Sample]:
    """Analyse every sample again, so that all take one path, on no more than this size.

    More cells may mean a wider field or a denser one. So the cells are drawn at random from a field
    as wide as the narrowest.
    """
    rng, parts = np.random.default_rng(seed), []
    narrowest = min(sample.offsets.max() for sample in samples)
    for sample in track(samples, "Cutting the recordings to one size"):
        count = size.cells or len(sample.offsets)
        middle = np.argsort(sample.offsets)[: max(count, np.count_nonzero(sample.offsets <= narrowest))]
        parts.append(part_of(sample, sample.frames[: size.frames], rng.permutation(middle)[:count]))
    return parts


def _common(table: pd.DataFrame, column: str, alike: float) -> int | None:
    """Scatter within the groups is only noise, and costs the test none of its validity."""
    typical = np.exp(np.log(table[column]).groupby([table["group"], table["target"]], dropna=False).mean())
    if typical.max() <= alike * typical.min():
        return None
    return int(max(table[column].min(), LEAST_SHARE * typical.min()))
