"""Rhythms that the microscope makes are no finding, and real ones that resemble them still are."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from napari_gsth import Settings, analyze, load_result, save_result
from napari_gsth.annotations import Annotations, Interval
from napari_gsth.cohort.compare.samples import read_samples
from napari_gsth.imaging.labels import centroids
from napari_gsth.pipeline import Pipeline
from napari_gsth.simulation.movies import simulate_movie
from napari_gsth.simulation.tissue import texture

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"surrogates": 99}})
T, Y, X = np.ogrid[:360, :96, :128]
SWING = np.sin(2 * np.pi * T.ravel() / 23)


def significant(result):
    return [loop for loop in result.loops if loop.significant]


@pytest.fixture(scope="module")
def spikes():
    return simulate_movie("spikes").data.astype(np.float32)


def each_frame(movie, change):
    return np.array([change(frame, swing) for frame, swing in zip(movie, SWING, strict=True)])


SPOILT = {
    "hum": ("stripes", lambda movie: movie + 12 * np.sin(Y / 7 - T / 2.1)),
    "rolling shutter": ("stripes", lambda movie: movie * (1 + 0.2 * np.sin(Y / 11 - T / 2.1))),
    "light from one side": ("stripes", lambda movie: movie + 60 * (T % 30 < 8) * (X < 20)),
    "rotation": (
        "warping",
        lambda movie: each_frame(
            movie, lambda frame, by: ndimage.rotate(frame, 3 * by, reshape=False, order=1, mode="nearest")
        ),
    ),
    "blur": (
        "warping",
        lambda movie: each_frame(movie, lambda frame, by: ndimage.gaussian_filter(frame, 1.5 + 1.2 * by)),
    ),
    "five planes": (
        "planes",
        lambda movie: np.array([np.roll(frame, 31 * (n % 5), (0, 1)) for n, frame in enumerate(movie)]),
    ),
}


@pytest.mark.parametrize("fault", SPOILT)
def test_a_rhythm_of_the_microscope_is_named_for_its_cause(spikes, fault):
    cause, spoil = SPOILT[fault]
    result = analyze(spoil(spikes), QUICK.updated({"motion": {"method": "rigid"}}))
    assert not significant(result)
    assert result.loops[0].artefact == cause


def test_a_rotation_that_is_corrected_leaves_no_finding(spikes):
    result = analyze(SPOILT["rotation"][1](spikes), QUICK)
    assert result.warps is not None and not significant(result)


def test_the_vast_label_numbers_of_an_atlas_are_judged_too(spikes):
    labels = simulate_movie("spikes").labels
    result = analyze(SPOILT["hum"][1](spikes), QUICK, labels=np.where(labels, labels + 2 * 10**9, 0))
    assert result.loops[0].artefact == "stripes"


def test_an_artefact_stays_one_when_the_saved_traces_are_analysed_again(spikes, tmp_path):
    hum = SPOILT["hum"][1](spikes)
    marks = Annotations(
        intervals=[Interval(name="early", start=0, stop=120), Interval(name="late", start=120, stop=360)]
    )
    save_result(analyze(hum, QUICK, frame_rate=8, annotations=marks), tmp_path / "result")
    (late,) = read_samples(tmp_path / "result", ["late"], None)
    for again in (Pipeline.resume(load_result(tmp_path / "result")).result(), late):
        assert [loop.artefact for loop in again.summary.loops] == ["stripes"]


@pytest.mark.parametrize("delay", [0, X / 10, Y / 10], ids=["together", "along x", "along y"])
def test_cells_with_active_neuropil_are_no_artefact(spikes, delay):
    inside = ndimage.gaussian_filter((simulate_movie("spikes").labels > 0) * 1.0, 1)
    movie = spikes * (1 + 0.4 * np.exp(-((T - delay) % 17.3) / 3) * (1 + inside))
    assert [loop.period_frames for loop in significant(analyze(movie, QUICK))] == [pytest.approx(17.3, 0.03)]


def test_cells_that_the_mean_of_a_miniscope_hardly_shows_are_no_warping(shared_data):
    movie = tifffile.imread(shared_data / "movies/mouse_miniscope_caiman.tif").astype(np.float32)
    rng, (y, x) = np.random.default_rng(0), np.indices(movie.shape[1:])
    cells = [
        np.exp(-((y - a) ** 2 + (x - b) ** 2) / 15) for a, b in centroids(analyze(movie, QUICK).labels)[1]
    ]
    firing = np.exp(-((np.arange(len(movie))[:, None] - rng.uniform(0, 17, len(cells))) % 17.3) / 3)
    movie += 4 * np.diff(movie, axis=0).std() * np.tensordot(firing, cells, 1)
    assert significant(analyze(movie, QUICK))[0].period_frames == pytest.approx(17.3, 0.03)


@pytest.mark.parametrize("correct", [True, False])
def test_rhythmic_motion_is_never_a_finding(spikes, correct):
    shifts = 2.5 * SWING[:, None] * (1, 0.6)
    movie = np.array(
        [ndimage.shift(frame, by, order=1, mode="nearest") for frame, by in zip(spikes, shifts, strict=True)]
    )
    result = analyze(movie, QUICK.updated({"motion": {"correct": correct}}))
    assert not significant(result)
    if not correct:
        assert "likely artefact: it follows the movie's motion" in result.loops[0].sentence


@pytest.mark.parametrize(("gain", "leak"), [(0.15, 0), (0, 0.4)], ids=["flickering lamp", "stray light"])
def test_rhythmic_brightness_is_named_as_an_artefact(spikes, gain, leak):
    movie = spikes * (1 + gain * SWING[:, None, None]) + leak * np.median(spikes) * (1 + SWING[:, None, None])
    result = analyze(movie, QUICK.updated({"traces": {"neuropil": 0}}))
    assert not significant(result)
    assert result.loops[0].artefact == "brightness"


def test_cells_that_really_fire_together_are_no_artefact(spikes):
    inside = simulate_movie("spikes").labels > 0
    movie = spikes * (1 + 0.4 * (1 + SWING[:, None, None]) * ndimage.gaussian_filter(inside * 1.0, 1))
    (loop,) = significant(analyze(movie, QUICK))
    assert loop.period_frames == pytest.approx(23, rel=0.03)


def test_a_focus_that_moves_through_cells_and_fibres_is_named(spikes):
    rng, labels = np.random.default_rng(0), simulate_movie("spikes").labels
    depth, focus = rng.uniform(-1, 1.5, labels.max() + 1)[labels], 0.3 * SWING[:, None, None]
    fibres = 1 + 0.3 * focus * texture(rng, labels.shape, 1.5)
    result = analyze(spikes * np.where(labels > 0, np.exp(-0.5 * (depth - focus) ** 2), fibres), QUICK)
    assert not significant(result)
    assert result.loops[0].artefact == "focus"


def test_real_waves_in_a_moving_movie_are_no_artefact():
    movie = simulate_movie("waves")
    moved = [
        ndimage.shift(frame, (1.5 * np.sin(phase), 0), order=1, mode="nearest")
        for frame, phase in zip(movie.data, movie.phase, strict=True)
    ]
    assert len(significant(analyze(np.array(moved), QUICK))) == 1
