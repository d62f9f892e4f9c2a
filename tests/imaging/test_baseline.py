import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.imaging import baseline
from napari_gsth.imaging.baseline import DeltaF, delta_f, fill_gaps, quality

FRAMES = np.arange(1200)[:, None]
EVENTS = np.exp(-((FRAMES + np.arange(20)) % 60) / 4)


@given(st.integers(1, 30), st.integers(0, 1000))
def test_gaps_are_filled_as_pandas_interpolates(frames, seed):
    rng = np.random.default_rng(seed)
    traces = rng.choice([1, np.nan, np.inf], (frames, 4), p=[0.7, 0.2, 0.1]) * rng.normal(size=(frames, 4))
    bad = rng.random(frames) < 0.2
    gappy = pd.DataFrame(np.where(bad[:, None] | np.isinf(traces), np.nan, traces))
    expected = gappy.interpolate(limit_direction="both").fillna(0).to_numpy()
    assert fill_gaps(traces, bad) == pytest.approx(expected, abs=1e-5)


def test_delta_f_is_the_planted_change_through_bleaching():
    assert np.abs(delta_f(500 * np.exp(-FRAMES / 900) * (1 + EVENTS)) - EVENTS).max() < 0.1


def test_delta_f_follows_a_step_in_gain():
    error = np.abs(delta_f(np.where(FRAMES < 600, 100, 200) * (1 + EVENTS)) - EVENTS)
    assert error[np.abs(FRAMES[:, 0] - 600) > 60].max() < 0.02


def test_a_longer_window_keeps_a_longer_event():
    trace = 100 + 100.0 * (np.abs(FRAMES - 600) < 200)
    assert delta_f(trace, window_frames=600)[600, 0] == pytest.approx(1)
    assert delta_f(trace, window_frames=100)[600, 0] == pytest.approx(0)


@pytest.mark.parametrize("offset", [0, 0.01, -0.2, -500])
def test_traces_that_rest_near_or_below_zero_are_only_subtracted(offset):
    assert DeltaF.of(EVENTS + offset).levels is None
    assert np.abs(delta_f(EVENTS + offset) - EVENTS).max() < 0.02


def test_a_dark_cell_among_bright_ones_shares_their_unit():
    traces = 100 * (1 + EVENTS)
    traces[:, 0] -= 130
    assert DeltaF.of(traces).levels is not None
    assert np.abs(delta_f(traces) - EVENTS).max() < 0.02


@given(st.integers(1, 200), st.floats(-1e4, 1e4), st.sampled_from([0, 1e-6, 1, 1e4]))
def test_any_table_gives_finite_results(frames, level, spread):
    traces = np.random.default_rng(0).normal(level, spread, (frames, 3))
    assert np.isfinite(delta_f(traces)).all()
    assert (np.abs(quality(delta_f(traces)) - 0.5) <= 0.5).all()


def test_column_blocks_do_not_change_the_result(monkeypatch):
    traces = np.random.default_rng(0).normal(100, 1, (200, 50))
    whole = delta_f(traces)
    monkeypatch.setattr(baseline, "BLOCK_VALUES", 1)
    assert np.array_equal(delta_f(traces), whole)


def test_quality_is_the_share_of_variance_that_is_signal():
    noise, signal = np.random.default_rng(0).normal(size=(1200, 1)), np.sqrt(2) * np.sin(FRAMES / 8)
    bleaching = 100 * np.exp(-FRAMES / 5000)
    traces = np.hstack([signal, signal + noise, noise, noise + bleaching, 0 * noise + 5])
    assert quality(delta_f(traces)) == pytest.approx([1, 0.5, 0, 0, 0], abs=0.1)


@pytest.mark.parametrize("photons", [3, 5, 500])
def test_a_few_photons_a_frame_give_the_same_unit_as_many(photons):
    burst = (np.arange(1000) % 100 < 20)[:, None] * np.ones(30)
    change = delta_f(np.random.default_rng(0).poisson(photons * (1 + 2 * burst)))
    assert change[burst > 0].mean() - change[burst == 0].mean() == pytest.approx(2, rel=0.4)


def test_signal_to_noise_counts_standard_deviations():
    noise = np.random.default_rng(0).normal(0, 0.1, (5000, 1))
    traces = np.hstack([noise, noise + (np.arange(5000) % 500 < 10)[:, None], 0 * noise])
    assert baseline.signal_to_noise(traces) == pytest.approx([2.33, 10, 0], rel=0.06)


@given(st.integers(0, 1000))
def test_a_part_of_delta_f_is_that_part_of_the_whole(seed):
    rng = np.random.default_rng(seed)
    traces = rng.normal(100, 5, (300, 30)).astype(np.float32)
    traces[:, 7] -= 100
    change, whole = DeltaF.of(traces), delta_f(traces)
    frames, cells = rng.random(300) < 0.5, rng.permutation(30)[:9]
    assert np.array_equal(change[frames, cells], whole[frames][:, cells])
    assert np.array_equal(change[50:, 6:8], whole[50:, 6:8])
