"""A trajectory whose map from the cells can be saved, and applied to another recording of the same cells.

The map is the cells' patterns in the leading scattering components, a delay window of those, and the
encoder of a topological autoencoder. It is plain arrays, so a result holds it without PyTorch.
"""

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..lazy_table import Table
from ..loops.laps import Stretches
from .trajectory import DELAYED_COMPONENTS, delayed, neighbours_kept

Map = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Activity:
    signals: Table
    """Frames x cells."""
    stretches: Stretches
    labels: np.ndarray
    frame_rate: float | None


def fit_map(activity: Activity, components: np.ndarray, window_frames: int, seed: int) -> Map:
    """The map that lays this recording out round 0, at a root-mean-square radius of 1."""
    from ..learn import TopologicalAutoencoder

    patterns = (components[:, :DELAYED_COMPONENTS].T.astype(activity.signals.dtype) @ activity.signals).T
    found = {
        "labels": activity.labels,
        "patterns": np.linalg.qr(patterns)[0],
        "window_frames": np.array(window_frames),
        "frame_rate": np.array(activity.frame_rate or 0.0),
    }
    windows = _windows(found, activity)
    model = TopologicalAutoencoder(3, seed).fit(windows)
    points = model.transform(windows)
    return found | model.to_arrays() | {"centre": points.mean(0), "radius": np.sqrt(points.var(0).sum())}


def apply_map(found: Map, activity: Activity) -> tuple[np.ndarray, float]:
    """Frames x 3, and how well that keeps each frame's neighbours."""
    from ..learn import TopologicalAutoencoder

    model = TopologicalAutoencoder.from_arrays(found)
    if not np.array_equal(found.get("labels", ()), activity.labels):
        raise InputError(
            f"The saved map is of {len(found.get('labels', ())):,} cells, and this recording's "
            f"{len(activity.labels):,} are not the same. Use the labels and the selection of that result."
        )
    windows = _windows(found, activity)
    points = (model.transform(windows) - found["centre"]) / (found["radius"] or 1)
    return points, neighbours_kept(windows, points)


def _windows(found: Map, activity: Activity) -> np.ndarray:
    """They last as long in seconds as those that the map was fitted to."""
    faster = activity.frame_rate / found["frame_rate"] if activity.frame_rate and found["frame_rate"] else 1
    frames = max(round(float(found["window_frames"] * faster)), 1)
    return delayed(activity.signals @ found["patterns"], activity.stretches, frames)
