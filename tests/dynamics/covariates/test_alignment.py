import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(0.5, 300), st.floats(-50, 50), st.floats(0, 1000))
def test_a_ramp_is_read_at_each_frames_own_time_whatever_its_rate(aligned, rate, offset_s, late):
    times = late + np.delete(np.arange(120), [7, *range(40, 80)]) / 4  # a dropped frame and a pause
    clock = np.arange(late - 5, late + 35, 1 / rate)
    ramp = aligned(pd.DataFrame({"time_s": clock - offset_s, "place": clock}), times=times, offset_s=offset_s)
    assert ramp.values == pytest.approx(times, abs=0.07)


@pytest.mark.parametrize("rate", [1, 100])
def test_an_angle_takes_the_short_way_across_its_end(aligned, rate):
    clock = np.arange(0, 60, 1 / rate)
    heading = aligned(pd.DataFrame({"time_s": clock, "heading_deg": 37 * clock % 360}), 200)
    assert np.cos(np.radians(heading.values - 37 * np.arange(200) / 4)).min() > 0.995


def test_nothing_is_made_up_in_a_gap_or_beyond_the_ends(aligned):
    clock = np.r_[5:10:0.1, 20:30:0.1]
    for values in (np.sin(clock), np.where(clock < 25, "still", "running")):
        known = np.isfinite(aligned(pd.DataFrame({"time_s": clock, "it": values}), 160).values)
        assert known[20:39].all() and known[80:119].all()
        assert not known[np.r_[:19, 42:79, 122:160]].any()


def test_an_entry_in_a_log_of_changes_holds_until_the_next(aligned):
    log = aligned(pd.DataFrame({"time_s": [0, 1, 2, 30, 31], "state": list("ababa")}), 128)
    assert "".join(log.readable(log.values)[::4]) == "ab" + "a" * 28 + "ba"


def test_pulses_between_frames_are_not_lost(aligned):
    clock, licks = np.arange(10_000) / 1000, np.zeros(10_000)
    licks[np.array([1090, 4330, 7570])[:, None] + np.arange(10)] = 1
    assert aligned(pd.DataFrame({"time_s": clock, "lick": licks}), 40).values.sum() == pytest.approx(
        0.12, rel=0.1
    )


@pytest.mark.parametrize("rest", [np.nan, -1, "grey"])
def test_a_stimulus_given_frame_by_frame_has_the_trials_of_its_table(aligned, rest):
    shown = np.random.default_rng(0).permutation(24) % 4
    column = np.full((24, 20), rest, object)
    column[:, 5:13] = (np.array(list("abcd")) if rest == "grey" else np.arange(4))[shown, None]
    stimulus = aligned(pd.DataFrame({"stimulus": column.ravel()}).infer_objects())
    assert stimulus.by_trial
    assert stimulus.trials.start.tolist() == list(range(5, 480, 20))
    assert stimulus.condition_of(stimulus.trials.value).tolist() == shown.tolist()


def test_trials_without_rest_are_told_apart_where_a_condition_repeats_but_bouts_are_no_trials(aligned):
    rng = np.random.default_rng(0)
    words = rng.choice(list("abcd"), 60)
    assert len(aligned(pd.DataFrame({"picture": words.repeat(12)})).trials.start) == 60
    assert not aligned(pd.DataFrame({"state": words.repeat(rng.integers(3, 60, 60))})).by_trial


@pytest.mark.parametrize(
    ("name", "values", "period"),
    [
        ("direction_deg", np.arange(0, 361, 45), 360),
        ("angle_deg", np.arange(0, 180, 30), 180),
        ("orientation", np.arange(0, 360, 45), 360),
        ("azimuth_deg", np.arange(-60, 61, 20), None),
        ("horizontal_deg", np.arange(0, 61, 20), None),
        ("contrast", np.arange(0, 100, 10), None),
    ],
)
def test_conditions_go_round_only_where_they_come_full_circle(aligned, name, values, period):
    start = np.arange(4.0 * len(values))
    trials = aligned(pd.DataFrame({"start_s": start, "stop_s": start + 0.5, name: np.tile(values, 4)}), 200)
    assert trials.period == period
    assert trials.centres.tolist() == [value for value in values if value != 360]
