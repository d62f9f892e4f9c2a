"""Measures the noise in traces, and adds to it as less light would.

A group whose traces are less clean was either filmed with less light or is less active. Only the first
changes the size of the noise itself, so that tells how much of the difference may be taken away.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.stats import gmean

from ...imaging.baseline import delta_f

Unit = Literal["dF/F", "z-scores", "counts"]

# Groups whose noise variances are within this ratio count as alike.
ALIKE = 1.05
# Light is held to explain a difference that needs up to this many times the noise that it accounts for.
LEEWAY = 1.5
# In counts, or over a camera's offset, less light gives *smaller* noise, and z-scores or mixed units hide its
# size. Less activity looks the same there, so light is blamed for at most this ratio.
MOST_HIDDEN = 4.0
# What is left of a z-score's variance once its baseline is off.
Z_VARIANCE = 0.6, 1.1
# The noise that may be added, as a multiple of a cell's own variance of noise.
STEPS = np.concatenate([[0], np.geomspace(0.02, 30, 40)])
# So many cells and frames give the noise to about 1%.
MEASURED_CELLS, _FRAMES = 100, 2000
# The mean of the smaller four fifths of |x|, for a standard normal x.
_KEPT, _TRIMMED_MEAN = 0.8, 0.5584


@dataclass(frozen=True, eq=False)
class Noise:
    variance: float
    """Of the typical cell's noise."""
    unit: Unit
    cleanness: np.ndarray
    """The cells' mean correlation from one frame to the next, as it would be with each of `STEPS` added."""

    @classmethod
    def of(cls, traces: np.ndarray, frames: np.ndarray) -> "Noise":
        part = _some_cells(traces)[frames].astype(float)
        unit, part = _unit_of(part), part - part.mean(axis=0)
        own, total = _noise_level(part) ** 2, np.square(part).mean(axis=0)
        if not (noisy := own > 1e-10 * total).any():
            return cls(np.nan, unit, STEPS * np.nan)
        carried = (part[1:] * part[:-1]).mean(axis=0)[noisy]
        cleanness = (carried / (total[noisy] + STEPS[:, None] * own[noisy])).mean(axis=1)
        return cls(gmean(own[noisy]), unit, cleanness)


def noise_to_add(noises: Sequence[Noise], groups: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each sample, the multiple of its own noise that brings its group to the dimmest `known` one.

    Groups are numbered from 0. All of a group get the same, so the scatter within it is kept.
    """
    variances = np.array([one.variance for one in noises])
    if np.isnan(variances).any():  # such as inferred spikes, which have no noise to match
        return np.zeros(len(noises))
    members = (np.arange(groups.max() + 1)[:, None] == groups) / np.bincount(groups)[:, None]
    variances, cleanness = np.exp(members @ np.log(variances)), members @ [one.cleanness for one in noises]
    is_hidden = {one.unit for one in noises} not in ({"dF/F"}, {"counts"})
    targets, added = np.unique(groups[known]), []
    for variance, curve in zip(variances, cleanness, strict=True):
        needed = np.interp(-cleanness[targets, 0], -curve, STEPS, right=np.inf) if curve[0] > 0 else 0
        louder = np.ones(len(targets)) if is_hidden else variances[targets] / variance
        light = np.where(louder > 1 / MOST_HIDDEN, np.maximum(louder, 1 / louder), 1)
        light = np.maximum(light, MOST_HIDDEN) if is_hidden else light
        amounts = np.where(needed <= LEEWAY * (light - 1), needed, np.minimum(needed, louder - 1))
        added.append(amounts[light > ALIKE].max(initial=0))
    amounts = np.minimum(added, STEPS[-1])[groups]
    return amounts if amounts.max() > ALIKE - 1 else np.zeros(len(noises))


def sizes_compare(noises: Sequence[Noise], added: np.ndarray, groups: np.ndarray, known: np.ndarray) -> bool:
    """Whether the size of a signal is free of the light and the camera.

    It is so in dF/F whose noise is alike as it is. An offset that was never subtracted shrinks signal and
    noise together. Adding noise does not do: it decides which transients are seen, and a whole group shares
    the error in its amount.
    """
    if added.any() or any(one.unit != "dF/F" for one in noises):
        return False
    levels = np.bincount(groups, np.log([one.variance for one in noises])) / np.bincount(groups)
    return bool(np.ptp(levels[groups[known]]) <= np.log(LEEWAY))


def dimmed(traces: np.ndarray, added: float, window: int | None, rng: np.random.Generator) -> np.ndarray:
    """The traces with `added` times each cell's own noise on top, and their baseline taken anew."""
    is_ratio = _unit_of(traces) == "dF/F"
    if added:
        # Shot noise grows with the light, and an even noise in its place still tells the groups apart.
        light = np.maximum(1 + traces if is_ratio else _light_from_noise(traces), 0)
        spread = _noise_level(traces) * np.sqrt(added * light / light.mean(axis=0).clip(1e-6))
        traces = traces + spread.astype(np.float32) * rng.standard_normal(traces.shape, np.float32)
    return delta_f(1 + traces if is_ratio else traces, window_frames=window)


def _some_cells(traces: np.ndarray) -> np.ndarray:
    return traces[:, :: math.ceil(traces.shape[1] / MEASURED_CELLS)]


def _unit_of(traces: np.ndarray) -> Unit:
    """No fluorescence is negative, so dF/F stays above -1, as values about a subtracted baseline do not."""
    if np.median(traces.min(axis=0)) > -1.001:
        return "dF/F"
    return "z-scores" if Z_VARIANCE[0] < np.median(traces.var(axis=0)) < Z_VARIANCE[1] else "counts"


def _light_from_noise(traces: np.ndarray) -> np.ndarray:
    """Each value's light over its cell's mean, by how the noise grows with the traces."""
    tiny = np.finfo(np.float32).tiny
    scores = (traces - traces.mean(axis=0)) / traces.std(axis=0).clip(tiny)
    some, scored = _some_cells(traces), _some_cells(scores)
    # This mean of three frames shares no noise with their second difference. The cap leaves out onsets.
    levels = (scored[:-2] + scored[1:-1] + scored[2:]) / 3
    bends = np.abs(np.diff(some, 2, axis=0)) / (np.sqrt(6) * _noise_level(some).astype(float) + tiny)
    variances = np.minimum(bends, 2) ** 2
    slope = np.mean(levels * (variances - variances.mean())) / (levels.var() * variances.mean() + tiny)
    return 1 + max(slope, 0) * scores


def _noise_level(traces: np.ndarray) -> np.ndarray:
    """Each cell's standard deviation of white noise, from second differences less the largest: the onsets."""
    bends = np.abs(np.diff(traces, 2, axis=0)[:: 1 + len(traces) // _FRAMES])
    kept = max(int(_KEPT * len(bends)), 1)
    return np.partition(bends, kept - 1, axis=0)[:kept].mean(axis=0) / (_TRIMMED_MEAN * np.sqrt(6))
