"""Copies of a recording in which nothing recurs.

Each component is modelled as random innovations passed through a causal filter, whose spectrum is the
component's own without its peaks. Shuffling the innovations, all components' together, keeps which components
move together, how rare and large their transients are, and how slowly they fade.
It destroys any rhythm, and any order in which cells fire.
"""

import numpy as np
from scipy import fft
from scipy.optimize import isotonic_regression

from .high_pass import HighPass
from .laps import Stretches

# A rhythm also has little power below it, and would pass for filtered noise if the fitted knee were kept.
# At a third of it, noise that lost its baseline is still matched, and rhythms stay as easy to find.
KNEE_SHARE = 1 / 3

# A sharp filter makes each transient ring, for longer than surrogates do. In simulations with an ideal
# filter, noise scored up to this many times what its surrogates did, and planted loops two to seven times.
RINGING = 1.8


class Surrogates:
    """Draws surrogates of frames x components that have been through the high-pass filter `high_pass`."""

    def __init__(self, components: np.ndarray, stretches: Stretches, high_pass: HighPass) -> None:
        components = _joined(components, stretches)
        self._frames = frames = len(components)
        self.shortfall = 1.0 if high_pass.edge_frames is None else RINGING
        """How many times higher than a surrogate a recording may score although nothing recurs in it."""
        # Mirroring avoids the jump from the last frame to the first, which would resemble fast noise.
        spectrum = fft.rfft(np.vstack([components, components[::-1]]), axis=0)
        gain = high_pass.at(fft.rfftfreq(2 * frames))[:, None]
        response = _minimum_phase(_broad_shape(np.abs(spectrum) ** 2 / gain) * gain)
        innovations = fft.irfft(spectrum / response, axis=0)[:frames]
        self._innovations = np.ascontiguousarray(_uncorrelated(innovations).T, np.float32)
        self._length = fft.next_fast_len(2 * frames, real=True)
        impulse = fft.irfft(response, axis=0)[:frames].T
        self._response = fft.rfft(impulse, self._length).astype(np.complex64)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        # The innovations beyond the recording's length are its past, so that it does not start from rest.
        shuffles = [rng.permutation(self._frames) for _ in range(0, self._length, self._frames)]
        spectrum = fft.rfft(self._innovations.take(np.concatenate(shuffles)[: self._length], axis=1))
        spectrum *= self._response
        return fft.irfft(spectrum, self._length)[:, : self._frames].T


def _joined(components: np.ndarray, stretches: Stretches) -> np.ndarray:
    """The components with no step between stretches, which surrogates would scatter about as noise."""
    joined = components.copy()
    for start, stop in stretches[1:]:
        joined[start:stop] += joined[start - 1] - joined[start]
    return joined - joined.mean(0)


def _uncorrelated(innovations: np.ndarray) -> np.ndarray:
    """The nearest uncorrelated innovations. Shared ones through filters of unequal delay make an order."""
    centred = innovations - innovations.mean(0)
    left, _, right = np.linalg.svd(centred, full_matrices=False)
    return left @ right * np.linalg.norm(centred, axis=0)


def _broad_shape(power: np.ndarray) -> np.ndarray:
    """Spectra that only fall, apart from the gentle rise that subtracting a running baseline leaves."""
    squares = np.arange(len(power))[:, None].clip(1) ** 2.0

    def with_knee(knee: np.ndarray | float) -> np.ndarray:
        high_pass = squares / (squares + np.square(knee))
        return _without_peaks(power / high_pass) * high_pass

    knees = np.append(0, 2 ** np.arange(2, np.log2(len(power) / 4)))
    misfits = [(np.log(shape) + power / shape)[1:-1].sum(0) for shape in map(with_knee, knees)]  # Whittle's
    return with_knee(KNEE_SHARE * knees[np.argmin(misfits, axis=0)])


def _without_peaks(power: np.ndarray) -> np.ndarray:
    """The nearest non-increasing spectra. The mean and the highest frequency, both 0, are filled in."""
    inner = power[1:-1]
    falling = np.column_stack([isotonic_regression(column, increasing=False).x for column in inner.T])
    # An isotonic fit dives at its very end, and dividing by that would blow up one frequency.
    floor = inner[-max(len(inner) // 8, 1) :].mean(0) / 2 + 1e-14 * inner.mean() + np.finfo(float).tiny
    return np.pad(np.maximum(falling, floor), ((1, 1), (0, 0)), mode="edge")


def _minimum_phase(power: np.ndarray) -> np.ndarray:
    """The causal filter with this spectrum that responds soonest, as an indicator does."""
    cepstrum, half = fft.irfft(np.log(power) / 2, axis=0), len(power) - 1
    cepstrum[1:half] *= 2
    cepstrum[half + 1 :] = 0
    return np.exp(fft.rfft(cepstrum, axis=0))
