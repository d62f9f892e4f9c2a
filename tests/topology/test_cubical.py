import gudhi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from napari_gsth import InputError, cubical_diagram
from napari_gsth.topology.cubical import placed_bars

images = arrays(np.int16, array_shapes(min_dims=2, max_dims=3, max_side=7), elements=st.integers(-4, 4))


def ring():
    image = np.full((7, 7), 5.0)
    image[1:6, 1:6] = 1
    image[2:5, 2:5] = 6
    image[3, 3], image[1, 1], image[5, 3] = 9, 0, 2
    return image


def test_a_ring_of_pixels_closes_at_its_highest_and_fills_at_its_centre():
    assert cubical_diagram(ring()).tolist() == [[0, 0, np.inf], [1, 2, 9]]
    bars = placed_bars(ring())
    assert bars.pixels[bars.dimensions == 1].tolist() == [[5 * 7 + 3, 3 * 7 + 3]]


def test_a_shell_of_voxels_holds_a_void():
    volume = np.pad([[[7]]], 1, constant_values=2)
    assert cubical_diagram(volume).tolist() == [[0, 2, np.inf], [2, 2, 7]]


@given(images)
def test_bars_are_those_of_the_whole_cubical_complex(image):
    whole = gudhi.CubicalComplex(top_dimensional_cells=image).persistence(2)
    expected = sorted([dimension, *bar] for dimension, bar in whole)
    assert sorted(cubical_diagram(image).tolist()) == expected
    closed = [[dimension, birth, min(death, image.max())] for dimension, birth, death in expected]
    bars = placed_bars(image)
    at_their_pixels = np.column_stack([bars.dimensions, image.take(bars.pixels)])
    assert sorted(at_their_pixels.tolist()) == sorted(bar for bar in closed if bar[2] > bar[1])


def test_a_hole_in_the_mask_is_no_ring_of_the_image():
    image = ring()
    image[3, 3] = np.nan
    bars = placed_bars(image)
    assert (bars.dimensions.tolist(), bars.lengths.tolist()) == ([0], [6])
    assert not len(placed_bars(np.full((4, 4), np.nan)).lengths)


@pytest.mark.parametrize("image", [np.ones(4), np.ones((0, 3)), np.ones((2,) * 4), [[np.nan, 1]], [["a"]]])
def test_what_is_no_image_is_refused(image):
    with pytest.raises(InputError):
        cubical_diagram(image)
