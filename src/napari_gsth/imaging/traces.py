"""Each cell's fluorescence over time, read from the movie in one pass."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from ..compiled import pixel_entry
from ..errors import InputError
from ..lazy_table import over_columns
from ..progress import parallel_map
from ..settings import Settings
from .baseline import MIN_WINDOW_FRAMES, fill_gaps, running_baseline
from .frames import Frames, blank_frames, chunks, volume_shape
from .labels import cell_pixels, centroids, typical_diameter
from .motion import Motion, check_motion, read_steady
from .pixels import as_floats, level_and_spread
from .unmixing import LEARNING_FRAMES, Footprints, Parts

# A cell's light spills this far past its outline, so these pixels are not its neighbours' neuropil.
HALO_PX = 2
# The neuropil is the free pixels of the tiles within this many of the cell's own; a tile is half a cell wide.
SURROUND_TILES = 3
# How much of the neuropil a trace holds is measured in this many stretches, to know its error.
STRETCHES = 16
# A cubic follows bleaching.
TREND_DEGREE = 3

_DOING = "Reading traces"


@dataclass(frozen=True)
class Fluorescence:
    """`traces` is frames x cells, float32, in the movie's units and in the order of `numbers`.

    It is NaN in `bad_frames`, and while a cell is out of view.
    """

    traces: np.ndarray
    numbers: np.ndarray
    bad_frames: np.ndarray
    raw: np.ndarray
    """The plain mean of each cell's pixels."""
    neuropil: np.ndarray
    """The mean of the pixels around each cell that lie clear of all cells; NaN where there are none."""


