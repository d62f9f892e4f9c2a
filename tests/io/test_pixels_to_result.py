"""What a file stores oddly reaches the result as if it had been stored plainly."""

import numpy as np
import pandas as pd
import pytest
import tifffile

from napari_gsth import InputError, Settings, analyze
from napari_gsth.simulation.movies import simulate_movie

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"surrogates": 99}})


@pytest.fixture(scope="module")
def plain(waves):
    return analyze(waves.data, QUICK, labels=waves.labels)


def significant(result):
    return [loop for loop in result.loops if loop.significant]


def with_nan_borders(frames):
    frames = frames.astype(np.float32)
    for frame, width in zip(frames, np.arange(len(frames)) % 17 // 4, strict=True):
        frame[:width] = frame[:, frame.shape[1] - width :] = np.nan
    return frames


STORED = {
    "uint16 near its top": lambda frames: (frames + (65535 - frames.max())).astype(np.uint16),
    "signed, resting at zero": lambda frames: (frames - np.percentile(frames, 10, axis=0)).astype(np.int16),
    "signed, resting below zero": lambda frames: (frames - 30000).astype(np.int16),
    "NaN borders": with_nan_borders,
}


@pytest.mark.parametrize("kind", STORED)
def test_the_range_of_the_pixels_changes_neither_the_traces_sign_nor_the_loop(tmp_path, waves, plain, kind):
    tifffile.imwrite(tmp_path / "a.tif", STORED[kind](waves.data.astype(np.int64)))
    result = analyze(tmp_path / "a.tif", QUICK, labels=waves.labels)
    assert np.isfinite(result.traces).all()
    assert pd.DataFrame(result.traces).corrwith(pd.DataFrame(plain.traces)).min() > 0.9
    (loop,), (expected,) = significant(result), significant(plain)
    assert loop.period_frames == pytest.approx(expected.period_frames, rel=0.02)


def test_nan_borders_that_come_and_go_in_rhythm_and_nan_frames_are_no_loop(tmp_path):
    frames = with_nan_borders(simulate_movie("spikes").data)
    frames[5::40] = np.nan
    tifffile.imwrite(tmp_path / "a.tif", frames)
    result = analyze(tmp_path / "a.tif", QUICK)
    assert not significant(result)
    assert np.array_equal(np.flatnonzero(result.frames["bad"]), np.arange(5, len(frames), 40))
    assert any("blank" in warning for warning in result.summary.warnings)


@pytest.mark.parametrize(
    ("given", "expected"), [({}, (4, 0.5)), ({"frame_rate": 10, "pixel_size_um": 2}, (10, 2))]
)
def test_a_files_calibration_reaches_the_result_unless_it_is_overruled(tmp_path, waves, given, expected):
    header = {"axes": "TYX", "finterval": 0.25, "unit": "um"}
    tifffile.imwrite(tmp_path / "a.tif", waves.data, imagej=True, resolution=(2, 2), metadata=header)
    result = analyze(tmp_path / "a.tif", QUICK.updated({"input": given}), labels=waves.labels)
    assert (result.summary.frame_rate, result.summary.pixel_size_um) == expected
    assert result.loops[0].period_seconds == pytest.approx(result.loops[0].period_frames / expected[0])


def test_a_table_of_one_column_is_one_cell(tmp_path):
    trace = np.random.default_rng(0).normal(size=60)
    pd.DataFrame({"soma": trace}).to_csv(tmp_path / "a.csv", index=False)
    assert analyze(tmp_path / "a.csv", QUICK).traces.shape == (60, 1)


def test_a_movie_of_two_frames_is_refused_with_the_minimum(tmp_path, waves):
    tifffile.imwrite(tmp_path / "a.tif", waves.data[:2])
    with pytest.raises(InputError, match=r"a\.tif.*takes 8 to"):
        analyze(tmp_path / "a.tif")
