import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from napari_gsth.topology.delays import delay_windows


@given(lags=st.integers(1, 6), stride=st.integers(1, 4), centring=st.floats(0, 1))
def test_the_windows_are_numpys_less_a_share_of_their_mean(lags, stride, centring):
    series = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32)
    expected = sliding_window_view(series, (lags - 1) * stride + 1, axis=0)[..., ::stride]
    expected = (
        (expected - centring * expected.mean(2, keepdims=True)).swapaxes(1, 2).reshape(len(expected), -1)
    )
    found = delay_windows(series, np.arange(len(expected)), stride * np.arange(lags), centring)
    np.testing.assert_allclose(found, expected, atol=1e-5)
