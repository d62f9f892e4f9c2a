"""The built-in segmenter: cells from the anatomy and activity in a movie's summary images."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise, product

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.special import expit

from ...progress import parallel_map
from ...settings.imaging import CellSettings
from ..labels import Segmentation, typical_diameter
from ..summary import Summary
from .network import Weights, predict, predict_twice, read_model
from .outlines import OUTLINE, paint
from .stitching import stitch_planes
from .views import RADIUS, plane_images, view

# Two centres nearer than this many radii are one cell's.
SAME_CELL = 0.8
# A plane is searched in tiles this many radii wide, with margins as wide as the network sees.
TILE_RADII, MARGIN_RADII = 64, 5
# Cells from 4 to 120 pixels across are sought, on a window this many radii wide and on this many planes.
RADII = 2.5 * np.sqrt(2) ** np.arange(10)
WINDOW_RADII, MOST_PLANES = 40, 3
# A few large spots turn up by chance in any picture. This many count for half of what they cover.
FEW_CELLS = 10


def built_in_cells(summary: Summary, settings: CellSettings) -> Segmentation:
    """Find and outline cells, plane by plane, and join the planes of a volume."""
    planes, weights = plane_images(summary), read_model(settings.model)
    given = settings.diameter_px / 2 if settings.diameter_px else float(weights.get("radius", 0))
    radius = max(given or _typical_radius(planes, weights), RADII[0])

    def search(task: tuple[int, slice, slice]) -> np.ndarray:
        plane, rows, columns = task
        cells = _outlines(
            planes[plane, :, rows, columns], radius, settings.min_confidence, partial(predict_twice, weights)
        )
        cells["plane"] = plane
        cells["centre"] += rows.start, columns.start
        # Near the line where a tile was cut, its neighbour sees better.
        inner = [(part.start or -np.inf, part.stop) for part in (rows, columns)]
        low, high = np.transpose(inner) + (MARGIN_RADII - 1) * radius * np.array([[1], [-1]])
        return cells[((low < cells["centre"]) & (cells["centre"] < high)).all(axis=1)]

    tasks = list(product(range(len(planes)), *(_tiles(side, radius) for side in planes.shape[2:])))
    cells = _distinct(np.concatenate(list(parallel_map(search, tasks, "Finding cells"))), radius)
    sections = paint((len(planes), *planes.shape[2:]), cells)
    labels = stitch_planes(sections)
    confidence = np.zeros(labels.max())
    np.maximum.at(confidence, labels[labels > 0] - 1, cells["confidence"][sections[labels > 0] - 1])
    labels = labels.reshape(summary.mean.shape)
    return Segmentation(labels, "cells", typical_diameter(labels), confidence=confidence)


def _tiles(side: int, radius: float) -> list[slice]:
    edges, margin = np.linspace(0, side, 2 + int(side / radius / TILE_RADII)), MARGIN_RADII * radius
    return [slice(max(int(a - margin), 0), int(b + margin)) for a, b in pairwise(edges)]


def _outlines(images: np.ndarray, radius: float, least: float, network: Callable) -> np.ndarray:
    """The cells of about this radius in a part of one plane, that have the `least` confidence or more."""
    spacing = radius / RADIUS
    predicted = network(view(images, spacing))
    confidence = expit(predicted[..., 0])
    summits = (confidence >= least) & (confidence == ndimage.maximum_filter(confidence, 3))
    cells = np.zeros(summits.sum(), OUTLINE)
    cells["centre"] = (2 * np.argwhere(summits) + 0.5) * spacing + radius * predicted[summits, 1:3]
    cells["rays"], cells["confidence"] = radius * np.exp(predicted[summits, 3:]), confidence[summits]
    return cells[((cells["centre"] > 0) & (cells["centre"] + 1 < images.shape[1:])).all(axis=1)]


def _distinct(cells: np.ndarray, radius: float) -> np.ndarray:
    """Non-maximum suppression: without the cells that are a surer one over again. The surest come first."""
    cells = cells[np.argsort(-cells["confidence"], kind="stable")]
    places = np.column_stack([cells["plane"], cells["centre"] / radius])
    return np.delete(cells, KDTree(places).query_pairs(SAME_CELL, output_type="ndarray")[:, 1])


def _typical_radius(planes: np.ndarray, weights: Weights) -> float:
    """The radius at which likely cells cover most of the picture, where it has most detail."""
    detail = np.abs(np.diff(planes[:, [0, 2]], axis=-1, prepend=planes[:, [0, 2], :, :1]))
    detail = (detail / (detail.sum(axis=(0, 2, 3), keepdims=True) + 1e-30)).sum(axis=1)
    busiest = np.argsort(-detail.sum(axis=(1, 2)))[:MOST_PLANES]
    detail = detail[busiest].sum(axis=0)

    def cover(radius: float) -> tuple[float, float]:
        window = _busiest_window(detail, round(WINDOW_RADII * radius))
        cells = np.concatenate(
            [
                _outlines(planes[plane][:, *window], radius, 0.5, partial(predict, weights))
                for plane in busiest
            ]
        )
        radii, votes = cells["rays"].mean(axis=1), (cells["confidence"] - 0.5) ** 2
        if not votes.any():
            return 0.0, radius
        share = votes @ radii**2 / detail[window].size / (1 + FEW_CELLS / len(cells))
        return share, np.average(radii, weights=votes)

    radii = RADII[: 1 + np.sum(min(planes.shape[2:]) / 3 > RADII[1:])]
    return max(parallel_map(cover, radii.tolist(), "Measuring cell size"))[1]


def _busiest_window(detail: np.ndarray, side: int) -> tuple[slice, ...]:
    profiles = (detail.sum(axis=1), detail.sum(axis=0))
    sums = (np.convolve(profile, np.ones(min(side, len(profile))), "valid") for profile in profiles)
    return tuple(slice(start, start + side) for start in (int(along.argmax()) for along in sums))
