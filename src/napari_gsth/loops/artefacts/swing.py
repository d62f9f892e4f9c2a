"""What a loop is made of in a movie: how each pixel swings with its phase."""

from dataclasses import dataclass, replace
from types import EllipsisType

import numpy as np

from ...imaging.frames import Frames, chunks, volume_shape
from ...imaging.motion import Motion, read_steady
from ...progress import checkpoint, parallel_map

# The swing is measured in this many parts of the recording. How they differ shows what is chance.
PARTS = 8
# A pixel that was out of view in more than this share of the frames is left out, unless most were.
MOST_MISSING = 0.05

DOING = "Looking for artefacts"


@dataclass(frozen=True, eq=False)
class Footage:
    """A movie with its motion, and the labels of its cells or regions and its mean image as ZYX."""

    movie: Frames
    motion: Motion
    labels: np.ndarray
    mean: np.ndarray
    regions: bool
    planes: np.ndarray | EllipsisType = ...
    """Those of the movie that `labels` and `mean` hold."""

    @classmethod
    def of(
        cls, movie: Frames, motion: Motion, labels: np.ndarray, mean: np.ndarray, regions: bool
    ) -> "Footage":
        shape = volume_shape(movie)
        return cls(movie, motion, labels.reshape(shape), mean.reshape(shape), regions)

    def around(self, cells: np.ndarray, most_pixels: int) -> "Footage":
        """Only as many planes as have so many pixels, and at least one: those with most of these cells."""
        count = max(most_pixels // self.mean[0].size, 1)
        if count >= len(self.mean):
            return self
        planes = np.sort(np.argsort(-np.isin(self.labels, cells).sum(axis=(1, 2)))[:count])
        return replace(self, labels=self.labels[planes], mean=self.mean[planes], planes=planes)

    def changes(self, frames: slice) -> tuple[np.ndarray, np.ndarray]:
        """The steady frames less the mean image, and a mask of the missing pixels, whose change is zero."""
        volumes = read_steady(self.movie, self.motion, frames)[:, self.planes]
        change = np.subtract(volumes, self.mean, dtype=np.float32)
        missing = ~np.isfinite(change)
        change[missing] = 0
        return change, missing


@dataclass(frozen=True, eq=False)
class Swing:
    """ZYX images of the frames in which a loop runs."""

    parts: np.ndarray
    """For each part of those frames, each pixel's covariance with exp(i phase), apart from a slow trend."""
    mean: np.ndarray
    seen: np.ndarray


def measure_swing(footage: Footage, frames: np.ndarray, phase: np.ndarray) -> Swing:
    """`phase` is the loop's in each of the rising `frames`, which may repeat."""
    waves, slow = np.column_stack([np.cos(phase), np.sin(phase)]), np.vander(frames / frames[-1], 3)
    weights = np.column_stack([waves - slow @ np.linalg.lstsq(slow, waves)[0], np.ones(len(frames))])
    weights = (weights * PARTS / len(frames)).astype(np.float32)

    def add_up(rows: np.ndarray) -> np.ndarray:
        """The sums for the cosine, the sine and the mean, and the count of missing frames."""
        sums = np.zeros((4, *footage.mean.shape), np.float32)
        for chunk in chunks(footage.movie, frames[rows[0]], frames[rows[-1]] + 1):
            here = rows[(frames[rows] >= chunk.start) & (frames[rows] < chunk.stop)]
            if here.size:
                checkpoint()
                change, missing = (each[frames[here] - chunk.start] for each in footage.changes(chunk))
                sums[:3] += np.tensordot(weights[here], change, (0, 0))
                sums[3] += missing.sum(axis=0, dtype=np.uint16)
        return sums

    split = np.array_split(np.arange(len(frames)), min(PARTS, len(frames)))
    parts = np.empty((len(split), *footage.mean.shape), np.complex64)
    drift, missing = np.zeros((2, *footage.mean.shape), np.float32)
    for part, sums in zip(parts, parallel_map(add_up, split, DOING), strict=True):
        part.real, part.imag = sums[:2]
        drift += sums[2] / PARTS
        missing += sums[3]
    for part, rows in zip(parts, split, strict=True):
        part -= complex(*weights[rows, :2].sum(axis=0)) * drift
    mean = (footage.mean - footage.mean.mean() + drift).astype(np.float32)
    return Swing(parts, mean, missing <= max(MOST_MISSING * len(frames), np.median(missing)))
