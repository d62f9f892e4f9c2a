"""Each cell's transients: the rises of its trace that stand out from its noise.

The rise at frame t is the mean of the `scale` frames from t on, less the mean of as many before (a Haar
wavelet). It peaks where the trace climbs most steeply, whatever the indicator's decay.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ..loops.laps import Stretches
from ..progress import parallel_map

# Heights are in standard deviations of a cell's noise. Noise reaches FAINT once in 700 frames, which is no
# harm where neighbours must agree. It reaches CLEAR once in 30,000.
FAINT, CLEAR = 3.0, 4.0
# Deconvolved traces have no noise to measure. No cell is taken to be cleaner than this.
BEST_HEIGHT = 40.0
SCALES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
# A shorter scale times a rise better, and is taken if it shows transients nearly as well as the best, or
# amply: so far above FAINT.
NEARLY, AMPLE = 0.7, 15.0
SAMPLED_CELLS, SAMPLED_FRAMES = 64, 1000
BLOCK_VALUES = 2_000_000
# Traces that stand up from a floor have skewed levels, and those that rise faster than they fall, rises.
# Taking off its baseline skews those of a wandering background by up to this much.
SKEWED = np.array([1.0, 0.4])
# The median of fewer cells is their own activity.
FEWEST_LIT = 8
# Cells that fire together scatter about their part by more than the first share of it. Light stands out from
# their usual scatter by the second factor.
UNEVEN, BRIGHT = 0.07, 2.0
# The quantile of a trace that is taken for its resting level.
RESTING = 0.15

Array = np.ndarray


@dataclass(frozen=True, eq=False)
class Transients:
    """The arrays have an entry for each transient, in the order of cells and then of time."""

    cell: Array
    row: Array
    """Where the rise is steepest."""
    offset: Array
    """From `row` to the steepest instant, between -0.5 and 0.5."""
    height: Array
    """The rise over the cell's noise."""
    size: Array
    """From the level before the rise to the peak after it, in the traces' unit."""
    dips: Array
    """For each row, how many cells fall clearly below their resting level. Firing never does that."""
    scale: int
    lit: bool
    """Light that all cells share was taken off."""

    def are_jolts(self, rows: Array, cells: Array | int, reach: int) -> Array:
        """Whether cells dip within `reach` of these rows, where so many brighten: a jump out of focus."""
        usual = np.median(self.dips)
        beyond = maximum_filter1d(self.dips, 2 * reach + 1)[rows] - usual
        return beyond > np.maximum(cells / 4, CLEAR * np.sqrt(usual + 0.5))


