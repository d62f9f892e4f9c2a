import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.dynamics.baseline_blocks import baseline_block_frames


@given(length=st.integers(20, 120), percentile=st.sampled_from([None, 0, 8, 50]), ratio=st.booleans())
def test_the_blocks_of_a_mean_or_a_percentile_are_found(length, percentile, ratio):
    blocks = np.random.default_rng(length).normal(100, 5, (12, length, 16))
    baseline = blocks.mean(1) if percentile is None else np.percentile(blocks, percentile, axis=1)
    traces = blocks / baseline[:, None] - (not ratio)
    assert baseline_block_frames(traces.reshape(-1, 16)[:-7].round(7)) == length


@pytest.mark.parametrize("noise", [0, 0.02, 0.1, 0.3, 3])
@pytest.mark.parametrize("shape", [np.positive, np.sign, lambda wave: wave.clip(0)])
def test_a_rhythm_has_no_blocks(shape, noise):
    wave = shape(np.sin(2 * np.pi * (np.arange(1000)[:, None] + 0.5) / 40))
    assert baseline_block_frames(wave + np.random.default_rng(0).normal(0, noise, (1000, 20))) is None


def test_deconvolved_events_that_keep_time_have_no_blocks():
    events = (np.arange(2000)[:, None] - np.arange(20)) % 30 == 0
    assert baseline_block_frames(events * np.random.default_rng(0).lognormal(size=events.shape)) is None
