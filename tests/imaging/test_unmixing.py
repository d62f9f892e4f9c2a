import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from napari_gsth.imaging import traces
from napari_gsth.imaging.traces import extract_traces

Y, X = np.ogrid[:32, :48]
DISTANCES = np.array([np.hypot(Y - 16, X - x) for x in (20, 27)])
LABELS = np.where(DISTANCES.min(axis=0) < 6, DISTANCES.argmin(axis=0) + 1, 0)
CALCIUM = lfilter([1], [1, -0.8], np.random.default_rng(0).poisson(0.03, (1000, 2)), axis=0)


def filmed(calcium):
    """Two discs, each of which covers a part of the other's outline."""
    return (
        np.random.default_rng(1).poisson(10 + 40 * np.tensordot(1 + calcium, DISTANCES < 6, 1)).astype("f4")
    )


def mixing(movie, calcium=CALCIUM, **options):
    """Sources x traces: how much of each cell's light is in each trace."""
    found = extract_traces(movie, LABELS, **options).traces
    return np.linalg.lstsq(np.c_[calcium, np.ones(len(calcium))], found)[0][:-1] / 40


@pytest.mark.parametrize("learning_frames", [3000, 600])
def test_a_neighbours_transient_is_taken_out(monkeypatch, learning_frames):
    monkeypatch.setattr(traces, "LEARNING_FRAMES", learning_frames)
    movie = filmed(CALCIUM)
    assert mixing(movie)[0, 1] > 0.15
    assert mixing(movie, unmix=True) == pytest.approx(np.eye(2), abs=0.04)


def test_cells_that_fire_together_keep_their_signal():
    movie, shared = filmed(CALCIUM[:, [0, 0]]), CALCIUM[:, :1]
    assert mixing(movie, shared, unmix=True) == pytest.approx(mixing(movie, shared), rel=0.1)


def test_the_resting_level_and_blank_frames_are_as_without_it():
    movie = filmed(CALCIUM) * np.linspace(1, 0.6, 1000, dtype="f4")[:, None, None]
    movie[7], movie[50:60, :14] = 0, np.nan
    plain, unmixed = (extract_traces(movie, LABELS, unmix=unmix) for unmix in (False, True))
    assert np.flatnonzero(np.isnan(unmixed.traces).any(axis=1)).tolist() == [7]
    np.testing.assert_allclose(unmixed.raw, plain.raw, rtol=1e-5)
    for frames in (np.s_[10:200], np.s_[800:]):
        assert np.median(unmixed.traces[frames], 0) == pytest.approx(np.median(plain.traces[frames], 0), 0.06)


@given(st.lists(st.integers(1, 9), min_size=2, max_size=3), st.integers(1, 5), st.sampled_from([0, 5]))
def test_any_labels_give_finite_traces_of_the_right_mean(shape, count, noise):
    rng = np.random.default_rng(0)
    movie, labels = rng.normal(100, noise, (60, *shape)), 7 * rng.integers(count, size=shape)
    found = extract_traces(movie + np.arange(shape[-1]), labels, neuropil=0, unmix=True)
    assert np.array_equal(np.isfinite(found.traces), np.isfinite(found.raw))
    assert np.nansum(found.traces, axis=0) == pytest.approx(np.nansum(found.raw, axis=0), rel=0.005)


@pytest.mark.parametrize("shared", [0, 1])
def test_a_neighbour_that_covers_a_cells_centre_is_taken_out_too(shared):
    distances = np.array([np.hypot(Y - 16, X - x) for x in (20, 25)])
    labels = np.where(distances.min(axis=0) < 6, distances.argmin(axis=0) + 1, 0)
    calcium = CALCIUM + shared * np.roll(CALCIUM[:, :1], 500)
    movie = np.random.default_rng(1).poisson(10 + 40 * np.tensordot(1 + calcium, distances < 6, 1))
    found = extract_traces(movie, labels, unmix=True).traces
    mixed = np.linalg.lstsq(np.c_[calcium, np.ones(len(calcium))], found)[0][:-1] / 40
    assert mixed == pytest.approx(np.eye(2), abs=0.06)
