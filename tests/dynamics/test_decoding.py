import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from napari_gsth import InputError, decode
from napari_gsth.dynamics.decoding import cross_validate

FRAMES = np.arange(600)


def slow_noise(seed, columns=10):
    return gaussian_filter1d(np.random.default_rng(seed).normal(size=(600, columns)), 15, axis=0)


def test_a_regular_stimulus_is_decoded_above_chance():
    on = FRAMES % 40 < 10
    features = np.random.default_rng(0).normal(size=(600, 5)) + 4 * on[:, None] * np.eye(5)[0]
    decoded = decode(features, np.where(on, "light", "dark"))
    assert decoded.score == pytest.approx(0.977, abs=0.03)  # the normal distribution below 2 SD
    assert decoded.chance_level == pytest.approx(0.5, abs=0.05)
    assert decoded.p_value == 0.01
    assert ((decoded.predicted == "light") == on).mean() > 0.9


def test_r_squared_is_the_share_of_variance_that_the_features_hold():
    features, noise = np.split(np.random.default_rng(1).normal(size=(3000, 4)), [3], axis=1)
    assert decode(features, features[:, 0] + noise[:, 0]).score == pytest.approx(0.5, abs=0.04)


def test_slow_noise_does_not_predict_other_slow_noise():
    decoded = [decode(slow_noise(seed), slow_noise(seed + 100, 1)[:, 0] > 0) for seed in range(20)]
    assert np.mean([one.score for one in decoded]) == pytest.approx(0.5, abs=0.1)
    assert sum(one.p_value <= 0.05 for one in decoded) <= 3  # a valid test gives more once in 60 times


def test_a_label_that_lies_in_one_block_cannot_be_learnt():
    once = (FRAMES >= 20) & (FRAMES < 80)
    decoded = decode(once[:, None] + slow_noise(0), once)
    assert not decoded.predicted[once].any()
    assert decoded.p_value == 1


@pytest.mark.parametrize(
    ("target", "cause"), [(np.ones(600), "1 different"), (FRAMES, "600 different"), (FRAMES[:9], "one row")]
)
def test_targets_that_cannot_be_decoded_are_refused(target, cause):
    with pytest.raises(InputError, match=cause):
        decode(slow_noise(0), target)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"features": "traces.csv"}, "as numbers"),
        ({"features": np.empty((600, 0))}, "one row"),
        ({"target": np.zeros((600, 2))}, "one value a frame"),
        ({"target": ["on", None] * 300}, "NaN"),
        ({"blocks": 2.5}, "2.5 blocks"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        decode(**{"features": slow_noise(0), "target": FRAMES % 40 < 10} | arguments)


@pytest.mark.parametrize("width", [6, 700])
def test_the_models_are_ridge_regression_and_fishers_discriminant(width):
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    labels = rng.choice(4, 600, p=(0.1, 0.2, 0.3, 0.4))
    features = rng.normal(size=(600, 6)) @ rng.normal(size=(6, width)) + np.eye(width)[labels]
    features /= np.sqrt(features.var(0).mean())
    known, taught, unseen = features[330:], labels[330:], features[:300]
    expected = Ridge(0.05 * 270).fit(known, taught).predict(unseen)
    assert cross_validate(features, 1.0 * labels, 2)[0][:300] == pytest.approx(expected)

    means = np.array([known[taught == label].mean(0) for label in range(4)])
    within = np.cov((known - means[taught]).T, ddof=0) + 0.05 * np.eye(width)
    whitening = np.linalg.cholesky(np.linalg.inv(within))
    nearest = cdist(unseen @ whitening, means @ whitening).argmin(1)
    assert cross_validate(features, labels, 2)[0][:300].tolist() == nearest.tolist()
