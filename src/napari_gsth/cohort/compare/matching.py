"""Brings recordings to one size, frame rate and noise, where those could pass for a difference in activity.

A trajectory at unit size, on a fixed number of landmarks, does not grow with its recording. But more
frames fill it out and more cells make it cleaner, and no rescaling undoes that.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from ...clock import Clock
from ...dynamics.grid import Grid
from ...lazy_table import by_columns
from ...pipeline.saved_traces import SavedTraces
from ...progress import parallel_map, track
from .noise import MEASURED_CELLS, Noise, dimmed, noise_to_add, sizes_compare
from .roster import NEW
from .samples import Sample

# Groups count as alike if their typical values are within these ratios and within their own scatter,
# and as the same within the last.
ALIKE_FRAMES, ALIKE_CELLS, ALIKE_RATES = 1.1, 1.25, 1.1
SAME = 1.01
# One stunted recording does not drag the rest below this share of the smallest group's typical size.
LEAST_SHARE = 0.5
# Only whether a loop passes is compared, and at most these few surrogates tell that.
SURROGATES = 79
# Enough to follow a lamp that is switched on and off, or a jolt with each breath.
HARMONICS = 5
# Recordings with more values than this are taken one at a time, as each fills the threads and much memory.
MOST_VALUES_IN_PARALLEL = 10_000_000

Value = TypeVar("Value")


@dataclass(frozen=True)
class Size:
    """The most that any sample keeps. None where the groups are alike in it."""

    frames: int | None = None
    cells: int | None = None
    frame_rate: float | None = None
    noise: float | None = None
    """The most by which any sample's variance of noise is multiplied."""
    artefacts: int | None = None
    """How many samples have an artefact taken out."""

    @classmethod
    def common_to(cls, table: pd.DataFrame) -> "Size":
        rates = table["frame_rate"]
        rate = _common(table, rates, ALIKE_RATES) if rates.notna().any() else None
        lengths = table["n_frames"] * ((rate / rates).clip(upper=1).fillna(1) if rate else 1)
        frames, cells = _common(table, lengths, ALIKE_FRAMES), _common(table, table["n_cells"], ALIKE_CELLS)
        return cls(int(frames) if frames else None, int(cells) if cells else None, rate)

    def __bool__(self) -> bool:
        return bool(self.what)

    @property
    def what(self) -> str:
        names = ("length", "number of cells", "frame rate", "noise", "artefacts")
        return " and ".join(name for name, limit in zip(names, astuple(self), strict=True) if limit)

    @property
    def changes(self) -> str:
        steps = [
            ("regressing the phase of a likely artefact out of {} of them", self.artefacts),
            ("averaging their frames down to {:.3g} Hz", self.frame_rate),
            ("cutting each to its first {} frames", self.frames),
            ("drawing {} cells from the middle of each field", self.cells),
            ("raising the noise of the cleaner groups to as much as {:.2f} times its variance", self.noise),
        ]
        return " and ".join(text.format(limit) for text, limit in steps if limit)


