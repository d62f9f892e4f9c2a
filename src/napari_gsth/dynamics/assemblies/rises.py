"""Every cell's rises in bins of time, and the largest eigenvalue of their correlations under chance.

The table can be as large as the traces, so it is held in a byte for each value and multiplied in blocks.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...compiled import fastmath_entry
from ...lazy_table import Table, by_columns, over_columns
from ...loops.laps import Stretches
from ...progress import parallel_map
from ..transients import haar, lines_of, without

Array = np.ndarray

MOST_BINS, MOST_VALUES = 3000, 100_000_000
# Cells that fire together start within about two of the transients' scales.
RISE_BINS = 2
# Surrogates hold so many values in all, within these limits on their number.
SHIFTED_VALUES, SURROGATES = 3_000_000, (6, 39)
LANCZOS_STEPS = 12
# Rows are padded with zeros to a multiple of so many values, which the processor then takes at once.
VECTOR = 32


class Bins:
    """Runs of about `scale` frames, or of more in a large recording. None spans a pause."""

    def __init__(self, shape: tuple[int, ...], stretches: Stretches, scale: int) -> None:
        frames, cells = shape
        width = max(scale, -(-frames // MOST_BINS), -(-frames * cells // MOST_VALUES))
        self.starts = np.concatenate([np.arange(start, stop, width) for start, stop in stretches])
        self.stretches = [(int(a), int(b)) for a, b in np.searchsorted(self.starts, stretches)]
        edges = np.append(self.starts, frames)
        shares = np.repeat(1 / np.diff(edges), np.diff(edges)).astype(np.float32)
        self._averaging = sparse.csr_array((shares, np.arange(frames), edges))

    def levels(self, traces: Array) -> Array:
        """The means of frames x cells, as cells x bins."""
        return lines_of(self._averaging @ traces)

    def rises(self, levels: Array) -> Array:
        return haar(levels, self.stretches, RISE_BINS)[1]


def unit(lines: Array) -> Array:
    """Rows of mean 0 and length 1, or of zeros."""
    centred = lines - lines[:, :1]  # exactly 0 in a flat row
    centred -= centred.mean(1, keepdims=True)
    centred /= np.maximum(np.sqrt(np.einsum("ij,ij->i", centred, centred)), 1e-20)[:, None]
    return centred


def leading_axes(
    times_covariance: Callable[[Array], Array], size: int, count: int, rng: np.random.Generator
) -> Array:
    """An orthonormal basis, `size` x `count`, that holds a covariance's leading axes: subspace iteration."""
    basis = rng.standard_normal((size, min(count, size)), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(times_covariance(basis))[0]
    return basis


def principal(points: Array, count: int) -> Array:
    """The points along the `count` directions in which they lie furthest from the origin."""
    return points @ np.linalg.eigh(points.T @ points)[1][:, ::-1][:, :count]


@dataclass(frozen=True, eq=False)
class Rises:
    """Cells x bins. Each row of `codes * gains[:, None]` has mean 0 and length 1, or is 0."""

    codes: Array
    gains: Array
    bins: int

    @classmethod
    def of(cls, traces: Table, bins: Bins, light: Array | None) -> "Rises":
        """Without the shared light, and compressed so that no one transient decides."""
        count = len(bins.starts)
        codes = np.zeros((traces.shape[1], -(-count // VECTOR) * VECTOR), np.int8)

        def encode(cells: slice) -> Array:
            rises = unit(without(light, bins.rises(bins.levels(traces[:, cells]))))
            rises *= count**0.5 / 2
            np.arcsinh(rises, out=rises)
            rises -= rises.mean(1, keepdims=True)
            rises *= 127 / np.maximum(abs(rises).max(1, keepdims=True), 1e-20)
            codes[cells, :count] = np.rint(rises, out=rises)
            return np.sqrt(np.einsum("ij,ij->i", rises, rises))

        lengths = by_columns(encode, traces, "Finding ensembles")
        return cls(codes, 1 / np.where(lengths > 0, lengths, np.inf), count)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, cells: slice | Array) -> Array:
        return self.codes[cells, : self.bins] * self.gains[cells, None]

    def _each_block(self, work: Callable[[slice, Array], Array]) -> Iterator[Array]:
        codes = self.codes[:, : self.bins]
        return over_columns(lambda cells: work(cells, codes[cells].astype(np.float32)), codes.T)

    def dot(self, lines: Array) -> Array:
        """Cells x lines: each cell's product with each row of bins."""
        return np.vstack(list(self._each_block(lambda _, codes: codes @ lines.T))) * self.gains[:, None]

    def sums(self, members: Array) -> Array:
        """Groups x bins, from a mask of cells x groups."""
        if not members.size:
            return np.empty((0, self.bins), np.float32)
        weights = members * self.gains[:, None]
        return np.asarray(sum(self._each_block(lambda cells, codes: weights[cells].T @ codes)))

    def components(self, count: int, rng: np.random.Generator) -> Array:
        """Cells x `count`: each cell on the leading right singular vectors."""
        squares = np.square(self.gains)[:, None]

        def times_covariance(basis: Array) -> Array:
            return np.asarray(
                sum(self._each_block(lambda cells, codes: codes.T @ (codes @ basis * squares[cells])))
            )

        basis = leading_axes(times_covariance, self.bins, min(count + 5, len(self)), rng)
        return principal(self.dot(basis.T).astype(float), count)

    def largest_shifted(self, seed: int) -> Array:
        """The largest eigenvalue of the correlations, in copies whose cells are each rolled in time."""
        batch = SHIFTED_VALUES // (len(self) * self.bins)
        count, batch = int(np.clip(batch, *SURROGATES)), max(batch, 1)

        def largest(first: int) -> Array:
            # Lanczos' method with full reorthogonalisation, on a batch of copies.
            rng, copies = np.random.default_rng([seed, first]), min(batch, count - first)
            shifts = rng.integers(self.bins, size=(copies, len(self)), dtype=np.uint32)
            basis = np.zeros((copies, min(LANCZOS_STEPS, self.bins), self.bins), np.float32)
            images, vectors = np.empty_like(basis), rng.standard_normal((copies, self.bins), np.float32)
            for step in range(basis.shape[1]):
                for _ in range(2):
                    vectors -= (vectors[:, None] @ basis.transpose(0, 2, 1) @ basis)[:, 0]
                    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-20
                basis[:, step] = vectors
                images[:, step] = vectors = self._times_shifted(shifts, vectors)
            return np.linalg.eigvalsh(basis @ images.transpose(0, 2, 1))[:, -1].astype(float)

        return np.concatenate(list(parallel_map(largest, range(0, count, batch), "Testing ensembles")))

    def _times_shifted(self, shifts: Array, vectors: Array) -> Array:
        """Each vector times the bins x bins covariance of its copy. No copy is made: the vector is rolled."""
        twice, images = np.zeros((2, len(vectors), self.bins + self.codes.shape[1]), np.float32)
        twice[:, : self.bins] = twice[:, self.bins : 2 * self.bins] = vectors
        _add_shifted(self.codes, self.gains, shifts, twice, images)
        return images[:, : self.bins] + images[:, self.bins : 2 * self.bins]


@fastmath_entry
def _add_shifted(codes: Array, gains: Array, shifts: Array, vectors: Array, images: Array) -> None:
    columns = range(np.uint64(codes.shape[1]))  # an unsigned index needs no check, and so is vectorised
    for copy in range(len(shifts)):
        for cell in range(len(codes)):
            shift, weight = shifts[copy, cell], np.float32(0)
            for column in columns:
                weight += np.float32(codes[cell, column]) * vectors[copy, shift + column]
            weight *= gains[cell] * gains[cell]
            for column in columns:
                images[copy, shift + column] += np.float32(codes[cell, column]) * weight
