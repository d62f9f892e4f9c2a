"""Brings recordings to one size and frame rate where those could pass for a difference between the groups.

A trajectory at unit size, on a fixed number of landmarks, does not grow with its recording. But more
frames fill it out and more cells make it cleaner, and no rescaling undoes that.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline
from threadpoolctl import threadpool_limits

from ...clock import Clock
from ...dynamics.grid import Grid
from ...imaging.baseline import running_baseline
from ...io.results.folder import load_result
from ...pipeline.saved_traces import SavedTraces
from ...progress import track
from .samples import Sample, analysed_again

# Groups whose typical values are within these ratios count as alike.
ALIKE_FRAMES, ALIKE_CELLS, ALIKE_RATES = 1.1, 1.25, 1.1
# One stunted recording does not drag the rest below this share of the smallest group's typical size.
LEAST_SHARE = 0.5
# Surrogates are most of the work. Only whether a loop passes is compared, and these few tell that.
SURROGATES = 79


@dataclass(frozen=True)
class Size:
    """The most that any sample keeps. None where the groups are alike in it."""

    frames: int | None = None
    cells: int | None = None
    frame_rate: float | None = None

    @classmethod
    def common_to(cls, table: pd.DataFrame) -> "Size":
        rates = table["frame_rate"]
        rate = _common(table, rates, ALIKE_RATES) if rates.notna().all() else None
        lengths = table["n_frames"] * ((rate / rates).clip(upper=1) if rate else 1)
        frames, cells = _common(table, lengths, ALIKE_FRAMES), _common(table, table["n_cells"], ALIKE_CELLS)
        return cls(int(frames) if frames else None, int(cells) if cells else None, rate)

    def __bool__(self) -> bool:
        return bool(self.what)

    @property
    def what(self) -> str:
        names = {"frame rate": self.frame_rate, "length": self.frames, "number of cells": self.cells}
        return " and ".join(name for name, limit in names.items() if limit)

    @property
    def limits(self) -> str:
        frames = f"its first {self.frames} frames" if self.frames else "its frames"
        frames += f" averaged down to {self.frame_rate:.3g} Hz" if self.frame_rate else ""
        cells = f"{self.cells} cells from the middle of its field"
        if not self.cells:
            return frames
        return f"{frames} and {cells}" if self.frames or self.frame_rate else cells


def cut_to(size: Size, samples: list[Sample], seed: int) -> list[Sample]:
    """Analyse every sample again, so that all take one path, on no more than this size.

    More cells may mean a wider field or a denser one. So the cells are drawn at random from a field
    as wide as the narrowest.
    """
    in_um = all(sample.summary.pixel_size_um for sample in samples)
    offsets = [one.offsets_px * ((in_um and one.summary.pixel_size_um) or 1) for one in samples]
    narrowest = min(own.max() for own in offsets)
    rng, parts = np.random.default_rng(seed), []
    with threadpool_limits(1):  # waking a library's threads takes longer than its many small products
        for sample, own in zip(track(samples, "Cutting the recordings to one size"), offsets, strict=True):
            count = size.cells or len(own)
            middle = np.argsort(own)[: max(count, np.count_nonzero(own <= narrowest))]
            parts.append(_part_of(sample, size, rng.permutation(middle)[:count]))
    return parts


def _part_of(sample: Sample, size: Size, cells: np.ndarray) -> Sample:
    """The sample as it would be at this size, with the cells at these places in its list."""
    result, frames = load_result(sample.folder), sample.frames
    saved = SavedTraces.of(result)
    if size.frame_rate and result.clock and result.clock.frame_rate > size.frame_rate:
        saved = _slowed(saved, Grid.of(frames, result.clock), result.clock, size.frame_rate)
        frames = np.arange(len(saved.traces))
    frames, traces = frames[: size.frames], saved.traces
    # A longer recording had a longer window for its dF/F, which left slower changes in its traces.
    traces[frames] -= running_baseline(traces[frames], result.settings.traces.baseline_frames)
    changes = {"loops": {"surrogates": SURROGATES}, "input": {"frame_rate": saved.frame_rate}}
    again = analysed_again(sample.folder, sample.interval, result, saved.part(frames, cells), **changes)
    return replace(again, finding=sample.finding)


def _slowed(saved: SavedTraces, grid: Grid, clock: Clock, rate: float) -> SavedTraces:
    """The analysed frames as longer exposures would give them. No exposure spans a pause."""
    step = clock.frame_rate / rate
    starts = np.concatenate([np.arange(start, stop - step + 1e-6, step) for start, stop in grid.stretches])
    sums = np.cumulative_sum(grid.resample(saved.traces), axis=0, dtype=float, include_initial=True)
    light = make_interp_spline(np.arange(len(sums)), sums, k=1)
    begins, middles = np.interp([starts, starts + (step - 1) / 2], np.arange(len(grid.places)), grid.places)
    return replace(
        saved,
        traces=((light(starts + step) - light(starts)) / step).astype(np.float32),
        frame_rate=rate,
        times=clock.seconds(begins),
        bad_frames=np.zeros(len(middles), bool),
        artefacts=tuple((cause, phase[middles.round().astype(int)]) for cause, phase in saved.artefacts),
    )


def _common(table: pd.DataFrame, values: pd.Series, alike: float) -> float | None:
    """Scatter within the groups is only noise, and costs the test none of its validity."""
    typical = np.exp(np.log(values).groupby([table["group"], table["target"]], dropna=False).mean())
    if typical.max() <= alike * typical.min():
        return None
    return float(max(values.min(), LEAST_SHARE * typical.min()))
