from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.stats import binned_statistic

from napari_gsth import lazy_table
from napari_gsth.dynamics.covariates.relations import relate
from napari_gsth.dynamics.covariates.tuning import (
    curves_of,
    curves_of_each,
    curves_with_error,
    preferred_values,
    tuning_test,
)
from napari_gsth.simulation.gratings import simulate_gratings


def slow(seed, columns, width=20):
    noise = gaussian_filter1d(np.random.default_rng(seed).normal(size=(1200, columns)), width, axis=0)
    return noise / noise.std(0)


def trials(conditions):
    start = 12 * np.arange(len(conditions))
    return pd.DataFrame({"start_frame": start, "stop_frame": start + 5, "direction_deg": 45.0 * conditions})


@pytest.mark.parametrize(
    "table",
    [pd.DataFrame({"speed": slow(99, 1)[:, 0]}), trials(np.arange(96) % 8), trials(np.arange(96) // 12)],
    ids=["a slow number", "trials in fixed order", "trials in blocks"],
)
def test_slow_cells_are_not_tuned_to_what_they_do_not_follow(designed, table):
    tests = [
        tuning_test(*designed(slow(seed, 5) @ slow(seed, 5)[:200:5].T, table), seed) for seed in range(12)
    ]
    assert sum((test.q_value <= 0.05).any() for test in tests) <= 2
    assert np.mean([test.p_value <= 0.1 for test in tests]) < 0.17


@pytest.mark.parametrize(("tuning", "period"), [("orientation", 180), ("direction", 360)])
def test_the_tuned_cells_are_found_with_their_preferred_angles(designed, tuning, period):
    sample = simulate_gratings(tuning, repeats=8)
    design, signals = designed(sample.traces, sample.trials)
    found, tuned = tuning_test(design, signals).q_value <= 0.05, np.isfinite(sample.preferred_deg)
    assert (found == tuned).mean() >= 0.95  # those that answer to every grating alike are not tuned
    misses = preferred_values(design.covariate, curves_of(design, sample.traces)) - sample.preferred_deg
    assert np.cos(2 * np.pi * misses[tuned] / period).mean() > 0.95


def test_real_cells_are_tuned_to_the_heading_and_not_to_that_of_another_time(designed, shared_data):
    counts = np.load(shared_data / "populations" / "mouse_heading.npy").astype(np.float32)
    heading = pd.read_csv(shared_data / "populations" / "mouse_heading.truth.csv")[["heading_rad"]]
    true, *shifted = (
        tuning_test(*designed(counts, heading.apply(np.roll, shift=shift))) for shift in (0, 2500, 5000, 7500)
    )
    assert (true.q_value <= 0.05).sum() >= 25
    assert not any((test.q_value <= 0.05).any() for test in shifted)


@pytest.mark.parametrize(
    "table",
    [pd.DataFrame({"speed": slow(9, 1)[:900, 0]}).reindex(range(1200)), trials(np.arange(96) % 8)],
    ids=["a number with a gap", "trials"],
)
def test_a_table_too_large_to_hold_gives_the_same_tuning(designed, table, monkeypatch):
    design, signals = designed(slow(0, 70, 3), table)
    expected = tuning_test(design, signals)
    monkeypatch.setattr(lazy_table, "MOST_HELD_VALUES", 0)
    monkeypatch.setattr(lazy_table, "BLOCK_VALUES", 0)
    monkeypatch.delattr(lazy_table.LazyTable, "__array__")
    lazy = lazy_table.LazyTable(signals.shape, partial(lazy_table.part_of, signals))
    assert tuning_test(design, lazy).strength == pytest.approx(expected.strength, abs=1e-3)
    assert curves_of_each([design] * 2, lazy)[1] == pytest.approx(curves_of(design, signals), nan_ok=True)


def test_strength_is_the_correlation_of_a_cell_with_its_curve(designed):
    speed, noise = slow(0, 1, 3), np.random.default_rng(1).normal(size=(1200, 3))
    traces = np.column_stack([noise + speed * (0, 0.75, 3), np.ones(1200)])
    tested = tuning_test(*designed(traces, pd.DataFrame({"speed": speed[:, 0]})))
    assert tested.strength == pytest.approx([0, 0.6, 0.95, 0], abs=0.07)
    assert (tested.q_value <= 0.05).tolist() == [False, True, True, False]


def test_cells_that_answer_after_a_flash_are_found(designed):
    rng = np.random.default_rng(0)
    start, shown, traces = 20 * np.arange(1, 59), rng.permutation(58) % 2, rng.normal(size=(1200, 10))
    traces[start[shown == 1, None] + np.arange(4, 7), :5] += 3
    table = pd.DataFrame(
        {"start_s": start / 4, "stop_s": start / 4 + 0.05, "colour": np.array(["red", "blue"])[shown]}
    )
    assert (tuning_test(*designed(traces, table)).q_value <= 0.01).tolist() == [True] * 5 + [False] * 5


def test_curves_are_means_in_bins_and_over_trials(designed):
    traces, speed = slow(0, 3), slow(1, 1, 3)[:, 0]
    design = designed(traces, pd.DataFrame({"speed": speed}))[0]
    assert curves_of(design, traces) == pytest.approx(
        binned_statistic(speed, traces.T, bins=design.covariate.edges)[0].T
    )
    design = designed(traces, table := trials(np.arange(96) % 8))[0]
    responses = [traces[start + design.delay_frames :][:5].mean(0) for start in table["start_frame"]]
    groups = pd.DataFrame(responses).groupby(table["direction_deg"])
    assert np.array(curves_with_error(design, traces)) == pytest.approx(
        np.array([groups.mean(), groups.sem()]), abs=1e-6
    )


@pytest.mark.parametrize(
    ("name", "follow", "turns"),
    [("heading_rad", lambda a: -a, 1), ("direction_rad", lambda a: a / 2, 2), ("place", np.cos, 0)],
)
def test_a_phase_follows_an_angle_either_way_or_twice_round_and_a_track_out_and_back(
    designed, name, follow, turns
):
    angle = np.cumsum(0.3 * slow(0, 1, 5)[:, 0])
    design = designed(slow(1, 2), pd.DataFrame({name: follow(angle)}))[0]
    assert relate(angle % (2 * np.pi), design, 199) == (pytest.approx(1, abs=0.02), 0.005, turns)
    decoy = relate(angle[::-1] % (2 * np.pi), design, 199)
    assert decoy.p_value > 0.02 and decoy.strength < 0.4
