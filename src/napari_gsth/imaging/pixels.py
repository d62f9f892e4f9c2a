"""Work on the pixels of one ZYX volume, in float32.

The loops that numpy cannot match are compiled. Each takes one type and allocates nothing, which keeps
the first run's wait short.
"""

import math
from functools import lru_cache, reduce

import numpy as np

from ..compiled import pixel_entry


def as_floats(values: np.ndarray) -> np.ndarray:
    """In the one type of array that the loops are compiled for."""
    return np.array(values, np.float32, order="C", copy=None if values.flags.writeable else True)


def level_and_spread(volume: np.ndarray) -> tuple[float, float]:
    """Mean and standard deviation of the finite pixels, or NaN where there are none."""
    count, total, squares = _power_sums(as_floats(volume).ravel())
    if count == 0:
        return math.nan, math.nan
    return total / count, math.sqrt(max(squares / count - (total / count) ** 2, 0.0))


@pixel_entry
def _power_sums(values: np.ndarray) -> tuple[int, float, float]:
    count, total, squares = 0, 0.0, 0.0
    for index in range(len(values)):
        # numba's isfinite subtracts a value from itself, which reordered sums would cancel.
        finite = abs(values[index]) < np.inf
        value = np.float64(values[index]) if finite else 0.0
        count += finite
        total += value
        squares += value * value
    return count, total, squares


