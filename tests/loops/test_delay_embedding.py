import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from napari_gsth.loops.delay_embedding import LAGS, Embedding, quantile, running_totals
from napari_gsth.loops.evidence import evidence_in


@given(st.lists(st.integers(-5, 5) | st.floats(-5, 5), min_size=1), st.floats(0, 1))
def test_the_quantile_is_the_value_at_that_place_in_the_sorted_list(values, share):
    array = np.array(values, float)
    assert quantile(array, share) == sorted(values)[int(share * (len(values) - 1))]
    assert array.tolist() == values


@pytest.mark.parametrize("frames", [200, 3000])
def test_a_rhythm_with_an_offset_and_a_gap_is_embedded_as_a_circle_at_its_own_pace(frames):
    time = np.arange(frames)
    components = np.column_stack([np.sin(time / 4), np.cos(time / 4), time >= frames // 2]) + 1000
    stretches = [(0, frames // 2), (frames // 2, frames)]
    _, windows, _ = evidence_in(running_totals(components), stretches, [Embedding(24, predictive=False)])
    clear = windows.stretch >= 0
    assert clear.tolist() == (np.abs(windows.centres - (frames // 2 - 0.5)) >= 13).tolist()
    assert not windows.sizes[~clear].any()
    angles = windows.centres[clear][5:-5] / 4
    points = windows.points[clear][5:-5]
    assert points @ points[0] == pytest.approx(np.cos(angles - angles[0]), abs=0.02)


@given(st.integers(0, 2**32 - 1), st.integers(1, 8), st.floats(8, 60))
def test_no_window_is_larger_than_1_once_scaled_and_the_loud_ones_are_1(seed, count, length):
    components = np.random.default_rng(seed).normal(size=(300, count)).cumsum(axis=0)
    _, windows, _ = evidence_in(running_totals(components), [(0, 300)], [Embedding(length, predictive=False)])
    stride = windows.overlap // LAGS
    values = sliding_window_view(windows.series, windows.overlap - stride + 1, axis=1)[..., ::stride]
    sizes = np.linalg.norm(values - values.mean(axis=2, keepdims=True), axis=(0, 2)) * windows.scales
    assert np.quantile(sizes, [0.75, 1]) == pytest.approx(1, abs=1e-3)
    assert (windows.sizes <= sizes + 1e-3).all()
