"""The diagrams of a comparison, as distances, curves and images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from . import curves
from .distances import Bars, bars_of, bottleneck, coordinates, lengths, pairwise, wasserstein

PIXELS = 24
WASSERSTEIN = "Wasserstein distance"
BOTTLENECK = "bottleneck distance"


@dataclass(frozen=True, eq=False)
class Shapes:
    distances: dict[str, np.ndarray]
    """Between whole diagrams: bars are matched within H0 and within H1."""
    curves: dict[str, tuple[np.ndarray, np.ndarray]]
    """A grid of scales, and samples x grid points."""
    images: np.ndarray
    """Of H1: samples x lengths x births."""
    image_reach: float
    """The birth and the length at the images' far edges."""

    def measures(self) -> dict[str, np.ndarray]:
        """Each as samples x values, for testing."""
        return (
            {name: coordinates(matrix) for name, matrix in self.distances.items()}
            | {name: values for name, (_, values) in self.curves.items()}
            | {"persistence image": self.images.reshape(len(self.images), -1)}
        )


def describe(diagrams: Sequence[np.ndarray]) -> Shapes:
    pieces, loops = ([bars_of(diagram, dimension) for diagram in diagrams] for dimension in (0, 1))

    def both(measure: Callable[[Bars, Bars], float], name: str) -> list[np.ndarray]:
        return [pairwise(measure, bars, bars, f"Measuring each {name}") for bars in (pieces, loops)]

    distances = {
        WASSERSTEIN: np.hypot(*both(wasserstein, WASSERSTEIN)),
        BOTTLENECK: np.maximum(*both(bottleneck, BOTTLENECK)),
    }
    near, far = curves.scale_grid(pieces), curves.scale_grid(loops)
    lines = {
        "landscape": (far, curves.landscapes(loops, far)[:, : len(far)]),
        "smooth persistence curve": (far, curves.smooth_curves(loops, far)),
        "Betti curve of loops": (far, curves.betti_curves(loops, far)),
        "Betti curve of pieces": (near, curves.betti_curves(pieces, near)),
    }
    reach = 1.1 * far[-1]
    images = [curves.persistence_image(curves.places(bars) / reach, lengths(bars), PIXELS) for bars in loops]
    return Shapes(distances, lines, np.array(images, float), reach)
