from collections import Counter
from itertools import combinations
from threading import Event

import gudhi
import gudhi.hera
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ripser import ripser
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist, squareform

from napari_gsth import InputError, find_loops, progress
from napari_gsth.topology.rips import persistence, representatives

seeds = st.integers(0, 2**32 - 1)


def circling(frames, rng):
    angle = np.linspace(0, 2 * np.pi * 7.3, frames)
    return np.column_stack([np.cos(angle), np.sin(angle)]) + rng.normal(0, 0.08, (frames, 2))


@st.composite
def matrices(draw, most):
    """Distances of rings, noise, spheres and grids (ties, repeats), and matrices that are no metric."""
    rng, n = np.random.default_rng(draw(seeds)), draw(st.integers(4, most))
    noise = rng.normal(size=(n, draw(st.integers(2, 12))))
    choices = [
        pdist(circling(n, rng)),
        pdist(noise),
        pdist(noise / np.linalg.norm(noise, axis=1, keepdims=True)),
        pdist(rng.integers(0, 5, (n, 3))),
        rng.random(n * (n - 1) // 2),
        rng.integers(0, 12, n * (n - 1) // 2).astype(float),
    ]
    return squareform(choices[draw(st.integers(0, len(choices) - 1))])


def gudhi_bars(distances):
    tree = gudhi.SimplexTree.create_from_array(distances)
    tree.expansion(2)
    tree.compute_persistence(homology_coeff_field=2)
    return sorted(map(tuple, tree.persistence_intervals_in_dimension(1)))


def is_filled(edges, near):
    """Whether the edges are a sum of triangles of a graph, by Gaussian elimination mod 2."""
    pivots = {}

    def reduced(pairs):
        chain = sum(1 << int(min(pair) * len(near) + max(pair)) for pair in pairs)
        while chain.bit_length() in pivots:
            chain ^= pivots[chain.bit_length()]
        return chain

    for triangle in combinations(range(len(near)), 3):
        sides = list(combinations(triangle, 2))
        if all(near[side] for side in sides) and (chain := reduced(sides)):
            pivots[chain.bit_length()] = chain
    return not reduced(edges)


def assert_represents(cycle, distances):
    steps = np.column_stack([cycle.path, np.roll(cycle.path, -1)])
    taken = Counter(map(frozenset, steps.tolist()))
    assert {edge for edge in taken if taken[edge] % 2} == set(map(frozenset, cycle.edges.tolist()))
    assert distances[*steps.T].max() == distances[*cycle.edges.T].max() == cycle.birth
    assert is_filled(cycle.edges, distances <= cycle.death)
    assert not is_filled(cycle.edges, distances < cycle.death)


@settings(max_examples=100)
@given(matrices(most=80))
def test_bars_are_gudhis_to_the_last_bit(distances):
    loops = find_loops(distances, distances=True)
    assert sorted(map(tuple, loops.diagram)) == gudhi_bars(distances)
    assert (np.diff(loops.diagram[:, 1] - loops.diagram[:, 0]) <= 0).all()
    assert loops.error_bound == 0


@pytest.mark.parametrize("dimensions", [2, 3, 10])
def test_bars_and_merges_of_points_are_ripsers_and_scipys(dimensions):
    points = np.random.default_rng(dimensions).normal(size=(300, dimensions))
    loops = find_loops(points)
    assert gudhi.hera.bottleneck_distance(loops.diagram, ripser(points)["dgms"][1], delta=0) < 1e-5
    assert loops.merges == pytest.approx(np.sort(minimum_spanning_tree(cdist(points, points)).data))


@settings(max_examples=60)
@given(matrices(most=24))
def test_a_cycle_is_complete_at_the_birth_and_filled_at_the_death(distances):
    for cycle in find_loops(distances, distances=True):
        assert_represents(cycle, distances)


def test_cycles_are_true_where_the_search_gives_up(monkeypatch):
    monkeypatch.setattr(representatives, "shortest_path", lambda *_: [])
    rng = np.random.default_rng(1)
    for distances in squareform(rng.random(24 * 23 // 2)), squareform(rng.integers(0, 12, 24 * 23 // 2)):
        loops = find_loops(distances, distances=True)
        assert len(loops) > 5
        for cycle in loops:
            assert_represents(cycle, distances)


def test_the_cycle_of_many_laps_is_one_short_lap():
    points = circling(600, np.random.default_rng(0))
    path = find_loops(points)[0].path
    assert len(set(path)) == len(path)
    assert np.linalg.norm(points[path] - points[np.roll(path, 1)], axis=1).sum() < 1.1 * 2 * np.pi


def test_a_hexagon_lives_from_its_side_to_its_short_diagonal():
    angle = np.arange(6) * np.pi / 3
    loops = find_loops(np.tile(np.column_stack([np.cos(angle), np.sin(angle)]), (3, 1)))
    (cycle,) = loops
    assert (cycle.birth, cycle.death) == pytest.approx((1, np.sqrt(3)))
    assert set(cycle.path % 6) == set(range(6))
    assert loops[-1] is cycle
    assert loops[:5] == [cycle]


@pytest.mark.parametrize(
    "points",
    [[], np.empty((0, 3)), [[1, 2]], [[0], [1]], np.eye(3), np.ones((70, 2)), np.outer(range(70), [1, 2])],
)
def test_few_equal_or_collinear_points_have_no_loop(points):
    loops = find_loops(points)
    assert list(loops) == []
    assert loops.diagram.shape == (0, 2)
    assert len(loops.merges) == max(len(points) - 1, 0)


def test_a_far_outlier_and_the_layout_in_memory_change_no_bar():
    points = circling(200, np.random.default_rng(0))
    with_outlier = np.asfortranarray(np.vstack([points, [1e12, 0]]))
    with_outlier.flags.writeable = False
    assert np.array_equal(find_loops(with_outlier).diagram, find_loops(points).diagram)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([[0, 0], [np.nan, 1]], {}, "Point 1 holds NaN"),
        ([[0, np.inf], [np.inf, 0]], {"distances": True}, "Point 0 holds NaN, infinity"),
        ([[0.0], [1e200]], {}, "Point 1"),
        ([1, 2, 3], {}, "shape"),
        ([[1, 2], [3]], {}, "real numbers"),
        ([[1j, 2]], {}, "real numbers"),
        (np.ones((3, 2)), {"distances": True}, "square"),
        ([[0, 1], [2, 0]], {"distances": True}, "symmetric"),
        ([[0, -1], [-1, 0]], {"distances": True}, "negative"),
        (np.eye(3), {"distances": True}, "diagonal"),
        (np.eye(3), {"max_points": 0}, "max_points"),
        (np.eye(3), {"max_points": 10**6}, "max_points"),
    ],
)
def test_bad_input_is_refused(points, options, message):
    with pytest.raises(InputError, match=message):
        find_loops(points, **options)


@pytest.mark.parametrize("megabytes", [0.001, 0.01, 0.03])
def test_more_live_loops_than_memory_allows_are_refused(monkeypatch, megabytes):
    monkeypatch.setattr(persistence, "COCYCLE_BYTES", int(megabytes * 1e6))
    with pytest.raises(InputError, match="Set max_points to 50"):
        find_loops(squareform(np.random.default_rng(0).random(100 * 99 // 2)), distances=True)


@given(seeds, st.integers(5, 60))
def test_landmarks_keep_the_diagram_within_the_bound(seed, count):
    points = circling(200, np.random.default_rng(seed))
    loops = find_loops(points, max_points=count)
    assert len(loops.landmarks) == count
    assert loops.error_bound == pytest.approx(2 * cdist(points, points[loops.landmarks]).min(axis=1).max())
    assert gudhi.hera.bottleneck_distance(loops.diagram, find_loops(points).diagram, 0) <= loops.error_bound
    for cycle in loops:
        assert np.linalg.norm(np.subtract(*points[cycle.edges.T]), axis=1).max() == pytest.approx(cycle.birth)


def test_a_matrix_gets_the_landmarks_and_phase_of_its_points():
    points = circling(200, np.random.default_rng(0))
    loops = find_loops(points, max_points=40)
    from_matrix = find_loops(cdist(points, points), distances=True, max_points=40)
    assert np.array_equal(from_matrix.landmarks, loops.landmarks)
    assert from_matrix.error_bound == pytest.approx(loops.error_bound)
    assert np.exp(1j * from_matrix.phase(0)) == pytest.approx(np.exp(1j * loops.phase(0)))


def test_work_in_slices_gives_the_same_bars_and_can_be_cancelled(monkeypatch):
    points, cancel, reports = circling(200, np.random.default_rng(0)), Event(), []
    whole = find_loops(points).diagram
    monkeypatch.setattr(persistence, "EFFORT_PER_SLICE", 100)
    assert np.array_equal(find_loops(points).diagram, whole)

    def listener(doing, done, total):
        reports.append(done / total)
        if done > total / 2:
            cancel.set()

    with progress.watching(listener, cancel), pytest.raises(progress.Cancelled):
        find_loops(points)
    assert 0.5 < reports[-1] < 0.6


def test_a_sweep_that_runs_out_of_room_starts_again_with_more(monkeypatch):
    points = np.random.default_rng(0).normal(size=(100, 8))
    expected = find_loops(points).diagram
    monkeypatch.setattr(persistence, "USUAL_ROWS", 1)
    assert np.array_equal(find_loops(points).diagram, expected)
