import numpy as np
import pandas as pd
import pytest
from scipy import stats

from napari_gsth.cohort.compare.design import Design
from napari_gsth.cohort.compare.permutation import ALL_GROUPS, Change, mean_band, permutation_tests
from napari_gsth.cohort.compare.welch import holm, welch_p_value


def samples(groups, animals=None):
    animals = list(map(str, range(len(groups)) if animals is None else animals))
    return pd.DataFrame({"group": list(groups), "animal": animals, "pair": animals})


def one_test(table, values):
    return permutation_tests(table, {"x": np.array(values, float)[:, None]}, [("a", "b")]).iloc[0]


def test_unpaired_test_and_effect_agree_with_scipy():
    first, second = np.random.default_rng(0).normal([[0], [1]], [[1], [2]], (2, 5))
    row = one_test(samples("aaaaabbbbb"), [*first, *second])
    exact = stats.permutation_test((first, second), lambda a, b: a.mean() - b.mean(), n_resamples=np.inf)
    t = stats.ttest_ind(second, first).statistic
    assert row["permutations"] == 252
    assert row["p_value"] == row["p_adjusted"] == pytest.approx(exact.pvalue)
    assert row["r_squared"] == pytest.approx(t**2 / (t**2 + 8))
    assert row["hedges_g"] == pytest.approx(t * np.sqrt(2 / 5) * (1 - 3 / 31))
    interval = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(tuple(interval))


def test_pairing_finds_a_small_change_in_animals_that_differ_widely():
    rng = np.random.default_rng(0)
    before = rng.normal(0, 10, 7)
    after = before + rng.normal(1, 0.3, 7)
    paired = one_test(samples("a" * 7 + "b" * 7, [*range(7)] * 2), [*before, *after])
    assert paired["paired"]
    assert paired["p_value"] == 2 / 2**7
    interval = stats.ttest_rel(after, before).confidence_interval()
    assert (paired["difference_low"], paired["difference_high"]) == pytest.approx(tuple(interval))
    assert one_test(samples("a" * 7 + "b" * 7), [*before, *after])["p_value"] > 0.5


def test_many_recordings_of_few_animals_prove_nothing():
    table = samples("a" * 20 + "b" * 20, np.repeat(range(4), 10))
    row = one_test(table, np.repeat([0, 1, 10, 11], 10))
    assert (row["units"], row["p_value"]) == (4, pytest.approx(1 / 3))


def test_relabellings_are_distinct_and_stay_within_each_animal():
    design = Design.of(samples("abcababc", [0, 0, 0, 1, 1, 2, 3, 4]), "abc")
    rows = design.relabellings(np.random.default_rng(0))
    assert len(np.unique(rows, axis=0)) == len(rows) == 6 * 2 * 6
    assert rows[0].tolist() == design.labels.tolist()
    assert (np.sort(rows[:, 3:5]) == [0, 1]).all()


def test_shuffled_labels_are_rejected_at_the_nominal_rate_over_all_measures():
    rng, rejected = np.random.default_rng(0), []
    for _ in range(300):
        values = rng.exponential(size=(12, 8))
        values[rng.random(12) < 0.2, 0] = np.nan
        measures = {str(n): values[:, n : n + 1 + 3 * (n == 4)] for n in range(5)}
        tests = permutation_tests(samples("aaaaaabbbbbb"), measures, [("a", "b")])
        rejected.append(tests[["p_value", "p_adjusted"]].min() <= 0.05)
    raw, adjusted = np.mean(rejected, axis=0)
    assert 0.02 <= adjusted <= 0.08 < raw


def test_a_small_group_with_fewer_recordings_of_each_animal_is_not_called_different():
    rng = np.random.default_rng(0)
    table = samples("a" * 4 + "b" * 60, [*range(4), *np.repeat(range(4, 14), 6)])
    tests = (permutation_tests(table, {"x": rng.normal(size=(64, 10))}, [("a", "b")]) for _ in range(100))
    assert np.mean([one["p_value"][0] <= 0.05 for one in tests]) <= 0.08


