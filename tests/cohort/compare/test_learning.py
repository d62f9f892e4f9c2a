import pickle

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone, is_classifier, is_regressor

from napari_gsth import DiagramClassifier, DiagramRegressor, InputError
from napari_gsth.cohort.compare.kernels import Candidates


@pytest.fixture
def diagrams(planted_diagram):
    rng = np.random.default_rng(0)
    return lambda loops: [planted_diagram(rng, loop) for loop in loops]


def test_new_diagrams_are_classified_also_after_pickling(diagrams):
    model = clone(DiagramClassifier()).fit(diagrams([0, 1] * 6), ["none", "loop"] * 6)
    assert is_classifier(model)
    assert model.left_out_ == []
    assert pickle.loads(pickle.dumps(model)).predict(diagrams([1, 0, 1])).tolist() == ["loop", "none", "loop"]
    assert model.predict([np.empty((0, 3))])[0] in model.classes_


def test_a_number_is_predicted_in_its_own_units(diagrams):
    known, new = np.linspace(0.2, 2, 30), np.linspace(0.3, 1.9, 9)
    model = DiagramRegressor().fit(diagrams(known), 5000 + 1000 * known)
    assert is_regressor(model)
    assert model.score(diagrams(new), 5000 + 1000 * new) > 0.9


def test_each_candidate_sees_a_planted_loop_and_measures_new_diagrams_as_known_ones(diagrams):
    known = diagrams([0, 0, 0, 2, 2, 2])
    candidates = Candidates(known, features=[[0], [np.nan], [0], [2], [2], [2]])
    distances = candidates.among_known()
    assert len(distances) == 7
    for name, matrix in distances.items():
        assert matrix[:3, 3:].mean() > 1.5 * matrix[3:, 3:].mean(), name
        again = candidates.to_known(known[2:4], [[0], [2]], name)
        assert again == pytest.approx(matrix[2:4], rel=0.03, abs=1e-3), name


def test_recognising_an_animal_earns_no_score(diagrams):
    rng = np.random.default_rng(1)
    animals = np.repeat(range(10), 3)
    originals = diagrams(np.zeros(10))
    copies = [originals[animal] * [1, *[rng.normal(1, 0.001)] * 2] for animal in animals]
    assert DiagramClassifier().validate(copies, animals % 2).score > 0.9
    honest = DiagramClassifier().validate(copies, animals % 2, groups=animals)
    assert honest.chance == 0.5
    assert honest.score <= 0.7


def test_each_animal_counts_once_in_the_accuracy_and_its_interval(diagrams):
    animals = np.r_[np.arange(12), [11] * 19]
    looks_like = np.where(animals == 11, 0, animals % 2)
    two = diagrams([0, 1])
    found = DiagramClassifier().validate([two[n] for n in looks_like], animals % 2, groups=animals)
    assert found.score == pytest.approx(11 / 12)
    assert found.interval == pytest.approx(tuple(stats.binomtest(11, 12).proportion_ci()))


def test_scores_tell_apart_what_diagrams_cannot(diagrams):
    labels = np.array([0, 1] * 8)
    found = DiagramClassifier().validate(diagrams(np.zeros(16)), labels, features=labels[:, None] * 3.0)
    assert found.score == 1


def test_slow_candidates_are_left_out_for_many_diagrams(diagrams):
    assert Candidates(diagrams([0]) * 3000).names == ["persistence images", "landscapes"]


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([np.ones((4, 5))] * 2, [0, 1], "dimension, birth, death"),
        ([np.ones((4, 3))] * 2, [0, 0], "one class"),
        ([np.ones((4, 3))] * 2, [0, 1, 1], "one target"),
    ],
)
def test_wrong_input_is_refused(X, y, cause):
    with pytest.raises(InputError, match=cause):
        DiagramClassifier().fit(X, y)
