"""Motion that is not rigid, and the offset between the lines of a bidirectional scan."""

from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from napari_gsth.imaging.motion import Motion, estimate_motion, steady
from napari_gsth.imaging.motion.estimation import METHODS
from napari_gsth.settings.imaging import MotionSettings
from napari_gsth.simulation.movies import bent, simulate_movie
from napari_gsth.simulation.tissue import texture


def dense(warp, shape):
    """(y, x) x rows x columns, from one plane's nodes."""
    return ndimage.zoom(warp, (1, *np.divide(shape, warp.shape[1:])), order=1, mode="nearest")


@pytest.mark.parametrize(
    "tissue",
    [{}, {"photons": 4, "diameter_px": 13, "cell_shape": "rings"}, {"shape": (512, 520), "frames": 15}],
    ids=str,
)
def test_planted_bends_are_found(tissue):
    movie, fields = bent(simulate_movie("patches", **{"frames": 60, **tissue}).data, 1.4)
    motion = estimate_motion(movie)
    found = np.array([dense(warp[0], movie.shape[1:]) for warp in motion.warps])
    rigid, warped = (each + motion.shifts[..., None, None] - fields for each in (0, found))
    assert warped.std(axis=0).mean() < 0.3 < 0.6 < rigid.std(axis=0).mean()
    assert estimate_motion(movie[:15], method="rigid").warps is None


def test_each_plane_of_a_shallow_stack_bends_on_its_own():
    still = simulate_movie("spikes", frames=40).data
    motion = estimate_motion(np.stack([still, bent(still, 1)[0]], axis=1))
    first, second = (motion.warps[:, plane].std(axis=(2, 3)).mean() for plane in (0, 1))
    assert first < 0.15 and second > 0.4


def test_tissue_that_bends_only_now_and_then_is_corrected():
    movie = simulate_movie("patches", frames=72).data.astype(np.float32)
    movie[::8] = bent(movie[::8], 1.5)[0]
    bend = estimate_motion(movie).bend_px
    assert np.median(bend[::8]) > 0.6 > 0.2 > np.median(bend)


def test_tissue_that_only_shifts_is_not_warped():
    assert estimate_motion(simulate_movie("waves", frames=60, motion_px=3).data).warps is None


@given(st.integers(0, 99), st.integers(2, 4), st.integers(2, 5))
def test_warped_frames_are_scipys_linear_interpolation(seed, down, across):
    rng = np.random.default_rng(seed)
    movie, warps = rng.random((1, 13, 17), np.float32), rng.normal(0, 1.5, (1, 1, 2, down, across))
    moved = steady(movie, Motion(np.array([[0.5, -1]]), np.zeros(1, bool), warps=warps))[0]
    source = np.indices((13, 17)) + dense(warps[0, 0], (13, 17)) + [[[0.5]], [[-1]]]
    inside = ((source > -1) & (source < [[[13]], [[17]]])).all(axis=0)
    assert np.array_equal(np.isfinite(moved), inside)
    expected = ndimage.map_coordinates(movie[0], source, order=1, mode="nearest")
    assert moved[inside] == pytest.approx(expected[inside], abs=1e-4)


@pytest.mark.parametrize("offset", [-6, 0.8, 3])
def test_the_offset_of_a_bidirectional_scan_is_removed(offset):
    truth = simulate_movie("spikes", frames=30, motion_px=1)
    movie = truth.data.astype(np.float32)
    movie[:, 1::2] = ndimage.shift(movie[:, 1::2], (0, 0, offset), order=1, mode="nearest")
    motion = estimate_motion(movie)
    assert motion.scan_offset_px == pytest.approx(offset, abs=0.11)
    found, wanted = (np.nanmean(steady(each, estimate_motion(each))[:], 0) for each in (movie, truth.data))
    assert np.abs(found - wanted)[:, 8:-8].mean() < 0.5
    assert estimate_motion(movie, scan_offset_px=0).scan_offset_px == 0


def test_slanted_fibres_are_no_scan_offset():
    y, x = np.indices((96, 128))
    fibres = texture(np.random.default_rng(0), (500,), 2)[x + 3 * y]
    assert estimate_motion(np.random.default_rng(0).poisson(100 + 20 * fibres, (9, 96, 128))).is_still


def test_each_method_in_the_settings_has_its_function():
    assert set(get_args(MotionSettings.model_fields["method"].annotation)) == set(METHODS)
