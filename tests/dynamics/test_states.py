import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, silhouette_score

from napari_gsth import InputError, find_ensembles, find_states
from napari_gsth.dynamics import clustering
from napari_gsth.dynamics.states import likeliest_path, transitions, visits

METHODS = ["kmeans", "hierarchical", "dbscan", "louvain"]


def planted_states(frames=400):
    rng = np.random.default_rng(0)
    states = rng.integers(4, size=frames // 10).repeat(10)
    return 3 * rng.normal(size=(4, 15))[states] + rng.normal(size=(frames, 15)), states


@pytest.mark.parametrize("method", METHODS)
def test_planted_states_are_found_without_their_number(method):
    features, truth = planted_states()
    states = find_states(features, method)
    assert adjusted_rand_score(truth, states.labels) > 0.98
    assert states.separation > states.chance + 0.1
    assert (np.diff(np.bincount(states.labels[states.labels >= 0])) <= 0).all()


@pytest.mark.parametrize("method", METHODS)
def test_one_long_cloud_is_separated_no_better_than_chance(method):
    states = find_states(np.random.default_rng(2).normal(size=(400, 4)) * (6, 1, 1, 1), method)
    assert states.separation < states.chance + 0.1


def test_frames_beyond_the_sample_join_their_state(monkeypatch):
    monkeypatch.setattr(clustering, "SAMPLE", 100)
    features, truth = planted_states(2000)
    assert adjusted_rand_score(truth, find_states(features).labels) == 1


@pytest.mark.parametrize("method", METHODS)
def test_equal_frames_are_one_state(method):
    assert find_states(np.ones((30, 4)), method).count == 1


def test_the_silhouette_is_scikit_learns():
    rng = np.random.default_rng(3)
    points, labels = rng.normal(size=(60, 3)), np.append(rng.integers(3, size=59), 3)
    assert clustering.separation(points, labels) == pytest.approx(silhouette_score(points, labels))


def test_the_hidden_markov_model_mends_frames_that_noise_put_in_another_state():
    rng = np.random.default_rng(4)
    truth = (np.arange(60) % 2).repeat(15)
    points = 2.6 * truth[:, None] * [1, 0] + rng.normal(size=(900, 2))
    labels = (points[:, 0] > 1.3).astype(int)
    path = likeliest_path(points, labels, [(0, 900)])
    assert np.mean(path != truth) < np.mean(labels != truth) / 2
    assert len(visits(path, np.arange(900), [(0, 900)])) == pytest.approx(60, abs=8)


@given(st.lists(st.integers(-1, 2), min_size=8, max_size=40), st.integers(2, 6))
@settings(max_examples=40, derandomize=True, deadline=None)
def test_no_visit_lasts_one_frame(labels, cut):
    labels, stretches = np.array(labels), [(0, cut), (cut, len(labels))]
    points = 9.0 * labels[:, None] + np.random.default_rng(0).normal(size=(len(labels), 2))
    stays = visits(likeliest_path(points, labels, stretches), np.arange(len(labels)), stretches)
    assert (stays["stop"] - stays["start"] >= 2).all()


def test_true_visits_of_two_frames_are_kept():
    labels = np.tile([0, 0, 0, 0, 0, 0, 1, 1], 20)
    points = 9.0 * labels[:, None] + np.random.default_rng(0).normal(size=(160, 2))
    assert (likeliest_path(points, labels, [(0, 160)]) == labels).all()


def test_a_given_count_is_kept_and_an_impossible_one_refused():
    features, _ = planted_states()
    assert find_states(features, "hierarchical", 6).count == 6
    with pytest.raises(InputError, match="cannot form 5"):
        find_states(features[:4], count=5)


def test_visits_and_transitions_stop_at_skipped_frames():
    states, frames = np.array([0, 0, 1, -1, 2, 2, 2, 0, 1, 0]), np.array([0, 1, 2, 3, 4, 5, 20, 21, 30, 31])
    stretches = [(0, 6), (6, 8), (8, 10)]
    stays = [[0, 0, 2], [1, 2, 3], [2, 4, 6], [2, 20, 21], [0, 21, 22], [1, 30, 31], [0, 31, 32]]
    assert visits(states, frames, stretches).to_numpy().tolist() == stays
    changes = [[0, 1, 1, 1], [1, 0, 1, 0.5], [1, 2, 1, 0.5], [2, 0, 1, 1]]
    assert transitions(states, stretches).to_numpy().tolist() == changes


@pytest.mark.parametrize("function", [find_states, find_ensembles])
@pytest.mark.parametrize(
    "bad", [{"count": "3"}, {"count": 2.5}, {"seed": -1}, {"seed": None}, {"method": "ward"}]
)
def test_a_bad_argument_is_refused_in_words(function, bad):
    with pytest.raises(InputError):
        function(planted_states()[0], **bad)


@pytest.mark.parametrize("values", ["traces.csv", None, [[1, 2], [3]], np.ones(9), np.full((9, 9), np.nan)])
def test_what_is_no_table_of_numbers_is_refused(values):
    with pytest.raises(InputError, match="one row a frame"):
        find_states(values)
