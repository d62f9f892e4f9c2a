from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from napari_gsth import InputError
from napari_gsth.clock import Clock
from napari_gsth.dynamics.covariates.covariate import Frames
from napari_gsth.io.tables.covariates import read_covariates

FRAMES = Frames(Clock.of(None, 2.0, 10), np.arange(10))


@pytest.fixture
def read(tmp_path):
    def make(text, frames=FRAMES):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return read_covariates(tmp_path / "log.csv", frames)[0]

    return make


@pytest.mark.parametrize(
    "text",
    [
        "time_s,speed\n0.5,3\n1.5,4\n61,2\n",
        "Time (ms);speed\n500;3\n1500;4\n61000;2\n",
        "Time,speed\nms,cm/s\n500,3\n1500,4\n61000,2\n",
        ",frame,timestamp,speed\n0,11,0.5,3\n1,12,1.5,4\n2,13,61,2\n",
        "time,speed\n500 ms,3 cm/s\n1500 ms,4 cm/s\n61000 ms,2 cm/s\n",
        "Seconds,speed\n61,2\n1.5,4\n0.5,3\n",
        "time,speed\n00:00:00.5,3\n00:00:01.5,4\n00:01:01,2\n",
        "Timestamp,speed\n2024-05-01T00:00:00.5,3\n2024-05-01T00:00:01.5,4\n2024-05-01T00:01:01.0,2\n",
    ],
)
def test_samples_are_read_in_seconds(read, text):
    (speed,) = read(text)
    assert (speed.name, speed.start.tolist(), speed.values.tolist()) == ("speed", [0.5, 1.5, 61], [3, 4, 2])


@pytest.mark.parametrize(
    ("text", "base"),
    [
        ("start_s,stop_s,side\n1,2,left\n3,4,right\n", "own"),
        ("Trial,Onset (ms),Offset (ms),side\n2,3000,4000,right\n1,1000,2000,left\n", "own"),
        ("onset\tduration\tside\n1\t1\tleft\n3\t1\tright\n", "own"),
        ("start_time,stop_time,reward_time,side,mouse\n1,2,1.5,left,m1\n3,4,3.5,right,m1\n", "own"),
        ("start_frame,stop_frame,side\n1,2,left\n3,4,right\n", "frames"),
        ("firstFrame,lastFrame,side\n1,1,left\n3,3,right\n", "frames"),
    ],
)
def test_trials_are_read_with_their_properties(read, text, base):
    (side,) = read(text)
    assert (side.base, side.start.tolist(), side.stop.tolist()) == (base, [1, 3], [2, 4])
    assert (side.kind, side.values.tolist()) == ("category", ["left", "right"])


@pytest.mark.parametrize(
    ("header", "kind", "unit"),
    [
        ("heading_deg", "angle", "deg"),
        ("Heading (°)", "angle", "deg"),
        ("tailRadians", "angle", "rad"),
        ("heading\ns,rad", "angle", "rad"),
        ("gradient", "number", ""),
        ("Bath (°C)", "number", ""),
        ("turning (deg/s)", "number", ""),
        ("cycles_per_deg", "number", ""),
        ("stimulus_on", "number", ""),
    ],
)
def test_an_angle_is_known_by_its_name_or_unit(read, header, kind, unit):
    (covariate,) = read(f"time_s,{header}\n0,1\n1,0\n2,1\n")
    assert (covariate.name, covariate.kind, covariate.unit) == (header.split("\n")[0], kind, unit)


def test_a_unit_in_the_cells_counts_unless_they_differ_in_it(read):
    angle, length = read("time_s,drift,length\n0,45°,2 s\n1,90°,500 ms\n2,45°,2 s\n")
    assert (angle.kind, angle.unit, angle.values.tolist()) == ("angle", "deg", [45, 90, 45])
    assert length.kind == "category"


def test_a_word_among_numbers_is_a_trial_without_a_value_and_case_makes_no_category(read):
    rows = zip(
        range(6), [0, "blank", 90, "blank", 0, 90], ["Hit", "hit", "hit", "none", "none", ""], strict=True
    )
    angle, outcome = read(
        "start_s,stop_s,angle_deg,outcome\n" + "".join(f"{n},{n}.5,{a},{b}\n" for n, a, b in rows)
    )
    assert angle.known.tolist() == [True, False, True, False, True, True]
    assert outcome.values.tolist() == ["hit", "hit", "hit", "none", "none", ""]


