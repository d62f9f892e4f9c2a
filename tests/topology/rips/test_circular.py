from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from napari_gsth import find_loops
from napari_gsth.topology.rips.circular import longest_bar_phase
from napari_gsth.topology.rips.landmarks import distances_between
from napari_gsth.topology.rips.persistence import small_persistence

seeds = st.integers(0, 2**32 - 1)


def on_circle(angle):
    return np.column_stack([np.cos(angle), np.sin(angle)])


def degrees_off(phase, angle):
    """The root mean square error, whichever way the phase runs and wherever it starts."""
    offsets = [np.exp(1j * (phase + sign * angle)) for sign in (1, -1)]
    return min(np.degrees(np.angle(offset / offset.mean()).std()) for offset in offsets)


def winding(phase, path):
    return np.angle(np.exp(1j * (phase[np.roll(path, -1)] - phase[path]))).sum() / (2 * np.pi)


def projective_plane():
    """Distances whose complex at scale 1 is the subdivided six-point projective plane."""
    triangles = [
        set(map(int, corners))
        for corners in ("012", "023", "034", "045", "051", "124", "235", "341", "452", "513")
    ]
    faces = sorted({face for t in triangles for k in (1, 2, 3) for face in combinations(sorted(t), k)})
    nested = np.array([[set(a) <= set(b) or set(b) <= set(a) for b in faces] for a in faces])
    return np.where(nested, 1.0, 2.0) - np.eye(len(faces))


def test_the_phase_of_a_regular_polygon_is_its_angle():
    angle = np.arange(40) * 2 * np.pi / 40
    loops = find_loops(on_circle(angle))
    assert loops.lifts(0)
    assert degrees_off(loops.phase(0), angle) < 0.5


@given(seeds)
def test_the_phase_stays_even_where_the_trajectory_lingers(seed):
    time = np.random.default_rng(seed).uniform(0, 2 * np.pi, 200)
    angle = time + 0.8 * np.sin(time)  # nine times as fast on one side as on the other
    assert degrees_off(find_loops(on_circle(angle)).phase(0), angle) < 10


@given(seeds, st.floats(0.3, 1.5))
def test_a_gap_in_a_thick_ring_does_not_swallow_the_turn(seed, gap):
    rng = np.random.default_rng(seed)
    angle = rng.uniform(gap, 2 * np.pi, 200)
    loops = find_loops(on_circle(angle) + rng.normal(0, 0.03, (200, 2)))
    assert winding(loops.phase(0), loops[0].path) == pytest.approx(1)
    assert degrees_off(loops.phase(0), angle) < 20


def test_a_loop_of_edges_of_no_length_has_an_even_phase():
    neighbours = np.roll(np.eye(6), 1, axis=0) + np.roll(np.eye(6), -1, axis=0)
    loops = find_loops(1 - neighbours - np.eye(6), distances=True)
    assert loops.diagram.tolist() == [[0, 1]]
    assert degrees_off(loops.phase(0), np.arange(6) * np.pi / 3) < 0.1


def test_a_spiral_whose_tree_makes_several_laps_lifts():
    angle = np.linspace(0, 8 * np.pi, 400)
    loops = find_loops(np.column_stack([on_circle(angle), 0.03 * angle]))
    assert loops.lifts(0)
    assert degrees_off(loops.phase(0), angle) < 3


def test_each_of_two_rings_has_a_phase_that_stands_still_on_the_other():
    angle = np.arange(30) * 2 * np.pi / 30
    loops = find_loops(np.vstack([on_circle(angle), 0.5 * on_circle(angle) + 10]))
    for index, own, other in (0, slice(30), slice(30, 60)), (1, slice(30, 60), slice(30)):
        phase = loops.phase(index)
        assert degrees_off(phase[own], angle) < 2
        assert degrees_off(phase[other], np.zeros(30)) < 1


def test_frames_between_landmarks_get_a_phase_of_their_own():
    angle = np.linspace(0, 20 * np.pi, 3000)
    phase = find_loops(on_circle(angle), max_points=32).phase(0)
    assert ((phase >= 0) & (phase <= 2 * np.pi)).all()
    assert degrees_off(phase, angle) < 360 / 32 / np.sqrt(12)  # the error of taking the nearest landmark's


@given(seeds, st.integers(2, 8))
def test_every_path_goes_once_forward_round_its_own_phase(seed, dimensions):
    loops = find_loops(np.random.default_rng(seed).normal(size=(60, dimensions)))
    for index, cycle in enumerate(loops):
        assert winding(loops.phase(index), cycle.path) == pytest.approx(1)


@settings(max_examples=60)
@given(seeds, st.integers(2, 8), st.integers(30, 130), st.booleans())
def test_the_shortcut_gives_what_find_loops_gives(seed, dimensions, count, ties):
    points = np.random.default_rng(seed).normal(size=(count, dimensions))
    points = np.round(2 * points) if ties else points
    phase, loops = longest_bar_phase(distances_between(points, points)), find_loops(points)
    if len(loops) and loops.lifts(0):
        assert np.array_equal(phase, loops.phase(0))
    else:
        assert not len(phase)


def test_the_shortcut_makes_room_for_very_many_loops():
    side = np.arange(120) % 2  # the complete bipartite graph, with 59 x 59 loops
    distances = np.where(side[:, None] == side, 2.0, 1.0) - 2 * np.eye(120)
    assert len(small_persistence(distances).classes) == 59**2


@pytest.mark.parametrize("count", [0, 1, 3, 20])
def test_points_in_a_line_have_no_phase(count):
    points = np.arange(count, dtype=float)[:, None]
    assert not len(longest_bar_phase(cdist(points, points)))


def test_the_projective_plane_does_not_lift_and_gets_the_phase_of_a_smaller_scale():
    distances = projective_plane()
    loops = find_loops(distances, distances=True)
    assert loops.diagram.tolist() == [[1, 2]]
    assert not loops.lifts(0)
    assert winding(loops.phase(0), loops[0].path) == pytest.approx(1)
    assert not len(longest_bar_phase(distances))
