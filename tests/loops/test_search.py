"""The promises about loops, through the whole pipeline."""

import numpy as np
import pytest
from scipy.signal import butter, lfilter, sosfiltfilt

from napari_gsth import Settings, analyze
from napari_gsth.loops.search import search_loops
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


def test_a_slow_and_a_fast_rhythm_that_all_cells_share_are_two_loops():
    time = np.arange(900)[:, None]
    traces = np.sin(2 * np.pi * time / 17.3) + 0.7 * np.sin(2 * np.pi * time / 61)
    loops = significant(analyze(traces + np.random.default_rng(0).normal(0, 0.4, (900, 40)), QUICK))
    assert sorted(loop.period_frames for loop in loops) == pytest.approx([17.3, 61], rel=0.03)


@pytest.mark.parametrize("period", [20.3, 25.1, 29.4])
def test_the_aliased_harmonics_of_a_sharp_wave_are_no_second_loop(period):
    turns = (np.arange(400)[:, None] / period - np.linspace(0, 0.6, 45)) % 1
    traces = np.exp(-turns / 0.2) * (1 - np.exp(-turns / 0.03))
    (loop,) = significant(analyze(traces + np.random.default_rng(0).normal(0, 0.01, traces.shape), QUICK))
    assert loop.period_frames == pytest.approx(period, rel=0.03)


def test_quick_waves_along_seven_cells_are_counted_one_by_one():
    rng = np.random.default_rng(0)
    starts = np.cumsum(25 + rng.exponential(45, 27))
    time, along = np.arange(starts[-1] + 50)[:, None], np.arange(7)
    traces = sum(np.exp(-0.5 * ((time - start - 0.8 * along) / 4) ** 2) for start in starts)
    traces += rng.normal(0, 0.03, traces.shape)
    (loop,) = significant(analyze(traces, QUICK, positions=np.column_stack([along, 0 * along])))
    assert (loop.kind, loop.laps) == ("sequence", pytest.approx(27, abs=1))


def in_trials(traces, length):
    """The significant loops of traces that are joined from trials."""
    signals = ((traces - traces.mean(0)) / traces.std(0)).astype(np.float32)
    left, sizes, _ = np.linalg.svd(signals, full_matrices=False)
    trials = [(start, start + length) for start in range(0, len(traces), length)]
    loops = search_loops((left * sizes)[:, :20], signals, trials).loops
    return [loop for loop in loops if loop.passes(0.05)]


@pytest.mark.parametrize("spread", [0, 6])
def test_a_rhythm_is_timed_within_trials_of_two_laps(spread):
    rng = np.random.default_rng(0)
    time = np.arange(1000) + np.repeat(np.cumsum(rng.integers(10, 200, 10)), 100)
    angles = 2 * np.pi * time[:, None] / 50 - rng.uniform(0, spread, 40)
    (loop,) = in_trials(np.sin(angles) + rng.normal(0, 0.3, angles.shape), 100)
    assert (loop.kind, loop.laps.period_frames) == ("rhythm", pytest.approx(50, rel=0.03))
    assert loop.laps.count == pytest.approx(20, abs=1)


def test_bursts_that_all_cells_share_are_timed_within_trials_of_three_laps():
    time = np.arange(1500) + np.arange(1500) // 150 * 15
    bursts = np.exp(3 * (np.cos(2 * np.pi * time[:, None] / 50) - 1))
    (loop,) = in_trials(bursts + np.random.default_rng(0).normal(0, 0.2, (1500, 40)), 150)
    assert loop.laps.period_frames == pytest.approx(50, rel=0.02)


def test_trials_that_each_start_brighter_are_no_loop():
    recordings = [simulate_traces("rare transients", seed=seed, frames=600).traces for seed in range(5)]
    assert not any(
        in_trials(traces + 2 * np.exp(-(np.arange(600)[:, None] % 40) / 12), 40) for traces in recordings
    )


def test_the_steps_of_a_baseline_taken_block_by_block_are_no_loop():
    blocks = simulate_traces("bleaching", seed=4, frames=1000).traces.reshape(20, 50, -1)
    traces = blocks / np.percentile(blocks, 10, axis=1, keepdims=True) - 1
    result = analyze(traces.reshape(1000, -1), QUICK)
    assert not significant(result)
    assert any("a new baseline every 50 frames" in note for note in result.summary.warnings)


