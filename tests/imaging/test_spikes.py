import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import toeplitz
from scipy.optimize import nnls
from scipy.signal import lfilter

from napari_gsth.errors import InputError
from napari_gsth.imaging.spikes import infer_spikes, typical_decay


@given(st.integers(0, 99), st.floats(0.12, 30))
def test_it_is_scipys_non_negative_least_squares(seed, decay):
    trace = np.random.default_rng(seed).normal(0.5, 1, 80)
    expected = nnls(np.tril(toeplitz(np.exp(-np.arange(80) / decay))), trace)[0]
    assert infer_spikes(trace[:, None], decay_frames=decay)[1:, 0] == pytest.approx(expected[1:], abs=1e-4)


def test_planted_spikes_and_their_decay_come_back():
    rng = np.random.default_rng(0)
    spikes = rng.poisson(0.02, (6000, 10))
    calcium = lfilter([1], [1, -np.exp(-1 / 7)], spikes, axis=0) + rng.normal(0, 0.15, spikes.shape)
    assert typical_decay(calcium) == pytest.approx(7, rel=0.1)
    assert np.corrcoef(infer_spikes(calcium).ravel(), spikes.ravel())[0, 1] > 0.9


def test_a_single_trace_is_refused():
    with pytest.raises(InputError, match="frames x cells"):
        infer_spikes(np.zeros(100))
