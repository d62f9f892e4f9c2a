"""Compiled loops over the pixels of one ZYX volume. They release the GIL, so threads share the work."""

from typing import Any

import numpy as np
from numba import njit

# Sums may be reordered so that they vectorise; NaN keeps its meaning.
FAST = {"reassoc", "contract", "nsz", "arcp"}


@njit(cache=True, inline="always")
def is_finite(value: Any) -> bool:
    """numba's own test subtracts a value from itself, which reordered sums would cancel."""
    return bool(abs(value) < np.inf)


@njit(cache=True, nogil=True, fastmath=FAST)
def level_and_spread(volume: np.ndarray) -> tuple[float, float]:
    """Mean and standard deviation of the finite pixels, or NaN where there are none."""
    values = volume.ravel()
    count, total, squares = 0, 0.0, 0.0
    for index in range(values.size):
        finite = is_finite(values[index])
        value = np.float64(values[index]) if finite else 0.0
        count += finite
        total += value
        squares += value * value
    if count == 0:
        return np.nan, np.nan
    return total / count, np.sqrt(max(squares / count - (total / count) ** 2, 0.0))


@njit(cache=True, nogil=True, fastmath=FAST)
def shrink(volume: np.ndarray, factor: int, fill: float) -> np.ndarray:
    """Means of `factor` x `factor` pixels, with `fill` for those that are not finite."""
    planes, rows, columns = volume.shape
    small = np.empty((planes, rows // factor, columns // factor), np.float32)
    line = np.empty(columns, np.float32)
    for z in range(planes):
        for y in range(rows // factor):
            line[:] = 0
            for row in range(y * factor, (y + 1) * factor):
                for x in range(columns):
                    line[x] += volume[z, row, x]
            for x in range(columns // factor):
                total = np.float32(0)
                for step in range(factor):
                    total += line[x * factor + step]
                small[z, y, x] = total / (factor * factor) if is_finite(total) else fill
    return small


@njit(cache=True, nogil=True, fastmath=FAST)
def box_mean(volume: np.ndarray, reach: int) -> np.ndarray:
    """The mean of the pixels of the same plane within `reach` rows and columns."""
    planes, rows, columns = volume.shape
    mean = np.empty(volume.shape, np.float32)
    running = np.zeros(columns + 2 * reach + 1)
    at = np.arange(columns)
    share = 1 / (np.minimum(at + reach + 1, columns) - np.maximum(at - reach, 0))
    for z in range(planes):
        line = np.zeros(columns)
        for y in range(-reach, rows):
            if y + reach < rows:
                entering = volume[z, y + reach]
                for x in range(columns):
                    line[x] += entering[x]
            if y > reach:
                leaving = volume[z, y - reach - 1]
                for x in range(columns):
                    line[x] -= leaving[x]
            if y < 0:
                continue
            total, sums, ahead = 0.0, running[reach + 1 :], running[2 * reach + 1 :]
            for x in range(columns):
                total += line[x]
                sums[x] = total
            sums[columns:] = total
            row_share = 1 / (min(y + reach + 1, rows) - max(y - reach, 0))
            for x in range(columns):
                mean[z, y, x] = (ahead[x] - running[x]) * share[x] * row_share
    return mean


@njit(cache=True, nogil=True, fastmath=FAST)
def move_back(volume: np.ndarray, shift: np.ndarray, out: np.ndarray) -> None:
    """Set `out[p]` to `volume[p + shift]`, interpolated linearly; NaN a pixel or more outside the field."""
    planes, rows, columns = volume.shape
    whole = np.floor(shift).astype(np.int64)
    part = (shift - whole).astype(np.float32)
    # `line` repeats its end pixels, so that a shift of less than a pixel loses no border.
    line = np.empty(columns + 2, np.float32)
    inner = line[1:]
    first = max(-whole[2] - (part[2] > 0), 0)
    last = min(columns - whole[2], columns)
    for z in range(planes):
        for y in range(rows):
            if not (-1 < z + shift[0] < planes and -1 < y + shift[1] < rows and first < last):
                out[z, y] = np.nan
                continue
            line[:] = 0
            for dz in range(1 + (part[0] > 0)):
                for dy in range(1 + (part[1] > 0)):
                    weight = np.float32(abs(1 - dz - part[0]) * abs(1 - dy - part[1]))
                    source = volume[
                        min(max(z + whole[0] + dz, 0), planes - 1), min(max(y + whole[1] + dy, 0), rows - 1)
                    ]
                    for x in range(columns):
                        inner[x] += weight * source[x]
            line[0], line[-1] = line[1], line[-2]
            left = line[first + whole[2] + 1 :]
            right = left[int(part[2] > 0) :]
            target = out[z, y, first:last]
            for x in range(last - first):
                target[x] = left[x] + part[2] * (right[x] - left[x])
            out[z, y, :first] = np.nan
            out[z, y, last:] = np.nan


@njit(cache=True, nogil=True, fastmath=FAST, error_model="numpy")
def warp_back(volume: np.ndarray, fields: np.ndarray, out: np.ndarray) -> None:
    """`move_back` within each plane, by a field that is bilinear between nodes from corner to corner.

    `fields` is planes x (y, x) x rows of nodes x columns of nodes.
    """
    planes, rows, columns = volume.shape
    down, across = fields.shape[2] - 1, fields.shape[3] - 1
    spacing, places = (columns - 1) / across, np.empty((2, columns), np.float32)
    for z in range(planes):
        image = volume[z].ravel()
        for y in range(rows):
            above = min(y * down // (rows - 1), down - 1)
            below = y * down / (rows - 1) - above
            for axis in range(2):
                upper, lower = fields[z, axis, above], fields[z, axis, above + 1]
                for node in range(across):
                    left = upper[node] + below * (lower[node] - upper[node])
                    right = upper[node + 1] + below * (lower[node + 1] - upper[node + 1])
                    slope = np.float32((right - left) / spacing + axis)
                    start = np.float32(left - node * (right - left) + (1 - axis) * y)
                    for x in range(int(np.ceil(node * spacing)), min(int((node + 1) * spacing) + 2, columns)):
                        places[axis, np.uint64(x)] = start + slope * np.float32(x)
            for x in range(columns):
                at_y, at_x = places[0, x], places[1, x]
                inside = (at_y > -1) & (at_y < rows) & (at_x > -1) & (at_x < columns)
                at_y = min(max(at_y, np.float32(0)), np.float32(rows - 1))
                at_x = min(max(at_x, np.float32(0)), np.float32(columns - 1))
                row, column = min(np.int32(at_y), rows - 2), min(np.int32(at_x), columns - 2)
                part_y, part_x = at_y - np.float32(row), at_x - np.float32(column)
                first, one = np.uint64(row * columns + column), np.uint64(1)
                second = first + np.uint64(columns)
                a, b = np.float32(image[first]), np.float32(image[first + one])
                c, d = np.float32(image[second]), np.float32(image[second + one])
                top, bottom = a + part_x * (b - a), c + part_x * (d - c)
                out[z, y, x] = top + part_y * (bottom - top) if inside else np.float32(np.nan)
