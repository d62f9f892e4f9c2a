"""Events: connected pieces of activity in the cell graph crossed with time, larger than chance gives."""

from dataclasses import dataclass
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from ...loops.laps import Stretches
from ...progress import track
from ..transients import CLEAR, Transients, evenly
from . import chance
from .fronts import Front, fit_front, travels
from .neighbourhood import MOST_NEIGHBOURS, Onsets, coincidence_window, neighbour_table
from .splitting import split

Array = np.ndarray
Kind = Literal["wave", "patch", "burst"]

FEWEST_CELLS = 3
# Heights of transients, and a number of clusters: see `_least_height`.
STRONG, MANY = 5.0, 5
# Where there is a graph, this share of the false discovery rate is spent on bursts.
BURSTS_SHARE = 0.25
# A burst is reported unless waves and patches hold the first share of its transients beyond chance. Patches
# count only if its cells huddle by the second: scattered cells have neighbours among them too.
EXPLAINED, HUDDLED = 0.7, 0.2
# A front has one direction where the mean of its unit vectors is this long. Half a circle gives 0.64.
DIRECTED = 0.6
# A front is narrow where the onsets that it explains vary this much more than those that it does not.
NARROW = 2.0


@dataclass(frozen=True, eq=False)
class Event:
    kind: Kind
    """A wave travels. The cells of a patch are neighbours that start together, and a burst's lie anywhere."""
    transients: Array
    """Indices of its transients, in the order of their onsets."""
    cells: Array
    rows: Array
    """Each cell's onset."""
    origin: Array | None = None
    """Where a wave starts, or the middle of the cells."""
    speed: float = np.nan
    heading: Array | None = None
    """The unit vector along which a wave moves. None where it spreads all round."""


class Events(NamedTuple):
    events: list[Event]
    """In the order of their start."""
    window: int
    """The frames within which transients count as coincident."""
    faint: int
    """How many clusters were larger than chance gives, but too faint to be firing."""


Found = tuple[Array, Event]


def find_events(
    transients: Transients,
    stretches: Stretches,
    adjacency: sparse.csr_array,
    places: Array | None,
    *,
    window: int | None = None,
    rate: float = 0.02,
    seed: int = 0,
) -> Events:
    """`rate` is the false discovery rate. Origins and speeds are in the unit of `places`."""
    cells = adjacency.shape[0]
    if not len(transients.cell):
        return Events([], window or transients.scale, 0)
    if adjacency.nnz:
        neighbours = neighbour_table(adjacency, places)
    else:
        neighbours = (np.arange(cells)[:, None] + 1 + evenly(max(cells - 1, 1), MOST_NEIGHBOURS)) % cells
    onsets = Onsets(transients.cell, transients.row, neighbours)
    window = window or coincidence_window(onsets, transients.scale, stretches[-1][1])
    search = _Search(transients, stretches, neighbours, places, window, seed)
    found = search.in_graph(rate * (1 - BURSTS_SHARE)) if adjacency.nnz else []
    found = search.with_bursts(found, rate * BURSTS_SHARE if adjacency.nnz else rate)
    middles, sizes = (
        np.array([(np.median(one.rows), len(one.rows)) for _, one in found], int).reshape(-1, 2).T
    )
    found = list(compress(found, ~transients.are_jolts(middles, sizes, 1)))
    heights = np.array([np.median(search.height[members]) for members, _ in found])
    least = _least_height(heights, transients)
    events = [event for (_, event), height in zip(found, heights, strict=True) if height >= least]
    return Events(sorted(events, key=lambda event: event.rows[0]), window, len(found) - len(events))


def _least_height(heights: Array, transients: Transients) -> float:
    """The median height that an event's transients need, given those of all the clusters that passed.

    Noise and neuropil that neighbours share also make clusters, of transients that are barely there. So
    faint clusters are believed only beside strong ones, or if they are many and the cells have nothing
    stronger to show.
    """
    usual = np.quantile(heights, 0.75) if len(heights) else 0
    clear = transients.height[transients.height >= CLEAR]
    doubtful = len(heights) < MANY or usual < CLEAR or transients.lit
    doubtful = doubtful or np.quantile(clear, 0.95) > 2 * usual
    return STRONG if usual < STRONG and doubtful else min(CLEAR, 0.8 * usual)


