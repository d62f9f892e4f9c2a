"""Each cell's transients: the rises of its trace that stand out from its noise.

The rise at frame t is the mean of the `scale` frames from t on, less the mean of as many before (a Haar
wavelet). It peaks where the trace climbs most steeply, whatever the indicator's decay.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..compiled import entry
from ..lazy_table import Table, over_columns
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
    recurs: bool
    """The traces hold a significant loop, so that their swings are no wandering background."""

    def are_jolts(self, rows: Array, cells: Array | int, reach: int) -> Array:
        """Whether cells dip within `reach` of these rows, where so many brighten: a jump out of focus."""
        usual = np.median(self.dips)
        beyond = self.dips.take(rows[:, None] + np.arange(-reach, reach + 1), mode="clip").max(1) - usual
        return beyond > np.maximum(cells / 4, CLEAR * np.sqrt(usual + 0.5))


class Noise(NamedTuple):
    """Two measures of the standard deviation of each cell's rises at rest, and its level there."""

    plain: Array
    """The robust spread of the rises. In a cell that is seldom at rest, that spread is activity."""
    on_floor: Array
    """For traces with a floor: the spread of their lowest levels, but no less than the camera's noise."""
    resting: Array


def find_transients(
    traces: Table, stretches: Stretches, artefacts: tuple[Array, ...] = (), *, recurs: bool = False
) -> Transients:
    """The transients of frames x cells traces. Rises that follow the phases of `artefacts` are left out."""
    scale, floored, light = _survey(traces, stretches, recurs)

    def detect(cells: slice) -> tuple[Array, ...]:
        lines = lines_of(traces[:, cells])
        level, rises = haar(lines, stretches, scale)
        heights = without(light, rises)
        plain, on_floor, resting = noise_of(lines, level, heights, scale)
        noise = on_floor if floored else plain
        heights /= noise[:, None]
        cell, row = peaks(heights)
        dips = np.zeros(len(traces), np.int32)
        if light is None:
            sunk = resting - FAINT * noise
            dips += ((level < sunk[:, None]) & (heights < -FAINT)).sum(0, np.int32)
            # The way back from a dip is no transient.
            own = _at(level, cell, row - scale) >= sunk[cell]
            own |= _at(level, cell, row) > (resting + CLEAR * noise)[cell]
            cell, row = cell[own], row[own]
        for phase in artefacts:
            own = ~follows(heights, phase, cell, row)
            cell, row = cell[own], row[own]
        before, height, after = _at(heights, cell, row + np.arange(-1, 2)[:, None])
        offset = (after - before) / (2 * np.maximum(2 * height - before - after, 1e-6))  # a parabola's top
        levels = _at(level, cell, row + scale * np.arange(-2, 3)[:, None])
        size = levels[2:].max(0) - levels[:2].min(0)
        return dips, (cell + cells.start).astype(np.int32), row.astype(np.int32), offset, height.copy(), size

    dips, found = np.zeros(len(traces), int), []
    for in_block, *columns in over_columns(detect, traces, "Finding transients"):
        dips += in_block
        found.append(columns)
    cell, row, offset, height, size = map(np.concatenate, zip(*found, strict=True))
    return Transients(cell, row, offset, height, size, dips, scale, light is not None, recurs)


def _at(lines: Array, cell: Array, row: Array) -> Array:
    """The values at these places, or at the nearer end for rows beyond it."""
    return lines.take(cell * lines.shape[1] + np.minimum(np.maximum(row, 0), lines.shape[1] - 1))


def evenly(total: int, count: int) -> Array:
    """At most `count` indices, from the first of `total` to the last."""
    count = min(count, total)
    return np.arange(count) * (total - 1) // max(count - 1, 1)


