"""Centres of a loop: the phase singularities round which its cells fire in turn, as in a spiral.

Each comes with a shortest cycle of the cell graph along which the phase winds. That cycle represents the loop
in the tissue itself. A volume is seen along z.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import Delaunay, KDTree, QhullError

from ..cell_graph import CellGraph
from .laps import TURN, winding

Array = np.ndarray

# The phases of so many cells are averaged, and so many must bear a centre out.
SMOOTHED, WITNESSES = 5, 24
FEWEST_CELLS = 8
# The phase must follow the angle round a centre as phases in no order seldom do (Rayleigh's test).
# Choosing the place and the curl of the spiral is worth about so many tries for each cell, by simulation.
ALPHA, TRIES_A_CELL = 0.001, 100
# The phase steps by less than this along each edge of a cycle, so that its winding is not in doubt.
LONGEST_STEP = TURN / 3
MOST_TRIED, CYCLE_CELLS = 100, 400


@dataclass(frozen=True, eq=False)
class PhaseCentre:
    x: float
    y: float
    winding: int
    """Positive where the activity turns from the x axis towards y."""
    cycle: Array
    """The labels of the cells round it, in the order in which they fire."""


def find_centres(phase: Array, member: Array, positions: Array, graph: CellGraph) -> list[PhaseCentre]:
    """The centres of a loop, from its cells' phases. The rows of `positions` end in y, x."""
    cells = np.flatnonzero(member & np.isfinite(phase))
    if len(cells) < FEWEST_CELLS:
        return []
    labels, xy, turns = graph.labels[cells], positions[cells][:, :-3:-1], np.exp(1j * phase[cells])
    tree = KDTree(xy)
    centres: list[PhaseCentre] = []
    for place, sign in _singularities(xy, turns, tree):
        place, locking, reach = _locate(place, sign, xy, turns, tree)
        witnesses = min(WITNESSES, len(cells))
        rayleigh = np.exp(
            np.sqrt(1 + 4 * witnesses + 4 * witnesses**2 * (1 - locking**2)) - 1 - 2 * witnesses
        )
        if rayleigh * TRIES_A_CELL * len(cells) > ALPHA:
            continue
        if any(np.hypot(one.x - place[0], one.y - place[1]) < reach / 2 for one in centres):
            continue
        near = tree.query(place, min(CYCLE_CELLS, len(cells)))[1]
        links = graph.adjacency[cells[near]][:, cells[near]]
        cycle = near[_cycle_round((xy[near] - place) @ [1, 1j], turns[near], links)]
        if (wound := winding(np.angle(turns[cycle]))) * sign > 0:
            centres.append(PhaseCentre(float(place[0]), float(place[1]), wound, labels[cycle[::sign]]))
    return centres


def _singularities(xy: Array, turns: Array, tree: KDTree) -> list[tuple[Array, int]]:
    """The middles of the triangles round which the smoothed phase winds, in the smoothest phase first."""
    try:
        triangles = Delaunay(xy).simplices
    except QhullError:  # cells in a line
        return []
    field = turns[tree.query(xy, min(SMOOTHED, len(xy) // 4))[1]].mean(1)
    steps = np.angle(field[np.roll(triangles, -1, axis=1)] * field[triangles].conj())
    wound = np.rint(steps.sum(1) / TURN).astype(int)
    middles, wound = xy[triangles[wound != 0]].mean(1), wound[wound != 0]
    order = np.argsort(-abs(field)[tree.query(middles, min(WITNESSES, len(xy)))[1]].mean(1))[:MOST_TRIED]
    return list(zip(middles[order], wound[order].tolist(), strict=True))


def _locate(place: Array, sign: int, xy: Array, turns: Array, tree: KDTree) -> tuple[Array, float, float]:
    """The nearby centre of the spiral that fits best, how well it does, and how far its witnesses lie.

    The fit is 0 where a plane wave fits as well.
    """
    grid = (np.linspace(-1, 1, 7)[:, None] + 1j * np.linspace(-1, 1, 7)).ravel()
    for share in (0.5, 0.15):
        distance, near = tree.query(place, min(WITNESSES, len(xy)))
        reach = max(distance[-1], 1e-9)
        offsets = (xy[near] - place) @ [1, 1j] / reach
        seen = offsets - share * grid[:, None]
        unwound = turns[near] * np.exp(-1j * np.angle(seen) * sign * np.array([1, 2])[:, None, None])
        curls = np.exp(1j * abs(seen) * np.linspace(-TURN, TURN, 9)[:, None, None])
        fits = abs(np.einsum("wgn,cgn->wcg", unwound, curls)).max((0, 1)) / len(near)
        move = share * reach * grid[fits.argmax()]
        place = place + np.array([move.real, move.imag])
    waves = TURN * (np.linspace(-1, 1, 21)[:, None] + 1j * np.linspace(-1, 1, 21)).ravel()
    plane = abs(np.exp(1j * (waves[:, None] * offsets).real) @ turns[near]).max() / len(near)
    return place, float(fits.max()) if fits.max() > plane else 0.0, reach


def _cycle_round(offsets: Array, turns: Array, links: sparse.csr_array) -> Array:
    """The shortest cycle round the origin, from x towards y, or none.

    Each link that crosses the negative x axis closes one, with the shortest path that does not cross it.
    Lengths are squared, so that the cycle takes many short steps.
    """
    one, other = links.nonzero()
    smooth = abs(np.angle(turns[other] / turns[one])) < LONGEST_STEP
    one, other = one[smooth], other[smooth]
    turn = np.angle(offsets[other]) - np.angle(offsets[one])
    length = np.square(abs(offsets[other] - offsets[one])) + 1e-9
    within, closing = abs(turn) < TURN / 4, np.flatnonzero(turn < -TURN * 3 / 4)
    if not len(closing):
        return closing
    cut = sparse.csr_array((length[within], (one[within], other[within])), links.shape)
    distance, before = dijkstra(cut, indices=other[closing], return_predecessors=True)
    totals = distance[np.arange(len(closing)), one[closing]] + length[closing]
    best = int(totals.argmin())
    path = [one[closing[best]]] if np.isfinite(totals[best]) else []
    while path and before[best, path[-1]] >= 0:
        path.append(before[best, path[-1]])
    return np.array(path[::-1], int)
