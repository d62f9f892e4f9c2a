"""The anatomy of a simulated movie: where the cells lie, and how each one looks through the microscope."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage, sparse

CellShape = Literal["discs", "rings"]

BLUR_PX = 0.7
# Planes lie this many pixels apart, as they do in most stacks.
PLANE_SPACING_PX = 2.0
# Centres stay this many diameters apart, so the nearest cells touch.
MIN_SPACING = 0.95
# In a ring the indicator stays out of the nucleus, which fills this share of the radius.
NUCLEUS_RADIUS = 0.55
NUCLEUS_BRIGHTNESS = 0.25


@dataclass(frozen=True)
class Tissue:
    """A label image, and a sparse pixels x cells matrix of each cell's resting light."""

    labels: np.ndarray
    footprints: sparse.csr_array


def texture(rng: np.random.Generator, shape: tuple[int, ...], width: float | tuple[float, ...]) -> np.ndarray:
    """A smooth random field with mean 0 and standard deviation 1."""
    field = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), width)
    return (field - field.mean()) / (field.std() or 1)


def grow_tissue(
    rng: np.random.Generator,
    shape: tuple[int, ...],
    diameter_px: float,
    cell_shape: CellShape,
    coverage: float,
) -> Tissue:
    """Scatter cells of uneven size, outline and brightness over the field."""
    spacing = np.array([PLANE_SPACING_PX, 1, 1])[-len(shape) :]
    labels, nearest = np.zeros(shape, np.int32), np.ones(shape)
    index = np.arange(labels.size).reshape(shape)
    pixels, lights = [np.empty(0, int)], [np.empty(0)]
    for number, centre in enumerate(_centres(rng, spacing * shape, diameter_px, coverage) / spacing, 1):
        reach = (diameter_px + 2) / spacing
        box = tuple(slice(max(int(c - r), 0), int(c + r) + 1) for c, r in zip(centre, reach, strict=True))
        offsets = (np.stack(np.unravel_index(index[box], shape), axis=-1) - centre) * spacing
        radii = _radii(rng, offsets / (diameter_px / 2))
        labels[box][radii < nearest[box]] = number
        nearest[box] = np.minimum(nearest[box], radii)
        inner = NUCLEUS_BRIGHTNESS if cell_shape == "rings" else 1.0
        light = np.select([radii < NUCLEUS_RADIUS, radii < 1], [inner, 1.0]) * rng.lognormal(0, 0.25)
        light = ndimage.gaussian_filter(light, BLUR_PX / spacing)
        pixels.append(index[box][light > 1e-3])
        lights.append(light[light > 1e-3])
    columns = (
        np.concatenate(lights).astype(np.float32),
        np.concatenate(pixels),
        np.cumsum([*map(len, pixels)]),
    )
    return Tissue(labels, sparse.csc_array(columns, (labels.size, len(pixels) - 1)).tocsr())


def _centres(rng: np.random.Generator, extent: np.ndarray, diameter: float, coverage: float) -> np.ndarray:
    """Random places, each kept if no earlier cell is in the way."""
    size = np.pi * diameter**2 / 4 * (2 * diameter / 3 if len(extent) == 3 else 1)
    centres, count = np.empty((round(coverage * extent.prod() / size), len(extent))), 0
    margin = np.minimum(diameter / 3, extent / 3)
    for place in rng.uniform(margin, extent - 1 - margin, (30 * len(centres), len(extent))):
        if count == len(centres):
            break
        if (np.square(centres[:count] - place).sum(axis=1) > (MIN_SPACING * diameter) ** 2).all():
            centres[count] = place
            count += 1
    return centres[:count]


def _radii(rng: np.random.Generator, offsets: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the centre, where 1 is the outline: an oval with a few bulges."""
    angle = np.arctan2(offsets[..., -2], offsets[..., -1])
    outline = rng.lognormal(0, 0.08) * np.ones_like(angle)
    for lobes, depth in ((2, 0.14), (3, 0.06), (4, 0.04)):
        outline *= 1 + rng.uniform(0, depth) * np.cos(lobes * angle + rng.uniform(0, 2 * np.pi))
    return np.linalg.norm(offsets, axis=-1) / outline
