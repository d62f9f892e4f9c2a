import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from napari_gsth.topology.rips import landmarks
from napari_gsth.topology.rips.landmarks import choose_landmarks, distances_between


@given(st.integers(0, 2**32 - 1), st.integers(1, 9), st.integers(2, 50))
def test_landmarks_cover_the_cloud_and_lie_farther_apart_than_the_radius(seed, dimensions, count):
    points = np.random.default_rng(seed).normal(size=(150, dimensions))
    chosen, radius = choose_landmarks(points, count)
    distances = cdist(points, points[chosen])
    assert len(chosen) == count
    assert np.allclose(distances_between(points, points[chosen]), distances, rtol=1e-12)
    assert radius == pytest.approx(distances.min(axis=1).max())
    assert pdist(points[chosen]).min() >= radius


@pytest.mark.parametrize("repeats", [0, 1, 30])
def test_no_point_is_taken_twice(repeats):
    chosen, radius = choose_landmarks(np.tile(np.eye(4), (repeats, 1)), 10)
    assert chosen.tolist() == ([0, 1, 2, 3] if repeats else [])
    assert radius == 0


def test_work_in_slices_gives_the_same_landmarks(monkeypatch):
    points = np.random.default_rng(0).normal(size=(200, 3))
    expected, expected_radius = choose_landmarks(points, 50)
    monkeypatch.setattr(landmarks, "COORDINATES_PER_SLICE", 3000)
    chosen, radius = choose_landmarks(points, 50)
    assert np.array_equal(chosen, expected)
    assert radius == expected_radius
