import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.errors import InputError
from napari_gsth.io.recordings import open_recording
from napari_gsth.io.timing import timing_of

FILMED = np.r_[:12, 14:30, 90:102]
TABLE = pd.DataFrame(np.random.default_rng(0).normal(100, 10, (40, 3))).add_prefix("cell")


@given(st.floats(1, 35), st.floats(0, 0.35), st.floats(0, 0.2), st.integers(0, 99))
def test_jitter_rounding_and_dropped_frames_do_not_bias_the_rate(rate, jitter, dropped, seed):
    rng = np.random.default_rng(seed)
    frames = np.flatnonzero(rng.random(3000) >= dropped * (jitter < 0.15))
    stamps = ((frames + rng.uniform(-jitter, jitter, len(frames))) / rate).round(2 + (jitter + dropped > 0))
    timing = timing_of(len(frames), stamps=stamps)
    assert timing.frame_rate == pytest.approx(rate, rel=0.01)
    assert np.array_equal(timing.times, stamps)


@pytest.mark.parametrize(("rate", "decimals"), [(30, 2), (60, 2), (40, 2), (30, 1), (7.3, 0)])
def test_rounded_timestamps_give_the_true_rate_and_keep_a_pause(rate, decimals):
    true = np.r_[:1000, 2000:3000] / rate
    timing = timing_of(2000, stamps=true.round(decimals))
    assert timing.frame_rate == pytest.approx(rate, rel=0.002)
    assert timing.times == pytest.approx(true, abs=0.6 * 10**-decimals)


def test_a_clock_that_starts_again_with_each_trial_goes_on_after_a_pause():
    steps = np.diff(timing_of(60, stamps=np.arange(60) % 20 / 5).times) * 5
    assert np.flatnonzero(steps > 5).tolist() == [19, 39]
    assert np.delete(steps, [19, 39]) == pytest.approx(1)


def test_missing_stamps_are_filled_in_and_dates_count_from_the_first_frame():
    stamps = 1.7e9 + np.arange(20) / 4
    stamps[[0, 7, 19]] = np.nan
    assert timing_of(20, stamps=stamps).times == pytest.approx(np.arange(20) / 4)


def opened(tmp_path, name, values, **options):
    pd.concat([pd.Series(values, name=name), TABLE], axis=1).to_csv(tmp_path / "a.csv", index=False)
    return open_recording(tmp_path / "a.csv", **options)


@pytest.mark.parametrize(
    ("name", "values", "start"),
    [
        ("Time (s)", 60 + FILMED / 2, 60),
        ("Time", [f"{n / 2} s" for n in FILMED], 0),
        ("Axis [ms]", 500.0 * FILMED, 0),
        ("Time [m:s.ms]", [f"{n // 120 + 1}:{n % 120 / 2:06.3f}" for n in FILMED], 60),
        ("Time", (pd.Timestamp("23:59:50") + pd.to_timedelta(FILMED / 2, "s")).strftime("%H:%M:%S.%f"), 0),
        ("taken", pd.Timestamp("2024-01-05 23:59:50") + pd.to_timedelta(FILMED / 2, "s"), 0),
    ],
)
def test_a_tables_times_are_kept_and_cut_with_its_frames(tmp_path, name, values, start):
    table = opened(tmp_path, name, values, frames=slice(3, None))
    assert table.names == tuple(TABLE)
    assert (table.frame_rate, table.times) == (2, pytest.approx(start + FILMED[3:] / 2))


@pytest.mark.parametrize(("name", "values"), [("Frame", FILMED + 1), ("Time", FILMED * 0.3)])
def test_a_clock_with_no_unit_still_shows_the_gaps(tmp_path, name, values):
    table = opened(tmp_path, name, values)
    assert (table.frame_rate, table.times, table.ticks) == (None, None, pytest.approx(FILMED))


def test_rows_out_of_order_are_refused(tmp_path):
    with pytest.raises(InputError, match="falls or repeats at row 22"):
        opened(tmp_path, "Time (s)", np.r_[:20, 21, 20, 22:40])


def test_ome_timestamps_are_kept_and_cut_with_the_frames(tmp_path, pixels):
    header = {"axes": "TCYX", "TimeIncrement": 0.1, "Plane": {"DeltaT": list(FILMED.repeat(2) / 10)}}
    tifffile.imwrite(tmp_path / "a.ome.tif", pixels(40, 2, 8, 10), metadata=header)
    movie = open_recording(tmp_path / "a.ome.tif", frames=slice(2, 30, 2))
    assert (movie.frame_rate, movie.times) == (5, pytest.approx(FILMED[2:30:2] / 10))


@pytest.mark.parametrize("first", [0, 125945])
def test_a_folder_of_frames_has_the_gaps_of_its_numbers(tmp_path, pixels, first):
    """The second are times of day, whose step from 125959 to 130000 is no gap."""
    for tick, frame in zip(FILMED, pixels(40, 8, 10), strict=True):
        number = (pd.Timestamp("12:59:45") + pd.Timedelta(seconds=tick)).strftime("%H%M%S") if first else tick
        tifffile.imwrite(tmp_path / f"f{number}.tif", frame)
    assert open_recording(tmp_path).ticks == pytest.approx(FILMED)


def test_micro_managers_log_gives_a_folder_its_times(tmp_path, pixels):
    for number, frame in enumerate(pixels(40, 8, 10)):
        tifffile.imwrite(tmp_path / f"img_{number:09}_Default_000.tif", frame)
    log = "".join(f'"FrameKey-{n}-0-0": {{\n"ElapsedTime-ms": {250 * t},\n}},' for n, t in enumerate(FILMED))
    (tmp_path / "metadata.txt").write_text("{" + log)
    assert open_recording(tmp_path).times == pytest.approx(FILMED / 4)


@pytest.mark.parametrize(("word", "pauses"), [("trial", [9, 19]), ("file", [])])
def test_files_that_are_named_as_trials_have_pauses_between_them(tmp_path, pixels, word, pauses):
    for number, part in enumerate(pixels(3, 10, 8, 10)):
        header = {"axes": "TYX", "finterval": 0.5}
        tifffile.imwrite(tmp_path / f"{word}{number}.tif", part, imagej=True, metadata=header)
    movie = open_recording(tmp_path)
    steps = np.diff(np.arange(30) / 2 if movie.times is None else movie.times)
    assert (movie.frame_rate, np.flatnonzero(steps > 2.5).tolist()) == (2, pauses)


def test_frames_that_are_numbered_within_trials_have_pauses_between_the_trials(tmp_path, pixels):
    for number, frame in enumerate(pixels(30, 8, 10)):
        tifffile.imwrite(tmp_path / f"trial{number // 10}_{number % 10}.tif", frame)
    assert np.flatnonzero(np.diff(open_recording(tmp_path).ticks) > 5).tolist() == [9, 19]
