"""What the detector sees of a movie: its summary images at a standard scale, free of units and shading."""

import numpy as np
from scipy import sparse

from ..pixels import box_mean
from ..summary import MIN_SAMPLES, Summary

# Images are resampled so that the cells sought have this radius in pixels.
RADIUS = 5
# Contrast is measured against what is usual within this reach, so dim cells show as well as bright ones.
NEARBY = 2 * RADIUS
# Without a floor, at this share of the plane's mean contrast, the faintest ripple would count.
LEAST_CONTRAST = 0.05
# For Gaussian noise: standard deviations in the mean size of (a - b - c + d) over a square of pixels.
_SIGMAS_IN_CHECKER = np.sqrt(np.pi / 2) / 2


def plane_images(summary: Summary) -> np.ndarray:
    """Planes x 5 x rows x columns: anatomy and its noise, activity and its noise, and local correlation.

    Rare events show in a pixel's peak and frequent ones in its correlation, so the activity has both.
    """
    mean, correlation, peak, noise = (
        image.reshape(-1, *image.shape[-2:]).astype(np.float32)
        for image in (summary.mean, summary.correlation, summary.peak, summary.noise)
    )
    if summary.samples < MIN_SAMPLES:
        checker = np.abs(np.diff(np.diff(mean, axis=1, append=mean[:, -1:]), axis=2, append=mean[..., -1:]))
        nothing = np.zeros_like(mean)
        return np.stack([mean, nothing + _SIGMAS_IN_CHECKER * checker.mean(), *[nothing] * 3], 1, dtype="f4")
    correlation = correlation.clip(0, 0.999)
    shared = noise * np.sqrt(correlation / (1 - correlation))
    return np.stack([mean, noise / summary.samples**0.5, peak + 2 * shared, noise, correlation], 1)


def view(images: np.ndarray, spacing: float) -> np.ndarray:
    """Rows x columns x 5, from one plane's images read every `spacing` pixels.

    The channels are the local contrast of the anatomy and how far it exceeds the noise, the same
    for the activity, and the correlation.
    """
    blur = max(spacing, 1) / 2
    rows, columns = (_resampling(side, spacing, blur) for side in images.shape[1:])
    scaled = np.array([rows @ (columns @ image.T).T for image in images])
    signal, noise = scaled[[0, 2]], scaled[[1, 3]] / np.float32(2 * np.sqrt(np.pi) * blur)
    detail = signal - _nearby(signal)
    # A mean of roots, and a step towards the local median, keep a bright cell from hiding its neighbours.
    contrast = _nearby(np.sqrt(np.abs(detail))) ** 2
    detail -= _nearby(detail.clip(-2 * contrast, 2 * contrast))
    rounding = 1e-6 * np.abs(signal).max(axis=(1, 2), keepdims=True) + 1e-30
    unit = contrast + _nearby(noise) + LEAST_CONTRAST * contrast.mean(axis=(1, 2), keepdims=True) + rounding
    return np.stack([*np.arcsinh(detail / unit), *(contrast / unit), scaled[4]], axis=-1)


def _nearby(images: np.ndarray) -> np.ndarray:
    return box_mean(box_mean(images, NEARBY), NEARBY)


def _resampling(side: int, spacing: float, blur: float) -> sparse.csr_array:
    """A matrix that blurs an axis and reads it every `spacing` pixels, an even number of times."""
    places = np.arange(int((side - 1) / spacing) // 2 * 2 + 2)[:, None] * spacing
    reach = int(3 * blur + 1)
    pixels = np.round(places).astype(int) + np.arange(-reach, reach + 1)
    weights = np.exp(-0.5 * ((pixels - places) / blur) ** 2)
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    starts = np.arange(len(places) + 1) * pixels.shape[1]
    return sparse.csr_array((weights.ravel(), pixels.clip(0, side - 1).ravel(), starts), (len(places), side))
