"""Cubical persistence (mod 2) of a volume, as the voxels at which each bar is born and dies.

Voxels are closed cubes, and enter one by one with the faces that they still lack. H0 is union-find over
the edges. H2 is the same backwards over the squares, by Alexander duality. The edges and squares that those
two have used can be left out of the matrix that is reduced for H1 (clearing and compression).
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..compiled import entry, inner
from .union_find import root

# From a cube's centre to its corners, edges and sides, on a grid of half voxels.
_FACES = np.array(sorted(product((-1, 0, 1), repeat=3), key=lambda offset: offset.count(0))[:-1])
_DIMENSIONS = (_FACES == 0).sum(1)
# The axis that an edge lies along, or that a square faces.
_AXES = np.where(_DIMENSIONS == 1, (_FACES == 0).argmax(1), (_FACES != 0).argmax(1))


class _Complex(NamedTuple):
    numbers: np.ndarray  # for each place of the grid: its cell's number within its dimension, or -1
    cells: np.ndarray  # dimension x number x (place, axis, the rank of the voxel that brought it)
    counts: np.ndarray
    strides: np.ndarray


def rank_pairs(order: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """For dimensions 0 to 2, the places in `order` of the voxels of each finite bar's birth and death.

    `order` lists the flattened volume's voxels as they enter.
    """
    sides = 2 * np.array(shape) + 3  # with a border, which is the outside
    strides = np.array([sides[1] * sides[2], sides[2], 1])
    centres = strides @ (2 * np.array(np.unravel_index(order, shape)) + 2)
    most = 3 * np.prod(np.array(shape) + 1)
    cubes = _Complex(
        np.full(sides.prod(), -1, np.int32), np.empty((3, most, 3), np.int32), np.zeros(3, int), strides
    )
    _fill(cubes, centres, _FACES @ strides, _DIMENSIONS, _AXES)
    pieces, used_edges = _join(cubes, 1, cubes.counts[0])
    voids, used_squares = _join(cubes, 2, len(order))
    pieces[:, 0] = cubes.cells[0, pieces[:, 0], 2]
    pairs = pieces, _reduce(cubes, used_edges, used_squares), voids[:, ::-1]
    return [pair[pair[:, 0] != pair[:, 1]] for pair in pairs]


@entry
def _fill(
    cubes: _Complex, centres: np.ndarray, faces: np.ndarray, dimensions: np.ndarray, axes: np.ndarray
) -> None:
    numbers, cells, counts, _ = cubes
    for rank in range(len(centres)):
        numbers[centres[rank]] = rank
        for face in range(len(faces)):
            place, dimension = centres[rank] + faces[face], dimensions[face]
            if numbers[place] < 0:
                numbers[place] = number = counts[dimension]
                cells[dimension, number, 0], cells[dimension, number, 1] = place, axes[face]
                cells[dimension, number, 2] = rank
                counts[dimension] += 1


@entry
def _join(cubes: _Complex, dimension: int, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """Corners joined by edges (1), or cubes and the outside joined by squares from the last backwards (2).

    Gives rows of the younger node that dies and the rank at which it does; and which cells joined two.
    """
    links, parents = cubes.cells[dimension, : cubes.counts[dimension]], np.arange(nodes + 1)
    pairs, count, used = np.empty((nodes, 2), np.int64), 0, np.zeros(len(links), np.bool_)
    for turn in range(len(links)):
        link = turn if dimension == 1 else len(links) - 1 - turn
        place, stride = links[link, 0], cubes.strides[links[link, 1]]
        one = root(parents, cubes.numbers[place - stride] % (nodes + 1))
        other = root(parents, cubes.numbers[place + stride] % (nodes + 1))
        if one != other:
            younger = max(one, other) if dimension == 1 else min(one, other)
            parents[younger], used[link] = one + other - younger, True
            pairs[count, 0], pairs[count, 1] = younger, links[link, 2]
            count += 1
    return pairs[:count], used


@entry
def _reduce(cubes: _Complex, used_edges: np.ndarray, used_squares: np.ndarray) -> np.ndarray:
    """The standard reduction. A column lists its edges in rising order, so its pivot is the last."""
    spans = np.zeros((len(used_edges), 2), np.int64)  # where in `stored` the column with each pivot lies
    stored, end = np.empty(4 * len(used_edges), np.int32), 0
    column, spare = np.empty(len(used_edges), np.int32), np.empty(len(used_edges), np.int32)
    pairs, count = np.empty((len(used_edges), 2), np.int64), 0
    for square in range(len(used_squares)):
        if used_squares[square]:
            continue
        size = _boundary(cubes, square, used_edges, column)
        while spans[column[size - 1], 1]:
            start, stop = spans[column[size - 1], 0], spans[column[size - 1], 1]
            size = _add(column, size, stored, start, stop, spare)
            column, spare = spare, column
        if end + size > len(stored):
            stored = np.concatenate((stored, stored))
        for i in range(size):
            stored[end + i] = column[i]
        pivot = column[size - 1]
        spans[pivot, 0], spans[pivot, 1] = end, end + size
        pairs[count, 0], pairs[count, 1] = cubes.cells[1, pivot, 2], cubes.cells[2, square, 2]
        end, count = end + size, count + 1
    return pairs[:count]


@inner
def _boundary(cubes: _Complex, square: int, left_out: np.ndarray, column: np.ndarray) -> int:
    size = 0
    for side in range(4):
        stride = cubes.strides[(cubes.cells[2, square, 1] + 1 + side // 2) % 3]
        edge = cubes.numbers[cubes.cells[2, square, 0] + (stride if side % 2 else -stride)]
        if not left_out[edge]:
            place = size
            while place and column[place - 1] > edge:
                column[place] = column[place - 1]
                place -= 1
            column[place] = edge
            size += 1
    return size


@inner
def _add(column: np.ndarray, size: int, stored: np.ndarray, start: int, stop: int, total: np.ndarray) -> int:
    """The sum mod 2 of two sorted columns, and its size."""
    i = count = 0
    while i < size or start < stop:
        if start == stop or (i < size and column[i] < stored[start]):
            total[count], i, count = column[i], i + 1, count + 1
        elif i == size or stored[start] < column[i]:
            total[count], start, count = stored[start], start + 1, count + 1
        else:
            i, start = i + 1, start + 1
    return count
