"""The shape of a trajectory of unit size: its diagram, and the pieces (H0 classes) that it falls into."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.cluster.vq import vq

from .diagrams import diagram_rows
from .rips.cycles import find_loops
from .rips.landmarks import choose_landmarks

# The same number for every recording, so that length does not show in the diagram.
LANDMARKS = 100

# A gap parts two pieces if it is this wide, and so many times the usual step between landmarks.
WIDE_GAP, USUAL_STEPS = 0.4, 3.0
MOST_PIECES = 8


@dataclass(frozen=True, eq=False)
class Shape:
    diagram: np.ndarray
    """Rows of dimension, birth, death, and the piece that an H0 bar stands for, or -1."""
    pieces: np.ndarray
    """Each frame's piece, numbered from 0 by size."""


def trajectory_shape(points: np.ndarray) -> Shape:
    landmarks = points[choose_landmarks(np.ascontiguousarray(points), LANDMARKS)[0]]
    bars = find_loops(landmarks)
    diagram = np.pad(diagram_rows(bars), ((0, 0), (0, 1)), constant_values=-1)
    diagram[0, 3] = 0
    if len(landmarks) < 2:
        return Shape(diagram, np.zeros(len(points), int))
    tree, nearest = linkage(landmarks, "single"), vq(points, landmarks)[0]
    gaps = int((bars.merges > max(WIDE_GAP, USUAL_STEPS * np.median(bars.merges))).sum())
    splits = [fcluster(tree, count + 1, "maxclust")[nearest] for count in range(min(gaps + 1, MOST_PIECES))]
    _, pieces, sizes = np.unique(splits[-1], return_inverse=True, return_counts=True)
    pieces = np.argsort(np.argsort(-sizes, kind="stable"))[pieces]
    # When two parts join, the smaller piece's class dies. So each split frees the bar of one more piece.
    for bar, parts in enumerate(splits[1:], 1):
        leaders = {pieces[parts == part].min() for part in np.unique(parts)}
        diagram[bar, 3] = min(leaders - set(diagram[:bar, 3]), default=-1)
    return Shape(diagram, pieces)
