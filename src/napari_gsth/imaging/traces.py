"""Each cell's fluorescence over time, read from the movie in one pass."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import ndimage, sparse

from ..errors import InputError
from ..progress import parallel_map
from ..settings import Settings
from .baseline import fill_gaps, for_column_blocks, running_baseline
from .frames import Frames, blank_frames, chunks, volume_shape
from .labels import cell_pixels, centroids, typical_diameter
from .motion import Motion, check_motion, read_steady
from .pixels import level_and_spread

# A cell's light spills this far past its outline, so these pixels are not its neighbours' neuropil.
HALO_PX = 2
# The neuropil is the free pixels of the tiles within this many of the cell's own; a tile is half a cell wide.
SURROUND_TILES = 3


@dataclass(frozen=True)
class Fluorescence:
    """`traces` is frames x cells, float32, in the movie's units and in the order of `numbers`.

    It is NaN in `bad_frames`, and while a cell is out of view.
    """

    traces: np.ndarray
    numbers: np.ndarray
    bad_frames: np.ndarray


def extract_traces(
    movie: Frames, labels: np.ndarray, motion: Motion | None = None, *, neuropil: float = 0.7
) -> Fluorescence:
    """Each cell's fluorescence in each frame: the mean of its pixels, less the neuropil's changes.

    Parameters
    ----------
    movie
        A T[Z]YX array, in memory or not.
    labels
        Whole numbers of the shape of one frame: 0 is background, and each other number is one cell.
    motion
        From `estimate_motion`. Without it the frames are taken as they are.
    neuropil
        The largest share of the changes around a cell that is subtracted, from 0 to 1.

    Returns
    -------
    Fluorescence
        The traces, frames x cells, with the cells' numbers and the frames that are blank.

    Examples
    --------
    >>> movie = np.array([[[1, 3, 9]], [[2, 6, 8]]])
    >>> extract_traces(movie, np.array([[5, 5, 7]]), neuropil=0).traces
    array([[2., 9.],
           [4., 8.]], dtype=float32)
    """
    check_motion(movie, motion)
    neuropil = Settings().updated({"traces": {"neuropil": neuropil}}).traces.neuropil
    labels = np.asarray(labels)
    if labels.dtype.kind not in "biuf" or (labels.dtype.kind == "f" and (labels % 1).any()):
        raise InputError("The labels must be an image of whole numbers, such as segment_cells returns.")
    if labels.shape != tuple(movie.shape[1:]):
        raise InputError(
            f"The labels have the shape {labels.shape}, but the movie's frames {tuple(movie.shape[1:])}. "
            "Use labels that were drawn on this movie, at its full size."
        )
    numbers, runs, surround = _owners(labels.reshape(volume_shape(movie)))
    frames, cells = movie.shape[0], len(numbers)
    traces = np.empty((frames, cells), np.float32)
    around = np.empty((frames, cells if neuropil > 0 else 0), np.float32)

    def measure(part: slice) -> list[float]:
        volumes = read_steady(movie, motion, part)
        sums, counts = _sums_of_runs(volumes.reshape(len(volumes), -1), runs, surround.shape[1])
        with np.errstate(invalid="ignore"):
            traces[part] = sums[:, :cells] / counts[:, :cells]
            if neuropil > 0:
                around[part] = (surround @ sums.T / (surround @ counts.T)).T
        return [level_and_spread(volume)[1] for volume in volumes]

    spread = np.concatenate(list(parallel_map(measure, chunks(movie), "Reading traces")))
    bad = blank_frames(spread) | (False if motion is None else motion.bad_frames)
    traces[bad] = np.nan
    if neuropil > 0:
        _subtract_neuropil(traces, around, bad, neuropil)
    return Fluorescence(traces, numbers, bad)


def near_cells(labels: np.ndarray) -> np.ndarray:
    """A mask of the cells of a ZYX volume, with their halos."""
    return ndimage.maximum_filter(labels > 0, (1, 2 * HALO_PX + 1, 2 * HALO_PX + 1))


def _owners(labels: np.ndarray) -> tuple[np.ndarray, tuple[np.ndarray, ...], sparse.csr_array]:
    """Give each pixel to a cell or, after the cells, to a tile of neuropil.

    Returns the label numbers, (starts, stops, owners) of runs of pixels, and each cell's tiles as a matrix.
    """
    numbers, pixels, cells = cell_pixels(labels)
    owner = np.full(labels.size, -1)
    surround = sparse.csr_array((len(numbers), len(numbers)))
    if numbers.size:
        tiles, surround = _neuropil_tiles(labels)
        owner = np.where(near_cells(labels), -1, tiles).ravel()
    owner[pixels] = cells
    starts = np.flatnonzero(np.diff(owner, prepend=-2))
    stops, used = np.append(starts[1:], owner.size), owner[starts] >= 0
    return (
        numbers,
        (starts[used].astype(np.uint64), stops[used].astype(np.uint64), owner[starts[used]]),
        surround,
    )


def _neuropil_tiles(labels: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    centres = np.round(centroids(labels)[1]).astype(int)
    side = max(round((typical_diameter(labels) or 0) / 2), HALO_PX + 1)
    grid = (len(labels), -(-labels.shape[1] // side), -(-labels.shape[2] // side))
    tiles = len(centres) + np.arange(np.prod(grid)).reshape(grid)
    offsets = np.argwhere(np.ones((1, 2 * SURROUND_TILES + 1, 2 * SURROUND_TILES + 1)))
    near = (centres // [1, side, side])[:, None] + offsets - [0, SURROUND_TILES, SURROUND_TILES]
    inside = ((near >= 0) & (near < grid)).all(axis=2)
    entries = (np.nonzero(inside)[0], tiles[tuple(near[inside].T)])
    surround = sparse.csr_array((np.ones(inside.sum()), entries), (len(centres), tiles.max() + 1))
    return tiles.repeat(side, 1).repeat(side, 2)[:, : labels.shape[1], : labels.shape[2]], surround


@njit(cache=True, nogil=True)
def _sums_of_runs(
    frames: np.ndarray, runs: tuple[np.ndarray, ...], size: int
) -> tuple[np.ndarray, np.ndarray]:
    starts, stops, owners = runs
    sums, counts = np.zeros((len(frames), size)), np.zeros((len(frames), size))
    for index, frame in enumerate(frames):
        for run in range(len(owners)):
            total, count = 0.0, 0
            for pixel in range(starts[run], stops[run]):
                if np.isfinite(frame[pixel]):
                    total += frame[pixel]
                    count += 1
            sums[index, owners[run]] += total
            counts[index, owners[run]] += count
    return sums, counts


def _subtract_neuropil(traces: np.ndarray, around: np.ndarray, bad: np.ndarray, share: float) -> None:
    """Take `share` of the surroundings' changes from each trace, but no more than the trace holds of them.

    So a wave that a cell shares with its surroundings keeps its sign and at least 1 - `share` of its size.
    The resting level stays, so that dF/F has a baseline to divide by.
    """

    def subtract(cells: slice) -> None:
        own, outer = fill_gaps(traces[:, cells], bad), fill_gaps(around[:, cells], bad)
        own, outer = own - running_baseline(own), outer - running_baseline(outer)
        centred = outer - outer.mean(axis=0)
        held = (own * centred).sum(axis=0) / np.maximum((centred**2).sum(axis=0), 1e-30)
        traces[:, cells] -= share * np.clip(held, 0, 1) * outer

    for_column_blocks(subtract, traces, "Subtracting neuropil")