def shared_light(lines: Array, *, faint: bool = False) -> Array | None:
    """The median of cells x frames values, if it is light: a lamp's, a screen's or the neuropil's.

    Light reaches every cell, each in a fixed proportion. When cells fire together, some do more than their
    part and some less, so they scatter about the median most just when it is high. Light that hardly
    stands out from that scatter is taken only if `faint`, and if two halves of the cells agree on it.
    """
    spread = _deviations(lines)
    if np.count_nonzero(spread) < FEWEST_LIT:
        return None
    lines = lines[spread > 0]
    lines /= spread[spread > 0, None]
    one, other = (_quantiles(half.T, 0.5)[0] for half in (lines[::2], lines[1::2]))
    light = (one + other) / 2
    faintest, typical = np.interp([0.2, 0.5], np.linspace(0, 1, len(lines)), np.sort(lines @ light))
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


def _deviations(lines: Array) -> Array:
    """Each row's standard deviation."""
    centred = lines - lines.mean(1, keepdims=True)
    return np.sqrt(np.einsum("ij,ij->i", centred, centred) / lines.shape[1])


def without(light: Array | None, lines: Array) -> Array:
    """Cells x frames values, less each cell's part of the light."""
    return lines if light is None else lines - np.outer(lines @ light / (light @ light), light)


def columns_of(traces: Table, cells: Array) -> Array:
    """`traces[:, cells]`, which numpy would gather against the grain of an array."""
    return traces.take(cells, axis=1) if isinstance(traces, np.ndarray) else traces[:, cells]


def lines_of(traces: Array) -> Array:
    """Frames x cells as cells x frames."""
    return np.array(traces.T, np.float32, order="C")


def haar(lines: Array, stretches: Stretches, scale: int) -> tuple[Array, Array]:
    """The mean of the `scale` frames from each frame on, and the rise there. Each stretch is mirrored."""
    level, rises = np.empty_like(lines), np.empty_like(lines)
    _haar(lines, np.array(stretches, np.int64), scale, np.empty(lines.shape[1] + 2 * scale + 1), level, rises)
    return level, rises


@entry
def _haar(lines: Array, stretches: Array, scale: int, totals: Array, level: Array, rises: Array) -> None:
    for cell in range(len(lines)):
        for stretch in range(len(stretches)):
            start, stop = stretches[stretch, 0], stretches[stretch, 1]
            reach, total = scale if scale < stop - start else stop - start, 0.0
            for beyond in range(start - reach, stop + reach):
                mirrored = 2 * start - 1 - beyond if beyond < start else beyond
                total += lines[cell, np.uint64(2 * stop - 1 - beyond if beyond >= stop else mirrored)]
                totals[np.uint64(beyond + reach + 1)] = total
            # Over the whole `scale`, the rises of a shorter stretch are no noisier than others.
            totals[start], to_level, to_rise, step = 0.0, 1 / reach, 1 / scale, np.uint64(reach)
            for row in range(np.uint64(start), np.uint64(stop)):  # unsigned indices let this be vectorised
                ahead = totals[row + step + step] - totals[row + step]
                level[cell, row] = ahead * to_level
                rises[cell, row] = (ahead - (totals[row + step] - totals[row])) * to_rise


