"""The promises about loops, through the whole pipeline."""

import numpy as np
import pytest
from scipy.signal import butter, sosfiltfilt

from napari_gsth import Settings, analyze
from napari_gsth.progress import watching
from napari_gsth.simulation.judging import faults
from napari_gsth.simulation.traces import FILTERED, LOOP_KINDS, NULL_KINDS, simulate_traces

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"surrogates": 99}})


def run(recording, settings=QUICK):
    return analyze(recording.traces, settings, positions=recording.positions)


def significant(result):
    return [loop for loop in result.loops if loop.significant]


def sines(period, frames=600, cells=40, noise=0.5):
    rng = np.random.default_rng(0)
    angles = 2 * np.pi * np.arange(frames)[:, None] / period - rng.uniform(0, 6, cells)
    return np.sin(angles) + rng.normal(0, noise, angles.shape)


@pytest.mark.parametrize("kind", LOOP_KINDS)
def test_a_planted_loop_is_right_in_every_detail(kind):
    recording = simulate_traces(kind, seed=0)
    assert faults(run(recording), recording.loops) == []


def test_false_loops_are_no_commoner_than_the_level_allows():
    results = [
        run(simulate_traces(kind, seed=seed, frames=400, cells=60))
        for kind in NULL_KINDS
        for seed in range(6)
    ]
    assert sum(bool(significant(result)) for result in results) <= 0.05 * len(results)
    assert all("No recurring pattern" in one.summary.finding for one in results if not significant(one))


@pytest.mark.parametrize("kind", FILTERED)
def test_filtered_noise_is_no_loop(kind):
    results = [run(simulate_traces(kind, seed=seed, frames=600, cells=60)) for seed in range(10, 30)]
    assert sum(bool(significant(result)) for result in results) <= 1


def test_a_rhythm_is_found_through_a_filter_and_the_filter_is_named():
    filtered = sosfiltfilt(butter(3, [1 / 50, 1 / 10], "band", fs=1, output="sos"), sines(25), axis=0)
    result = analyze(filtered, QUICK)
    assert [loop.period_frames for loop in significant(result)] == [pytest.approx(25, rel=0.03)]
    assert "as after a high-pass filter" in result.summary.warnings[-1]


@pytest.mark.parametrize("period", [5, 11.3, 90])
def test_the_period_is_found_without_tuning(period):
    (loop,) = significant(analyze(sines(period), QUICK))
    assert loop.period_frames == pytest.approx(period, rel=0.03)
    assert loop.laps == pytest.approx(600 / period, rel=0.1)


def test_a_flicker_too_fast_to_follow_is_not_reported_at_a_slower_period():
    assert not significant(analyze(sines(2.6), QUICK))


def test_a_rhythm_without_noise_is_one_loop():
    assert len(significant(analyze(sines(25, noise=0), QUICK))) == 1


def test_cells_at_twice_the_rate_belong_to_the_slower_loop():
    (loop,) = significant(analyze(np.hstack([sines(50, cells=25), sines(25, cells=35)]), QUICK))
    assert loop.period_frames == pytest.approx(50, rel=0.03)


def test_the_sentence_gives_period_laps_cells_and_p_value():
    traces = np.hstack([sines(30), np.zeros((600, 10))])
    result = analyze(traces, Settings(trajectory={"method": "pca"}), frame_rate=2)
    assert result.loops[0].sentence == "Loop 1 repeats every 15.0 s, 20 times, in 40 of 50 cells (p = 0.01)."


def test_the_loops_bar_is_in_the_diagram():
    result = analyze(sines(30), QUICK)
    loop, diagram = result.loops[0], result.diagram
    assert diagram[diagram["loop"] == 1].to_numpy().tolist() == [[1, loop.birth, loop.death, 1]]
    assert (diagram["death"] - diagram["birth"])[diagram["dimension"] == 1].max() == loop.death - loop.birth


def test_a_strict_level_draws_enough_surrogates_to_reach_it():
    (loop,) = significant(analyze(sines(20, frames=200), QUICK.updated({"loops": {"alpha": 0.005}})))
    assert loop.p_value <= 0.005


def test_the_result_does_not_depend_on_the_number_of_threads():
    recording = simulate_traces("smooth noise", seed=1, frames=400)
    with watching(threads=1):
        alone = run(recording)
    with watching(threads=3):
        assert run(recording).summary.loops == alone.summary.loops
    assert alone.loops


@pytest.mark.parametrize(
    ("name", "period"),
    [
        ("movies/zebrafish_brain_thunder.tif", 20),
        ("traces/zebrafish_hindbrain.csv", 87),
        ("traces/islet_fast.csv", 10.5),
        ("traces/islet_slow.csv", 46),
        ("traces/clock_nucleus.csv", 25.5),
    ],
)
def test_real_rhythms_have_their_known_periods(shared_data, name, period):
    (loop,) = significant(analyze(shared_data / name, QUICK))
    assert loop.period_frames == pytest.approx(period, rel=0.1)


def test_spontaneous_assemblies_in_the_tectum_are_no_loop(shared_data):
    assert not significant(analyze(shared_data / "traces/zebrafish_tectum.csv", QUICK))