def extract_traces(
    movie: Frames,
    labels: np.ndarray,
    motion: Motion | None = None,
    *,
    neuropil: float = 0.7,
    unmix: bool = False,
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
    unmix
        Learn each cell's weighted footprint, which may reach into its neighbours' outlines, and fit
        them all at once. It is for cells, not regions, and needs 50 frames.

    Returns
    -------
    Fluorescence
        The traces, frames x cells, with their raw and neuropil traces, numbers and blank frames.

    Examples
    --------
    >>> movie = np.array([[[1, 3, 9]], [[2, 6, 8]]])
    >>> extract_traces(movie, np.array([[5, 5, 7]]), neuropil=0).traces
    array([[2., 9.],
           [4., 8.]], dtype=float32)
    """
    check_motion(movie, motion)
    neuropil = Settings().updated({"traces": {"neuropil": neuropil}}).traces.neuropil or 0.0
    labels = np.asarray(labels)
    if labels.dtype.kind not in "biuf" or (labels.dtype.kind == "f" and (labels % 1).any()):
        raise InputError("The labels must be an image of whole numbers, such as segment_cells returns.")
    if labels.shape != tuple(movie.shape[1:]):
        raise InputError(
            f"The labels have the shape {labels.shape}, but the movie's frames {tuple(movie.shape[1:])}. "
            "Use labels that were drawn on this movie, at its full size."
        )
    volume, frames = labels.reshape(volume_shape(movie)), movie.shape[0]
    unmix = unmix and frames >= MIN_WINDOW_FRAMES and bool(labels.max() > 0)
    parts = Parts.cut(volume) if unmix else Parts.whole(volume)
    numbers, (starts, stops, owners), pooling = _owners(volume, parts)
    raw, around = (np.empty((frames, len(numbers)), np.float32) for _ in range(2))
    spread = np.empty(frames)

    def measure(chunk: slice) -> np.ndarray:
        """Fill in the means of the cells and their surroundings, and return those of the cells' parts."""
        volumes = read_steady(movie, motion, chunk)
        sums, counts = np.zeros((2, len(volumes), pooling.shape[1]))
        for index, image in enumerate(map(as_floats, volumes)):
            _add_runs(image.ravel(), starts, stops, owners, sums[index], counts[index])
            spread[chunk.start + index] = level_and_spread(image)[1]
        with np.errstate(invalid="ignore"):
            raw[chunk], around[chunk] = np.hsplit((pooling @ sums.T / (pooling @ counts.T)).T, 2)
            light = np.divide(sums, counts, dtype=np.float32)[:, : len(parts.hosts)].copy()
        return light

    def bad_until(stop: int) -> np.ndarray:
        return blank_frames(spread[:stop]) | (False if motion is None else motion.bad_frames[:stop])

    learnt = min(frames, LEARNING_FRAMES) if unmix else 0
    if unmix:
        light = np.concatenate(list(parallel_map(measure, chunks(movie, 0, learnt), _DOING)))
        light[bad_until(learnt)] = around[:learnt][bad_until(learnt)] = np.nan
        footprints, unevenness = Footprints(parts, light, around[:learnt]), np.empty_like(raw)
        unevenness[:learnt] = footprints.unevenness(light, raw[:learnt])
    rest = chunks(movie, learnt)
    for chunk, light in zip(rest, parallel_map(measure, rest, _DOING), strict=True):
        if unmix:
            unevenness[chunk] = footprints.unevenness(light, raw[chunk])
    bad = bad_until(frames)
    raw[bad] = around[bad] = np.nan
    if not unmix and not neuropil:
        return Fluorescence(raw, numbers, bad, raw, around)
    # Only changes are taken off or fitted. The resting level stays, for dF/F to divide by.
    slow = np.linalg.qr(np.vander(np.linspace(-1, 1, frames, dtype=np.float32), TREND_DEGREE + 1))[0]
    traces, trends = _without_neuropil(raw, around, neuropil, slow)
    if unmix:
        unevenness[bad] = 0
        unevenness -= slow @ (slow.T @ unevenness)
        means = traces.mean(axis=0)
        traces -= means
        footprints.fit(traces, unevenness)
        traces += means
    traces += slow @ trends
    traces[np.isnan(raw)] = np.nan
    return Fluorescence(traces, numbers, bad, raw, around)


def near_cells(labels: np.ndarray) -> np.ndarray:
    """A mask of the cells of a ZYX volume, with their halos."""
    return ndimage.maximum_filter(labels > 0, (1, 2 * HALO_PX + 1, 2 * HALO_PX + 1))


def _owners(labels: np.ndarray, parts: Parts) -> tuple[np.ndarray, tuple[np.ndarray, ...], sparse.csr_array]:
    """Give each pixel to a part of a cell or, after the parts, to a tile of neuropil.

    Returns the label numbers, (starts, stops, owners) of runs of pixels, and a matrix that pools the owners
    into the cells, and then into their surroundings.
    """
    numbers, pixels, _ = cell_pixels(labels)
    owner, surround = np.full(labels.size, -1), sparse.csr_array((0, 0))
    if numbers.size:
        tiles, surround = _neuropil_tiles(labels)
        owner = np.where(near_cells(labels), -1, len(parts.hosts) + tiles).ravel()
    owner[pixels] = parts.of_pixel
    pooling = sparse.block_diag([parts.matrix(np.ones(len(parts.hosts))).T, surround], "csr")
    starts = np.flatnonzero(np.diff(owner, prepend=-2))
    stops, used = np.append(starts[1:], owner.size), owner[starts] >= 0
    runs = starts[used].astype(np.uint64), stops[used].astype(np.uint64), owner[starts[used]]
    return numbers, runs, pooling


def _neuropil_tiles(labels: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    centres = np.round(centroids(labels)[1]).astype(int)
    side = max(round((typical_diameter(labels) or 0) / 2), HALO_PX + 1)
    grid = (len(labels), -(-labels.shape[1] // side), -(-labels.shape[2] // side))
    tiles = np.arange(np.prod(grid)).reshape(grid)
    offsets = np.argwhere(np.ones((1, 2 * SURROUND_TILES + 1, 2 * SURROUND_TILES + 1)))
    near = (centres // [1, side, side])[:, None] + offsets - [0, SURROUND_TILES, SURROUND_TILES]
    inside = ((near >= 0) & (near < grid)).all(axis=2)
    entries = (np.nonzero(inside)[0], tiles[tuple(near[inside].T)])
    surround = sparse.csr_array((np.ones(inside.sum()), entries), (len(centres), tiles.max() + 1))
    return tiles.repeat(side, 1).repeat(side, 2)[:, : labels.shape[1], : labels.shape[2]], surround


@pixel_entry
def _add_runs(
    pixels: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    owners: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    for run in range(len(owners)):
        total, count = 0.0, 0
        for at in range(starts[run], stops[run]):
            if abs(pixels[at]) < np.inf:
                total += pixels[at]
                count += 1
        sums[owners[run]] += total
        counts[owners[run]] += count


def _without_neuropil(
    raw: np.ndarray, around: np.ndarray, share: float, slow: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each trace's changes, less `share` of its surroundings' as far as it holds them; and its trend.

    So a wave that a cell shares with its surroundings keeps its sign and at least 1 - `share` of its size.
    The trend of the resting level is given in the orthonormal columns of `slow`.
    """
    changes, trends = np.empty_like(raw), np.empty((slow.shape[1], raw.shape[1]), np.float32)

    def subtract(cells: slice) -> None:
        own, outer = fill_gaps(raw[:, cells]), fill_gaps(around[:, cells])
        trends[:, cells] = slow.T @ running_baseline(own)
        own, outer = own - slow @ trends[:, cells], outer - slow @ (slow.T @ running_baseline(outer))
        changes[:, cells] = own - share * _held(own, outer) * outer

    list(over_columns(subtract, raw, "Subtracting neuropil"))
    return changes, trends


def _held(own: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Each trace's regression on its surroundings, from 0 to 1. It is raised by two standard errors,
    or a cell's own firing would often make it seem to hold less of them than it does.
    """
    own, outer = own - own.mean(axis=0), outer - outer.mean(axis=0)
    power = np.maximum(np.square(outer).sum(axis=0), 1e-30)
    slope = (own * outer).sum(axis=0) / power
    errors = [part.sum(axis=0) / power for part in np.array_split((own - slope * outer) * outer, STRETCHES)]
    return np.clip(slope + 2 * np.linalg.norm(errors, axis=0), 0, 1)
