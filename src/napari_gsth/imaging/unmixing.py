"""Weighted footprints that may overlap, so that a neighbour's transient is not in a cell's trace.

Each outline is cut into parts: shells round its centre, and zones that a neighbour may reach. A part's light
is regressed on its own cell's shells, on that neighbour's, and on the neuropil. That gives the footprints,
and the traces are the least-squares fit of all footprints to all parts.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial import KDTree

from ..lazy_table import BLOCK_VALUES, by_columns
from ..progress import track
from .baseline import fill_gaps, running_baseline
from .labels import cell_pixels

# In radii of a cell: the edges between nucleus, cytoplasm and rim; and of the zones that it reaches.
SHELLS, ZONES = (0.5, 0.85), (1.1, 1.4, 1.7)
# A cell's own signal is taken from the pixels that no neighbour reaches. However crowded it is, this share
# of its pixels count as such: those furthest from a neighbour.
LEAST_CORE = 0.1
# Footprints are learnt from this many frames.
LEARNING_FRAMES = 3000
# Ridge regression: a neighbour must differ from the cell by more than this share of its variance. Cells
# that fire together cannot be told apart, and keep their own outlines.
RIDGE = 0.03
# It also exceeds what noise alone gives a covariance by chance, so a silent cell keeps its plain outline.
NOISE_RIDGE = 5


@dataclass(frozen=True)
class Parts:
    """Each part lies in its host's outline. Its guest is the neighbour that may reach it, or the host again.

    Cells are given by their rank among the labels, and pixels in the order of `cell_pixels`.
    """

    of_pixel: np.ndarray
    hosts: np.ndarray
    guests: np.ndarray

    @classmethod
    def whole(cls, labels: np.ndarray) -> "Parts":
        numbers, _, cells = cell_pixels(labels)
        return cls(cells, np.arange(len(numbers)), np.arange(len(numbers)))

    @classmethod
    def cut(cls, labels: np.ndarray) -> "Parts":
        """Of the cells in a ZYX volume, plane by plane."""
        numbers, pixels, cells = cell_pixels(labels)
        places = np.column_stack(np.unravel_index(pixels, labels.shape))
        codes, sections = np.unique(places[:, 0] * len(numbers) + cells, return_inverse=True)
        places[:, 0] *= 4 * sum(labels.shape)
        areas = np.bincount(sections)
        centres = np.column_stack([np.bincount(sections, along) for along in places.T]) / areas[:, None]
        radii = np.sqrt(areas / np.pi)
        shell = np.digitize(np.linalg.norm(places - centres[sections], axis=1) / radii[sections], SHELLS)
        distances, nearest = KDTree(centres).query(places, 2)
        other = np.arange(len(pixels)), (nearest[:, 0] == sections).astype(int)
        neighbour = nearest[other] % len(centres)  # a lone cell has none, at an infinite distance
        away = distances[other] / radii[neighbour]
        zone, rank = np.digitize(away, ZONES), pd.Series(away).groupby(sections).rank(pct=True).to_numpy()
        reached = (zone < len(ZONES)) & (rank <= 1 - LEAST_CORE)
        guests = np.where(reached, codes[neighbour] % len(numbers), cells)
        shape = len(numbers), len(numbers), max(len(SHELLS) + 1, len(ZONES))
        keys = np.ravel_multi_index((cells, guests, np.where(reached, zone, shell)), shape)
        keys, of_pixel = np.unique(keys, return_inverse=True)
        return cls(of_pixel, *np.unravel_index(keys, shape)[:2])

    def matrix(self, in_host: np.ndarray, in_guest: np.ndarray | None = None) -> sparse.csr_array:
        """Parts x cells."""
        rows, count = np.arange(len(self.hosts)), self.hosts.max(initial=-1) + 1
        own = sparse.csr_array((in_host, (rows, self.hosts)), (len(rows), count))
        return own if in_guest is None else own + sparse.csr_array((in_guest, (rows, self.guests)), own.shape)


class Footprints:
    """Learnt from the mean light of the parts, and of the cells' surroundings, in some frames."""

    def __init__(self, parts: Parts, light: np.ndarray, around: np.ndarray) -> None:
        areas = np.bincount(parts.of_pixel).astype(np.float32)
        own, cast = _loadings(parts, areas, light, around)
        # A footprint's mean within its outline is one, so that a trace keeps the movie's units.
        scale = np.bincount(parts.hosts, areas) / np.bincount(parts.hosts, areas * own)
        footprints = parts.matrix(own * scale[parts.hosts], cast * scale[parts.guests])
        self._hosts, self._weights = parts.hosts, footprints.T * areas
        self._of_means = self._weights @ parts.matrix(np.ones(len(areas)))
        self._solve = splu((self._weights @ footprints).tocsc()).solve
        seen = np.isfinite(light)
        self._levels = np.sum(light, axis=0, where=seen, dtype=float) / np.maximum(seen.sum(axis=0), 1)
        pooled = np.bincount(parts.hosts, areas * self._levels) / np.bincount(parts.hosts, areas)
        self._levels -= pooled[parts.hosts]

    def unevenness(self, light: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Frames x cells: what the parts tell beyond their cells' means. A part out of view tells nothing."""
        return np.nan_to_num(light - means[:, self._hosts] - self._levels) @ self._weights.T

    def fit(self, changes: np.ndarray, unevenness: np.ndarray) -> None:
        """Turn the changes of the cells' means into those of the cells' own light."""
        step = max(BLOCK_VALUES // changes.shape[1], 1)
        for start in track(range(0, len(changes), step), "Unmixing neighbours"):
            frames = slice(start, start + step)
            changes[frames] = self._solve(self._of_means @ changes[frames].T + unevenness[frames].T).T


def _loadings(parts: Parts, areas: np.ndarray, light: np.ndarray, around: np.ndarray) -> np.ndarray:
    """For each part, how much it has of its host's light and of its guest's."""
    light = fill_gaps(light)
    pure = parts.matrix(areas * (parts.hosts == parts.guests))
    cores = light @ pure / pure.sum(axis=0).clip(1)

    def learn(some: slice) -> np.ndarray:
        hosts, guests = parts.hosts[some], parts.guests[some]
        signals = cores[:, hosts], cores[:, guests] * (hosts != guests), around[:, hosts], light[:, some]
        changes = [each - running_baseline(each) for each in map(fill_gaps, signals)]
        return _regression(np.stack(changes, axis=-1)).T

    return by_columns(learn, light, "Learning footprints")


def _regression(signals: np.ndarray) -> np.ndarray:
    """From frames x parts x (host, guest, neuropil, part): each part's coefficients on host and guest.

    Covariances are taken between each frame and the next, so that noise adds nothing to them.
    """
    signals = (signals - signals.mean(axis=0)).astype(float).transpose(1, 2, 0)
    lasting = signals[..., 1:] @ signals[..., :-1].mT
    lasting = (lasting + lasting.mT) / 2
    # The ridge pulls towards the plain outline.
    power = np.square(signals[:, :3]).sum(axis=2)
    ridge = NOISE_RIDGE * (power - np.diagonal(lasting, axis1=1, axis2=2)[:, :3]) / np.sqrt(signals.shape[2])
    ridge[:, 1] += RIDGE * power[:, 1]
    inverse = np.linalg.pinv(lasting[:, :3, :3] + ridge[:, None] * np.eye(3), hermitian=True)
    host, guest, _ = np.matvec(inverse, lasting[:, :3, 3] - lasting[:, :3, 0]).T
    return np.column_stack([(1 + host).clip(0.05), guest.clip(0, 1)])