class _Search:
    """Events are sought as arrays of `members`: indices of transients."""

    def __init__(
        self,
        transients: Transients,
        stretches: Stretches,
        neighbours: Array,
        places: Array | None,
        window: int,
        seed: int,
    ) -> None:
        self.places, self.window, self.seed, self.frames = places, window, seed, stretches[-1][1]
        # On this clock a pause is longer than the window, so that nothing is linked across it.
        clock = np.concatenate([np.arange(*rows) + n * (window + 1) for n, rows in enumerate(stretches)])
        self.stretches = [(int(clock[start]), int(clock[stop - 1]) + 1) for start, stop in stretches]
        kept = _first_of_each_train(transients.cell, clock[transients.row], transients.height, window)
        self.kept, self.cell, self.row = kept, transients.cell[kept], transients.row[kept]
        self.height = transients.height[kept]
        self.time, self.instant = clock[self.row], self.row + transients.offset[kept]
        self.by_time = np.argsort(self.time, kind="stable")
        self.onsets = Onsets(self.cell, self.time, neighbours)

    def in_graph(self, rate: float) -> list[Found]:
        everyone = self.by_time
        clusters = chance.in_graph(self.onsets.neighbours, self._odds(everyone), self.window)
        label, least = self._significant(everyone, clusters, rate)
        # A transient that coincides with two cores is on their cluster's border.
        count, met = chance.coincident(
            self.cell[everyone], self.time[everyone], label, self.onsets.neighbours, self.window
        )
        label = np.where((label < 0) & (count >= 2), met, label)

        def is_significant(part: Array) -> bool:
            part = self._in_order(part)
            return bool(chance.masses(*clusters(self.cell[part], self.time[part])).max() >= least)

        parts = [
            self._in_order(part)
            for members in track(_grouped(everyone, label), "Following events")
            for part in split(
                self.onsets, members, self.instant[members], self.places, self.window, is_significant
            )
        ]
        return [(part, self._measure(part, "patch")) for part in parts if len(part) >= FEWEST_CELLS]

    def with_bursts(self, found: list[Found], rate: float) -> list[Found]:
        """Adds the bursts. Neighbours that a burst happens to hold are part of it, and no patch."""
        owner = np.full(len(self.cell), -1)
        for number, (members, _) in enumerate(found):
            owner[members] = number
        in_wave = np.array([event.kind == "wave" for _, event in found] + [False])[owner]
        rest = self.by_time[~in_wave[self.by_time]]
        if not len(rest):
            return found
        odds = self._odds(rest)
        in_waves = np.cumsum(np.bincount(self.row[in_wave] + 1, minlength=self.frames + 1))
        label = self._significant(rest, chance.in_population(odds, self.window), rate)[0]
        kept: dict[int, Found] = dict(enumerate(found))
        for members in _grouped(rest, label):
            first, stop = self.row[members].min(), self.row[members].max() + 1
            excess = len(members) - odds.sum() * (stop - first) / (2 * self.window + 1)
            patches = owner[members][owner[members] >= 0]
            local = len(patches) if self._huddle(members) * len(members) > HUDDLED * excess else 0
            if local + in_waves[stop] - in_waves[first] >= EXPLAINED * excess:
                continue
            held = [number for number in set(patches.tolist()) if number in kept]
            members = np.concatenate([members, *(kept[number][0] for number in held)])
            members = members[np.argsort(-self.height[members], kind="stable")]
            members = self._in_order(members[np.unique(self.cell[members], return_index=True)[1]])
            if len(members) >= FEWEST_CELLS and (not held or np.median(self.height[members]) >= CLEAR):
                for number in held:
                    del kept[number]
                kept[-1 - first] = members, self._measure(members, "burst")
        return list(kept.values())

    def _huddle(self, members: Array) -> float:
        """1 where all the neighbours of these transients' cells are among them, and 0 for cells anywhere."""
        cells = np.unique(self.cell[members])
        around = self.onsets.neighbours[cells]
        share = len(cells) / len(self.onsets.neighbours)
        return (np.isin(around, cells).sum() / max((around >= 0).sum(), 1) - share) / max(1 - share, 0.1)

    def _odds(self, which: Array) -> Array:
        """Each cell's chance of one of these transients within a window."""
        counts = np.bincount(self.cell[which], minlength=len(self.onsets.neighbours))
        return np.minimum(counts * (2 * self.window + 1) / self.frames, 1)

    def _in_order(self, which: Array) -> Array:
        return which[np.argsort(self.time[which], kind="stable")]

    def _significant(self, which: Array, clusters: chance.Clustering, rate: float) -> tuple[Array, float]:
        """Each of these transients' cluster, if it passes the test, and the mass that the test asks for."""
        cell, time = self.cell[which], self.time[which]
        label, surprise = clusters(cell, time)
        mass = chance.masses(label, surprise)
        least = chance.least_mass(cell, time, self.stretches, self.window, clusters, mass, rate, self.seed)
        return np.where(mass[label] >= least, label, -1), least

    def _holds_nearby(self, front: Front, members: Array, places: Array) -> bool:
        """Whether a broad front also holds for all transients in and beside its cells while it passes.

        In dense firing, a connected piece drifts through space by chance, but what it left out does not.
        """
        cells, time = self.cell[members], self.time[members]
        if front.onsets(places[cells]).std() > NARROW * front.scatter:
            return True
        first, stop = np.searchsorted(self.time, [time.min(), time.max() + 1], sorter=self.by_time)
        during = self.by_time[first:stop]
        near = during[np.isin(self.cell[during], np.append(cells, self.onsets.neighbours[cells]))]
        return travels(front, places[self.cell[near]], self.instant[near])

    def _measure(self, members: Array, still: Kind) -> Event:
        cells, rows, onsets = self.cell[members], self.row[members], self.instant[members]
        if self.places is None:
            return Event("burst", self.kept[members], cells, rows)
        where = self.places[cells]
        front = fit_front(where, onsets)
        if not (travels(front, where, onsets) and self._holds_nearby(front, members, self.places)):
            return Event(still, self.kept[members], cells, rows, where.mean(0))
        mean = front.heading(where)
        heading = mean / length if (length := np.linalg.norm(mean)) >= DIRECTED else None
        return Event("wave", self.kept[members], cells, rows, front.origin(where), front.speed, heading)


def _first_of_each_train(cell: Array, time: Array, height: Array, window: int) -> Array:
    """Of a cell's transients within one window, the first counts, unless the next is twice as high."""
    kept = np.arange(len(cell))
    for later_goes in (False, True):
        close = (np.diff(cell[kept]) == 0) & (np.diff(time[kept]) <= window)
        dwarfed = close & (height[kept[1:]] > 2 * height[kept[:-1]])
        kept = kept[~(np.append(False, close) if later_goes else np.append(dwarfed, False))]
    return kept


def _grouped(which: Array, label: Array) -> list[Array]:
    which, label = which[label >= 0], label[label >= 0]
    order = np.lexsort((which, label))
    return np.split(which[order], np.flatnonzero(np.diff(label[order])) + 1) if len(which) else []
