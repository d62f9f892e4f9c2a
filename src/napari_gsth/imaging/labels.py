"""Label images: 0 is background, and each other number is one cell. Numbers may have gaps."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Segmentation:
    """A label image, what its labels are, their typical width (None without any), and notes for the user."""

    labels: np.ndarray
    kind: Literal["cells", "regions"]
    diameter_px: float | None
    notes: tuple[str, ...] = ()
    confidence: np.ndarray | None = None
    """For each label in turn, from 0 to 1, where the segmenter gives one."""


def cell_pixels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The label numbers in rising order, the flat index of each labelled pixel, and its cell's rank."""
    pixels = np.flatnonzero(labels > 0)
    numbers, cells = np.unique(labels.ravel()[pixels], return_inverse=True)
    return numbers.astype(np.int64), pixels, cells


def centroids(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The label numbers in rising order, and each one's centre in array order ([z,] y, x)."""
    numbers, pixels, cells = cell_pixels(labels)
    sums = [np.bincount(cells, along) for along in np.unravel_index(pixels, labels.shape)]
    return numbers, np.column_stack(sums) / np.bincount(cells)[:, None]


def areas(labels: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """How many pixels each wanted label has."""
    numbers, _, cells = cell_pixels(labels)
    return np.append(np.bincount(cells), 0)[rows_of(numbers, wanted)]


def rows_of(numbers: np.ndarray, wanted: Any) -> np.ndarray:
    """Where each wanted label stands among `numbers`, or -1."""
    return pd.Index(numbers).get_indexer(np.ravel(wanted)).reshape(np.shape(wanted))


def typical_diameter(labels: np.ndarray) -> float | None:
    """The diameter of a disc as large as the median cell's widest plane; None without cells."""
    numbers, pixels, cells = cell_pixels(labels)
    if not numbers.size:
        return None
    planes = pixels // (labels.shape[-2] * labels.shape[-1])
    sections, areas = np.unique(planes * numbers.size + cells, return_counts=True)
    widest = np.zeros(numbers.size)
    np.maximum.at(widest, sections % numbers.size, areas)
    return float(2 * np.sqrt(np.median(widest) / np.pi))
