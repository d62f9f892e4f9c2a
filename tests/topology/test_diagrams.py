import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ripser import ripser

from napari_gsth import InputError, persistence_diagram
from napari_gsth.topology import diagrams
from napari_gsth.topology.diagrams import lifetimes


def circle(count, radius=1.0):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def test_a_circle_dies_at_its_inscribed_triangle_in_rips_and_at_its_radius_in_alpha():
    rips, alpha = (persistence_diagram(circle(60, 3), filtration) for filtration in ("rips", "alpha"))
    side = 6 * np.sin(np.pi / 60)
    assert rips[rips[:, 0] == 1][0] == pytest.approx([1, side, 3 * np.sqrt(3)])
    assert alpha[alpha[:, 0] == 1][0] == pytest.approx([1, side / 2, 3])


@pytest.mark.parametrize(("filtration", "death"), [("rips", np.sqrt(2 * 4)), ("alpha", np.sqrt(3))])
def test_an_octahedron_holds_one_void(filtration, death):
    corners = np.vstack([np.eye(3), -np.eye(3)]) * (np.sqrt(2) if filtration == "rips" else np.sqrt(3))
    diagram = persistence_diagram(corners, filtration, 2)
    assert diagram[diagram[:, 0] == 2][0, 2] == pytest.approx(death)


@given(st.integers(0, 1000), st.integers(5, 30), st.integers(0, 2))
def test_rips_agrees_with_ripser(seed, count, top):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    ours = persistence_diagram(points, "rips", top)
    assert ours[:, 0].max() <= top
    for dimension, theirs in enumerate(ripser(points, maxdim=top)["dgms"]):
        assert lifetimes(ours, dimension) == pytest.approx(np.sort(np.diff(theirs).ravel())[::-1], abs=1e-5)


@pytest.mark.parametrize("filtration", ["rips", "alpha"])
def test_no_points_give_no_bars_and_one_place_gives_one(filtration):
    assert persistence_diagram(np.empty((0, 2)), filtration).shape == (0, 3)
    assert persistence_diagram(np.ones((5, 2)), filtration, 2).tolist() == [[0, 0, np.inf]]


def test_landmarks_are_never_taken_without_a_word(monkeypatch):
    monkeypatch.setattr(diagrams, "RIPS_VOID_POINTS", 20)
    with pytest.warns(UserWarning, match="20 landmarks stand for these 50 points"):
        persistence_diagram(circle(50), max_dimension=2)


@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        (circle(5), {"filtration": "cech"}, "no filtration"),
        (circle(5), {"max_dimension": 3}, "0, 1 or 2"),
        ([[0, np.nan]], {"filtration": "alpha"}, "NaN"),
        (np.eye(9), {"filtration": "alpha"}, "9 coordinates"),
    ],
)
def test_bad_input_is_refused_with_its_cause(points, options, cause):
    with pytest.raises(InputError, match=cause):
        persistence_diagram(points, **options)
