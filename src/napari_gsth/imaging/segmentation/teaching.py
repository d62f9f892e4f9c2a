"""Teaching the built-in segmenter what the user takes for a cell."""

from os import PathLike
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import logit

from ...errors import InputError
from ...settings.imaging import CellSettings
from ..frames import Frames
from ..labels import centroids, typical_diameter
from ..motion import estimate_motion
from ..summary import Summary, summarize
from .network import DILATIONS, RAYS, read_model
from .views import RADIUS, plane_images, view

# The network is trained on squares of this side, at its own scale.
SIDE, BATCH = 80, 4
STEPS, RATE, TOPOLOGY = 400, 0.0003, 0.002
# The picture is shown at these magnifications.
ZOOMS = (0.87, 1, 1.15)
# F1 is highest where a spot is kept from a probability of about half the F1.
WORTH_KEEPING = 0.4
FEWEST_CELLS, MOST_PLANES = 5, 8


def learn_cells(
    movie: Frames | Summary,
    labels: np.ndarray,
    path: str | PathLike[str],
    *,
    area: np.ndarray | None = None,
    topology: float = TOPOLOGY,
    steps: int = STEPS,
    seed: int = 0,
) -> None:
    """Train the built-in segmenter further on your own outlines, and save it for the setting `cells.model`.

    Training needs the extra `learn`. Using the model does not.

    Parameters
    ----------
    movie
        A T[Z]YX array, or its summary images.
    labels
        Your cells, as a label image of the shape of one frame.
    path
        The .npz file to write. It holds weights only.
    area
        A mask of where you have outlined every cell, and nothing else. By default the box round the labels.
    topology
        The weight of the topological term in the loss.
    steps, seed
        How many batches it is trained on, and which.

    Examples
    --------
    >>> from napari_gsth.imaging.segmentation import segment_cells
    >>> from napari_gsth.simulation.movies import simulate_movie
    >>> truth = simulate_movie("spikes", frames=20, shape=(48, 64))
    >>> learn_cells(truth.data, truth.labels, "my_cells.npz", steps=3)
    >>> int(segment_cells(truth.data, model="my_cells.npz").max()) == len(truth.positions)
    True
    """
    summary = movie if isinstance(movie, Summary) else summarize(movie, estimate_motion(movie))
    labels, area = _checked(summary, labels, area, Path(path))
    from ...learn.segmenter import Detector, fine_tune

    radius, rng = (typical_diameter(labels * area) or 0) / 2, np.random.default_rng(seed)
    planes = np.argsort(-np.count_nonzero(labels * area, axis=(1, 2)))[:MOST_PLANES]
    images = plane_images(summary)
    examples = [
        _example(images[plane], labels[plane], area[plane], radius / RADIUS / zoom)
        for plane in planes[area[planes].any(axis=(1, 2))]
        for zoom in ZOOMS
    ]

    def batch() -> tuple[np.ndarray, np.ndarray]:
        crops = [_crop(rng, *examples[at]) for at in rng.integers(len(examples), size=BATCH)]
        return turned(np.array([seen for seen, _ in crops]), np.array([wanted for _, wanted in crops]), rng)

    detector = Detector(read_model(None), DILATIONS)
    fine_tune(detector, batch, steps, RATE, topology)
    weights = detector.to_arrays()
    # The odds are now those of the user's own verdict, and the usual threshold is moved to suit them.
    weights[f"bias{len(DILATIONS) + 1}"][0] += logit(CellSettings().min_confidence) - logit(WORTH_KEEPING)
    try:
        with Path(path).open("wb") as file:
            np.savez(file, allow_pickle=False, radius=radius, **weights)
    except OSError as error:
        raise InputError(f"The model cannot be written to {path} ({error}). Choose another place.") from error


