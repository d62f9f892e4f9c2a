from dataclasses import replace
from threading import Event

import numpy as np
import pandas as pd
import pytest

from napari_gsth import InputError, Settings, analyze, load_result, save_result
from napari_gsth.annotations import Annotations, CellGroup, Interval
from napari_gsth.loops.laps import winding
from napari_gsth.pipeline import STAGES, Pipeline
from napari_gsth.pipeline.sources import Outlines
from napari_gsth.progress import Cancelled, watching
from napari_gsth.simulation.movies import simulate_movie
from napari_gsth.simulation.samples import write_sample
from napari_gsth.simulation.traces import simulate_traces

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"surrogates": 99}})


@pytest.fixture(scope="module")
def done(waves):
    pipeline = Pipeline(waves.data, QUICK)
    pipeline.result()
    return pipeline


def stale(pipeline):
    return [stage for stage in STAGES if not pipeline.is_current(stage)]


def test_a_movie_of_waves_gives_its_cells_and_one_loop_whose_cycle_goes_round_once(waves, done):
    result = done.result()
    (loop,) = result.loops
    assert loop.significant
    assert result.summary.n_cells == pytest.approx(len(waves.positions), rel=0.15)
    assert loop.laps == pytest.approx(np.ptp(np.unwrap(waves.phase)) / (2 * np.pi), abs=1)
    assert winding(waves.phase[result.cycle(loop)]) == 1
    assert loop.period_seconds is None


def test_the_average_lap_peaks_at_each_cells_phase(done):
    result = done.result()
    peaks = result.average_lap(result.loops[0], 24).argmax(0) * 2 * np.pi / 24
    assert np.cos(peaks - result.cells["loop1_phase"]).mean() > 0.85


def test_a_change_makes_only_the_later_stages_stale(waves, done):
    assert stale(done) == []
    assert stale(replace(done, settings=QUICK.updated({"graph": {"method": "nearest"}}))) == list(STAGES[4:])
    assert stale(replace(done, outlines=Outlines(waves.labels))) == list(STAGES[2:])
    assert stale(replace(done, annotations=Annotations(rejected=(1,)))) == list(STAGES[4:])
    assert (
        stale(replace(done, annotations=Annotations(intervals=[Interval(name="a", start=0, stop=9)]))) == []
    )


def test_the_same_input_settings_and_seed_give_the_same_result():
    recording = simulate_traces("wave", frames=350, cells=40)
    first, second = (analyze(recording.traces, positions=recording.positions) for _ in range(2))
    pd.testing.assert_frame_equal(first.frames, second.frames)
    assert first.summary.loops == second.summary.loops


def test_label_numbers_with_gaps_are_kept(waves):
    result = analyze(waves.data, QUICK, labels=waves.labels * 7)
    assert result.cells["label"].tolist() == list(range(7, 7 * len(waves.positions) + 1, 7))
    assert set(result.edges["source"]) <= set(result.cells["label"])


def test_labels_of_another_size_are_refused_with_both_shapes(waves):
    with pytest.raises(InputError, match=r"\(10, 128\).*\(96, 128\)"):
        analyze(waves.data, QUICK, labels=waves.labels[:10])


def test_a_volume_goes_through_every_stage():
    result = analyze(
        simulate_movie("waves", shape=(4, 48, 64)).data, QUICK.updated_flat({"input.axes": "TZYX"})
    )
    assert result.positions.shape[1] == 3
    assert result.loops[0].significant


def test_the_graph_is_built_in_physical_units():
    traces = np.random.default_rng(0).normal(size=(20, 3))
    settings = QUICK.updated({"input": {"pixel_size_um": 2}, "graph": {"method": "radius", "radius": 5}})
    edges = analyze(traces, settings, positions=[[0, 0], [2, 0], [5, 0]]).edges
    assert edges[["source", "target"]].to_numpy().tolist() == [[1, 2]]