def noise_of(lines: Array, level: Array, rises: Array, scale: int) -> Noise:
    step = max(rises.shape[1] // SAMPLED_FRAMES, 1)
    spread = _spread(rises[:, ::step])
    lowest, low, resting = _quantiles(level[:, ::step], 0.02, 0.2, RESTING)
    bends = lines[:, 2::step] - 2 * lines[:, 1:-1:step] + lines[:, :-2:step]
    camera = _spread(bends) / (6 * scale) ** 0.5 if bends.size else 0
    floor = 2**0.5 * np.maximum((low - lowest) / 1.21, camera)  # those quantiles are 1.21 deviations apart
    top = _top(rises)
    least = np.where(top > 0, top / BEST_HEIGHT, np.inf)
    return Noise(np.maximum(spread, least), np.maximum(np.minimum(spread, floor), least), resting)


def _top(rises: Array) -> Array:
    """The mean of each cell's three highest rises in different twelfths of the recording."""
    twelfths = np.arange(12) * rises.shape[1] // 12
    return np.sort(np.maximum.reduceat(rises, twelfths, axis=1))[:, -3:].mean(1)


def _quantiles(lines: Array, *shares: float) -> Array:
    ordered = np.array(lines, order="C")
    ordered.sort()
    return ordered.T[[int(share * lines.shape[1]) for share in shares]]


def _spread(lines: Array) -> Array:
    """The standard deviation about zero, by the median."""
    sizes, middle = np.abs(lines), lines.shape[1] // 2
    sizes.partition(middle)
    return sizes[:, middle] / 0.6745


def _survey(traces: Table, stretches: Stretches, recurs: bool) -> tuple[int, bool, Array | None]:
    """The scale at which transients stand out, whether the traces rest on a floor, and their shared light."""
    sample = lines_of(columns_of(traces, evenly(traces.shape[1], SAMPLED_CELLS)))
    longest = max(stop - start for start, stop in stretches)
    scales = [scale for scale in SCALES if scale == 1 or scale <= min(sample.shape[1] / 24, longest / 4)]

    def look(scale: int) -> tuple[Array | None, int, Array]:
        """The light, the row of the highest rise of all cells, and the contrast for each measure of noise."""
        level, rises = haar(sample, stretches, scale)
        light = shared_light(rises)
        own = without(light, rises)
        heights = _top(own) / noise_of(sample, level, own, scale)[:2]
        highest = (rises.sum(0) if light is None else light).argmax()
        return light, int(highest), np.maximum(heights - FAINT, 0).mean(1)

    lights, highest, contrasts = zip(*parallel_map(look, scales, "Finding transients"), strict=True)
    contrast, flashes = np.array(contrasts), []
    for index, scale in enumerate(scales):
        if lights[index] is not None:
            flashes.append(highest[index])
        elif any(abs(highest[index] - flash) <= scale for flash in flashes):
            contrast[index] = 0  # what stands out here was light at a shorter scale
    plain, on_floor = (contrast >= np.minimum(NEARLY * contrast.max(0), AMPLE)).argmax(0)
    floored = recurs or _has_floor(sample, stretches, scales[on_floor])
    chosen = on_floor if floored else plain
    return scales[chosen], floored, lights[chosen]


def _has_floor(sample: Array, stretches: Stretches, scale: int) -> bool:
    skewness = [skewness_of(without(shared_light(lines), lines)) for lines in haar(sample, stretches, scale)]
    return bool((skewness > SKEWED + CLEAR * np.sqrt(scale / sample.shape[1])).any())


def skewness_of(lines: Array) -> float:
    """The median over the rows."""
    scores = lines - lines.mean(1, keepdims=True)
    scores /= np.maximum(_deviations(lines), 1e-30)[:, None]
    return float(np.median(np.einsum("ij,ij->i", np.square(scores), scores))) / lines.shape[1]


def peaks(heights: Array) -> tuple[Array, Array]:
    """The cell and row of the highest point of each run above FAINT / 2 that reaches FAINT."""
    found = np.empty((np.count_nonzero(heights >= FAINT), 2), np.int64)
    cell, row = found[: _peaks(heights, found)].T
    return cell, row


@entry
def _peaks(heights: Array, found: Array) -> int:
    count, rows = 0, heights.shape[1]
    for cell in range(len(heights)):
        row = 0
        while row < rows:
            if heights[cell, row] >= FAINT:
                top = row
                while row < rows and heights[cell, row] > FAINT / 2:
                    top = row if heights[cell, row] > heights[cell, top] else top
                    row += 1
                found[count, 0], found[count, 1] = cell, top
                count += 1
            row += 1
    return count


def follows(heights: Array, phase: Array, cell: Array, row: Array) -> Array:
    """Which transients come where their cell's mean lap of an artefact has a good part of their rise."""
    steps = 16
    place = np.nan_to_num(phase / (2 * np.pi) * steps, nan=-1).astype(int)
    inside = place[:, None] == np.arange(steps)
    lap = heights @ (inside / np.maximum(inside.sum(0), 1)).astype(np.float32)
    lap = np.maximum.reduce([np.roll(lap, step, axis=1) for step in (-1, 0, 1)])
    return (place[row] >= 0) & (lap[cell, place[row] % steps] > heights[cell, row] / 8)
