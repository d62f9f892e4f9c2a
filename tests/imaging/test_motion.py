import dask.array as da
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from napari_gsth.errors import InputError
from napari_gsth.imaging.motion import Motion, estimate_motion, steady
from napari_gsth.simulation.movies import simulate_movie

T, Y, X = np.ogrid[:120, :96, :128]
WAVES = {
    "sine": 1.2 + np.sin(X / 5 + Y / 9 - T / 3),
    "front": 0.2 + 3 * np.exp(-((3 * T - X - Y / 3) % 90) / 10),
    "ring": 0.2 + 3 * np.exp(-((3 * T - np.hypot(X - 30, Y - 20)) % 90) / 10),
}


@pytest.fixture(scope="module")
def moving():
    return simulate_movie("waves", frames=120, motion_px=2)


def error_px(motion, shifts):
    return np.sqrt(np.mean((motion.shifts - shifts) ** 2))


@pytest.mark.parametrize(
    "tissue",
    [
        {"motion_px": 5},
        {"motion_px": 2, "photons": 1},
        {"motion_px": 2, "background": 10},
        {"motion_px": 2, "shape": (3, 64, 64)},
    ],
    ids=str,
)
def test_planted_shifts_are_found_to_a_tenth_of_a_pixel(tissue):
    movie = simulate_movie("waves", frames=80, **tissue)
    motion = estimate_motion(movie.data)
    assert error_px(motion, movie.shifts) < 0.1
    assert not motion.bad_frames.any()


@pytest.mark.parametrize("shape", [(520, 530), (16, 48, 48)])
def test_large_frames_and_motion_in_depth(shape):
    rng = np.random.default_rng(0)
    scene = np.fft.fftn(ndimage.gaussian_filter(rng.normal(size=shape), 1.5))
    shifts = rng.uniform(-2, 2, (11, len(shape)))
    movie = np.array([np.fft.ifftn(ndimage.fourier_shift(scene, shift)).real for shift in shifts])
    assert error_px(estimate_motion(movie), shifts - np.median(shifts, axis=0)) < 0.15


@pytest.mark.parametrize("stage", ["spikes", "patches", "waves"])
def test_a_still_movie_is_left_exactly_alone(stage):
    movie = simulate_movie(stage, frames=120).data
    assert steady(movie, estimate_motion(movie)) is movie


@pytest.mark.parametrize("wave", WAVES)
@pytest.mark.parametrize("anatomy", [0, 0.1, 1])
def test_a_travelling_wave_is_not_motion(wave, anatomy):
    cells = simulate_movie("spikes", frames=1).labels > 0
    movie = np.random.default_rng(0).poisson(100 * (1 + anatomy * cells) * WAVES[wave])
    motion = estimate_motion(movie)
    assert motion.is_still and not motion.bad_frames.any()


@pytest.mark.parametrize("stage", ["spikes", "patches", "waves"])
@pytest.mark.parametrize("baseline", [np.mean, np.median])
def test_a_movie_of_delta_f_has_no_anatomy_to_follow(stage, baseline):
    movie = simulate_movie(stage, frames=200).data
    motion = estimate_motion(movie - baseline(movie, axis=0))
    assert motion.is_still and not motion.bad_frames.any()


@pytest.mark.parametrize("stage", ["spikes", "patches", "waves"])
@pytest.mark.parametrize("period_frames", [24, 60, 200])
def test_rare_firing_without_anatomy_is_not_laid_on_other_cells(stage, period_frames):
    movie = simulate_movie(stage, seed=3, frames=300, period_frames=period_frames).data
    assert estimate_motion(movie / np.median(movie, axis=0) - 1).is_still


def test_a_few_foreign_frames_do_not_stop_the_correction_of_large_shifts():
    truth = simulate_movie("patches", frames=120, motion_px=5)
    foreign = np.arange(120) % 17 == 0
    truth.data[foreign] = np.random.default_rng(0).permuted(truth.data[foreign], axis=2)
    error = (estimate_motion(truth.data).shifts - truth.shifts)[~foreign]
    assert error.std(axis=0).max() < 0.15


def test_noise_is_not_motion():
    motion = estimate_motion(np.random.default_rng(0).poisson(5, (500, 48, 48)))
    assert motion.is_still and not motion.bad_frames.any()


