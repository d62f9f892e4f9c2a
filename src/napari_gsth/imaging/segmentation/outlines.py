"""From the centres of cells to their outlines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import ndimage

from ...progress import track
from .views import View

RAYS = 32
# Each ray is read from the centre to this many radii.
_ALONG = np.linspace(0, 1.7, 18)
# The cell's brightness is sought inside this many radii, and its outline outside.
BODY_RADII = 0.6
# A ring in bright neuropil has hardly any outer edge, but its nucleus gives its size.
MAX_RING_RADII = 1.0
# The outline lies this share of the way from the surroundings up to the cell's brightness.
EDGE_LEVEL = 0.45
# A ring is no cell if, at this many radii, better cells own this share of it.
RIM_RADII = 0.85
MAX_RIM_TAKEN = 0.25
# A ray meets an edge if the light falls by this share of what it does along the clearer rays.
MIN_FALL = 0.2
# A disc with no edge along this share of its rays is a piece of the border of something larger.
MAX_OPEN = 0.3
_ANGLES = 2 * np.pi * np.arange(RAYS) / RAYS


@dataclass(frozen=True)
class Outlined:
    """Spots, the distance to the outline along each ray, and the level around each spot in each view."""

    spots: np.ndarray
    radii: np.ndarray
    surroundings: np.ndarray

    def __add__(self, other: "Outlined") -> "Outlined":
        return Outlined(
            np.concatenate([self.spots, other.spots]),
            np.concatenate([self.radii, other.radii]),
            np.concatenate([self.surroundings, other.surroundings]),
        )


def without_gaps(shape: tuple[int, ...], cells: Outlined) -> Outlined:
    """Without the rings that are only the dark gap between other cells, to which their rim belongs."""
    spots = cells.spots
    y, x = along_rays(spots, RIM_RADII * spots["radius"][:, None, None])[..., 0].round().astype(int)
    owners = (
        paint(shape, cells)[spots["plane"][:, None], y.clip(0, shape[1] - 1), x.clip(0, shape[2] - 1)] - 1
    )
    taken = (owners >= 0) & (spots["score"][owners] > spots["score"][:, None])
    kept = ~spots["ring"] | (taken.mean(axis=1) < MAX_RIM_TAKEN)
    return Outlined(spots[kept], cells.radii[kept], cells.surroundings[kept])


def along_rays(spots: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """(y, x) x spots x rays x distances."""
    centres = np.array([spots["y"], spots["x"]])[..., None, None]
    return centres + distances * np.array([np.sin(_ANGLES), np.cos(_ANGLES)])[:, None, :, None]


def outline(views: Sequence[View], spots: np.ndarray) -> Outlined:
    """Outline each spot in the view that showed it. Discs that are open to one side are dropped."""
    radii = np.empty((len(spots), len(views), RAYS))
    surroundings, open_share = np.empty((2, len(spots), len(views)), np.float32)
    for plane in track(np.unique(spots["plane"]).tolist(), None):
        here = spots["plane"] == plane
        for index, view in enumerate(views):
            radii[here, index], surroundings[here, index], open_share[here, index] = _trace(
                view.image[plane], spots[here]
            )
    own = np.arange(len(spots)), spots["view"]
    kept = spots["ring"] | (open_share[own] <= MAX_OPEN)
    return Outlined(spots[kept], radii[own][kept], surroundings[kept])


def _trace(image: np.ndarray, spots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For spots in a 2-D image: outline radii, surrounding level, and the share of rays with no edge."""
    smooth = ndimage.gaussian_filter(image, max(0.1 * np.median(spots["radius"]), 0.5))
    places = along_rays(spots, spots["radius"][:, None, None] * _ALONG)
    profiles = ndimage.map_coordinates(smooth, places, order=1, mode="mirror")
    summit = profiles[..., _ALONG <= BODY_RADII].argmax(axis=2)[..., None]
    beyond = np.arange(len(_ALONG)) >= summit
    high = np.take_along_axis(profiles, summit, axis=2)
    low = np.where(beyond, profiles, np.inf).min(axis=2, keepdims=True)
    outside = beyond & (profiles <= low + EDGE_LEVEL * (high - low))
    radii = _ALONG[outside.argmax(axis=2)] - _ALONG[1] / 2
    radii = np.where(spots["ring"][:, None], radii.clip(max=MAX_RING_RADII), radii)
    # Where nothing is darker than the cell, a neighbour touches it: the other rays give its size.
    fall = (high - low)[..., 0]
    usual = np.median(radii, axis=1, keepdims=True)
    edged = fall > MIN_FALL * np.quantile(fall, 0.75, axis=1, keepdims=True)
    radii = np.where(edged, radii, usual)
    radii = ndimage.median_filter(radii.clip(0.7 * usual, 1.4 * usual), (1, 7), mode="wrap")
    radii = ndimage.uniform_filter1d(radii.clip(BODY_RADII), 3, axis=1, mode="wrap")
    return radii * spots["radius"][:, None], np.quantile(low[..., 0], 0.25, axis=1), 1 - edged.mean(axis=1)


def paint(shape: tuple[int, ...], cells: Outlined, size: float = 1.0) -> np.ndarray:
    """ZYX labels at `size` times the outlines. A pixel inside two goes to the one it is deeper in."""
    labels = np.zeros(shape, np.int32)
    _paint(labels, np.column_stack([cells.spots[axis] for axis in ("plane", "y", "x")]), size * cells.radii)
    return labels


@njit(cache=True, nogil=True)
def _paint(labels: np.ndarray, centres: np.ndarray, radii: np.ndarray) -> None:
    depth = np.ones(labels.shape, np.float32)
    for cell, (plane, cy, cx) in enumerate(centres):
        z, reach = int(plane), radii[cell].max() + 1
        for y in range(max(int(cy - reach), 0), min(int(cy + reach) + 1, labels.shape[1])):
            for x in range(max(int(cx - reach), 0), min(int(cx + reach) + 1, labels.shape[2])):
                ray = round(np.arctan2(y - cy, x - cx) / (2 * np.pi) * RAYS) % RAYS
                share = np.hypot(y - cy, x - cx) / radii[cell, ray]
                if share < depth[z, y, x]:
                    labels[z, y, x], depth[z, y, x] = cell + 1, share
