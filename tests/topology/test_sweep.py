import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.ndimage import label
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from napari_gsth import InputError, SweepFeatures
from napari_gsth.topology.sweep import line_counts


def test_a_ring_is_crossed_once_then_twice_then_once():
    ring = np.pad([[0]], 1, constant_values=1)
    counts, births, deaths = SweepFeatures([0.5]).fit_transform(ring[None]).reshape(3, 2, 3)
    assert counts.tolist() == [[1, 2, 1]] * 2
    assert births.tolist() == [[1, 1, 0]] * 2
    assert deaths.tolist() == [[0, 1, 1]] * 2


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=9)))
def test_counts_are_the_components_of_each_line(shape):
    rows, columns = line_counts(shape[None])
    assert rows[0].tolist() == [label(row)[1] for row in shape]
    assert columns[0].tolist() == [label(column)[1] for column in shape.T]


def test_sweeps_classify_digits_inside_a_pipeline():
    images, digits = load_digits(return_X_y=True)
    assert cross_val_score(make_pipeline(SweepFeatures(), SVC()), images, digits, cv=3).mean() > 0.83


def test_large_images_are_averaged_into_bands():
    stripes = np.tile(np.arange(100) % 2, (1, 60, 1))
    assert SweepFeatures(1, bands=4).fit_transform(stripes)[0, :8] == pytest.approx(
        [50] * 4 + [0.48, 0.52] * 2
    )


def test_images_of_another_size_are_refused():
    with pytest.raises(InputError, match="fitted"):
        SweepFeatures().fit(np.ones((2, 4, 4))).transform(np.ones((2, 5, 4)))
