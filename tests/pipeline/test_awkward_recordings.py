"""Recordings that are tiny, degenerate or partly blank."""

import numpy as np
import pytest

from napari_gsth import InputError, Settings, analyze, load_result, save_result
from napari_gsth.report.methods import methods_paragraph
from napari_gsth.simulation.movies import simulate_movie
from napari_gsth.simulation.traces import simulate_traces

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"surrogates": 99}})
SWING = np.sin(2 * np.pi * np.arange(360) / 23)


def noise(frames, cells):
    return np.random.default_rng(0).normal(size=(frames, cells))


def significant(result):
    return [loop for loop in result.loops if loop.significant]


def test_a_movie_of_delta_f_keeps_its_loop_and_claims_no_motion_correction():
    movie = simulate_movie("waves", period_frames=60).data
    result = analyze(movie / np.median(movie, axis=0) - 1, QUICK)
    assert [loop.period_frames for loop in significant(result)] == [pytest.approx(60, rel=0.1)]
    assert any("neither measured nor corrected" in warning for warning in result.summary.warnings)
    assert "Motion was not corrected" in methods_paragraph(result)


@pytest.fixture(scope="module")
def spikes():
    return simulate_movie("spikes").data.astype(np.float32)


@pytest.mark.parametrize("frames", [1, 2, 7])
def test_too_few_frames_are_refused_with_the_minimum(frames):
    with pytest.raises(InputError, match="takes 8 to"):
        analyze(noise(frames, 5))


@pytest.mark.parametrize("frames", [8, 30])
def test_a_short_recording_is_too_short_to_tell(frames):
    assert (
        analyze(noise(frames, 5)).summary.finding
        == "The recording is too short to tell whether a pattern recurs."
    )


@pytest.mark.parametrize("preset", ["default", "published"])
@pytest.mark.parametrize(
    ("traces", "positions"),
    [
        (noise(100, 1), [[0, 0]]),
        (noise(100, 3), [[0, 0], [0, 0], [4, 4]]),
        (noise(100, 5) * [1, 1, 0, 1, 1], [[n, n] for n in range(5)]),
        (noise(100, 6), [[0, 0], [1, 0], [0, 1], [900, 0], [901, 0], [900, 1]]),
        (np.full((100, 4), 7.0), None),
    ],
    ids=["one cell", "two at one place", "a line with a flat cell", "a graph in pieces", "all flat"],
)
def test_degenerate_cells_give_a_whole_result_without_a_loop(tmp_path, traces, positions, preset):
    save_result(analyze(traces, Settings(preset=preset), positions=positions), tmp_path / "result")
    result = load_result(tmp_path / "result")
    assert not significant(result)
    assert np.isfinite(result.trajectory).all()
    assert np.isfinite(result.traces).all()


def test_one_rhythmic_cell_is_a_loop():
    (loop,) = significant(analyze(SWING[:, None] + 0.2 * noise(360, 1), QUICK))
    assert loop.period_frames == pytest.approx(23, rel=0.03)


@pytest.mark.parametrize("source", [np.zeros((50, 0)), np.full((50, 40, 40), 9, np.uint16)])
def test_no_cells_is_a_refusal(source):
    with pytest.raises(InputError, match="No cells"):
        analyze(source)


def test_a_recording_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr("napari_gsth.io.trace_table.MAX_VALUES", 100)
    with pytest.raises(InputError, match="limits are"):
        analyze(noise(50, 5))


def test_raw_fluorescence_delta_f_and_z_scores_give_the_same_loop():
    recording = simulate_traces("wave", frames=400, cells=50)
    forms = 500 + 80 * recording.traces, recording.traces, recording.traces / recording.traces.std(0) - 1
    raw, *others = (significant(analyze(form, QUICK, positions=recording.positions)) for form in forms)
    assert len(raw) == 1
    for (loop,) in others:
        assert (loop.laps, loop.n_cells) == pytest.approx((raw[0].laps, raw[0].n_cells), abs=0.05)


@pytest.mark.parametrize("blank", [0, np.nan])
@pytest.mark.parametrize("length", [1, 3, 8])
def test_blank_frames_at_even_intervals_are_reported_and_are_no_loop(blank, length):
    traces = simulate_traces("patches", frames=720, cells=60).traces + 100
    traces[np.arange(720) % 40 < length] = blank
    result = analyze(traces, QUICK)
    assert not significant(result)
    assert result.frames["bad"].sum() == 18 * length
    assert any("blank" in warning for warning in result.summary.warnings)


def test_bleaching_a_gain_step_and_black_frames_in_a_movie_are_no_loop(spikes):
    frames = np.arange(len(spikes))
    movie = (
        spikes * (np.exp(-frames / 300) * np.where(frames > 200, 1.3, 1) * (frames % 30 > 0))[:, None, None]
    )
    result = analyze(movie, QUICK)
    assert all(word in " ".join(result.summary.warnings) for word in ("bleaching", "steps by", "blank"))
    assert not significant(result)
    assert result.frames["bad"].sum() == 12
