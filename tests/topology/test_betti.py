import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from napari_gsth import InputError, betti_numbers

FRAMES = np.arange(2000)
NOISE = np.random.default_rng(0).normal(size=(2000, 3))


def circle(speed):
    return np.column_stack([np.cos(speed * FRAMES), np.sin(speed * FRAMES)])


FIRST, SECOND = circle(0.31), circle(0.31 * np.sqrt(2))
SHAPES = {
    "circle": (FIRST + 0.1 * NOISE[:, :2], (1, 1, 0)),
    "two circles": (FIRST + 5 * (FRAMES // 200 % 2)[:, None], (2, 2, 0)),
    "sphere": (NOISE / np.linalg.norm(NOISE, axis=1, keepdims=True), (1, 0, 1)),
    "ball": (NOISE, (1, 0, 0)),
    "slow noise": (gaussian_filter1d(NOISE, 20, axis=0), (1, 0, 0)),
}


@pytest.mark.parametrize("filtration", ["alpha", "rips"])
@pytest.mark.parametrize("shape", SHAPES)
def test_known_shapes_have_their_betti_numbers(shape, filtration):
    points, expected = SHAPES[shape]
    assert betti_numbers(points, filtration).numbers == expected


def test_a_torus_has_two_loops_and_a_void():
    doughnut = np.column_stack([FIRST * (2 + SECOND[:, :1]), SECOND[:, 1]])
    assert betti_numbers(doughnut, "alpha").numbers == (1, 2, 1)
    assert betti_numbers(np.hstack([FIRST, SECOND]), "rips").numbers == (1, 2, 1)


def test_the_band_respects_the_order_of_frames():
    one_lap = circle(2 * np.pi / len(FRAMES))
    assert betti_numbers(one_lap).numbers == (1, 0, 0)
    assert betti_numbers(np.random.default_rng(0).permutation(one_lap)).numbers == (1, 1, 0)


def test_too_few_frames_or_too_many_dimensions_are_refused():
    with pytest.raises(InputError, match="need 20"):
        betti_numbers(NOISE[:10])
    with pytest.raises(InputError, match="'rips'"):
        betti_numbers(np.hstack([NOISE, NOISE]))
