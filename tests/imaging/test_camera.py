import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from napari_gsth import Settings
from napari_gsth.imaging.camera import camera_offset
from napari_gsth.io.movies.movie import Movie
from napari_gsth.pipeline import Pipeline
from napari_gsth.simulation.movies import DARK_COUNTS, simulate_movie

PHOTONS = simulate_movie("waves", frames=90, motion_px=1).data.astype(np.float32) - DARK_COUNTS


@settings(max_examples=10)
@given(st.floats(0.5, 50), st.floats(0, 5000) | st.floats(-5000, -1000))
def test_the_zero_is_found_to_within_two_photons_of_forty(gain, zero):
    assert camera_offset(gain * PHOTONS + zero) == pytest.approx(zero, abs=2 * gain)


def test_blank_frames_do_not_move_it():
    movie = PHOTONS + 100
    movie[0], movie[1] = 0, np.nan
    assert camera_offset(movie) == pytest.approx(100, abs=2)


def test_read_noise_errs_on_the_low_side():
    assert 85 < camera_offset(np.random.default_rng(0).normal(PHOTONS + 100, 3)) < 100


@pytest.mark.parametrize(
    "movie",
    [
        np.random.default_rng(0).normal(ndimage.gaussian_filter(PHOTONS, 3), 5),
        np.random.default_rng(0).normal(100, 5, (40, 64, 64)),
        np.zeros((40, 64, 64)),
        PHOTONS[:3],
    ],
    ids=["noise that does not grow", "no contrast", "black", "short"],
)
def test_it_is_unknown_where_the_noise_does_not_show_it(movie):
    assert camera_offset(movie) is None


@pytest.mark.parametrize(("setting", "expected"), [(None, 90), (80, 80)])
def test_the_users_offset_goes_before_the_files_and_that_before_the_noises(setting, expected):
    movie, settings = Movie(PHOTONS + 100, camera_offset=90), Settings(traces={"camera_offset": setting})
    assert Pipeline(movie, settings).run("traces").chosen["camera_offset"] == expected
