import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from napari_gsth.imaging import pixels

SHAPES = st.tuples(st.integers(1, 4), st.integers(2, 9), st.integers(2, 9))
STEPS = st.integers(-40, 40).map(lambda quarters: quarters / 4)


def volume_of(shape, dtype="u2"):
    return np.random.default_rng(0).integers(100, size=shape).astype(dtype)


def moved_by_scipy(volume, shift):
    places = np.indices(volume.shape) + np.reshape(shift, (3, 1, 1, 1))
    inside = ((places > -1) & (places < np.reshape(volume.shape, (3, 1, 1, 1)))).all(axis=0)
    return np.where(inside, ndimage.map_coordinates(volume, places, float, order=1, mode="nearest"), np.nan)


@given(SHAPES, st.tuples(STEPS, STEPS, STEPS))
def test_a_shift_is_scipys(shape, shift):
    volume, out = volume_of(shape), np.empty(shape, "f4")
    pixels.move_back(volume, np.array(shift), out)
    np.testing.assert_allclose(out, moved_by_scipy(volume, shift), atol=1e-4)


@given(SHAPES, st.tuples(STEPS, STEPS))
def test_an_even_warp_is_a_shift(shape, shift):
    volume, out, shift = volume_of(shape), np.empty(shape, "f4"), np.add(shift, 0.1)
    pixels.warp_back(volume, np.ones((shape[0], 2, 2, 3)) * shift[:, None, None], out)
    np.testing.assert_allclose(out, moved_by_scipy(volume, (0, *shift)), atol=1e-3)


@given(SHAPES, st.integers(0, 12))
def test_a_box_mean_is_scipys_over_the_pixels_in_the_field(shape, reach):
    volume = volume_of(shape, float)
    sums, counts = (
        ndimage.uniform_filter(each, 2 * reach + 1, mode="constant", axes=(1, 2))
        for each in (volume, np.ones(shape))
    )
    assert pixels.box_mean(volume, reach) == pytest.approx(sums / counts, abs=1e-4)


def test_each_loop_is_compiled_once_whatever_the_pixels_type():
    for dtype, writeable in (("u2", True), (">f8", True), ("f4", False)):
        volume = volume_of((2, 8, 8), dtype)
        volume.flags.writeable = writeable
        for each in (volume, volume[:, ::2]):
            pixels.level_and_spread(each)
            pixels.move_back(each, np.ones(3), pixels.box_mean(each, 1))
    for loop in (pixels._power_sums, pixels._box_mean, pixels._move_plane):
        assert len(loop.signatures) == 1
