import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from napari_gsth import InputError, find_ensembles, find_states
from napari_gsth.dynamics import clustering
from napari_gsth.dynamics.states import transitions, visits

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
def test_planted_ensembles_are_found_whatever_the_cells_brightness(method):
    rng = np.random.default_rng(1)
    truth = np.repeat([0, 1, 2], [40, 25, 15])
    traces = (3 * (rng.random((600, 3)) < 0.1))[:, truth] + rng.normal(size=(600, 80))
    ensembles = find_ensembles(traces * rng.uniform(1, 50, 80) + rng.uniform(0, 500, 80), method)
    assert ensembles.labels.tolist() == truth.tolist()


@pytest.mark.parametrize("method", METHODS)
def test_one_long_cloud_is_separated_no_better_than_chance(method):
    states = find_states(np.random.default_rng(2).normal(size=(400, 4)) * (6, 1, 1, 1), method)
    assert states.separation < states.chance + 0.1


def test_frames_beyond_the_sample_join_their_state(monkeypatch):
    monkeypatch.setattr(clustering, "SAMPLE", 100)
    features, truth = planted_states(2000)
    assert adjusted_rand_score(truth, find_states(features).labels) == 1


@pytest.mark.parametrize("method", METHODS)
def test_one_cell_or_equal_cells_are_one_ensemble(method):
    trace = np.sin(np.arange(50.0))[:, None]
    assert find_ensembles(trace, method).labels.tolist() == [0]
    assert find_ensembles(np.tile(trace, 7), method).count == 1


def test_a_given_count_is_kept_and_an_impossible_one_refused():
    features, _ = planted_states()
    assert find_states(features, "hierarchical", 6).count == 6
    with pytest.raises(InputError, match="cannot form 5"):
        find_states(features[:4], count=5)


def test_visits_and_transitions_stop_at_skipped_frames():
    states, frames = np.array([0, 0, 1, -1, 2, 2, 2, 0, 1, 0]), np.array([0, 1, 2, 3, 4, 5, 20, 21, 30, 31])
    stays = [[0, 0, 2], [1, 2, 3], [2, 4, 6], [2, 20, 21], [0, 21, 22], [1, 30, 31], [0, 31, 32]]
    assert visits(states, frames).to_numpy().tolist() == stays
    changes = [[0, 1, 1, 1], [1, 0, 1, 0.5], [1, 2, 1, 0.5], [2, 0, 1, 1]]
    assert transitions(states, frames).to_numpy().tolist() == changes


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