def shrink(volume: np.ndarray, factor: int, fill: float) -> np.ndarray:
    """Means of `factor` x `factor` pixels, with `fill` for those that are not finite."""
    rows, columns = (side // factor * factor for side in volume.shape[1:])
    with np.errstate(invalid="ignore", over="ignore"):
        lines = volume[:, :rows:factor, :columns].astype(np.float32)
        for first in range(1, factor):
            lines += volume[:, first:rows:factor, :columns]
        small = reduce(np.add, (lines[..., first::factor] for first in range(factor)))
    small *= np.float32(factor**-2)
    small[~np.isfinite(small)] = fill
    return small


def box_mean(volume: np.ndarray, reach: int) -> np.ndarray:
    """The mean of the pixels of the same plane within `reach` rows and columns."""
    _, rows, columns = volume.shape
    mean = np.empty(volume.shape, np.float32)
    scratch = np.zeros(columns), np.zeros(columns + 2 * reach + 1)
    _box_mean(as_floats(volume), int(reach), _shares(rows, reach), _shares(columns, reach), *scratch, mean)
    return mean


@lru_cache
def _shares(side: int, reach: int) -> np.ndarray:
    at = np.arange(side)
    return 1 / (np.minimum(at + reach + 1, side) - np.maximum(at - reach, 0))


@pixel_entry
def _box_mean(
    volume: np.ndarray,
    reach: int,
    row_shares: np.ndarray,
    shares: np.ndarray,
    line: np.ndarray,
    running: np.ndarray,
    mean: np.ndarray,
) -> None:
    """`line` is the sum of the rows within reach, and `running` its cumulative sum, padded at both ends."""
    planes, rows, columns = volume.shape
    sums, ahead = running[reach + 1 :], running[2 * reach + 1 :]
    for z in range(planes):
        for x in range(columns):
            line[x] = 0
        for y in range(-reach, rows):
            if y + reach < rows:
                for x in range(columns):
                    line[x] += volume[z, y + reach, x]
            if y > reach:
                for x in range(columns):
                    line[x] -= volume[z, y - reach - 1, x]
            if y >= 0:
                total = 0.0
                for x in range(columns + reach):
                    total += line[x] if x < columns else 0.0
                    sums[x] = total
                for x in range(columns):
                    mean[z, y, x] = (ahead[x] - running[x]) * shares[x] * row_shares[y]


def move_back(volume: np.ndarray, shift: np.ndarray, out: np.ndarray) -> None:
    """Set `out[p]` to `volume[p + shift]`, interpolated linearly; NaN a pixel or more outside the field."""
    volume, whole = as_floats(volume), [math.floor(step) for step in shift]
    part_z, part_y, part_x = (shift - whole).astype(np.float32)
    inside = [
        range(max(math.floor(-step), 0), min(math.ceil(side - step), side))
        for step, side in zip(shift, volume.shape, strict=True)
    ]
    planes, rows, columns = inside
    for axis, kept in enumerate(inside):
        along = out.swapaxes(0, axis)
        along[: kept.start] = along[max(kept.stop, 0) :] = np.nan
    line = np.empty(volume.shape[2] + 2, np.float32)
    for z in planes:
        plane = volume[max(z + whole[0], 0)]
        if part_z:
            plane = plane + part_z * (volume[min(z + whole[0] + 1, len(volume) - 1)] - plane)
        span = rows.start, rows.stop, columns.start, columns.stop
        _move_plane(plane, whole[1], whole[2], part_y, part_x, *span, line, out[z])


@pixel_entry
def _move_plane(
    plane: np.ndarray,
    whole_y: int,
    whole_x: int,
    part_y: float,
    part_x: float,
    top: int,
    bottom: int,
    first: int,
    last: int,
    line: np.ndarray,
    out: np.ndarray,
) -> None:
    """`line` repeats its end pixels, so that a shift of less than a pixel loses no border."""
    rows, columns = plane.shape
    left, right = line[first + whole_x + 1 :], line[first + whole_x + 1 + (part_x > 0) :]
    for y in range(top, bottom):
        upper, lower = y + whole_y, y + whole_y + (part_y > 0)
        upper, lower = upper + (upper < 0), lower - (lower == rows)
        for x in range(columns):
            line[x + 1] = plane[upper, x] + part_y * (plane[lower, x] - plane[upper, x])
        line[0], line[columns + 1] = line[1], line[columns]
        for x in range(last - first):
            out[y, np.uint64(first + x)] = left[x] + part_x * (right[x] - left[x])


def warp_back(volume: np.ndarray, fields: np.ndarray, out: np.ndarray) -> None:
    """`move_back` within each plane, by a field that is bilinear between nodes from corner to corner.

    `fields` is planes x (y, x) x rows of nodes x columns of nodes.
    """
    _, rows, columns = volume.shape
    down, across = tents(rows, fields.shape[2]), tents(columns, fields.shape[3])
    for plane, field, moved in zip(as_floats(volume), as_floats(fields), out, strict=True):
        along_y, along_x = down @ field @ across.T
        _warp_plane(plane.ravel(), along_y, along_x, np.empty(columns, np.uint32), moved)


@lru_cache
def tents(side: int, nodes: int) -> np.ndarray:
    """Pixels x nodes: the weights of linear interpolation."""
    return np.maximum(1 - np.abs(np.linspace(0, nodes - 1, side)[:, None] - np.arange(nodes)), 0, dtype="f4")


@pixel_entry
def _warp_plane(
    pixels: np.ndarray, down: np.ndarray, across: np.ndarray, corners: np.ndarray, out: np.ndarray
) -> None:
    """Each row takes two loops, so that the first vectorises. It overwrites the shifts with fractions."""
    rows, columns = out.shape
    zero, height, width = np.float32(0), np.float32(rows - 1), np.float32(columns - 1)
    right, below, diagonal = pixels[1:], pixels[columns:], pixels[columns + 1 :]
    for y in range(rows):
        for x in range(columns):
            at_y, at_x = np.float32(y) + down[y, x], np.float32(np.int32(x)) + across[y, x]
            near_y, near_x = min(max(at_y, zero), height), min(max(at_x, zero), width)
            row, column = (
                min(np.int32(near_y), np.int32(rows - 2)),
                min(np.int32(near_x), np.int32(columns - 2)),
            )
            inside = (abs(at_y - near_y) < 1) & (abs(at_x - near_x) < 1)
            down[y, x] = near_y - np.float32(row) if inside else np.float32(np.nan)
            across[y, x] = near_x - np.float32(column)
            corners[x] = row * columns + column
        for x in range(columns):
            at = corners[x]
            top = pixels[at] + across[y, x] * (right[at] - pixels[at])
            bottom = below[at] + across[y, x] * (diagonal[at] - below[at])
            out[y, x] = top + down[y, x] * (bottom - top)
