"""The images in which cells are sought: the anatomy, and the activity where a movie is long enough."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...progress import parallel_map
from ..summary import MIN_SAMPLES, Summary
from .roundness import find_spots

# The activity image varies from pixel to pixel by about this share of one sample's noise.
ACTIVITY_NOISE = 0.5
# For Gaussian noise: standard deviations in the mean size of (a - b - c + d) over a square of pixels.
_SIGMAS_IN_CHECKER = np.sqrt(np.pi / 2) / 2


@dataclass(frozen=True)
class View:
    """A float32 ZYX image, and the standard deviation of each pixel's noise."""

    image: np.ndarray
    noise: np.ndarray


def views_of(summary: Summary) -> list[View]:
    """The anatomy, then the activity: rare events show in the peak, and frequent ones in the correlation."""
    mean, correlation, peak, noise = (
        image.reshape(-1, *image.shape[-2:]).astype(np.float32)
        for image in (summary.mean, summary.correlation, summary.peak, summary.noise)
    )
    if summary.samples < MIN_SAMPLES:
        checker = np.abs(np.diff(np.diff(mean, axis=1, append=mean[:, -1:]), axis=2, append=mean[..., -1:]))
        return [View(mean, np.full_like(mean, _SIGMAS_IN_CHECKER * checker.mean()))]
    correlation = correlation.clip(0, 0.999)
    shared = noise * np.sqrt(correlation / (1 - correlation))
    return [View(mean, noise / summary.samples**0.5), View(peak + 2 * shared, ACTIVITY_NOISE * noise)]


def search(views: Sequence[View], radii: Collection[float], doing: str | None) -> np.ndarray:
    """The spots of these radii in every plane of every view."""

    def spots_in(task: tuple[int, int, float]) -> np.ndarray:
        view, plane, radius = task
        spots = find_spots(views[view].image[plane], views[view].noise[plane], radius)
        spots["view"], spots["plane"] = view, plane
        return spots

    tasks = list(product(range(len(views)), range(len(views[0].image)), radii))
    return np.concatenate(list(parallel_map(spots_in, tasks, doing)))
