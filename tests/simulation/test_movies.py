from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy.spatial.distance import pdist
from skimage.registration import phase_cross_correlation

from napari_gsth.errors import InputError
from napari_gsth.simulation.movies import DARK_COUNTS, STAGES, simulate_movie


@pytest.fixture(scope="module")
def stages():
    return {stage: simulate_movie(stage) for stage in STAGES}


def test_the_stages_share_their_tissue_and_their_mean_activity(stages):
    for movie in stages.values():
        assert np.array_equal(movie.labels, stages["waves"].labels)
        assert movie.rates.mean() == pytest.approx(1 / 24, rel=0.08)


def test_neighbours_fire_together_in_patches_but_not_in_spikes(stages):
    def together(movie):
        return np.mean(1 - pdist(movie.traces.T, "correlation")[pdist(movie.positions) < 14])

    assert abs(together(stages["spikes"])) < 0.05
    assert together(stages["patches"]) > 0.4
    assert stages["patches"].phase is None


def test_waves_recur_a_dozen_times_and_reach_far_cells_later(stages):
    waves = stages["waves"]
    assert np.ptp(np.unwrap(waves.phase)) / (2 * np.pi) > 12
    firing = np.exp(1j * waves.phase) @ waves.rates / waves.rates.sum(axis=0)
    assert np.abs(firing).min() > 0.95
    assert np.corrcoef(np.angle(firing) % (2 * np.pi), np.linalg.norm(waves.positions, axis=1))[0, 1] > 0.98


def test_the_pixels_follow_the_planted_traces(stages):
    movie = stages["spikes"]
    for cell, trace in enumerate(movie.traces.T, 1):
        assert np.corrcoef(movie.data[:, movie.labels == cell].mean(axis=1), trace)[0, 1] > 0.95


def test_the_noise_is_shot_noise():
    photons = simulate_movie("spikes", coverage=0, frames=200, shape=(16, 16)).data - float(DARK_COUNTS)
    assert photons.var(axis=0).mean() == pytest.approx(photons.mean(), rel=0.03)


def test_the_planted_shifts_are_those_that_scikit_image_measures():
    movie = simulate_movie("spikes", frames=5, motion_px=3, photons=1000, period_frames=1e6)
    for frame, shift in zip(movie.data, movie.shifts, strict=True):
        found, *_ = phase_cross_correlation(frame, movie.data[0], upsample_factor=10)
        assert found == pytest.approx(shift - movie.shifts[0], abs=0.35)


def test_rings_in_a_volume_are_dark_in_the_middle():
    movie = simulate_movie("waves", shape=(10, 40, 40), frames=8, diameter_px=12, cell_shape="rings")
    mean = movie.data.mean(axis=0)
    assert mean[tuple(movie.positions.round().astype(int).T)].mean() < 0.8 * mean[movie.labels > 0].mean()


def test_a_seed_repeats_its_movie():
    first, again, other = (simulate_movie("patches", frames=5, seed=seed).data for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_an_unknown_stage_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="spikes, patches, waves"):
        simulate_movie("spirals")


def test_the_samples_are_small_and_say_that_they_are_simulated():
    paths = [Path(__file__).parents[2] / "sample_data" / f"{stage}.tif" for stage in STAGES]
    assert sum(path.stat().st_size for path in paths) < 5e6
    for path in paths:
        with tifffile.TiffFile(path) as file:
            assert "Simulated" in file.imagej_metadata["Info"]


def test_firings_of_the_callers_own_are_filmed():
    truth = simulate_movie(lambda positions: np.eye(7, len(positions)), shape=(40, 40), photons=300)
    assert len(truth.data) == 7
    assert [truth.data[:, truth.labels == label].mean(axis=1).argmax() for label in (1, 4)] == [1, 4]
