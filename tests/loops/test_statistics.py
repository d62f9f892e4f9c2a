"""Each statistic of a phase whose value can be worked out by hand."""

import numpy as np
import pytest
from numba import njit

from napari_gsth.loops.delay_embedding import LAGS, Windows
from napari_gsth.loops.laps import TURN
from napari_gsth.loops.longest_bar import CircularCoordinate
from napari_gsth.loops.statistics import KINETIC_ROUNDNESS, PACE_TOLERANCES, STRAY_LAPS, loop_statistics

PERIOD = 2 * LAGS
compiled_statistics = njit(lambda windows, circle: loop_statistics(windows, circle))


def clock(laps):
    return TURN * np.arange(laps * PERIOD) / PERIOD


def statistics(phase, minor_axis=1.0, trial=None, sign=1):
    """Of two components that go round an ellipse, each window holding one lap of it."""
    ahead = np.append(phase, phase[-1] + TURN * np.arange(1, PERIOD - 1) / PERIOD)
    series = np.array([np.cos(ahead), minor_axis * np.sin(ahead)], np.float32)
    rows, ones = np.arange(len(phase)), np.ones(len(phase), np.float32)
    windows = Windows(
        np.empty((0, 4)), rows + 1.0, rows + 0.0, rows // (trial or len(rows)), series, ones, PERIOD, False
    )
    return np.array(compiled_statistics(windows, CircularCoordinate(rows, sign * phase % TURN, rows >= 0)))


@pytest.mark.parametrize("laps", [6, 40])
def test_each_lap_of_a_clock_adds_the_log_likelihood_ratio_of_an_exact_pace(laps):
    # A normal density at its peak, over the uniform density of a random phase.
    ratio = STRAY_LAPS + (1 - STRAY_LAPS) * TURN / (np.sqrt(TURN) * min(PACE_TOLERANCES))
    assert statistics(clock(laps))[0] == pytest.approx(np.sqrt((laps - 2) * np.log(ratio)), rel=1e-4)


@pytest.mark.parametrize("laps", [6, 40])
def test_a_clock_agrees_with_itself_in_every_pair_of_laps(laps):
    pairs = (laps - 1) + (laps - 2) + (laps - 3)
    assert statistics(clock(laps))[1] == pytest.approx(pairs / np.sqrt(laps), rel=1e-4)


def test_diffusion_of_the_phase_lowers_its_autocorrelation_as_a_normal_characteristic_function():
    phase = clock(4000) + np.cumsum(np.random.default_rng(0).normal(0, 0.15, 4000 * PERIOD))
    expected = np.exp(-(0.15**2) * PERIOD * np.arange(1, 4) / 2).sum() * np.sqrt(4000)
    assert statistics(phase)[1] == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("minor_axis", [0, 0.1, 0.5, 1])
def test_order_is_the_roundness_of_the_ellipse_beyond_what_kinetics_give(minor_axis):
    angle = clock(1) + np.pi / LAGS
    sizes = np.hypot(np.cos(angle), minor_axis * np.sin(angle)) * np.hypot(
        np.sin(angle), minor_axis * np.cos(angle)
    )
    expected = max(minor_axis / sizes.mean() - KINETIC_ROUNDNESS, 0) * np.sqrt(25)
    assert statistics(clock(25), minor_axis)[2] == pytest.approx(expected, abs=0.01)


def test_the_direction_of_the_phase_does_not_matter():
    assert statistics(clock(10), sign=-1) == pytest.approx(statistics(clock(10)), rel=1e-3)


def test_a_phase_that_goes_to_and_fro_has_no_evidence():
    assert not statistics(4 * np.sin(clock(50) / 4)).any()


def test_no_lap_is_timed_across_a_pause():
    pace, autocorrelation, order = statistics(clock(30), trial=PERIOD)
    assert (pace, autocorrelation) == (0, 0)
    assert order > 0
