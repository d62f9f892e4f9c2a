"""Calcium movies with a known truth, after three stages of a developing zebrafish embryo.

Cells first fire alone, then in local patches, then in waves that cross the tissue. Each cell fires
equally often at every stage, so only the pattern tells the stages apart.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..imaging.labels import centroids
from .tissue import CellShape, Tissue, grow_tissue, texture

Stage = Literal["spikes", "patches", "waves"]
STAGES: tuple[Stage, ...] = get_args(Stage)

FRAME_RATE = 4.0
CELL_DIAMETER_UM = 10.0
DECAY_FRAMES = 3.0
# One firing raises a cell's fluorescence by this many times its resting level.
DELTA_F = 1.5
# A wave takes this share of its period to cross the field.
CROSSING = 0.8
PATCH_RADIUS_CELLS = 2.0
DARK_COUNTS = 10


@dataclass(frozen=True)
class SimulatedMovie:
    """A T[Z]YX uint16 movie and its truth.

    `positions` is cells x 2 or 3 in array order, for the labels 1, 2, ... `rates` (firings in each frame)
    and `traces` (dF/F) are frames x cells. `phase` is the wave's phase in each frame, or None without
    waves. `shifts` is the tissue's motion in pixels, frames x 2 or 3.
    """

    data: np.ndarray
    labels: np.ndarray
    positions: np.ndarray
    rates: np.ndarray
    traces: np.ndarray
    phase: np.ndarray | None
    shifts: np.ndarray
    frame_rate: float
    pixel_size_um: float


def simulate_movie(
    stage: Stage | Callable[[np.ndarray], np.ndarray],
    *,
    seed: int = 0,
    frames: int = 360,
    shape: tuple[int, ...] = (96, 128),
    diameter_px: float = 9.0,
    cell_shape: CellShape = "discs",
    coverage: float = 0.3,
    period_frames: float = 24.0,
    photons: float = 30.0,
    background: float = 0.3,
    motion_px: float = 0.0,
) -> SimulatedMovie:
    """Simulate one stage. The same seed gives the same tissue at every stage.

    Parameters
    ----------
    stage
        "spikes", "patches" or "waves". Or a function from the cells' positions to their firings in each
        frame (frames x cells), which then sets the movie's length.
    shape
        Rows and columns, or planes, rows and columns.
    coverage
        The share of the field that cells fill, as far as they fit.
    period_frames
        The time from one wave to the next, and the mean time between a cell's firings at every stage.
    photons
        Photons from a pixel of a resting cell in one frame, which sets the shot noise.
    background
        Out-of-focus light as a share of a cell's. It follows the activity nearby.
    motion_px
        The standard deviation of the tissue's motion within the plane.
    """
    if not callable(stage) and stage not in STAGES:
        raise InputError(f"There is no stage '{stage}' to simulate. Choose one of: {', '.join(STAGES)}.")
    anatomy, activity, camera = np.random.default_rng(seed).spawn(3)
    tissue = grow_tissue(anatomy, shape, diameter_px, cell_shape, coverage)
    positions = centroids(tissue.labels)[1]
    phase = None
    if callable(stage):
        rates = np.asarray(stage(positions), np.float32)
    elif stage == "waves":
        rates, phase = _waves(activity, positions, frames, period_frames)
    else:
        reach = PATCH_RADIUS_CELLS * diameter_px if stage == "patches" else 0.0
        rates = _patches(activity, positions, frames, period_frames, reach)
    traces = _calcium(rates)
    shifts = _wander(camera, len(rates), len(shape), motion_px)
    haze = background * (1 + 0.25 * texture(anatomy, shape, 2 * diameter_px))
    haze *= 1 + 0.1 * texture(anatomy, shape, 1.2)
    data = _film(camera, tissue, haze.clip(0), traces, shifts, photons, diameter_px)
    pixel_size = CELL_DIAMETER_UM / diameter_px
    return SimulatedMovie(
        data, tissue.labels, positions, rates, traces, phase, shifts, FRAME_RATE, pixel_size
    )


def bent(movie: np.ndarray, bend_px: float) -> tuple[np.ndarray, np.ndarray]:
    """A TYX movie bent by three smooth modes, and each frame's field of shifts: frames x (y, x) x YX."""
    rng, shape = np.random.default_rng(1), movie.shape[1:]
    zoom = (1, *np.divide(shape, 12))
    modes = [
        ndimage.zoom(texture(rng, (2, 12, 12), (0, 4, 4)), zoom, order=1, mode="nearest") for _ in range(3)
    ]
    fields = np.tensordot(rng.normal(0, bend_px / np.sqrt(3), (len(movie), 3)).astype(np.float32), modes, 1)
    moved = [
        ndimage.map_coordinates(frame, np.indices(shape) - field, np.float32, order=1, mode="nearest")
        for frame, field in zip(movie, fields, strict=True)
    ]
    return np.array(moved), fields


