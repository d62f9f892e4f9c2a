import tracemalloc
from threading import Event

import numpy as np
import pytest

from napari_gsth.imaging.motion import Motion, estimate_motion
from napari_gsth.imaging.summary import summarize
from napari_gsth.imaging.traces import extract_traces
from napari_gsth.progress import Cancelled, watching
from napari_gsth.simulation.movies import simulate_movie


class Looped:
    """A long movie that is never in memory."""

    def __init__(self, frames, length):
        self.frames, self.shape = frames, (length, *frames.shape[1:])

    def __getitem__(self, when):
        return self.frames[np.arange(*when.indices(self.shape[0])) % len(self.frames)]


def test_noise_has_its_own_mean_and_size_and_no_correlation():
    movie = np.random.default_rng(0).normal(60000, 3, (200, 40, 50)).round().astype(np.uint16)
    summary = summarize(movie)
    assert summary.mean == pytest.approx(movie.mean(axis=0), abs=0.1)
    assert summary.noise.mean() == pytest.approx(3, rel=0.05)
    assert abs(summary.correlation.mean()) < 0.02
    assert not summary.changes


def test_correlation_is_the_shared_part_of_the_variance():
    rng = np.random.default_rng(0)
    movie = rng.normal(size=(230, 48, 48))
    movie[:, 22:26, 22:26] += rng.normal(size=(230, 1, 1))
    assert summarize(movie).correlation[23:25, 23:25].mean() == pytest.approx(0.5, abs=0.07)


def test_a_cell_stands_out_of_a_background_that_swings_far_more():
    movie = (
        np.random.default_rng(0).normal(1000, 1, (100, 48, 48)) + 200 * np.sin(np.arange(100))[:, None, None]
    )
    movie[60, 20:25, 20:25] += 10
    summary = summarize(movie)
    assert summary.peak[22, 22] == pytest.approx(10, rel=0.15)
    assert np.median(summary.peak) < 1.5
    assert summary.changes


def test_blank_frames_and_missing_pixels_are_left_out():
    movie = np.random.default_rng(0).normal(100, 1, (60, 32, 32))
    movie[0], movie[30], movie[::2, :4], movie[:, -1] = np.nan, 0, np.nan, np.nan
    summary = summarize(movie)
    assert np.abs(summary.mean - 100).max() < 1
    assert summary.peak.max() < 3 and np.isfinite(summary.correlation).all()


def test_motion_does_not_blur_the_mean():
    still, moving = (simulate_movie("spikes", frames=60, motion_px=px) for px in (0, 3))
    mean = summarize(moving.data, Motion(moving.shifts, np.zeros(60, bool))).mean
    assert np.corrcoef(mean.ravel(), still.data.mean(axis=0).ravel())[0, 1] > 0.98


def test_memory_does_not_grow_with_the_movie():
    truth = simulate_movie("waves", frames=48, shape=(64, 64), motion_px=1)

    def peak(length):
        movie = Looped(truth.data, length)
        tracemalloc.start()
        motion = estimate_motion(movie)
        summarize(movie, motion)
        extract_traces(movie, truth.labels, motion)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    with watching(threads=1):
        peak(48)
        short, long = peak(768), peak(2304)
    assert long - short < 0.2 * 1536 * truth.data[0].nbytes


def test_cancel_stops_the_summary():
    cancel = Event()
    with watching(lambda *_: cancel.set(), cancel), pytest.raises(Cancelled):
        summarize(np.zeros((2000, 8, 8)))
