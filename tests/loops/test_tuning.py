import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from napari_gsth.loops.tuning import discovery_level, variance_explained


@given(st.integers(0, 999))
def test_the_discovery_level_keeps_what_scipys_benjamini_hochberg_keeps(seed):
    p_values = np.random.default_rng(seed).random(30) ** 3
    kept = p_values <= discovery_level(p_values, 0.05)
    assert kept.tolist() == (false_discovery_control(p_values) <= 0.05).tolist()


def test_a_phase_explains_nothing_of_noise_however_few_the_frames():
    noise = np.random.default_rng(0).normal(size=(60, 200))  # fitted to itself, it would be a quarter
    assert variance_explained(noise, np.arange(60) * 0.47) == 0


def test_a_phase_that_goes_to_and_fro_explains_its_share():
    rng = np.random.default_rng(0)
    phase = np.cumsum(rng.normal(0, 0.4, 4000))
    signals = np.cos(phase[:, None] - np.arange(20)) + rng.normal(0, np.sqrt(0.5), (4000, 20))
    assert variance_explained(signals, phase) == pytest.approx(0.5, abs=0.02)


def test_a_ripple_is_not_credited_with_the_events_that_interrupt_it():
    phase, event = np.arange(1000) * 0.3, np.arange(1000) % 100 < 20
    signals = np.where(event, 10, np.cos(phase))[:, None]
    phase[event] = np.nan
    assert variance_explained(signals, phase) == pytest.approx(0.8 * 0.5 / signals.var(), rel=0.05)
    assert variance_explained(signals, phase, rests=True) > 0.99
