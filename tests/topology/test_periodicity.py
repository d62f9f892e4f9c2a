import numpy as np
import pytest

from napari_gsth import InputError, periodicity
from napari_gsth.lazy_table import LazyTable
from napari_gsth.topology.periodicity import sliding_windows


def sine(period, frames=800):
    return np.sin(2 * np.pi * np.arange(frames) / period)


@pytest.mark.parametrize(
    "signal", [sine(40), sine(5), sine(20, 70), 1e-9 * sine(33) + 1e-10 * np.arange(800)]
)
def test_one_sine_is_a_circle(signal):
    periodic, quasi_periodic = periodicity(signal)
    assert periodic > 0.9
    assert quasi_periodic < 0.02


@pytest.mark.parametrize("ratio", [np.sqrt(2), np.pi, (1 + np.sqrt(5)) / 2])
def test_two_incommensurate_sines_are_a_torus(ratio):
    periodic, quasi_periodic = periodicity(sine(40) + sine(40 / ratio))
    assert quasi_periodic > 0.3
    assert periodic < 1 / np.sqrt(2)  # each of the torus's circles has that radius


@pytest.mark.parametrize("harmonic", [2, 3])
def test_a_harmonic_is_no_second_rhythm(harmonic):
    periodic, quasi_periodic = periodicity(sine(60) + sine(60 / harmonic))
    assert periodic > 0.65
    assert quasi_periodic < 0.1


def test_a_movie_is_scored_by_all_its_pixels():
    rng = np.random.default_rng(0)
    spots, noise = rng.random((2, 12, 12)), rng.normal(size=(800, 12, 12))
    one, two = (sine(period)[:, None, None] * spot for period, spot in zip((25, 43.3), spots, strict=True))
    assert periodicity((100 + 20 * one + noise).astype(np.uint8))[0] > 0.9
    assert periodicity(one + two + 0.3 * noise)[1] > 0.3
    assert max(periodicity(noise)) < 0.2


def test_noise_scores_little_and_a_line_nothing():
    assert max(periodicity(np.random.default_rng(0).normal(size=1000))) < 0.25
    assert periodicity(np.arange(100)) == periodicity(np.ones(100)) == (0, 0)


@pytest.mark.parametrize(
    ("signal", "window", "cause"),
    [(sine(3, 5), None, "at least 12"), ([np.nan] * 50, None, "NaN"), (sine(9, 50), 40, "2 to 25")],
)
def test_bad_signals_are_refused(signal, window, cause):
    with pytest.raises(InputError, match=cause):
        periodicity(signal, window)


def test_a_faint_rhythm_on_steep_trends_is_found_in_a_wide_table_that_is_never_read_whole():
    rng, frames, cells = np.random.default_rng(0), 600, 4000
    rhythm = 0.3 * np.sin(np.arange(frames)[:, None] / 5 + rng.uniform(0, 6, cells))
    table = rhythm + rng.normal(size=rhythm.shape) + np.arange(frames)[:, None] * rng.normal(size=cells)

    def part(rows, columns):
        assert table[rows, columns].size < table.size / 4
        return table[rows, columns]

    assert sliding_windows(LazyTable(table.shape, part)).periodic > 0.75