def test_the_published_preset_lists_untested_bars_and_calls_none_significant():
    recording = simulate_traces("wave", frames=250, cells=60, strength=2)
    result = analyze(recording.traces + 10, Settings(preset="published"), positions=recording.positions)
    assert result.loops
    assert all(loop.p_value is None and not loop.significant for loop in result.loops)
    assert "not tested" in result.summary.finding


def test_only_the_chosen_intervals_and_cells_are_analysed():
    recording = simulate_traces("wave", period_frames=20)
    notes = Annotations(
        intervals=[Interval(name="drug", start=start, stop=start + 200) for start in (50, 407)],
        groups=[CellGroup(name="left", labels=range(1, 61))],
        rejected=(2,),
    )
    settings = QUICK.updated({"selection": {"intervals": ["drug"], "groups": ["left"]}})
    result = analyze(recording.traces, settings, positions=recording.positions, annotations=notes)
    inside = notes.frames_of(["drug"], 800)
    assert result.cells["label"].tolist() == [1, *range(3, 61)]
    assert (np.isfinite(result.trajectory[:, 0]) == inside).all()
    assert result.frames["loop1_phase"][~inside].isna().all()
    assert result.loops[0].laps == pytest.approx(20, abs=1.5)
    assert result.interval_shares().loc["drug", 1] > 0.9


def test_cutting_noise_at_even_intervals_makes_no_loop():
    walk = np.random.default_rng(0).normal(size=(3000, 4)).cumsum(0) @ np.random.default_rng(1).random(
        (4, 30)
    )
    notes = Annotations(intervals=[Interval(name="a", start=at, stop=at + 60) for at in range(0, 3000, 200)])
    result = analyze(walk, QUICK.updated({"selection": {"intervals": ["a"]}}), annotations=notes)
    assert not any(loop.significant for loop in result.loops)


def test_an_unknown_interval_is_refused_by_name():
    with pytest.raises(InputError, match="No interval is named 'drug'"):
        analyze(np.ones((50, 3)), QUICK.updated({"selection": {"intervals": ["drug"]}}))


def test_a_result_is_resumed_from_its_traces_when_the_movie_is_gone(tmp_path):
    movie = write_sample("waves", tmp_path)
    save_result(analyze(movie, QUICK, annotations=Annotations(rejected=(3,))), tmp_path / "result")
    movie.unlink()
    saved = load_result(tmp_path / "result")
    again = Pipeline.resume(saved).result()
    assert again.cells["label"].tolist() == saved.cells["label"].tolist()
    assert again.loops[0].period_seconds == pytest.approx(saved.loops[0].period_seconds, rel=0.03)


def test_a_cancelled_run_keeps_its_finished_stages(waves):
    pipeline, cancel = Pipeline(waves.data, QUICK), Event()
    with (
        watching(lambda doing, *_: doing.startswith("Testing") and cancel.set(), cancel),
        pytest.raises(Cancelled),
    ):
        pipeline.result()
    assert stale(pipeline) == ["trajectory", "loops", "toolbox"]


def test_cells_curated_in_suite2p_make_a_result_stale(tmp_path):
    for name in ("F", "stat", "iscell"):
        np.save(tmp_path / f"{name}.npy", np.ones(3))
    before = Pipeline(tmp_path / "F.npy").fingerprint
    np.save(tmp_path / "iscell.npy", np.zeros(4))
    assert Pipeline(tmp_path / "F.npy").fingerprint != before


def test_a_result_saved_among_the_frames_does_not_make_itself_stale(done, tmp_path):
    (tmp_path / "frame_0.tif").write_bytes(b"one")
    before = Pipeline(tmp_path).fingerprint
    save_result(done.result(), tmp_path / "result")
    assert Pipeline(tmp_path).fingerprint == before
    (tmp_path / "frame_1.tif").write_bytes(b"two")
    assert Pipeline(tmp_path).fingerprint != before