def test_a_sequence_has_a_length_and_an_interval():
    recording = simulate_traces("irregular", period_frames=40)
    (loop,) = significant(run(recording))
    assert loop.interval_frames == pytest.approx(800 / recording.loops[0].laps, rel=0.1)
    assert 10 < loop.period_frames < 20  # the cells fire in the middle of a pass of 20 frames


def test_the_sentence_gives_period_laps_cells_and_p_value():
    traces = np.hstack([sines(30), np.zeros((600, 10))])
    result = analyze(traces, Settings(trajectory={"method": "pca"}), frame_rate=2)
    assert result.loops[0].sentence == (
        "Loop 1 repeats every 15.0 s, 20 times, in 40 of 50 cells, "
        "and explains 66% of their variance (p ≤ 0.01)."
    )  # 0.5 / (0.5 + 0.25), less the error of fitting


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


@pytest.mark.parametrize(("name", "laps"), [("worm_a", 26), ("larva_one_side", 27)])
def test_real_sequences_have_their_known_laps(shared_data, name, laps):
    (loop,) = significant(analyze(shared_data / f"populations/{name}.npy", QUICK))
    assert (loop.kind, loop.laps) == ("sequence", pytest.approx(laps, rel=0.2))


def test_a_cycle_of_orientations_is_found_behind_the_rhythm_of_its_trials(shared_data):
    loops = significant(analyze(shared_data / "populations/mouse_gratings.npy", QUICK))
    assert [loop.period_frames for loop in loops[:2]] == pytest.approx([48, 192], rel=0.02)


def test_spontaneous_assemblies_in_the_tectum_are_no_loop(shared_data):
    assert not significant(analyze(shared_data / "traces/zebrafish_tectum.csv", QUICK))


@pytest.mark.parametrize(("latest_frames", "kinds"), [(0, []), (6, ["sequence"])])
@pytest.mark.parametrize("seed", range(2))
def test_bursts_are_a_sequence_by_their_onsets_and_not_by_their_decays(latest_frames, kinds, seed):
    rng = np.random.default_rng(seed)
    starts = np.cumsum(25 + rng.exponential(35, 14)).astype(int)
    since = (
        np.arange(starts[-1] + 50)[:, None, None] - starts[:, None] - rng.integers(0, latest_frames + 1, 60)
    )
    traces = (np.exp(-since.clip(0) / (4 * 8 ** rng.random(60))) * (since >= 0)).sum(1)
    result = analyze(traces + rng.normal(0, 0.1, traces.shape), QUICK)
    assert [loop.kind for loop in significant(result)] == kinds


@pytest.mark.parametrize("seed", range(3))
def test_bouts_that_turn_some_cells_on_and_others_off_are_no_loop_whatever_the_decays(seed):
    rng = np.random.default_rng(seed)
    running = np.cumsum(rng.random(1500) < 1 / 30) % 2
    firings = rng.poisson(0.02 + 0.5 * (running[:, None] == (np.arange(90) < 60)))
    decays = np.exp(-1 / (3 * 8 ** rng.random(90)))
    traces = np.column_stack(
        [lfilter([1], [1, -decay], one) for decay, one in zip(decays, firings.T, strict=True)]
    )
    assert not significant(analyze(traces + rng.normal(0, 0.3, traces.shape), QUICK))


@pytest.mark.parametrize("seed", range(4))
def test_two_rhythms_that_run_in_turn_in_the_same_cells_are_two(seed):
    rng, time = np.random.default_rng(seed), np.arange(1000)[:, None]
    first, second = (np.cos(2 * np.pi * time / period - rng.uniform(0, 7, 90)) for period in (30, 37))
    firings = rng.poisson(0.02 + 0.6 * np.exp(4 * (np.where(time < 500, first, second) - 1)))
    loops = significant(
        analyze(lfilter([1], [1, -0.8], firings, axis=0) + rng.normal(0, 0.2, (1000, 90)), QUICK)
    )
    found = sorted((loop.period_frames, loop.runs[0][0], loop.runs[-1][1]) for loop in loops)
    assert np.allclose(found, [(30, 0, 500), (37, 500, 1000)], atol=[1, 40, 40])
