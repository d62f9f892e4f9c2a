import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.special import ndtr

from napari_gsth.dynamics.transients import FAINT, find_transients, haar


def planted(decay=6.0, noise=0.1, frames=1200, cells=40):
    rng = np.random.default_rng(0)
    firings = np.zeros((frames, cells))
    rows = (np.arange(1, 6)[:, None] * frames // 6 + rng.integers(-frames // 16, frames // 16, (5, cells))).T
    firings[rows, np.arange(cells)[:, None]] = 1
    return lfilter([1], [1, -np.exp(-1 / decay)], firings, axis=0) + rng.normal(0, noise, firings.shape), rows


def test_the_rise_is_the_mean_after_less_the_mean_before():
    line = np.random.default_rng(0).normal(size=(1, 40))
    for scale in (1, 2, 3, 6):
        rises = haar(line, [(0, 40)], scale)[1]
        assert rises[0, 20] == pytest.approx(
            line[0, 20 : 20 + scale].mean() - line[0, 20 - scale : 20].mean()
        )


def test_each_transient_is_found_at_its_frame_with_its_size():
    traces, rows = planted(decay=20, noise=0.05)
    found = find_transients(traces, [(0, len(traces))])
    assert found.row[found.height > 6].tolist() == rows.ravel().tolist()
    assert np.median(found.size[found.height > 6]) == pytest.approx(1, abs=0.15)


def test_slow_noisy_transients_get_a_longer_scale_and_are_still_found():
    traces, rows = planted(decay=60, noise=0.6, frames=6000)
    found = find_transients(traces, [(0, len(traces))])
    assert found.scale >= 8
    hits = [abs(found.row[found.cell == cell][:, None] - own).min(0) <= 8 for cell, own in enumerate(rows)]
    assert np.mean(hits) > 0.8


def test_white_noise_reaches_the_threshold_as_often_as_theory_says():
    noise = np.random.default_rng(1).normal(size=(1000, 200))
    assert len(find_transients(noise, [(0, 1000)]).cell) / noise.size == pytest.approx(ndtr(-FAINT), rel=0.35)


def test_a_step_between_two_stretches_is_no_transient():
    traces = np.random.default_rng(2).normal(size=(400, 5)) + 30 * (np.arange(400) >= 200)[:, None]
    assert find_transients(traces, [(0, 400)]).height.max() > 10
    assert find_transients(traces, [(0, 200), (200, 400)]).height.max(initial=0) < 5


def test_stretches_shorter_than_the_scale_are_no_noisier_than_a_long_one():
    noise = np.random.default_rng(3).standard_normal((50, 600), np.float32)
    rises = haar(noise, [(0, 400), *((start, start + 2) for start in range(400, 600, 2))], 16)[1]
    assert rises[:, 400:].std() <= rises[:, :400].std()


@pytest.mark.parametrize(
    "lamp", [np.sin(np.arange(1200) / 4), np.arange(1200) % 70 < 15, np.arange(1200) % 199 == 9]
)
def test_a_lamp_neither_adds_transients_nor_hides_any(lamp):
    traces, rows = planted()
    found = find_transients(traces + 5 * np.outer(lamp, np.linspace(0.6, 1.4, 40)), [(0, 1200)])
    assert found.lit
    assert found.row[found.height > 5].tolist() == pytest.approx(rows.ravel().tolist(), abs=1)


@given(st.integers(-20, 20), st.floats(-3, 3))
def test_the_unit_of_the_traces_plays_no_part(power, offset):
    traces = planted(frames=240, cells=4)[0]
    plain, scaled = (find_transients(one, [(0, 240)]) for one in (traces, (traces + offset) * 2.0**power))
    assert scaled.row.tolist() == plain.row.tolist()