@pytest.mark.parametrize(("few", "many", "spread"), [(3, 9, 4), (4, 8, 2), (5, 15, 4)])
def test_a_small_group_that_varies_more_is_called_different_at_the_nominal_rate(few, many, spread):
    values = np.random.default_rng(0).normal(size=(400, 12, few + many, 1))
    values[:, :, :few] *= spread
    least = [holm(np.array([welch_p_value(np.split(one, [few])) for one in draw])).min() for draw in values]
    assert np.mean(np.less_equal(least, 0.05)) <= 0.075


def test_three_widely_spread_animals_that_relabelling_sets_apart_are_not_called_different():
    few, many = [2.0, 5, 9], np.linspace(-1, 1, 9)
    row = one_test(samples("a" * 3 + "b" * 9), [*few, *many])
    assert row["p_least"] == pytest.approx(1 / 220)
    assert row["p_adjusted"] == pytest.approx(stats.ttest_ind(few, many, equal_var=False).pvalue, rel=0.05)


def test_with_many_animals_the_f_approximation_is_welchs_test_and_the_analysis_of_variance():
    first, second, third = np.random.default_rng(0).normal([[[0]], [[0.2]], [[0.1]]], 1, (3, 400, 1))
    welch = stats.ttest_ind(2 * first[:150], second, equal_var=False).pvalue[0]
    assert welch_p_value([2 * first[:150], second]) == pytest.approx(welch, rel=0.02)
    anova = stats.f_oneway(first, second, third).pvalue[0]
    assert welch_p_value([first, second, third]) == pytest.approx(anova, rel=0.02)


def test_holms_adjustment_steps_down():
    assert holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_an_animal_that_lacks_a_partner_does_not_undo_the_pairing():
    before = np.array([0.0, 10, 20, 30, 40, 500])
    after = before[:5] + np.array([0.8, 0.9, 1, 1.1, 1.2])
    row = one_test(samples("a" * 6 + "b" * 5, [*range(6), *range(5)]), [*before, *after])
    interval = stats.ttest_rel(after, before[:5]).confidence_interval()
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(tuple(interval))


def test_a_change_is_tested_on_each_animals_difference():
    rng = np.random.default_rng(0)
    before, change = rng.normal(0, 10, 10), rng.normal(np.repeat([1, 2], 5), 0.5)
    table = samples("a" * 5 + "b" * 5 + "A" * 5 + "B" * 5, [*range(10)] * 2)
    values = {"x": np.r_[before, before + change][:, None]}
    row = permutation_tests(table, values, [], changes=[Change("both", ("a", "b"), ("A", "B"))]).iloc[0]
    direct = one_test(samples("aaaaabbbbb"), change)
    assert (row["p_value"], row["difference"]) == pytest.approx((direct["p_value"], direct["difference"]))


def test_pairs_of_groups_share_the_error_rate():
    values = np.repeat([0.0, 0, 9], 6) + np.random.default_rng(0).normal(size=18)
    pairs = [("a", "b"), ("a", "c"), ("b", "c")]
    table = samples("a" * 6 + "b" * 6 + "c" * 6)
    tests = permutation_tests(table, {"x": values[:, None]}, pairs, "abc").set_index("comparison")
    assert tests["p_adjusted"][ALL_GROUPS] < 0.001
    assert tests["p_adjusted"]["c vs a"] == pytest.approx(3 * 2 / 924)
    assert tests["p_adjusted"]["b vs a"] > 0.05


def test_a_constant_is_not_tested():
    assert permutation_tests(samples("aabb"), {"x": np.full((4, 1), 0.1)}, [("a", "b")]).empty


def test_bands_are_students_intervals():
    values = np.random.default_rng(0).normal(size=(6, 1))
    mean, half = mean_band(values)
    assert mean + half == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval().high)
