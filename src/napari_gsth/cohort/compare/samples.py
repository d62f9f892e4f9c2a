"""What is compared: a diagram and some scores for each recording, or for each interval of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...annotations import Annotations
from ...errors import InputError
from ...io.refusals import some
from ...io.results.folder import load_part
from ...io.tables.intervals import read_intervals
from ...result import Result, Summary
from .noise import Noise
from .origin import Origin, is_needed

# These say how to read one recording, or only change its random draws.
_OWN_SETTINGS = ("input.", "seed", "cells.gpu", "covariates.files", "covariates.offset_s")
# So many pairs of cells, and frames, give a mean correlation to about 0.01.
_PAIRS, _FRAMES = 1000, 5000


@dataclass(frozen=True, eq=False)
class Sample:
    origin: Origin
    interval: str
    """Empty for a whole recording."""
    frames: np.ndarray
    """The frames that were analysed."""
    offsets_px: np.ndarray
    """How far each cell is from the middle of the field, along the axis where that is most."""
    cells: dict[str, np.ndarray]
    """What each cell does, for the graph network."""
    edges: np.ndarray
    """Pairs of places among the cells."""
    diagram: np.ndarray
    correlations: dict[str, float]
    noise: Noise
    summary: Summary
    """Of what was analysed, which may be a part of its origin."""

    @classmethod
    def of(cls, origin: Origin, interval: str, result: Result) -> "Sample":
        frames = np.flatnonzero(result.analysed)
        places, labels = result.positions[:, -2:], pd.Index(result.cells["label"])
        edges = np.column_stack([labels.get_indexer(result.edges[end]) for end in ("source", "target")])
        return cls(
            origin=origin,
            interval=interval,
            frames=frames,
            offsets_px=np.abs(places - (places.min(axis=0) + places.max(axis=0)) / 2).max(axis=1),
            cells=_cell_features(result, len(frames)),
            edges=edges.astype(np.int32),
            diagram=result.trajectory_diagram[["dimension", "birth", "death"]].to_numpy(float),
            correlations=_correlations(result, frames, edges),
            noise=Noise.of(result.traces, frames),
            summary=result.summary,
        )


def read_samples(folder: Path, intervals: Sequence[str], annotations: Path | None) -> list[Sample]:
    """A result as it is, or each of the named intervals analysed afresh from its traces."""
    result = load_part(folder, is_needed)
    origin = Origin.of(folder, result)
    if not intervals:
        return [Sample.of(origin, "", result)]
    marked = result.annotations
    if annotations is not None:
        marked = Annotations(intervals=read_intervals(annotations, result.clock))
    samples = []
    for name in intervals:
        inside = marked.frames_of([name], result.summary.n_frames)
        if not inside.any():
            known = some(dict.fromkeys(interval.name for interval in marked.intervals)) or "none"
            raise InputError(
                f"{folder} has no frames in an interval named '{name}'. Its intervals: {known}. "
                "Mark it in the viewer, or give a table of intervals with --annotations."
            )
        part = origin.load().part(np.flatnonzero(inside))
        samples.append(Sample.of(origin, name, origin.analysed(part, name, {})))
    return samples


def setting_differences(samples: Sequence[Sample]) -> list[str]:
    """Such as "graph.method is delaunay in a, b and nearest in c"."""
    holders: dict[str, dict[str, list[str]]] = {}
    for origin in dict.fromkeys(sample.origin for sample in samples):
        for name, value in _shared_settings(origin).items():
            holders.setdefault(name, {}).setdefault(str(value), []).append(origin.folder.name)
    return [
        f"{name} is "
        + " but ".join(f"{value} in {some(folders, 2)}" for value, folders in list(values.items())[:3])
        for name, values in holders.items()
        if len(values) > 1
    ]


def _shared_settings(origin: Origin) -> dict[str, Any]:
    settings = {
        name: value for name, value in origin.settings.flat().items() if not name.startswith(_OWN_SETTINGS)
    }
    # Each recording has files of its own. What matters is whether one was used.
    paths = list(map(str, origin.settings.named_files))
    files = {name: "a file" for name, value in settings.items() if value in paths}
    return settings | files | {"the version": origin.summary.versions["napari-gsth"]}


def _cell_features(result: Result, frames: int) -> dict[str, np.ndarray]:
    """Neither a cell's place nor its quality is among them: those tell the field and the light."""
    cells = result.cells
    rates = {
        f"rate_of_{name}": cells[name].to_numpy() / frames
        for name in ("transients", "events")
        if name in cells
    }
    size = {"transient_size": cells["transient_size"].to_numpy()} if "transient_size" in cells else {}
    on_loops = [cells[loop.participation_column].to_numpy() for loop in result.loops if loop.significant]
    features = rates | size | {"participation": np.fmax.reduce([np.zeros(len(cells)), *on_loops])}
    return {name: values.astype(np.float32) for name, values in features.items()}


def _correlations(result: Result, frames: np.ndarray, linked: np.ndarray) -> dict[str, float]:
    """The mean correlation of linked cells, and of any two. A diagram is blind to where cells lie."""
    rng = np.random.default_rng(0)
    anywhere = rng.integers(len(result.cells), size=(_PAIRS, 2))
    kinds = {"neighbours": rng.permutation(linked)[:_PAIRS], "any_two_cells": anywhere}
    cells = np.unique(np.concatenate(list(kinds.values())))
    traces = result.traces[np.ix_(frames[:: 1 + len(frames) // _FRAMES], cells)].T.copy()
    traces -= traces.mean(axis=1, keepdims=True)
    traces /= np.sqrt(np.vecdot(traces, traces))[:, None].clip(np.finfo(np.float32).tiny)
    scores = {}
    for name, pairs in kinds.items():
        if len(places := np.searchsorted(cells, pairs[pairs[:, 0] != pairs[:, 1]])):
            partners = sparse.coo_array((np.ones(len(places), np.float32), places.T), (len(cells),) * 2)
            scores[f"correlation_of_{name}"] = float(np.vecdot(traces, partners @ traces).sum() / len(places))
    return scores
