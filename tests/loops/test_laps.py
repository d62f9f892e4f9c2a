import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.loops.laps import TURN, count_laps


@given(st.floats(4, 80), st.floats(0, 6))
def test_an_even_phase_gives_its_period_and_laps(period, offset):
    laps = count_laps((offset + TURN * np.arange(500) / period) % TURN, [(0, 500)])
    assert laps.period_frames == pytest.approx(period)
    assert laps.count == pytest.approx(499 / period)
    assert laps.regularity == pytest.approx(1)


def test_pauses_lower_the_regularity_but_not_the_period():
    pauses = np.random.default_rng(0).exponential(60, 30).astype(int)
    phase = np.concatenate([np.append(np.arange(0.5, 20) * TURN / 20, [np.nan] * pause) for pause in pauses])
    laps = count_laps(phase, [(0, len(phase))])
    assert (laps.period_frames, laps.count) == pytest.approx((20, 30), abs=0.1)
    assert laps.regularity < 0.7
    assert laps.interval_frames == pytest.approx(20 + pauses.mean(), rel=0.05)


def test_no_lap_spans_two_stretches():
    laps = count_laps(TURN * np.arange(0.5, 100) / 10 % TURN, [(0, 45), (45, 100)])
    assert laps.whole == [(start, start + 10) for start in (10, 20, 30, 50, 60, 70, 80)]


def test_stretches_that_hold_one_whole_lap_each_show_their_regularity():
    phase = np.tile(TURN * np.arange(5.5, 25) / 10 % TURN, 4)
    assert count_laps(phase, [(start, start + 20) for start in range(0, 80, 20)]).regularity == pytest.approx(
        1
    )
