import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from napari_gsth.errors import InputError
from napari_gsth.imaging.motion import Motion, estimate_motion
from napari_gsth.imaging.traces import extract_traces
from napari_gsth.simulation.movies import simulate_movie

Y, X = np.ogrid[:48, :48]
CELL = np.hypot(Y - 24, X - 24) < 5
WAVE = np.sin(np.arange(300) / 3)


def filmed(inside, outside):
    light = np.where(CELL, 200 + inside[:, None, None], 100 + outside[:, None, None])
    return np.random.default_rng(0).normal(light, 0.5)


@given(
    st.lists(st.integers(2, 9), min_size=3, max_size=4),
    st.sampled_from(["u1", "u2", ">u2", "i2", "u4", "f8"]),
)
def test_traces_are_scipys_means_in_order_of_label(shape, dtype):
    rng = np.random.default_rng(0)
    low, high = (-1e4, 1e4) if dtype == "f8" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    movie, labels = rng.uniform(low, high, shape).astype(dtype), rng.choice([0, 3, 40, 70000], shape[1:])
    found = extract_traces(movie, labels, neuropil=0)
    assert found.numbers.tolist() == sorted(set(labels.ravel()) - {0})
    expected = [ndimage.mean(frame.astype(float), labels, found.numbers) for frame in movie]
    assert found.traces == pytest.approx(np.array(expected), rel=1e-5, abs=1e-2)


def test_neuropil_is_taken_out_and_the_resting_level_kept():
    spikes = 20.0 * (np.arange(300) % 37 == 5)
    trace = extract_traces(filmed(spikes + 10 * WAVE, 10 * WAVE), CELL * 1, neuropil=1).traces[:, 0]
    assert np.corrcoef(trace, spikes)[0, 1] > 0.98
    assert np.median(trace) == pytest.approx(190, abs=3)


@pytest.mark.parametrize("outside", [0.5, 1, 5, -1])
def test_a_wave_shared_with_the_surroundings_is_neither_erased_nor_inverted(outside):
    trace = extract_traces(filmed(10 * WAVE, 10 * outside * WAVE), CELL * 1).traces[:, 0]
    assert 0.29 < np.polyfit(10 * WAVE, trace, 1)[0] < 1.01


def test_a_neighbours_firing_is_not_neuropil():
    labels = CELL + 2 * (np.hypot(Y - 24, X - 34) < 5)
    movie = filmed(10 * WAVE, 0 * WAVE) + 50 * (labels == 2) * WAVE[:, None, None]
    assert np.polyfit(10 * WAVE, extract_traces(movie, labels).traces[:, 0], 1)[0] == pytest.approx(
        1, abs=0.02
    )


def test_labels_that_fill_the_frame_have_no_neuropil_to_lose():
    movie, labels = filmed(WAVE, WAVE), 1 + CELL
    assert extract_traces(movie, labels).traces == pytest.approx(
        extract_traces(movie, labels, neuropil=0).traces
    )


def test_a_moving_movie_gives_the_planted_traces():
    truth = simulate_movie("spikes", frames=150, motion_px=2)
    traces = extract_traces(truth.data, truth.labels, estimate_motion(truth.data)).traces
    agreement = [
        np.ma.corrcoef(np.ma.masked_invalid(a), b)[0, 1]
        for a, b in zip(traces.T, truth.traces.T, strict=True)
    ]
    assert np.percentile(agreement, 10) > 0.97


def test_blank_frames_are_flagged_with_motion_correction_off():
    movie = filmed(WAVE, WAVE) + X - 24
    movie[3], movie[9], movie[20, :24], movie[30, CELL] = 0, np.nan, np.nan, np.nan
    found = extract_traces(movie, CELL * 1, Motion.none(movie))
    assert np.flatnonzero(found.bad_frames).tolist() == [3, 9]
    assert np.flatnonzero(np.isnan(found.traces)).tolist() == [3, 9, 30]
    assert found.traces[20, 0] == pytest.approx(200, abs=2)


def test_no_cells_give_no_traces():
    assert extract_traces(filmed(WAVE, WAVE), CELL * 0).traces.shape == (300, 0)


def test_labels_of_another_size_are_refused_with_both_shapes():
    with pytest.raises(InputError, match=r"\(24, 24\).*\(48, 48\)"):
        extract_traces(filmed(WAVE, WAVE), np.ones((24, 24), int))


@pytest.mark.parametrize(
    ("labels", "neuropil", "cause"), [(CELL * 0.5, 0.7, "whole numbers"), (CELL * 1, 7, "neuropil")]
)
def test_a_bad_argument_is_refused_by_name(labels, neuropil, cause):
    with pytest.raises(InputError, match=cause):
        extract_traces(filmed(WAVE, WAVE), labels, neuropil=neuropil)
