import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.annotations import Interval
from napari_gsth.clock import Clock
from napari_gsth.errors import InputError
from napari_gsth.io.tables.intervals import read_intervals, write_intervals

EXPECTED = (Interval(name="drug", start=10, stop=25), Interval(name="007", start=40, stop=60))


def read(tmp_path, text, frame_rate=10):
    (tmp_path / "a.csv").write_text(text)
    return read_intervals(tmp_path / "a.csv", Clock.of(None, frame_rate, 100))


@pytest.mark.parametrize(
    "text",
    [
        "name,start_frame,stop_frame\ndrug,10,25\n007,40,60\n",
        "name,start_s,stop_s\ndrug,1,2.5\n007,4,6\n",
        "Start (s);End (s);Condition\n1;2,5;drug\n4;6;007\n",
        "label,onset_ms,duration_ms\ndrug,1000,1500\n007,4000,2000\n",
        "Event,FirstFrame,LastFrame\ndrug,10,24\n007,40,59\n",
        "name,Start time [sec],Stop time [sec],comment\ndrug,1,2.5,\n007,4,6,late\n",
        "name,start,stop\ndrug,0:00:01,0:00:02.5\n007,0:00:04,0:00:06\n",
    ],
)
def test_the_spellings_in_use_give_the_same_intervals(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


def test_an_unstated_unit_is_refused(tmp_path):
    text = "name,start,stop\ndrug,10,25\n007,40,60\n"
    with pytest.raises(InputError, match="frames or seconds"):
        read(tmp_path, text)


def test_an_event_shorter_than_a_frame_keeps_one(tmp_path):
    assert read(tmp_path, "name,start_s,stop_s\nflash,1.03,1.04\n") == (
        Interval(name="flash", start=11, stop=12),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,start_s,stop_s\na,1,2\n", "frame rate"),
        ("name,start_frame,stop_frame\na,1.5,3\n", "1.5.*whole frame"),
        ("name,start_frame,stop_frame\na,1,3\nb,5,5\n", "row 2"),
        ("name,start_frame,stop_frame\na,oops,never\nb,1,3\nc,5,6\n", "'oops'"),
        ("name,start_frame,stop_frame\na,1,3\nb,5,6\nc,,\n", "no value"),
        ("name,when\na,1\n", "name,start_frame,stop_frame"),
    ],
)
def test_wrong_intervals_are_refused_with_their_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text, None)


@given(
    st.lists(
        st.tuples(st.text("=-'\" ,;#aé07\n", min_size=1), st.integers(0, 3000), st.integers(1, 999)),
        max_size=4,
    ),
    st.floats(1e-4, 2000),
    st.sampled_from(["frames", "seconds"]),
)
def test_written_intervals_read_back_to_the_same_frames(tmp_path_factory, rows, frame_rate, unit):
    path = tmp_path_factory.mktemp("intervals") / "a.csv"
    intervals = tuple(
        Interval(name=name, start=start, stop=start + length, derived=length > 100)
        for name, start, length in rows
    )
    steps = np.random.default_rng(0).choice([0.9, 1, 1.1, 2, 500], 2000)
    clock = Clock((np.cumsum(steps) - 50) / frame_rate, frame_rate)
    write_intervals(intervals, path, clock, unit)
    assert read_intervals(path, clock) == intervals


def test_seconds_are_those_of_a_clock_that_starts_late_and_pauses(tmp_path):
    clock = Clock(60 + np.arange(100) / 10 + 30 * (np.arange(100) >= 50), 10)
    rows = "early,0,59\nstart,0,61\npause,70,80\nacross,64,96\n"
    (tmp_path / "a.csv").write_text("name,start_s,stop_s\n" + rows)
    assert read_intervals(tmp_path / "a.csv", clock) == (
        Interval(name="start", start=0, stop=10),
        Interval(name="across", start=40, stop=60),
    )
    (tmp_path / "a.csv").write_text("name,start_s,stop_s\nearly,2,30\n")
    with pytest.raises(InputError, match=r"from 2 to 30 s.*from 60 to 99.9 s"):
        read_intervals(tmp_path / "a.csv", clock)


def test_units_may_stand_in_a_row_under_the_header(tmp_path):
    (tmp_path / "a.csv").write_text("name,start,stop\n,s,s\ndrug,1,2.5\nwash,3,4\n")
    intervals = read_intervals(tmp_path / "a.csv", Clock.of(None, 10, 100))
    assert [(one.start, one.stop) for one in intervals] == [(10, 25), (30, 40)]
