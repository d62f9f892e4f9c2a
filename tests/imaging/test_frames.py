"""Pixels as files bring them: of any type and level, and with the borders that registration leaves."""

import numpy as np
import pytest
from scipy import ndimage

from napari_gsth import Settings, analyze
from napari_gsth.imaging.frames import read_volumes
from napari_gsth.simulation.movies import simulate_movie

QUICK = Settings(trajectory={"method": "pca"}, loops={"surrogates": 99, "max_loops": 1})


def test_a_black_border_and_the_line_beside_it_are_missing():
    movie = np.full((2, 20, 30), 7, np.uint16)
    movie[1, :2], movie[1, :, -3:] = 0, 0
    whole, bordered = read_volumes(movie, slice(None))[:, 0]
    assert (whole == 7).all() and (bordered[3:, :26] == 7).all()
    assert np.isfinite(bordered).sum() == 17 * 26
    assert movie[1, 0, 0] == 0


@pytest.mark.parametrize("photons", [0, 0.02])
def test_the_dark_of_a_picture_is_no_border(photons):
    movie = np.random.default_rng(0).poisson(photons, (50, 32, 32)).astype(np.float32)
    movie[:, 3:6, 3:6] = movie[:, -6:-3, -6:-3] = 9
    assert np.array_equal(read_volumes(movie, slice(None))[:, 0], movie)


@pytest.mark.parametrize("blank", [0, np.nan])
def test_borders_that_beat_with_the_breath_are_no_loop_and_no_cells(blank):
    truth = simulate_movie("spikes")
    movie = truth.data + np.float32(200)
    for frame, swing in zip(movie, np.sin(2 * np.pi * np.arange(len(movie)) / 23), strict=True):
        for lines, width in ((frame, round(8 * swing)), (frame.T, round(5 * swing))):
            lines[slice(width) if width >= 0 else slice(width, None)] = blank
    result = analyze(movie, QUICK)
    assert not any(loop.significant for loop in result.loops)
    assert result.summary.n_cells == pytest.approx(len(truth.positions), abs=3)
    assert any("Missing values" in warning for warning in result.summary.warnings)


def test_wedges_left_by_a_rotation_are_no_loop_and_no_cells():
    truth = simulate_movie("spikes", shape=(128, 160))
    movie = truth.data + np.float32(200)
    for frame, swing in zip(movie, np.sin(2 * np.pi * np.arange(len(movie)) / 23), strict=True):
        frame *= ndimage.rotate(np.ones(frame.shape), 3 * swing, reshape=False, order=1, mode="grid-constant")
    result = analyze(movie, QUICK)
    assert not any(loop.significant for loop in result.loops)
    assert result.summary.n_cells == pytest.approx(len(truth.positions), abs=3)


@pytest.mark.parametrize(
    "stored",
    [
        lambda movie: movie + (65535 - movie.max()),
        lambda movie: (movie.astype(int) - 32000).astype(np.int16),
        lambda movie: (movie - np.median(movie, axis=0)).astype(np.int16),
    ],
    ids=["uint16 at its top", "signed, far below zero", "baseline at zero"],
)
def test_any_level_of_the_pixels_gives_upright_finite_traces_and_the_planted_loop(stored):
    truth = simulate_movie("waves", frames=240, shape=(64, 80))
    result = analyze(stored(truth.data), QUICK)
    assert np.isfinite(result.traces).all()
    nearest = np.linalg.norm(result.positions[:, None] - truth.positions, axis=2).argmin(axis=1)
    pairs = zip(result.traces.T, truth.traces.T[nearest], strict=True)
    assert np.percentile([np.corrcoef(*pair)[0, 1] for pair in pairs], 10) > 0.9
    assert result.loops[0].significant
    assert result.loops[0].period_frames == pytest.approx(24, rel=0.05)