def test_the_zebrafish_rhythm_stays_out_of_the_shifts(shared_data):
    assert estimate_motion(tifffile.imread(shared_data / "movies/zebrafish_brain_thunder.tif")).is_still


def test_one_jerk_moves_only_its_own_frames():
    movie = simulate_movie("waves", frames=120).data
    movie[50:53] = np.roll(movie[50:53], (4, -3), (1, 2))
    shifts = estimate_motion(movie).shifts
    assert np.flatnonzero(shifts.any(axis=1)).tolist() == [50, 51, 52]
    assert shifts[51] == pytest.approx([4, -3], abs=0.1)


def test_black_missing_and_foreign_frames_are_flagged(moving):
    movie = moving.data.astype(np.float32)
    movie[0], movie[40] = 0, np.nan
    movie[70] = np.random.default_rng(0).permuted(movie[70])
    movie[:, :3] = np.nan
    motion = estimate_motion(movie)
    assert np.flatnonzero(motion.bad_frames).tolist() == [0, 40, 70]
    assert np.abs(motion.shifts - moving.shifts)[~motion.bad_frames].max() < 0.3


def test_the_limit_on_shifts_holds(moving):
    assert np.abs(estimate_motion(moving.data, max_shift_px=1).shifts).max() < 3
    assert estimate_motion(moving.data, max_shift_px=0).is_still


def test_a_lazy_signed_or_offset_movie_gives_the_same_shifts(moving):
    expected = estimate_motion(moving.data).shifts
    for movie in (da.from_array(moving.data, 16), moving.data.astype(np.int16) - 500, moving.data + 65000):
        assert estimate_motion(movie).shifts == pytest.approx(expected, abs=0.01)


@given(st.tuples(*[st.floats(-7, 7, width=32)] * 3))
def test_steady_frames_are_scipys_linear_interpolation(shift):
    shift = np.round(shift, 3).astype(np.float32)
    volume = np.random.default_rng(0).random((5, 9, 11), np.float32)
    moved = steady(volume[None], Motion(shift[None], np.zeros(1, bool)))[0]
    source = np.moveaxis(np.indices(volume.shape), 0, -1) + shift
    inside = ((source > -1) & (source < volume.shape)).all(axis=-1)
    assert np.array_equal(np.isfinite(moved), inside)
    assert moved[inside] == pytest.approx(
        ndimage.shift(volume, -shift, order=1, mode="nearest")[inside], abs=1e-5
    )


@pytest.mark.parametrize("key", [3, -1, np.s_[2:9:3, 5], np.s_[4, :, 7:], np.s_[..., 2], [1, 5], np.s_[0:0]])
def test_the_steady_movie_is_indexed_like_an_array(moving, key):
    movie = steady(moving.data[:10], Motion(moving.shifts[:10], np.zeros(10, bool)))
    np.testing.assert_array_equal(movie[key], np.asarray(movie)[key])


def test_an_image_without_a_time_axis_is_refused_with_its_shape():
    with pytest.raises(InputError, match=r"\(32, 40\)"):
        estimate_motion(np.zeros((32, 40)))


def test_frames_past_the_limit_are_refused_unread():
    with pytest.raises(InputError, match="limit"):
        estimate_motion(da.zeros((2, 20000, 20000)))


@pytest.mark.parametrize("rows", [1, 7])
def test_a_wave_along_a_regular_array_of_dark_cells_is_not_motion(rows):
    centres = np.argwhere(np.ones((rows, 9))) * 12 + [48 - 6 * rows + 6, 16]
    cells = np.array([np.exp(-((Y[0] - y) ** 2 + (X[0] - x) ** 2) / 10) for y, x in centres])
    firing = np.exp(4 * np.cos(T[..., 0] / 3.7 - centres[:, 1] / 14) - 4)
    assert estimate_motion(
        np.random.default_rng(0).poisson(10 + 200 * np.tensordot(firing, cells, 1))
    ).is_still


def test_a_field_that_slips_once_is_brought_back_together():
    movie = simulate_movie("waves", frames=120).data
    movie[62:] = np.roll(movie[62:], (9, 6), (1, 2))
    shifts = estimate_motion(movie).shifts
    assert shifts[62:] - shifts[:58] == pytest.approx(np.tile([9, 6], (58, 1)), abs=0.15)
