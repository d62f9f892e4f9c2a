"""Periods and intervals are in the recording's own time."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth import Settings, analyze, load_result, save_result
from napari_gsth.clock import Clock
from napari_gsth.dynamics.grid import Grid
from napari_gsth.io.trace_table import TraceTable
from napari_gsth.pipeline import Pipeline

QUICK = Settings(loops={"surrogates": 79}, trajectory={"method": "pca"})


def wave_at(times, period, frame_rate):
    rng = np.random.default_rng(0)
    wave = np.exp(2 * np.cos(2 * np.pi * times[:, None] / period - rng.uniform(0, 2 * np.pi, 20)))
    traces = (100 + 10 * wave + rng.normal(0, 5, wave.shape)).astype(np.float32)
    return TraceTable(traces, frame_rate=frame_rate, times=times)


def test_dropped_frames_leave_the_period_as_it_is(tmp_path):
    times = 7 + np.sort(np.random.default_rng(1).choice(500, 400, replace=False)) / 10
    save_result(analyze(wave_at(times, 2, 10), QUICK), tmp_path)
    saved = load_result(tmp_path)
    assert saved.times == pytest.approx(times) and saved.analysed.all()
    for result in (saved, Pipeline.from_traces(saved).result()):
        (loop,) = result.loops
        assert loop.significant and loop.period_seconds == pytest.approx(2, rel=0.02)
    slip = np.exp(1j * (saved.frames["loop1_phase"] - np.pi * times))
    assert abs(slip.mean()) > 0.97


def test_a_rhythm_filmed_with_pauses_is_one_rhythm():
    frames = np.arange(1000)
    result = analyze(wave_at(frames % 100 / 5 + frames // 100 * 23, 10, 5), QUICK)
    assert [loop.period_seconds for loop in result.loops] == [pytest.approx(10, rel=0.03)]


def test_a_given_frame_rate_rescales_the_clock_and_keeps_its_gaps():
    times = np.r_[0:10, 50:60] / 1.0
    clock = Pipeline(wave_at(times, 5, 1), Settings(input={"frame_rate": 10})).clock
    assert clock.times == pytest.approx(times / 10)


def test_seconds_count_from_the_files_first_frame_where_reading_starts_later(tmp_path):
    (tmp_path / "drug.csv").write_text("name,start_s,stop_s\ndrug,5,6\n")
    traces = np.random.default_rng(0).normal(size=(70, 4))
    late = QUICK.updated({"input": {"start_frame": 40}})
    result = analyze(traces, late, frame_rate=10, annotations=tmp_path / "drug.csv")
    assert [(one.start, one.stop) for one in result.annotations.intervals] == [(10, 20)]
    assert result.times[0] == 4


@given(st.lists(st.sampled_from([1, 1, 1, 2, 4, 5, 300]), min_size=1, max_size=40), st.floats(0.01, 500))
def test_the_grid_is_even_within_stretches_and_breaks_at_long_gaps(steps, rate):
    ticks = np.cumsum([3, *steps])
    grid = Grid.of(np.arange(len(ticks)), Clock(ticks / rate, rate))
    rows = grid.resample(ticks[:, None].astype(float))[:, 0]
    assert len(grid.stretches) == 1 + sum(step > 4 for step in steps)
    assert all(np.allclose(np.diff(rows[start:stop]), 1) for start, stop in grid.stretches)
    assert rows[grid.rows] == pytest.approx(ticks)


def test_jitter_in_the_timestamps_changes_no_value():
    rng = np.random.default_rng(0)
    values, times = rng.normal(size=(500, 2)), np.arange(500) + rng.uniform(-0.2, 0.2, 500)
    assert Grid.of(np.arange(500), Clock(times, 1)).resample(values) is values


@pytest.mark.parametrize("frame_rate", [None, 10])
def test_gaps_in_the_frames_numbers_count_where_the_file_has_no_times(tmp_path, frame_rate):
    numbers = np.sort(np.random.default_rng(1).choice(500, 400, replace=False))
    table = pd.DataFrame(wave_at(numbers, 20, 1).traces).add_prefix("cell").assign(Frame=numbers)
    settings = QUICK.model_dump() | {"input": {"frame_rate": frame_rate}}
    save_result(result := analyze(table, settings=settings), tmp_path)
    assert result.loops[0].period_frames == pytest.approx(20, rel=0.03)
    assert np.array_equal(load_result(tmp_path).grid.places, result.grid.places)
    assert len(result.grid.places) == np.ptp(numbers) + 1 - sum(n - 1 for n in np.diff(numbers) if n > 4)


def test_events_that_a_table_notes_are_annotations():
    table = pd.DataFrame(wave_at(np.arange(40), 20, 1).traces).add_prefix("cell")
    table["Event"] = [""] * 10 + ["KCl"] * 5 + [""] * 25
    result = analyze(table, settings={"loops": {"test": False}, "trajectory": {"method": "pca"}})
    assert [(one.name, one.start, one.stop) for one in result.annotations.intervals] == [("KCl", 10, 15)]
