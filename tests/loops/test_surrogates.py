import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import kurtosis

from napari_gsth.loops.high_pass import UNFILTERED
from napari_gsth.loops.surrogates import Surrogates


def draws(components, count=20):
    surrogates = Surrogates(components, [(0, len(components))], UNFILTERED)
    return np.array([surrogates.draw(np.random.default_rng(seed)) for seed in range(count)])


def memory(series, lag):
    return np.mean(series[..., lag:] * series[..., :-lag]) / np.mean(series**2)


def test_surrogates_keep_the_size_memory_and_tails_of_transients():
    rng = np.random.default_rng(0)
    trace = lfilter([1], [1, -0.8], rng.random(3000) < 0.01) + rng.normal(0, 0.02, 3000)
    copies = draws(trace[:, None])[..., 0]
    assert copies.std() == pytest.approx(trace.std(), rel=0.05)
    assert memory(copies, 3) == pytest.approx(0.8**3, abs=0.07)
    assert kurtosis(copies, axis=None) == pytest.approx(kurtosis(trace), rel=0.3)


def test_surrogates_lose_rhythm_and_order():
    angle = 2 * np.pi * np.arange(1000) / 40
    wave = np.column_stack([np.cos(angle), np.sin(angle)]) + np.random.default_rng(0).normal(
        0, 0.1, (1000, 2)
    )
    copies = draws(wave)
    assert abs(memory(copies[..., 0], 40)) < 0.15
    assert abs(np.mean(copies[:, 10:, 1] * copies[:, :-10, 0])) < 0.05