def find_transients(
    traces: Array, stretches: Stretches, artefacts: tuple[Array, ...] = (), *, recurs: bool = False
) -> Transients:
    """The transients of frames x cells traces. Rises that follow the phases of `artefacts` are left out.

    `recurs` says that the traces hold a significant loop, so that their swings are no wandering background.
    """
    sample = lines_of(traces, evenly(traces.shape[1], SAMPLED_CELLS))
    scale, floored = _time_scale(sample, stretches, recurs)
    light = shared_light(haar(sample, stretches, scale)[1])

    def detect(cells: slice) -> tuple[Array, ...]:
        lines = lines_of(traces, cells)
        level, rises = haar(lines, stretches, scale)
        rises = without(light, rises)
        noise = noise_of(lines, level, rises, scale)[floored][:, None]
        heights = rises / noise
        cell, row = peaks(heights)
        resting = _quantiles(level[:, :: max(len(traces) // SAMPLED_FRAMES, 1)], RESTING).T
        sunk = (level < resting - FAINT * noise) & (light is None)
        # The way back from a dip is no transient.
        own = ~sunk[cell, np.maximum(row - scale, 0)] | (
            level[cell, row] > (resting + CLEAR * noise)[cell, 0]
        )
        cell, row = cell[own], row[own]
        for phase in artefacts:
            own = ~follows(heights, phase, cell, row)
            cell, row = cell[own], row[own]
        before, height, after = (
            heights[cell, np.clip(row + step, 0, len(traces) - 1)] for step in (-1, 0, 1)
        )
        offset = (after - before) / (2 * np.maximum(2 * height - before - after, 1e-6))  # a parabola's top
        dips = np.count_nonzero(sunk & (heights < -FAINT), axis=0)
        return cell + cells.start, row, offset, height, _sizes(level, cell, row, scale), dips[None]

    found = zip(*parallel_map(detect, column_blocks(traces), "Finding transients"), strict=True)
    cell, row, offset, height, size, dips = map(np.concatenate, found)
    return Transients(cell, row, offset, height, size, dips.sum(0), scale, light is not None)


def column_blocks(table: Array) -> list[slice]:
    """Slices of the columns, small enough to be copied."""
    step = max(BLOCK_VALUES // len(table), 1)
    return [slice(first, first + step) for first in range(0, table.shape[1], step)]


def evenly(total: int, count: int) -> Array:
    """At most `count` indices, spread over `total`."""
    return np.unique(np.linspace(0, total - 1, count).astype(int))


def shared_light(lines: Array, *, faint: bool = False) -> Array | None:
    """The median of cells x frames values, if it is light: a lamp's, a screen's or the neuropil's.

    Light reaches every cell, each in a fixed proportion. When cells fire together, some do more than their
    part and some less, so they scatter about the median most just when it is high. Light that hardly
    stands out from that scatter is taken only if `faint`, and if two halves of the cells agree on it.
    """
    lines = lines[lines.std(1) > 0]
    if len(lines) < FEWEST_LIT:
        return None
    lines = lines / lines.std(1, keepdims=True)
    one, other = (_quantiles(half.T, 0.5)[0] for half in (lines[::2], lines[1::2]))
    light = (one + other) / 2
    faintest, typical = np.quantile(lines @ light, [0.2, 0.5])
    if faintest <= max(typical / 3, 0):
        return None
    agreed = one @ other > 0.5 * np.linalg.norm(one) * np.linalg.norm(other)
    least = 0 if faint and agreed else BRIGHT
    shortfall = 2 * np.square(np.minimum(without(light, lines), 0)).mean(0)
    usual = np.median(shortfall)
    uneven = shortfall / (1.5 * usual + np.square(UNEVEN * light) + 1e-9)
    if np.average((uneven > 1) | (light**2 < least**2 * usual), weights=abs(light) ** 3) > 0.5:
        return None
    return light


def without(light: Array | None, lines: Array) -> Array:
    """Cells x frames values, less each cell's part of the light."""
    return lines if light is None else lines - np.outer(lines @ light / (light @ light), light)


def lines_of(traces: Array, cells: slice | Array) -> Array:
    return np.array(traces[:, cells].T, np.float32, order="C")


def haar(lines: Array, stretches: Stretches, scale: int) -> tuple[Array, Array]:
    """The mean of the `scale` frames from each frame on, and the rise there. Neither spans a pause."""
    level, rises = np.empty_like(lines), np.empty_like(lines)
    for start, stop in stretches:
        padded = np.pad(lines[:, start:stop], ((0, 0), (scale, 0)), "symmetric")
        means = uniform_filter1d(padded, scale, origin=-(scale // 2))
        level[:, start:stop] = means[:, scale:]
        np.subtract(means[:, scale:], means[:, :-scale], out=rises[:, start:stop])
    return level, rises


def noise_of(lines: Array, level: Array, rises: Array, scale: int) -> tuple[Array, Array]:
    """Two measures of the noise in each cell's rises.

    The first is their robust spread. In a cell that is seldom at rest that spread is activity. The second is
    for traces with a floor: the spread of their lowest levels, but no less than the camera's noise gives.
    """
    step = max(rises.shape[1] // SAMPLED_FRAMES, 1)
    spread = _spread(rises[:, ::step])
    lowest, low = _quantiles(level[:, ::step], 0.02, 0.2)  # 1.21 standard deviations apart
    bends = lines[:, 2::step] - 2 * lines[:, 1:-1:step] + lines[:, :-2:step]
    camera = _spread(bends) / np.sqrt(6 * scale) if bends.size else 0
    floor = (np.sqrt(2) * np.maximum((low - lowest) / 1.21, camera)).astype(np.float32)
    top = _top(rises)
    least = np.where(top > 0, top / BEST_HEIGHT, np.inf)
    return np.maximum(spread, least), np.maximum(np.minimum(spread, floor), least)


def _top(rises: Array) -> Array:
    """The mean of each cell's three highest rises in different twelfths of the recording."""
    twelfths = np.linspace(0, rises.shape[1], 12, endpoint=False).astype(int)
    return np.sort(np.maximum.reduceat(rises, twelfths, axis=1))[:, -3:].mean(1)


def _quantiles(lines: Array, *shares: float) -> Array:
    return np.sort(lines)[:, (np.array(shares) * lines.shape[1]).astype(int)].T


def _spread(lines: Array) -> Array:
    """The standard deviation about zero, by the median."""
    return _quantiles(np.abs(lines), 0.5)[0] / np.float32(0.6745)


def _time_scale(sample: Array, stretches: Stretches, recurs: bool) -> tuple[int, bool]:
    """The scale at which transients stand out, and whether the traces rest on a floor between them."""
    longest = max(stop - start for start, stop in stretches)
    scales = [scale for scale in SCALES if scale == 1 or scale <= min(sample.shape[1] / 24, longest / 4)]
    contrast, flashes = np.zeros((len(scales), 2)), []
    for index, scale in enumerate(scales):
        level, rises = haar(sample, stretches, scale)
        if (light := shared_light(rises)) is not None:
            flashes.append(light.argmax())
        elif any(abs(rises.sum(0).argmax() - flash) <= scale for flash in flashes):
            continue  # what stands out here was light at a shorter scale
        rises = without(light, rises)
        contrast[index] = np.maximum(_top(rises) / noise_of(sample, level, rises, scale) - FAINT, 0).mean(1)
    plain, on_floor = (
        scales[first] for first in (contrast >= np.minimum(NEARLY * contrast.max(0), AMPLE)).argmax(0)
    )
    skewness = [
        skewness_of(without(shared_light(lines), lines)) for lines in haar(sample, stretches, on_floor)
    ]
    floored = recurs or (skewness > SKEWED + CLEAR * np.sqrt(on_floor / sample.shape[1])).any()
    return (on_floor, True) if floored else (plain, False)


def skewness_of(lines: Array) -> float:
    centred = lines - lines.mean(1, keepdims=True)
    squares = np.square(centred / np.maximum(centred.std(1, keepdims=True), 1e-30))
    return float(np.median((squares * np.sqrt(squares) * np.sign(centred)).mean(1)))


def peaks(heights: Array) -> tuple[Array, Array]:
    """The cell and row of the highest point of each run above FAINT / 2 that reaches FAINT."""
    above = np.flatnonzero(heights > FAINT / 2)
    if not len(above):
        return above, above
    values = heights.ravel()[above]
    starts = (np.diff(above, prepend=-2) > 1) | (above % heights.shape[1] == 0)
    run = np.cumsum(starts) - 1
    tops = np.flatnonzero(
        (values == np.maximum.reduceat(values, np.flatnonzero(starts))[run]) & (values >= FAINT)
    )
    return np.divmod(above[tops[np.diff(run[tops], prepend=-1) > 0]], heights.shape[1])


def follows(heights: Array, phase: Array, cell: Array, row: Array) -> Array:
    """Which transients come where their cell's mean lap of an artefact has a good part of their rise."""
    steps = 16
    place = np.nan_to_num(phase / (2 * np.pi) * steps, nan=-1).astype(int)
    inside = place[:, None] == np.arange(steps)
    lap = heights @ (inside / np.maximum(inside.sum(0), 1)).astype(np.float32)
    lap = np.maximum.reduce([np.roll(lap, step, axis=1) for step in (-1, 0, 1)])
    return (place[row] >= 0) & (lap[cell, place[row] % steps] > heights[cell, row] / 8)


def _sizes(level: Array, cell: Array, row: Array, scale: int) -> Array:
    near = np.clip(row[:, None] + scale * np.array([-2, -1, 0, 1, 2]), 0, level.shape[1] - 1)
    levels = level[cell[:, None], near]
    return levels[:, 2:].max(1) - levels[:, :2].min(1)
