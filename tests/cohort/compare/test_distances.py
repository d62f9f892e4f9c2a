import numpy as np
import pytest
from gudhi import hera
from gudhi.representations import BettiCurve, PersistenceImage
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.stats import wasserstein_distance

from napari_gsth.cohort.compare import curves
from napari_gsth.cohort.compare.distances import (
    bars_of,
    bottleneck,
    coordinates,
    pairwise,
    sliced_wasserstein,
    wasserstein,
)


def random_bars(rng, count, born_at_zero=False):
    births = rng.random(count) * (not born_at_zero)
    return np.column_stack([births, births + rng.exponential(0.3, count)])


@given(st.integers(0, 999), st.integers(0, 12), st.integers(0, 12), st.booleans())
def test_distances_agree_with_hera(seed, one, other, born_at_zero):
    rng = np.random.default_rng(seed)
    first, second = random_bars(rng, one, born_at_zero), random_bars(rng, other, born_at_zero)
    expected = hera.wasserstein_distance(first, second, order=2, internal_p=2, delta=1e-4)
    assert wasserstein(first, second) == pytest.approx(expected, rel=1e-3)
    assert bottleneck(first, second) == pytest.approx(hera.bottleneck_distance(first, second, 0))
    assert wasserstein(first, first) == bottleneck(first, first) == 0


def test_endless_and_empty_bars_are_passed_over():
    diagram = np.array([[0, 0, np.inf], [0, 0, 1], [1, 2, 2], [1, 1, 3]])
    assert bars_of(diagram, 0).tolist() == [[0, 1]]
    assert bars_of(diagram, 1).tolist() == [[1, 3]]


def test_measuring_each_pair_once_gives_the_whole_matrix():
    rng = np.random.default_rng(0)
    diagrams = [random_bars(rng, 5) for _ in range(6)]
    assert pairwise(wasserstein, diagrams, diagrams, "") == pytest.approx(
        pairwise(wasserstein, diagrams, list(diagrams), "")
    )


@given(st.integers(0, 999), st.integers(1, 12), st.integers(0, 12))
def test_the_sliced_distance_is_the_mean_cost_of_transport_along_ten_lines(seed, one, other):
    rng = np.random.default_rng(seed)
    diagrams = [random_bars(rng, one), random_bars(rng, other)]
    shadows = [bars.mean(axis=1, keepdims=True).repeat(2, axis=1) for bars in diagrams]
    first, second = np.vstack([diagrams[0], shadows[1]]), np.vstack([diagrams[1], shadows[0]])
    lines = [(np.cos(angle), np.sin(angle)) for angle in np.arange(10) * np.pi / 10]
    cost = len(first) * np.mean([wasserstein_distance(first @ line, second @ line) for line in lines])
    assert sliced_wasserstein(diagrams, diagrams) == pytest.approx(cost * (1 - np.eye(2)), abs=1e-4)


def test_the_map_of_points_in_a_plane_keeps_their_distances():
    points = np.random.default_rng(0).normal(size=(9, 2))
    mapped = coordinates(cdist(points, points))[:, :2]
    assert cdist(mapped, mapped) == pytest.approx(cdist(points, points))


def test_images_and_betti_curves_agree_with_gudhi():
    bars, grid = random_bars(np.random.default_rng(1), 20) / 3, np.linspace(0, 1, 30)
    places = np.column_stack([bars[:, 0], bars[:, 1] - bars[:, 0]])
    image = PersistenceImage(0.1, lambda place: place[1], [11, 11], [0, 1, 0, 1])(bars) * 0.1**2
    assert curves.persistence_image(places, places[:, 1], 11).ravel() == pytest.approx(image, abs=1e-6)
    assert curves.betti_curves([bars], grid)[0].tolist() == BettiCurve(predefined_grid=grid)(bars).tolist()


def test_one_bar_makes_a_tent_and_a_plateau_of_its_length():
    bar, grid = np.array([[1.0, 3.0]]), np.linspace(0, 4, 5)
    tent = curves.landscapes([bar, np.empty((0, 2))], grid)
    assert tent[0, :5] == pytest.approx([0, 0, 1, 0, 0])
    assert not tent[1].any()
    assert curves.smooth_curves([bar], grid)[0] == pytest.approx([0, 1, 2, 1, 0], abs=1e-6)