class Matching:
    """What it takes to make these samples alike. `table` has a row for each."""

    def __init__(self, samples: list[Sample], table: pd.DataFrame, seed: int) -> None:
        self._samples, self._seed = samples, seed
        spoilt = sum(any(loop.artefact for loop in sample.summary.loops) for sample in samples)
        self.size = replace(Size.common_to(table), artefacts=spoilt or None)
        # Rings are sought again in all samples or in none, so that the search favours no group.
        self._rings = any(loop.ring for sample in samples for loop in sample.summary.loops)
        in_um = all(sample.summary.pixel_size_um for sample in samples)
        self._offsets = [one.offsets_px * ((in_um and one.summary.pixel_size_um) or 1) for one in samples]
        self._narrowest = min(own.max() for own in self._offsets)
        # A sample whose group is to be predicted is matched to the others on its own.
        known = (table["group"] != NEW).to_numpy()
        keys = [table["group"].where(known, table["name"]), known, table["target"]]
        groups = table.groupby(keys, dropna=False).ngroup().to_numpy()
        noises = [sample.noise for sample in samples]
        self.added_noise = noise_to_add(noises, groups, known)
        if self.size.frame_rate or spoilt or (self.size and self.added_noise.any()):
            noises = self._for_each(self._noise_when_cut, "Measuring the noise")
            self.added_noise = noise_to_add(noises, groups, known)
        self.sizes_compare = sizes_compare(noises, self.added_noise, groups, known)
        if self.added_noise.any():
            self.size = replace(self.size, noise=1 + float(self.added_noise.max()))

    def matched(self) -> list[Sample]:
        """Every sample analysed again, also one that loses nothing.

        A run analyses fluorescence, and a result keeps only dF/F. Their trajectories differ enough to
        separate the groups, so all must take one path.
        """
        return self._for_each(self._again, "Matching the recordings")

    def _for_each(self, work: Callable[[int], Value], doing: str) -> list[Value]:
        numbers, sizes = range(len(self._samples)), [sample.origin.summary for sample in self._samples]
        if max(one.n_frames * one.n_cells for one in sizes) > MOST_VALUES_IN_PARALLEL:
            return list(map(work, track(numbers, doing)))
        return list(parallel_map(work, numbers, doing))

    def _again(self, number: int) -> Sample:
        sample, (part, _) = self._samples[number], self._cut(number, self.added_noise[number])
        changes = {"loops": {"surrogates": SURROGATES}, "input": {"frame_rate": part.frame_rate}}
        result = sample.origin.analysed(part, sample.interval, changes, verdict_only=True, rings=self._rings)
        return Sample.of(sample.origin, sample.interval, result)

    def _noise_when_cut(self, number: int) -> Noise:
        part, frames = self._cut(number, 0, MEASURED_CELLS)
        return Noise.of(part.traces, frames)

    def _cut(
        self, number: int, added_noise: float, most_cells: int | None = None
    ) -> tuple[SavedTraces, np.ndarray]:
        """A sample's traces as they would be at this size, and the frames of them to analyse."""
        sample, size, rng = self._samples[number], self.size, np.random.default_rng([self._seed, number])
        clock, frames, offsets = sample.origin.clock, sample.frames, self._offsets[number]
        # More cells may mean a wider field or a denser one, so they come from one as wide as the narrowest.
        count = size.cells or len(offsets)
        middle = np.argsort(offsets)[: max(count, np.count_nonzero(offsets <= self._narrowest))]
        part = sample.origin.load().part(frames, rng.permutation(middle)[:count][:most_cells])
        for _, phase in part.artefacts:
            _regress_out(phase, part.traces)
        if size.frame_rate and clock and clock.frame_rate > size.frame_rate:
            part = _slowed(part, Grid.of(frames, clock), clock, size.frame_rate)
            frames = np.arange(len(part.traces))
        frames = frames[: size.frames]
        # A longer recording had a longer window for its dF/F, which left slower changes in its traces.
        window = sample.origin.settings.traces.baseline_frames
        part.traces[frames] = dimmed(part.traces[frames], added_noise, window, rng)
        return part.part(frames), frames


def _regress_out(phase: np.ndarray, traces: np.ndarray) -> None:
    """Take from each cell, in place, what rises and falls with this phase."""
    running = np.isfinite(phase)
    angles = phase[running, None] * np.arange(1, HARMONICS + 1)
    waves = np.hstack([np.cos(angles), np.sin(angles)])
    basis = np.linalg.qr(waves - waves.mean(axis=0))[0].astype(np.float32)
    traces[running] -= basis @ (basis.T @ traces[running])


def _slowed(saved: SavedTraces, grid: Grid, clock: Clock, rate: float) -> SavedTraces:
    """The analysed frames as longer exposures would give them. No exposure spans a pause."""
    step = clock.frame_rate / rate
    starts = np.concatenate([np.arange(start, stop - step + 1e-6, step) for start, stop in grid.stretches])
    exposures = _exposures(starts, step, len(grid.places))
    filmed = grid.resample(saved.traces)
    begins, middles = np.interp([starts, starts + (step - 1) / 2], np.arange(len(grid.places)), grid.places)
    return replace(
        saved,
        traces=by_columns(lambda cells: exposures @ filmed[:, cells], filmed),
        frame_rate=rate,
        times=clock.seconds(begins),
        frame_numbers=middles.round().astype(int),
        bad_frames=np.zeros(len(middles), bool),
        artefacts=tuple((cause, phase[middles.round().astype(int)]) for cause, phase in saved.artefacts),
    )


def _exposures(starts: np.ndarray, length: float, n_rows: int) -> sparse.csr_array:
    """Exposures x rows: the share of each exposure that falls within each row."""
    begins = starts[:, None]
    rows = begins.astype(int) + np.arange(int(length) + 2)
    shares = (np.minimum(rows + 1, begins + length) - np.maximum(rows, begins)).clip(0) / length
    places = np.arange(len(starts)).repeat(rows.shape[1]), rows.clip(max=n_rows - 1).ravel()
    return sparse.csr_array((shares.ravel(), places), shape=(len(starts), n_rows), dtype=np.float32)


def _common(table: pd.DataFrame, values: pd.Series, alike: float) -> float | None:
    """Scatter within the groups is only noise, and costs the test none of its validity.

    But with little scatter, a count of events would give away even a small step between the groups.
    """
    groups = np.log(values).groupby([table["group"], table["target"]], dropna=False)
    typical = groups.mean()
    allowed = np.clip(np.nan_to_num(groups.std().mean(), nan=np.inf), np.log(SAME), np.log(alike))
    if typical.max() - typical.min() <= allowed:
        return None
    return float(max(values.min(), LEAST_SHARE * np.exp(typical.min())))