def _waves(
    rng: np.random.Generator, positions: np.ndarray, frames: int, period: float
) -> tuple[np.ndarray, np.ndarray]:
    """Fronts that spread from a corner at a slightly uneven pace. Each cell fires once as one passes."""
    turns = np.cumsum(1 + 0.06 * texture(rng, (frames + 1,), period / 2)) / period
    distance = np.linalg.norm(positions, axis=1)
    lag = CROSSING * distance / distance.max(initial=1) + rng.normal(0, 0.01, len(positions))
    rates = np.diff(np.floor(turns[:, None] - lag), axis=0)
    return rates.astype(np.float32), 2 * np.pi * (turns[1:] % 1)


def _patches(
    rng: np.random.Generator, positions: np.ndarray, frames: int, period: float, reach: float
) -> np.ndarray:
    """Events at random cells and times, each of which fires the cells within `reach`."""
    from scipy.spatial import KDTree

    members = KDTree(positions).query_ball_point(positions, reach)
    rates = np.zeros((frames, len(positions)), np.float32)
    firings_in_all_patches = max(sum(map(len, members)), 1)
    for _ in range(round(frames / period * len(positions) ** 2 / firings_in_all_patches)):
        rates[rng.integers(frames), members[rng.integers(len(positions))]] += 1
    return rates


def _calcium(rates: np.ndarray) -> np.ndarray:
    """The indicator's response: a rise over two frames, then an exponential decay."""
    traces = DELTA_F * ndimage.convolve1d(rates, [0.0, 0.6, 0.55], axis=0, mode="constant")
    for frame in range(1, len(traces)):
        traces[frame] += np.exp(-1 / DECAY_FRAMES) * traces[frame - 1]
    return traces


def _wander(rng: np.random.Generator, frames: int, axes: int, motion_px: float) -> np.ndarray:
    """Slow drift with jitter on top, around the median position."""
    shifts = np.zeros((frames, axes))
    for axis in (-2, -1):
        path = 0.8 * texture(rng, (frames,), 15) + 0.6 * rng.normal(size=frames)
        shifts[:, axis] = motion_px * (path - np.median(path))
    return shifts


def _film(
    rng: np.random.Generator,
    tissue: Tissue,
    haze: np.ndarray,
    traces: np.ndarray,
    shifts: np.ndarray,
    photons: float,
    diameter_px: float,
) -> np.ndarray:
    """What the camera records: cells and haze, moved, with shot noise."""
    shape = tissue.labels.shape
    data = np.empty((len(traces), *shape), np.uint16)
    # The haze follows the mean activity of the cells in and around each square of a coarse grid.
    rows, columns = (_spread(side, 2 * diameter_px) for side in shape[-2:])
    y, x = np.round(centroids(tissue.labels)[1][:, -2:]).astype(int).T
    nearby = (rows[y, :, None] * columns[x, None, :]).reshape(len(y), rows.shape[1] * columns.shape[1])
    glow = (traces @ (nearby / (nearby.sum(axis=0) + 0.1))).reshape(len(traces), rows.shape[1], -1)
    for frame, shift in enumerate(shifts):
        light = (tissue.footprints @ (1 + traces[frame])).reshape(shape)
        light += haze * (1 + 0.5 * rows @ glow[frame] @ columns.T)
        if shift.any():
            light = ndimage.shift(light, shift, order=1, mode="nearest")
        data[frame] = np.minimum(rng.poisson(photons * light) + DARK_COUNTS, np.iinfo(np.uint16).max)
    return data


def _spread(side: int, spacing: float) -> np.ndarray:
    """Pixels x grid points: smooth weights that add up to one at each pixel."""
    weights = np.exp(-(((np.arange(side)[:, None] - np.arange(0, side + spacing, spacing)) / spacing) ** 2))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
