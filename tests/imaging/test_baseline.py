import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from napari_gsth import lazy_table
from napari_gsth.imaging import baseline
from napari_gsth.imaging.baseline import Baseline, delta_f, fill_gaps, quality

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


@given(st.integers(350, 850), st.sampled_from([0.5, 2, np.geomspace(0.5, 2, 20)]))
def test_delta_f_follows_a_step_in_gain_or_focus_at_its_very_frame(frame, gain):
    assert np.abs(delta_f(100 * gain ** (frame <= FRAMES) * (1 + EVENTS)) - EVENTS).max() < 0.05


def test_a_longer_window_keeps_a_longer_event():
    trace = 100 + 100.0 * (np.abs(FRAMES - 600) < 200)
    assert delta_f(trace, window_frames=600)[600, 0] == pytest.approx(1)
    assert delta_f(trace, window_frames=100)[600, 0] == pytest.approx(0)


@pytest.mark.parametrize("offset", [0, 0.01, -0.2, -500])
def test_traces_that_rest_near_or_below_zero_are_only_subtracted(offset):
    assert Baseline.fit(EVENTS + offset).floors is None
    assert np.abs(delta_f(EVENTS + offset) - EVENTS).max() < 0.02


def test_a_dark_cell_among_bright_ones_shares_their_unit():
    traces = 100 * (1 + EVENTS)
    traces[:, 0] -= 130
    assert Baseline.fit(traces).floors is not None
    assert np.abs(delta_f(traces) - EVENTS).max() < 0.02


@given(
    st.tuples(st.integers(1, 200), st.integers(0, 4)),
    st.floats(-1e4, 1e4),
    st.sampled_from([0, 1e-6, 1, 1e4]),
    st.sampled_from([None, 3, 10**6]),
)
def test_any_table_gives_finite_results(shape, level, spread, window_frames):
    change = delta_f(np.random.default_rng(0).normal(level, spread, shape), window_frames=window_frames)
    assert np.isfinite(change).all() and np.isfinite(baseline.signal_to_noise(change)).all()
    assert (np.abs(quality(change) - 0.5) <= 0.5).all()


def test_column_blocks_do_not_change_the_result(monkeypatch):
    traces = np.random.default_rng(0).normal(100, 1, (200, 150))
    whole = delta_f(traces)
    monkeypatch.setattr(lazy_table, "BLOCK_VALUES", 1)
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
    change, whole = Baseline.fit(traces).delta_f, delta_f(traces)
    frames, cells = rng.random(300) < 0.5, rng.permutation(30)[:9]
    assert np.array_equal(change[frames, cells], whole[frames][:, cells])
    assert np.array_equal(change[50:, 6:8], whole[50:, 6:8])


def noisy(change, bleaching_frames=4000):
    """Cells of uneven brightness that by default bleach by a quarter."""
    rng = np.random.default_rng(0)
    return (
        rng.uniform(200, 600, 20)
        * np.exp(-FRAMES / bleaching_frames)
        * rng.normal(1 + change, 0.03, (1200, 20))
    )


def during(start, stop):
    return (start <= FRAMES) & (stop > FRAMES)


@pytest.mark.parametrize("responding", [1, 10, 20])
@pytest.mark.parametrize(("start", "stop"), [(300, 900), (155, 1000), (900, 1200)])
def test_a_long_response_keeps_its_size(responding, start, stop):
    sizes = np.random.default_rng(1).uniform(0.5, 2, 20) * (np.arange(20) < responding)
    planted = sizes * during(start, stop) * (1 - np.exp(-np.abs(FRAMES - start) / 10))
    error = ndimage.uniform_filter1d(delta_f(noisy(planted)) - planted, 20, axis=0)
    # The bleaching under a response that never ends is unknown.
    assert np.abs(error / (1 + planted)).max() < (0.15 if stop == 1200 else 0.08)


def test_a_long_response_stays_in_a_table_that_is_already_delta_f():
    planted = np.linspace(0.2, 1, 20) * during(400, 1200)
    table = np.random.default_rng(0).normal(planted, 0.03)
    assert delta_f(table)[500:].mean(axis=0) == pytest.approx(planted[-1], abs=0.04)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda light: np.where(during(600, 1200), 1.5 * light - 50, light),
        lambda light: light + 200 * during(300, 900),
        lambda light: light * np.linspace(0.5, 1.5, 20) ** during(600, 1200),
        lambda light: light * (1 + np.linspace(0.3, 1, 20) * FRAMES / 1200),
        lambda light: light * np.linspace(0.4, 0.8, 20) ** during(200, 600),
    ],
    ids=["gain", "room light", "focus", "drift", "the end of a long dip"],
)
def test_a_lasting_change_that_the_microscope_makes_is_no_response(spoil):
    assert np.abs(np.median(delta_f(spoil(noisy(0)))[650:850], axis=0)).max() < 0.08


@given(st.integers(200, 800), st.integers(30, 250))
def test_a_dip_is_negative(start, length):
    change = delta_f(noisy(-0.3 * during(start, start + length), np.inf))
    assert change[start : start + length].mean(axis=0) == pytest.approx(-0.3, abs=0.05)
    assert np.abs(change[start + length :][:20].mean(axis=0)).max() < 0.05
