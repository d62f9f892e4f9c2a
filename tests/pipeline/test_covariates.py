from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from napari_gsth import InputError, analyze, load_result, save_result
from napari_gsth.annotations import Annotations, Interval
from napari_gsth.io.trace_table import TraceTable
from napari_gsth.pipeline import Pipeline
from napari_gsth.simulation.gratings import simulate_gratings

SAMPLE = simulate_gratings(cells=60)
QUICK = {"loops": {"test": False}, "trajectory": {"method": "pca"}}
TUNED = np.isfinite(SAMPLE.preferred_deg)


def quickly(covariates, source=SAMPLE.traces, annotations=None, **settings):
    return analyze(source, QUICK | settings, frame_rate=4, covariates=covariates, annotations=annotations)


def share_right(result, name="direction_deg"):
    return (result.covariates.tuning(name)["significant"] == TUNED).mean()


@pytest.fixture(scope="module")
def reopened(tmp_path_factory):
    """A result whose table of trials has been deleted."""
    folder = tmp_path_factory.mktemp("gratings")
    SAMPLE.trials.to_csv(folder / "trials.csv", index=False)
    logs, settings = [folder / "trials.csv", SAMPLE.running], {"trajectory": {"method": "pca"}}
    fresh = analyze(SAMPLE.traces, settings, positions=SAMPLE.positions, frame_rate=4, covariates=logs)
    save_result(fresh, folder / "result")
    (folder / "trials.csv").unlink()
    result = load_result(folder / "result")
    pd.testing.assert_frame_equal(result.covariates.table(), fresh.covariates.table())
    assert {"tuning.csv", "relations.csv"} <= {file.name for file in (folder / "result").iterdir()}
    return result


def test_the_ring_of_orientations_is_a_loop_and_its_phase_the_orientation_map(reopened):
    (ring,) = [loop for loop in reopened.loops if loop.kind == "ring"]
    assert ring.significant and ring.covariate == "direction_deg" and ring.period_frames is None
    misses = reopened.cells[ring.phase_column] - 2 * np.radians(SAMPLE.preferred_deg)
    assert np.cos(misses).mean() > 0.9
    followed = reopened.toolbox["relations"].query("significant")
    assert followed[["loop", "covariate", "turns"]].to_numpy().tolist() == [[ring.id, "direction_deg", 2]]
    assert f"{ring.title} follows direction_deg (0.9" in reopened.summary.finding


def test_compare_gets_the_share_of_tuned_cells_their_strength_and_the_decoding(reopened):
    scores = reopened.summary.scores
    assert scores["share_tuned_to_direction_deg"] == pytest.approx(TUNED.mean(), abs=0.1)
    assert scores["tuning_strength_for_direction_deg"] > 0.4 > scores["tuning_strength_for_speed"]
    assert 0.3 < scores["decoding_accuracy_of_direction_deg"] < 0.7  # opposite directions are alike


def test_a_result_whose_files_are_gone_is_analysed_again_from_its_copies(reopened):
    again = replace(Pipeline.resume(reopened), settings=reopened.settings.updated(QUICK)).result()
    for name in reopened.covariates:
        assert again.covariates.tuning(name)["strength"].to_numpy() == pytest.approx(
            reopened.covariates.tuning(name)["strength"], abs=0.1
        )
    assert "trials.csv is gone" in " ".join(again.summary.warnings)


def test_a_new_offset_shows_without_a_run(reopened):
    later = replace(reopened, settings=reopened.settings.updated({"covariates": {"offset_s": 1.0}}))
    pd.testing.assert_frame_equal(
        later.covariates.table()[4:], reopened.covariates.table().shift(4)[4:], atol=1e-6
    )


def test_logs_follow_a_clock_that_starts_late_pauses_and_drops_frames():
    kept = np.delete(np.arange(len(SAMPLE.traces)), np.r_[200:300, 400:1000:37])
    recording = TraceTable(SAMPLE.traces[kept], frame_rate=4, times=500 + kept / 4)
    result = analyze(recording, QUICK | {"covariates": {"offset_s": 500}}, covariates=SAMPLE.trials)
    assert share_right(result) > 0.85
    with pytest.raises(InputError, match=r"spans 3.5 to 253.5 s, and the recording 500 to 755.5 s"):
        quickly(SAMPLE.trials, recording)


@pytest.mark.parametrize("unit", ["s", "frame"])
def test_logs_count_from_the_files_first_frame_even_where_that_is_not_read(unit):
    trials = SAMPLE.trials * ((4, 4, 1) if unit == "frame" else 1)
    trials.columns = [f"start_{unit}", f"stop_{unit}", "direction_deg"]
    assert share_right(quickly(trials, input={"start_frame": 35})) > 0.85


def test_intervals_that_repeat_are_trials():
    rows = SAMPLE.trials.to_numpy()
    intervals = [
        Interval(name=f"to {angle:g}", start=int(4 * start), stop=int(4 * stop))
        for start, stop, angle in rows
    ]
    drug = Interval(name="drug", start=300, stop=900)
    result = quickly(None, annotations=Annotations(intervals=(*intervals, drug)))
    assert share_right(result, "interval") > 0.85
    assert "drug" not in result.covariates["interval"].labels
    assert not quickly(None, annotations=Annotations(intervals=(drug,))).covariates


def test_trials_that_are_all_alike_are_set_against_the_rest():
    result = quickly(SAMPLE.trials.drop(columns="direction_deg").assign(stimulus="grating"))
    assert result.covariates["stimulus"].labels == ("(rest)", "grating")
    assert (result.covariates.tuning("stimulus").query("significant")["preferred"] == "grating").sum() > 40


def test_two_logs_may_share_a_name_and_a_wrong_argument_is_refused():
    assert list(quickly([SAMPLE.running, SAMPLE.running]).covariates) == ["speed", "speed (table)"]
    with pytest.raises(InputError, match="a path or a DataFrame"):
        quickly(np.zeros(10))


def test_an_nwb_recording_brings_its_own_trials_on_its_own_clock(tmp_path):
    pynwb = pytest.importorskip("pynwb")
    from pynwb.testing.mock import file, ophys

    session = file.mock_NWBFile()
    cells = ophys.mock_PlaneSegmentation(n_rois=60, nwbfile=session)
    rois = cells.create_roi_table_region("all", list(range(60)))
    clock = {"starting_time": 100.0, "rate": 4.0}
    series = pynwb.ophys.RoiResponseSeries(name="dff", data=SAMPLE.traces, rois=rois, unit="n.a.", **clock)
    session.processing["ophys"].add(series)
    session.add_trial_column("direction", "in degrees")
    for start, stop, direction in SAMPLE.trials.to_numpy():
        session.add_trial(start + 100, stop + 100, direction=direction)
    with pynwb.NWBHDF5IO(tmp_path / "session.nwb", "w") as io:
        io.write(session)
    result = analyze(tmp_path / "session.nwb", QUICK | {"covariates": {"offset_s": 7}})
    assert share_right(result, "direction") > 0.85
    assert list(Pipeline.from_traces(result).run("covariates").covariates[0].values) == list(
        SAMPLE.trials["direction_deg"]
    )


def test_saved_traces_keep_their_own_trials_when_the_file_is_written_over(tmp_path):
    SAMPLE.trials.to_csv(tmp_path / "trials.csv", index=False)
    result = quickly(tmp_path / "trials.csv")
    simulate_gratings(seed=1, cells=3).trials.to_csv(tmp_path / "trials.csv", index=False)
    again = Pipeline.from_traces(result).result()
    assert share_right(again) > 0.85
    assert "trials.csv has changed" in " ".join(again.summary.warnings)
