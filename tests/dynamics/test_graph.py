import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from napari_gsth import InputError
from napari_gsth.dynamics import graph


def pairs(rows):
    return set(map(tuple, rows.tolist()))


def test_delaunay_does_not_bridge_the_gap_between_two_tissues():
    positions = np.random.default_rng(0).uniform(0, 10, (80, 2)) + np.repeat([[0, 0], [100, 0]], 40, axis=0)
    edges = graph.delaunay_pairs(positions)
    assert ((edges[:, 0] < 40) == (edges[:, 1] < 40)).all()
    assert len(np.unique(edges)) == 80


@pytest.mark.parametrize(
    ("positions", "expected"),
    [
        ([[1, 1]], set()),
        ([[0, 0], [1, 1]], {(0, 1)}),
        ([[0, 0], [2, 2], [1, 1], [3, 3]], {(0, 2), (1, 2), (1, 3)}),
        ([[0, 0], [0, 1], [0, 0]], {(0, 1), (0, 2)}),
        ([[5, 0, 0], [5, 0, 1], [5, 1, 0]], {(0, 1), (0, 2), (1, 2)}),
    ],
    ids=["one cell", "two cells", "a line", "two at one place", "a plane of a volume"],
)
def test_delaunay_of_degenerate_layouts(positions, expected):
    assert pairs(graph.delaunay_pairs(np.array(positions, float))) == expected


@given(st.integers(0, 1000), st.integers(2, 30), st.sampled_from([2, 3]))
def test_radius_and_nearest_agree_with_all_distances(seed, cells, dimensions):
    positions = np.random.default_rng(seed).random((cells, dimensions))
    distances = squareform(pdist(positions))
    assert pairs(graph.radius_pairs(positions, 0.4)) == pairs(np.argwhere(np.triu(distances <= 0.4, 1)))
    nearest = {tuple(sorted((i, int(j)))) for i in range(cells) for j in np.argsort(distances[i])[1:4]}
    assert pairs(graph.nearest_pairs(positions, 3)) == nearest


def test_cells_touch_across_a_thin_line_but_not_across_a_gap():
    image = np.zeros((5, 20), int)
    image[:, :4], image[:, 5:9], image[:, 15:] = 7, 3, 9
    assert pairs(graph.touching_labels(image)) == {(3, 7)}


def test_a_radius_that_links_everything_is_refused():
    with pytest.raises(InputError, match="smaller radius"):
        graph.radius_pairs(np.random.default_rng(0).random((7000, 2)), 10)
