import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, sosfiltfilt

from napari_gsth.loops.high_pass import UNFILTERED, estimate_high_pass


def cut_of(signals):
    left, sizes, _ = np.linalg.svd(signals - signals.mean(0), full_matrices=False)
    return estimate_high_pass(signals, left * sizes, [(0, len(signals))])


@given(period=st.floats(10, 100), seed=st.integers(0, 99))
def test_the_edge_of_a_filter_is_found(period, seed):
    noise = np.random.default_rng(seed).normal(size=(1000, 40))
    cut = cut_of(sosfiltfilt(butter(4, 1 / period, "high", fs=1, output="sos"), noise, axis=0))
    # Run both ways, the filter leaves half the power at 1.12 times its corner frequency.
    assert cut.edge_frames == pytest.approx(period / 1.12, rel=0.2)


@given(period=st.floats(5, 100), seed=st.integers(0, 99))
def test_a_rhythm_is_not_taken_for_a_filter(period, seed):
    rng = np.random.default_rng(seed)
    angles = 2 * np.pi * np.arange(1000)[:, None] / period + rng.uniform(0, 6, 40)
    assert cut_of(np.sin(angles) ** 3 + rng.normal(0, 0.05, angles.shape)) is UNFILTERED
