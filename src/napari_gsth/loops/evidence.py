"""The one path of data and surrogates alike: from components, through an embedding, to the evidence."""

from collections.abc import Sequence

import numpy as np

from ..compiled import fastmath_entry
from .delay_embedding import Embedding, Windows, delay_embed
from .laps import Stretches
from .longest_bar import CircularCoordinate, circular_coordinate
from .statistics import STATISTICS, loop_statistics


def evidence_in(
    totals: np.ndarray, stretches: Stretches, embeddings: Sequence[Embedding]
) -> tuple[np.ndarray, Windows, CircularCoordinate | None]:
    """The evidence (embeddings x STATISTICS), and the windows and circle of the last embedding."""
    evidence = np.zeros((len(embeddings), len(STATISTICS)))
    joins = np.array([start for start, _ in stretches[1:]], float)
    windows, circle = _evidence_in(totals, joins, np.array(embeddings, float), evidence)
    return evidence, windows, circle if len(circle.landmarks) else None


@fastmath_entry
def _evidence_in(
    totals: np.ndarray, joins: np.ndarray, embeddings: np.ndarray, evidence: np.ndarray
) -> tuple[Windows, CircularCoordinate]:
    """One kernel for all embeddings: threads that often take the GIL back lose a third of their time."""
    place = 0
    while True:
        windows = delay_embed(totals, joins, embeddings[place, 0], embeddings[place, 1] > 0)
        circle = circular_coordinate(windows.points, windows.sizes, windows.overlap)
        if len(circle.landmarks):
            evidence[place, 0], evidence[place, 1], evidence[place, 2] = loop_statistics(windows, circle)
        place += 1
        if place == len(embeddings):
            return windows, circle