def test_rows_are_the_frames_that_were_read_or_all_of_the_files(read):
    later = Frames(None, np.arange(4, 10))
    for rows, first in ((6, 4), (10, 0)):
        assert read("speed\n" + "\n".join(f"{n}.5" for n in range(rows)), later)[0].start[0] == first
    assert read("frame,speed\n" + "\n".join(f"{n + 1},{n % 3}" for n in range(10)))[0].start[0] == 0


def test_an_empty_row_is_a_frame_without_a_value(read):
    (speed,) = read('speed\n""\n1.5\n2.5\n""\n""\n3.5\n4.5\n5.5\n6.5\n""\n')
    assert np.flatnonzero(speed.known).tolist() == [1, 2, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start,stop,side\n1,2,left\n3,4,right\n", "frames or seconds"),
        ("start_s,stop_s,side\n1,2,left\n4,3,right\n", "stops before it starts, in row 2"),
        ("start_frame,stop_frame\n1.5,2\n", "not a whole frame"),
        ("time_s,speed\n0,1\n1,2\n0.5,3\n2,1\n", "do not run on, at row 3"),
        ("time,speed\n0,1\n2500,2\n5000,3\n", "no unit"),
        ("time_s,speed\n0,1\n1,2\n2,3o\n3,4\n", "'3o'"),
        ("time_s,speed\n0,1\n1,1\n", "none is a covariate that varies"),
        ("speed\n1\n2\n3\n", "3 rows, but the recording has 10 frames"),
        ("0.5,1.5\n1.5,2.5\n", "no header"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_column_of_moments_gives_trials_named_by_the_file(read):
    (log,) = read("Onset (s)\n1\n3.5\n")
    assert (log.name, log.start.tolist(), log.stop.tolist()) == ("log", [1, 3.5], [1, 3.5])


def test_columns_that_only_sound_like_times_are_covariates(read):
    assert [one.name for one in read("time_s,offset\n0,0.5\n1,0.2\n2,0.7\n")] == ["offset"]
    assert [one.name for one in read("start_s,stop_s,duration_s\n0,1,1\n2,4,2\n5,6,1\n7,9,2\n")] == [
        "duration_s"
    ]


def test_times_need_a_frame_rate(read):
    with pytest.raises(InputError, match="frame rate is unknown"):
        read("start_s,stop_s\n1,2\n", Frames(None, np.arange(10)))


def test_a_dataframe_may_keep_its_times_in_the_index():
    table = pd.DataFrame({"running": [True, False, True]}, pd.to_timedelta([0.5, 1, 2], "s"))
    (running,), _ = read_covariates(table, FRAMES)
    assert (running.start.tolist(), running.values.tolist()) == ([0.5, 1, 2], [1, 0, 1])


def test_the_trials_and_behaviour_of_an_nwb_file_are_read(tmp_path):
    pynwb = pytest.importorskip("pynwb")
    file = pynwb.NWBFile("gratings", "1", datetime(2024, 5, 1, tzinfo=UTC))
    file.add_trial_column("direction", "of the drift, in degrees")
    file.add_trial_column("outcome", "what the animal did")
    file.add_trial_column("licks", "their times", index=True)
    for trial in range(4):
        file.add_trial(trial + 0.0, trial + 0.5, direction=90.0 * trial, outcome="ab"[trial % 2], licks=[0.1])
    file.add_epoch(0.0, 2.0, ["dark"])
    file.add_epoch(2.0, 4.0, ["light"])
    behaviour, clock = file.create_processing_module("behavior", ""), {"starting_time": 1.0, "rate": 2.0}
    series = pynwb.behavior.SpatialSeries
    heading = series(name="heading", data=[0.1, 0.2, 0.4], reference_frame="north", unit="radians", **clock)
    behaviour.add(pynwb.behavior.CompassDirection(heading))
    behaviour.add(
        series(name="place", data=np.eye(3)[:, :2], reference_frame="corner", conversion=0.5, **clock)
    )
    file.add_acquisition(pynwb.TimeSeries(name="flat", data=[1, 1, 1], unit="V", timestamps=[0.0, 1.0, 2.0]))
    with pynwb.NWBHDF5IO(tmp_path / "session.nwb", "w") as io:
        io.write(file)
    covariates, notes = read_covariates(tmp_path / "session.nwb", FRAMES)
    found = {one.name: one for one in covariates}
    assert {name: one.kind for name, one in found.items()} == {
        "epochs": "category",
        "direction": "angle",
        "outcome": "category",
        "heading": "angle",
        "place_x": "number",
        "place_y": "number",
    }
    assert (found["place_x"].start.tolist(), found["place_x"].values.tolist()) == ([1, 1.5, 2], [0.5, 0, 0])
    assert "flat" in " ".join(notes)