def _checked(
    summary: Summary, labels: np.ndarray, area: np.ndarray | None, path: Path
) -> tuple[np.ndarray, np.ndarray]:
    """The labels and the area as ZYX."""
    shape, labels = summary.mean.shape, np.asarray(labels)
    if (
        labels.shape != shape
        or labels.dtype.kind not in "iu"
        or (area is not None and np.shape(area) != shape)
    ):
        raise InputError(f"The labels (whole numbers) and the area must have the shape of a frame, {shape}.")
    if area is None:
        area = np.zeros(shape, bool)
        area[ndimage.find_objects((labels > 0).view(np.uint8), 1)[0] or slice(0)] = True
    area = np.asarray(area, bool)
    if (count := len(np.unique(labels[area & (labels > 0)]))) < FEWEST_CELLS:
        raise InputError(f"There are {count} cells to learn from. Outline at least {FEWEST_CELLS}.")
    if path.suffix != ".npz":
        raise InputError(f"{path} is no name for a model. Give one that ends in .npz.")
    if path.exists():
        read_model(path)  # only an earlier model is ever overwritten
    return labels.reshape(-1, *shape[-2:]), area.reshape(-1, *shape[-2:])


def _example(
    images: np.ndarray, labels: np.ndarray, area: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A plane's view, what is wanted of it, and the places within the area. Both are padded for cropping."""
    seen, (numbers, centres) = view(images, spacing), centroids(labels)
    angles, along = 2 * np.pi * np.arange(RAYS) / RAYS, (np.arange(60) + 0.5) * (step := RADIUS / 20)
    rays = np.multiply.outer([np.sin(angles), np.cos(angles)], along * spacing)
    met = ndimage.map_coordinates(labels, centres.T[..., None, None] + rays[:, None], order=0)
    lengths = step * (met == numbers[:, None, None]).sum(axis=2)
    wanted = targets(seen.shape[:2], centres / spacing, lengths.clip(1))
    places = (2 * np.indices(wanted.shape[:2]) + 0.5) * spacing
    wanted[..., 1] = ndimage.map_coordinates(area, places, order=0, mode="nearest")
    rows, columns = (max(SIDE - side, 0) for side in seen.shape[:2])
    seen = np.pad(seen, [(0, rows), (0, columns), (0, 0)])
    return seen, np.pad(wanted, [(0, rows // 2), (0, columns // 2), (0, 0)]), np.argwhere(wanted[..., 1])


def _crop(
    rng: np.random.Generator, seen: np.ndarray, wanted: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    half = SIDE // 2
    y, x = np.clip(rng.choice(places) - half // 2, 0, np.subtract(wanted.shape[:2], half))
    return seen[2 * y : 2 * y + SIDE, 2 * x : 2 * x + SIDE], wanted[y : y + half, x : x + half]


def targets(shape: tuple[int, ...], centres: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """What the network should give for a view with these cells, which are measured in its pixels.

    At every second pixel: the confidence, a weight of one, the way to the nearest centre, and its rays.
    """
    wanted = np.zeros((shape[0] // 2, shape[1] // 2, 4 + RAYS), np.float32)
    wanted[..., 1] = 1
    if len(centres):
        places = 2 * np.moveaxis(np.indices(wanted.shape[:2]), 0, -1) + 0.5
        distances, nearest = KDTree(centres).query(places)
        wanted[..., 0] = (3 - distances).clip(0, 1)
        wanted[..., 2:4], wanted[..., 4:] = (
            (centres[nearest] - places) / RADIUS,
            np.log(rays / RADIUS)[nearest],
        )
    return wanted


def turned(seen: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A batch under one of the square's eight symmetries, the ways and rays with it."""
    ray = np.arange(RAYS)
    for _ in range(rng.integers(4)):
        seen, wanted = (np.flip(each, 1).swapaxes(1, 2) for each in (seen, wanted))
        wanted = wanted[..., np.r_[0, 1, 3, 2, 4 + (ray - RAYS // 4) % RAYS]]
        wanted[..., 3] *= -1
    if rng.integers(2):
        seen, wanted = (each.swapaxes(1, 2) for each in (seen, wanted))
        wanted = wanted[..., np.r_[0, 1, 3, 2, 4 + (RAYS // 4 - ray) % RAYS]]
    return np.ascontiguousarray(seen), np.ascontiguousarray(wanted)
